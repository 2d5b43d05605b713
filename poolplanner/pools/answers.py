"""The designer's questions about a run."""

from dataclasses import dataclass
from typing import NamedTuple

import scheduling
from poolplanner.common.columns import unpacked
from poolplanner.jobs.kinds import Progress
from poolplanner.jobs.models import Job, Queue
from poolplanner.pools.models import Draft
from poolplanner.pools.rows import pool_findings, verdicts
from poolplanner.scenarios.models import Run
from poolplanner.scenarios.questions import AboutRun
from poolplanner.scenarios.simulations import objects_of, simulation_for
from scheduling.api.questions import (
    HARMS,
    EditPool,
    Simulation,
    Watch,
    check_deletions,
    design_options,
    designed_nodes,
    enforcement,
    pool_groups,
    without_what_ifs,
    workload_changes,
)


class ExportForm(NamedTuple):
    title: str
    form: str
    suffix: str
    provider: str | None = None


EXPORT_FORMS = {
    "kubectl": ExportForm("kubectl", "kubectl", ".sh"),
    "eksctl": ExportForm("eksctl", "eksctl", "-eksctl.yaml"),
    "karpenter": ExportForm("Karpenter", "karpenter", "-karpenter.yaml"),
    "kops": ExportForm("kOps", "kops", "-kops.yaml"),
    "terraform": ExportForm("Terraform", "terraform", ".tf"),
    "terraform-eks": ExportForm("EKS", "terraform", "-eks.tf", "eks"),
    "terraform-gke": ExportForm("GKE", "terraform", "-gke.tf", "gke"),
    "terraform-aks": ExportForm("AKS", "terraform", "-aks.tf", "aks"),
    "helm-values": ExportForm("Helm values", "helm-values", "-values.yaml"),
    "admission-policy": ExportForm("Admission policy", "admission-policy", "-policy.yaml"),
}
# kubectl cannot change a node group. These can, by what manages the group.
_GROUP_FORMS = {
    "EKS": "eksctl",
    "Karpenter": "karpenter",
    "kOps": "kops",
    "GKE": "terraform",
    "AKS": "terraform",
}


class Survey(AboutRun, kind="survey"):
    """What a design can start from: the pools that the input has, and who could be a member."""

    def answer(self, run: Run, progress: Progress) -> object:
        return design_options(simulation_for(run, progress), objects_of(run))


@dataclass
class PoolSummary(AboutRun, kind="pool"):
    """Its part of the `plan`, its node `groups`, and the `manifest` that an edit starts from."""

    pool: str

    def answer(self, run: Run, progress: Progress) -> object:
        simulation = without_what_ifs(simulation_for(run, progress))
        return {
            "plan": scheduling.plan(simulation, self.pool),
            **pool_groups(simulation, self.pool),
        }


@dataclass
class DraftVerdict(AboutRun, kind="draft"):
    """The verdict on a pool that is being edited, from a trial with it in place."""

    draft_id: int

    def queue(self, run: Run) -> str:
        return Queue.SHORT if run.queue == Queue.SHORT else Queue.LIVE

    def answer(self, run: Run, progress: Progress) -> object:
        content = unpacked(Draft.objects.get(id=self.draft_id).content)
        name = content["pool"]["metadata"]["name"]
        edit = EditPool(content["pool"], content["replaces"])
        edits = [*content.get("patches", ()), edit]
        before = simulation_for(run, progress, steps=0)
        check_deletions(before, content["pool"], content["replaces"])
        simulation = before.then(edits, Watch(None, progress))
        report = simulation.report().outline
        findings = [each for each in pool_findings(report) if each["pool"] == name]
        faults = [each for each in findings if each["code"] not in HARMS]
        return {
            "verdict": next(each for each in verdicts(report) if each["name"] == name),
            "findings": faults,
            "harms": [each for each in findings if each["code"] in HARMS],
            "headline": report["headline"],
            **designed_nodes(simulation, name),
        }


class GetReady(AboutRun, kind="ready"):
    """Has the live worker load a large cluster, while its designer is still being filled in."""

    def queue(self, run: Run) -> str:
        return Queue.LIVE

    def needs(self, job: Job) -> set[str]:
        return set()  # or it would go to a worker that has the cluster already

    def answer(self, run: Run, progress: Progress) -> None:
        simulation_for(run, progress, steps=0)


@dataclass
class Fixes(AboutRun, kind="fixes"):
    subject: str | None
    code: str | None

    def answer(self, run: Run, progress: Progress) -> object:
        simulation = simulation_for(run, progress)
        return scheduling.find_fixes(simulation, self.subject, self.code, progress=progress)


class FixesTogether(AboutRun, kind="fixes-together"):
    def answer(self, run: Run, progress: Progress) -> object:
        return scheduling.fix_together(simulation_for(run, progress), progress=progress)


@dataclass
class Export(AboutRun, kind="export"):
    """Its `workloads`' changes, and its `text` or the `error` that the form cannot hold it."""

    pool: str
    form: str  # empty for the one that can make the pool, which the answer names

    def answer(self, run: Run, progress: Progress) -> object:
        simulation = simulation_for(run, progress).without_what_ifs()
        written: dict[str, object] = {}
        try:
            written["form"] = form = self.form or _fitting_form(simulation, self.pool)
            each = EXPORT_FORMS[form]
            written["workloads"] = workload_changes(simulation, self.pool)
            text = scheduling.export_pool(simulation, self.pool, each.form, provider=each.provider)
            return written | {"text": text}
        except scheduling.InputError as error:
            return written | {"error": error.cause}


@dataclass
class Enforce(AboutRun, kind="enforce"):
    """A pool's admission policy and whom it would refuse, or the `error` that it can have none."""

    pool: str

    def answer(self, run: Run, progress: Progress) -> object:
        try:
            return enforcement(simulation_for(run, progress), self.pool)
        except scheduling.InputError as error:
            return {"error": error.cause}


def _fitting_form(simulation: Simulation, pool: str) -> str:
    operations = scheduling.plan(simulation, pool)["operations"]
    changed = {each["fields"].get("group") for each in operations}
    # Karpenter's nodes come and go, so only their NodePool is worth writing.
    groups = (
        each
        for each in pool_groups(simulation, pool)["groups"]
        if each["name"] in changed or each["limits"] is not None
    )
    forms = (_GROUP_FORMS.get(each["manager"] or "") for each in groups)
    return next(filter(None, forms), "kubectl")
