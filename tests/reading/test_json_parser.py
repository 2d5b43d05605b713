"""Values and lines, in the detailed start of a file and past it."""

import io
import json
import random

import pytest

from scheduling import InputError
from scheduling.reading import limits, read_text, stream
from scheduling.reading.json_parser import JsonParser

SCALARS = [None, True, False, 0, -7, 2**70, 0.25, 1e30, "", "é😀", '": {', "{\n", "\\", "\0"]


@pytest.fixture(autouse=True, params=[0, limits.FIELD_LINES_SIZE], ids=["late", "early"])
def place_in_the_file(request, monkeypatch):
    monkeypatch.setattr(limits, "FIELD_LINES_SIZE", request.param)


def documents(text):
    source = stream.TextStream(io.BytesIO(text.encode()), "a.json", lambda _: None)
    return list(JsonParser(source, source.read()).documents())


def some_value(rng, depth):
    kind, size = rng.randrange(3 if depth else 1), rng.randrange(4)
    if kind == 1:
        return [some_value(rng, depth - 1) for _ in range(size)]
    if kind == 2:
        return {str(rng.choice(SCALARS)): some_value(rng, depth - 1) for _ in range(size)}
    return rng.choice(SCALARS)


@pytest.mark.parametrize("seed", range(40))
def test_items_have_the_values_that_were_written_and_their_lines(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(stream, "PIECE", rng.choice([3, 50, 10_000]))
    items = [{"spec": some_value(rng, 4)} for _ in range(6)]
    text, lines = '{"items": [', []
    for item in items:
        text += rng.choice(["", " ", "\n", "\r\n\n  "])
        lines.append(text.count("\n") + 1)
        text += json.dumps(item, indent=rng.choice([None, 2]), ensure_ascii=seed % 2) + ","

    *found, _ = documents(text.removesuffix(",") + "]}")

    assert json.dumps([each.value for each in found]) == json.dumps(items)
    assert [each.line for each in found] == lines


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("hunter2", "invalid JSON: invalid char"),
        ('"éééééééééééééééééééé" hunter2', "invalid JSON: invalid char"),
        ('"a" "hunter2"', "invalid JSON: .*expect ','"),
        ('"hunter2', "invalid JSON: invalid character inside string"),
        ("{{ hunter2 }}", "unrendered"),
        (r'["\udc00", {}]', "half a character"),
        ("[1e99999999999999999999, {}]", "out of range"),
        (f"[{'7' * 5000}, {{}}]", "thousands of digits"),
    ],
    ids=lambda each: each[:20],
)
def test_an_error_has_its_line_and_does_not_quote_the_file(value, cause):
    fields = ",\n".join(['"a": 1'] * 5 + [f'"b": {value}'] + ['"c": 1'] * 5)

    with pytest.raises(InputError, match=cause) as caught:
        documents(f'{{"items": [\n{{\n{fields}\n}}]}}')

    assert caught.value.source.line == 8
    assert "hunter" not in str(caught.value)


def test_an_error_is_not_put_on_an_earlier_line_that_looks_like_it():
    with pytest.raises(InputError) as caught:
        documents(f'[{{\n"a": {{\n{" " * 40}"cpu": 1}},\n"b": {{\n{" " * 40}cpu": 1}},\n"b": 2}}]')

    assert caught.value.source.line == 5


def test_a_wrong_field_is_not_put_on_the_next_document():
    wrong = json.dumps({"kind": "Node", "metadata": {"name": 1}}, indent=1)

    with pytest.raises(InputError, match="name") as caught:
        read_text(f"{wrong}\n{wrong}", "a.json")

    assert caught.value.source.line <= 4


def test_text_may_hold_any_number_of_digits():
    assert documents(json.dumps({"a": "7" * 5000}))[0].value == {"a": "7" * 5000}


def test_text_left_open_after_the_last_document_is_refused():
    with pytest.raises(InputError, match="cut short"):
        documents('{"a": 1}\n"abc')
