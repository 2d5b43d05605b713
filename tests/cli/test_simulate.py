import json

import pytest
from click.testing import CliRunner

import scheduling
from poolplanner.cli import main
from tests import builders
from tests.web.samples import BROKEN, MIXED, NODES, deployment, joined, objects


def simulate(*arguments, text=None):
    return CliRunner().invoke(main, ["simulate", *arguments], input=text)


def test_pending_pods_are_an_answer_and_not_an_error():
    result = simulate("-", text=MIXED)

    report = scheduling.simulate(objects(MIXED)).to_dict()
    assert report["pending"]
    assert result.exit_code == 0
    assert report["headline"] in result.stdout


def test_explain_adds_candidates_and_namespace_places_objects():
    options = ["--explain", "--format", "json", "--namespace", "shop"]

    (pod,) = json.loads(simulate("-", *options, text=joined(NODES, deployment(replicas=1))).stdout)[
        "pods"
    ]

    assert pod["namespace"] == "shop"
    assert {candidate["node"] for candidate in pod["candidates"]} == {"node-1", "node-2"}


@pytest.mark.parametrize(
    ("content", "place"), [(BROKEN, ":4: "), (None, ": ")], ids=["bad", "absent"]
)
def test_unreadable_input_is_one_message_and_exit_2(tmp_path, content, place):
    path = tmp_path / "input.yaml"
    if content:
        path.write_text(content)

    result = simulate(str(path))

    (message,) = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (2, "")
    assert message.startswith(f"Error: {path}{place}")


@pytest.mark.parametrize(("cpu", "share"), [("1990m", "50%"), ("3999m", "99%"), ("1m", "1%")])
def test_a_share_is_rounded_as_on_the_pages(cpu, share):
    text = json.dumps([builders.node("a"), builders.deployment("web", 1, cpu)])

    assert f"({share})" in simulate("-", "--verbose", text=text).stdout
