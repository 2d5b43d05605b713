import zlib

import orjson
import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from poolplanner.results import store
from poolplanner.results.models import Result
from poolplanner.results.pods import pod_at, pods_of
from poolplanner.scenarios.models import Run, Scenario


@pytest.fixture
def first_models(transactional_db):
    first = [("results", "0001_initial")]
    yield MigrationExecutor(connection).migrate(first).apps.get_app_config("results").get_model
    call_command("migrate", verbosity=0)


def save_in_chunks(model, names):
    """With two pods to a chunk. Gives the result's id and its report."""
    run = Run.objects.create(scenario=Scenario.objects.create(name="old"), state="done")
    result = model("Result").objects.create(run_id=run.id, summary=b"")
    pieces = [("version", None, b'{"version":1'), ("pods", None, b',"pods":[')]
    for first in range(0, len(names), 2):
        text = orjson.dumps([{"name": name} for name in names[first : first + 2]])[1:-1]
        pieces.append(("pods", first, b"," + text if first else text))
    pieces += [("pods", None, b"]"), ("nodes", None, b',"nodes":[]'), ("", None, b"}")]
    for position, (key, first, text) in enumerate(pieces):
        model("Chunk").objects.create(
            result=result, position=position, key=key, first_pod=first, data=zlib.compress(text)
        )
    numbers = ("cpu", "memory", "share", "colour", "stranger", "strayed", "displacer", "unready")
    for position, name in enumerate(names):
        model("PodRow").objects.create(
            result=result, position=position, name=name, **dict.fromkeys(numbers, 0)
        )
    return result.id, b"".join(text for *_, text in pieces)


def test_results_from_before_blocks_open_whole(first_models):
    results = {names: save_in_chunks(first_models, names) for names in ("abcde", "", "xy")}

    call_command("migrate", verbosity=0)

    for names, (result_id, report) in results.items():
        result = Result.objects.get(id=result_id)
        assert b"".join(store.report_chunks(result)) == report
        assert list(pods_of(result).values_list("position", "name")) == list(enumerate(names))
        for position, name in enumerate(names):
            assert store.pod_entry(result, position) == {"name": name}
            assert pod_at(result, position).get().name == name
