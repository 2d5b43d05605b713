"""Patches as a file, which says how kubectl and Kustomize must be given each."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from scheduling.manifests.inventory import Inventory
from scheduling.model.source import Object
from scheduling.planning.comments import comment
from scheduling.planning.plan.ownership import pod_spec
from scheduling.planning.toleration_patch import toleration_operations
from scheduling.reading import to_yaml

_BY_NAME = ("containers", "initContainers")
# These are emptied key by key, since the cluster's may hold more than the input's.
_MAPS = ("nodeSelector", "labels", "annotations", "resources", "requests", "limits")


class Patched(NamedTuple):
    before: Object
    after: Object
    merge: Object  # the strategic merge patch between them

    @property
    def changes_tolerations(self) -> bool:
        return pod_spec(self.before).get("tolerations") != pod_spec(self.after).get("tolerations")


def patch_file(patches: Iterable[Patched], inventory: Inventory, *, merging: bool = False) -> str:
    """One that changes tolerations is a JSON patch, which keeps those that the input lacks.

    With `merging`, all are strategic merge patches, and those can only set the whole list.
    """
    documents = []
    for number, each in enumerate(patches, 1):
        path = f"patch-{number}.yaml"
        content: Object | list[Object] = each.merge
        heading = _heading(path, each.merge, inventory)
        if each.changes_tolerations and merging:
            heading += comment(
                "It sets all the tolerations, so any that were added since the input was taken are "
                "lost. The fix's `patch_file` and `commands` keep them."
            )
        elif each.changes_tolerations:
            heading += _about_json(path, each.merge)
            content = list(_operations("", each.before, each.after))
        documents.append(heading + to_yaml([content]))
    return "---\n".join(documents)


def literal(text: str) -> str:
    """As a regular expression of a patch's target."""
    return re.escape(text).replace(r"\-", "-")


def _heading(path: str, patch: Object, inventory: Inventory) -> str:
    """With no target, Kustomize looks for the patch's own namespace, which a base need not name."""
    kind, name = patch["kind"], patch["metadata"]["name"]
    own = patch["metadata"].get("namespace", "default")
    # `default` also matches an object that names no namespace, and so would match a namesake there.
    namespaces = (
        [own] if own == "default" or inventory.find(kind, "default", name) else [own, "default"]
    )
    target = {"kind": kind, "name": literal(name), "namespace": "|".join(map(literal, namespaces))}
    entry = to_yaml([{"patches": [{"path": path, "target": target}]}])
    about = f"For Kustomize, save this document alone as {path}, and add to kustomization.yaml:"
    return comment(about) + "".join(f"#   {line}\n" for line in entry.splitlines())


def _about_json(path: str, patch: Object) -> str:
    metadata = patch["metadata"]
    target = [
        f"{patch['kind'].lower()}/{metadata['name']}",
        "-n",
        metadata.get("namespace", "default"),
    ]
    return comment(
        "It is a JSON patch, which keeps the tolerations that others have added. If the object has "
        "changed so that it cannot, it stops and changes nothing. For kubectl:",
        shlex.join(["kubectl", "patch", *target, "--type=json", f"--patch-file={path}"]),
    )


def _operations(path: str, old: Any, new: Any) -> Iterator[Object]:
    """No list or map is overwritten without a test that it is as the input has it."""
    field = path.rpartition("/")[2]
    if old == new:
        return
    if field == "tolerations" and old:
        yield from toleration_operations(path, old, new or [])
    elif isinstance(old, dict) and (isinstance(new, dict) or field in _MAPS):
        new = new or {}
        for key in old | new:
            step = key.replace("~", "~0").replace("/", "~1")
            yield from _operations(f"{path}/{step}", old.get(key), new.get(key))
    elif field in _BY_NAME and _names(old) == _names(new):
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            if was != now:
                yield {"op": "test", "path": f"{path}/{index}/name", "value": was.get("name")}
                yield from _operations(f"{path}/{index}", was, now)
    else:
        if isinstance(old, dict | list) or isinstance(new, dict | list):
            yield {"op": "test", "path": path, "value": old}
        yield (
            {"op": "remove", "path": path}
            if new is None
            else {"op": "add", "path": path, "value": new}
        )


def _names(entries: list[Object] | None) -> list[str | None] | None:
    return None if entries is None else [entry.get("name") for entry in entries]
