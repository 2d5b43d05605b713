"""What the designer changes: a scenario's pools, and the fixes that are laid over it."""

import hashlib

from django.db import transaction

from poolplanner.common.columns import packed
from poolplanner.inventory.layers import split
from poolplanner.inventory.models import NodePool
from poolplanner.jobs import tasks
from poolplanner.pools.answers import DraftVerdict
from poolplanner.pools.models import Draft
from poolplanner.scenarios import services
from poolplanner.scenarios.copies import copy_of
from poolplanner.scenarios.models import Question, Run, Scenario
from poolplanner.scenarios.plan import edit_plan
from scheduling.api.objects import Manifest, Object, sanitize

_FIXED = " (fixed)"


def pool_named(scenario: Scenario, name: str | None) -> NodePool | None:
    return scenario.nodepools.filter(name=name or "").first()


def current_run(scenario: Scenario) -> Run:
    """A run of the scenario as it stands."""
    run = scenario.latest_run
    if run is None or scenario.edited_since_run:
        run = services.start_run(scenario)
        run.refresh_from_db()
    return run


def _draft(pool: Object, replaces: str | None, patches: list[Object]) -> tuple[str, bytes]:
    content = packed({"pool": dict(pool), "replaces": replaces, "patches": patches})
    return hashlib.sha256(content).hexdigest(), content


def refusal_of_draft(run: Run, pool: Object, replaces: str | None, patches: list[Object]) -> str:
    """Why the cluster ruled out this very pool, if it was tried as it was typed."""
    draft = Draft.objects.filter(run=run, digest=_draft(pool, replaces, patches)[0]).first()
    question = draft and DraftVerdict(draft_id=draft.id).ask(run)
    return question.error if question and question.input_refused else ""


def ask_about_draft(
    run: Run, pool: Object, replaces: str | None, patches: list[Object]
) -> Question:
    digest, content = _draft(pool, replaces, patches)
    draft, _ = Draft.objects.get_or_create(run=run, digest=digest, defaults={"content": content})
    question = DraftVerdict(draft_id=draft.id).ask(run)
    if question.state == Question.State.CANCELLED:  # by a later edit, which was then undone
        tasks.retry(question)
    return question


@transaction.atomic
def save_pool(scenario: Scenario, pool: Manifest, replaces: str | None) -> Run:
    """Raises NameTakenError."""
    if part := pool_named(scenario, replaces):
        services.change_part(part, pool)
    else:
        services.add_part(scenario, pool)
    return services.start_run(scenario)


@transaction.atomic
def add_pools(scenario: Scenario, pools: list[Object]) -> Run:
    services.add_layer(scenario, split(sanitize(pools)))
    return services.start_run(scenario)


@transaction.atomic
def fix_in_copy(run: Run, objects: list[Object], summary: str) -> Run:
    copy = copy_of(run, run.scenario.name.removesuffix(_FIXED) + _FIXED)
    edit_plan(copy, objects, summary)
    return services.start_run(copy)
