import html
import re

import yaml
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pytest_django.asserts import assertContains, assertNotContains

import scheduling
from poolplanner.scenarios import services
from poolplanner.scenarios.models import Scenario
from tests.web.pools.conftest import PAYMENTS
from tests.web.samples import deployment, joined, objects


def target(page, attribute, pattern):
    """The first address on the page that matches."""
    return html.unescape(re.search(rf'{attribute}="([^"]*{pattern}[^"]*)"', page.text)[1])


def test_proposals_are_offered_on_import_and_confirmed_in_one_step(client, imported):
    url = imported().get_absolute_url()
    assertContains(client.get(target(client.get(url), "hx-get", "proposals")), "<b>2 pools</b>")
    assertContains(client.get(f"{url}pools/proposals/"), "StatefulSet/ml/trainer")
    assertContains(client.post(f"{url}pools/confirm/", follow=True), "Tick at least one")

    page = client.post(f"{url}pools/confirm/", {"pool": ["gpu"]}, follow=True)

    assert [card["pool"]["members"] for card in page.context["cards"]] == [
        ["StatefulSet/ml/trainer"]
    ]
    assertContains(client.post(f"{url}pools/confirm/", {"pool": "gpu"}, follow=True), "has changed")
    assert Scenario.objects.get().nodepools.count() == 1


def test_the_tab_gives_the_verdict_its_witnesses_and_the_harm(client, leaky):
    page = client.get(f"/runs/{leaky.id}/pools/")

    assertContains(page, "The payments pool is not sealed: 2 strangers can get in")
    assertContains(page, "Covers the snapshot of 2026-03-02 09:30 UTC")
    assertContains(page, "The payments pool takes up to 1 node from")
    assert re.search(
        r"Witness \(where it shows\): <a[^>]*>general-4</a> · cluster.json:\d+", page.text
    )
    ((cell, at_fault),) = dict(page.context["rows"])["StatefulSet/shop/web"]
    assert (cell["access"], cell["pods"], at_fault) == ("cannot", 1, True)
    assertContains(page, "Untolerated taint pool=payments:NoSchedule.")


def test_members_outside_their_pool_are_marked_on_the_grid(client, leaky):
    page = client.get(leaky.get_absolute_url(), {"show": "strayed"})

    assert page.text.count("a member outside its pool") == 2
    assertContains(page, "2 of 5 nodes match")


def test_the_matrix_is_paged_and_searched_without_the_report(client, imported):
    run = imported(joined(PAYMENTS, *(deployment(f"app-{n}", 0) for n in range(120))))
    url = f"/runs/{run.id}/pools/"

    with CaptureQueriesContext(connection) as queries:
        rows = client.get(url).context["rows"]

    (of_the_report,) = (query["sql"] for query in queries if "results_chunk" in query["sql"])
    assert "'groups'" in of_the_report
    assert (len(rows), rows[0][0]) == (50, "StatefulSet/payments/ledger")
    assert len(client.get(url, {"page": 3}).context["rows"]) == 26
    assert len(client.get(url, {"q": "APP-11"}).context["rows"]) == 11


def test_a_fix_is_applied_to_a_copy_and_downloads_as_a_patch(client, leaky):
    link = target(client.get(f"/runs/{leaky.id}/pools/"), "href", "subject=StatefulSet%2Fops")
    fixes = client.get(link)
    patch = yaml.safe_load(client.get(target(fixes, "href", "/patch/")).text)

    page = client.post(target(fixes, "action", "/fixes/0/"), follow=True)

    assert [each["op"] for each in patch] == ["test", "remove", "add"]
    assert patch[-1]["value"]["key"] == "dedicated"
    assertContains(page, "prod (fixed)")
    assertContains(page, "1 stranger can get in")
    assert leaky.scenario.runs.count() == 1


def test_a_pending_workload_has_fixes_and_one_that_breaks_a_seal_says_so(client, imported):
    run = imported(joined(PAYMENTS, deployment("big", 9)))

    fixes = client.get(target(client.get(f"/runs/{run.id}/pending/"), "href", "code=pending"))

    assertContains(fixes, "This breaks the seal of the payments pool.")
    assert fixes.context["problems"][0]["fixes"][0]["warning"] is None


def test_all_fixes_make_one_copy_whose_export_lists_them(client, leaky):
    plan = client.get(f"/runs/{leaky.id}/fixes/together/")

    page = client.post(target(plan, "action", "/fixes/0/"), follow=True)

    assertContains(page, "To keep it so, enforce it with its admission policy.")
    assert Scenario.objects.count() == 2
    export = client.get(target(page, "href", "/export/"))
    assertContains(export, "kubectl taint nodes --overwrite -- general-4 pool=payments:NoSchedule")
    assertContains(export, "kubectl rollout restart statefulset/web -n shop")
    patches = client.get(export.request["PATH_INFO"] + target(export, "href", "download=patches"))
    patched = set(re.findall(r"^# +name: (.+)", patches.text, re.MULTILINE))
    assert patched == {"debugger", "shipper", "ledger"}
    copied = services.copy_scenario(page.context["scenario"]).latest_run
    assertContains(client.get(f"/runs/{copied.id}/pools/export/?pool=payments"), "rollout restart")


def test_a_fix_is_not_laid_over_later_edits(client, leaky):
    action = target(client.get(f"/runs/{leaky.id}/fixes/together/"), "action", "/fixes/0/")
    services.add_part(leaky.scenario, objects(deployment())[0])

    assertContains(client.post(action, {"here": ""}, follow=True), "Nothing was applied")
    assert not leaky.scenario.plan_edits.exists()
    assert client.post(action.replace("/0/", "/1/")).status_code == 404


def test_a_name_stays_text_in_pages_and_file_names(client, imported):
    evil = '"><script>/../é'
    run = imported(PAYMENTS.replace("{name: payments}", f"{{name: '{evil}'}}"))
    url, query = run.get_absolute_url(), {"pool": evil}

    for page in (f"{url}pools/", f"{url}pools/export/", f"/scenarios/{run.scenario_id}/design/"):
        assertContains(client.get(page, query), "&lt;script&gt;")
        assertNotContains(client.get(page, query), "<script>")
    file = client.get(f"{url}pools/export/", query | {"as": "eksctl", "download": "pool"})
    assert file["Content-Disposition"] == 'attachment; filename="script-e-eksctl.yaml"'
    assert file.text == scheduling.export_pool(run.load_input(), evil, "eksctl")
