"""What follows a preemption. The choice of victims is tested by the recorded cases."""

import pytest

from scheduling import explain_pod
from tests.builders import (
    REQUIRED,
    ZONE,
    budget,
    deployment,
    entry,
    node,
    pod,
    priority_class,
    run,
    running,
    term,
)

HIGH = priority_class("high", 1000)
URGENT = pod("urgent", "3", priorityClassName="high", nodeSelector={"pool": "gpu"})
GPU = node("gpu", labels={"pool": "gpu"})


def batch(name="batch", on="gpu"):
    workload = deployment(name, 1, "3")
    return workload, running(f"{name}-x", on, "3", labels={"app": name}, owner=workload)


@pytest.mark.parametrize(("spare", "lands"), [([node("spare")], "spare"), ([], None)])
def test_a_victims_controller_replaces_it(spare, lands):
    report = run(GPU, *spare, HIGH, *batch(), URGENT)
    assert entry(report, "urgent")["victims"] == ["default/batch-x"]
    victim = entry(report, "batch-x")
    assert (victim["status"], victim["preempted_by"]) == ("evicted", "default/urgent")
    (new,) = (each for each in report["pods"] if each.get("replaces") == "default/batch-x")
    assert new["node"] == lands


def test_a_bare_victim_is_gone_for_good():
    report = run(GPU, node("spare"), HIGH, running("bare", "gpu", "3"), URGENT)
    assert len(report["pods"]) == 2
    assert "nothing replaces it" in entry(report, "bare")["message"]


@pytest.mark.parametrize(("guarded", "victim"), [("one", "two-x"), ("two", "one-x")])
def test_a_budget_without_a_status_is_counted_from_its_pods(guarded, victim):
    report = run(
        *(node("a"), node("b"), HIGH, *batch("one", "a"), *batch("two", "b")),
        budget("guard", {"app": guarded}, minAvailable=1),
        pod("urgent", "3", priorityClassName="high"),
    )
    assert entry(report, "urgent")["victims"] == [f"default/{victim}"]


def test_the_system_classes_need_no_object():
    agent = pod("agent", "3", priorityClassName="system-node-critical")
    report = run(GPU, HIGH, running("other", "gpu", "3", priorityClassName="high"), agent)
    assert entry(report, "agent")["victims"] == ["default/other"]


def test_a_nominated_pod_tries_its_node_before_a_better_one():
    nominee = pod("nominee", "1") | {"status": {"phase": "Pending", "nominatedNodeName": "b"}}
    report = run(node("a"), node("b"), running("other", "b", "2"), nominee)
    assert entry(report, "nominee")["node"] == "b"


def test_one_replicas_victim_spends_the_budget_before_the_next_chooses():
    guarded = [running(f"on-{name}", name, "3", labels={"app": "guarded"}) for name in "ab"]
    report = run(
        *(node("a"), node("b"), node("c"), HIGH, *guarded, running("dearer", "c", "3", priority=5)),
        budget("guard", {"app": "guarded"}, minAvailable=1),
        deployment("urgent", 2, "3", priorityClassName="high"),
    )
    assert [entry(report, f"urgent-{i}")["node"] for i in (1, 2)] == ["a", "c"]


def test_a_nominated_pod_that_bars_a_node_is_named():
    apart = {"podAntiAffinity": {REQUIRED: [term({"app": "web"})]}}
    nominee = pod("nominee", affinity=apart, schedulerName="other")
    nominee["status"] = {"phase": "Pending", "nominatedNodeName": "a"}
    web = pod("web", labels={"app": "web"}, affinity=apart)
    (refusal,) = explain_pod([node("a"), node("b"), nominee, web], "default/web")["refusals"]
    assert refusal["node"] == "a"
    assert "default/nominee" in refusal["detail"]


@pytest.mark.parametrize("budgets", [[], [budget("guard", {"app": "web"}, minAvailable=1)]])
def test_preemption_finds_no_victim_where_all_its_nodes_are_empty(budgets):
    apart = {"podAntiAffinity": {REQUIRED: [term({"app": "web"}, ZONE)]}}
    report = run(
        *(node("empty", zone="x"), node("closed", zone="x", taints=["k:NoSchedule"])),
        running("web", "closed", labels={"app": "web"}),
        *(HIGH, *budgets, pod("urgent", priorityClassName="high", affinity=apart)),
    )
    assert "1 No preemption victims found for incoming pod" in entry(report, "urgent")["message"]
