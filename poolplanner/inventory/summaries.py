"""What a list shows of each object."""

from typing import Any

from poolplanner.inventory.forms import notation
from poolplanner.inventory.forms.bindings import dig, list_at, mapping_at, show_pairs
from poolplanner.inventory.forms.change import fields_of, shown
from poolplanner.inventory.forms.workload import count_path, template_path
from scheduling.api.objects import Object, identity
from scheduling.api.reports import listing

_LEADS = {
    "selector": "nodes labelled",
    "pool": "pool",
    "zone": "zone",
    "taint": "with",
    "label": "with",
    "resource": "low on",
    "usage": "each pod using",
    "system_usage": "the system using",
    "replicas": "to",
    "only": "of",
    "resized": "pool",
    "count": "to a node count of",
    "margin": "with a margin in % of",
    "spot_to_spot": "with spot-to-spot",
}


def pool(manifest: Object) -> dict[str, Any]:
    spec = mapping_at(manifest, "spec")
    return {
        "labels": _pairs(spec, "labels"),
        "taints": [notation.show_taint(taint) for taint in list_at(spec, "taints")],
        "existing": list_at(spec, "existingNodes", "names")
        or _pairs(mapping_at(spec, "existingNodes"), "labels"),
        "members": [notation.show_member(member) for member in list_at(spec, "members")],
    }


def workload(manifest: Object) -> dict[str, Any]:
    count = count_path(manifest["kind"])
    spec = mapping_at(manifest, *template_path(manifest["kind"]), "spec")
    return _pod_spec(spec) | {"replicas": dig(manifest, *count) if count else None}


def reservation(manifest: Object) -> dict[str, Any]:
    owners = [notation.show_owner(owner) for owner in list_at(manifest, "spec", "owners")]
    return _pod_spec(mapping_at(manifest, "spec", "template", "spec")) | {"owners": owners}


def settings(manifest: Object) -> list[str]:
    spec = mapping_at(manifest, "spec")
    said = [f"{key}: {spec[key]}" for key in ("provider", "load", "scoring") if spec.get(key)]
    for key, words in (("surge", "surge"), ("idleCronJobs", "idle CronJobs")):
        if key in spec:
            said.append(words if spec[key] else f"no {words}")
    if spec.get("admissionPlugins") == []:
        said.append("no optional admission plugin")
    if spec.get("unknownSchedulersAsDefault"):
        said.append("unknown schedulers as default")
    return [*said, *list_at(spec, "admissionPlugins"), *_pairs(spec, "defaultNodeSelector")]


def change(stated: Object) -> dict[str, Any]:
    """Its action, and each field that it sets: a word to lead into it, and its value."""
    objects = [identity(obj) for obj in list_at(stated, "objects")]
    values = shown(stated | {"objects": []}) | {"objects": listing(objects)}
    return {
        "action": stated["action"],
        "terms": [
            (_LEADS.get(name, ""), values[name])
            for name in fields_of(stated["action"])
            if values[name] not in ("", None)
        ],
    }


def _pod_spec(spec: Object) -> dict[str, Any]:
    containers = list_at(spec, "containers")
    return {
        "requests": _requests(mapping_at(containers, 0)),
        "more_containers": [(dig(each, "name"), _requests(each)) for each in containers[1:]],
        "selector": _pairs(spec, "nodeSelector"),
        "tolerations": [notation.show_toleration(each) for each in list_at(spec, "tolerations")],
    }


def _requests(container: Object) -> list[tuple[str, Any]]:
    resources = mapping_at(container, "resources")
    return sorted((mapping_at(resources, "limits") | mapping_at(resources, "requests")).items())


def _pairs(parent: Object, key: str) -> list[str]:
    return show_pairs(mapping_at(parent, key)).splitlines()
