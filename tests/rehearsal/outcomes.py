"""What a runbook predicts, in the form in which the rehearsal notes what really happened."""

import re
from collections import Counter
from itertools import takewhile

import scheduling
from scheduling.model.taints import CONDITION_PREFIX
from scheduling.planning.runbook.planner import rehearsal
from scheduling.reading import identity
from scheduling.simulation import Simulation
from tests.rehearsal.clusters import POOL_LABELS
from tests.rehearsal.replacements import FIRST_SEED, GROUP, is_undone


def place(labels):
    if labels is None:
        return "pending"
    side = "in" if POOL_LABELS.items() <= labels.items() else "out"
    return labels.get(GROUP) or labels.get("tier") or side


def runbook_of(seed, objects):
    """The steps that are run: a pool's, or the whole plan's, and up to the deletion if undone."""
    runbook = scheduling.steps(objects, "pay" if seed < FIRST_SEED else None)
    steps = runbook["steps"]
    if is_undone(seed):
        steps = list(takewhile(lambda step: step["phase"] != "delete", steps))
    return runbook | {"steps": steps, "whole": runbook["steps"]}


def held_by_budgets(runbook):
    """The workloads of which the runbook says that a budget blocks their drain."""
    said = [*runbook["blockers"]]
    said += (f"{s['title']} {c}" for s in runbook["steps"] for c in s["cautions"])
    held = (line for line in said if "A budget blocks" in line)
    return sorted({re.search(r"\w+/pay/\w+", line)[0] for line in held})


def rules(spec):
    tolerations = (
        sorted(f"{k}={v}" for k, v in t.items() if v) for t in spec.get("tolerations", ())
    )
    return {"selector": dict(spec.get("nodeSelector", {})), "tolerations": sorted(tolerations)}


def _step(step, states):
    touched = set()
    for change in step["changes"]:
        if change["action"] in ("label", "taint", "cordon", "remove"):
            touched.update(f"Node/{name}" for name in change["nodes"]["names"])
        elif change["action"] == "restart":
            touched.add(change["workload"])
        elif change["action"] == "apply" and step["phase"] != "add nodes":
            touched.update(map(identity, change["objects"]))
    evicts = any(change["action"] in ("drain", "delete") for change in step["changes"])
    left = [move for move in step["moves"] if move["left"]]
    audited = step["phase"] == "verify" and states[step["title"].split()[2]]
    return {
        "succeeded": audited in (False, "sealed", "planned"),
        "touched": sorted(touched),
        "lost pods": sorted({move["subject"] for move in left}),
        "evicted": {f"{m['subject']} EvictionByEvictionAPI": m["pods"] for m in left if evicts},
    }


def predicted(seed, objects, runbook):
    cluster = Simulation(rehearsal(objects, runbook)).cluster
    nodes = {node.name: node for node in cluster.state.nodes()}
    pods = (pod for pod in cluster.pods.values() if pod.placed or pod.status == "pending")
    replacing = {"held by budgets": held_by_budgets(runbook), "refused to delete early": True}
    return {
        **(replacing if seed >= FIRST_SEED else {}),
        "steps": [_step(step, runbook["pools"]) for step in runbook["steps"]],
        "pods": Counter(f"{p.subject} {place(p.node and nodes[p.node].labels)}" for p in pods),
        "nodes": {
            name: {
                "labels": dict(node.labels),
                "taints": sorted(str(t) for t in node.taints if CONDITION_PREFIX not in t.key),
                "cordoned": node.cordoned,
            }
            for name, node in nodes.items()
            if not node.new
        },
        "rules": {name: rules(workload.spec) for name, workload in cluster.workloads.items()},
        "waited for the new nodes": True,
        "warned of NoExecute": True,
        "kept a later toleration": True,
        **({"undo succeeded": True, "not restored": []} if is_undone(seed) else {}),
    }


def differences(expected, real, path=""):
    if isinstance(expected, dict) and isinstance(real, dict):
        for key in sorted(expected.keys() | real.keys()):
            yield from differences(expected.get(key), real.get(key), f"{path}/{key}")
    elif path == "/steps" and len(expected) == len(real):
        for number, pair in enumerate(zip(expected, real, strict=True), 1):
            yield from differences(*pair, f"step {number}")
    elif expected != real:
        yield f"{path}: predicted {expected}, real {real}"


def commands_of(runbook):
    return [{"commands": step["commands"], "undo": step["undo"]} for step in runbook["whole"]]
