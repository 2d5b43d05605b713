"""Edits to a Karpenter NodePool that could launch nodes with half of a pool's fence."""

from __future__ import annotations

import copy
from collections.abc import Iterator

import orjson

from scheduling.manifests.common import name_of
from scheduling.manifests.pool_patches import made_from
from scheduling.model.findings import listing
from scheduling.model.pools import Pool
from scheduling.model.source import Object
from scheduling.planning.fixes.edits import Edit, Editor, kubectl
from scheduling.planning.isolation.causes import labels_of
from scheduling.reading.schema.definitions import KARPENTER_POOL

_DRIFT = "Karpenter replaces the nodes of this NodePool, as they have drifted."


def fencing(editor: Editor, pool: Pool, name: str) -> Iterator[Edit]:
    """Keep the pool's label off its nodes, or give them the half that they lack."""
    obj = next((o for o in editor.inventory.of(KARPENTER_POOL) if name_of(o) == name), None)
    if obj is None or name not in editor.cluster.pools.karpenter:
        return
    defined = editor.cluster.pools.karpenter[name]
    stated = obj.get("spec", {}).get("template", {}).get("spec", {})
    rules, allowed = stated.get("requirements", []), defined.node_requirements.allowed
    if {*pool.taints}.isdisjoint(defined.taints):
        for key, value in pool.labels.items():
            if allowed(key).listed != {value}:
                rule = {"key": key, "operator": "NotIn", "values": [value]}
                title = f"Keep the NodePool {name} from launching nodes with {key}={value}"
                yield _edit(title, obj, {"requirements": [*rules, rule]})
    elif all(allowed(key).has(value) for key, value in pool.labels.items()):
        only = [{"key": k, "operator": "In", "values": [v]} for k, v in pool.labels.items()]
        title = f"Let the NodePool {name} launch only nodes with {labels_of(pool)}"
        yield _edit(title, obj, {"requirements": [*rules, *only]})
    if lacking := [taint for taint in pool.taints if taint not in defined.taints]:
        taken = {(taint.key, taint.effect) for taint in lacking}
        fields: Object = {
            field: [
                t for t in stated.get(field, ()) if (t.get("key"), t.get("effect")) not in taken
            ]
            for field in ("taints", "startupTaints")
            if field in stated
        }
        added = [{k: v for k, v in taint._asdict().items() if v} for taint in lacking]
        fields["taints"] = [*fields.get("taints", ()), *added]
        title = f"Give the NodePool {name} the taint {listing(list(map(str, lacking)))}"
        yield _edit(title, obj, fields, _DRIFT)


def _edit(title: str, obj: Object, fields: Object, caution: str | None = None) -> Edit:
    new, patch = copy.deepcopy(dict(obj)), {"spec": {"template": {"spec": fields}}}
    new["metadata"].pop("uid", None)
    new["metadata"].setdefault("annotations", {}).update(made_from(obj))
    new.setdefault("spec", {}).setdefault("template", {}).setdefault("spec", {}).update(fields)
    target, text = f"nodepools.karpenter.sh/{name_of(obj)}", orjson.dumps(patch).decode()
    return Edit(title, [new], [], [kubectl("patch", target, "--type=merge", "-p", text)], caution)
