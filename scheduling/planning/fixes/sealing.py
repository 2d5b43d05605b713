"""Edits that may cure a pool's findings. A rerun decides which of them do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from scheduling.cluster.pools import chosen
from scheduling.manifests.pools import stated
from scheduling.model.findings import listing
from scheduling.model.groups import group_of, is_hardware_label, lasting_taints
from scheduling.model.nodes import Node
from scheduling.model.pools import Pool, name_from
from scheduling.model.refs import Ref
from scheduling.model.selectors import Selector
from scheduling.model.source import Object
from scheduling.model.taints import NO_SCHEDULE, Taint, untolerated
from scheduling.planning.fixes import specs
from scheduling.planning.fixes.edits import Edit, Editor, SpecChange, kubectl
from scheduling.planning.fixes.fencing_groups import fencing
from scheduling.planning.isolation import fences
from scheduling.planning.isolation.causes import admission_tolerates, labels_of
from scheduling.planning.isolation.reach import Subject, custom_subjects, subjects

Edits = Iterator[Edit | None]


def _selects(selector: Selector, pool: Pool) -> bool:
    return {*Selector.of(pool.labels).requirements} <= {*selector.requirements}


class Sealing:
    def __init__(self, editor: Editor, pool: Pool) -> None:
        self.editor, self.pool, self.cluster = editor, pool, editor.cluster
        self.nodes = self.cluster.state.nodes()
        self.own = [node for node in self.nodes if pool.holds(node)]
        self.fence = pool.fence
        self.subjects = {subject.id: subject for subject in subjects(self.cluster)}

    def edits(self, code: str, subject: str) -> Edits:
        match code:
            case "pool-leak-in":
                return self.leak_in(subject)
            case "pool-leak-out":
                return self.leak_out(subject)
            case "pool-locked-out":
                return self.locked_out(subject)
            case "pool-broken-fence" if Ref.parse(subject).kind == "NodePool":
                return fencing(self.editor, self.pool, Ref.parse(subject).name)
            case "pool-broken-fence":
                return self.broken_fence(Ref.parse(subject).name)
        return self.fence_it()

    def leak_in(self, subject: str) -> Edits:
        editor, pool = self.editor, self.pool
        yield from self.fence_it()
        found = self.subjects.get(subject)
        if found and self.fence and all(self._admission_tolerates(t, found) for t in self.fence):
            own = Taint(*next(iter(pool.labels.items())), NO_SCHEDULE)
            if is_hardware_label(own.key):
                own = Taint("dedicated", name_from(pool.name, 63), NO_SCHEDULE)
            yield from self._add_taint(own, editor.pool_field(pool, "taints", []))
        if unfenced := fences.unfenced(pool, self.own):
            yield self._taint(unfenced)
        fenced = [*pool.taints, *self._barred(subject)]
        taints = [t for node in self.nodes for t in lasting_taints(node)]
        taints += (t for each in self.cluster.pools.karpenter.values() for t in each.taints)
        others = dict.fromkeys(taint for taint in taints if taint not in fenced)
        title = f"Narrow the tolerations of {subject} so that they leave out {self._taints}"
        narrow = editor.pods(title, subject, specs.not_tolerating(self.fence, others))
        yield self._with_agent_caution(subject, narrow)
        yield editor.pods(f"Remove the nodeName of {subject}", subject, specs.without("nodeName"))
        yield from self._move(subject, out=True)
        yield self._avoid(subject)
        yield self._list(subject, "guests", [{"kind": "DaemonSet"}])

    def leak_out(self, subject: str) -> Edits:
        editor, pool = self.editor, self.pool
        found = self.subjects.get(subject)
        terms = found.template.required_nodes or () if found else ()
        if found and found.daemon_set:
            yield self._as_guest(found)
        outside = [node for node in self.nodes if not pool.holds(node)]
        narrow = [
            i for i, t in enumerate(terms) if not any(t.labels.matches(n.labels) for n in outside)
        ]
        if len(narrow) == len(terms):  # The node outside is one that is yet to be launched.
            narrow = [i for i, t in enumerate(terms) if _selects(t.labels, pool)]
        if narrow:
            title = f"Drop the node affinity terms of {subject} that match outside the pool"
            yield editor.pods(title, subject, specs.keeping_terms(narrow))
        yield from self._move(subject, out=False)
        yield self._enter(subject, specs.without("nodeName"))

    def locked_out(self, subject: str) -> Edits:
        editor, found = self.editor, self.subjects.get(subject)
        taints = dict.fromkeys([*self.fence, *(t for n in self.own[:1] for t in lasting_taints(n))])
        hard = self._with_entered_pools(subject, [taint for taint in taints if taint.hard])
        title = f"Let {subject} tolerate {listing(list(map(str, hard)))}"
        yield editor.pods(title, subject, specs.tolerating(hard))
        if found is None:
            return
        if found.daemon_set and not self.pool.is_member(subject, found.template.labels):
            yield self._avoid(subject)
            yield self._without_guest(found)
            return
        wanted = {r.key: r.values[0] for r in found.template.node_selector.requirements}
        lacking = {
            k: v for k, v in wanted.items() if not any(n.labels.get(k) == v for n in self.own)
        }
        if self.own and lacking and not lacking.keys() & self.pool.labels.keys():
            pairs = [f"{key}={value}" for key, value in lacking.items()]
            title = f"Label the pool's nodes with {listing(pairs)}"
            yield editor.nodes(title, [node.name for node in self.own], "label", pairs)
        yield self._enter(subject, specs.not_selecting(lacking), specs.without("nodeName"))
        yield self._enter(subject, specs.keeping_terms([]))

    def broken_fence(self, name: str) -> Edits:
        editor, pool, pools = self.editor, self.pool, list(self.cluster.pools.values())
        node = [node for node in self.nodes if node.name == name]
        labels = [f"{key}={value}" for key, value in pool.labels.items()]
        removals = [f"{key}-" for key in pool.labels]
        untainting = [f"{taint.key}:{taint.effect}-" for taint in pool.taints]
        if fences.unfenced(pool, node):
            yield self._taint(node)
        if fences.stray(pool, pools, node, self.cluster.catalog.provider):
            yield editor.nodes(f"Label {name} with {labels_of(pool)}", [name], "label", labels)
            edit = editor.nodes(f"Remove {self._taints} from {name}", [name], "taint", untainting)
            yield replace(edit, caution=f"This opens {name} to workloads that its taint keeps out.")
        else:
            title = f"Take {name} out of the {pool.name} pool by removing its label"
            edit = editor.nodes(title, [name], "label", removals)
            yield replace(edit, caution=f"The {pool.name} pool loses a node.")

    def fence_it(self) -> Edits:
        """Give a pool that has no hard taint one, alone and with the tolerations that it needs."""
        if self.fence:
            return
        pool = self.pool
        soft = [taint._replace(effect=NO_SCHEDULE) for taint in pool.taints]
        taint = (soft or [Taint(*next(iter(pool.labels.items())), NO_SCHEDULE)])[0]
        yield from self._add_taint(taint, [])

    def _with_entered_pools(self, subject: str, taints: list[Taint]) -> list[Taint]:
        """A patch restarts a DaemonSet's pods, so it must also tolerate the pools they are in."""
        found = self.subjects.get(subject)
        if found is None or not found.daemon_set:
            return taints
        names = {pod.node for pod in self.cluster.pods.of(subject) if pod.placed}
        entered = (
            taint
            for pool in self.cluster.pools.values()
            if pool.welcomes(subject, found.template.labels)
            and any(node.name in names and pool.holds(node) for node in self.nodes)
            for taint in untolerated(pool.fence, found.template.tolerations)
        )
        return list(dict.fromkeys([*taints, *entered]))

    def _admission_tolerates(self, taint: Taint, subject: Subject) -> bool:
        """Whether admission adds the toleration, so that removing it would have no effect."""
        given = (rule.taint for rule in self.cluster.catalog.provider.taints if rule.tolerated)
        return taint in given or admission_tolerates(self.cluster, taint, subject.template)

    def _add_taint(self, taint: Taint, kept: list[object]) -> Edits:
        pool = self.pool
        fields: Object = {"taints": [*kept, str(taint)]}
        names = [node.name for node in self.own if not node.new]
        if {*names} - {node.name for node in chosen(self.cluster, pool.existing)}:
            fields["existingNodes"] = {"names": names}
        edit = self.editor.pool(f"Give the {pool.name} pool the taint {taint}", pool, **fields)
        if edit is None:
            return
        commands = [kubectl("taint", "nodes", "-l", labels_of(pool), str(taint))] if names else []
        if not names or any(group_of(node).manager for node in self.own):
            commands.append("# Add the taint to the group's definition, so that new nodes have it.")
        edit = replace(edit, commands=commands)
        welcome = [s.id for s in self.subjects.values() if pool.welcomes(s.id, s.template.labels)]
        permits = [
            self.editor.pods(
                "", subject, specs.tolerating(self._with_entered_pools(subject, [taint]))
            )
            for subject in welcome
        ]
        if needed := list(filter(None, permits)):
            yield Edit(
                f"{edit.title}, and its members and guests the toleration",
                [obj for part in (*needed, edit) for obj in part.objects],
                [patch for part in needed for patch in part.patches],
                [command for part in (*needed, edit) for command in part.commands],
            )
        yield edit

    @property
    def _taints(self) -> str:
        return listing(list(map(str, self.pool.taints)))

    def _barred(self, subject: str) -> list[Taint]:
        """The taints of pools that do not welcome it, which no fix should have it tolerate."""
        found = self.subjects.get(subject)
        who, pools = (subject, found.template.labels if found else {}), self.cluster.pools.values()
        welcome = {t for p in pools if p.welcomes(*who) for t in p.taints}
        return [t for p in pools for t in p.taints if t not in welcome]

    def _as_guest(self, agent: Subject) -> Edit | None:
        """A DaemonSet that is a member only by its namespace or labels is meant for every node."""
        if not self.pool.is_guest(agent.id, agent.template.labels):
            return None
        entries: list[Object] = []
        for entry in self.pool.members:
            fields = stated(**entry._asdict())
            if not entry.includes(agent.id, agent.template.labels):
                entries.append(fields)
            elif entry.kind or entry.name:
                return None
            else:
                others = (s for s in self.subjects.values() if not s.daemon_set)
                ids = (s.id for s in others if entry.includes(s.id, s.template.labels))
                kinds = sorted({Ref.parse(each).kind for each in ids})
                entries += [fields | {"kind": kind} for kind in kinds]
        title = (
            f"List the members of the {self.pool.name} pool by kind, "
            f"so that {agent.id} is a guest and keeps its nodes"
        )
        return self.editor.pool(title, self.pool, members=entries) if entries else None

    def _without_guest(self, agent: Subject) -> Edit | None:
        """An entry that includes it gives way to one for each other workload that it includes."""
        hosts = {pod.node for pod in self.cluster.pods.of(agent.id)}
        if self._nodes_need(agent) or any(node.name in hosts for node in self.own):
            return None
        entries: list[Object] = []
        for entry in self.pool.guests:
            if not entry.includes(agent.id, agent.template.labels):
                entries.append(stated(**entry._asdict()))
                continue
            for other in (*self.subjects.values(), *custom_subjects(self.cluster)):
                listed = Ref.parse(other.id).with_cron_job[0]._asdict()
                is_other = other.id != agent.id and listed not in entries
                if is_other and entry.includes(other.id, other.template.labels):
                    entries.append(listed)
        name = self.pool.name
        title = f"Take {agent.id} out of the guests of the {name} pool"
        caution = (
            f"Nothing changes in the cluster: the nodes of the {name} pool go without this agent, "
            "and without the logs, metrics or checks that it gives. The other guests are then "
            "listed by name, so a DaemonSet that comes later is a stranger until you list it."
        )
        edit = self.editor.pool(title, self.pool, guests=entries)
        return edit and replace(edit, caution=caution)

    def _nodes_need(self, agent: Subject) -> bool:
        """Whether it may give a node its network, its volumes or its devices."""
        known = any(agent.id in names for names in self.cluster.agents.values())
        on_host = agent.workload and agent.workload.spec.get("hostNetwork")
        return bool(known or on_host or agent.template.critical)

    def _taint(self, nodes: list[Node]) -> Edit:
        names = [node.name for node in nodes]
        title = f"Taint {listing(names)} with {self._taints}"
        return self.editor.nodes(title, names, "taint", map(str, self.pool.taints))

    def _enter(self, subject: str, *first: SpecChange) -> Edit | None:
        changes = (*first, specs.selecting(self.pool.labels), specs.tolerating(self.fence))
        edit = self.editor.pods(f"Pin {subject} to {labels_of(self.pool)}", subject, *changes)
        if edit is None:
            return None
        touched = str([each.merge for each in edit.patches])
        fields = [
            f for f in ("nodeSelector", "tolerations", "affinity", "nodeName") if f in touched
        ]
        return replace(edit, title=f"{edit.title}, through its {listing(fields, 4)}")

    def _avoid(self, subject: str) -> Edit | None:
        key, value = next(iter(self.pool.labels.items()))
        title = f"Keep {subject} off {key}={value} by its node affinity"
        edit = self.editor.pods(title, subject, specs.avoiding(key, value))
        return self._with_agent_caution(subject, edit)

    def _with_agent_caution(self, subject: str, edit: Edit | None) -> Edit | None:
        """A DaemonSet with no pod in the pool yet shows no loss in a rerun, so add a caution."""
        if edit is None or Ref.parse(subject).kind != "DaemonSet":
            return edit
        return replace(edit, caution=f"The nodes of the {self.pool.name} pool may need this agent.")

    def _move(self, subject: str, *, out: bool) -> Edits:
        inside = {node.name for node in self.own}
        pods = (pod for pod in self.cluster.pods.values() if pod.placed and pod.subject == subject)
        if any((pod.node in inside) == out for pod in pods):
            direction = "out of" if out else "into"
            edit = self.editor.restart(subject)
            yield edit and replace(edit, title=f"{edit.title} to move it {direction} the pool")

    def _list(self, subject: str, field: str, default: list[Object]) -> Edit | None:
        kind, namespace, name = Ref.parse(subject)
        entries = self.editor.pool_field(self.pool, field, default)
        entry = {"kind": kind, "namespace": namespace, "name": name}
        title = f"List {subject} among the {field} of the {self.pool.name} pool"
        edit = self.editor.pool(title, self.pool, **{field: [*entries, entry]})
        caution = "This changes what the pool promises, and nothing in the cluster."
        return edit and replace(edit, caution=caution)
