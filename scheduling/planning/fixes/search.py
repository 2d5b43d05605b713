"""Try edits on a fork of the scenario, and keep those that work."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple, TypedDict

from scheduling.cluster import gaps
from scheduling.model.errors import Inapplicable, InputError
from scheduling.model.findings import nearest, plural
from scheduling.model.refs import Ref
from scheduling.model.source import Object
from scheduling.planning.asking import Given, simulation_of
from scheduling.planning.fixes import side_effects
from scheduling.planning.fixes.edits import Edit, Editor
from scheduling.planning.fixes.lasting import lasting
from scheduling.planning.fixes.placing import Placing, Remedies, Series
from scheduling.planning.fixes.sealing import Sealing
from scheduling.planning.patch_file import patch_file
from scheduling.report.comparison import Comparison, compare, new_errors, subject_of
from scheduling.report.schema import PoolState, PoolVerdict, ReportDict
from scheduling.report.states import summary
from scheduling.simulation import Simulation

# Each try may place every pod again, so the tries for one problem are limited.
MOST_RERUNS = 48
MOST_TOGETHER = 200  # problems that `fix_together` takes up
NOTHING = "There is nothing to fix."
FIXABLE = (
    *side_effects.LEAKS,
    "pool-locked-out",
    "pool-incomplete",
    "pool-not-durable",
    *side_effects.HARMS,
    "drain-stuck",
    "rollout-stuck",
    "reservation-exceeds-quota",
)


class Fix(TypedDict):
    title: str
    warning: str | None
    breaks_seal: bool
    works: bool  # its rerun has no new error, and no pod that is newly Pending or rejected
    objects: list[Object]  # edits to the plan: laid over the input, they give the rerun
    patch_file: str  # for kubectl or Kustomize, as it says; empty if it changes no manifest
    patch: str  # the same as strategic merge patches, which set a list of tolerations whole
    commands: list[str]
    managed_by: dict[str, str]  # by workload, the place to make the change so that it lasts
    effects: Comparison  # all that the rerun changed
    states: dict[str, PoolState]  # afterwards, of its problem's pool and each other that changes
    outcome: str  # those states in words


class ProblemEntry(TypedDict):
    code: str  # a finding's, or `pending` or `rejected`
    subject: str
    pool: str | None
    message: str
    fixes: list[Fix]  # the most harmless first
    lacks: str | None  # the controller that a fix would edit, if the input lacks it, and the cure


class FixPlan(TypedDict):
    headline: str
    objects: list[Object]  # laid over the scenario, they give the rerun with all the fixes
    steps: list[str]  # the title of each fix, in order
    fix: Fix | None  # all of them as one
    pools: list[PoolVerdict]  # afterwards
    left: list[ProblemEntry]  # without their fixes
    at_a_price: int  # how many of those were seen to have a fix, though no harmless one


class Problem(NamedTuple):
    code: str
    subject: str
    pool: str | None = None


def problems(report: ReportDict) -> dict[Problem, str]:
    found = {Problem("pending", entry["subject"]): entry["summary"] for entry in report["pending"]}
    for pod in report["pods"]:
        if pod["status"] == "rejected":
            found.setdefault(Problem("rejected", subject_of(pod)), pod["message"] or "")
    for finding in report["findings"]:
        if finding["code"] in FIXABLE and finding["severity"] != "info":
            problem = Problem(finding["code"], finding["subject"], finding.get("pool"))
            found[problem] = f"{found.get(problem, '')} {finding['message']}".strip()
    return found


class _Trial:
    """A simulation with its report and problems: the scenario as given, or after some edits."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.report = simulation.report().to_dict()
        self.problems = problems(self.report)
        self.editor = Editor(simulation.inventory, simulation.cluster)

    def is_free_of(self, problem: Problem) -> bool:
        """Pods that go from Pending to rejected, or the other way, are no better off."""
        if problem.code not in ("pending", "rejected"):
            return problem not in self.problems
        return not any(
            pod["status"] in ("pending", "rejected") and subject_of(pod) == problem.subject
            for pod in self.report["pods"]
        )

    def has_members(self, pool: str | None) -> bool:
        return any(e["members"] for e in self.report["isolation"]["pools"] if e["name"] == pool)

    def about(self, subject: str) -> dict[Problem, str]:
        return {p: message for p, message in self.problems.items() if p.subject == subject}

    def remedies(self, problem: Problem) -> Remedies:
        code, subject, pool = problem
        placing = Placing(self.editor)
        if code in side_effects.HARMS:
            others = [name for name in placing.grouping.names if name != pool]
            pods = len(self.editor.cluster.pods.of(subject)) or 1
            yield from placing.more_nodes(others, pods, any_zone=True)
        elif pool is not None and code == "pool-not-durable":
            yield from lasting(self.editor, self.editor.cluster.pools[pool])
        elif pool is not None:
            yield from Sealing(self.editor, self.editor.cluster.pools[pool]).edits(code, subject)
            if Problem("rollout-stuck", subject) not in self.problems:
                return
        elif code == "reservation-exceeds-quota":
            yield from placing.reserved_beyond_quota()
        for entry in self.report["pending"]:
            if entry["subject"] == subject or code == "drain-stuck":
                yield from placing.pending(entry)
        if Problem("rejected", subject) in self.problems:
            yield from placing.rejected(subject)
        if code == "rollout-stuck":
            yield from placing.stuck_rollout(subject)
        elif code == "drain-stuck":
            yield from placing.stuck_drain(Ref.parse(subject).name)


class _Search:
    def __init__(self, problem: Problem, on_rerun: Callable[[], None]) -> None:
        self.problem, self.on_rerun, self.reruns = problem, on_rerun, 0

    def cures(self, run: _Trial, *, deeper: bool = True) -> Iterator[tuple[Edit, _Trial]]:
        """An edit that only uncovers the next obstacle is tried again with one more on top."""
        halfway, sufficient, subject = [], set(), self.problem.subject
        for remedy in run.remedies(self.problem):
            tried = (
                self._smallest(run, remedy)
                if isinstance(remedy, Series)
                else self._try(run, remedy)
            )
            if tried and tried[1].is_free_of(self.problem):
                sufficient.add(tried[0].title)
                yield tried
            elif tried and tried[1].about(subject) != run.about(subject):
                halfway.append(tried)
        for edit, rerun in halfway if deeper else ():
            for second, cured in self.cures(rerun, deeper=False):
                if second.title not in sufficient:
                    yield edit.then(second), cured
                    break

    def _try(self, run: _Trial, edit: Edit | None) -> tuple[Edit, _Trial] | None:
        if edit is None or self.reruns >= MOST_RERUNS:
            return None
        self.reruns += 1
        self.on_rerun()
        try:
            return edit, _Trial(run.simulation.then(edit.objects))
        except InputError:  # The edit does not suit the scenario's own changes.
            return None

    def _smallest(self, run: _Trial, series: Series) -> tuple[Edit, _Trial] | None:
        """Double the number until it works, then halve the gap to the last that did not.

        When none works, the try with 1 is returned.
        """
        failing, number, first, best = 0, 1, None, None
        while best is None or number > failing:
            tried = self._try(run, series.edit(number))
            if tried is None:
                break
            first = first or tried
            if tried[1].is_free_of(self.problem):
                best, working = tried, number
            elif best is None and number >= series.most:
                break
            else:
                failing = number
            number = min(number * 2, series.most) if best is None else (failing + working) // 2
        return best or first


def _fix(edit: Edit, problem: Problem, before: _Trial, after: _Trial) -> Fix:
    reports = before.report, after.report
    effects = compare(*reports)
    broken = side_effects.broken_seals(problem.subject, *reports, effects)
    clusters = before.editor.cluster, after.editor.cluster
    damage = side_effects.damage(effects)
    warnings = [
        *(f"This breaks the seal of the {pool} pool." for pool in broken),
        *([f"This trades one problem for another: its rerun has {damage}."] if damage else []),
        *side_effects.lost_proofs(*reports),
        *side_effects.lost_agents(*clusters, effects),
        *side_effects.outages(*clusters),
        *side_effects.loosened_guards(*clusters),
        *side_effects.lost_bare_pods(*reports),
        *_doubts(problem, after),
    ]
    was, now = map(side_effects.states, reports)
    states = {p: state for p, state in now.items() if p == problem.pool or state != was.get(p)}
    return {
        "title": edit.title,
        "warning": " ".join(filter(None, [*warnings, edit.caution])) or None,
        "breaks_seal": bool(broken),
        "works": not (broken or damage),
        "objects": edit.objects,
        "patch_file": patch_file(edit.patches, before.simulation.inventory),
        "patch": patch_file(edit.patches, before.simulation.inventory, merging=True),
        "commands": edit.commands,
        "managed_by": edit.managed_by,
        "effects": effects,
        "states": states,
        "outcome": " ".join(summary(states)),
    }


def _doubts(problem: Problem, after: _Trial) -> Iterator[str]:
    """Why keeping a stranger out may be the wrong thing to do, or may not be worth a patch."""
    if problem.code == "pool-leak-in" and (name := problem.pool):
        if not after.has_members(name):
            yield f"No workload is a member of the {name} pool, so this one may be meant for it."
        if not after.simulation.cluster.pools[name].fence:
            yield f"The {name} pool stays open, as it has no taint that keeps strangers out."


def _harm(edit: Edit, fix: Fix) -> tuple[bool, bool, bool, int, bool]:
    """Sorts the safest first. A fix is safe, and fit for `fix_together`, if all are false.

    One with a caution, such as a new guest, follows one that only leaves pods Pending.
    """
    effects = fix["effects"]
    errors = new_errors(effects)
    hurt = errors + effects["newly_pending"] + effects["newly_rejected"]
    return fix["breaks_seal"], errors > 0, bool(edit.caution), hurt, fix["warning"] is not None


def find_fixes(
    objects: Given,
    subject: str | None = None,
    code: str | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> list[ProblemEntry]:
    """Each problem of a scenario, or those of one subject or code, with the fixes that cure it."""
    run = _Trial(simulation_of(objects))
    chosen = [p for p in run.problems if subject in (None, p.subject) and code in (None, p.code)]
    if subject and not chosen:
        known = {problem.subject for problem in run.problems}
        raise Inapplicable(f"there is nothing to fix for {subject}.{nearest(subject, known)}")
    entries: list[ProblemEntry] = []
    for problem in chosen:
        search = _Search(problem, lambda: progress(len(entries), len(chosen)) if progress else None)
        cures: list[tuple[Edit, Fix]] = []
        for edit, rerun in search.cures(run):
            if all(edit.objects != other.objects for other, _ in cures):
                cures.append((edit, _fix(edit, problem, run, rerun)))
        cures.sort(key=lambda cure: _harm(*cure))
        entries.append(_entry(run, problem, [fix for _, fix in cures]))
    return entries


def _entry(run: _Trial, problem: Problem, fixes: list[Fix]) -> ProblemEntry:
    workload = run.editor.cluster.workloads.get(problem.subject)
    missing = [workload] if workload and gaps.lacks_controller(workload) else []
    return {
        "code": problem.code,
        "subject": problem.subject,
        "pool": problem.pool,
        "message": run.problems[problem],
        "fixes": fixes,
        "lacks": gaps.without_controllers(missing) if missing else None,
    }


def fix_together(objects: Given, *, progress: Callable[[int, int], None] | None = None) -> FixPlan:
    """The first harmless fix of each problem, each one tried on top of those before it."""
    start = run = _Trial(simulation_of(objects))
    # A changed manifest can shift where other pods land, so strangers are moved out after those.
    order = ("pool-incomplete", "pool-locked-out", "pool-leak-out", "pool-broken-fence", *FIXABLE)
    # Until a pool has members, nothing tells its strangers from those that it is meant for.
    fixable = [p for p in start.problems if p.code != "pool-leak-in" or start.has_members(p.pool)]
    ranked = sorted(fixable, key=lambda p: (*order, p.code).index(p.code))[:MOST_TOGETHER]
    ranked *= 2  # A member that found no room may find it once the strangers are gone.
    edits: list[Edit] = []
    curable: set[Problem] = set()
    for done, problem in enumerate(ranked):
        search = _Search(
            problem, partial(progress, done, len(ranked)) if progress else lambda: None
        )
        for edit, rerun in search.cures(run) if problem in run.problems else ():
            fix = _fix(edit, problem, run, rerun)
            curable.add(problem)
            if not any(_harm(edit, fix)):
                edits.append(edit)
                run = rerun
                break
    steps, whole = [edit.title for edit in edits], None
    if edits:
        joined = replace(
            reduce(Edit.then, edits), title=f"Make {plural(len(edits), 'change')} together"
        )
        whole = _fix(joined, Problem("", ""), start, run)
    left = [_entry(run, problem, []) for problem in run.problems]
    pools = " ".join(summary(side_effects.states(run.report)))
    if pools and edits:
        pools = f"With {'it' if len(edits) == 1 else 'them'}, {pools[0].lower()}{pools[1:]}"
    sentences = _tally(len(steps), len(left)), *lacking(left), pools
    return {
        "headline": " ".join(sentences).rstrip(),
        "objects": whole["objects"] if whole else [],
        "steps": steps,
        "fix": whole,
        "pools": run.report["isolation"]["pools"],
        "left": left,
        "at_a_price": len(curable & run.problems.keys()),
    }


def lacking(entries: list[ProblemEntry]) -> Iterator[str]:
    if subjects := {entry["subject"] for entry in entries if entry["lacks"]}:
        yield f"The input lacks {plural(len(subjects), 'controller')} that a fix would edit."


def _tally(fixes: int, left: int) -> str:
    if not fixes:
        return "No problem has a harmless fix." if left else NOTHING
    cure = "1 fix cures" if fixes == 1 else f"{fixes:,} fixes cure"
    return f"{cure} all but {plural(left, 'problem')}." if left else f"{cure} every problem."
