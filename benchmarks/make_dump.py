"""Write a running cluster as `kubectl get --show-managed-fields` prints one, with all its bulk.

    python -m benchmarks.make_dump NODES PODS FILE

FILE ends in .json or .yaml, and then in .gz if it is to be packed. The nodes and workloads are
those of `make_cluster`. Pods are dealt round the nodes of their pool that still have room.
"""

from __future__ import annotations

import gzip
import hashlib
import sys
import textwrap
import uuid
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from benchmarks.make_cluster import Object, cluster
from scheduling.model.quantity import parse_quantity
from scheduling.reading import to_yaml

RESOURCES = ("cpu", "memory", "pods")
CONDITIONS = ("Initialized", "Ready", "ContainersReady", "PodScheduled")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _time(name: str) -> str:
    second = int(_digest(name)[:8], 16) % 86400
    return f"2025-06-01T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}Z"


def _fields(value: Any) -> Object:
    """The outline of a value, as managedFields spells it."""
    if isinstance(value, dict):
        return {f"f:{key}": _fields(part) for key, part in value.items()}
    named = [part for part in value if "name" in part] if isinstance(value, list) else []
    return {f'k:{{"name":"{part["name"]}"}}': {".": {}} for part in named}


def _stored(obj: Object, owner: Object | None = None) -> Object:
    """An object with the metadata that the API server adds."""
    name = obj["metadata"]["name"]
    managed = {"manager": "kube-controller-manager", "operation": "Update", "time": _time(name)}
    metadata = obj["metadata"] | {
        "creationTimestamp": _time(name),
        "managedFields": [managed | {"fieldsV1": _fields({"spec": obj["spec"]})}],
        "resourceVersion": str(int(_digest(name)[:7], 16)),
        "uid": str(uuid.UUID(_digest(name)[:32])),
    }
    if owner:
        reference = {key: owner["metadata"][key] for key in ("name", "uid")}
        reference |= {"apiVersion": "apps/v1", "kind": owner["kind"], "controller": True}
        metadata["ownerReferences"] = [reference]
    return obj | {"metadata": metadata}


def _node(node: Object) -> Object:
    images = [
        {"names": [f"registry.example.com/base-{i}@sha256:{_digest(str(i))}"], "sizeBytes": 10**8}
        for i in range(20)
    ]
    conditions = [{"type": "Ready", "status": "True", "reason": "KubeletReady"}]
    return _stored(node | {"status": node["status"] | {"conditions": conditions, "images": images}})


def _template(workload: Object, labels: Object) -> Object:
    template = workload["spec"]["template"]
    bulk = {
        "env": [{"name": f"SETTING_{i}", "value": f"value-of-setting-{i}"} for i in range(2)],
        "imagePullPolicy": "IfNotPresent",
        "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
        "terminationMessagePath": "/dev/termination-log",
    }
    spec = template["spec"] | {"containers": [template["spec"]["containers"][0] | bulk]}
    return {"metadata": {"labels": template["metadata"]["labels"] | labels}, "spec": spec}


def _pod(owner: Object, serial: int, node: str) -> Object:
    template, name = owner["spec"]["template"], f"{owner['metadata']['name']}-{serial:05x}"
    token, started = f"kube-api-access-{_digest(name)[:5]}", _time(name)
    mount = {"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": token}
    main, unready = template["spec"]["containers"][0], ("not-ready", "unreachable")
    patience = {"effect": "NoExecute", "operator": "Exists", "tolerationSeconds": 300}
    spec = template["spec"] | {
        "containers": [main | {"volumeMounts": [mount]}],
        "nodeName": node,
        "schedulerName": "default-scheduler",
        "serviceAccountName": "default",
        "tolerations": template["spec"].get("tolerations", [])
        + [{"key": f"node.kubernetes.io/{key}"} | patience for key in unready],
        "volumes": [{"name": token, "projected": {"sources": [{"serviceAccountToken": {}}]}}],
    }
    running = {
        "allocatedResources": main["resources"]["requests"],
        "containerID": f"containerd://{_digest(name)}",
        "imageID": f"{main['image']}@sha256:{_digest(main['image'])}",
        "name": main["name"],
        "resources": main["resources"],
        "state": {"running": {"startedAt": started}},
    }
    status = {
        "conditions": [
            {"lastTransitionTime": started, "status": "True", "type": kind} for kind in CONDITIONS
        ],
        "containerStatuses": [running],
        "phase": "Running",
        "startTime": started,
    }
    metadata = template["metadata"] | {"name": name, "namespace": "default"}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status}
    return _stored(pod, owner)


def _amounts(stated: Object) -> list[int]:
    return [parse_quantity(stated.get(name, "1")).amount(name) for name in RESOURCES]


class _Dealer:
    def __init__(self, nodes: list[Object]) -> None:
        self.free = {n["metadata"]["name"]: _amounts(n["status"]["allocatable"]) for n in nodes}
        self.pools: defaultdict[str, deque[str]] = defaultdict(deque)
        for node in nodes:
            self.pools[node["metadata"]["labels"]["pool"]].append(node["metadata"]["name"])

    def hosts(self, workload: Object) -> Iterator[str]:
        spec = workload["spec"]["template"]["spec"]
        wanted = _amounts(spec["containers"][0]["resources"]["requests"])
        if workload["kind"] == "DaemonSet":
            yield from (name for name in self.free if self._takes(name, wanted))
            return
        pool = self.pools[spec.get("nodeSelector", {}).get("pool", "general")]
        for _ in range(workload["spec"]["replicas"]):
            for _ in range(len(pool)):
                pool.rotate(-1)
                if self._takes(pool[-1], wanted):
                    yield pool[-1]
                    break

    def _takes(self, node: str, wanted: list[int]) -> bool:
        left = [has - amount for has, amount in zip(self.free[node], wanted, strict=True)]
        if min(left) >= 0:
            self.free[node] = left
        return min(left) >= 0


def dump(nodes: int, pods: int) -> Iterator[Object]:
    objects = cluster(nodes, pods)
    dealer = _Dealer(objects[:nodes])
    yield from map(_node, objects[:nodes])
    for workload in objects[nodes:]:
        name, spec, hosts = (
            workload["metadata"]["name"],
            workload["spec"],
            [*dealer.hosts(workload)],
        )
        status = {"status": {"observedGeneration": 1}}
        owner = _stored(workload | status | {"spec": spec | {"template": _template(workload, {})}})
        yield owner
        if workload["kind"] == "Deployment":
            labels = {"pod-template-hash": _digest(name)[:10]}
            template = _template(workload, labels)
            replica_set = (
                workload
                | status
                | {
                    "kind": "ReplicaSet",
                    "metadata": {"name": f"{name}-{_digest(name)[:10]}", "namespace": "default"},
                    "spec": spec
                    | {
                        "template": template,
                        "selector": {"matchLabels": template["metadata"]["labels"]},
                    },
                }
            )
            yield (owner := _stored(replica_set, owner))
        yield from (_pod(owner, serial, host) for serial, host in enumerate(hosts))


def _as_json(objects: Iterable[Object]) -> Iterator[bytes]:
    yield b'{\n    "apiVersion": "v1",\n    "items": ['
    for index, obj in enumerate(objects):
        text = orjson.dumps(obj, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS)
        yield b"," * (index > 0) + (b"\n" + text.replace(b"  ", b"    ")).replace(
            b"\n", b"\n" + b" " * 8
        )
    yield b'\n    ],\n    "kind": "List"\n}\n'


def _as_yaml(objects: Iterable[Object]) -> Iterator[bytes]:
    yield b"apiVersion: v1\nitems:\n"
    for obj in objects:
        yield ("-" + textwrap.indent(to_yaml([obj]), "  ")[1:]).encode()
    yield b"kind: List\n"


def write(objects: Iterable[Object], path: Path) -> None:
    pieces = _as_yaml(objects) if ".yaml" in path.suffixes else _as_json(objects)
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
        file.writelines(pieces)


if __name__ == "__main__":
    write(dump(int(sys.argv[1]), int(sys.argv[2])), Path(sys.argv[3]))
