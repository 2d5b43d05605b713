import orjson
import pytest

from poolplanner.results import store
from poolplanner.results.models import Chunk, PodBlock, PodRow
from poolplanner.scenarios import services
from scheduling.report import result
from tests.web.results.reports import node, pod, report, saved

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("count", [0, 1, 2, 3, 50])
def test_the_report_streams_back_byte_for_byte(monkeypatch, count):
    monkeypatch.setattr(result, "USUAL_BLOCK", 2)
    pods = [pod(f"web-{index}", "a", later={"z": 1, "a": "é\0"}) for index in range(count)]
    given = report([node("a")], pods, later=[{"step": 1}])

    run = saved(given)

    assert b"".join(store.report_chunks(store.final(run))) == orjson.dumps(given)
    assert [store.pod_entry(store.final(run), index) for index in range(count)] == pods


def test_saving_again_replaces_the_result():
    run = saved(report([node("a")], [pod("old-1", "a"), pod("old-2", "a")]))
    second = report([node("b")], [pod("new", "b")])

    store.save(run, result.Report(second))

    assert orjson.loads(b"".join(store.report_chunks(store.final(run)))) == second
    assert list(PodRow.objects.values_list("name", flat=True)) == ["new"]


def test_deleting_a_run_leaves_no_rows():
    services.delete_run(saved(report([node("a")], [pod("web", "a")])))

    assert not PodRow.objects.exists()
    assert not PodBlock.objects.exists()
    assert not Chunk.objects.exists()


def test_names_that_a_cluster_would_refuse_are_saved():
    bad = pod("a\0b" + "x" * 10_000, None, status="rejected", message="bad name")

    run = saved(report([], [bad]))

    assert PodRow.objects.get().name.startswith("a\ufffdbxx")
    assert store.pod_entry(store.final(run), 0) == bad
