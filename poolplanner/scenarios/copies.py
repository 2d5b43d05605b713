"""A copy of what one run was given, whatever has become of its scenario since."""

from collections.abc import Container

from django.db import transaction
from django.db.models import QuerySet

from poolplanner.common.wording import moment
from poolplanner.inventory.layers import split
from poolplanner.inventory.models import NAME_LENGTH, Cluster
from poolplanner.inventory.snapshots import save_snapshot
from poolplanner.scenarios import history, services
from poolplanner.scenarios.models import Run, Scenario
from poolplanner.scenarios.parts import lay
from scheduling.api.objects import Input


@transaction.atomic
def copy_of(source: Scenario | Run, name: str, left_out: Container[int] = ()) -> Scenario:
    """With no run queued. `left_out` has positions in a run's input."""
    if isinstance(source, Scenario):
        return services.copy_without_run(source, name)
    scenario, name = services.locked(source.scenario), name[:NAME_LENGTH]
    if not left_out and scenario.latest_run == source and not scenario.edited_since_run:
        return services.copy_without_run(scenario, name)
    layer = split(Input(obj for n, obj in enumerate(source.load_input()) if n not in left_out))
    snapshot = save_snapshot(layer.bulk) if layer.bulk else None
    team = scenario.team_id
    copy = Scenario.objects.create(
        name=name,
        team_id=team,
        original=scenario,
        copied_run=source.id,
        description=scenario.description,
        cluster=Cluster.objects.create(team_id=team, name=name, snapshot=snapshot, implicit=True),
    )
    when = moment(source.created_at)
    lay(copy, layer.parts, 0)
    history.record([copy], f"Copied it from the run of {scenario} on {when}")
    return copy


def copied_run(copy: Scenario, among: QuerySet[Run]) -> Run | None:
    """The run that it was copied from, or else its original's last before it was copied."""
    runs = among.filter(scenario=copy.original_id) if copy.original_id else among.none()
    if copy.copied_run:
        return runs.filter(id=copy.copied_run).first()
    return runs.filter(created_at__lte=copy.created_at).first()
