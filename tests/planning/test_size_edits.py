"""A size or a shape edits the pool, and a run of the edited input is the judge of that."""

import random
from collections import Counter

import pytest

from scheduling import (
    InputError,
    audit,
    compare_shapes,
    export_pool,
    find_fixes,
    plan,
    review,
    size,
    steps,
)
from tests.builders import deployment, manifest, node, own, run, settings
from tests.planning.pay_pool import AGENT, SHAPE, TAINT, api, planned, pool

EKS, TYPE = "eks.amazonaws.com/nodegroup", "node.kubernetes.io/instance-type"
FENCED = {"labels": {"pool": "pay"}, "taints": [TAINT]}


def group(name, count, labels=(), taints=(), key=EKS):
    labels = {**({key: name} if key else {}), TYPE: "m5.xlarge", **dict(labels)}
    return [
        node(f"{name}{n}", zone="abc"[n % 3], labels=labels, taints=taints) for n in range(count)
    ]


def nodes_in(report, name):
    return [each for each in report["nodes"] if each["group"] == name]


def pending(report):
    return [pod["name"] for pod in report["pods"] if pod["status"] == "pending"]


def test_a_size_of_five_is_five_in_the_run_and_the_export():
    objects = [pool(newNodes={"count": 3, "instanceType": "m5.xlarge"}), api(12)]
    found = size(objects, "pay", margin=25)
    edited = [*objects, *found["objects"]]

    assert [obj["kind"] for obj in found["objects"]] == ["Patch"]
    assert found["nodes"] == len(run(*edited)["nodes"]) == 5
    assert "desiredCapacity: 5" in export_pool(edited, "pay", "eksctl")


def test_the_margin_and_the_loss_stay_chosen():
    objects = [planned(), AGENT, api()]
    found = size(objects, "pay", "node", margin=50)
    edited = [*objects, *found["objects"]]

    again = size(edited, "pay")

    assert (again["nodes"], again["today"], again["margin"], again["survive"]) == (7, 7, 50, "node")
    assert [obj["spec"] for obj in again["objects"]] == [{"target": "NodePool/pay"}]
    assert size([*edited, *size(edited, "pay", margin=0)["objects"]], "pay")["margin"] == 0


@pytest.mark.parametrize("key", [EKS, None])
def test_three_existing_nodes_and_two_new_ones_are_five(key):
    taken = {"names": ["general0", "general1", "general2"]}
    new = {"count": 1, "instanceType": "m5.xlarge"}
    objects = [*group("general", 6, key=key), pool(existingNodes=taken, newNodes=new), api(20)]

    found = size(objects, "pay")

    (entry,) = found["objects"][0]["spec"]["set"]["spec"]["nodeGroups"]
    assert (found["nodes"], entry["count"]) == (5, 2)
    assert len(nodes_in(run(*objects, *found["objects"]), "pay")) == 5


def test_a_group_of_the_dump_is_sized_by_its_name():
    objects = [
        *group("general", 6),
        *group("other", 2),
        deployment("web", 8, "1", nodeSelector={EKS: "general"}),
    ]

    found = size(objects, "general")

    assert found["objects"][0]["spec"]["nodeGroups"] == [{"name": "general", "count": 2}]
    report = run(*objects, *found["objects"])
    assert (len(nodes_in(report, "general")), pending(report)) == (2, [])
    with pytest.raises(InputError, match="Did you mean general"):
        size(objects, "genral")


@pytest.mark.parametrize(
    "ask",
    [
        steps,
        review,
        lambda o, name: export_pool(o, name, "eksctl"),
        lambda o, name: audit(o, [name]),
    ],
    ids=["steps", "review", "export", "audit"],
)
def test_a_group_of_the_dump_answers_as_the_pool_that_names_it(ask):
    objects = [*group("general", 3), *group("other", 2), deployment("web", 2, "1")]

    assert "general" in str(ask(objects, "general"))


def test_another_shape_replaces_a_live_group_and_its_selectors_follow():
    web = deployment("web", 8, "1", nodeSelector={EKS: "general"})
    labels = {"disk": "ssd", "eks.amazonaws.com/capacityType": "SPOT"}
    objects = [*group("general", 6, labels), *group("other", 2), web]

    (option,) = compare_shapes(objects, "general", ["m6i.2xlarge"])["options"]

    old, new = option["objects"][0]["spec"]["nodeGroups"]
    assert old == {"name": "general", "delete": True}
    assert (new["capacityType"], new["labels"]) == ("spot", {"disk": "ssd"})
    report = run(*objects, *option["objects"])
    types = [each["labels"][TYPE] for each in nodes_in(report, "general")]
    assert (types, pending(report)) == (["m6i.2xlarge"] * option["nodes"], [])


def test_shapes_keep_the_labels_of_the_new_nodes():
    cache = api(3, nodeSelector={"disk": "ssd"})
    for stated in ({"labels": {"disk": "ssd"}, "allocatable": SHAPE}, {"like": "fast"}):
        objects = [
            node("fast", labels={"disk": "ssd"}),
            pool(newNodes={"count": 1, **stated}),
            cache,
        ]
        found = compare_shapes(objects, "pay", ["m6i.xlarge", "cpu=8,memory=30Gi"])
        assert [option["nodes"] for option in found["options"]] == [1, 1]


def test_shapes_keep_slices_of_the_same_gpu_and_other_extended_resources():
    mig, licence = "nvidia.com/mig-1g.5gb", "example.com/licence"
    new = {"count": 1, "instanceType": "p4d.24xlarge", "allocatable": {mig: 56, licence: 100}}
    wants = {"limits": {mig: 1, licence: 1}}
    served = api(60, None, containers=[{"name": "c", "image": "x", "resources": wants}])
    objects = [pool(newNodes=new), served]

    found = compare_shapes(objects, "pay", ["p4de.24xlarge", "p4d.24xlarge", "m6i.xlarge"])

    options = {option["name"]: option for option in found["options"]}
    assert (options["p4d.24xlarge"]["nodes"], options["m6i.xlarge"]["nodes"]) == (2, None)
    assert pending(run(*objects, *options["p4d.24xlarge"]["objects"])) == []


def test_a_pool_of_zero_to_eight_has_one_size_and_one_cost():
    new = {"count": 0, "allocatable": SHAPE, "hourlyCost": 1.0}
    objects = [pool(newNodes=new, autoscale={"min": 0, "max": 8}), api(24)]

    report, found = run(*objects), size(objects, "pay")

    assert len(report["nodes"]) == found["today"] == found["nodes"] == 6
    assert report["cost"]["groups"]["pay"] == found["monthly_cost"] == 6 * 730
    assert run(*objects, *found["objects"])["cost"] == report["cost"]


def test_a_pools_own_price_stands_over_its_types_in_every_answer():
    new = {"count": 3, "instanceType": "m5.xlarge", "hourlyCost": 0.192}
    objects = [pool(newNodes=new), api(9), settings(prices={"m5.xlarge": 1})]

    (option,) = compare_shapes(objects, "pay", ["m5.xlarge"])["options"]

    assert {
        run(*objects)["cost"]["groups"]["pay"],
        size(objects, "pay")["monthly_cost"],
        option["monthly_cost"],
        run(*objects, *option["objects"])["cost"]["groups"]["pay"],
    } == {420.48}


def test_a_shape_that_cannot_be_built_is_refused():
    with pytest.raises(InputError, match=r"g5\.2xlarge has 1"):
        compare_shapes([planned(), api()], "pay", ["g5.2xlarge,nvidia.com/gpu=4"])


def _some_pool(rng):
    key, live = rng.choice([EKS, "cloud.google.com/gke-nodepool", None]), rng.randint(1, 6)
    name, fenced = rng.choice(["pay", "old"]), (FENCED["labels"], [TAINT])
    new = {"count": rng.randint(0, 4), "instanceType": rng.choice(["m5.xlarge", "m5.4xlarge"])}
    new |= {"zones": ["a", "b", "c"], "hourlyCost": 0.5}
    ranged = rng.choice([{}, {"autoscale": {"min": 0, "max": 12}}])
    general = group("general", 4, key=key)
    borrowed = {"existingNodes": {"names": ["general0", "general1", "general2"]}}
    entry = {"name": "fresh", **new, **ranged}
    config = manifest("eksctl.io/v1alpha5", "ClusterConfig", "c")
    config["managedNodeGroups"] = [
        {
            "name": "pay",
            "instanceType": "m5.xlarge",
            "minSize": 0,
            "maxSize": 9,
            "desiredCapacity": 2,
        }
        | {
            "labels": FENCED["labels"],
            "taints": [{"key": "pool", "value": "pay", "effect": "NoSchedule"}],
        }
    ]
    members = own("NodePool", "pay", members=[{"namespace": "pay"}])
    return rng.choice(
        [
            [*general, pool(newNodes=new, **ranged)],
            [*general, pool(**borrowed)],
            [*general, pool(**borrowed, newNodes=new, **ranged)],
            [*general, *group(name, live, *fenced, key), pool(**ranged)],
            [*general, *group(name, live, *fenced, key), pool(newNodes=new)],
            [*general, *group(name, live, *fenced, key), pool(nodeGroups=[entry])],
            [*group("one", live, *fenced), *group("two", 2, *fenced), pool()],
            [
                *group("old", live, *fenced),
                pool(nodeGroups=[{"name": "old", "delete": True}, entry]),
            ],
            [*general, config, members],
            [*group("pay", live, *fenced), config, members],
            [*group("pay", live, *fenced), members],
        ]
    )


@pytest.mark.parametrize("seed", range(60))
def test_the_edit_gives_the_nodes_zones_and_cost_of_the_answer(seed):
    rng = random.Random(seed)
    prices = settings(prices={"m5.xlarge": 0.25, "m5.4xlarge": 1, "m6i.2xlarge": 0.4})
    objects = [*_some_pool(rng), api(rng.randint(1, 30)), prices]
    shape = rng.choice([None, None, {"instanceType": "m6i.2xlarge"}, {"allocatable": SHAPE}])

    found = size(objects, "pay", rng.choice(["none", "node"]), shape=shape)

    edited = [*objects, *found["objects"]]
    report = run(*edited)
    nodes = nodes_in(report, "pay")
    assert (len(nodes), pending(report)) == (found["nodes"], [])
    assert Counter(each["zone"] for each in nodes) == found["zones"]
    assert report["cost"]["groups"]["pay"] == found["monthly_cost"]
    again = size(edited, "pay")
    assert (again["nodes"], again["today"]) == (found["nodes"], found["nodes"])


def test_an_open_group_is_still_open_on_purpose_once_it_is_replaced():
    objects = [*group("general", 3), deployment("web", 2, "1")]

    found = size(objects, "general", shape={"instanceType": "m6i.large"})

    assert "not sealed" not in run(*objects, *found["objects"])["headline"]


@pytest.mark.parametrize("ranged", [{}, {"autoscale": {"min": 0, "max": 2}}])
def test_a_fix_for_want_of_room_grows_the_group_that_was_sized(ranged):
    entry = {"name": "own", "allocatable": SHAPE, "count": 1, **ranged}
    objects = [pool(nodeGroups=[entry]), api(12)]

    edits = [fix["objects"] for each in find_fixes(objects) for fix in each["fixes"]]

    (grown,) = (o[0]["spec"]["set"]["spec"] for o in edits if "NodePool/pay" in str(o))
    assert ("newNodes" in grown, [each["count"] for each in grown["nodeGroups"]]) == (False, [3])


def test_a_replacement_is_exported_with_the_pod_limit_that_was_simulated():
    objects = [*group("general", 3), deployment("web", 2, "1")]
    edited = [*objects, *size(objects, "general", shape={"instanceType": "m6i.4xlarge"})["objects"]]

    assert run(*edited)["nodes"][0]["allocatable"]["pods"] == 110  # A managed group's default.
    assert "maxPodsPerNode" not in export_pool(edited, "general", "eksctl")


def test_a_resize_that_is_only_planned_is_no_progress():
    objects = [*group("general", 3), deployment("web", 2, "1")]

    assert "carried out" not in plan([*objects, *size(objects, "general")["objects"]])["headline"]
