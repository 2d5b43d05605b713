"""Who is a member or a guest, and what is offered for a guest that cannot enter."""

import pytest

from scheduling import audit, find_fixes, fix_together
from scheduling.planning.fixes.text import fixes_document
from tests.builders import daemon_set, deployment, findings, manifest, run, running, workload
from tests.planning.pay_pool import NODES, PINNED, member, pool

API, AGENT = "Deployment/pay/api", "DaemonSet/default/agent"


def pod_of(suffix, label):
    owner = manifest("apps/v1", "ReplicaSet", f"api-{suffix}")
    labels = {"app": "api", "pod-template-hash": label}
    return running(f"api-{suffix}-a", "general", namespace="pay", owner=owner, labels=labels)


OLD_POD = pod_of("56789bcdf4", "1234567890")  # as Kubernetes 1.11 names and labels them
INPUTS = {
    "pods of 1.11": [OLD_POD],
    "pods": [pod_of("56789bcdf4", "56789bcdf4")],
    "pods and a manifest": [OLD_POD, member()],
    "pods after a rollout": [pod_of("7c9d8f6b55", "7c9d8f6b55")],
    "a manifest": [member()],
}
ENTRIES = [
    {"name": "api"},
    {"kind": "Deployment", "name": "api"},
    {"namespace": "pay", "name": "api-56789bcdf4"},
    {"kind": "ReplicaSet", "name": "api-56789bcdf4"},
]


def verdict(*objects):
    return run(*NODES, *objects)["isolation"]["pools"][0]


@pytest.mark.parametrize("entry", ENTRIES, ids=str)
@pytest.mark.parametrize("given", INPUTS)
def test_a_member_follows_its_replica_set_to_its_deployment(entry, given):
    assert verdict(pool(members=[entry]), *INPUTS[given])["members"] == [API]


def test_an_audit_follows_it_too():
    found = audit([*NODES, pool(members=ENTRIES[-1:]), *INPUTS["pods after a rollout"]])
    assert [each["members"] for each in found["pools"] if each["name"] == "pay"] == [[API]]


@pytest.mark.parametrize("kind", ["ReplicaSet", "Deployment"])
def test_a_workload_with_that_very_name_is_the_member(kind):
    own = workload(kind, "api-456789", namespace="pay")
    found = verdict(pool(members=[{"name": "api-456789"}]), member(), own)
    assert found["members"] == [f"{kind}/pay/api-456789"]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"name": "api-canary", "labels": {"a": "b"}}, "{name: api-canary, labels: {a: b}}."),
        ({"name": "aip"}, f"{{name: aip}}. The nearest to it is {API}."),
        ({"namespace": "pya"}, f"{{namespace: pya}}. The nearest to it is {API}."),
        ({"kind": "Job", "name": "api"}, f"{{kind: Job, name: api}}. The nearest to it is {API}."),
    ],
)
def test_an_entry_that_matches_nothing_is_named_with_the_nearest_workload(entry, said):
    report = run(*NODES, pool(members=[entry]), deployment("web"), member())
    (finding,) = findings(report, "pool-incomplete")
    assert finding["message"].endswith(f"match no workload of the input: {said}")


def with_invalid_agent(**spec):
    """Its pods run, but the API server would refuse a new one."""
    pod = running("agent-a", "general", owner=daemon_set("agent"), **spec)
    pod["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "3m"}, "limits": {"cpu": "1m"}}
    logs = daemon_set("logs", tolerations=[{"operator": "Exists"}])
    return [NODES[0], pool(newNodes={"count": 1, "like": "general"}), member(**PINNED), pod, logs]


def test_a_guest_that_no_patch_suits_can_be_taken_out_of_the_guests():
    objects = with_invalid_agent()
    (problem,) = find_fixes(objects, AGENT)
    first, *others = problem["fixes"]
    after = run(*objects, *first["objects"])

    assert (first["title"], first["works"]) == (
        f"Take {AGENT} out of the guests of the pay pool",
        True,
    )
    assert "go without this agent" in first["warning"]
    assert [each for each in after["findings"] if each["severity"] == "error"] == []
    assert after["isolation"]["pools"][0]["guests"] == ["DaemonSet/default/logs"]
    assert [(fix["works"], "new error" in fix["warning"]) for fix in others] == [(False, True)] * 2
    assert fix_together(objects)["steps"] == []


@pytest.mark.parametrize("spec", [{"hostNetwork": True}, {"priority": 2_000_001_000}], ids=str)
def test_an_agent_that_nodes_may_need_stays_a_guest_and_is_not_said_to_have_a_fix(spec):
    problems = find_fixes(with_invalid_agent(**spec), AGENT)

    assert [fix["works"] for fix in problems[0]["fixes"]] == [False, False]
    assert fixes_document(problems, []).headline.startswith("0 of 1 problem can be fixed. For 1,")


def test_a_mistyped_entry_is_named_beside_those_that_match():
    entries = [{"name": "api"}, {"namespace": "pay"}, {"name": "ledgre"}]
    report = run(*NODES, pool(members=entries), deployment("ledger"), member())
    (finding,) = findings(report, "pool-member-unmatched")
    assert finding["message"].endswith(
        "input: {name: ledgre}. The nearest to it is Deployment/default/ledger."
    )
    sound = run(*NODES, pool(members=entries[:2]), deployment("ledger"), member())
    assert not findings(sound, "pool-member-unmatched")
