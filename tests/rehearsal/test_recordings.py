"""Replay rehearsals with no Kubernetes. When a command changes, record them again."""

import gzip
import json
from pathlib import Path

import pytest

from tests.rehearsal import outcomes

with gzip.open(Path(__file__).with_name("recordings.jsonl.gz"), "rt") as file:
    RECORDINGS = [json.loads(line) for line in file]


def executed(steps):
    """A comment runs nothing, so a change to one needs no new recording."""
    return [
        {
            way: [line for text in texts for line in text.splitlines() if not line.startswith("#")]
            for way, texts in step.items()
        }
        for step in steps
    ]


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda each: f"seed {each['seed']}")
def test_the_commands_are_those_that_were_run_and_they_did_what_is_predicted(recording):
    runbook = outcomes.runbook_of(recording["seed"], recording["objects"])

    assert executed(outcomes.commands_of(runbook)) == executed(recording["runbook"])
    predicted = outcomes.predicted(recording["seed"], recording["objects"], runbook)
    assert list(outcomes.differences(predicted, recording["real"])) == []
