"""The fields of the pool designer."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import count
from typing import Any

import yaml
from django import forms

from poolplanner.inventory.forms import notation
from poolplanner.inventory.forms.base import ManifestForm
from poolplanner.inventory.forms.bindings import (
    Binding,
    Entries,
    Pairs,
    Value,
    Words,
    dig,
    list_at,
    mapping_at,
    put,
)
from poolplanner.inventory.forms.fields import LinesField, TextField
from poolplanner.inventory.forms.node_group import NEW_NODES, ROWS, AtPath, GroupFields
from poolplanner.inventory.layers import only_part
from poolplanner.inventory.models import NAME_LENGTH
from scheduling import InputError
from scheduling.api.objects import OWN_VERSION, Object, identity, read_text

SPARE_GROUPS = 3  # that can be added in one save
_GROUPS = ("spec", "nodeGroups")
_NAMED_FIELD = re.compile(r"^(nodeGroups\[\d+\]|newNodes)\S* ")
_GROUP_FIELD = re.compile(r"nodeGroups\[(\d+)\]\.(\S+) (.*)", re.DOTALL)
_DATALISTS = {"name": "namespaces", "existing_labels": "selector"}


class PoolForm(ManifestForm):
    name = TextField("payments", required=True, max_length=NAME_LENGTH)
    labels = LinesField(
        "pool=payments", label="Label", required=True, help_text="Members select it to stay in."
    )
    taints = LinesField(
        "pool=payments:NoSchedule", label="Taint", help_text="It keeps strangers out."
    )
    existing_nodes = LinesField("general-1, general-2", label="By name")
    existing_labels = TextField(
        "node-group=general", label="By label", help_text="With names too, a node must match both."
    )
    members = LinesField(
        "namespace:payments team=checkout",
        rows=3,
        help_text="Who is meant to live here. A workload must match all of one line.",
    )
    guests = LinesField(rows=3, help_text="Who may run here as well.")

    part_type = "nodepool"

    def __init__(self, manifest: Object | None, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(manifest, data)
        self._kept: list[int] = []  # the entries of the form that the result has
        if "guests" not in mapping_at(self.manifest, "spec"):
            self.initial["guests"] = "kind:DaemonSet"
        for name, datalist in _DATALISTS.items():
            self.fields[name].widget.attrs |= {"list": f"offers-{datalist}", "autocomplete": "off"}
        for group in self.groups:
            self.fields |= group.fields()

    @cached_property
    def groups(self) -> list[GroupFields]:
        entries = [*list_at(self.manifest, *_GROUPS), *[None] * SPARE_GROUPS]
        places: list[tuple[tuple[str | int, ...], Object | None]]
        places = [((*_GROUPS, index), entry) for index, entry in enumerate(entries)]
        if mapping_at(self.manifest, "spec").keys() & {"newNodes", "autoscale"}:
            places.insert(0, (NEW_NODES, mapping_at(self.manifest, *NEW_NODES)))
        return [GroupFields(f"group{n}_" if n else "", *place) for n, place in enumerate(places)]

    @property
    def first_entry(self) -> str:
        """The prefix of its fields."""
        return next(group.prefix for group in self.groups if group.is_entry)

    def shown_groups(self) -> Iterator[dict[str, Any]]:
        for group in self.groups:
            names = ([group.prefix + name for name in row] for row in ROWS)
            rows = [[self[name] for name in row if name in self.fields] for row in names]
            filled = any(field.value() not in (None, "", False) for row in rows for field in row)
            yield {"group": group, "rows": list(filter(None, rows)), "filled": filled}

    def blank(self) -> Object:
        return {"apiVersion": OWN_VERSION, "kind": "NodePool", "metadata": {}, "spec": {}}

    def bindings(self) -> dict[str, Binding]:
        return {**self._at_paths()}

    def _at_paths(self) -> dict[str, AtPath]:
        return {
            "name": Value(("metadata", "name")),
            "labels": Pairs(("spec", "labels")),
            "taints": Entries(("spec", "taints"), notation.show_taint, notation.canonical_taint),
            "existing_nodes": Words(("spec", "existingNodes", "names")),
            "existing_labels": Pairs(("spec", "existingNodes", "labels"), ", "),
            "members": Entries(("spec", "members"), notation.show_member, notation.parse_member),
            "guests": Entries(("spec", "guests"), notation.show_member, notation.parse_member),
            **{name: each for group in self.groups for name, each in group.bindings().items()},
        }

    def drafted(self) -> Object:
        """With an entry for each group's fields to write in, whichever of them are filled."""
        draft = super().drafted()
        spare: list[Object] = [{} for _ in range(SPARE_GROUPS)]
        put(draft, _GROUPS, [*list_at(draft, *_GROUPS), *spare])
        return draft

    def complete(self, draft: Object) -> None:
        """A pool that leaves `guests` out admits DaemonSets, so no guests has to be stated."""
        spec = draft["spec"]
        if not self.cleaned_data["guests"]:
            spec["guests"] = []
        for group in filter(self._is_emptied, self.groups):
            put(draft, group.path, {})  # with what the form has no field for, such as `devices`
        entries: list[Object] = spec.pop("nodeGroups")
        for entry in entries:
            put(entry, ("delete",), entry.get("delete") or None)
        if [*filter(None, entries)] == [{"autoscale": entries[0].get("autoscale")}] and (
            not self.groups[0].stored and self.groups[0].is_entry
        ):
            spec["autoscale"] = entries[0].pop("autoscale")  # of the nodes that the pool has
        _name_groups(entries, draft["metadata"]["name"])
        self._kept = [index for index, entry in enumerate(entries) if entry]
        put(spec, ("nodeGroups",), [entries[index] for index in self._kept])
        self._check(draft, self._kept)

    def _is_emptied(self, group: GroupFields) -> bool:
        names = group.bindings().keys()
        is_empty = all(
            self.cleaned_data[name] in (None, "") or self.cleaned_data[name] is False
            for name in names
        )
        return is_empty and not names.isdisjoint(self.changed_data)

    def refuse(self, cause: str) -> None:
        """Show why the cluster rules the result out, at the group's field if it names one."""
        pool = f"NodePool/{self.cleaned_data['name']}: "
        named = _GROUP_FIELD.fullmatch(cause.partition(pool)[2])
        path = named and (*_GROUPS, self._kept[int(named[1])], *named[2].split("."))
        field = next((name for name, each in self._at_paths().items() if each.path == path), None)
        self.add_error(field, f"It {named[3]}" if named and field else cause)

    def _check(self, draft: Object, kept: list[int]) -> None:
        """The reader names the line of a fault, and the line gives the field."""
        objects = read_text(yaml.safe_dump(draft, sort_keys=False), "the form")
        try:
            only_part(objects, self.part_type)
        except InputError as error:
            line, lines = error.source and error.source.line, {}
            for name, binding in self._at_paths().items():
                path = binding.path
                if path[:2] == _GROUPS:
                    if path[2] not in kept:
                        continue
                    path = (*_GROUPS, kept.index(int(path[2])), *path[3:])
                if dig(draft, *path) is not None and (at := objects[0].at(*path)) and at.line:
                    lines[name] = at.line
            below = [name for name in lines if line and lines[name] >= line]
            cause = error.cause.removeprefix(f"{identity(draft)}: ")
            if not below:
                raise
            field = min(below, key=lines.__getitem__)
            raise forms.ValidationError({field: _NAMED_FIELD.sub("It ", cause)}) from None


def _name_groups(entries: list[Object], pool: str) -> None:
    """A group that was given no name is named after its pool."""
    taken = {entry.get("name") for entry in entries}
    free = (name for n in count(1) if (name := f"{pool}-{n}" if n > 1 else pool) not in taken)
    for index, entry in enumerate(entries):
        if entry and "name" not in entry:
            entries[index] = {"name": next(free), **entry}
