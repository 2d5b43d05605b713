"""Earlier runs and versions, Undo, and a form that is saved again after Back."""

import re
from html import unescape

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from poolplanner.inventory.layers import split
from poolplanner.inventory.replacing import replacement
from poolplanner.scenarios import moving, new_snapshot, plan, services
from poolplanner.scenarios.assembly import assemble
from poolplanner.scenarios.changes import save_changes, try_on_copy
from poolplanner.scenarios.kept import versions_of
from poolplanner.scenarios.models import Edit, KeptRow, Scenario
from poolplanner.scenarios.restoring import restore
from scheduling.reading import read_text, sanitize
from tests.builders import deployment, node, priority_class, running
from tests.planning.pay_pool import NODES, member, pool
from tests.web.samples import hidden, typed

GROUP = {"name": "spot", "count": 1, "allocatable": {"cpu": "1", "memory": "1Gi"}}
GROUP |= {"zones": [], "labels": {}, "taints": []}


@pytest.fixture
def scenario(transactional_db):
    return services.create_scenario("prod", sanitize([*NODES, pool(), member()]))


def given(scenario):
    return [dict(obj) for obj in assemble(Scenario.objects.get(id=scenario.id)).load()]


def press(client, page, label):
    forms = re.findall(r"<form\b.*?</form>", page.text, re.DOTALL)
    form = next(each for each in forms if f">{label}</button>" in each)
    fields = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))
    return client.post(unescape(re.search(r'action="([^"]+)"', form)[1]), fields, follow=True)


def designer(client, scenario, query="?pool=pay"):
    """A function that sends this one showing of the form, as often as one goes back to it."""
    address = f"/scenarios/{scenario.id}/design/{query}"
    page = client.get(address)
    token = re.search(r'"csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
    fields = hidden(page) | typed(page.context["form"], csrfmiddlewaretoken=token)
    return lambda **changes: client.post(address, fields | changes, follow=True)


def spec(scenario, name="pay"):
    return scenario.nodepools.get(name=name).manifest["spec"]


def test_every_version_can_be_had_again_from_every_other(scenario):
    other = services.create_scenario("other", sanitize([node("elsewhere")]))
    added = split(sanitize([priority_class("high", 9), deployment("web"), node("more")]))
    edits = [
        lambda: services.add_layer(scenario, added),
        lambda: plan.edit_plan(scenario, [member(7)], "Seven"),
        lambda: services.change_node_groups(scenario, [GROUP]),
        lambda: save_changes(scenario, [{"action": "wait", "duration": "5m"}]),
        lambda: services.remove(scenario.attachments.get()),
        lambda: services.remove(scenario.nodepools.get()),
        lambda: plan.undo(scenario.plan_edits.get()),
        lambda: moving.give_cluster(scenario, other.cluster),
    ]
    states = {versions_of(scenario)[0]: given(scenario)}
    for edit in edits:
        edit()
        states[versions_of(scenario)[0]] = given(scenario)
    assert len(states) == len(edits) + 1

    for version in [*states, *reversed(states), *list(states)[::3]]:
        assert restore(version)
        assert given(scenario) == states[version], version
    assert given(other) == [dict(obj) for obj in other.latest_run.load_input()]


def test_a_choice_can_still_be_undone_in_a_version_that_has_it(scenario):
    before = given(scenario)
    plan.edit_plan(scenario, [member(7)], "Seven")
    chosen, first = versions_of(scenario)
    restore(first)
    assert not scenario.plan_edits.exists()

    restore(chosen)
    plan.undo(scenario.plan_edits.get())
    assert given(scenario) == before


def test_a_version_lies_over_the_present_snapshot(scenario):
    first, cluster = versions_of(scenario)[0], scenario.cluster
    services.remove(scenario.nodepools.get())
    dump = sanitize([*NODES, node("later"), running("new", "later")])
    new_snapshot.replace(cluster, replacement(new_snapshot.packed_snapshot(cluster), True, dump))

    assert not restore(first)
    assert {"pay", "api", "later", "new"} <= {obj["metadata"]["name"] for obj in given(scenario)}


def test_a_row_that_does_not_change_is_kept_once(scenario):
    before = KeptRow.objects.count()
    services.add_part(scenario, sanitize([deployment("web")])[0])
    services.describe(scenario, "renamed", "")
    assert (KeptRow.objects.count(), versions_of(scenario).count()) == (before + 1, 2)


def test_the_first_edit_after_an_upgrade_can_be_undone(client, scenario):
    KeptRow.objects.all().delete()
    Edit.objects.update(is_version=False)
    press(client, designer(client, scenario)(labels="pool=other"), "Undo")
    assert spec(scenario)["labels"] == {"pool": "pay"}


def test_an_earlier_run_is_what_is_copied_downloaded_and_gone_back_to(client, scenario):
    earlier, then = scenario.latest_run, given(scenario)
    designer(client, scenario)(labels="pool=other")
    now, page = given(scenario), client.get(earlier.get_absolute_url())

    saved = client.get(re.search(r'href="([^"]+)">Download as YAML', page.text)[1])
    assert list(read_text(saved.getvalue().decode(), "saved.yaml")) == then != now
    assert given(press(client, page, "Make a copy").context["scenario"]) == then
    assertContains(page, "Edit the latest plan")

    press(client, page, "Go back to this version")
    assert given(scenario) == then
    press(client, client.get(f"/scenarios/{scenario.id}/history/"), "Go back to this version")
    assert given(scenario) == now


def test_a_fix_of_an_earlier_run_is_tried_on_a_copy_of_that_run(client, scenario):
    address = f"{scenario.latest_run.get_absolute_url()}fixes/together/"
    designer(client, scenario)(labels="pool=other")
    copy = press(client, client.get(address), "Try on a copy").context["scenario"]
    assert (copy.original, spec(copy)["labels"]) == (scenario, {"pool": "pay"})


def test_undo_does_not_take_back_an_edit_that_the_page_did_not_show(client, scenario):
    page = designer(client, scenario)(labels="pool=other")
    services.add_part(scenario, sanitize([deployment("web")])[0])
    now = given(scenario)

    assertContains(press(client, page, "Undo"), "had not seen: Added Deployment/default/web")
    assert given(scenario) == now


def test_a_copy_does_not_announce_the_choices_of_its_original(client, scenario):
    plan.edit_plan(scenario, [member(7)], "Seven")
    assertContains(client.get(services.start_run(scenario).get_absolute_url()), "Added to the plan")
    tried = try_on_copy(scenario, "wait", [{"action": "wait", "duration": "5m"}])

    for run in tried, services.copy_scenario(scenario).latest_run:
        assertNotContains(client.get(run.get_absolute_url()), ">Undo<")


def test_a_form_that_is_saved_again_after_back_goes_on_from_its_own_save(client, scenario):
    send = designer(client, scenario)
    send(labels="pool=one", taints="one:NoSchedule")
    designer(client, scenario)(members="namespace:theirs")

    assertNotContains(send(labels="pool=two"), "saved first")
    assert spec(scenario) == pool(labels={"pool": "two"}, members=[{"namespace": "theirs"}])["spec"]

    designer(client, scenario)(labels="pool=theirs")
    assertContains(send(labels="pool=three"), "saved first")


def test_a_new_pool_that_is_saved_again_after_back_is_changed(client, scenario):
    send = designer(client, scenario, "")
    for name, labels in [("batch", "pool=one"), ("batch", "pool=two"), ("ci", "pool=ci")]:
        assert send(name=name, labels=labels).redirect_chain

    assert spec(scenario, "batch")["labels"] == {"pool": "two"}
    assert scenario.nodepools.count() == 3
