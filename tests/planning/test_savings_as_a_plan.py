"""An answer's objects, laid over the input and over later snapshots, in every command."""

import copy
import functools
import json
import shlex
from pathlib import Path

import pytest
import yaml

import scheduling
from scheduling.planning.savings.clock import OutOfTime
from scheduling.planning.savings.optimizing import Optimizing
from tests.builders import manifest, node, own, running, workload

TYPE, POOL = "node.kubernetes.io/instance-type", "karpenter.sh/nodepool"
EXAMPLE = Path(__file__).parents[2] / "poolplanner/scenarios/examples/karpenter.yaml"
SHAPES = ("m6i.2xlarge", "c6a.2xlarge", "c6a.xlarge", "r6a.2xlarge")


def example():
    return list(yaml.safe_load_all(EXAMPLE.read_text()))


def is_karpenters(obj):
    return obj["apiVersion"] == "karpenter.sh/v1"


def snapshot(objects, name):
    """What a dump would show of the cluster on which these objects settle."""
    report = scheduling.simulate(objects).to_dict()
    latest = {(o["apiVersion"], o["kind"], o["metadata"]["name"]): o for o in objects}
    dump = [copy.deepcopy(obj) for obj in latest.values() if obj["kind"] not in ("Node", "Pod")]
    owners = {}
    for obj in (obj for obj in dump if obj["apiVersion"] != "poolplanner/v1"):
        obj["metadata"] |= {"uid": obj["metadata"]["name"], "annotations": {}}
        owners[f"{obj['kind']}/{obj['metadata'].get('namespace')}/{obj['metadata']['name']}"] = obj
    cluster = scheduling.simulation.Simulation(objects).cluster
    for each in cluster.state.nodes():
        host, room = f"{name}-{each.name}", dict(each.allocatable)
        room = {key: f"{n}m" if key == "cpu" else str(n) for key, n in room.items()}
        labels = {**each.labels, "kubernetes.io/hostname": host}
        dump.append(node(host, labels=labels, taints=map(str, each.taints), extra=room))
        dump[-1]["metadata"]["uid"] = host
        for pod in cluster.pods_on(each.name):
            owner = owners[pod.subject]
            template, namespace = owner["spec"]["template"], owner["metadata"]["namespace"]
            labels = template["metadata"]["labels"]
            dump.append(
                running(f"{name}-{pod.name}", host, owner=owner, namespace=namespace, labels=labels)
            )
            dump[-1]["spec"] = template["spec"] | {"nodeName": host}
    assert cost(dump) == report["cost"]["monthly"]
    return dump


def cost(objects):
    return scheduling.simulate(objects).to_dict()["cost"]["monthly"]


def actions(operations):
    return [each["action"] for each in operations]


def requirements(pool):
    return pool["spec"]["template"]["spec"]["requirements"]


def patch_in(command):
    return json.loads(shlex.split(command)[-1])


@functools.cache
def answered(given_as):
    objects = example() if given_as == "manifests" else snapshot(example(), "old")
    return objects, scheduling.optimize(objects, ["general"], SHAPES, extras=False, seconds=600)


@pytest.mark.parametrize("given_as", ["manifests", "dump"])
def test_a_changed_node_pool_is_in_the_plan_the_steps_and_the_exports(given_as):
    objects, found = answered(given_as)
    [pool] = found["objects"]
    laid = [*objects, pool]
    plan, steps = scheduling.plan(laid, "general"), scheduling.steps(laid)
    assert found["monthly"] < found["monthly_before"]
    assert cost(objects) - cost(laid) == pytest.approx(found["saving"])
    assert plan["after"]["monthly_cost"] == found["monthly"]
    assert actions(plan["operations"]) == ["patch-nodepool", "replace-nodes"]
    [command] = plan["operations"][0]["commands"]
    assert requirements(patch_in(command)) == requirements(pool)

    assert (steps["safe"], found["blockers"]) == (True, [])
    assert steps["steps"][0]["commands"] == [command]
    assert requirements(patch_in(steps["steps"][0]["undo"][0])) == requirements(objects[0])
    changes = [change for step in steps["steps"] for change in step["changes"]]
    [removal] = (change for change in changes if change["action"] == "remove")
    assert removal["nodes"]["names"] == plan["operations"][1]["fields"]["nodes"]

    assert command in scheduling.export_pool(laid, "general", "kubectl")
    exported = yaml.safe_load(scheduling.export_pool(laid, "general", "karpenter"))
    assert exported["spec"] == pool["spec"]
    assert exported["metadata"]["annotations"]["poolplanner/nodes"] == str(plan["after"]["nodes"])


def test_what_is_carried_out_leaves_the_diff_and_the_new_nodes_stay():
    objects, found = answered("dump")
    [pool] = found["objects"]
    applied = pool | {"metadata": {"name": "general"}}
    halfway = [*snapshot([*objects, applied], "half"), pool]
    assert actions(scheduling.plan(halfway, "general")["operations"]) == ["replace-nodes"]
    assert scheduling.steps(halfway)["safe"]

    later = [*snapshot([*objects, pool], "new"), pool]
    plan = scheduling.plan(later, "general")
    assert actions(plan["carried_out"]) == ["patch-nodepool", "replace-nodes"]
    assert plan["operations"] == []
    assert plan["before"] == plan["after"]
    assert plan["after"]["monthly_cost"] == found["monthly"]
    assert not any(each["new"] for each in scheduling.simulate(later).to_dict()["nodes"])


def auto(*types, annotations=None, **spec):
    allowed = {TYPE: list(types), "karpenter.sh/capacity-type": ["on-demand"]}
    claim = {
        "requirements": [{"key": k, "operator": "In", "values": v} for k, v in allowed.items()]
    }
    spec = {"template": {"spec": claim}, **spec}
    return manifest("karpenter.sh/v1", "NodePool", "auto", None, None, annotations, spec=spec)


def launched(*types):
    labels = {POOL: "auto", "karpenter.sh/capacity-type": "on-demand"}
    return [
        node(f"n{i}", "1930m", "3Gi", zone="us-east-1a", labels=labels | {TYPE: kind})
        for i, kind in enumerate(types)
    ]


def test_only_drifted_nodes_are_replaced_and_only_if_the_plan_says_so():
    live = [auto("m6i.large", "c6a.large"), *launched("m6i.large", "c6a.large")]
    marked = auto("c6a.large", annotations={"poolplanner/replace-drifted": "true"})
    assert actions(scheduling.plan([*live, auto("c6a.large")])["operations"]) == ["patch-nodepool"]
    assert scheduling.plan([*live, marked])["operations"][1]["fields"]["nodes"] == ["n0"]
    assert [n["name"] for n in scheduling.simulate([*live, marked]).to_dict()["nodes"]] == ["n1"]


def test_the_steps_name_what_karpenter_itself_would_not_disrupt():
    web = workload("Deployment", "web", 1, "1")
    web["spec"]["template"]["metadata"]["annotations"] = {"karpenter.sh/do-not-disrupt": "true"}
    marked = auto("c6a.large", annotations={"poolplanner/replace-drifted": "true"})
    steps = scheduling.steps([auto("m6i.large"), *launched("m6i.large"), web, marked])["steps"]
    [cautions] = (step["cautions"] for step in steps if step["phase"] == "drain")
    assert any("do-not-disrupt on Deployment/default/web" in each for each in cautions)


def test_a_node_pool_differs_by_what_it_means_and_its_patch_has_no_more():
    defaults = {"consolidateAfter": "0m", "budgets": [{"nodes": "10%"}]}
    live = auto("a", "b", limits={"cpu": "1k", "memory": "1Ti"}, disruption=defaults, weight=5)
    same = auto("b", "a", limits={"cpu": 1000, "memory": "1024Gi"}, weight=5)
    assert scheduling.plan([live, same])["operations"] == []
    [changed] = scheduling.plan([live, auto("b", "a", limits={"cpu": "500"})])["operations"]
    assert patch_in(changed["commands"][0]) == {
        "spec": {"limits": {"cpu": "500", "memory": None}, "weight": None}
    }


def test_what_karpenter_does_unaided_takes_no_edit_and_what_stops_it_is_named():
    rest = [*launched(*["c6a.large"] * 3), workload("Deployment", "web", 3, "500m", "900Mi")]
    found = scheduling.optimize([auto("c6a.large"), *rest], extras=False, seconds=600)
    laid = [auto("c6a.large"), *rest, *found["objects"]]
    assert found["unaided"] == ["Karpenter"]
    assert scheduling.simulate(laid).to_dict()["cost"]["monthly"] == found["monthly"]
    assert scheduling.steps(laid)["steps"] == []
    assert found["monthly"] == scheduling.consolidation([auto("c6a.large"), *rest])["monthly"]
    assert "There is nothing to edit: Karpenter will" in found["headline"]

    never = auto("c6a.large", disruption={"consolidateAfter": "Never"})
    found = scheduling.optimize([never, *rest], extras=False, seconds=600)
    assert not found["unaided"]
    assert any("consolidateAfter: Never. Change that" in each for each in found["assumptions"])


def test_an_answer_whose_steps_are_blocked_says_so():
    nodes = group("main", 2, "m6i.2xlarge", "7910m", "29Gi")
    spec = {"maxUnavailable": 0, "selector": {"matchLabels": {"app": "db"}}}
    budget = manifest("policy/v1", "PodDisruptionBudget", "db", "default", spec=spec)
    objects = [*nodes, workload("StatefulSet", "db", 2, "500m"), budget]
    found = scheduling.optimize(objects, shapes=["m6i.large"], extras=False, seconds=600)
    assert found["blockers"] == scheduling.steps([*objects, *found["objects"]])["blockers"]
    assert "The steps to it are blocked. A budget blocks the drain of" in found["headline"]


def group(name, count, kind, cpu, memory, **fields):
    labels = {"eks.amazonaws.com/nodegroup": name, TYPE: kind, "kubernetes.io/arch": "amd64"}
    return [
        node(f"{name}-{i}", cpu, memory, zone="us-east-1a", labels=labels, **fields)
        for i in range(count)
    ]


def test_a_managed_groups_answer_has_its_cost_in_every_command():
    objects = snapshot(
        [*group("main", 4, "m6i.2xlarge", "7910m", "29Gi"), workload("Deployment", "web", 5, "1")],
        "old",
    )
    found = scheduling.optimize(objects, shapes=["c6a.xlarge"], extras=False, seconds=600)
    laid, [[after]] = [*objects, *found["objects"]], [pool["after"] for pool in found["pools"]]
    assert cost(laid) == scheduling.plan(laid)["after"]["monthly_cost"] == found["monthly"]
    row = f"| As planned | {after['count']} | {found['monthly']:,.2f} USD |"
    assert row in scheduling.review(laid, "main")
    [written] = yaml.safe_load(scheduling.export_pool(laid, "main", "eksctl"))["managedNodeGroups"]
    assert (written["instanceType"], written["desiredCapacity"]) == ("c6a.xlarge", after["count"])
    assert (scheduling.steps(laid)["safe"], found["blockers"]) == (True, [])


def test_a_pool_that_only_one_order_fills_does_not_hold_up_the_others():
    """Only in the input's order does the large pod find an empty node."""

    def asking(name, replicas, count):
        built = workload("Deployment", name, replicas, "100m")
        resources = built["spec"]["template"]["spec"]["containers"][0]["resources"]
        resources["limits"] = {"nvidia.com/gpu": str(count)}
        return built

    prices = own("ClusterSettings", "prices", prices={"big": 10, "plain": 1})
    objects = [
        *group("gpu", 2, "big", "32", "128Gi", extra={"nvidia.com/gpu": "8"}),
        *group("cpu", 4, "plain", "2", "8Gi"),
        *(prices, asking("large", 1, 8), asking("small", 8, 1)),
        workload("Deployment", "web", 2, "1"),
    ]
    found = scheduling.optimize(objects, survive="none", extras=False, seconds=600)
    cpu, gpu = found["pools"]
    assert (cpu["changed"], gpu["changed"]) == (True, False)
    assert gpu["left_alone"] == "it is too full to be filled afresh in every order"
    after = scheduling.simulate([*objects, *found["objects"]]).to_dict()
    assert found["lower_bound"] <= after["cost"]["monthly"] == found["monthly"] < cost(objects)
    assert not after["pending"]


def test_a_sketch_that_time_cut_off_is_no_baseline(monkeypatch):
    def too_late(*_):
        raise OutOfTime

    monkeypatch.setattr(Optimizing, "_confirm", too_late)
    objects = [*group("main", 2, "m6i.2xlarge", "7910m", "29Gi"), workload("Deployment", "web")]
    found = scheduling.optimize(objects, shapes=["m6i.large"], extras=False)
    assert [b["name"] for b in found["baselines"] if b["passes"]] == ["today"]
