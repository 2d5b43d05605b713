"""What the steps count, and what they do not promise."""

from collections import Counter

import pytest

from scheduling import review, steps
from scheduling.planning.export.order import workload_changes
from scheduling.planning.runbook.effects import describe
from scheduling.planning.runbook.planner import rehearsal
from scheduling.simulation import Simulation
from tests.builders import daemon_set, manifest, node, running
from tests.planning.pay_pool import member, pool
from tests.planning.test_runbook import CARVED, NODES, commands

HOST_PATH = [{"name": "data", "hostPath": {"path": "/data"}}]
APART = {
    "podAntiAffinity": {
        "preferredDuringSchedulingIgnoredDuringExecution": [
            {
                "weight": 1,
                "podAffinityTerm": {"topologyKey": "kubernetes.io/hostname", "labelSelector": {}},
            }
        ]
    }
}


def operated(name="store-a", on="n0", owner="store", **fields):
    return running(name, on, owner=manifest("example.io/v1", "Store", owner), **fields)


def everywhere(**fields):
    return [operated(f"store-{x}", f"n{i}", f"store-{x}", **fields) for i, x in enumerate("abc")]


def sentences(runbook):
    return [describe(move) for step in runbook["steps"] for move in step["moves"]]


def cautions(runbook, words):
    return [s["phase"] for s in runbook["steps"] if any(words in c for c in s["cautions"])]


@pytest.mark.parametrize(
    "pods",
    [
        pytest.param([operated()], id="one pod"),
        pytest.param([operated("store-n01", labels={"shard": "n01"})], id="nearly the node's name"),
        pytest.param(everywhere()[:2], id="on some nodes"),
        pytest.param(everywhere(affinity=APART), id="spread by the scheduler"),
    ],
)
def test_evicting_an_unknown_controllers_pod_promises_no_place_and_no_seal(pods):
    objects = [*NODES, CARVED, member(), *pods]
    runbook = steps(objects, "pay")
    assert (runbook["safe"], runbook["sealed"], runbook["state"]) == (True, False, "unproven")
    ((move,),) = (step["moves"] for step in runbook["steps"] if step["phase"] == "move out")
    assert (move["action"], move["left"], move["reached"]) == ("evicts", ["n0"], [])
    assert "controller is not modelled" in runbook["headline"]
    assert "make no pod Pending" not in runbook["headline"]
    assert cautions(runbook, "{kind: Store, namespace: default} to the pool's guests") == [
        "move out"
    ]
    assert not cautions(runbook, "for a moment")
    assert "they leave it unproven" in review(objects, "pay")


@pytest.mark.parametrize(
    ("pods", "sign"),
    [
        ([operated(labels={"example.io/host": "n0"})], "its label example.io/host names the node"),
        ([operated(owner="store-n0")], "its owner is named for the node"),
        ([operated("n0-store")], "it is named for the node"),
        ([operated(volumes=HOST_PATH)], "it mounts a host path"),
        (everywhere(), "has exactly one"),
    ],
)
def test_a_pod_that_seems_bound_to_its_node_blocks_until_it_is_a_guest(pods, sign):
    runbook = steps([*NODES, CARVED, *pods], "pay")
    (blocker,) = runbook["blockers"]
    assert sign in blocker
    assert "{kind: Store, namespace: default}" in blocker
    assert not any("eviction" in command for command in commands(runbook))
    guests = [{"kind": "Store", "namespace": "default"}, {"kind": "DaemonSet"}]
    welcoming = pool(existingNodes={"names": ["n0"]}, guests=guests)
    runbook = steps([*NODES, welcoming, member(), *pods], "pay")
    assert runbook["sealed"]
    assert not any("Store" in sentence for sentence in sentences(runbook))


def test_the_same_signs_do_not_hold_up_a_controller_that_is_modelled():
    owner = manifest("apps/v1", "ReplicaSet", "web")
    pod = running("web-n0", "n0", owner=owner, volumes=HOST_PATH, labels={"host": "n0"})
    assert steps([*NODES, CARVED, member(), pod], "pay")["sealed"]


def test_a_drain_has_the_same_doubts():
    nodes = [node("n0", labels={"pool": "pay", "node-group": "old"}), *NODES[1:]]
    going = pool(taints=[], members=[], nodeGroups=[{"name": "old", "delete": True}])
    runbook = steps([*nodes, going, operated()], "pay")
    assert cautions(runbook, "is not modelled") == ["drain"]
    assert "is unproven" in runbook["headline"]
    runbook = steps([*nodes, going, operated(volumes=HOST_PATH)], "pay")
    assert "seems bound to n0" in runbook["blockers"][0]
    assert "guests" not in runbook["blockers"][0]
    assert not any("cordon" in command for command in commands(runbook))


def dumped():
    found = member() | {"status": {"replicas": 1}}
    found["metadata"]["creationTimestamp"] = "2024-01-01T00:00:00Z"
    return found


def revision(name, day, *, ready):
    owner = manifest("apps/v1", "ReplicaSet", f"api-{name}")
    labels = {"app": "api", "pod-template-hash": name}
    pod = running(f"api-{name}-x", "n1", owner=owner, namespace="pay", labels=labels)
    pod["metadata"]["creationTimestamp"] = pod["status"]["startTime"] = f"2024-01-0{day}T00:00:00Z"
    pod["status"]["conditions"] = [{"type": "Ready", "status": str(ready)}]
    return pod


@pytest.mark.parametrize("declared", [[], [dumped()]])
@pytest.mark.parametrize(
    ("old", "new", "cautious"), [(True, False, ["tolerate", "pin"]), (False, True, [])]
)
def test_each_rollout_says_if_the_newest_pods_are_not_ready(declared, old, new, cautious):
    pods = [revision("bbb", 1, ready=old), revision("ccc", 2, ready=new)]
    runbook = steps([*NODES, CARVED, *declared, *pods], "pay")
    assert cautions(runbook, "may never end") == cautious
    assert bool(cautions(runbook, "may end with fewer")) == (not declared)


def test_the_wait_ahead_of_an_export_says_so_too():
    tolerating = member(tolerations=[{"key": "pool", "operator": "Exists"}])
    evicting = pool(existingNodes={"names": ["n0"]}, taints=["pool=pay:NoExecute"])
    live = [dumped(), revision("ccc", 2, ready=False)]
    first = workload_changes([*NODES, *live, evicting, tolerating], "pay")["first"]
    assert "api-ccc-x of Deployment/pay/api is not ready" in " ".join(first)


def test_an_agent_restarts_on_its_nodes_and_starts_on_new_ones():
    objects = [*NODES, pool(newNodes={"count": 2, "like": "n1"}), daemon_set("agent")]
    assert sentences(steps(objects, "pay")) == [
        "Restarts 3 pods of DaemonSet/default/agent on n0, n1 and n2.",
        "Starts 2 pods of DaemonSet/default/agent on pay-1 and pay-2.",
    ]


def test_the_counts_add_up_to_the_pods_that_a_rehearsal_gains():
    grown = pool(existingNodes={"names": ["n0"]}, newNodes={"count": 2, "like": "n1"})
    objects = [*NODES, grown, daemon_set("agent"), member(5, cpu="3")]
    runbook = steps(objects, "pay")
    net = Counter()
    for move in (move for step in runbook["steps"] for move in step["moves"]):
        net[move["subject"]] += move["pods"] * {"starts": 1, "stops": -1}.get(move["action"], 0)
    rehearsed = rehearsal(objects, runbook)
    before, after = (
        Counter(pod.subject for pod in Simulation(given).cluster.pods.values() if pod.placed)
        for given in (rehearsal(objects, runbook | {"steps": []}), rehearsed)
    )
    assert +net == after - before != Counter()
