"""What the commands show on a real terminal, and in a pipe."""

import os
import pty
import re
import shlex
import subprocess
import sys
import termios
from contextlib import suppress
from importlib.resources import files

import pytest
import yaml
from click.testing import CliRunner

import scheduling
from poolplanner.cli import main
from tests.builders import deployment, node, own
from tests.planning.pay_pool import NODES, PINNED, member, pool

SEALED = [*NODES, pool(), member(**PINNED)]
LEAKS = [deployment(f"web-{n}", 1, "10m", tolerations=[{"operator": "Exists"}]) for n in range(9)]
KARPENTER = str(files("poolplanner") / "scenarios/examples/karpenter.yaml")
ODD = "[bold]a[/nothing]:smile:\x1b]0;title\x07\x9b2J\u202e"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
COLOURS = re.compile("\x1b\\[[0-9;]*m")


@pytest.fixture
def saved(tmp_path):
    def saved(objects, name="the input.yaml"):
        (tmp_path / name).write_text(yaml.safe_dump_all(objects))
        return str(tmp_path / name)

    return saved


def piped(*words):
    return CliRunner().invoke(main, words, color=True)


def on_a_terminal(*words, **variables):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 60))
    usual = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES", "NO_COLOR")}
    command, shown = [sys.executable, "-m", "poolplanner", *words], b""
    with subprocess.Popen(command, stdout=theirs, env=usual | {"TERM": "xterm"} | variables):
        os.close(theirs)
        with suppress(OSError), open(ours, "rb", buffering=0) as screen:
            while piece := screen.read(65536):
                shown += piece
    return shown.decode().replace("\r\n", "\n")


def test_a_terminal_gets_the_pipes_words_wrapped_and_in_colour(saved):
    path = saved([*SEALED, *LEAKS[:2]])
    plain, coloured = piped("fixes", path).stdout, on_a_terminal("fixes", path)
    wrapped = on_a_terminal("fixes", path, NO_COLOR="1")

    assert "\x1b" not in plain + wrapped
    assert coloured != wrapped == COLOURS.sub("", coloured)
    assert wrapped.split() == plain.split()
    problems = scheduling.find_fixes([*SEALED, *LEAKS[:2]])
    commands = [each for p in problems for fix in p["fixes"] for each in fix["commands"]]
    assert all(f"{command}\n" in wrapped for command in commands)
    too_long = [line.strip() for line in wrapped.splitlines() if len(line) > 60]
    assert too_long
    assert all(any(line in command for command in commands) for line in too_long)


def test_the_answer_leads_and_placements_wait_for_verbose(saved):
    objects = [*SEALED, *LEAKS, deployment("big", 1, "64")]
    brief, whole = (piped("simulate", saved(objects), *more).stdout for more in ([], ["-v"]))
    report = scheduling.simulate(objects)

    headline, *titles = (block.split("\n")[0] for block in brief.split("\n\n"))
    assert headline == report.to_dict()["headline"]
    assert titles[:4] == ["Pending", "Errors", "What to do", "Pools"]
    assert "Placements" not in titles
    assert "the placements" in titles[-1]
    assert brief.count("pool-leak-in") == 1
    assert "more: --verbose shows them." in brief
    assert not re.search(r"--verbose|\d more", whole)
    for text in (whole, report.to_text()):
        errors, placements = (text.split(f"\n{title}\n")[1] for title in ("Errors", "Placements"))
        for number in range(9):
            assert f"Deployment/default/web-{number}" in errors.split("\n\n")[0].split()
            assert f"Deployment/default/web-{number}, 1 pod: " in placements


def test_the_advised_command_runs_as_it_is_printed(saved):
    path = saved([*SEALED, deployment("big", 1, "64")])
    text = piped("check", path, "--no-surge", "--load", "max").stdout
    (words,) = (shlex.split(line) for line in text.splitlines() if "poolplanner fixes" in line)
    assert words[1:] == ["fixes", path, "--load=max", "--no-surge"]
    assert "Deployment/default/big" in piped(*words[1:]).stdout


def test_a_failed_check_names_all_that_failed(saved):
    text = piped("check", saved([*SEALED, *LEAKS])).stdout
    assert all(f"Deployment/default/web-{number} " in text for number in range(9))


def test_verbose_leaves_json_as_it_is(saved):
    words = ["simulate", saved([*SEALED, *LEAKS]), "--format=json"]
    assert piped(*words, "-v").stdout == piped(*words).stdout


@pytest.mark.parametrize(
    "words",
    [
        "simulate -v",
        "check",
        "check --format markdown",
        "fixes",
        "review --pool pay",
        "headroom --workload Deployment/default/nothing",
    ],
)
def test_a_name_is_neither_markup_nor_a_control_sequence(saved, words):
    odd = deployment(ODD, 1, "1", labels={"app": "a"}, tolerations=[{"operator": "Exists"}])
    command, *options = words.split()
    text = piped(command, saved([*SEALED, odd], "\x1b[2J.yaml"), *options).output
    assert "[bold]a[/nothing]:smile:" in text.replace("\\", "")
    assert not CONTROLS.search(text)


def test_data_is_whole_in_a_pipe_and_harmless_on_a_terminal(saved):
    words = ["redact", saved([deployment(ODD, labels={"app": "a"})]), "--format=json"]
    assert "\x9b" in piped(*words).stdout
    assert CONTROLS.sub("\ufffd", piped(*words).stdout) == on_a_terminal(*words)


def test_harmless_losses_are_one_entry(saved):
    nodes = [node(f"n{number}") for number in range(3)]
    text = piped("resilience", saved([*nodes, deployment("web", 4, "100m")])).stdout
    outcome, *lost = text.split("Losing a node\n")[1].split("\n\n")[0].splitlines()
    assert outcome == "  The pods are placed again"
    assert sorted(int(line.split()[2]) for line in lost) == [1, 1, 2]


def test_what_is_still_due_after_a_what_if_is_listed(saved):
    fail = own(
        "Scenario",
        "loss",
        changes=[{"action": "taint", "nodes": {"names": ["a"]}, "taint": "old:NoExecute"}],
    )
    patient = [{"key": "old", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 90}]
    objects = [node("a"), deployment("web", 2, tolerations=patient), fail]

    when, *pods = (
        piped("simulate", saved(objects))
        .stdout.split("Still due\n")[1]
        .split("\n\n")[0]
        .splitlines()
    )

    assert when.startswith("  In 1m30s: To be evicted")
    placed = scheduling.simulate(objects).to_dict()["pods"]
    assert sorted(pods) == sorted(f"    - default/{pod['name']} on a" for pod in placed)


@pytest.mark.parametrize("words", ["simulate", "audit --pool general", "steps --pool general"])
def test_a_pool_that_is_open_on_purpose_raises_no_alarm(words):
    command, *options = words.split()
    result = piped(command, KARPENTER, *options)
    assert not re.search("not sealed|pool-incomplete", result.stdout)
    assert result.exit_code == (command == "audit")


def test_a_doubtful_unit_in_a_shape_is_questioned(saved):
    result = piped("shapes", saved(SEALED), "--pool", "pay", "--shape", "cpu=8,memory=30")
    assert (result.exit_code, "Did you mean 30Gi?" in result.stderr) == (2, True)


def test_one_shape_for_a_mixed_pool_holds_the_pods_that_shun_spot():
    objects = [o for o in scheduling.load([KARPENTER]) if o["metadata"]["name"] != "encoder"]
    (option,) = scheduling.compare_shapes(objects, "general", ["r6i.4xlarge"])["options"]

    assert option["nodes"]
    report = scheduling.simulate([*objects, *option["objects"]]).to_dict()
    assert [entry["subject"] for entry in report["pending"]] == ["Deployment/ml/training"]


def test_the_services_commands_and_the_help_are_wrapped_too(tmp_path):
    words = ["migrate", "--data-dir", tmp_path / "data"]
    variables = {"DATABASE_URL": "", "REDIS_URL": "", "COLUMNS": "30"}

    said = on_a_terminal(*words, **variables)

    assert " ".join(said.split()).startswith("The database is up to date. Migrations applied:")
    assert max(map(len, said.splitlines())) <= 30
    assert "..." not in on_a_terminal("--help").partition("Commands:")[2]
