import pytest
from pytest_django.asserts import assertContains, assertNotContains

from poolplanner.scenarios import services
from poolplanner.scenarios.models import Question
from tests.web.pools.conftest import PAYMENTS
from tests.web.samples import deployment, objects, typed

NEW = {"name": "batch", "labels": "pool=batch", "taints": "pool=batch:NoSchedule"}
EKSCTL = """\
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: prod, region: eu-west-1}
managedNodeGroups:
  - name: spot
    instanceType: m6i.large
    desiredCapacity: 2
    taints: [{key: spot, effect: NoSchedule}]
"""


def filled(client, run, pool, changes):
    query = f"?pool={pool}" if pool else ""
    address = f"/scenarios/{run.scenario_id}/design/{query}"
    return address, query, typed(client.get(address).context["form"], **changes)


def save(client, run, pool=None, **changes):
    address, _, fields = filled(client, run, pool, changes)
    return client.post(address, fields, follow=True)


def verdict(client, run, pool=None, **changes):
    _, query, fields = filled(client, run, pool, changes)
    return client.post(f"/runs/{run.id}/pools/verdict/{query}", fields)


def test_the_verdict_follows_an_edit_and_saves_nothing(client, leaky):
    assertContains(verdict(client, leaky, "payments"), "2 strangers can get in")

    answer = verdict(client, leaky, "payments", name="cards", existing_nodes="general-3")

    assertContains(answer, "The cards pool is not sealed: 1 stranger can get in")
    assert answer.context["taken"] == ["general-3"]
    assert leaky.scenario.nodepools.get().name == "payments"


def test_a_selector_picks_nodes(client, imported):
    zone = "topology.kubernetes.io/zone=eu-west-1b"

    answer = verdict(client, imported(), **NEW, existing_labels=zone)

    assert answer.context["taken"] == ["general-2", "general-4"]


def test_a_new_node_is_described_with_its_rule_and_daemon_sets(client, imported):
    shape = {"instance_type": "g5.2xlarge", "count": 2, "pods": "30", "gpu": "1"}

    answer = verdict(client, imported(), **NEW, **shape, node_labels="disk=ssd", hourly_cost=0.5)

    node = answer.context["new_node"]
    assert (node["pod_limit"], node["gpus"], node["labels"]["disk"]) == (30, 1, "ssd")
    assert [(each["workload"], each["lands"]) for each in node["daemon_sets"]] == [
        ("DaemonSet/kube-system/proxy", True),
        ("DaemonSet/logging/shipper", False),
    ]
    assertContains(answer, "Allocatable is capacity less")
    assertContains(answer, "<b>730</b> USD a month")


def test_an_unknown_instance_type_asks_for_its_shape(client, imported):
    run, fields = imported(), {**NEW, "instance_type": "zz9.plural", "count": 1}

    assertContains(verdict(client, run, **fields), "zz9.plural is unknown")
    assert verdict(client, run, **fields, cpu="8", memory="32Gi").context["added"] == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"taints": "pool=batch"}, "no effect"),
        ({"minimum": 3, "maximum": 1}, "autoscale needs"),
        ({"name": "payments"}, "Another pool has this name"),
    ],
)
def test_a_fault_is_named_as_it_is_typed_and_is_not_saved(client, leaky, changes, cause):
    assertContains(verdict(client, leaky, **NEW | changes), cause)
    assertContains(save(client, leaky, **NEW | changes), cause)
    assert leaky.scenario.nodepools.count() == 1


def test_an_edit_stops_the_job_of_the_one_before_and_an_undo_revives_it(client, leaky, held_jobs):
    first = verdict(client, leaky, "payments", name="a")
    second = verdict(client, leaky, "payments", name="b", after=first.text)
    assert (first.status_code, second.status_code) == (202, 202)
    assert Question.objects.get(id=first.text).state == "cancelled"

    assert verdict(client, leaky, "payments", name="a").text == first.text
    assert Question.objects.get(id=first.text).state == "queued"


def test_saving_keeps_what_was_not_touched_and_shows_the_proof(client, leaky):
    page = save(client, leaky, "payments", guests="", minimum=1, maximum=4)

    spec = leaky.scenario.nodepools.get().manifest["spec"]
    added = {"guests": [], "autoscale": {"min": 1, "max": 4}}
    assert spec == objects(PAYMENTS)[0]["spec"] | added
    assertContains(page, "DaemonSet/kube-system/proxy</b> is a stranger")


def test_a_renamed_pool_does_not_uncover_the_one_that_it_was_laid_over(client, leaky):
    services.add_part(leaky.scenario, objects(PAYMENTS)[0])

    save(client, leaky, "payments", name="cards")

    assert [part.name for part in leaky.scenario.nodepools.all()] == ["cards"]


def test_a_definition_shows_as_a_pool_and_is_given_members(client, imported):
    run = imported(EKSCTL)
    assertContains(client.get(f"/runs/{run.id}/pools/"), "The spot pool is not sealed")

    page = save(client, run, "spot", members="namespace:shop")

    pool = page.context["pool"]
    assert (pool["members"], pool["nodes"]) == (["StatefulSet/shop/web"], 2)


def test_members_are_offered_from_the_scenario_as_it_stands(client, imported):
    scenario = imported().scenario
    services.add_part(scenario, objects(deployment("shopper"))[0])

    run = client.get(f"/scenarios/{scenario.id}/design/").context["run"]
    found = client.get(f"/runs/{run.id}/pools/choices/", {"find": "SHOP"})

    for line in ("namespace:shop", "team=shop", "namespace:default kind:Deployment name:shopper"):
        assertContains(found, f'value="{line}"')
    assertNotContains(found, "payments")


def test_a_pool_is_removed_and_an_unknown_one_is_not_found(client, leaky):
    designer, part = f"/scenarios/{leaky.scenario_id}/design/", leaky.scenario.nodepools.get()

    assert client.get(f"{designer}{part.id}/remove/").status_code == 405
    assertContains(client.post(f"{designer}{part.id}/remove/", follow=True), "has no pool yet")
    assert client.get(designer, {"pool": "payments"}).status_code == 404


@pytest.mark.parametrize("place", ["newNodes: {%s}", "nodeGroups: [{name: gpu, %s}]"])
def test_devices_outlast_a_save_and_go_with_their_group(client, imported, place):
    shape = "count: 1, instanceType: g5.xlarge, devices: [{driver: gpu.nvidia.com, count: 2}]"
    pool = f"{PAYMENTS}  {place % shape}\n"
    run = imported(pool)

    save(client, run, "payments", count=3, instance_type="g5.2xlarge")
    edited = pool.replace("count: 1", "count: 3").replace("g5.xlarge", "g5.2xlarge")
    assert run.scenario.nodepools.get().manifest == objects(edited)[0]

    save(client, run, "payments", count="", instance_type="", group="")
    assert run.scenario.nodepools.get().manifest == objects(PAYMENTS)[0]
