"""The verdict on the live cluster as it is."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypedDict

from scheduling.cluster.building import latest_time
from scheduling.cluster.pools import find_pool
from scheduling.collector import collecting_seldom
from scheduling.manifests.inventory import Inventory
from scheduling.model.errors import InputError
from scheduling.model.findings import SEVERITIES
from scheduling.planning.isolation.live import facts, live_cluster, stored_pools
from scheduling.planning.isolation.proof import prove
from scheduling.reading import sanitize
from scheduling.report import gate, markdown
from scheduling.report.builder import finding_entry
from scheduling.report.causes import by_severity
from scheduling.report.layout import Document, Part
from scheduling.report.schema import FindingEntry, KubernetesEntry, PoolVerdict
from scheduling.report.states import OPEN_TO_ALL, dedicated, summary
from scheduling.report.versions import kubernetes_entry


class Audit(TypedDict):
    passed: bool
    headline: str
    as_of: str | None
    kubernetes: KubernetesEntry
    pools: list[PoolVerdict]
    findings: list[FindingEntry]


@collecting_seldom()
def audit(objects: Iterable[Mapping[str, Any]], pools: Collection[str] = ()) -> Audit:
    """Judge the named pools, or all dedicated ones, with nothing of the plan applied.

    It passes when each is sealed. Raises InputError, also when there is no pool to judge.
    """
    live = list(facts(sanitize(objects)))
    cluster = live_cluster(live)
    for name in pools:
        cluster.pools.put(name, find_pool(cluster, name))
    names = set(pools or (pool.name for pool in cluster.pools.values() if pool.dedicated))
    if not names:
        raise InputError("the input declares no dedicated pool: add the file with its NodePool")
    entry, findings = prove(cluster, latest_time(Inventory(live)), stored=stored_pools(live))
    verdicts = [verdict for verdict in entry["pools"] if verdict["name"] in names]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    passed = all(verdict["state"] == "sealed" for verdict in verdicts)
    shared = (
        f"The {each['name']} pool {OPEN_TO_ALL}, so it has no seal to audit."
        for each in verdicts
        if not each["dedicated"]
    )
    said = " ".join([*summary(dedicated(verdicts)), *shared])
    return {
        "passed": passed,
        "headline": f"{'Passed' if passed else 'Failed'}. {said}",
        "as_of": entry["as_of"],
        "kubernetes": kubernetes_entry(cluster.input.version),
        "pools": verdicts,
        "findings": [finding_entry(finding) for finding in findings if finding.pool in names],
    }


def as_document(answer: Audit, advice: Iterable[Part] = ()) -> Document:
    errors, warnings, notes = by_severity(answer["findings"])
    sections: dict[str, Iterable[Part]] = {
        "Errors": errors,
        "Warnings": warnings,
        "What to do": advice,
        "Pools": (pool["verdict"] for pool in answer["pools"]),
        "Notes": notes,
        "Assumed": [_basis(answer)],
    }
    return Document(answer["headline"], sections, "good" if answer["passed"] else "error")


def as_markdown(answer: Audit) -> str:
    headline, findings = markdown.escaped(answer["headline"]), answer["findings"]
    rows = [
        [pool["name"], pool["state"], gate.shortened(pool["verdict"])] for pool in answer["pools"]
    ]
    blocks = [
        f"### Pool Planner audit\n\n**{headline}** {markdown.escaped(_basis(answer))}",
        markdown.table(["Pool", "State", "Verdict"], rows),
        *gate.markdown_section("Problems", [f for f in findings if f["severity"] == "error"]),
        *gate.markdown_section("Warnings", [f for f in findings if f["severity"] == "warning"]),
    ]
    return "\n\n".join(blocks) + "\n"


def as_junit(answer: Audit) -> str:
    """A test case for each pool. One that is unproven fails, as the audit does."""
    subjects = [f"NodePool/{pool['name']}" for pool in answer["pools"]]
    failures: list[gate.Failure] = []
    for subject, pool in zip(subjects, answer["pools"], strict=True):
        if pool["state"] != "sealed":
            failures.append({"code": pool["state"], "subject": subject, "message": pool["verdict"]})
            for finding in answer["findings"]:
                if finding["pool"] == pool["name"] and finding["severity"] != "info":
                    code, message = finding["code"], finding["message"]
                    failures.append({"code": code, "subject": subject, "message": message})
                    if "source" in finding:
                        failures[-1]["source"] = finding["source"]
    return gate.junit("poolplanner audit", subjects, failures, [], _basis(answer))


def _basis(answer: Audit) -> str:
    moment = f"It covers the snapshot of {answer['as_of']}. " if answer["as_of"] else ""
    return moment + answer["kubernetes"]["statement"]
