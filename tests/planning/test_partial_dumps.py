"""Fixes and the proof, for dumps that have pods and lack their controllers."""

import pytest

from scheduling import find_fixes, fix_together
from scheduling.planning.enforcement.document import enforcement
from scheduling.planning.fixes.text import fixes_document, together_document
from tests.builders import daemon_set, deployment, findings, manifest, node, run, running
from tests.planning.pay_pool import NODES, PASS, PINNED, member, pool

AGENT = "DaemonSet/default/agent"
SET = manifest("apps/v1", "ReplicaSet", "api-f9b8")
# With no hash label, nothing shows that a Deployment owns the ReplicaSet.
POD = running(
    "api-f9b8-a",
    "general",
    namespace="pay",
    owner=SET,
    labels={"app": "api"},
)
COMMAND = "`kubectl get deployments,replicasets -n pay -o json`"
CLOSED = [*NODES, pool(guests=[]), member(**PINNED)]


def state(objects):
    return run(*objects)["isolation"]["pools"][0]["state"]


def missing(objects):
    return {f["subject"]: f["message"] for f in findings(run(*objects), "input-incomplete")}


def test_a_problem_names_the_controller_that_the_input_lacks():
    objects = [*NODES, pool(), POD]
    problems, plan = find_fixes(objects), fix_together(objects)

    assert [problem["fixes"] for problem in problems] == [[], []]
    assert "lacks ReplicaSet/pay/api-f9b8, and any Deployment" in problems[0]["lacks"]
    assert "lacks 1 controller" in plan["headline"]
    assert plan["at_a_price"] == 0
    assert "manifest will do too" in problems[0]["lacks"]
    assert COMMAND in missing(objects)["Controllers"]
    assert COMMAND in together_document(plan).sections["What the input lacks"][0]
    assert "lacks 1 controller" in fixes_document(problems, []).headline


def test_giving_the_controller_ends_the_lack():
    objects = [*NODES, pool(), POD, deployment("api", 1, namespace="pay")]

    assert "Controllers" not in missing(objects)
    assert fix_together(objects)["left"] == []


def test_fixes_at_a_price_are_counted():
    small = node("fenced", "1", labels={"pool": "pay"}, taints=["pool=pay:NoSchedule"])
    objects = [NODES[0], small, pool(), member(**PINNED), daemon_set("agent", "2")]
    assert fix_together(objects)["at_a_price"] == 1


def test_a_fix_does_not_stand_in_for_the_daemon_sets_that_a_dump_lacks():
    grown = pool(newNodes={"count": 1, "like": "general"})
    objects = [NODES[0], grown, running("agent-a", "general", owner=daemon_set("agent"))]
    (problem,) = find_fixes(objects, AGENT)

    assert "DaemonSet" in missing([*objects, *problem["fixes"][0]["objects"]])
    assert "DaemonSet" not in missing([*objects, daemon_set("agent")])


def test_a_daemon_set_that_is_a_stranger_is_rightly_kept_out():
    objects = [*CLOSED, daemon_set("agent")]
    (note,) = findings(run(*objects), "pool-bystander")

    assert (note["subject"], note["severity"]) == (AGENT, "info")
    assert state(objects) == "sealed"
    assert find_fixes(objects) == []
    assert enforcement(objects, "pay")["refused"] == []


def invalid_agent():
    agent = daemon_set("agent", tolerations=[PASS])
    (container,) = agent["spec"]["template"]["spec"]["containers"]
    container["resources"] = {"requests": {"cpu": "3m"}, "limits": {"cpu": "1m"}}
    return agent


@pytest.mark.parametrize(
    "agent",
    [invalid_agent(), running("a", "general", owner=daemon_set("agent"), tolerations=[PASS])],
    ids=["its pods are invalid", "its affinity is unknown"],
)
def test_no_pool_is_sealed_against_a_stranger_that_its_policy_would_refuse(agent):
    objects = [*CLOSED, agent]

    assert [each["subject"] for each in enforcement(objects, "pay")["refused"]] == [AGENT]
    assert state(objects) == "unproven"
