"""What the pages say is true of what they count, and no list ends without a link to the rest."""

import re
from html import unescape
from pathlib import Path

import pytest
from django.conf import settings

from poolplanner.common.columns import packed
from poolplanner.inventory.contents import patches_between
from poolplanner.results.edits import edits_between
from poolplanner.results.models import StepRow
from poolplanner.scenarios import services
from poolplanner.scenarios.changes import save_changes, try_on_copy
from poolplanner.scenarios.models import Run
from scheduling import load
from scheduling.api.objects import sanitize
from tests.builders import deployment, manifest, node, own, running
from tests.web.results.pages import link, text

INPUTS = Path(__file__).with_name("inputs")


@pytest.fixture
def run_of(transactional_db):
    def run(given):
        objects = load([INPUTS / f"{given}.json"]) if isinstance(given, str) else sanitize(given)
        return services.create_scenario("given", objects).latest_run

    return run


def on(action, **nodes):
    return {"action": action, "nodes": nodes}


def address(run, rest=""):
    return run.get_absolute_url() + rest


def changed(scenario, *changes):
    save_changes(scenario, changes)
    return services.start_run(scenario)


def run_behind(response):
    return Run.objects.get(id=response.url.split("/")[2])


def test_node_by_node_begins_with_the_closest_and_links_to_the_rest(client, run_of):
    pending = client.get(address(run_of("closest-node"), "pending/"))
    panel = client.get(link(pending, "Node by node"))
    whole = client.get(link(panel, "and 14 more nodes"))

    assert "gen-14 came closest, 100m CPU short" in text(pending)
    listed = re.findall(r">(gen-\d+)</a></dt><dd>([\d.]+m?) CPU", whole.text)
    cores = [float(n[:-1]) / 1000 if n.endswith("m") else float(n) for _, n in listed]
    assert (listed[0][0], len(listed), cores) == ("gen-14", 20, sorted(cores))


def test_a_daemon_sets_pod_is_told_of_its_own_node(client, run_of):
    run = run_of("daemonset-pending")
    pods = client.get(address(run, "pods/?show=pending&workload=DaemonSet/sys/agent"))
    panels = re.findall(r'<td><a data-panel href="([^"]+)"', pods.text)

    named = {re.search(r"Pending (gen-\d+) is", text(client.get(each)))[1] for each in panels}

    assert named == {"gen-01", "gen-02", "gen-03", "gen-04"}


def test_a_mistyped_selector_leads_and_the_cordoned_node_is_folded(client, run_of):
    page = client.get(address(run_of("pending"), "pending/?q=typo"))

    shown, folded = page.text.split('id="found"')[1].split("<details>")

    assert "no label pool=genral" in shown
    assert "old-1" in folded
    assert "old-1" not in shown
    assert "1 of 4 Pending pods matches." in text(page)


def test_a_copy_is_compared_with_the_run_that_was_copied(client, run_of):
    first = run_of("zones")
    copy = try_on_copy(first.scenario, "cordon", [on("cordon", names=["n-a1"])])
    changed(first.scenario, on("drain", names=["n-b1"]))

    target = link(client.get(address(copy)), "Compare with the original")

    assert str(first.id) in target
    assert "Cordon n-a1. 1 node cordoned." in text(client.get(target))


def test_a_comparison_leads_with_the_edit(client, run_of):
    others = [*(node(f"n{i}") for i in range(7)), *(deployment(n, 5, "100m") for n in "xyz")]
    before = run_of([deployment("web", 11, "300m"), *others])
    part = before.scenario.workloads.get(name="web")
    services.change_part(part, sanitize([deployment("web", 20, "300m")])[0])

    page = text(client.get(address(services.start_run(before.scenario), f"compare/{before.id}/")))

    assert "Deployment/default/web: replicas 11 → 20. 9 pods added." in page
    assert "only placed afresh" in page


def test_counts_follow_the_filter_and_links_keep_the_grouping(client, run_of):
    grid = client.get(address(run := run_of("zones"), "?by=zone"))

    chosen = client.get(address(run, link(grid, "shop/db")))

    assert re.findall(r"· (\d+) pods? match", chosen.text) == ["1", "1", "1"]
    assert link(chosen, "Clear filters").endswith("?by=zone")
    assert "shop/web 6" in text(client.get(address(run, "?q=topology.kubernetes.io/zone=zone-a")))


def test_reservations_are_hatched_in_a_heat_map_and_found_by_name(client, run_of):
    run = run_of("reserved-30")

    assert len(re.findall(r'class="h\d+ reserved"', client.get(address(run)).text)) == 5
    assert "1 of 30 nodes matches" in text(client.get(address(run, "?q=room-3")))


def test_the_timeline_leads_to_every_pods_way_and_own_cause(client, run_of):
    nodes = [node("a"), node("b"), node("c", "8")]
    workloads = [deployment(f"w{i:02}", 3, "10m") for i in range(14)]
    run = changed(run_of([*nodes, *workloads]).scenario, on("drain", names=["a", "b"]))
    events = client.get(f"/api/v1{address(run, 'timeline/')}").json()
    evicted = (events["timeline"] if isinstance(events, dict) else events)[1]["evicted"]

    timeline = client.get(address(run, "timeline/"))
    rest = re.search(r'href="([^"]+outcome=evicted)">and \d+', timeline.text)[1]

    listed = text(client.get(rest))
    assert len({each["message"] for each in evicted}) == 2
    for each in evicted:
        assert f"{each['pod']} evicted {each['node']} {each['message']}" in listed


def test_lines_that_the_release_stored_are_made_again(client, run_of):
    run = changed(run_of("zones").scenario, on("drain", names=["n-a1"]))
    now = text(client.get(address(run, "timeline/")))
    StepRow.objects.update(entry=packed({"outcomes": []}))

    assert text(client.get(address(run, "timeline/"))) == now


def test_a_failure_says_who_goes_and_when(client, run_of):
    run = changed(run_of("zones").scenario, on("fail", zone="zone-a"))

    page = client.get(address(run, "timeline/"))

    assert "shop/web \N{MULTIPLICATION SIGN}6 in 5m" in text(page)
    assert "No pod was evicted" not in text(page)
    assert 'value="5m"' in client.get(link(page, "Let 5m pass")).text


def test_a_what_if_beside_a_filtered_group_is_for_its_nodes(client, run_of):
    grid = client.get(address(run_of("zones"), "?by=zone&workload=StatefulSet/shop/db"))
    first = re.search(r'<h4><a data-panel href="[^"]+" title="([^"]+)"', grid.text)[1]

    builder = client.get(unescape(re.search(r'class="what-if" href="([^"]+)"', grid.text)[1]))

    assert builder.context["form"].initial["names"] == first
    assert "zone" not in builder.context["form"].initial


@pytest.mark.parametrize("form", ["what-if/", "changes/"])
def test_a_what_if_in_an_earlier_run_is_tried_on_that_run(client, run_of, form):
    earlier = run_of("zones")
    changed(earlier.scenario, on("remove", zone="zone-b"))
    panel = client.get(address(earlier, "nodes/0/"))
    page = panel if form == "what-if/" else client.get(link(panel, "What if…"))
    target = re.search(rf'action="([^"]+{form}[^"]*)"', page.text)[1]

    copy = run_behind(client.post(target, {"action": "cordon", "names": "n-a1"}))

    compared = client.get(link(client.get(address(copy)), "Compare with the original"))
    assert compared.context["before"] == earlier
    assert compared.context["edits"] == ["Cordon n-a1"]
    assert compared.context["comparison"]["headline"] == "1 node cordoned."


def test_the_link_of_a_pod_lists_no_other(client, run_of):
    run = run_of([node("a"), running("pay-1", "a"), running("pay-10", "a")])

    assert "1 pod matches" in text(client.get(address(run, "pods/?pod=default/pay-1")))


def test_a_quota_and_its_use_have_one_unit(client, run_of):
    hard = {"hard": {"requests.memory": "20Gi"}}
    quota = manifest("v1", "ResourceQuota", "room", "default", spec=hard)
    run = run_of([node("a"), quota, deployment("web", 1, "1", "15000Mi")])

    assert "14.6Gi of 20Gi" in text(client.get(address(run, "quotas/")))


def test_the_legend_and_the_runs_lead_to_the_rest(client, run_of, monkeypatch):
    monkeypatch.setattr("poolplanner.results.views.frame.LISTED_RUNS", 1)
    scenario = run_of([node("a"), *(deployment(f"w{i:02}") for i in range(49))]).scenario
    page = client.get(address(services.start_run(scenario)))

    assert "and 1 more workload</a>" in page.text
    assert len(client.get(link(page, "and 1 more workload")).context["legend"]) == 49
    assert len(client.get(link(page, "and 1 more run")).context["runs"]) == 2


def test_no_template_cuts_a_list_by_itself():
    """`cut` links to the rest. What is left takes a part of a text, or folds the rest away."""
    (folder,) = settings.TEMPLATES[0]["DIRS"]
    pattern = re.compile(r"(\w+)\|(?:slice:|join:[^}]*\|truncatewords)")

    sliced = {name for path in folder.rglob("*.html") for name in pattern.findall(path.read_text())}

    assert sliced <= {"by", "as_of", "all"}


def test_edits_are_spelt_by_field_and_a_dumps_objects_are_counted():
    web = deployment("web", 2, "1")
    web["metadata"]["uid"] = "1"
    patch = patches_between(*sanitize([web]), *sanitize([deployment("web", 2, "2")]))
    before = sanitize([node("a"), web, deployment("old")])
    after = sanitize([node("b"), web, *patch, own("ClusterSettings", "s", scoring="pack")])

    assert edits_between(before, after) == [
        "Deployment/default/web: containers.main.requests.cpu 1 → 2",
        "Removed Deployment/default/old",
        "ClusterSettings/s: scoring set to pack",
        "The cluster differs in 2 Nodes",
    ]


def test_a_nodes_prices_have_their_currency(client, run_of):
    labels = {"node.kubernetes.io/instance-type": "m5.large"}
    page = text(client.get(address(run_of([node("a", labels=labels)]), "nodes/0/")))

    assert re.search(r"\d USD an hour, [\d.]+ USD a month", page)


def test_unrelated_runs_get_a_short_headline_above_all_the_counts(client, run_of):
    before, after = run_of("zones"), run_of("reserved-30")

    page = client.get(f"{after.get_absolute_url()}compare/{before.id}/")

    headline, detail = re.search(r"<h2>(.*)</h2>\s*<p>(.*)</p>", page.text).groups()
    assert re.fullmatch(r"The inputs differ in \d+ ways\. [^.]{,60}\.", headline)
    assert "nodes added" in detail
