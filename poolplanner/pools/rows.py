"""Turns a report's proof into the rows of the Pools tab."""

from collections.abc import Iterator

from django.dispatch import receiver

from poolplanner.common.columns import packed, storable
from poolplanner.pools.models import AccessRow, PoolFindingRow, VerdictRow
from poolplanner.results.models import Result
from poolplanner.results.rows import Values
from poolplanner.results.store import insert_rows, saving_final
from scheduling.api.objects import Ref
from scheduling.api.questions import HARMS
from scheduling.api.reports import SEVERITIES, STATES, FindingEntry, MatrixRow, ReportDict


@receiver(saving_final)
def _save_rows(result: Result, report: ReportDict, **_: object) -> None:
    insert_rows(result, VerdictRow, _verdict_rows(report))
    insert_rows(result, PoolFindingRow, _finding_rows(report))
    insert_rows(result, AccessRow, _access_rows(report))


def pool_findings(report: ReportDict) -> list[FindingEntry]:
    """The worst first. What was assumed about a pool, or is missing from it, is among them."""
    found: list[FindingEntry] = []
    for finding in report["findings"]:
        kind, _, name = Ref.parse(finding["subject"])
        if "pool" in finding or kind == "NodePool":
            found.append({**finding, "pool": finding.get("pool", name)})
    return sorted(found, key=lambda each: SEVERITIES.index(each["severity"]))


def verdicts(report: ReportDict) -> Iterator[Values]:
    groups = {group["name"]: group for group in report["groups"] if group["declared"]}
    for pool in report["isolation"]["pools"]:
        group = groups.get(pool["name"])
        yield {
            **pool,
            "as_of": report["isolation"]["as_of"],
            "labels": group["labels"] if group else {},
            "taints": group["taints"] if group else [],
            "nodes": group["nodes"] if group else 0,
            "monthly_cost": report["cost"]["groups"].get(pool["name"]),
            "currency": report["cost"].get("currency", ""),
            "price_basis": report["cost"].get("basis", ""),
        }


def _verdict_rows(report: ReportDict) -> Iterator[Values]:
    """The most pressing first, and last the node groups that are open on purpose."""
    for entry in sorted(verdicts(report), key=_urgency):
        columns = {"state": entry["state"], "dedicated": entry["dedicated"]}
        yield {"name": storable(str(entry["name"])), **columns, "entry": packed(entry)}


def _urgency(entry: Values) -> tuple[bool, int]:
    return not entry["dedicated"], STATES.index(entry["state"])


def _finding_rows(report: ReportDict) -> Iterator[Values]:
    """The first of each cause leads, so that a list that is cut short still shows them all."""
    causes = set[tuple[str, ...]]()
    first, further = list[FindingEntry](), list[FindingEntry]()
    for each in pool_findings(report):
        cause = each["pool"], each["code"], each["severity"]
        (further if cause in causes else first).append(each)
        causes.add(cause)
    for each in (*first, *further):
        if each["code"] == "pool-incomplete" and each["severity"] == "info":
            continue  # The verdict on a node group says as much.
        yield {"pool": storable(each["pool"]), "harm": each["code"] in HARMS, "entry": packed(each)}


def _access_rows(report: ReportDict) -> Iterator[Values]:
    """Workloads at fault come first, then members, then whoever can get into a pool."""
    faults = {(f["subject"], f["pool"]) for f in pool_findings(report) if f["severity"] == "error"}
    faulty = {subject for subject, _ in faults}

    def dullness(row: MatrixRow) -> tuple[bool, bool, bool]:
        cells = row["cells"].values()
        return (
            row["subject"] not in faulty,
            all(cell["role"] != "member" for cell in cells),
            all(cell["access"] == "cannot" for cell in cells),
        )

    for row in sorted(report["isolation"]["matrix"], key=dullness):
        at_fault = [pool for pool in row["cells"] if (row["subject"], pool) in faults]
        yield {"subject": storable(row["subject"]), "entry": packed({**row, "faults": at_fault})}
