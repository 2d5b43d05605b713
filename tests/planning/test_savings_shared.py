"""Workers that share a search's trials give the answer of one worker alone."""

from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from scheduling.api.questions import optimize_share, share_trials
from scheduling.planning.savings import board as boards
from scheduling.planning.savings.trials import Trial
from tests.builders import deployment
from tests.planning.test_savings import AGENT, FENCE, PAY, SHAPES, group

OBJECTS = [
    *group("general", 4),
    *group("pay-1", 2, {"pool": "pay"}, taints=[FENCE]),
    *(
        AGENT,
        deployment("web", 5, "400m"),
        deployment("large", 2, "3300m"),
        deployment("api", 3, "700m", **PAY),
    ),
]


class Board:
    def __init__(self):
        self.taken, self.posted = {}, {}

    def take(self, name):
        mine = object()
        return self.taken.setdefault(name, mine) is mine

    def post(self, name, verdict):
        self.posted[name] = orjson.dumps(verdict)

    def read(self, names):
        return {name: orjson.loads(self.posted[name]) for name in names if name in self.posted}


def answer(board=None):
    return optimize_share(OBJECTS, 0, (), SHAPES, seconds=600, board=board)["answer"]


def help_with(board, objects=OBJECTS):
    share_trials(objects, board, (), SHAPES, seconds=600)


@pytest.fixture(scope="module")
def alone():
    return answer()


@pytest.fixture
def done(monkeypatch):
    """The trials that are done for a board."""
    trials, verdict = [], Trial._verdict
    monkeypatch.setattr(Trial, "_verdict", lambda *own: trials.append(own) or verdict(*own))
    return trials


def test_no_trial_that_another_worker_has_done_is_done_again(alone, done):
    help_with(board := Board())
    by_the_other = len(done)

    assert answer(board) == alone
    assert len(done) == by_the_other > 0
    assert any(orjson.loads(each) for each in board.posted.values())  # some have failed


def test_workers_side_by_side_give_the_same_answer(alone, monkeypatch):
    monkeypatch.setattr(boards, "_LOOK_SECONDS", 0)
    board = Board()
    with ThreadPoolExecutor() as others:
        helping = [others.submit(help_with, board) for _ in range(2)]
        assert answer(board) == alone
    assert [each.result() for each in helping] == [None, None]


def test_a_worker_that_has_died_holds_nobody_up(alone):
    board = Board()
    board.take = lambda _: False
    assert answer(board) == alone


def test_a_worker_that_comes_after_the_end_does_nothing(done):
    answer(board := Board())
    done.clear()
    board.posted = {"ended": board.posted["ended"]}
    help_with(board)
    assert done == []


def test_a_trial_is_given_up_once_an_earlier_one_has_failed(monkeypatch):
    monkeypatch.setattr(boards, "_LOOK_SECONDS", -1)
    sharing = boards.Sharing(board := Board())
    board.take("first")

    def second():
        board.post("first", {"why": "full"})
        sharing.tick()
        pytest.fail("It went on.")

    trials = {"first": pytest.fail, "second": second}
    assert sharing.first_failure(trials) == (0, {"why": "full"})
    assert "second" not in board.posted
