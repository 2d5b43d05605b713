import pytest

from scheduling import InputError, compare, compare_shapes, review, size
from tests.builders import (
    REQUIRED,
    ZONE,
    deployment,
    manifest,
    node,
    own,
    run,
    running,
    settings,
    spread,
    stateful_set,
    term,
)
from tests.planning.pay_pool import AGENT, PASS, PINNED, TAINT, api, planned, pool
from tests.planning.sized_clusters import CLAIMS, bound


@pytest.mark.parametrize("today", [0, 1, 20])
@pytest.mark.parametrize(("survive", "nodes"), [("none", 4), ("node", 5), ("zone", 6)])
def test_twelve_pods_beside_an_agent_need_four_five_and_six_nodes(today, survive, nodes):
    found = size([planned(today), AGENT, api()], "pay", survive)
    assert (found["nodes"], found["today"]) == (nodes, today)
    assert "would be Pending" in found["why"]


def test_a_margin_adds_replicas():
    assert size([planned(), AGENT, api()], "pay", margin=50)["nodes"] == 6


def test_the_answer_may_be_fewer_than_the_nodes_of_a_dump_and_strangers_take_no_room():
    nodes = [node(f"n{i}", labels={"pool": "pay"}, taints=[TAINT]) for i in range(5)]
    owner = manifest("apps/v1", "ReplicaSet", "old")
    objects = [node("general"), *nodes, pool(), running("old-1", "n0", "3", owner=owner), api(8)]
    found = size(objects, "pay")
    assert (found["nodes"], found["today"]) == (2, 5)
    report = run(*objects, *found["objects"])
    assert [each["name"] for each in report["nodes"]] == ["general", "n0", "n1"]
    # The stranger still runs on n0, and the answer says what that costs until it is evicted.
    assert sum(pod["status"] == "pending" for pod in report["pods"]) == 3
    assert "3 pods of Deployment/pay/api would be Pending" in found["assumptions"][-1]


def test_a_pool_of_existing_nodes_grows_by_copies_of_them():
    objects = [node("n0", zone="a"), pool(existingNodes={"names": ["n0"]}), api()]
    assert size(objects, "pay")["nodes"] == 3


def test_a_member_that_could_wander_is_counted_in_the_pool():
    wanderer = deployment("api", 8, "1", namespace="pay", tolerations=[PASS])
    assert size([node("general", "64"), planned(), wanderer], "pay")["nodes"] == 2


def test_new_volumes_do_not_tie_members_to_the_zones_of_todays_size():
    storage = manifest(
        "storage.k8s.io/v1",
        "StorageClass",
        "disk",
        provisioner="csi",
        volumeBindingMode="WaitForFirstConsumer",
    )
    claims = [{"metadata": {"name": "data"}, "spec": {"storageClassName": "disk"}}]
    db = stateful_set(
        "db", 3, "1", namespace="pay", spec={"volumeClaimTemplates": claims}, **PINNED
    )
    found = size([planned(3), storage, db], "pay")
    assert found["nodes"] == 1


@pytest.mark.parametrize(
    ("objects", "survive", "why"),
    [
        pytest.param([planned(), api(cpu="5")], "none", "CPU short", id="larger than a node"),
        pytest.param(
            [planned(), AGENT, api(2, "3800m")],
            "none",
            "CPU short",
            id="too large beside the agent",
        ),
        pytest.param(
            [planned(), api(tolerations=[])], "none", "untolerated taint", id="locked out"
        ),
        pytest.param(
            [planned(zones="a"), api()], "zone", "without the zone a", id="all in one zone"
        ),
        pytest.param(
            [
                planned(),
                api(4, affinity={"podAntiAffinity": {REQUIRED: [term({"app": "api"}, ZONE)]}}),
            ],
            "none",
            "already in the same",
            id="more replicas than zones",
        ),
        pytest.param(
            [
                planned(),
                api(),
                manifest("v1", "ResourceQuota", "q", "pay", spec={"hard": {"pods": 2}}),
            ],
            "none",
            "exceeded quota",
            id="over its quota",
        ),
    ],
)
def test_it_says_why_no_count_helps(objects, survive, why):
    found = size(objects, "pay", survive)
    assert (found["nodes"], found["stopped_at"]) == (None, None)
    assert why in found["why"]
    assert found["without_toleration"] == found["members"] * (why == "untolerated taint")
    assert len(found["trials"]) < 8


def test_an_unknown_pool_is_offered_the_nearest():
    with pytest.raises(InputError, match="Did you mean pay"):
        size([planned(), api()], "pya")


def test_a_search_that_proves_nothing_says_that_it_stopped():
    rule = spread({"app": "api"}, minDomains=4)
    objects = [planned(), api(4, topologySpreadConstraints=[rule])]
    found = size(objects, "pay")
    assert (found["nodes"], found["stopped_at"]) == (None, found["trials"][-1]["nodes"])
    assert "The search stopped at" in found["headline"]
    assert "No number" not in compare_shapes(objects, "pay", ["cpu=4,memory=8Gi"])["headline"]


def test_three_zonal_volumes_need_a_spare_node_in_each_zone():
    db = stateful_set("db", 3, "3", namespace="pay", spec=CLAIMS, **PINNED)
    volumes = [obj for i, zone in enumerate("abc") for obj in bound(f"data-db-{i}", ZONE, zone)]
    nodes = [node(z, zone=z, labels={"pool": "pay"}, taints=[TAINT]) for z in "abc"]
    assert size([*nodes, pool(), db, *volumes], "pay", "node")["nodes"] == 6


def test_a_member_that_names_a_node_needs_the_count_that_keeps_it():
    nodes = [node(f"n{i}", labels={"pool": "pay"}, taints=[TAINT]) for i in range(4)]
    assert size([*nodes, pool(), api(1, nodeName="n2")], "pay")["nodes"] == 3


GROUP = {"eks.amazonaws.com/nodegroup": "data"}


@pytest.mark.parametrize("shape", ["m6i.xlarge", "m6i.2xlarge", "cpu=4,memory=16Gi"])
def test_nodes_of_any_shape_keep_the_labels_that_the_pools_nodes_share(shape):
    driver = "topology.ebs.csi.aws.com/zone"
    shared = {**GROUP, "workload": "data", "node.kubernetes.io/instance-type": "m6i.xlarge"}
    nodes = [
        node(z, zone=z, labels=shared | {"rack": z, driver: z}, taints=["workload=data:NoSchedule"])
        for z in "ab"
    ]
    asks = {"nodeSelector": {"workload": "data"}, "tolerations": [{"operator": "Exists"}]}
    db = stateful_set("db", 2, "1", namespace="pay", spec=CLAIMS, **asks)
    volumes = [obj for i, zone in enumerate("ab") for obj in bound(f"data-db-{i}", driver, zone)]
    objects = [*nodes, pool(labels=GROUP, taints=["workload=data:NoSchedule"]), db, *volumes]
    assert compare_shapes(objects, "pay", [shape])["options"][0]["nodes"] == 2


def test_another_shape_keeps_the_labels_of_the_planned_nodes():
    objects = [planned(labels={"disk": "ssd"}), api(4, nodeSelector={"disk": "ssd"})]
    assert compare_shapes(objects, "pay", ["m6i.2xlarge"])["options"][0]["nodes"] == 1


@pytest.mark.parametrize("kind", [deployment, stateful_set])
@pytest.mark.parametrize(
    ("survive", "margin", "nodes"), [("none", 0, 2), ("node", 0, 3), ("none", 100, 3)]
)
def test_an_open_pool_is_sized_for_its_share_of_a_workload(kind, survive, margin, nodes):
    inside = [node(f"in{i}", labels=GROUP) for i in range(3)]
    outside = [node(f"out{i}") for i in range(9)]
    objects = [*inside, *outside, own("NodePool", "data", labels=GROUP), kind("web", 12, "2")]

    found = size(objects, "data", survive, margin=margin)

    assert found["nodes"] == nodes
    report = run(*objects, *found["objects"])
    assert [pod["status"] for pod in report["pods"]] == ["scheduled"] * 12
    assert len(report["nodes"]) == 9 + nodes


def test_a_review_sizes_members_that_the_steps_take_from_another_pool():
    old = [node(f"old{i}", labels={"pool": "old"}) for i in range(3)]
    text = review([*old, planned(3), api(8, nodeSelector={"pool": "old"}, tolerations=[])], "pay")
    assert "| Its members | 2 |" in text
    assert "no count helps" not in text


def test_shapes_are_ranked_by_cost_and_no_price_is_invented():
    objects = [planned(), AGENT, api(), settings(prices={"m6i.2xlarge": 0.384}, currency="EUR")]
    stated = ["m6i.4xlarge", "m6i.2xlarge", "cpu=4,memory=16Gi,price=0.1", "cpu=1,price=0.01"]
    options = compare_shapes(objects, "pay", stated)["options"]
    assert [(o["name"], o["nodes"], o["monthly_cost"]) for o in options] == [
        ("cpu=4,memory=16Gi", 4, 292.0),
        ("m6i.2xlarge", 2, 560.64),
        ("m6i.4xlarge", 1, None),
        ("cpu=1", None, None),
    ]
    assert options[0]["waste"]["cpu"] == 12


def test_progress_moves_within_one_shape_so_that_its_search_can_be_stopped():
    seen = []
    compare_shapes(
        [planned(), AGENT, api()],
        "pay",
        ["cpu=4,memory=16Gi"],
        progress=lambda done, total: seen.append(done / total),
    )
    assert seen == sorted(seen)
    assert 0 == seen[0] < seen[-1] < 1


@pytest.mark.parametrize("shape", ["cpu=lots", "price=1", "cpu=4,price=cheap", "no-such.type"])
def test_a_shape_that_cannot_be_read_is_refused(shape):
    with pytest.raises(InputError):
        compare_shapes([planned(), api()], "pay", [shape])


def test_a_report_has_the_cost_of_each_pool_and_a_comparison_the_difference():
    typed = node("general", labels={"node.kubernetes.io/instance-type": "big"})
    priced = [typed, settings(prices={"big": 1})]
    before, after = (run(*priced, planned(count, hourlyCost=0.5)) for count in (2, 3))
    assert before["cost"] == {
        "monthly": 1460,
        "unpriced_nodes": 0,
        "groups": {"pay": 730, "other": 730},
        "currency": "USD",
        "basis": "Your prices name no currency, and are taken as US dollars.",
    }
    assert "365.00 USD a month more" in compare(before, after)["headline"]
    assert run(typed, planned(2, hourlyCost=0.5))["cost"]["groups"] == {"pay": 730, "other": None}


@pytest.mark.parametrize(("subnets", "nodes"), [(["a"], None), (["a", "b"], 2)])
def test_a_group_survives_a_zone_only_with_subnets_in_two(subnets, nodes):
    group = {"name": "pay", "instanceType": "m6i.xlarge", "labels": {"pool": "pay"}}
    config = {
        "apiVersion": "eksctl.io/v1alpha5",
        "kind": "ClusterConfig",
        "metadata": {"name": "prod", "region": "eu-west-1"},
        "vpc": {"subnets": {"private": {z: {"az": f"eu-west-1{z}"} for z in "abc"}}},
        "managedNodeGroups": [group | {"desiredCapacity": 3, "subnets": subnets}],
    }
    found = size([config, api(2)], "pay", "zone")
    assert (found["nodes"], found["stopped_at"]) == (nodes, None)


def test_members_that_match_nothing_are_no_reason_to_empty_a_pool():
    mistyped = planned(3)
    mistyped["spec"]["members"] = [{"namespace": "paymnets"}]
    objects = [mistyped, AGENT, api()]

    found, shapes = size(objects, "pay"), compare_shapes(objects, "pay", ["m6i.large"])

    assert "its members match no workload" in found["headline"]
    assert "nothing to size" in shapes["headline"]
    assert found["objects"] == shapes["options"][0]["objects"] == []
    assert "no workload to size it for" in review(objects, "pay")


def test_a_shape_is_sized_although_a_what_if_names_a_node_that_it_replaces():
    nodes = [node(name, labels={"pool": "pay"}, taints=[TAINT]) for name in "ab"]
    night = own("Scenario", "night", changes=[{"action": "cordon", "nodes": {"names": ["a"]}}])

    found = compare_shapes([*nodes, pool(), api(2), night], "pay", ["m6i.2xlarge"])

    assert found["options"][0]["nodes"] == 1
    assert any("would not run: cannot cordon" in each for each in found["assumptions"])
