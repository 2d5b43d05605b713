"""A change to a workload's tolerations as a command, which keeps those that others have added."""

from __future__ import annotations

import shlex
from difflib import SequenceMatcher

import orjson

from scheduling.model.source import Object
from scheduling.model.workloads import Workload
from scheduling.planning.plan.ownership import pod_spec, spec_path, with_pod_spec


def toleration_commands(workload: Workload, old: Object, new: Object) -> list[str]:
    """What takes a workload from the tolerations of one of its manifests to those of another."""
    was, now = (pod_spec(obj).get("tolerations", []) for obj in (old, new))
    path = "/".join(["", *spec_path(old), "tolerations"])
    return [_command(workload, path, was, now)] if was != now else []


def untolerating(obj: Object) -> Object:
    return with_pod_spec(obj, {k: v for k, v in pod_spec(obj).items() if k != "tolerations"})


def _as_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def _as_stored(toleration: Object) -> Object:
    return {key: value for key, value in sorted(toleration.items()) if value not in ("", None)}


def toleration_operations(path: str, old: list[Object], new: list[Object]) -> list[Object]:
    """A merge patch would replace the whole list. These test each entry that they remove."""
    old, new = ([*map(_as_stored, tolerations)] for tolerations in (old, new))
    matcher = SequenceMatcher(None, [*map(_as_json, old)], [*map(_as_json, new)], autojunk=False)
    operations: list[Object] = []
    for tag, start, end, first, last in reversed(matcher.get_opcodes()):
        if tag != "equal":
            at = f"{path}/{start}"
            for toleration in old[start:end]:
                operations.append({"op": "test", "path": at, "value": toleration})
                operations.append({"op": "remove", "path": at})
            operations += ({"op": "add", "path": at, "value": t} for t in new[first:last][::-1])
    return operations


def _command(workload: Workload, path: str, old: list[Object], new: list[Object]) -> str:
    target = [f"{workload.kind.lower()}/{workload.name}", "-n", workload.namespace]

    def patch(operations: list[Object]) -> str:
        return shlex.join(["kubectl", "patch", *target, "--type=json", "-p", _as_json(operations)])

    operations = toleration_operations(path, old, new)
    added = [each["value"] for each in reversed(operations) if each["op"] == "add"]
    # No operation both starts a list and adds to one, so where either may be needed there are two.
    start_list = patch(
        [{"op": "test", "path": path, "value": None}, {"op": "add", "path": path, "value": added}]
    )
    if not old:
        return f"{start_list} ||\n  {patch(operations)}"
    if workload.implied and len(new) == len(old) + len(added):  # Admission may have added them all.
        return f"{patch(operations)} ||\n  {start_list}"
    return patch(operations)
