import subprocess

import pytest
from rich.cells import cell_len

from scheduling.model.findings import listing, whole_lists
from scheduling.report.layout import Commands, Document, Grid, Line, Shortlist
from scheduling.report.terminal import render

NAME = "ip-10-0-101-172.eu-west-1.compute.internal"


def drawn(*parts, **options):
    return render(Document("Answer.", {"Title": parts, "Empty": [Shortlist([])]}), **options)


@pytest.mark.parametrize("width", [20, 50, 80, 140])
def test_only_a_word_that_is_longer_than_the_line_passes_its_end(width):
    why = f"節点 {NAME} has no room, and nothing else will do either. " * 3
    text = drawn(Line(why, [why]), Grid(["Node", "Cost", "Why"], [[NAME, 12, why]]), width=width)
    assert (text.count(NAME), text.count("either.")) == (10, 9)
    assert all(cell_len(line) <= width or line.strip() == NAME for line in text.splitlines())
    assert "Empty" not in text


def test_a_command_in_a_sentence_stays_on_one_line():
    command = "`kubectl get nodepools.karpenter.sh --all-namespaces -o json`."
    assert command in drawn(f"Add the output of {command} Then run it again.", width=30)


def test_a_script_does_the_same_when_it_is_pasted():
    script = "cat <<EOF\n\tone  two three four five six seven\nEOF"
    pasted = drawn(Line("Run:", [Commands([script])]), width=20).partition("Run:\n")[2]
    said = subprocess.run(["sh"], input=pasted, capture_output=True, text=True, check=True)
    assert said.stdout == "\tone  two three four five six seven\n"


def test_every_cut_says_how_to_get_the_rest():
    names = list("abcdefghij")
    for part in (Shortlist(names, 3), Grid(["Name"], [[name] for name in names], 3)):
        assert drawn(part).split()[-9:-6] == ["a", "b", "c"]
        assert drawn(part).endswith("And 7 more: --verbose shows them.\n")
        assert drawn(part, verbose=True).split()[-10:] == names
    assert drawn(listing(names)).endswith("--verbose adds the rest of each list.\n")
    with whole_lists():
        assert listing(names).endswith("h, i and j")
    assert listing(names) == "a, b, c and 7 more"


def test_an_amount_stays_with_its_currency():
    assert "999.37 USD" in drawn("From 420.48 USD to 999.37 USD a month.", width=28)
