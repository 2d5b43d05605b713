"""A command loads only what it needs."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import scheduling
from poolplanner.cli import main
from tests.builders import deployment, node

CLUSTER = json.dumps({"apiVersion": "v1", "kind": "List", "items": [node("a"), deployment("web")]})
SIMULATE = "from poolplanner.cli import main; main(['simulate', '-', {}], standalone_mode=False)"


def imported_by(program):
    report = "import sys; print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", f"{program}; {report}"]
    result = subprocess.run(command, input=CLUSTER, capture_output=True, text=True, check=True)
    return set(result.stderr.split())


def test_importing_the_library_loads_none_of_it():
    assert {name for name in imported_by("import scheduling") if "scheduling" in name} == {
        "scheduling"
    }


@pytest.mark.parametrize("form", ["json", "text"])
def test_simulate_loads_no_other_question_and_rich_only_for_text(form):
    imported = imported_by(SIMULATE.format(f"'--format={form}'"))
    planning = {name.split(".")[2] for name in imported if name.startswith("scheduling.planning.")}
    assert planning == {"asking", "isolation"}
    assert not imported & {"django", "celery", "kombu", "requests", "highspy", "yaml", "cronsim"}
    assert ("rich" in imported) == (form == "text")


def test_a_type_checker_sees_the_names_that_are_imported_on_demand():
    tree = ast.parse(Path(scheduling.__file__).read_text())
    (typed,) = (statement.body for statement in tree.body if isinstance(statement, ast.If))
    seen = {alias.name: each.module for each in typed for alias in each.names}
    assert seen == scheduling._MODULES
    assert sorted(seen) == sorted(scheduling.__all__)
    assert set(seen) <= set(dir(scheduling))
    assert not hasattr(scheduling, "simulat")


def test_help_describes_every_command_and_a_typo_gets_the_nearest():
    listed = CliRunner().invoke(main, ["--help"]).stdout.partition("Commands:\n")[2].splitlines()
    described = {line.split()[0] for line in listed if line[2] != " " and len(line.split()) > 1}
    assert described == set(main.commands) >= {"simulate", "first-account", "optimize"}
    assert "Did you mean 'simulate'?" in CliRunner().invoke(main, ["simlate"]).stderr
