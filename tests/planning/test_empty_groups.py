"""A dump shows no group that has no nodes, and a plan must not create one by mistake."""

import pytest

from scheduling import export_pool, plan, size, steps
from tests.planning.planned_clusters import TAINT, carried_out, dump, group, pinning, pool

NEW = {"name": "next", "instanceType": "m6i.xlarge", "count": 2}
FORMS = ["eksctl", "karpenter", "terraform"]


def titles(found, key="operations"):
    return [each["title"] for each in found[key]]


def written(objects, form):
    lines = export_pool(objects, "pay", form).splitlines()
    return "\n".join(line for line in lines if not line.startswith("#"))


@pytest.mark.parametrize("form", FORMS)
def test_a_new_group_that_a_size_leaves_no_nodes_is_in_no_view(form):
    objects = [*dump(), pool(nodeGroups=[NEW, NEW | {"name": "spare"}]), pinning()]
    sized = [*objects, *size(objects, "pay")["objects"]]

    found = plan(sized)

    assert {"name": "spare", "count": 0} in sized[-1]["spec"]["set"]["spec"]["nodeGroups"]
    assert "spare" not in str([titles(found), steps(sized)["steps"][:-1], written(sized, form)])
    assert "next" in written(sized, form)
    assert "spare has no nodes, and the plan gives it none" in found["warnings"][0]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("limits", [{}, {"autoscale": {"min": 0, "max": 3}}])
def test_a_group_that_was_emptied_is_not_created_again(form, limits):
    old = group("old", 2, labels={"pool": "pay"}, taints=[TAINT])
    wanted = pool(nodeGroups=[{"name": "old", "count": 0} | limits])
    later = [*carried_out(*dump(old), wanted), wanted]

    first, last = plan([*dump(old), wanted]), plan(later)

    assert (first["to_do"], last["to_do"], last["done"]) == (1, 0, 1)
    assert titles(last, "carried_out")[0].startswith("Resize the node group old to 0 nodes")
    assert "old" not in written(later, form)


def test_a_group_that_grows_from_zero_is_created():
    entry = NEW | {"count": 0, "autoscale": {"min": 0, "max": 3}}

    found = plan([*dump(), pool(nodeGroups=[entry])])

    assert titles(found) == ["Create the node group next, with 0 nodes (from 0 to 3) of m6i.xlarge"]


def test_a_type_that_is_not_known_keeps_its_count_in_every_view():
    objects = [*dump(), pool(nodeGroups=[NEW | {"instanceType": "z99.xlarge"}])]

    assert titles(plan(objects)) == ["Create the node group next, with 2 nodes of z99.xlarge"]
    assert "desiredCapacity: 2" in export_pool(objects, "pay", "eksctl")


@pytest.mark.parametrize("change", [{"delete": True}, {"count": 0}])
def test_a_name_that_is_nearly_a_live_one_is_not_called_carried_out(change):
    def headline(name):
        return plan([*dump(), pool(nodeGroups=[{"name": name} | change])])["headline"]

    assert "unless genral is mistyped" in headline("genral")
    assert headline("old") == "Nothing to do: the plan has been carried out."
