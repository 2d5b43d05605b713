"""The job that answers a run."""

from datetime import timedelta

import scheduling
from poolplanner.celery import app
from poolplanner.inventory.changes import UNFILED, number_at
from poolplanner.inventory.models import column_text
from poolplanner.results import store
from poolplanner.scenarios import engine, jobs
from poolplanner.scenarios.models import Run


@app.task(name="poolplanner.execute_run")
def execute_run(run_id: str) -> None:
    jobs.execute(Run, run_id, _answer)


def recover_runs(silence: timedelta = jobs.SILENCE) -> None:
    jobs.recover(Run, execute_run, silence)


def _answer(claim: jobs.Claim[Run]) -> None:
    run = claim.job
    try:
        simulation = engine.simulation_for(run, claim.progress)
    except scheduling.InputError as error:
        number = number_at(engine.objects_of(run), error.source)
        claim.held.update(failed_change=number)
        if number and error.source and error.source.file == UNFILED:
            raise scheduling.InputError(f"change {number}: {error.cause}") from None
        raise
    pods = len(simulation.cluster.pods)
    claim.progress(pods, pods)
    report = simulation.report()
    store.save(run, report)
    claim.finish(headline=column_text(report.outline["headline"]))
