"""A pool as a cloud's node group: one name, instance type and size, and the labels it may set."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from scheduling.cluster.node_shape import pod_limit
from scheduling.manifests.definitions.definition import Definition, as_own_pool
from scheduling.manifests.definitions.eksctl import Subnet, subnets_of
from scheduling.manifests.pools import MOST_NODES, parse_pool
from scheduling.model import groups
from scheduling.model.errors import InputError
from scheduling.model.findings import listing, plural
from scheduling.model.gpu_sharing import GpuSharing
from scheduling.model.group_rules import AKS_MODE, AKS_PRIORITY, may_set
from scheduling.model.nodes import Node
from scheduling.model.pools import NewNodes, Pool, name_from
from scheduling.model.resources import CPU, MEMORY, PODS, STORAGE, Amounts
from scheduling.model.selectors import ARCH, BETA_ZONE, HOSTNAME, OS, REGION, ZONE, Labels
from scheduling.model.taints import Taint
from scheduling.planning.export.shared_gpus import what_else_it_needs
from scheduling.planning.export.surroundings import Surroundings
from scheduling.planning.export.usual_types import smallest_usual
from scheduling.planning.export.wanted import Wanted
from scheduling.planning.machine_size import size_words
from scheduling.supply import reserves, shared_gpus
from scheduling.supply.machines import (
    GKE_ACCELERATOR,
    GPU,
    INSTANCE_TYPE,
    Cloud,
    Machine,
    find_machine,
    instance_type_of,
)
from scheduling.supply.mig import layout_fault, model_of
from scheduling.supply.providers import Provider

# What each tool takes for a name, and how long it may be.
_SUBDOMAIN = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
_NAMES = {
    "EKS": (r"[A-Za-z0-9][-A-Za-z0-9]*", 63),
    "Karpenter": (_SUBDOMAIN, 63),
    "kOps": (_SUBDOMAIN, 63),
    "GKE": (r"[a-z]([-a-z0-9]*[a-z0-9])?", 40),
}
_GCE_ZONE = r"[a-z]+-[a-z]+[0-9]+-[a-z]"
_AWS_ZONE = f"{groups.AWS_REGION}[a-z]"
_AZURE_ZONE = r"([a-z]+[0-9]?-)?[0-9]"
_FOREIGN_ZONE = {
    "EC2": f"{_GCE_ZONE}|{_AZURE_ZONE}",
    "Compute Engine": f"{_AWS_ZONE}|{_AZURE_ZONE}",
    "Azure": f"(?!{_AZURE_ZONE}$).*",
}
_SPOT_LABELS = {
    groups.EKS_CAPACITY: "SPOT",
    groups.EKSCTL_LIFECYCLE: "spot",
    groups.KARPENTER_CAPACITY: "spot",
    "cloud.google.com/gke-spot": "true",
    "cloud.google.com/gke-preemptible": "true",
    AKS_PRIORITY: "spot",
    groups.KOPS_SPOT: "true",
}
# Prefixes of the labels that a node is given without being asked: anywhere, and by one tool.
_AUTOMATIC = (ARCH, OS, HOSTNAME, INSTANCE_TYPE, "topology.kubernetes.io/", "beta.kubernetes.io/")
_GIVEN_BY = {
    "EKS": (groups.EKS_CAPACITY, "alpha.eksctl.io/"),
    "Karpenter": (groups.KARPENTER_CAPACITY, "karpenter.k8s.aws/instance-"),
    "GKE": ("cloud.google.com/gke-spot", "cloud.google.com/machine-family", GKE_ACCELERATOR),
    "AKS": (AKS_PRIORITY, AKS_MODE),
    "kOps": (groups.KOPS_SPOT,),
}
_GIVEN_BY_ANY = tuple(prefix for prefixes in _GIVEN_BY.values() for prefix in prefixes)
_SIZE = (CPU, MEMORY, GPU)
_MOST_WHEN_UNSTATED = 100
_CLOUDS: dict[str, Cloud] = {
    "EKS": "EC2",
    "Karpenter": "EC2",
    "GKE": "Compute Engine",
    "AKS": "Azure",
}


@dataclass(slots=True)
class NodeGroup:
    """`notes` are for the reader of the export: what was chosen, changed or left out."""

    pool: Pool
    name: str
    count: int
    least: int
    most: int | None  # None when the pool may grow without a stated limit
    zones: list[str]
    wanted: Labels  # every label that the pool asks for, the automatic ones too
    cluster: Labels  # of some node of the cluster
    models: list[Node]  # the nodes that it has, or the one that its new ones are like
    definition: Definition | None  # its own, or else that of its models' group
    capacity_types: tuple[str, ...]
    cloud: Cloud
    starts: int = 0  # its size before any growth, if the plan adds nodes to it
    exists: bool = False  # this tool has it already
    auto_mode: bool = False  # EKS Auto Mode runs the cluster's Karpenter
    as_defined: NodeGroup | None = None  # the group before any edit, if this tool defines it
    pods: int | None = None
    disk_gib: int | None = None
    other_types: list[str] = field(default_factory=list)  # that it may run beside `instance_type`
    labels: dict[str, str] = field(default_factory=dict)
    instance_type: str | None = None
    size: Amounts = field(default_factory=dict)  # of its models, if they have no instance type
    gpu_settings: GpuSharing = GpuSharing()  # noqa: RUF009 (what its cloud shares by itself)
    notes: list[str] = field(default_factory=list)

    @property
    def machine(self) -> Machine | None:
        return find_machine(self.instance_type or "")

    @property
    def instance_types(self) -> list[str]:
        return [self.instance_type, *self.other_types] if self.instance_type else []

    @property
    def by_size(self) -> bool:
        """Whether a tool that can choose types by CPU and memory is left to do so."""
        return self.size.keys() == {CPU, MEMORY} and not self.as_defined

    @property
    def spot(self) -> bool:
        """For the tools that cannot mix. What is meant for on-demand nodes may not bear spot."""
        return self.capacity_types == (groups.SPOT,)

    @property
    def region(self) -> str | None:
        known = (*self.zones, self.wanted.get(REGION, ""), self.cluster.get(REGION, ""))
        return next((m[0] for text in known if (m := re.match(groups.AWS_REGION, text))), None)

    def subnets(self) -> list[Subnet]:
        """Those of its eksctl definition that give the pool its zones, if there are such."""
        source = self.definition
        if source is None or source.obj["kind"] != "ClusterConfig":
            return []
        named = subnets_of(source.obj, source.entry)
        if not self.zones or {*self.zones} == {*source.zones}:
            return named
        within = [subnet for subnet in named if subnet.zone in self.zones]
        return within if {subnet.zone for subnet in within} == {*self.zones} else []

    def maximum(self) -> int:
        """For the tools that need a maximum, of at least one."""
        if self.most is not None:
            return max(self.most, 1)
        most = max(self.count, _MOST_WHEN_UNSTATED)
        self.notes.append(f"The pool states no maximum, and one is needed here: {most} is written.")
        return most


def automatic_taints(pool: Pool, machine: Machine | None, provider: Provider) -> list[Taint]:
    """What a provider would put on the pool's nodes if they were of this type."""
    labels, resources = (machine.labels(), machine.nominal) if machine else ({}, {})
    wanted = {**labels, **(pool.new.labels if pool.new else {}), **pool.labels}
    return provider.taints_for(Node("", wanted, resources))


def node_group(wanted: Wanted, around: Surroundings, tool: str) -> NodeGroup:
    """Raises InputError."""
    definition = around.definition_of(wanted.pool)
    group = _node_group(wanted, around, tool)
    if definition and groups.GROUP_LABELS[definition.key] == tool:
        defined = parse_pool(as_own_pool(definition).pool)
        key, name = definition.key, definition.name
        present = [node.name for node in around.nodes.values() if node.labels.get(key) == name]
        count = max(definition.count, len(present))
        group.as_defined = _node_group(Wanted(defined, present, count), around, tool)
    return group


def _node_group(asked: Wanted, around: Surroundings, tool: str) -> NodeGroup:
    pool, nodes, count = asked.pool, asked.nodes, asked.total
    new, definition = pool.new or NewNodes(0), around.definition_of(pool)
    if definition and not pool.new:  # It says nothing of its nodes, so the definition stands.
        new = replace(parse_pool(as_own_pool(definition).pool).new or new, count=0)
    models = around.named([new.like] if new.like else nodes)
    inherited = around.inherited_labels(pool, models)
    if definition is None:
        pool = around.with_inherited_taints(pool, around.named(nodes))
    least, most = pool.autoscale or (count, count)
    zones = {pool.labels.get(ZONE) or pool.labels.get(BETA_ZONE)} - {None}
    labels = [node.labels for node in around.nodes.values()]
    wanted = {**inherited, **new.labels, **pool.labels}
    neighbours = (around.group_with(node.labels) for node in (*models, *asked.beside))
    capacity_types = _capacity_types({**new.labels, **pool.labels}, models, definition)
    if asked.capacity_type:
        capacity_types = (asked.capacity_type,)
    group = NodeGroup(
        pool,
        _name(pool.name, tool, windows=wanted.get(OS) == "windows"),
        min(max(count, least), most),
        least,
        None if most == MOST_NODES else most,
        list(new.zones) or sorted(filter(None, zones or {node.zone for node in models})),
        wanted,
        max(labels, key=lambda each: groups.EKSCTL_CLUSTER in each, default={}),
        models,
        definition or next(filter(None, neighbours), None),
        capacity_types,
        _CLOUDS.get(tool) or around.cloud_for(new.instance_type),
        min(asked.starts, most),
        exists=asked.exists and pool.manager in (tool, None),
        auto_mode=around.auto_mode,
    )
    if group.name != pool.name:
        group.notes.append(f"{tool} does not take the name {pool.name}, so it is {group.name}.")
    if any(re.fullmatch(_FOREIGN_ZONE[group.cloud], zone) for zone in group.zones):
        group.notes.append("The pool's zones are another cloud's, so they are left out.")
        group.zones = []
    if pool.manager == tool:
        group.notes.append(
            "This holds no roles, keys, tags or user data, and only what the input shows. If the "
            "group is defined already, merge this into that definition."
        )
    elif nodes and (asked.stands_in or (asked.exists and not group.exists)):
        group.notes.append(
            f"A group makes its own nodes, so it replaces the {plural(len(nodes), 'node')} "
            "there now. Drain the old ones once it is up."
        )
    _choose_labels(group, tool)
    if len(group.capacity_types) > 1 and tool != "Karpenter" and definition is None:
        group.notes.append("The pool has spot and on-demand nodes. This group is all on-demand.")
    _choose_type(group, new, group.cloud)
    _choose_other_types(group, new, definition)
    _choose_sharing(group, new, tool)
    _choose_limits(group, new, tool, asked.simulated or pool, around.on_kops)
    return group


def _capacity_types(
    stated: Labels, models: list[Node], definition: Definition | None
) -> tuple[str, ...]:
    def kind(labels: Labels) -> str:
        return groups.ON_DEMAND if labels.items().isdisjoint(_SPOT_LABELS.items()) else groups.SPOT

    if stated.keys() & _SPOT_LABELS.keys():
        return (kind(stated),)
    if definition and definition.capacity_types:
        return definition.capacity_types
    return tuple(sorted({kind(node.labels) for node in models})) or (groups.ON_DEMAND,)


def _name(name: str, tool: str, *, windows: bool) -> str:
    if tool == "AKS":
        plain = name_from(name, len(name)).replace("-", "")
        return (plain if plain[0].isalpha() else f"p{plain}")[: 6 if windows else 12]
    pattern, longest = _NAMES[tool]
    fitting = (name, name_from(name, longest), name_from(f"pool-{name}", longest))
    return next(each for each in fitting if len(each) <= longest and re.fullmatch(pattern, each))


def _choose_labels(group: NodeGroup, tool: str) -> None:
    for key, value in group.wanted.items():
        defining = key in group.pool.labels
        if key in groups.GROUP_LABELS or key.startswith(_GIVEN_BY_ANY):
            given = key.startswith(_GIVEN_BY[tool])
            if key in groups.GROUP_LABELS:
                given = (groups.GROUP_LABELS[key], value) == (tool, group.name)
            if defining and not given:
                group.notes.append(f"Its nodes will lack {key}={value}: select by another label.")
        elif key.startswith(_AUTOMATIC) or (key == groups.EKSCTL_LIFECYCLE and not defining):
            continue
        elif may_set(tool, key):
            group.labels[key] = value
            if key.startswith(groups.ROLE) and tool != "kOps":
                group.notes.append(f"Older releases of {tool} refuse the label {key}.")
        elif defining:
            raise InputError(
                f"{tool} does not let a group set the label {key}. Give the pool "
                f"{group.pool.name} a label outside that domain, such as pool={group.name}",
                group.pool.at("labels"),
            )
        else:
            group.notes.append(f"{tool} does not let a group set {key}, so it is left out.")


def _choose_type(group: NodeGroup, new: NewNodes, cloud: Cloud) -> None:
    models = [node.labels for node in group.models]
    stated = instance_type_of(group.wanted)
    seen = Counter([stated] if stated else filter(None, map(instance_type_of, models)))
    named = new.instance_type
    if new.like or not (named or CPU in new.allocatable or CPU in new.capacity):
        named = next((name for name, _ in seen.most_common()), named)
    machine = find_machine(named or "")
    if machine and machine.cloud != cloud:
        group.instance_type = _smallest(group, cloud, machine.arch, machine.nominal, {})
    elif named:
        group.instance_type = named
        if machine is None:
            group.notes.append(f"Check that {cloud} has the instance type {named}.")
    elif size := _size_of_models(group, new):
        _choose_by_size(group, size)
    elif {CPU, MEMORY} & {*new.allocatable, *new.capacity}:
        arch = group.wanted.get(ARCH, "amd64")
        group.instance_type = _smallest(group, cloud, arch, new.capacity, new.allocatable)
    else:
        group.notes.append("The pool has no instance type or shape, so the tool will choose one.")


def _size_of_models(group: NodeGroup, new: NewNodes) -> Amounts:
    """A group that exists keeps its machines, and a shape that is stated whole needs no model."""
    stated = {**new.allocatable, **new.capacity}
    if {CPU, MEMORY} <= stated.keys() or (group.exists and not new.like):
        return {}
    has = [{**node.allocatable, **node.capacity} for node in group.models]
    size = {k: stated.get(k, max(each.get(k, 0) for each in has)) for k in _SIZE if has}
    return {name: amount for name, amount in size.items() if amount}


def _choose_by_size(group: NodeGroup, size: Amounts) -> None:
    machine = smallest_usual(group.cloud, group.wanted.get(ARCH, "amd64"), size, {})
    group.size, group.instance_type = size, machine.name if machine else None
    names = listing([node.name for node in group.models])
    note = f"No instance type is known for {names}: choose at least {size_words(size)}."
    if machine:
        note += f" {machine.name} is the smallest usual type of {group.cloud} that has as much."
    group.notes.append(
        f"{note} A cloud reserves part of a node, so simulate with the instanceType that you "
        "choose before you rely on it."
    )


def _choose_other_types(group: NodeGroup, new: NewNodes, definition: Definition | None) -> None:
    """A spot group that is cut down to one type has no other to turn to when that runs out."""
    types = [] if new.instance_type else [instance_type_of(n.labels) for n in group.models]
    if definition and definition.instance_type == new.instance_type:
        types = list(definition.allowed_types)
    if (chosen := group.machine) and chosen.name in types:
        # They share one image, which is built for one architecture, with or without GPUs.
        group.other_types = [
            machine.name
            for machine in map(find_machine, sorted(set(filter(None, types)) - {chosen.name}))
            if machine and (machine.arch, bool(machine.gpus)) == (chosen.arch, bool(chosen.gpus))
        ]


def _choose_sharing(group: NodeGroup, new: NewNodes, tool: str) -> None:
    """A group that stands for nodes of GKE's shares their GPUs as they do."""
    like = group.models[0].labels if group.models else {}
    model = model_of({**like, **group.wanted}, group.machine)
    theirs = {key: like[key] for key in shared_gpus.GKE_LABELS if key in like}
    time_shared = theirs.get(shared_gpus.GKE_STRATEGY, "time-sharing") == "time-sharing"
    sharing = new.gpu_sharing or (shared_gpus.asked_by(theirs, model) if time_shared else None)
    if not (sharing or group.models):
        sharing = shared_gpus.asked_by(group.labels, model)
    if sharing is None:
        return
    if sharing.mig and (cause := layout_fault(sharing.mig, model)):
        raise InputError(
            f"as {group.instance_type}, the MIG layout of {group.name} {cause}", group.pool.source
        )
    asking = shared_gpus.asking_labels(sharing, model, tool)
    group.labels = {k: v for k, v in group.labels.items() if k not in shared_gpus.ASKING} | asking
    group.gpu_settings = shared_gpus.clouds_own(sharing, model, tool)
    group.notes += what_else_it_needs(sharing, asking, tool)


def _choose_limits(group: NodeGroup, new: NewNodes, tool: str, ran: Pool, on_kops: bool) -> None:
    """The pod limit and the disk that were simulated, where the tool would give others."""
    chosen, kops = group.machine, tool == "kOps"
    kinds = (group.instance_type, None) if group.size else (group.instance_type,)
    same = [n for n in group.models if instance_type_of(n.labels) in kinds]
    usual = simulated = None
    if chosen:
        managed = tool == "EKS" and groups.EKSCTL_GROUP not in group.pool.labels
        written = {groups.EKS_GROUP if managed else groups.EKSCTL_GROUP: group.name}
        usual, _ = pod_limit(chosen, written | {OS: group.wanted.get(OS, "linux")}, tool)
        labels = {OS: group.wanted.get(OS, "linux"), **ran.labels_of_new_nodes}
        manager = groups.manager_of(labels) or ("kOps" if on_kops else None)
        simulated, _ = pod_limit(chosen, labels, manager)
    if same:
        simulated = same[0].allocatable.get(PODS)
    unusual = None if simulated == usual else simulated
    group.pods = new.allocatable.get(PODS) or new.capacity.get(PODS) or unusual
    seen = same[0].capacity.get(STORAGE) if same and chosen else None
    if storage := new.capacity.get(STORAGE) or seen:
        disk = reserves.disk_size(tool if kops else reserves.SERVICES[group.cloud], storage)
        group.disk_gib = -(-disk // reserves.GIB)
    if kops:  # Its network plugin is the cluster's choice.
        return
    if chosen and chosen.cloud == "EC2" and (group.pods or 0) > chosen.pods:
        group.notes.append(
            f"The VPC CNI has addresses for {chosen.pods} pods on a {chosen.name}: "
            f"{group.pods} need prefix delegation."
        )
    elif chosen and usual and usual < (group.pods or 0) <= chosen.pods:
        group.notes.append(
            f"A managed group gives a {chosen.name} {usual} pods by default, and the pool has "
            f"{group.pods}. Check that its first node offers as many."
        )


def _smallest(
    group: NodeGroup, cloud: Cloud, arch: str, capacity: Amounts, allocatable: Amounts
) -> str:
    if not (machine := smallest_usual(cloud, arch, capacity, allocatable)):
        raise InputError(
            f"no usual type of {cloud} has the shape of the pool {group.pool.name}: "
            "give its newNodes an instanceType",
            group.pool.at("newNodes"),
        )
    name = machine.name
    group.notes.append(
        f"The pool names no type of {cloud}. {name} is the smallest usual one that offers its "
        "shape: simulate with that instanceType before you rely on it."
    )
    return name
