"""The benchmark's inputs are what they claim to be, and its check of rules can fail."""

import math

import pytest

from benchmarks import make_dump, questions, savings
from benchmarks.hard_cases import HARD_CASES, with_pools
from benchmarks.make_cluster import cluster
from benchmarks.measuring import write_list
from benchmarks.ordinary_cases import ORDINARY_CASES
from benchmarks.rules import broken_rules
from scheduling import load, simulate
from scheduling.cluster.autoscalers.karpenter.disruption.drift import Drift
from scheduling.simulation import Simulation


@pytest.fixture(scope="module")
def objects():
    return cluster(60, 300)


def test_the_engine_breaks_no_rule(objects):
    assert list(broken_rules(objects, simulate(objects).to_dict())) == []


@pytest.mark.parametrize(
    "fault",
    [
        "nodeSelector",
        "tolerations",
        "anti-affinity",
        "spread",
        "over its cpu",
        "two pods",
        "number",
    ],
)
def test_the_check_finds_each_kind_of_fault(objects, fault):
    pods = [pod | {"node": "node-00009"} for pod in simulate(objects).to_dict()["pods"][1:]]
    assert any(fault in message for message in broken_rules(objects, {"pods": pods}))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("preemption", {"scheduled": 400, "pending": 80, "evicted": 80}),
        ("pending", {"scheduled": 50, "pending": 30}),
        ("affinity", {"scheduled": 36, "pending": 44}),
        ("distinct", {"scheduled": 80}),
        ("stateful", {"scheduled": 80}),
        ("eviction", {"scheduled": 80, "evicted": 41}),
    ],
)
def test_a_hard_case_is_hard_in_its_own_way(name, counts):
    report = simulate(HARD_CASES[name][0](25, 80)).to_dict()
    assert {status: count for status, count in report["counts"].items() if count} == counts


@pytest.mark.parametrize("name", ORDINARY_CASES)
def test_an_ordinary_case_does_all_of_its_work(name):
    report = simulate(ORDINARY_CASES[name](40)).to_dict()
    counts = {status: count for status, count in report["counts"].items() if count}
    assert counts == {"scheduled": 40} | ({"evicted": 20} if name == "drain" else {})


@pytest.mark.parametrize("suffix", ["json", "yaml", "json.gz"])
def test_a_dump_is_a_cluster_at_rest(tmp_path, suffix):
    make_dump.write(make_dump.dump(10, 20), path := tmp_path / f"dump.{suffix}")
    report = simulate(load(path)).to_dict()
    assert (report["counts"]["running"], len(report["pods"])) == (40, 40)
    assert not [finding for finding in report["findings"] if finding["severity"] != "info"]


def test_a_yaml_dump_quotes_a_hash_that_reads_as_a_number(tmp_path):
    node = next(obj for obj in make_dump.dump(1, 0) if obj["kind"] == "Node")
    node["metadata"]["labels"]["hash"] = "53868138e7"
    make_dump.write([node], path := tmp_path / "dump.yaml")
    assert [obj["metadata"]["labels"]["hash"] for obj in load(path)] == ["53868138e7"]


def test_the_questions_are_asked_of_the_whole_cluster(tmp_path):
    write_list(path := tmp_path / "cluster.json", with_pools, 10, 20)
    assert questions.what_ifs(path)[1].keys() == {"drain a node", "taint a pool"}
    assert questions.proof(path)[2] == 22
    assert questions.resilience(path)[2] == 13
    assert questions.size(path, "batch", "node")[2] >= 2


def test_consolidation_is_a_baseline_only_while_it_passes_the_checks():
    today = Simulation(savings.priced_cluster(12, 60))
    before, found = today.report().outline["cost"], savings.consolidated(today, math.inf)
    assert found.monthly < before["monthly"]
    assert before["unpriced_nodes"] == 0
    assert not Drift(Simulation(savings._under_karpenter(today)).cluster).nodes
    assert savings.fault_of(today, today) is None
    assert "placed afresh" in savings.fault_of(today, Simulation(savings.priced_cluster(3, 60)))
