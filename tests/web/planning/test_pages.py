import csv
import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

import scheduling
from poolplanner.common.columns import packed
from poolplanner.planning.prices import prices_of
from poolplanner.scenarios import services
from poolplanner.scenarios.models import Scenario
from scheduling.reading import sanitize
from tests.builders import deployment, node, own, settings
from tests.planning import pay_pool
from tests.planning.test_runbook import CARVED, NODES
from tests.planning.test_runbook_doubts import operated
from tests.web.results.pages import link, text

PAGES = [
    "headroom/?workload=Deployment/shop/web",
    "resilience/",
    "size/",
    "shapes/?shape=m6i.xlarge",
    "steps/",
    "steps/?pool=payments",
]


def plan(client, run, page, **options):
    return client.get(f"/runs/{run.id}/plan/{page}", **options)


def opened(client, response, number=0):
    """Presses one of a page's buttons that run a copy, and gives the copy's run."""
    forms = re.findall(r'action="(/questions/[^"]+/scenario/)">(.*?)</form>', response.text, re.S)
    action, body = forms[number]
    fields = re.findall(r'name="(\w+)" value="([^"]*)"', body)
    assert client.post(action, {name: unescape(v) for name, v in fields}).status_code == 302
    return Scenario.objects.first().latest_run


def chosen(client, response, number=0):
    """Presses one of a page's buttons that edit the plan, and gives the page that follows."""
    actions = re.findall(r'action="([^"]+/choose/\d+/)"', response.text)
    return client.post(actions[number], follow=True)


def report(run):
    return scheduling.simulate(run.load_input()).to_dict()


@pytest.mark.parametrize("page", PAGES)
def test_an_answer_shows_its_grounds_and_exports_as_csv(client, run, page):
    response = plan(client, run, page)
    exported = client.get(link(response, "Export as CSV"))
    header, *rows = csv.reader(exported.text.splitlines(keepends=True))

    assert "What this rests on" in text(response)
    assert exported["Content-Disposition"].endswith('.csv"')
    assert {len(row) for row in rows} == {len(header)}


@pytest.mark.parametrize("page", [*PAGES, "review/", "resilience/nodes/0/"])
def test_a_page_shows_progress_until_its_job_has_ended(client, run, queue, page):
    assert "Cancel" in text(plan(client, run, page))
    queue.drain()
    assert "Cancel" not in text(plan(client, run, page))


def test_headroom_leads_to_the_workload_at_its_fullest(client, run):
    offered = link(plan(client, run, "headroom/"), "shop/web")
    response = plan(client, run, f"headroom/{offered}")
    copy = opened(client, response)

    assert "5 more replicas of Deployment/shop/web fit" in text(response)
    assert copy.scenario.name == "planned (web at its fullest)"
    assert copy.headline.startswith("All 26 pods are placed")


def test_questions_are_one_click_from_a_pool_a_workload_and_a_pod(client, run):
    placement = client.get(f"/runs/{run.id}/?workload=Deployment/shop/web")
    pod = client.get(re.search(r'href="([^"]+)"[^>]*title="shop/web', placement.text)[1])

    assert "payments pool needs 2 nodes" in text(client.get(link(placement, "Size")))
    assert "carve the payments pool" in text(client.get(link(placement, "Steps")))
    for page in (placement, pod):
        assert "5 more replicas" in text(client.get(link(page, "How many more fit?")))


def test_size_has_three_levels_and_one_press_chooses_each(client, run):
    response = plan(client, run, "size/?margin=20")

    assert (
        "needs 3 nodes to hold its members, 4 to survive losing a node and 6 to survive losing "
        "a zone. The plan has 2."
    ) in text(response)
    page = chosen(client, response, 2)
    assert page.context["plan"]["after"]["nodes"] == 6
    assert "Sized to lose a zone with a margin of 20%" in text(page)
    assert "with 20% more replicas" in text(client.get(link(page, "Size")))
    assert Scenario.objects.count() == 1


def test_the_scenario_of_an_answer_is_of_its_run_and_not_of_later_edits(client, run):
    response = plan(client, run, "headroom/?workload=Deployment/shop/web")
    services.add_part(run.scenario, sanitize([deployment("later", 40)])[0])
    copy = opened(client, response)

    assert copy.headline.startswith("All 26 pods are placed")
    assert copy.scenario.original == run.scenario


def test_the_heat_map_has_the_worst_first_and_each_square_opens_its_loss(client, run):
    cells = re.findall(
        r'<a href="(nodes/\d+/)" class="(\w+)" title="([^"]+)"',
        plan(client, run, "resilience/").text,
    )
    panel = plan(client, run, f"resilience/{cells[0][0]}", headers={"HX-Target": "panel-body"})

    assert [grade for _, grade, _ in cells] == ["harm"] * 2 + ["safe"] * 3
    assert f"Losing {cells[0][2]}" in text(panel)
    assert "Deployment/payments/checkout 3 pods" in text(panel)
    assert report(opened(client, panel))["counts"]["pending"] == 3
    assert plan(client, run, "resilience/nodes/5/").status_code == 404


def test_a_node_that_cannot_be_drained_is_listed_with_the_cause(client, run_of):
    spec = {"nodeName": "a", "containers": [{"name": "main", "image": "example.com/main:1"}]}
    bare = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "bare"}, "spec": spec}
    response = plan(client, run_of([node("a"), node("b"), bare]), "resilience/")

    assert 'class="down held" title="a"' in response.text
    assert "kubectl needs --force" in text(response)


def test_the_resilience_of_5000_nodes_is_a_page_under_a_megabyte(client, run):
    plan(client, run, "resilience/")
    question = run.questions.get()
    found = question.read()
    names = [f"{'long-' * 40}{number}" for number in range(5000)]
    found["nodes"] = [{**found["nodes"][0], "name": name} for name in names]
    found["undrainable"] = [{"node": n, "pods": names[:9], "why": "A budget."} for n in names]
    run.questions.update(answer=packed(found))
    response = plan(client, run, "resilience/")

    assert response.text.count('class="harm held"') == 5000
    assert len(response.content) < 10**6


def test_the_steps_are_rehearsed_from_the_cluster_as_it_is(client, example):
    run = example("taint-alone")
    services.add_part(run.scenario, sanitize([own("Scenario", "later", changes=[])])[0])
    run = services.start_run(run.scenario)
    run.refresh_from_db()
    response = plan(client, run, "steps/")
    runbook = scheduling.steps(run.load_input(), "payments")
    rehearsed = report(opened(client, response))

    for step in runbook["steps"]:
        assert all(
            command in unescape(response.text) for command in step["commands"] + step["undo"]
        )
    assert len(rehearsed["timeline"]) == 1 + sum(len(step["changes"]) for step in runbook["steps"])
    assert rehearsed["headline"].endswith("The payments pool is sealed.")


def test_steps_promise_no_place_for_an_operators_pod(client, run_of):
    shown = text(plan(client, run_of([*NODES, CARVED, pay_pool.member(), operated()]), "steps/"))
    assert re.search(r"evicts 1 pod of Store/default/store from n0 ?, to a place that is", shown)
    assert "After the last step the pool is unproven." in shown


def test_steps_say_what_blocks_them(client, run_of):
    pool = own(
        "NodePool",
        "pay",
        labels={"pool": "pay"},
        taints=["pool=pay:NoSchedule"],
        existingNodes={"names": ["a"]},
    )
    shown = text(plan(client, run_of([node("a"), pool, deployment("web", 2)]), "steps/"))

    assert "There is no safe order" in shown
    assert "No further step is safe" in shown


def test_the_review_is_shown_and_downloaded(client, run):
    response = plan(client, run, "review/")
    download = client.get(link(response, "Download as Markdown"))

    assert "<h2>The payments pool is sealed" in response.text
    assert f"http://testserver/runs/{run.id}/" in download.text
    assert download["Content-Disposition"].endswith('.md"')


def test_users_text_stays_text_in_the_review(client, run):
    plan(client, run, "review/")
    run.questions.update(answer=packed(run.questions.get().read() + "\n<script>x</script>\n"))

    assert "&lt;script&gt;x" in plan(client, run, "review/").text


def test_prices_are_saved_in_the_scenario_and_rank_the_shapes(client, run):
    query = "?pool=payments&shape=m6i.xlarge%0D%0Ac6i.2xlarge%0D%0A"
    listed = plan(client, run, f"shapes/{query}")
    sheet = SimpleUploadedFile("p.csv", "\ufeffType;Price\r\nc6i.2xlarge;0,30 €\r\n".encode())
    typed = {"prices": "m6i.xlarge, 0.192", "file": sheet}
    priced = client.post(f"/scenarios/{run.scenario_id}/prices/{query}", typed, follow=True)
    page = chosen(client, priced)

    assert "1 node of c6i.2xlarge, at 248.20 USD a month" in text(listed)
    assert "list prices in US dollars, of EC2 in us-east-1 on 2026-07-20" in text(listed)
    assert "1 node of c6i.2xlarge, at 219.00 EUR a month" in text(priced)
    assert "Your prices are in EUR" in text(priced)
    assert "USD" not in text(priced)
    dearer, cheapest = map(int, re.findall(r'<circle cx="\d+" cy="(\d+)" r="5"', priced.text))
    assert cheapest > dearer
    assert page.context["plan"]["after"] == {"nodes": 1, "monthly_cost": 219, "unpriced_nodes": 0}


def test_saved_prices_replace_earlier_ones_and_keep_other_settings(client, run_of):
    scenario = run_of([node("a"), settings(prices={"old": 1e-05}, scoring="pack")]).scenario
    address = f"/scenarios/{scenario.id}/prices/"
    assert "old, 1e-05" in client.get(address).text

    for typed in ("old, 1e-05\nnew, 2", "new, 3"):
        assert client.post(address, {"prices": typed}).status_code == 302
    assert prices_of(scenario) == {"prices": {"new": 3}}
    assert scenario.clustersettings.first().manifest["spec"] == {"scoring": "pack"}


def test_spot_prices_and_their_currency_come_back_in_the_form_and_no_other_joins_them(client, run):
    address = f"/scenarios/{run.scenario_id}/prices/"
    client.post(address, {"prices": "a, 2\na, 1, spot", "currency": "eur"})
    saved = {"prices": {"a": 2}, "spotPrices": {"a": 1}, "currency": "EUR"}

    typed = client.get(address).context["form"].initial
    assert client.post(address, typed).status_code == 302
    assert prices_of(run.scenario) == saved

    refused = client.post(address, {**typed, "file": SimpleUploadedFile("p.csv", b"b,$1")})
    assert "These prices are in EUR and USD" in text(refused)
    assert prices_of(run.scenario) == saved


def test_shapes_with_no_price_have_no_chart(client, run):
    page = plan(client, run, "shapes/?pool=payments&shape=cpu=8,memory=30Gi")

    assert "No shape has a price" in text(page)
    assert 'class="chart"' not in page.text


def test_a_price_that_cannot_be_read_saves_nothing(client, run):
    response = client.post(f"/scenarios/{run.scenario_id}/prices/", {"prices": "a,1\nb,cheap"})

    assert "prices:2: the price of b" in text(response)
    assert (prices_of(run.scenario), run.scenario.runs.count()) == ({}, 1)


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("size/?pool=paymnts", "there is no pool paymnts"),
        ("size/?margin=lots", "Margin: A valid integer is required."),
        ("shapes/?shape=", "Shape: Give from 1 to 12 shapes."),
        ("shapes/?shape=a%00", "Shape: Null characters are not allowed."),
        ("headroom/?workload=DaemonSet/kube-system/logs", "no replicas to add"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(client, run, page, message):
    assert message in text(plan(client, run, page))


@pytest.mark.parametrize("page", ["size/", "shapes/", "review/"])
def test_a_run_with_no_pool_says_so_and_starts_no_job(client, run_of, page):
    run = run_of([node("a")])

    assert "run defines none" in text(plan(client, run, page))
    assert not run.questions.exists()


def test_only_a_post_that_names_an_entry_makes_a_copy(client, run):
    plan(client, run, "resilience/")
    address = f"/questions/{run.questions.get().id}/scenario/"

    assert client.get(address).status_code == 405
    for fields in ({}, {"part": "nodes", "position": "9"}, {"part": "nodes", "position": "x"}):
        assert client.post(address, fields).status_code == 404
    assert Scenario.objects.count() == 1


def test_the_size_page_has_the_advice_that_the_terminal_has(client, run_of):
    objects = [pay_pool.NODES[0], pay_pool.planned(zones="a"), pay_pool.member(**pay_pool.PINNED)]
    page = text(plan(client, run_of(objects), "size/"))

    for survive, advice in [("none", "no CPU or memory"), ("zone", "add zones to the pool")]:
        last = scheduling.size(objects, "pay", survive)["headline"].partition(". ")[2]
        assert advice in last
        assert last in page
