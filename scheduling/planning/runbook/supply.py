"""The steps that add nodes: a new group, or a larger count or another range for one that exists."""

from __future__ import annotations

from collections.abc import Iterator

from scheduling.cluster.node_groups import GroupState, groups_of
from scheduling.manifests.definitions import definition_of
from scheduling.manifests.inventory import Inventory
from scheduling.model.changes import Apply, Change
from scheduling.model.findings import plural
from scheduling.model.groups import Group
from scheduling.model.nodes import Node
from scheduling.model.pools import Pool, has_labels
from scheduling.model.selectors import ARCH
from scheduling.model.source import Object
from scheduling.planning.comments import comment
from scheduling.planning.isolation.durability import Share
from scheduling.planning.isolation.reach import Reach, subjects
from scheduling.planning.plan.operations import CreateGroup, ResizeGroup
from scheduling.planning.runbook import actions, effects, joining, scaling, scripts
from scheduling.planning.runbook.actions import Action
from scheduling.planning.runbook.retiring import DRAIN_FLAGS, ELSEWHERE, held_by_budgets, waits_for
from scheduling.planning.runbook.walk import Walk
from scheduling.supply.machines import INSTANCE_TYPE


def share_of(group: GroupState) -> Share:
    nodes = list(group.live)
    return Share(Group(group.name, group.label, group.manager), nodes, nodes, [])


class Supply:
    """One pool's. Each step applies the pool with the groups that have been built by then."""

    def __init__(self, walk: Walk, inventory: Inventory, pool: Pool, definition: Object) -> None:
        self.walk, self.inventory, self.pool, self.definition = walk, inventory, pool, definition
        self._built: dict[str, GroupState] = {}

    def _applying(self, group: GroupState) -> Change:
        stated, built = self.definition["spec"], [*(self._built | {group.name: group}).values()]
        left_out = ["existingNodes", "nodeGroups"]
        if all(each.entry for each in built):
            left_out += ["newNodes", "autoscale"]
        spec = {key: value for key, value in stated.items() if key not in left_out}
        grown = [node.name for each in built if not each.entry for node in each.live]
        if grown and not self.pool.built:  # Else they could pass for those that `newNodes` adds.
            spec["existingNodes"] = {"names": grown}
        if entries := [self._entry(each) for each in built if each.entry]:
            spec["nodeGroups"] = entries
        return Apply([{**self.definition, "spec": spec}])

    def _entry(self, group: GroupState) -> Object:
        """It holds what its eksctl, Karpenter or kOps definition says, which is not applied."""
        stated = self.definition["spec"].get("nodeGroups", ())
        entry: Object = next(each for each in stated if each["name"] == group.name)
        if group.entry and group.entry.definition:
            defined = definition_of(self.inventory, group.name)["spec"]
            new = defined.get("newNodes", {})
            labels = new.get("labels", {}) | entry.get("labels", {})
            ranged = {key: defined[key] for key in ("autoscale",) if key in defined}
            entry = new | ranged | entry | {"labels": labels}
        return entry | {"count": group.count}

    def _joining(self, group: GroupState) -> tuple[list[str], int]:
        """The flags that pick the group's further nodes, and how many of them are due."""
        labels, due = dict(self.pool.labels), group.adding
        if group.label and (group.entry or group.live):
            labels = dict([group.label]) if group.live else labels | dict([group.label])
        elif group.entry:  # Nothing names it, so groups of one type are counted together.
            kind = group.shape.instance_type
            labels |= {**group.shape.labels, **({INSTANCE_TYPE: kind} if kind else {})}
        alike = [n for n in self.walk.cluster.state.nodes() if has_labels(n.labels, labels)]
        due += sum(node.new and not node.grown for node in alike)
        old = {node.name: None for node in alike if not node.new}
        if not (group.label and group.label in labels.items()):  # Later steps label these.
            groups = groups_of(self.walk.cluster, self.pool)
            old |= {node.name: None for each in groups for node in each.live}
        return scripts.selecting(labels, old), due

    def _adding(
        self, title: str, group: GroupState, commands: list[str], removal: list[str]
    ) -> Iterator[Action]:
        choice, due = self._joining(group)
        nodes, change = scripts.node_names(choice), self._applying(group)
        cluster = self.walk.cluster
        later = self.walk.simulation.then([change]).cluster
        added = [node for node in later.state.nodes() if cluster.state.find(node.name) is None]
        if joining.joins_by_hand(cluster, group):
            commands = [*commands, *joining.instructions(cluster, group, added)]
        # Whatever a budget lets move only by a restart would hold up the way back as well.
        pods = [pod for old in cluster.nodes_of(self.pool) for pod in cluster.pods_on(old.name)]
        restarts = [
            command
            for name in held_by_budgets(cluster, pods)
            if actions.surges(cluster, workload := cluster.workloads[name])
            for command in actions.restart(workload, "", "").commands
            + actions.wait_for(cluster, name)
        ]
        undo = [
            scripts.on_nodes("cordon", nodes),
            *restarts,
            scripts.drain(
                nodes, [*DRAIN_FLAGS, "--delete-emptydir-data"], waits_for(cluster, pods)
            ),
            scripts.once_empty(nodes, removal),
        ]
        waits = [scripts.wait_for_nodes(choice, due)] if group.adding else []
        yield Action(
            "add nodes", title, commands + waits, undo, [change], self._architectures(added)
        )

    def _architectures(self, added: list[Node]) -> list[str]:
        """From now on any new pod may land there, and not only one that a step moves."""
        cluster, cautions = self.walk.cluster, []
        for arch in sorted({node.labels[ARCH] for node in added if ARCH in node.labels}):
            reach = Reach(cluster, [node for node in added if node.labels.get(ARCH) == arch])
            names = []
            for subject in subjects(cluster):
                pods = cluster.pods.of(subject.id) if subject.workload else ()
                known = effects.architectures(cluster, {p.node or "" for p in pods if p.placed})
                moves = known and arch not in known and not subject.daemon_set
                if moves and reach.rules(subject).allowed.any():
                    names.append(subject.id)
            cautions += [effects.other_architecture(names, arch, "may now run")] * bool(names)
        return cautions

    def create(self, op: CreateGroup, group: GroupState) -> None:
        kind = f" of {op.instance_type}" if op.instance_type else ""
        what = f"{plural(group.adding, 'node')}{kind} as the node group {op.group}"
        if not group.adding:
            what = f"the node group {op.group}{kind}, which grows from zero"
        title = f"Add {what}, born with the pool's label and taint"
        note = "Create the group from the export of the pool, for eksctl, Karpenter or Terraform."
        if group.manager == "kOps":
            note = (
                "Create the group from the export of the pool for kOps (`--as kops`), with `kops "
                "create -f` and `kops update cluster --yes`."
            )
        commands, removal = comment(note).splitlines(), scaling.delete(share_of(group))
        if joining.joins_by_hand(self.walk.cluster, group):
            commands = []
        dumped = self.walk.cluster.input.nodes.nodes
        if group.label and any(group.label in node.labels.items() for node in dumped):
            self.walk.blockers.append(
                f"The cluster has a node group {op.group} already, outside the {self.pool.name} "
                "pool. Give the new group another name."
            )
        self.walk.do([lambda: self._adding(title, group, commands, removal)])
        self._built[group.name] = group

    def is_carved(self, group: GroupState) -> bool:
        """Only then are a group's further nodes born into the pool."""
        nodes = (self.walk.cluster.state.table.node(node.name) for node in group.live)
        return all(self.pool.holds(n) and {*self.pool.taints} <= {*n.taints} for n in nodes)

    def grow(self, op: ResizeGroup, group: GroupState) -> None:
        """The range comes second, since AKS takes no count from a pool that autoscales."""
        share = share_of(group)
        if group.adding:
            title = f"Grow {group.name} from {len(group.live):,} to {plural(group.count, 'node')}"
            commands = [ELSEWHERE, *scaling.grow(share, group.count)]
            removal = scaling.remove(share, len(group.live))
            if not self.walk.blockers and (refusal := scaling.refusal(share, group.count)):
                self.walk.blockers.append(refusal)
            self.walk.do([lambda: self._adding(title, group, commands, removal)])
        self.walk.do_each(set_range(op, group, [] if group.adding else [self._applying(group)]))
        self._built[group.name] = group


def set_range(op: ResizeGroup, group: GroupState, changes: list[Change]) -> Iterator[Action]:
    was, now = op.before.autoscale, op.size.autoscale
    if was != now:
        title = f"Stop {group.name} from autoscaling"
        if now:
            title = f"Let {group.name} have from {now[0]:,} to {plural(now[1], 'node')}"
        commands, undo = (
            [ELSEWHERE, *scaling.limit(share_of(group), group.count, way)] for way in (now, was)
        )
        if not was:
            undo.insert(0, "# If the group had a range, set that again instead.")
        yield Action("resize", title, commands, undo, changes)
