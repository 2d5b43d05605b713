import shlex

import pytest
import yaml

from scheduling import InputError, find_fixes, fix_together
from tests.builders import (
    HOST,
    REQUIRED,
    budget,
    daemon_set,
    deployment,
    findings,
    manifest,
    node,
    own,
    run,
    running,
    spread,
    term,
    workload,
)
from tests.planning.pay_pool import AGENT, NODES, PASS, PINNED, TAINT, member, pool, requires

WEB, API = "Deployment/default/web", "Deployment/pay/api"
OLD = manifest("apps/v1", "ReplicaSet", "web-1")
OLD_LABELS = {"app": "web", "pod-template-hash": "1"}


def fixes(objects, subject, code):
    (problem,) = find_fixes(objects, subject, code)
    return problem["fixes"]


def scenario(*changes):
    return own("Scenario", "night", changes=list(changes))


FINDINGS = {
    "a wide toleration is narrowed": (
        [*NODES, pool(), deployment("web", tolerations=[{"operator": "Exists"}])],
        ("pool-leak-in", WEB, "Narrow the tolerations"),
    ),
    "a pod from before the taint is restarted": (
        [*NODES, pool(), running("web-1-a", "fenced", owner=OLD, labels=OLD_LABELS)],
        ("pool-leak-in", WEB, "Restart"),
    ),
    "a workload that the dump shows only by its pods is narrowed": (
        [
            *NODES,
            pool(),
            running("web-1-a", "fenced", owner=OLD, labels=OLD_LABELS, tolerations=[PASS]),
        ],
        ("pool-leak-in", WEB, "Narrow the tolerations"),
    ),
    "a pool with no taint gets one": (
        [
            NODES[0],
            node("n"),
            pool(taints=[], existingNodes={"names": ["n"]}),
            member(),
            deployment("web"),
        ],
        ("pool-leak-in", WEB, "and its members and guests the toleration"),
    ),
    "a member gets the selector": (
        [*NODES, pool(), member(tolerations=[PASS])],
        ("pool-leak-out", API, "through its nodeSelector"),
    ),
    "an ORed term is dropped": (
        [
            *NODES,
            pool(),
            member(tolerations=[PASS], affinity=requires(("pool", "pay"), (HOST, "general"))),
        ],
        ("pool-leak-out", API, "Drop the node affinity terms"),
    ),
    "an agent gets the toleration": (
        [*NODES, pool(), daemon_set("agent")],
        ("pool-locked-out", "DaemonSet/default/agent", f"tolerate {TAINT}"),
    ),
    "a node gets the taint": (
        [*NODES, node("odd", labels={"pool": "pay"}), pool()],
        ("pool-broken-fence", "Node/odd", "Taint odd"),
    ),
    "a bystander gets a node in the zone that it lost": (
        [
            node("a", zone="a"),
            node("b", zone="b"),
            pool(existingNodes={"names": ["b"]}),
            deployment("web"),
        ],
        ("pool-bystander", WEB, "Add 1 node like a"),
    ),
    "a stuck drain gets room": (
        [
            node("a"),
            deployment("web", 2, "1"),
            budget("web", {"app": "web"}, minAvailable=1),
            scenario({"action": "drain", "nodes": {"names": ["a"]}}),
        ],
        ("drain-stuck", "Node/a", "Add 1 node"),
    ),
    "a rollout with no room gives up its surge": (
        [node("a"), deployment("web", 2, "2"), scenario({"action": "restart", "workload": WEB})],
        ("rollout-stuck", WEB, "without a surge"),
    ),
}


@pytest.mark.parametrize(("objects", "expected"), FINDINGS.values(), ids=FINDINGS)
def test_every_fix_cures_its_finding_when_it_is_laid_over_the_scenario(objects, expected):
    code, subject, title = expected
    offered = fixes(objects, subject, code)
    assert any(title in fix["title"] for fix in offered), [fix["title"] for fix in offered]
    for fix in offered:
        assert subject not in [f["subject"] for f in findings(run(*objects, *fix["objects"]), code)]


ZONED = [node("a", zone="a"), node("b", zone="b", taints=["x=y:NoSchedule"])]
APART = {"podAntiAffinity": {REQUIRED: [term({"app": "web"})]}}
UNPLACED = {
    "the fewest nodes are added": ([node("a"), deployment("web", 11, "2")], "Add 5 nodes like a"),
    "a pool grows by its own shape": (
        [
            pool(members=[{"name": "web"}], newNodes={"count": 1, "allocatable": {"cpu": 2}}),
            deployment("web", 3, "2", **PINNED),
        ],
        "Add 2 nodes to the pay pool",
    ),
    "a pool at its maximum may grow further": (
        [
            pool(
                members=[{"name": "web"}],
                newNodes={"allocatable": {"cpu": 2}},
                autoscale={"max": 1},
            ),
            deployment("web", 3, "2", **PINNED),
        ],
        "Raise the maximum of the pay pool to 3 nodes",
    ),
    "a toleration uncovers a shortage": (
        [NODES[1], deployment("web", 3, "2", nodeSelector={"pool": "pay"})],
        "and add 1 node",
    ),
    "a node is labelled": (
        [node("a"), deployment("web", nodeSelector={"disk": "ssd"})],
        "Label a with disk=ssd",
    ),
    "a node is uncordoned": ([node("a", unschedulable=True), deployment("web")], "Uncordon a"),
    "a spread is relaxed by the least": (
        [*ZONED, deployment("web", 4, topologySpreadConstraints=[spread({"app": "web"})])],
        "maxSkew of Deployment/default/web by 3",
    ),
    "an anti-affinity becomes a preference": (
        [node("a"), deployment("web", 2, affinity=APART)],
        "anti-affinity of Deployment/default/web a preference",
    ),
    "a quota is raised by what is needed": (
        [
            node("a"),
            manifest("v1", "ResourceQuota", "q", spec={"hard": {"cpu": "1"}}),
            deployment("web", 3, "600m"),
        ],
        "to cpu=1800m",
    ),
    "an unknown scheduler is dropped": (
        [node("a"), deployment("web", schedulerName="nobody")],
        "to the default scheduler",
    ),
}


@pytest.mark.parametrize(("objects", "title"), UNPLACED.values(), ids=UNPLACED)
def test_every_fix_places_all_the_pods(objects, title):
    (problem,) = (p for p in find_fixes(objects, WEB) if p["code"] in ("pending", "rejected"))
    assert any(title in fix["title"] for fix in problem["fixes"]), problem
    for fix in problem["fixes"]:
        assert {pod["status"] for pod in run(*objects, *fix["objects"])["pods"]} == {"scheduled"}


def test_a_fix_that_breaks_a_seal_says_so_and_comes_last():
    offered = fixes([*NODES, pool(), member(**PINNED), deployment("web", 3, "2")], WEB, "pending")
    assert [fix["breaks_seal"] for fix in offered] == [False, True]
    assert "breaks the seal of the pay pool" in offered[-1]["warning"]


def test_a_fix_shows_what_else_it_changes():
    objects = [*NODES, pool(), member(3, cpu="2", tolerations=[PASS])]
    (fix,) = fixes(objects, API, "pool-leak-out")
    assert fix["effects"]["newly_pending"] == 1


def test_no_fix_is_offered_when_none_works():
    assert fixes([node("a"), deployment("web", 1, "64")], WEB, "pending") == []


def test_a_patch_names_its_object_and_holds_only_what_changes():
    (fix,) = fixes([*NODES, pool(), member(tolerations=[PASS])], API, "pool-leak-out")
    change = {"spec": {"template": {"spec": {"nodeSelector": {"pool": "pay"}}}}}
    assert yaml.safe_load(fix["patch"]) == {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "api", "namespace": "pay"},
        **change,
    }
    *words, patch = shlex.split(fix["commands"][0])
    assert words == ["kubectl", "patch", "deployment/api", "-n", "pay", "-p"]
    assert yaml.safe_load(patch) == change


def test_a_patch_leaves_out_the_tolerations_that_the_cluster_gives_every_pod():
    given = [{"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute"}]
    agent = running("agent-a", "general", owner=daemon_set("agent"), tolerations=given)
    fix = fixes([*NODES, pool(), agent], "DaemonSet/default/agent", "pool-locked-out")[0]
    assert "key: pool" in fix["patch"]
    assert "not-ready" not in fix["patch"]


def test_an_unknown_subject_is_offered_the_nearest():
    with pytest.raises(InputError, match=f"Did you mean {WEB}"):
        find_fixes([node("a"), deployment("web", 1, "64")], "Deployment/default/wbe")


def sealed(objects):
    return [each["sealed"] for each in run(*objects)["isolation"]["pools"]]


def test_fixes_together_seal_two_pools_and_build_on_each_other():
    fence = {"labels": {"pool": "db"}, "taints": ["pool=db:NoSchedule"]}
    second = [node("db", **fence), own("NodePool", "db", **fence, members=[{"namespace": "db"}])]
    intruder = deployment("web", tolerations=[{"operator": "Exists"}])
    objects = [*NODES, pool(), *second, member(), deployment("sql", namespace="db"), intruder]

    plan = fix_together(objects)

    assert sealed(objects) == [False, False]
    assert sealed([*objects, *plan["fix"]["objects"]]) == [True, True]
    assert (len(plan["steps"]), plan["left"], plan["fix"]["warning"]) == (5, [], None)


def test_a_problem_whose_every_fix_has_a_price_is_left():
    plan = fix_together([*NODES, pool(), member(**PINNED), running("debug", "fenced", **PINNED)])

    assert plan["fix"] is None
    assert [(each["code"], each["subject"]) for each in plan["left"]] == [
        ("pool-leak-in", "Pod/default/debug")
    ]


def test_a_daemon_set_of_a_member_namespace_is_not_pinned_without_a_warning():
    agent = daemon_set("agent", namespace="pay", tolerations=[PASS])
    objects = [*NODES, pool(), member(**PINNED), agent]

    as_guest, pinned = fixes(objects, "DaemonSet/pay/agent", "pool-leak-out")[:2]

    (patch,) = as_guest["objects"]
    assert patch["spec"]["set"]["spec"]["members"] == [{"namespace": "pay", "kind": "Deployment"}]
    assert as_guest["warning"] is None
    assert pinned["warning"] == "This takes DaemonSet/pay/agent off 1 node."


def test_a_node_group_that_is_open_to_all_has_no_seal_to_break_and_harms_no_one():
    labels = {"eks.amazonaws.com/nodegroup": "web"}
    nodes = [node(name, labels=labels) for name in ("a", "b")]
    pools = [own("NodePool", "web", labels=labels), pool(existingNodes={"names": ["b"]})]
    objects = [*nodes, *pools, deployment("web", 2, "3")]
    report = run(*objects)

    assert [each["group"] for each in report["nodes"]] == ["web", "pay"]
    assert {each["pool"] for each in findings(report, "pool-bystander")} == {"pay"}
    first = fixes(objects, WEB, "pending")[0]
    assert (first["title"].startswith("Add 1 node"), first["warning"]) == (True, None)


def left(plan):
    return [(each["code"], each["subject"]) for each in plan["left"]]


def test_a_bare_pod_is_left_to_the_user_and_the_pool_stays_open_with_it():
    intruder = deployment("web", tolerations=[{"operator": "Exists"}])
    objects = [*NODES, pool(), member(**PINNED), intruder, running("debug", "fenced")]

    plan = fix_together(objects)

    assert left(plan) == [("pool-leak-in", "Pod/default/debug")]
    assert plan["headline"] == "1 fix cures all but 1 problem. With it, the pay pool is not sealed."
    assert sealed([*objects, *plan["objects"]]) == [False]
    offered = fixes(objects, "Pod/default/debug", "pool-leak-in")
    assert any("has no controller" in fix["warning"] for fix in offered)


def test_the_pods_of_a_job_are_not_deleted_as_harmless():
    job = workload("Job", "batch")
    stray = running("batch-a", "fenced", owner=job, labels={"app": "batch"})
    plan = fix_together([*NODES, pool(), member(**PINNED), job, stray])
    assert (plan["objects"], left(plan)) == ([], [("pool-leak-in", "Job/default/batch")])


def test_a_fix_that_evicts_a_bare_pod_or_an_agent_on_the_side_says_so():
    hard = {"taints": ["pool=pay:NoExecute"]}
    agent = daemon_set("agent", nodeSelector={HOST: "odd"})
    odd = [node("odd", labels={"pool": "pay"}), agent, running("debug", "odd")]
    offered = fixes([NODES[0], *odd, pool(**hard)], "Node/odd", "pool-broken-fence")
    (taint,) = (fix for fix in offered if fix["title"].startswith("Taint"))
    assert "takes DaemonSet/default/agent off 1 node" in taint["warning"]
    assert "leaves Pod/default/debug without a node" in taint["warning"]


def test_an_agent_that_finds_no_room_in_the_pool_is_not_kept_out_as_harmless():
    small = node("fenced", "1", labels={"pool": "pay"}, taints=[TAINT])
    plan = fix_together([NODES[0], small, pool(), member(**PINNED), daemon_set("agent", "2")])
    assert (plan["objects"], left(plan)) == ([], [("pool-locked-out", "DaemonSet/default/agent")])


def test_an_agent_is_not_shut_out_of_a_pool_that_has_no_node_yet():
    new = {"newNodes": {"count": 0, "like": "general"}, "guests": [{"name": "nobody"}]}
    plan = fix_together([NODES[0], pool(**new), member(0, **PINNED), AGENT])
    assert (plan["objects"], left(plan)) == ([], [("pool-leak-in", "DaemonSet/default/agent")])


@pytest.mark.parametrize("members", [[{"namespace": "pya"}], []])
@pytest.mark.parametrize("taints", [[TAINT], []])
def test_fix_all_patches_nobody_out_of_a_pool_whose_members_match_nothing(taints, members):
    objects = [*NODES, pool(taints=taints, members=members), member(tolerations=[PASS])]

    plan = fix_together(objects)

    assert plan["objects"] == []
    assert ("pool-leak-in", "Deployment/pay/api") in left(plan)
    assert [each["state"] for each in plan["pools"]] == ["open"]
    offered = fixes(objects, "Deployment/pay/api", "pool-leak-in")
    assert offered
    assert all("may be meant for it" in fix["warning"] for fix in offered)


def test_fix_all_keeps_nobody_off_a_pool_that_would_stay_open_for_want_of_a_taint():
    nodes = [NODES[0], node("bare", labels={"pool": "pay"})]
    # A taint would take this one's only node, so it is no harmless fix.
    tied = deployment("tied", nodeSelector={HOST: "bare"})
    objects = [*nodes, pool(taints=[]), member(**PINNED), tied, deployment("web")]

    plan = fix_together(objects)

    assert plan["objects"] == []
    (keep_off,) = (f for f in fixes(objects, WEB, "pool-leak-in") if f["title"].startswith("Keep"))
    assert "stays open" in keep_off["warning"]


def test_a_fix_of_a_live_cluster_would_seal_it_and_one_of_manifests_does():
    objects = [*NODES, pool(), member(**PINNED)]
    live = [*objects, running("web-1-a", "fenced", owner=OLD, labels=OLD_LABELS)]
    drawn = [*objects, deployment("web", tolerations=[PASS])]

    first, second = (fixes(each, WEB, "pool-leak-in")[0] for each in (live, drawn))

    assert (first["states"], second["states"]) == ({"pay": "planned"}, {"pay": "sealed"})
    assert "would be sealed once" in first["outcome"]
    assert "would be sealed once" in fix_together(live)["headline"]
    assert fix_together(drawn)["headline"].endswith("problem. With it, the pay pool is sealed.")


def test_an_agent_from_before_the_taints_of_two_pools_keeps_both():
    fence = {"labels": {"pool": "db"}, "taints": ["pool=db:NoSchedule"]}
    agent = daemon_set("agent")
    pods = [
        running(f"agent-{name}", name, owner=agent, labels={"app": "agent"})
        for name in ("general", "fenced", "db")
    ]
    objects = [*NODES, pool(), node("db", **fence), own("NodePool", "db", **fence), agent, *pods]

    after = run(*objects, *fix_together(objects)["objects"])

    assert not findings(after, "pool-locked-out")
    assert {pod["node"] for pod in after["pods"]} == {"general", "fenced", "db"}


def test_a_bare_stranger_is_not_evicted_by_a_taint_as_harmless():
    odd = [node("odd", labels={"pool": "pay"}), running("debug", "odd")]
    plan = fix_together([NODES[0], *odd, pool(taints=["pool=pay:NoExecute"])])
    assert plan["objects"] == []
    assert ("pool-leak-in", "Pod/default/debug") in left(plan)
