import random

import pytest

import scheduling
from scheduling.api.questions import SAVINGS_SHARES, combine_savings, optimize_share
from scheduling.planning.savings.answer import Ask
from scheduling.planning.savings.problem import Problem
from scheduling.planning.savings.survival import survival_of
from scheduling.planning.shape_comparison import parse_shape
from scheduling.simulation import Simulation
from tests.builders import (
    HOST,
    ZONE,
    daemon_set,
    deployment,
    manifest,
    node,
    own,
    running,
    stateful_set,
)
from tests.planning import saving_clusters

GROUP, TYPE = "eks.amazonaws.com/nodegroup", "node.kubernetes.io/instance-type"
ZONES = ("us-east-1a", "us-east-1b")
SHAPES = ("m6i.large", "m6i.2xlarge", "c6a.xlarge")
AGENT = daemon_set("agent", "100m", "100Mi", tolerations=[{"operator": "Exists"}])
FENCE = "pool=pay:NoSchedule"
PAY = {"nodeSelector": {"pool": "pay"}, "tolerations": [{"key": "pool", "operator": "Exists"}]}


def group(name, count, labels=None, **fields):
    labels = {GROUP: name, TYPE: "m6i.2xlarge", "kubernetes.io/arch": "amd64", **(labels or {})}
    return [
        node(f"{name}-n{i}", "7910m", "29Gi", zone=ZONES[i % 2], labels=labels, **fields)
        for i in range(count)
    ]


def web(replicas=8, **fields):
    return deployment("web", replicas, "900m", "1Gi", **fields)


def optimize(objects, *pools, shapes=SHAPES, **options):
    return scheduling.optimize(objects, pools, shapes, **{"extras": False, **options})


def report(objects, found, *changes):
    what_if = [own("Scenario", "later", changes=list(changes))] * bool(changes)
    return scheduling.simulate([*objects, *found["objects"], *what_if]).to_dict()


def pool(found, name):
    return next(each for each in found["pools"] if each["name"] == name)


@pytest.mark.parametrize("seed", range(3, 13))
def test_the_optimum_lies_between_the_bound_and_the_answer(seed):
    case = saving_clusters.case(seed)
    _, found = saving_clusters.optimized(*case)
    optimum = saving_clusters.optimum(*case, found["monthly"])
    assert found["lower_bound"] <= optimum <= found["monthly"] <= 1.25 * optimum


def test_the_objects_give_the_same_cost_and_verdict_in_every_view():
    sealed = own(
        "NodePool", "pay", labels={"pool": "pay"}, taints=[FENCE], members=[{"name": "api"}]
    )
    objects = [
        *group("general", 6),
        *group("pay-1", 4, {"pool": "pay"}, taints=[FENCE]),
        *(AGENT, sealed, web(nodeSelector={GROUP: "general"}), deployment("api", 3, "1", **PAY)),
    ]
    found = optimize(objects)
    laid, after = [*objects, *found["objects"]], report(objects, found)
    plan, steps = scheduling.plan(laid), scheduling.steps(laid)
    assert found["lower_bound"] <= found["monthly"] < found["monthly_before"] / 2
    assert after["cost"]["monthly"] == plan["after"]["monthly_cost"] == found["monthly"]
    assert plan["before"]["monthly_cost"] == found["monthly_before"]
    assert not after["pending"]
    assert next(p for p in after["isolation"]["pools"] if p["name"] == "pay")["sealed"]
    assert next(p for p in plan["pools"] if p["name"] == "pay")["state"] in ("sealed", "planned")
    assert steps["safe"]
    assert all(found["monthly"] <= each["monthly"] for each in found["baselines"])
    assert optimize(laid)["objects"] == []
    assert optimize(objects) == found


@pytest.mark.parametrize(("replicas", "survives"), [(8, "zone"), (22, "node"), (31, "none")])
def test_a_pool_survives_what_it_does_today(replicas, survives):
    objects = [*group("general", 4), AGENT, web(replicas)]
    found = optimize(objects)
    assert pool(found, "general")["survives"] == survives
    losses = scheduling.resilience([*objects, *found["objects"]])
    assert any(loss["pending"] for loss in losses["zones"]) == (survives != "zone")
    assert any(loss["pending"] for loss in losses["nodes"]) == (survives == "none")


def test_more_is_spent_only_where_today_falls_short_of_what_is_asked():
    objects = [*group("general", 2), AGENT, web(16)]
    found = optimize(objects, survive="zone", margin=50)
    more = {"action": "scale", "workload": "Deployment/default/web", "replicas": 24}
    assert found["monthly"] > found["monthly_before"]
    for zone in ZONES:
        assert not report(objects, found, more, {"action": "remove", "nodes": {"zone": zone}})[
            "pending"
        ]


@pytest.mark.parametrize("zone", ["a", None])
def test_what_cannot_be_done_is_said(zone):
    objects = [node("n", labels={GROUP: "general", TYPE: "m6i.xlarge"}, zone=zone), web(2)]
    found = optimize(objects, survive="zone")
    assert (found["passes"], found["objects"], found["lower_bound"]) == (False, [], None)
    assert found["headline"].startswith("No nodes were found")


def test_a_dump_of_nodes_alone_is_not_emptied():
    found = optimize([*group("general", 2), AGENT])
    assert found["objects"] == []
    assert found["headline"].startswith("No pool can be changed")


def test_right_sizing_is_a_freedom_with_its_patches():
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    use = {"cpu": "100m", "memory": "200Mi"}
    advice = {"containerName": "main", "target": use, "upperBound": use}
    autoscaler = manifest(
        "autoscaling.k8s.io/v1",
        "VerticalPodAutoscaler",
        "web",
        "default",
        spec={"targetRef": target, "updatePolicy": {"updateMode": "Off"}},
        status={"recommendation": {"containerRecommendations": [advice]}},
    )
    objects = [*group("general", 4), web(12), autoscaler]
    position = SAVINGS_SHARES.index("right-size")
    freedom = optimize_share(objects, position, (), SHAPES)["freedom"]
    after = report(objects, freedom)
    assert (after["cost"]["monthly"], after["pending"]) == (freedom["monthly"], [])
    assert freedom["monthly"] < optimize(objects)["monthly"] / 2


def test_nothing_cheaper_gives_no_objects():
    found = optimize([*group("general", 2), web(16)], shapes=["m6i.2xlarge"])
    assert (found["objects"], found["saving"]) == ([], 0)
    assert found["headline"] == "Nothing is cheaper than today's 561 US dollars a month."


def test_the_defaults_keep_architecture_terms_zones_labels_and_disks():
    nodes = group("general", 4, {"team": "shop"})
    for each in nodes:
        each["status"]["capacity"] = {"cpu": "8", "memory": "31Gi", "ephemeral-storage": "199Gi"}
        each["status"]["allocatable"]["ephemeral-storage"] = "178Gi"
    objects = [*nodes, AGENT, web(6, nodeSelector={"team": "shop"})]
    found = optimize(objects, shapes=())
    [after] = [each["after"] for each in found["pools"]]
    assert found["saving"] > 0
    assert found["gap"] < 15
    assert len(after) <= 3
    assert not any(each["instance_type"].startswith("t") for each in after)
    assert {zone for each in after for zone in each["zones"]} == set(ZONES)
    for each in report(objects, found)["nodes"]:
        assert (each["labels"]["kubernetes.io/arch"], each["labels"]["team"]) == ("amd64", "shop")
        assert each["labels"]["eks.amazonaws.com/capacityType"] == "ON_DEMAND"
        assert each["allocatable"]["ephemeral-storage"] > 170 << 30


def test_open_groups_are_solved_together_and_no_pod_is_pushed_to_spot():
    spot = group("cheap", 2, {"eks.amazonaws.com/capacityType": "SPOT"})
    workload = web(8)
    pods = [
        running(
            f"web-{i}",
            f"{'ab'[i // 4]}-n{i % 2}",
            "900m",
            "1Gi",
            owner=workload,
            labels={"app": "web"},
        )
        for i in range(8)
    ]
    found = optimize([*group("a", 2), *group("b", 2), *spot, workload, *pods], survive="none")
    lasting = [each for name in "ab" for each in pool(found, name)["after"]]
    assert 0 < sum(each["monthly"] for each in lasting) < 350


@pytest.mark.parametrize("anchor", ["bare", "pinned", "local"])
def test_a_node_with_a_pod_that_cannot_move_stays(anchor):
    here = {
        "nodeSelectorTerms": [
            {"matchExpressions": [{"key": HOST, "operator": "In", "values": ["general-n2"]}]}
        ]
    }
    sizes = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    volume = {"volumes": [{"name": "d", "persistentVolumeClaim": {"claimName": "d"}}]}
    held = {
        "bare": [running("debug", "general-n2", "1")],
        "pinned": [deployment("pinned", 1, "1", nodeSelector={HOST: "general-n2"})],
        "local": [
            manifest(
                "v1",
                "PersistentVolume",
                "d",
                spec={
                    **sizes,
                    "capacity": {"storage": "1Gi"},
                    "local": {"path": "/d"},
                    "nodeAffinity": {"required": here},
                },
            ),
            manifest(
                "v1",
                "PersistentVolumeClaim",
                "d",
                "default",
                spec={**sizes, "volumeName": "d", "resources": {"requests": {"storage": "1Gi"}}},
                annotations={"pv.kubernetes.io/bind-completed": "yes"},
            ),
            stateful_set("db", 1, "1", **volume),
        ],
    }[anchor]
    objects = [*group("general", 8), AGENT, web(4), *held]
    found = optimize(objects)
    after = report(objects, found)
    assert found["saving"] > 0
    assert not after["pending"]
    assert "general-n2" in {each["name"] for each in after["nodes"]}
    assert any("cannot move" in line for line in found["assumptions"])


def test_pools_that_cannot_be_judged_are_left_alone():
    locked = own(
        "NodePool", "pay", labels={"pool": "pay"}, taints=[FENCE], members=[{"name": "web"}]
    )
    objects = [
        *group("general", 4),
        *group("masters", 1, {"node-role.kubernetes.io/control-plane": ""}),
        *group("odd", 1, {TYPE: "home-made"}),
        *group("pay-1", 2, {"pool": "pay"}, taints=[FENCE]),
        *(locked, web(4)),
    ]
    found = optimize(objects, "general", "masters", "pay", survive="none")
    assert {each["name"]: each["left_alone"] for each in found["pools"]} == {
        "general": None,
        "masters": "it is the control plane",
        "pay": "its member Deployment/default/web cannot enter it yet",
    }
    assert [obj["metadata"]["name"] for obj in found["objects"]] == ["general"]
    assert "no price" in pool(optimize(objects, "odd", shapes=()), "odd")["left_alone"]


def test_karpenter_gets_requirements_and_the_steps_set_them():
    rules = [{"key": TYPE, "operator": "In", "values": ["m6i.2xlarge"]}]
    claim = {"requirements": rules, "nodeClassRef": {"kind": "EC2NodeClass", "name": "default"}}
    defined = manifest("karpenter.sh/v1", "NodePool", "auto", spec={"template": {"spec": claim}})
    labels = {
        "karpenter.sh/nodepool": "auto",
        "karpenter.sh/capacity-type": "on-demand",
        TYPE: "m6i.2xlarge",
    }
    nodes = [node(f"n{i}", "7910m", "29Gi", zone=ZONES[i], labels=labels) for i in range(2)]
    objects = [defined, *nodes, web(4)]
    found = optimize(objects)
    after, steps = report(objects, found), scheduling.steps([*objects, *found["objects"]])
    assert [each["labels"][TYPE] for each in after["nodes"] if each["grown"]] == ["c6a.xlarge"]
    assert after["cost"]["monthly"] == found["monthly"]
    assert steps["safe"]
    assert "c6a.xlarge" in steps["steps"][0]["commands"][0]


def test_each_freedom_has_objects_that_give_its_cost_and_shares_give_the_same():
    objects = [
        *group("general", 4),
        *group("pay-1", 2, {"pool": "pay"}, taints=[FENCE]),
        *(AGENT, web(3), deployment("api", 2, "200m", **PAY)),
    ]
    found = optimize(objects, extras=True, seconds=600)
    assert {each["name"] for each in found["freedoms"]} >= {"spot", "zones"}
    for freedom in found["freedoms"]:
        after = report(objects, freedom)
        assert (after["cost"]["monthly"], after["pending"]) == (freedom["monthly"], [])
    [isolation] = found["isolation"]
    assert 0 < isolation["monthly"] <= pool(found, "pay-1")["monthly"]
    positions = reversed(range(len(SAVINGS_SHARES)))
    assert (
        combine_savings(optimize_share(objects, at, (), SHAPES, seconds=600) for at in positions)
        == found
    )


@pytest.mark.parametrize("seed", [1, 2, 4, 5])
def test_the_price_of_isolation_is_what_a_search_without_the_fence_saves(seed):
    chance = random.Random(seed)
    stranger, member = (
        (name, chance.randint(1, 6), f"{chance.choice((200, 500, 900, 1500))}m", "1Gi")
        for name in ("web", "api")
    )
    survive, both = chance.choice(("none", "node", "zone")), [AGENT, deployment(*stranger)]
    fenced = [*group("pay-1", 4, {"pool": "pay"}, taints=[FENCE]), deployment(*member, **PAY)]
    objects = [*group("general", 4), *fenced, *both]
    apart = optimize(objects, survive=survive)
    together = optimize([*group("general", 8), deployment(*member), *both], survive=survive)
    share = optimize_share(objects, SAVINGS_SHARES.index("isolation"), (), SHAPES, survive)
    [price] = share["isolation"]
    assert price["monthly"] >= apart["lower_bound"] - together["monthly"] - 0.02
    assert price["monthly"] <= apart["monthly"] - together["lower_bound"] + 0.02


def test_it_stops_with_its_best_answer_so_far(monkeypatch):
    now, seen = [0.0], []

    def better(found):
        seen.append(found)
        now[0] = 1000

    monkeypatch.setattr("scheduling.planning.savings.clock.time.monotonic", lambda: now[0])
    objects = [*group("general", 6), AGENT, web()]
    found = optimize(objects, best_so_far=better)
    assert not found["finished"]
    assert found["objects"] == seen[-1]["objects"] != []
    assert report(objects, found)["cost"]["monthly"] == found["monthly"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pools": ["genral"]}, "general"),
        ({"shapes": ["m6i.larg"]}, "m6i.larg is unknown"),
        ({"shapes": ["cpu=4,memory=8Gi"]}, "no price"),
        ({"shapes": ["cpu=lots,price=1"]}, "cpu must be a quantity"),
        ({"survive": "region"}, "cannot survive"),
        ({"seconds": 0}, "seconds"),
    ],
)
def test_a_bad_question_is_refused(options, message):
    with pytest.raises(scheduling.InputError, match=message):
        scheduling.optimize([*group("general", 2), web(2)], **options)


def test_pools_whose_pods_follow_each_other_are_tried_together():
    """Wherever the scheduler puts the database afresh, its followers must fit in that zone."""
    near = {"labelSelector": {"matchLabels": {"app": "db"}}, "topologyKey": ZONE}
    follows = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [near]}}
    objects = [
        *group("general", 4),
        *group("pay-1", 4, {"pool": "pay"}, taints=[FENCE]),
        deployment("db", 1, "900m", "1Gi"),
        deployment("api", 6, "900m", "1Gi", affinity=follows, **PAY),
    ]
    cluster = Simulation(objects).cluster
    ask, tick = Ask(shapes=tuple(map(parse_shape, SHAPES))), lambda: None
    [(_, needs)] = Problem(cluster, ask, survival_of(cluster, ask, tick), tick).parts()
    assert len(needs) == 7
    assert report(objects, optimize(objects))["pending"] == []
