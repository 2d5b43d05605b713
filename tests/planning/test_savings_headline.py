"""What the answers say of the live bill, of nodes that do not pass, and of missing requests."""

import pytest

import scheduling
from scheduling.api.questions import spend
from scheduling.planning.savings.document import table
from tests.builders import deployment, node, own, running
from tests.planning.test_savings import AGENT, FENCE, GROUP, PAY, TYPE, ZONES, group, optimize, web


def new_pool(count=2):
    new = {"count": count, "instanceType": "m6i.2xlarge"}
    fence = {"labels": {"pool": "pay"}, "taints": [FENCE]}
    return own("NodePool", "pay", **fence, members=[{"name": "api"}], newNodes=new)


def planned(*requests):
    api = deployment("api", 1, *requests, namespace="shop", **PAY)
    return [*group("general", 2), AGENT, web(16), new_pool(), api]


def overfull():
    labels = {GROUP: "full", TYPE: "t3.medium", "kubernetes.io/arch": "amd64"}
    owner = deployment("dns", 4, "1", "100Mi", nodeSelector={GROUP: "full"})
    owner["kind"] = "ReplicaSet"
    fields = {"owner": owner, "labels": {"app": "dns"}, "nodeSelector": {GROUP: "full"}}
    pods = [running(f"dns-{i}", "small", "1", "100Mi", **fields) for i in range(4)]
    return [node("small", "2", "4Gi", zone="us-east-1a", labels=labels), *pods]


def test_a_saving_on_a_plan_is_not_called_one_on_the_bill():
    objects = planned("1", "1Gi")
    found, plan = optimize(objects), scheduling.plan(objects)
    assert found["monthly_live"] == plan["before"]["monthly_cost"]
    assert found["monthly_before"] == plan["after"]["monthly_cost"]
    assert found["monthly_live"] < found["monthly"] < found["monthly_before"]
    assert found["headline"].startswith("From the plan's 1,121 to ")
    assert "The live nodes cost 561, so today's bill would rise by " in found["headline"]
    assert found["spend"]["headline"].startswith("Of the plan's 1,121")
    assert "Today" not in [*table(found)[0], *(each["title"] for each in found["baselines"])]


def test_the_live_cost_is_that_of_the_pools_that_are_named():
    assert optimize(planned("1", "1Gi"), "pay")["monthly_live"] == 0
    found = optimize(planned("1", "1Gi"), "general")
    assert (found["planned"], found["monthly_live"]) == (False, found["monthly_before"])


@pytest.mark.parametrize("pools", [(), ("general",)])
def test_nodes_that_the_plan_removes_are_still_paid_for(pools):
    objects = [*group("general", 6), AGENT, web()]
    first = optimize(objects)
    found = optimize([*objects, *first["objects"]], *pools)
    assert not first["planned"]
    assert found["monthly_live"] == first["monthly_before"]
    assert "today's bill would fall by" in found["headline"]


def test_nodes_that_do_not_pass_are_not_the_least_possible():
    found = optimize(overfull())
    assert found["headline"].startswith("Nothing cheaper was found than today's ")
    assert "nodes of full do not pass the checks: ReplicaSet/default/dns would" in found["headline"]
    assert not found["passes"]
    assert "request 200% of its CPU" in found["headline"]
    assert (found["kept_failing"], found["gap"]) == (["full"], None)


def test_a_saving_elsewhere_does_not_hide_a_pool_that_does_not_pass():
    found = optimize([*overfull(), *group("general", 4), web(nodeSelector={GROUP: "general"})])
    assert found["saving"] > 0
    assert "That keeps today's nodes of full, which do not pass" in found["headline"]
    assert "least possible" not in found["headline"]


def test_a_burstable_pool_is_not_called_the_cheapest_while_its_kin_are_untried():
    labels = {GROUP: "small", TYPE: "t3.medium", "kubernetes.io/arch": "amd64"}
    objects = [node("n", "1930m", "3Gi", zone=ZONES[0], labels=labels), deployment("app", 1, "1")]
    found = optimize(objects, shapes=())
    assert found["headline"].startswith("Nothing cheaper was found")
    assert found["headline"].endswith("were not tried for small: name them as shapes.")
    named = optimize(objects, shapes=["t3.small"])
    assert named["saving"] > 0
    assert "not tried" not in named["headline"]
    assert named["baselines"][0]["nodes"] == ["small: 1 t3.small"]


def test_machines_of_no_type_are_priced_by_name_and_other_shapes_are_asked_for():
    rack = [node(f"n{i}", "4", "16Gi", labels={"pool": "rack"}) for i in range(2)]
    copies = own("NodePool", "more", labels={"pool": "more"}, newNodes={"count": 1, "like": "n1"})
    prices = own("ClusterSettings", "prices", prices={"rack": 0.1, "n1": 0.3})
    report = scheduling.simulate([*rack, copies, prices]).to_dict()
    assert report["cost"]["monthly"] == pytest.approx(730 * (0.1 + 0.3 + 0.3))

    pool = {"count": 1, "like": "n1", "hourlyCost": 0.3}
    objects = [*rack, own("NodePool", "more", labels={"pool": "more"}, newNodes=pool)]
    objects += [deployment("app", 1, "1", nodeSelector={"pool": "more"})]
    headline = optimize(objects, "more", shapes=())["headline"]
    assert headline.startswith("Nothing cheaper was found")
    assert "No other shape is known for more" in headline


def test_a_workload_that_requests_nothing_bears_its_pool():
    rows = {row["name"]: row["monthly"] for row in spend(planned())["namespaces"]}
    assert None not in rows
    assert rows["shop"] > 500


@pytest.mark.parametrize("requests", [(), ("1",), (None, "1Gi"), ("1", "1Gi")])
def test_size_and_optimize_name_what_requests_nothing(requests):
    objects, api = planned(*requests), "Deployment/shop/api"
    sized = scheduling.size(objects, "pay")
    assert (f"{api} requests no CPU or memory" in sized["headline"]) == (not requests)
    for found in (sized, optimize(objects, "pay")):
        assert found["without_requests"] == [api] * (not requests)
        said = " ".join(found["assumptions"])
        assert (f"{api} requests no memory" in said) == (requests == ("1",))
        assert (f"{api} requests no CPU" in said) == (requests == (None, "1Gi"))


@pytest.mark.parametrize("strategy", ["RollingUpdate", "Recreate"])
def test_the_steps_say_how_to_mend_requests_above_limits(strategy):
    api = deployment("api", 1, "2", "1Gi", spec={"strategy": {"type": strategy}})
    api["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {"cpu": "1"}
    api["status"] = {"replicas": 1}
    pod = running("api-1", "general-n0", "2", "1Gi", owner=api, labels={"app": "api"})
    pod["spec"] = {**api["spec"]["template"]["spec"], "nodeName": "general-n0"}
    headline = scheduling.steps([*group("general", 2), api, pod, new_pool()])["headline"]
    assert headline.startswith("There is no safe order")
    assert "Lower the requests of Deployment/default/api to its limits" in headline
