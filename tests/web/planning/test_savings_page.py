import re
import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

import scheduling
from poolplanner.jobs import searches, tasks
from poolplanner.jobs.models import Job, Trial, Worker
from poolplanner.planning import answers
from poolplanner.scenarios.models import Question
from scheduling.api.questions import right_size, spend
from tests.builders import deployment, node
from tests.planning.test_right_sizing import dump, vpa
from tests.planning.test_savings_as_a_plan import auto, launched
from tests.planning.test_savings_headline import overfull, planned
from tests.web.planning.test_pages import plan, report
from tests.web.results.pages import text

TYPE, GROUP = "node.kubernetes.io/instance-type", "eks.amazonaws.com/nodegroup"
ASKED = "?shape=m5.large&shape=m5.2xlarge&survive=none"


def cluster(nodes=3, kind="m5.2xlarge", cpu="7910m"):
    labels = {TYPE: kind, GROUP: "main"}
    hosts = [node(f"n{i}", cpu, "6Gi", zone="us-east-1a", labels=labels) for i in range(nodes)]
    return [*hosts, deployment("web", 2, "500m", "1Gi")]


def press(client, response, **fields):
    action = re.search(r'action="(/questions/[^"]+/savings/)"', response.text)[1]
    return client.post(action, fields, follow=True)


def latest(run):
    return run.scenario.runs.first()


def test_the_page_the_api_and_the_library_agree(client, run_of):
    run = run_of(cluster())
    page = text(plan(client, run, f"savings/{ASKED}"))
    found = client.get(f"/api/v1/runs/{run.id}/optimize/{ASKED}").json()

    assert found == scheduling.optimize(run.load_input(), (), ["m5.large", "m5.2xlarge"], "none")
    assert found["monthly"] < found["monthly_before"] == report(run)["cost"]["monthly"]
    order = [found["headline"], "Least possible", "before and after", "Where the money goes"]
    assert sorted(order, key=page.index) == order
    assert Question.objects.filter(kind="optimize").count() == 1


@pytest.mark.parametrize("freedom", ["", "spot"])
def test_one_press_gives_the_plan_that_cost_and_another_takes_it_back(client, run_of, freedom):
    run = run_of(cluster())
    found = client.get(f"/api/v1/runs/{run.id}/optimize/{ASKED}").json()
    chosen = next((each for each in found["freedoms"] if each["name"] == freedom), found)
    shown = press(client, plan(client, run, f"savings/{ASKED}"), freedom=freedom)
    made = client.get(f"/api/v1/runs/{latest(run).id}/plan/").json()

    assert made["after"]["monthly_cost"] == chosen["monthly"]
    assert f"{chosen['monthly']:,.2f}" in text(shown)
    assert client.get(f"/api/v1/runs/{latest(run).id}/steps/").json()["steps"]
    undo = re.search(r'action="([^"]+/undo/)"', shown.text)[1]
    client.post(undo, {"edit": run.scenario.plan_edits.get().id})
    assert report(latest(run))["cost"] == report(run)["cost"]


def test_a_press_plans_karpenters_new_requirements_and_consolidation_needs_none(client, run_of):
    run = run_of([auto("m6i.large"), *launched("m6i.large"), deployment("web", 1, "1")])
    press(client, plan(client, run, "savings/?shape=c6a.large"))
    made = client.get(f"/api/v1/runs/{latest(run).id}/plan/").json()
    assert {each["action"] for each in made["operations"]} >= {"patch-nodepool", "replace-nodes"}

    run = run_of(
        [auto("c6a.large"), *launched("c6a.large", "c6a.large"), deployment("web", 1, "1")]
    )
    page = plan(client, run, "savings/")
    assert "There is nothing to edit" in text(page)
    assert "See which nodes will go" in text(page)
    assert "Make this the plan" not in text(page)


def test_an_unknown_freedom_or_an_outdated_run_changes_nothing(client, run_of):
    run = run_of(cluster())
    page = plan(client, run, f"savings/{ASKED}")
    assert press(client, page, freedom="magic").status_code == 404
    press(client, page)
    assert "Nothing was applied" in text(press(client, page, freedom="spot"))
    assert run.scenario.plan_edits.count() == 1


def test_when_nothing_is_cheaper_it_says_so_and_offers_no_edit(client, run_of):
    page = text(plan(client, run_of(cluster(1, "m5.large", "1930m")), f"savings/{ASKED}"))
    assert "Nothing is cheaper" in page
    assert "Make this the plan" not in page


def test_the_form_keeps_the_shapes_for_the_next_search(client, run_of):
    page = plan(client, run_of(cluster()), f"savings/{ASKED}").text
    assert re.search(r'<textarea name="shape"[^>]*>m5.large\nm5.2xlarge<', page)


def test_with_no_price_it_asks_for_prices(client, run_of):
    assert "Add prices" in text(plan(client, run_of([node("a"), deployment("web")]), "savings/"))


@pytest.mark.parametrize("query", ["seconds=0", "seconds=9999", "survive=all", "margin=-1"])
def test_a_wrong_argument_starts_no_search(client, run, query):
    assert client.get(f"/api/v1/runs/{run.id}/optimize/?{query}").status_code == 400
    assert 'role="alert"' in plan(client, run, f"savings/?{query}").text
    assert not Question.objects.filter(kind="optimize")


def test_the_best_so_far_shows_until_it_is_cancelled(client, run_of, queue):
    run = run_of(cluster())
    plan(client, run, f"savings/{ASKED}")
    for _ in ("spend", "split", "answer"):
        queue.deliver()
    waiting = text(plan(client, run, f"savings/{ASKED}"))
    question = Question.objects.get(kind="optimize")

    assert question.best_so_far in waiting
    assert "a month" in question.best_so_far
    assert "Where the money goes" in waiting
    client.post(f"/api/v1/questions/{question.id}/cancel/")
    queue.drain()
    assert client.get(f"/api/v1/runs/{run.id}/optimize/{ASKED}").status_code == 409


def test_the_shares_have_one_clock_between_them(client, run_of, monkeypatch):
    allowed, search = [], answers.optimize_share

    def timed(*arguments, seconds, **more):
        allowed.append(seconds)
        return search(*arguments, seconds=seconds, **more)

    monkeypatch.setattr(answers, "optimize_share", timed)
    monkeypatch.setattr(searches, "seconds_worked", lambda _: sum(allowed))
    client.get(f"/api/v1/runs/{run_of(cluster()).id}/optimize/{ASKED}&seconds=10")
    assert (allowed[0], sum(allowed)) == (8, pytest.approx(10))


def test_another_worker_does_the_trials_of_a_large_cluster(client, run_of, queue, monkeypatch):
    monkeypatch.setattr(answers, "SHARED_TRIAL_NODES", 3)
    run, url = run_of(cluster()), f"optimize/{ASKED}"
    for _ in range(2):
        Worker.objects.create(id=uuid.uuid4(), queue="long", seen_at=timezone.now())
    client.get(f"/api/v1/runs/{run.id}/{url}")
    queue.deliver()
    first, *_, other = searches.shares_of(Question.objects.get(kind="optimize").id)

    tasks.execute(str(other.id))
    assert Trial.objects.exclude(verdict=b"").exists()
    with monkeypatch.context() as patch:
        patch.setattr("scheduling.planning.savings.trials.Trial._verdict", pytest.fail)
        tasks.execute(str(first.id))
    queue.drain()

    found = client.get(f"/api/v1/runs/{run.id}/{url}").json()
    assert found == scheduling.optimize(cluster(), (), ["m5.large", "m5.2xlarge"], "none")
    assert not Trial.objects.exists()


def test_time_in_the_queue_does_not_count_and_time_side_by_side_counts_once(db):
    search, now = Job.objects.create(kind="optimize"), timezone.now()
    for n, span in enumerate([(0, 10), (2, 5), (8, 12), (50, 53)]):
        started, finished = (now + timedelta(seconds=s) for s in span)
        times = {"started_at": started, "finished_at": finished}
        search.children.create(kind="share", arguments=str(n), state="done", **times)
    assert searches.seconds_worked(search.id) == 15


def test_spend_and_requests_are_those_of_the_library(client, run_of):
    run = run_of([*cluster()[:1], *dump()[1:], vpa()])
    api, given = f"/api/v1/runs/{run.id}", run.load_input()

    assert client.get(f"{api}/spend/").json() == spend(given)
    assert client.get(f"{api}/right-size/?margin=50").json() == right_size(given, 50)
    assert "1 → 300m" in text(plan(client, run, "savings/?seconds=0"))


def oversized():
    """Six pods that each request a node's worth, and use a quarter of one CPU."""
    return [*cluster(6, "m5.large", "1930m")[:-1], deployment("web", 6, "1500m", "1Gi"), vpa()]


def test_right_sizing_becomes_the_plan_with_its_patch_and_its_cost(client, run_of):
    run = run_of(oversized())
    found = client.get(f"/api/v1/runs/{run.id}/optimize/{ASKED}").json()
    (sized,) = (each for each in found["freedoms"] if each["name"] == "right-size")
    shown = press(client, plan(client, run, f"savings/{ASKED}"), freedom="right-size")

    assert "Patch Deployment/default/web" in text(shown)
    assert report(latest(run))["cost"]["monthly"] == sized["monthly"] < found["monthly"]
    assert report(latest(run))["counts"]["pending"] == 0


def test_a_plans_cost_is_shown_as_the_plans_beside_the_live_one(client, run_of):
    response = plan(client, run_of(planned()), f"savings/{ASKED}")
    page = text(response)
    assert "Today: 561. As planned: 1,121." in response.text
    assert "less than the plan" in page
    assert "Deployment/shop/api requests no CPU or memory" in page
    for wrong in ("That saves", "Saves a further", "only DaemonSets"):
        assert wrong not in page


def test_nodes_that_do_not_pass_get_no_bound_and_a_warning_stands_once(client, run_of):
    page = text(plan(client, run_of(overfull()), f"savings/{ASKED}"))
    assert "do not pass the checks" in page
    assert "Least possible" not in page
    assert "`" not in page
    assert page.count("The dump has no DaemonSets") == 1
