"""A list that a command cuts says how to get the rest, and that way gives it."""

import json
import re

import pytest
from click.testing import CliRunner

from poolplanner.cli import main
from tests.web.results.crowded import crowded

CUT = re.compile(r"[Aa]nd [\d,]+ more")


@pytest.fixture
def output(tmp_path):
    path = tmp_path / "crowded.json"
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": crowded()}))
    return lambda command, *options: CliRunner().invoke(main, [command, str(path), *options]).output


@pytest.mark.parametrize(
    "words",
    [
        "simulate",
        "check",
        "check --format markdown",
        "audit --format markdown",
        "plan",
        "review --pool pay",
        "steps --pool pay",
        "headroom --workload x",
        "headroom --workload x --format json",
    ],
)
def test_verbose_gives_what_was_cut(output, words):
    brief = output(*words.split())
    whole = output(*re.sub("markdown|json", "text", words).split(), "--verbose")

    assert CUT.search(brief), brief
    assert "--verbose" in brief
    assert not CUT.search(whole)
    for start in re.findall(r"([\w-]+, [\w-]+) and [\d,]+ more", brief):
        assert re.search(rf"{start}(,| and) ", whole)
