"""What pools and changes name that the cluster lacks, as after a new snapshot."""

from collections.abc import Callable, Iterator

from scheduling.cluster import changes
from scheduling.cluster.pools import chosen
from scheduling.manifests.changes import parse_changes
from scheduling.model.errors import InputError
from scheduling.model.findings import listing
from scheduling.model.source import Object
from scheduling.planning.isolation.near_matches import nearest_match
from scheduling.planning.isolation.reach import custom_subjects, subjects
from scheduling.simulation import Simulation


def _unmatched(kind: str, subject: str, message: str) -> Object:
    return {"kind": kind, "subject": subject, "message": message}


def unmatched_in_pools(
    settled: Simulation, show_member: Callable[[Object], str]
) -> Iterator[Object]:
    cluster = settled.cluster
    found = (*subjects(cluster), *custom_subjects(cluster))
    workloads = [(each.id, each.template.labels) for each in found]
    for name, pool in cluster.pools.items():
        if gone := [node for node in pool.existing.names if cluster.state.find(node) is None]:
            message = f"It takes nodes that are not there: {listing(gone, 10)}."
            yield _unmatched("nodes", name, message)
        elif pool.existing.labels and not chosen(cluster, pool.existing):
            yield _unmatched("nodes", name, f"It takes {pool.existing}, and there are none.")
        if pool.new and pool.new.like and cluster.state.find(pool.new.like) is None:
            message = f"Its new nodes are like {pool.new.like}, which is not there."
            yield _unmatched("nodes", name, message)
        for member in pool.members:
            if not any(member.includes(*workload) for workload in workloads):
                line = show_member({key: each for key, each in member._asdict().items() if each})
                message = f"No workload matches its member “{line}”."
                if close := nearest_match(member, found):
                    message += f" The nearest is {close}."
                yield _unmatched("members", name, message)


def unmatched_in_changes(settled: Simulation) -> Iterator[Object]:
    """A run stops at the first such change. Here each is passed over, to find them all."""
    lists = settled.inventory.of("Scenario")
    planned = [change for each in lists for change in parse_changes(each)]
    for number, change in enumerate(planned, 1):
        try:
            changes.make(settled.cluster, change)
        except InputError as error:
            yield _unmatched("change", str(number), error.cause[:1].upper() + error.cause[1:])
