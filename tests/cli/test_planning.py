import csv
import io
import json

import pytest
import yaml
from click.testing import CliRunner

import scheduling
from poolplanner.cli import main
from tests.builders import deployment, node
from tests.planning.pay_pool import AGENT, api, planned

OBJECTS = [node("=general", zone="a"), planned(), AGENT, api(), deployment("web", 1, "1")]


def ask(*words):
    return CliRunner().invoke(main, [words[0], "-", *words[1:]], input=yaml.safe_dump_all(OBJECTS))


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        (
            ["headroom", "--workload", "Deployment/default/web"],
            lambda: scheduling.headroom(OBJECTS, "Deployment/default/web"),
        ),
        (["resilience"], lambda: scheduling.resilience(OBJECTS)),
        (
            ["size", "--pool", "pay", "--survive", "zone"],
            lambda: scheduling.size(OBJECTS, "pay", "zone"),
        ),
        (
            ["shapes", "--pool", "pay", "--shape", "m6i.xlarge"],
            lambda: scheduling.compare_shapes(OBJECTS, "pay", ["m6i.xlarge"]),
        ),
        (["steps", "--pool", "pay"], lambda: scheduling.steps(OBJECTS, "pay")),
    ],
    ids=["headroom", "resilience", "size", "shapes", "steps"],
)
def test_each_command_gives_the_librarys_answer_in_each_form(words, answer):
    expected = answer()
    assert json.loads(ask(*words, "--format", "json").stdout) == expected
    assert ask(*words).stdout.startswith(expected["headline"])
    assert len(list(csv.reader(io.StringIO(ask(*words, "--format", "csv").stdout)))) > 1


def test_a_name_stays_text_in_a_spreadsheet():
    rows = csv.reader(io.StringIO(ask("resilience", "--format", "csv").stdout))
    assert "'=general" in [row[1] for row in rows]


def test_prices_come_from_a_file(tmp_path):
    (path := tmp_path / "prices.csv").write_text("type,price\nm6i.xlarge,0.25\n")
    result = ask("shapes", "--pool", "pay", "--shape", "m6i.xlarge", "--prices", str(path))
    assert "4 nodes of m6i.xlarge, at 730.00 USD a month" in result.stdout


def test_fixes_and_the_review_are_printed():
    assert "Add 3 nodes to the pay pool" in ask("fixes").stdout
    assert ask("review", "--pool", "pay").stdout.startswith("# Review of the pay pool")


def test_an_unknown_pool_is_refused_with_the_near_names():
    result = ask("size", "--pool", "pya")
    assert result.exit_code == 2
    assert "Did you mean pay?" in result.stderr


def test_all_the_fixes_come_as_one_with_its_objects():
    assert "1. Add 3 nodes to the pay pool." in ask("fixes", "--all").stdout
    (pool,) = json.loads(ask("fixes", "--all", "--format", "json").stdout)["objects"]
    assert pool["spec"]["set"] == {"spec": {"newNodes": {"count": 4}}}
    refused = ask("fixes", "--all", "--code", "pending")
    assert (refused.exit_code, "leave out --subject and --code" in refused.stderr) == (2, True)
