"""The rows of the table, each with its target."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import launches, make_dump, questions, savings
from benchmarks.hard_cases import HARD_CASES, with_pools
from benchmarks.make_cluster import Object, cluster
from benchmarks.make_trace import trace
from benchmarks.measuring import Run, apart, command_line, real_scheduler, write_list
from benchmarks.ordinary_cases import ORDINARY_CASES
from benchmarks.rules import broken_rules

EARLY_STOP_SECONDS = 300
HARD_NODES, GROWTH, HARD_ROUNDS = 500, 4, 7


class Line(NamedTuple):
    name: str
    run: Run | None
    result: str
    target: str
    holds: bool | None  # None when there was nothing to compare with


class Bench:
    def __init__(self, folder: Path, trace_path: Path | None, has_scheduler: bool) -> None:
        self.folder, self.trace_path, self.has_scheduler = folder, trace_path, has_scheduler

    def input(self, make: Callable[..., list[Object]], *arguments: Any) -> Path:
        name = "-".join([make.__name__, *(str(a) for a in arguments if isinstance(a, int))])
        if not (path := self.folder / f"{name}.json").exists():
            apart(write_list, path, make, *arguments)
        return path

    def dump(self, suffix: str) -> Path:
        if not (path := self.folder / f"dump.{suffix}").exists():
            apart(_write_dump, path)
        return path


def _write_dump(path: Path) -> None:
    make_dump.write(make_dump.dump(5000, 150_000), path)


def _median(runs: Sequence[Run]) -> Run:
    return sorted(runs, key=attrgetter("seconds"))[len(runs) // 2]


def _race(bench: Bench, name: str, path: Path, least: int, most_seconds: float = math.inf) -> Line:
    """kube-scheduler's minutes even out a machine's bad moments. We take the middle of three."""
    target = f"{least}x; pods within 1%"
    if not bench.has_scheduler:
        run = command_line(path)
        return Line(name, run, f"{run.placed:,} pods placed; no kube-scheduler", target, None)
    before, real = command_line(path), real_scheduler(path, most_seconds)
    run = _median([before, command_line(path), command_line(path)])
    theirs = f"{real.placed:,} in {real.seconds:.0f} s ({real.cpu_seconds:.0f} of its own CPU)"
    if real.stopped:
        ratio, agrees = (run.placed / run.seconds) / (real.placed / real.seconds), True
        theirs, target = f"{theirs}, and was stopped there", f"{least}x its pods a second"
    else:
        ratio, agrees = real.seconds / run.seconds, abs(run.placed / real.placed - 1) <= 0.01
    result = f"{ratio:.0f}x; {run.placed:,} pods placed; kube-scheduler placed {theirs}"
    return Line(name, run, result, target, ratio >= least and agrees)


def small(bench: Bench) -> Iterator[Line]:
    yield _race(bench, "100 nodes, 3,000 pods", bench.input(cluster, 100, 3000), 10)


def gpu_trace(bench: Bench) -> Iterator[Line]:
    if path := bench.trace_path:
        yield _race(bench, "GPU trace", bench.input(_trace_objects, path), 15)


def _trace_objects(path: Path) -> list[Object]:
    return trace(path) if path.is_dir() else list(json.loads(path.read_bytes())["items"])


def medium(bench: Bench, most_seconds: float = EARLY_STOP_SECONDS) -> Iterator[Line]:
    """kube-scheduler slows down as a cluster fills, so an early stop favours it."""
    path = bench.input(cluster, 1000, 30_000)
    yield _race(bench, "1,000 nodes, 30,000 pods", path, 200, most_seconds)


def large(bench: Bench) -> Iterator[Line]:
    """The smaller run comes just before and just after it, since a machine's speed drifts."""
    path, smaller = bench.input(cluster, 5000, 150_000), bench.input(cluster, 1000, 30_000)
    before, run, after = map(command_line, (smaller, path, smaller))
    ratio = 2 * run.seconds / (before.seconds + after.seconds)
    broken = apart(_broken, path, run.report)
    result = f"{ratio:.1f}x the 1,000-node run; {run.placed:,} pods placed; {broken} rules broken"
    holds = ratio <= 8 and run.megabytes < 1500 and not broken
    yield Line("5,000 nodes, 150,000 pods", run, result, "8x; 1.5 GB; none broken", holds)


def _broken(path: Path, report: Path) -> int:
    objects = json.loads(path.read_bytes())["items"]
    return len(list(broken_rules(objects, json.loads(report.read_bytes()))))


def hard(name: str, bench: Bench) -> Iterator[Line]:
    """The same cluster with no further pods is the baseline, so that fixed costs hide nothing."""
    make, pods = HARD_CASES[name]
    paths = [bench.input(make, HARD_NODES, count) for count in (0, pods, GROWTH * pods)]
    # The divisor is a fraction of a second, which one run's noise can halve.
    rounds = [list(map(command_line, paths)) for _ in range(HARD_ROUNDS)]
    idle, fewer, more = map(_median, zip(*rounds, strict=True))
    ratio = (more.cpu_seconds - idle.cpu_seconds) / (fewer.cpu_seconds - idle.cpu_seconds)
    result = f"{GROWTH}x the pods add {ratio:.1f}x the time; {more.counts['pending']:,} Pending"
    label = f"{name}: {HARD_NODES} nodes, {GROWTH * pods:,} pods"
    most = 1.5 * GROWTH
    yield Line(label, more, result, f"linear: under {most:.0f}x", 0 < ratio < most)


def ordinary(name: str, bench: Bench) -> Iterator[Line]:
    paths = [bench.input(ORDINARY_CASES[name], pods) for pods in (500, 5000)]
    rounds = [list(map(command_line, paths)) for _ in range(3)]
    fewer, more = map(_median, zip(*rounds, strict=True))
    ratio = more.cpu_seconds / fewer.cpu_seconds
    result = f"{ratio:.1f}x the time of 500 pods"
    yield Line(f"{name}: 5,000 pods", more, result, "10x", ratio <= 10)


def karpenter(bench: Bench) -> Iterator[Line]:
    fixed = bench.input(launches.on_fixed_nodes)
    for name, make in launches.CASES.items():
        rounds = [list(map(command_line, (fixed, bench.input(make)))) for _ in range(3)]
        base, run = map(_median, zip(*rounds, strict=True))
        ratio, pending = run.cpu_seconds / base.cpu_seconds, run.counts["pending"]
        nodes = len(json.loads(run.report.read_bytes())["nodes"])
        result = f"{ratio:.1f}x the run on fixed nodes; {nodes:,} nodes; {pending:,} Pending"
        holds = ratio <= 5 and not pending and not base.counts["pending"]
        yield Line(f"Karpenter, 10,000 pods, {name}", run, result, "5x", holds)


def dump(suffix: str, bench: Bench) -> Iterator[Line]:
    path = bench.dump(suffix)
    run, size = command_line(path), path.stat().st_size // 10**6
    result = f"{size:,} MB; {run.counts['running']:,} running pods"
    yield Line(f"dump of 5,000 nodes, .{suffix}", run, result, "2 GB", run.megabytes < 2000)


def what_ifs(bench: Bench) -> Iterator[Line]:
    return _what_ifs("5,000 nodes", bench.input(cluster, 5000, 150_000))


def dump_what_ifs(bench: Bench) -> Iterator[Line]:
    return _what_ifs("the dump", bench.dump("json"))


def pools_what_ifs(bench: Bench) -> Iterator[Line]:
    return _what_ifs("5,000 nodes, pools declared", bench.input(with_pools, 5000, 150_000))


def _what_ifs(where: str, path: Path) -> Iterator[Line]:
    full, found = apart(questions.what_ifs, path)
    for name, (alone, reported) in found.items():
        result = (
            f"{reported / full:.1%} of a full run with the JSON report ({reported:.2f} s), "
            f"{alone / full:.1%} without ({alone:.2f} s)"
        )
        yield Line(f"{name}, {where}", None, result, "10%", reported <= full / 10)


def drafts(bench: Bench) -> Iterator[Line]:
    return _drafts("5,000 nodes of manifests", bench.input(cluster, 5000, 150_000))


def dump_drafts(bench: Bench) -> Iterator[Line]:
    return _drafts("the dump", bench.dump("json"))


def _drafts(where: str, path: Path) -> Iterator[Line]:
    full, found = apart(questions.drafts, path)
    for name, seconds in found.items():
        result = f"{seconds / full:.1%} of a full run ({seconds:.2f} s of {full:.1f})"
        yield Line(f"draft: {name}, {where}", None, result, "10%", seconds <= full / 10)


def proof(bench: Bench) -> Iterator[Line]:
    full, seconds, workloads = apart(questions.proof, bench.input(with_pools, 5000, 150_000))
    result = f"adds {seconds / full:.1%} to the run ({seconds:.1f} s)"
    yield Line(
        f"proof, 5,000 nodes, {workloads:,} workloads", None, result, "25%", seconds <= full / 4
    )


def _in_full_runs(name: str, full: float, seconds: float, outcome: str) -> Line:
    result = f"{seconds / full:.1f} full runs ({seconds:.1f} s); {outcome}"
    return Line(f"{name}, 1,000 nodes", None, result, "20 runs", seconds <= 20 * full)


def resilience(bench: Bench) -> Iterator[Line]:
    full, seconds, losses = apart(questions.resilience, bench.input(cluster, 1000, 30_000))
    yield _in_full_runs("resilience", full, seconds, f"{losses:,} losses")


def size(bench: Bench) -> Iterator[Line]:
    path = bench.input(with_pools, 1000, 30_000)
    for survive in ("none", "node"):
        full, seconds, nodes = apart(questions.size, path, "payments", survive)
        yield _in_full_runs(
            f"size a pool, survive {survive}", full, seconds, f"needs {nodes} nodes"
        )


def cheapest(name: str, bench: Bench) -> Iterator[Line]:
    title, make = savings.INPUTS[name]
    if name != "trace":
        path = bench.input(make)
    elif bench.trace_path:
        path = bench.input(make, bench.input(_trace_objects, bench.trace_path))
    else:
        return
    found = apart(savings.measure, path)
    yield Line(f"savings, {title}", None, str(found), "within 15% of the bound", found.holds)


def shared_trials(bench: Bench) -> Iterator[Line]:
    ratio, same = apart(savings.shared, bench.input(savings.priced_cluster, 300, 9000))
    found = f"{ratio:.2f} of one worker's time, {'the same' if same else 'another'} answer"
    yield Line("savings, two workers", None, found, "the same answer, sooner", same and ratio < 1)


Row = Callable[[Bench], Iterator[Line]]
USUAL: dict[str, Row] = {
    "small": small,
    "trace": gpu_trace,
    "medium": medium,
    "large": large,
    **{name: partial(hard, name) for name in HARD_CASES},
    **{name: partial(ordinary, name) for name in ORDINARY_CASES},
    "karpenter": karpenter,
    "dump": partial(dump, "json"),
    "what-if": what_ifs,
    "proof": proof,
    "resilience": resilience,
    "size": size,
}
ON_REQUEST: dict[str, Row] = {
    "medium-whole": partial(medium, most_seconds=math.inf),
    "dump-gzip": partial(dump, "json.gz"),
    "dump-yaml": partial(dump, "yaml"),
    "dump-what-if": dump_what_ifs,
    "draft": drafts,
    "dump-draft": dump_drafts,
    "pools-what-if": pools_what_ifs,
    **{f"savings-{name}": partial(cheapest, name) for name in savings.INPUTS},
    "savings-shared": shared_trials,
}
