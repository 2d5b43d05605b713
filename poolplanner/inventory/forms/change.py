"""One change of a scenario as a form, and several as pasted kubectl commands."""

from collections.abc import Mapping
from typing import Any

from django import forms

from poolplanner.inventory.changes import scenario_object
from poolplanner.inventory.forms import doubts
from poolplanner.inventory.forms.bindings import (
    list_at,
    mapping_at,
    parse_pairs,
    show_pairs,
    split_words,
)
from poolplanner.inventory.forms.fields import LinesField, QuantityField, TextField
from poolplanner.inventory.forms.notation import show_taint
from scheduling import InputError, check_objects
from scheduling.api.objects import ACTIONS, Object, parse_commands, read_text, to_yaml

USUAL_TAINT = "maintenance=true:NoExecute"
EFFECTS = {
    "taint": "NoSchedule only keeps new pods out. NoExecute also evicts those that are there.",
    "label": "Running pods stay, but for DaemonSet pods that no longer match.",
    "cordon": "The nodes take no new pods. Those that are there stay.",
    "uncordon": "The nodes take pods again, and a drain that is stuck is called off.",
    "drain": "Cordons the nodes, and evicts their pods as far as disruption budgets allow.",
    "remove": "The nodes are deleted, and their pods go with them.",
    "fail": "The nodes become unreachable. Add a wait of 5m to see their pods evicted.",
    "pressure": "The nodes run low on memory or disk, so the kubelet taints them and evicts.",
    "scale": "Sets a workload's replicas.",
    "restart": "A rolling update, which needs room and quota for its surge.",
    "delete": "Deletes a workload with its pods, a Pod/namespace/name or a Reservation/name.",
    "resize": "Places a pool's members afresh on this many nodes.",
    "apply": "Adds objects, or replaces those of the same name.",
    "wait": "The only way that time passes: tolerations run out and reservations expire.",
    "consolidate": "The autoscalers remove and replace nodes until nothing more goes.",
}
_NODE_FIELDS = ("names", "selector", "pool", "zone")
_FIELDS_OF = {
    "nodes": _NODE_FIELDS,
    "resource": ("resource", "usage", "system_usage"),
    "pool": ("resized",),
}
# By action: a field that may be left empty, and its key in the change.
_OPTIONAL = {
    "drain": {"only": "workload"},
    "resize": {"margin": "margin"},
    "consolidate": {"spot_to_spot": "spotToSpot"},
}
_OFFERS = {"resized": "pool", "only": "workload"}


def fields_of(action: str) -> list[str]:
    needed = [name for need in ACTIONS[action] for name in _FIELDS_OF.get(need, [need])]
    return [*needed, *_OPTIONAL.get(action, ())]


def shown(change: Object) -> dict[str, Any]:
    """A change as the form's fields spell it."""
    nodes = mapping_at(change, "nodes")
    selectors = [show_pairs(mapping_at(nodes, "labels"), ","), nodes.get("selector")]
    everything = nodes.get("selector") == "" and not any(nodes.values())
    return {
        **{key: change.get(key) for key in ("action", "label", "workload", "replicas", "duration")},
        **{key: change.get(key) for key in ("count", "margin")},
        "resized": change.get("pool"),
        "only": change.get("workload"),
        "names": ", ".join(list_at(nodes, "names")),
        "selector": "*" if everything else ",".join(filter(None, selectors)),
        "pool": nodes.get("pool"),
        "zone": nodes.get("zone"),
        "taint": show_taint(change.get("taint") or ""),
        "resource": change.get("resource"),
        "usage": show_pairs(mapping_at(change, "usage")),
        "spot_to_spot": change.get("spotToSpot"),
        "system_usage": change.get("systemUsage"),
        "objects": to_yaml(list_at(change, "objects")),
    }


class ChangeForm(forms.Form):
    """It has the fields of every action, and reads those of the one that is chosen."""

    action = forms.ChoiceField(
        choices=[(each, each.capitalize()) for each in ACTIONS], widget=forms.RadioSelect
    )
    names = TextField("node-1, node-2", label="Nodes by name")
    selector = TextField("rack=r7, or * for all", label="By label")
    pool = TextField(label="By pool")
    zone = TextField(label="By zone")
    taint = TextField(USUAL_TAINT, help_text="key=value:Effect. A last - removes it.")
    label = TextField("disk=ssd", help_text="key=value, or key- to remove it.")
    resource = forms.ChoiceField(
        label="Runs low on", required=False, choices=[("memory", "Memory"), ("disk", "Disk")]
    )
    system_usage = QuantityField("1Gi", label="The system uses")
    usage = LinesField(
        "Deployment/shop/web=6Gi",
        label="Each pod uses",
        help_text="A workload or a namespace/pod to a line. Any other pod uses its request.",
    )
    workload = TextField("Deployment/shop/web")
    replicas = forms.IntegerField(min_value=0, required=False)
    only = TextField(label="Only this workload's pods", help_text="Leave it empty for all pods.")
    resized = TextField(label="Pool")
    count = forms.IntegerField(label="Nodes", min_value=0, required=False)
    margin = forms.IntegerField(label="More replicas, in %", min_value=0, required=False)
    duration = TextField("5m", help_text="Such as 90s, 5m or 1h30m.")
    spot_to_spot = forms.BooleanField(label="Karpenter may replace spot with spot", required=False)
    objects = LinesField(label="Objects, as YAML or JSON", rows=12, strip=False)

    result: Object  # once the form is valid

    def __init__(self, initial: dict[str, Any], data: Mapping[str, Any] | None) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        for name in (*_NODE_FIELDS, "taint", "workload", *_OFFERS):
            offered = f"offered-{_OFFERS.get(name, name)}"
            self.fields[name].widget.attrs |= {"list": offered, "autocomplete": "off"}

    def layout(self) -> list[tuple[str, list[forms.BoundField]]]:
        """Rows of fields, each with the actions that it is for."""
        rows = [
            ["names", "selector"],
            ["pool", "zone"],
            ["resource", "system_usage"],
            ["resized", "count", "margin"],
            *([name] for name in ("usage", "taint", "label", "workload", "only")),
            *([name] for name in ("replicas", "duration", "spot_to_spot", "objects")),
        ]
        return [
            (" ".join(a for a in ACTIONS if row[0] in fields_of(a)), [self[name] for name in row])
            for row in rows
        ]

    def clean(self) -> None:
        action = self.cleaned_data.get("action")
        if action is None:
            return
        for name in set(self.errors) - set(fields_of(action)):
            del self.errors[name]
        if self.errors:
            return
        change: Object = {"action": action}
        for need in ACTIONS[action]:
            try:
                change |= self._stated(need)
            except (InputError, ValueError) as error:
                blamed = {"nodes": None, "resource": "usage", "pool": "resized"}.get(need, need)
                self.add_error(blamed, str(error))
        for name, key in _OPTIONAL.get(action, {}).items():
            if self.cleaned_data[name]:
                change[key] = self.cleaned_data[name]
        if not self.errors:
            self.result = checked(change)

    def _stated(self, need: str) -> Object:
        values = self.cleaned_data
        if need == "nodes":
            return {need: self._nodes()}
        if need == "resource":
            uses = {"usage": parse_pairs(values["usage"]), "systemUsage": values["system_usage"]}
            return {need: values[need]} | {key: use for key, use in uses.items() if use}
        value = values["resized" if need == "pool" else need]
        if value in ("", None):
            raise ValueError("This field is required.")
        if need == "objects":
            objects = read_text(value, "objects")
            check_objects(objects)
            before = read_text(text, "objects") if (text := self.initial.get("objects")) else []
            doubts.question(self, doubts.new_in(objects, before), "objects")
            return {need: list(objects)}
        return {need: value}

    def _nodes(self) -> Object:
        values = self.cleaned_data
        if not any(values[name] for name in _NODE_FIELDS):
            raise ValueError("Choose the nodes by name, label, pool or zone.")
        stated = {name: values[name] for name in _NODE_FIELDS}
        stated["names"] = split_words(values["names"])
        nodes = {name: value for name, value in stated.items() if value}
        return nodes | {"selector": ""} if values["selector"] == "*" else nodes


def edited(old: Object, new: Object) -> Object:
    """The form does not show the shape of a resized pool's new nodes, so that is kept."""
    keeps_shape = new["action"] == "resize" and "newNodes" in old
    return new | {"newNodes": old["newNodes"]} if keeps_shape else new


def checked(change: Object) -> Object:
    """Raises ValidationError, with the engine's cause."""
    try:
        scenario_object([change])
    except InputError as error:
        raise forms.ValidationError(error.detail) from None
    return change


class CommandsForm(forms.Form):
    commands = LinesField(
        f"kubectl taint no -l pool=gpu {USUAL_TAINT}\nkubectl drain node-1 --ignore-daemonsets",
        label="kubectl commands",
        rows=4,
        required=True,
        strip=False,
        help_text="taint, label, cordon, uncordon, drain, scale, rollout restart, delete node and "
        "sleep. They are parsed, and never run.",
    )

    result: list[Object]  # once the form is valid

    def clean_commands(self) -> str:
        text: str = self.cleaned_data["commands"]
        try:
            self.result = parse_commands(text, "commands")
        except InputError as error:
            line = error.source and error.source.line
            raise forms.ValidationError(
                f"Line {line}: {error.cause}" if line else error.cause
            ) from None
        if not self.result:
            raise forms.ValidationError("There is no command here.")
        return text
