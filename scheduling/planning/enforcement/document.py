"""A pool's policy with what must be known before it is applied, and the steps that bring it in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

import orjson

from scheduling.cluster.cluster import Cluster
from scheduling.model.findings import how_many_to_name, listing, plural
from scheduling.model.pools import Membership
from scheduling.model.versions import Version
from scheduling.planning.asking import Given, simulation_of, with_pool
from scheduling.planning.comments import comment
from scheduling.planning.enforcement.facts import Facts, facts_of
from scheduling.planning.enforcement.policy import ACTION, policy_name, policy_objects
from scheduling.planning.enforcement.today import Refusal, refusals
from scheduling.reading import to_yaml
from scheduling.report.states import verdict_on
from scheduling.simulation import Simulation

# A plain `kubectl apply` copies the object into an annotation, which holds 256 KiB.
_LARGEST_FOR_CLIENT = 240_000
_NEEDS = Version(1, 30)
_FAULTS = {
    "pool-leak-in": "a stranger that could enter",
    "pool-leak-out": "a member that could leave",
}


class Step(TypedDict):
    title: str
    note: str
    commands: list[str]
    undo: list[str]


class Enforcement(TypedDict):
    headline: str
    refused: list[Refusal]
    warnings: list[str]  # what to settle before it is applied
    limits: list[str]  # what it cannot hold
    file: str  # the name under which the steps expect the text
    steps: list[Step]
    text: str


def enforcement(objects: Given, pool: str) -> Enforcement:
    """The policy is for the nodes of the plan, without what-ifs. Raises InputError."""
    simulation = with_pool(simulation_of(objects).without_what_ifs(), pool).without_what_ifs()
    facts = facts_of(simulation.cluster, simulation.cluster.pools[pool])
    written, refused = policy_objects(facts), refusals(facts, simulation)
    name = policy_name(facts.pool)
    count = plural(len(refused), "workload") if refused else "no workload"
    answer: Enforcement = {
        "headline": f"The policy of the {pool} pool would refuse {count} of this input.",
        "refused": refused,
        "warnings": list(_warnings(facts, simulation, refused)),
        "limits": list(_limits(facts, simulation.cluster)),
        "file": f"{name}.yaml",
        "steps": _steps(name, len(orjson.dumps(written[0])) > _LARGEST_FOR_CLIENT),
        "text": "",
    }
    version = simulation.cluster.input.version
    if version and version < _NEEDS:
        answer["warnings"][:0] = [
            "Upgrade the cluster first. If only its nodes are that old, go by the server's version "
            "that kubectl shows.",
            answer["headline"],
        ]
        answer["headline"] = (
            f"This cluster is too old for the policy: the dump is of Kubernetes {version}, and "
            f"the policy needs {_NEEDS} or later."
        )
    answer["text"] = _heading(answer) + to_yaml(written, blocks=True)
    return answer


def _steps(name: str, large: bool) -> list[Step]:
    apply = f"kubectl apply{' --server-side' * large} -f {name}.yaml"
    return [
        {
            "title": "Warn",
            "note": "Nothing is refused yet. Whoever applies an offender sees a warning, and the "
            "API server's audit log records it. Leave it so until your rarest jobs have run.",
            "commands": [f"{apply} --selector '{ACTION}!=deny'"],
            "undo": [f"kubectl delete --ignore-not-found -f {name}.yaml"],
        },
        {
            "title": "Deny",
            "note": "Offenders and their new pods are refused. Running pods stay.",
            "commands": [apply],
            "undo": [f"kubectl delete validatingadmissionpolicybinding {name}-deny"],
        },
    ]


def _warnings(facts: Facts, simulation: Simulation, refused: list[Refusal]) -> Iterator[str]:
    pool = facts.pool
    if refused:
        yield (
            "Cure the refused workloads before the Deny step. After it their running pods stay, "
            "but none is replaced, and no rollout or scale-up of theirs gets a pod."
        )
    verdict = verdict_on(pool.name, simulation.proof().entry)
    cluster = simulation.cluster
    held = {node.name for node in cluster.input.nodes.nodes if pool.holds(node)}
    is_carved = all(node.name in held or node.grown for node in cluster.nodes_of(pool))
    if verdict["state"] == "planned" or not is_carved:
        yield "The policy is written for the nodes of the plan, so carry the plan out first."
    if verdict["state"] == "unproven":
        yield verdict["verdict"]
    if not pool.members:
        yield "The pool lists no members, so all that is meant to run in it will be refused."
    if facts.sorts.unfenced:
        yield (
            f"The pool's taint is missing from {listing(facts.sorts.unfenced, 5)}. The policy "
            "takes it to be there, and cannot keep strangers out until it is."
        )


def _limits(facts: Facts, cluster: Cluster) -> Iterator[str]:
    for role, entries in (("member", facts.pool.members), ("guest", facts.pool.guests)):
        claims = list(dict.fromkeys(filter(None, map(_claim, entries))))
        if claims:
            most = how_many_to_name(len(claims), 5)
            ways = filter(None, [*claims[:most], listing(claims[most:], 1)])
            yield f"Anyone can claim to be a {role}, with {'; or with '.join(ways)}."
        inside = sorted({e.namespace for e in entries if e.namespace and any(e[1:])})
        if inside:
            yield (
                f"Whoever may create workloads in {listing(inside, 5)} can claim to be a {role}, "
                "by taking its name, kind or labels. Only a namespace is guarded by RBAC."
            )
    named = [e for e in (*facts.pool.members, *facts.pool.guests) if e.kind or e.name]
    if any(e.includes(s, e.labels) for s in cluster.catalog.custom_resources for e in named):
        yield (
            "A custom resource is told only in the pods that it owns itself. If it makes them "
            "through a workload, list it by namespace or labels."
        )
    cron_jobs = [each.id for each in cluster.workloads.values() if each.kind == "CronJob"]
    if any(e.includes(subject, e.labels) for subject in cron_jobs for e in named):
        yield (
            "A CronJob's pods are told by their Job's name, which ends in its minute. Name a run "
            "by hand in the same way: NAME-$(($(date +%s) / 60))."
        )
    yield (
        "A pod's owner is taken at its word, so whoever may create a bare pod can name any "
        "workload of that namespace as its owner."
    )
    yield (
        "It knows the nodes, node groups, RuntimeClasses and volumes of this input. Export it "
        "again when those or the members change. A stranger that names a newer node in nodeName "
        "is not caught, though a NoExecute taint turns it away."
    )
    yield (
        "It does not guard the nodes' labels and taints, a Binding that a custom scheduler "
        "makes, or pods that run already."
    )
    if cluster.state.devices.classes:
        yield (
            "It cannot read resource claims, so it refuses a workload that only its claims keep "
            "in its place. Give such a workload a nodeSelector as well."
        )
    if facts.sorts.blurred:
        yield (
            "The nodes are of too many sorts to list, so it takes the values of "
            f"{listing(facts.sorts.blurred, 5)} to come in any combination. It may refuse a "
            "workload that only such a combination keeps in its place."
        )


def _claim(entry: Membership) -> str | None:
    """How to meet an entry that names no namespace."""
    if entry.namespace:
        return None
    labels = ",".join(f"{key}={value}" for key, value in entry.labels.items())
    named = f" named {entry.name}" if entry.name else ""
    labelled = f" whose pods have {labels}" if labels else ""
    return f"a {entry.kind or 'workload'}{named}{labelled} in any namespace"


def preview(answer: Enforcement) -> str:
    """Whom it would refuse and what to settle first, as comments."""
    refused = (
        f"- {each['subject']}: {_FAULTS[each['code']]}"
        + (", until the plan is carried out" if each["cured_by_plan"] else "")
        for each in answer["refused"]
    )
    return comment(answer["headline"], *refused, *answer["warnings"])


def _heading(answer: Enforcement) -> str:
    parts = [
        preview(answer),
        comment(
            f"Save this as {answer['file']}. It needs Kubernetes {_NEEDS} or later. Applied whole, "
            "it denies at once, so bring it in by these steps."
        ),
    ]
    for number, step in enumerate(answer["steps"], 1):
        lines = [*step["commands"], *(f"Undo: {command}" for command in step["undo"])]
        title = comment(f"{number}. {step['title']}. {step['note']}")
        parts.append(title + "".join(f"#      {line}\n" for line in lines))
    parts.append(comment("What it cannot hold:", *(f"- {each}" for each in answer["limits"])))
    return "#\n".join(parts)
