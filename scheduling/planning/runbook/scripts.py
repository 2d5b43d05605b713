"""The commands that must look at the cluster when they are run, as POSIX shell.

Each runs in a subshell, so that a failure ends the script and not the user's terminal.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence

import orjson

from scheduling.manifests.pools import label_words
from scheduling.model.selectors import Labels
from scheduling.model.source import Object
from scheduling.model.taints import Taint
from scheduling.model.workloads import REVISION_LABELS, Workload, replica_set_names
from scheduling.planning.fixes.edits import kubectl

_PAUSE = 2
_GIVE_UP = (
    f"[ $((tries += 1)) -le {15 * 60 // _PAUSE} ] || "
    "{ echo 'Gave up after 15 minutes.' >&2; exit 1; }"
)
_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
_PLACED = f"--field-selector=spec.nodeName!=,{_UNFINISHED}"
# The uid keeps it from a StatefulSet's next pod, which has the same name.
_EVICTION = (
    '{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"%s"},'
    '"deleteOptions":{"preconditions":{"uid":"%s"}}}'
)


def as_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def _subshell(*lines: str) -> str:
    return "\n".join(["(", *(f"  {line}" for line in lines), ")"])


def selecting(labels: Labels, but: Iterable[str] = ()) -> list[str]:
    """The flags that pick the nodes with some labels, but for those of some names."""
    others = ",".join(f"metadata.name!={name}" for name in but)
    return ["-l", ",".join(label_words(labels)), *[f"--field-selector={others}"] * bool(others)]


def wait_for_nodes(choice: Sequence[str], count: int) -> str:
    """`kubectl wait` would pass on the first node to join, and fails while none matches."""
    ready = '{range .items[*]}{.status.conditions[?(@.type=="Ready")].status}{"\\n"}{end}'
    listed = kubectl("get", "nodes", *choice, "-o", f"jsonpath={ready}")
    return _subshell(
        "tries=0",
        f'until [ "$({listed} | grep -c True)" -ge {count} ]; do',
        f"  {_GIVE_UP}",
        f"  sleep {_PAUSE}",
        "done",
    )


def node_names(choice: Sequence[str]) -> str:
    """A shell word for the nodes that some flags pick, when it is run."""
    return f"$({kubectl('get', 'nodes', *choice, '-o', 'jsonpath={.items[*].metadata.name}')})"


def on_nodes(verb: str, nodes: str) -> str:
    return _subshell(f"nodes={nodes} || exit", f'[ -z "$nodes" ] || kubectl {verb} $nodes')


def drain(nodes: str, flags: Sequence[str], waits: Iterable[str]) -> str:
    """One node at a time, since a drain does not wait for the pods that no budget covers."""
    return _subshell(
        f"nodes={nodes} || exit",
        "for node in $nodes; do",
        f'  kubectl drain "$node" {shlex.join(flags)} --timeout=15m || exit',
        *(f"  {command} || exit" for command in waits),
        "done",
    )


def once_empty(nodes: str, commands: Iterable[str]) -> str:
    """Run the commands only if the nodes have no pod left that a drain would move."""
    template = (
        '{{range .items}}{{$kind := ""}}{{range .metadata.ownerReferences}}{{$kind = .kind}}{{end}}'
        '{{if not (eq $kind "DaemonSet" "Node")}}'
        "{{println .metadata.namespace .metadata.name}}{{end}}{{end}}"
    )
    listed = kubectl("get", "pods", "--all-namespaces", "-o", f"go-template={template}")
    return _subshell(
        f"nodes={nodes} || exit",
        "pods=$(for node in $nodes; do",
        f'  {listed} --field-selector="spec.nodeName=$node,{_UNFINISHED}" || exit',
        "done) || exit",
        """[ -z "$pods" ] || { printf 'Stop. Drain these first:\\n%s\\n' "$pods"; exit 1; }""",
        *(line if line.startswith("#") else f"{line} || exit" for line in commands),
    )


def _pods_of(workload: Workload) -> str:
    """Prints the name, uid and node of each. It goes by owner, since workloads share labels."""
    kind, name = workload.kind, as_json(workload.name)
    if kind == "Deployment":
        revision = f"(index $pod.metadata.labels {as_json(REVISION_LABELS[kind])})"
        kind, name = "ReplicaSet", f"(print {as_json(workload.name + '-')} {revision})"
        for older in replica_set_names(workload.name, workload.revision_hash or "")[1:]:
            name += f" {as_json(older)}"  # `eq` compares its first argument with each other one
    template = (
        "{{range $pod := .items}}{{range .metadata.ownerReferences}}"
        f"{{{{if and .controller (eq .kind {as_json(kind)}) (eq .name {name})}}}}"
        "{{println $pod.metadata.name $pod.metadata.uid $pod.spec.nodeName}}{{end}}{{end}}{{end}}"
    )
    return kubectl(
        "get", "pods", "-n", workload.namespace, _PLACED, "-o", f"go-template={template}"
    )


def evict(
    workload: Workload,
    pools: Sequence[str],
    inside: bool,
    wait: Iterable[str],
) -> str:
    """Evict a workload's pods inside or outside the pools of these labels, one at a time.

    `kubectl drain` cannot keep to one namespace, so this asks the Eviction API itself, and asks
    again while a budget refuses. The pods are looked up, since a rollout gives them new names.
    """
    nodes = " && ".join(kubectl("get", "nodes", "-l", labels, "-o", "name") for labels in pools)
    namespace = shlex.quote(workload.namespace)
    address = shlex.quote(f"/api/v1/namespaces/{workload.namespace}/pods/") + '"$pod"/eviction'
    uid = f"kubectl get pod \"$pod\" -n {namespace} --ignore-not-found -o 'jsonpath={{.metadata.uid}}'"  # noqa: E501
    return _subshell(
        f"nodes=$({nodes}) || exit",
        f"pods=$({_pods_of(workload)}) || exit",
        'echo "$pods" | while read -r pod uid node; do',
        '  [ -n "$pod" ] || continue',
        f'  echo "$nodes" | grep -qxF "node/$node" {"||" if inside else "&&"} continue',
        '  echo "Evicting $pod from $node."; tries=0',
        f'  while now=$({uid}) || exit; [ "$now" = "$uid" ]; do',
        f"    {_GIVE_UP}",
        f'    printf {shlex.quote(_EVICTION)} "$pod" "$uid" |',
        f"      kubectl create --raw {address} -f - >/dev/null",
        f"    sleep {_PAUSE}",
        "  done",
        *(f"  {command} || exit" for command in wait),
        "done",
    )


def evict_named(pod: str) -> str:
    """Unlike a deletion, an eviction keeps to the pod's budget. `pod` is namespace/name."""
    namespace, _, name = pod.partition("/")
    body = as_json({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}})
    path = f"/api/v1/namespaces/{namespace}/pods/{name}/eviction"
    return f"printf %s {shlex.quote(body)} | {kubectl('create', '--raw', path, '-f', '-')}"


def _lasts(taint: Taint) -> str:
    """A template that prints a pod unless its first toleration of the taint has no time limit."""
    key, value, effect = map(as_json, taint)
    covers = (
        f"(eq (or .key {key}) {key}) (eq (or .effect {effect}) {effect}) "
        f'(or (eq (or .operator "") "Exists") (eq (or .value "") {value}))'
    )
    return (
        '{{$limit := ""}}{{range .spec.tolerations}}'
        f"{{{{if and (not $limit) {covers}}}}}"
        "{{$limit = print .tolerationSeconds}}{{end}}{{end}}"
        '{{if ne $limit "<nil>"}}{{println .metadata.namespace .metadata.name}}{{end}}'
    )


def nobody_evicted(names: Iterable[str], taints: Iterable[Taint]) -> str:
    """Fails if these NoExecute taints would end a pod, such as one that came after the dump."""
    each = "".join(map(_lasts, taints))
    template = f"{{{{range .items}}}}{{{{if not .metadata.deletionTimestamp}}}}{each}"
    template += "{{end}}{{end}}"
    listed = kubectl("get", "pods", "--all-namespaces", "-o", f"go-template={template}")
    return _subshell(
        f"pods=$(for node in {shlex.join(names)}; do",
        f'  {listed} --field-selector="spec.nodeName=$node,{_UNFINISHED}" || exit',
        "done) || exit",
        """[ -z "$pods" ] || { printf 'Stop. These pods would go:\\n%s\\n' "$pods"; exit 1; }""",
    )


def audit(pool: str, objects: list[Object]) -> str:
    """Judge a new dump. `objects` are what no cluster holds, such as the pool's definition."""
    stated = as_json({"apiVersion": "v1", "kind": "List", "items": objects})
    return _subshell(
        "dump=$(mktemp) || exit",
        "trap 'rm -f \"$dump\"' EXIT",
        'poolplanner snapshot >"$dump" || exit',
        f"printf %s {shlex.quote(stated)} |",
        f'  poolplanner audit "$dump" - {shlex.quote(f"--pool={pool}")}',
    )
