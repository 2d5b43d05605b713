"""Patches of a pool, and of workloads that a dump shows only by their pods."""

import json

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from poolplanner.inventory.layers import split
from poolplanner.scenarios import services
from poolplanner.scenarios.assembly import assemble
from poolplanner.scenarios.plan import edit_plan, undo
from scheduling import simulate
from scheduling.reading import read_text, sanitize
from tests.builders import manifest, own, running
from tests.planning.pay_pool import NODES, pool

pytestmark = pytest.mark.django_db

WELCOME = own("Patch", "bank", target="NodePool/pay", set={"spec": {"guests": [{"name": "a"}]}})


def scenario_of(*objects):
    return services.create_scenario("shop", read_text(json.dumps([*NODES, *objects]), "all.json"))


@pytest.mark.parametrize(
    ("target", "has_effect"),
    [
        ("Deployment/default/web", True),
        ("DaemonSet/default/logs", True),
        ("DaemonSet/default/other", False),
    ],
)
def test_the_editor_says_that_an_edit_has_no_effect_only_if_the_run_does(
    client, target, has_effect
):
    web = manifest("apps/v1", "ReplicaSet", "web-1")
    scenario = scenario_of(
        running("web-1-a", "general", "123m", owner=web, labels={"pod-template-hash": "1"}),
        running("logs-a", "general", "123m", owner=manifest("apps/v1", "DaemonSet", "logs")),
    )
    fields = {"spec": {"template": {"spec": {"nodeSelector": {"a": "b"}}}}}
    edit_plan(scenario, [own("Patch", "pin", target=target, set=fields)], "Pin")

    findings = simulate(assemble(scenario).load()).to_dict()["findings"]
    assert ("so it has no effect" not in str(findings)) == has_effect
    page = client.get(f"/scenarios/{scenario.id}/edit/")
    form = client.get(f"/scenarios/{scenario.id}/edit/workloads/{scenario.workloads.get().id}/")
    assertContains(page, "imported, edited" if has_effect else "not in the snapshot")
    assertContains(form, "123m" if has_effect else "its edits have no effect")
    assertNotContains(form, "have no effect" if has_effect else "no longer")


@pytest.mark.parametrize(
    "uploads",
    [[[pool(), WELCOME]], [[WELCOME, pool()]], [[pool()], [WELCOME]], [[WELCOME], [pool()]]],
)
def test_a_patch_of_a_pool_is_kept_as_the_pool_that_it_makes(client, uploads):
    scenario = scenario_of(*uploads[0])
    assert client.get(f"/scenarios/{scenario.id}/edit/").status_code == 200
    for objects in uploads[1:]:
        services.add_layer(scenario, split(sanitize(objects)))

    assert scenario.nodepools.get().contents == [pool(guests=[{"name": "a"}])]


def test_a_patch_of_a_pool_can_be_taken_back():
    scenario = scenario_of(pool())

    edit = edit_plan(scenario, [WELCOME], "Welcome")
    assert scenario.nodepools.get().contents == [pool(guests=[{"name": "a"}])]
    undo(edit)
    assert scenario.nodepools.get().contents == [pool()]
