"""A what-if stores only the blocks of pods that it has changed."""

import orjson
import pytest

import scheduling
from poolplanner.results import store
from poolplanner.results.models import PodBlock, PodRow, unpacked
from poolplanner.results.pods import pods_of
from poolplanner.scenarios import engine, services
from poolplanner.scenarios.changes import try_on_copy
from scheduling.reading import screen
from scheduling.report import pods as listing
from tests.builders import deployment, node
from tests.cluster.steps import on, scenario
from tests.cluster.test_invariants import some_scenario
from tests.web.results.reports import saved

pytestmark = pytest.mark.django_db(transaction=True)

CLUSTER = [*(node(f"n{i}") for i in range(30)), deployment("web", 90, "100m")]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(engine, "_ready", {})
    monkeypatch.setattr(listing, "USUAL_BLOCK", 3)


def stored(run):
    result = store.final(run)
    fields = [f.name for f in PodRow._meta.fields if f.name not in ("id", "block", "index")]
    rows = list(pods_of(result).values("position", *fields))
    return b"".join(store.report_chunks(result)), rows, unpacked(result.summary)


def assert_as_if_alone(run):
    fresh = orjson.loads(scheduling.simulate(run.load_input()).to_json())
    assert stored(run) == stored(saved(fresh))


def test_a_drain_writes_only_the_blocks_of_its_nodes_pods():
    base = services.create_scenario("shop", screen(CLUSTER))

    run = try_on_copy(base, "drain", [on("drain", "n7")])

    assert 90 < PodRow.objects.count() <= 90 + 5 * 3
    assert_as_if_alone(run)
    assert_as_if_alone(base.latest_run)


@pytest.mark.parametrize("seed", range(8))
def test_shared_blocks_give_the_rows_of_a_result_that_shares_none(seed):
    objects, planned = some_scenario(seed)
    services.create_scenario("base", screen(objects))
    base = services.create_scenario("base", screen([*objects, scenario(*planned[:1])]))

    for change in planned[1:5]:
        assert_as_if_alone(run := try_on_copy(base, "next", [change]))
        base = run.scenario


def test_a_block_lasts_as_long_as_any_run_that_lists_it():
    base = services.create_scenario("shop", screen(CLUSTER))
    run = try_on_copy(base, "drain", [on("drain", "n7")])
    before = stored(run)

    services.delete_scenario(base)
    assert stored(run) == before
    assert PodRow.objects.count() == len(before[1])

    services.delete_run(run)
    assert not PodBlock.objects.exists()
    assert stored(services.start_run(run.scenario)) == before
