from poolplanner.scenarios.models import Run
from tests.web.results.pages import link, text
from tests.web.results.reports import node, pod, report, saved


def two_runs():
    finding = {"code": "pod-lost", "severity": "warning", "subject": "Pod/a/b", "message": "Gone."}
    before = saved(report([node("a"), node("b")], [pod("web-1", "a"), pod("web-2", "a")]))
    pods = [pod("web-1", "b"), pod("web-2", "a", status="evicted", message="drained")]
    return before, saved(report([node("b")], pods, findings=[finding]))


def test_any_two_runs_are_set_side_by_side(client, transactional_db):
    _, after = two_runs()
    chooser = client.get(after.get_absolute_url() + "compare/")

    forward = client.get(link(chooser, "saved"))

    assert "1 pod evicted, 1 pod moved, 1 node removed, 1 finding new." in text(forward)
    assert "Nodes 2 1 -1" in text(forward)
    assert "New findings warning Nothing replaces an evicted pod Pod/a/b: Gone." in text(forward)
    assert "1 node added, 1 finding gone." in text(client.get(link(forward, "Swap sides")))


def test_cost_is_shown_for_a_side_whose_nodes_all_have_a_price(client, transactional_db):
    before = saved(report([node("a")], []))
    after = saved(report([], [], cost={"monthly": 1460.0, "unpriced_nodes": 0, "groups": {}}))

    page = text(client.get(f"{after.get_absolute_url()}compare/{before.id}/"))

    assert "Cost a month No price for 1 node 1,460.00" in page


def test_a_run_links_to_the_one_before(client, example):
    first = Run.objects.get(id=example("lost-zone").split("/")[2])

    second = client.post(f"{first.scenario.get_absolute_url()}run/", follow=True)

    assert "Nothing differs" in text(client.get(link(second, "Compare with the run before")))
    assert "Compare with" not in text(client.get(first.get_absolute_url()))


def test_a_run_with_no_result_is_not_compared(client, db, queue):
    before, after = two_runs()
    Run.objects.filter(id=before.id).update(state="cancelled")
    url = f"{after.get_absolute_url()}compare/{before.id}/"

    assert "is cancelled" in text(client.get(url))
    assert client.get(f"/api/v1{url}").status_code == 409
    assert not after.questions.exists()
