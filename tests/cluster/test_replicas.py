"""Replicas are made and recorded together. Each must still get what a single pod would."""

from collections import Counter

import pytest

from tests.builders import budget, deployment, entry, node, own, pod, run, running, spread
from tests.cluster.steps import after, on


def test_replicas_pass_over_the_names_of_other_pods():
    report = run(node("a"), pod("web-3"), deployment("web", 4))
    names = [each["name"] for each in report["pods"] if each["workload"]]
    assert names == ["web-1", "web-2", "web-4", "web-5"]


def test_every_replica_on_an_unreachable_node_is_unready():
    lost = node("a", taints=["node.kubernetes.io/unreachable:NoSchedule"])
    report = run(lost, node("b"), deployment("web", 20, tolerations=[{"operator": "Exists"}]))
    states = Counter((each["node"], each.get("unready", False)) for each in report["pods"])
    assert states == {("a", True): 10, ("b", False): 10}


def test_every_replica_gets_its_clock_from_a_taint():
    brief = {"key": "k", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 60}
    wait = own("Scenario", "later", changes=[{"action": "wait", "duration": "61s"}])
    report = run(
        node("a", taints=["k:NoExecute"]), deployment("web", 20, tolerations=[brief]), wait
    )
    assert report["counts"]["evicted"] == 20


@pytest.mark.parametrize("skew", [1, 250, 1000])
def test_the_spread_score_follows_one_formula_for_small_and_large_raw_scores(skew):
    rule = spread({"app": "web"}, when="ScheduleAnyway", maxSkew=skew)
    web = deployment("web", 2, topologySpreadConstraints=[rule])
    report = run(node("a", zone="x"), node("b", zone="y"), web, explain=True)
    candidates = entry(report, "web-2")["candidates"]
    scores = {each["node"]: each["scores"]["PodTopologySpread"] for each in candidates}
    # One pod weighs ln(2 zones + 2), which rounds to 1.
    assert scores == {"a": 2 * (100 * (skew - 1) // skew), "b": 200}


@pytest.mark.parametrize(
    ("policy", "state", "evicted"),
    [
        ("AlwaysAllow", {"phase": "Running"}, ["web-2"]),
        ("IfHealthyBudget", {"phase": "Running"}, []),
        ("IfHealthyBudget", {"phase": "Pending"}, ["web-2"]),
    ],
)
def test_a_drain_judges_a_replica_apart_from_those_that_were_refused(policy, state, evicted):
    pods = [running(f"web-{n}", "a", labels={"app": "web"}) for n in range(3)]
    unready = {"conditions": [{"type": "Ready", "status": "False"}]}
    pods[2]["status"] = state | unready
    if state["phase"] == "Pending":
        pods[1]["status"] |= unready
    guard = budget("web", {"app": "web"}, minAvailable=3, unhealthyPodEvictionPolicy=policy)
    report = after([node("a"), *pods, guard], on("drain", "a"))
    assert [each["name"] for each in report["pods"] if each["status"] == "evicted"] == evicted
