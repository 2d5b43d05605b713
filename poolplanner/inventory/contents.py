"""What the row of one object holds: its manifest, if the plan writes it whole, and its Patches.

Nothing here imports Django.
"""

import zlib
from collections.abc import Iterable
from functools import reduce

from scheduling.api.objects import (
    PATCH_TARGETS,
    Manifest,
    Object,
    Ref,
    as_applied,
    identity,
    kind_name,
    own_object,
    patch_between,
    patch_without,
    patched,
    sanitize,
    with_whole_pools,
)


def is_patch(obj: Object) -> bool:
    return kind_name(obj) == "Patch"


def subject_of(obj: Object) -> str:
    """The object that this states or patches. Karpenter's NodePool is told from ours."""
    if is_patch(obj):
        return str(obj["spec"]["target"])
    return str((kind_name(obj) or obj["kind"]) + identity(obj).removeprefix(obj["kind"]))


def by_subject(objects: Iterable[Manifest]) -> dict[str, list[Manifest]]:
    grouped: dict[str, list[Manifest]] = {}
    for obj in objects:
        grouped.setdefault(subject_of(obj), []).append(obj)
    return grouped


def can_be_patched(obj: Object) -> bool:
    """Whether its row keeps Patches. A pool's keeps the whole NodePool that they make."""
    return kind_name(obj) in PATCH_TARGETS and obj["kind"] != "NodePool"


def folded(contents: list[Manifest]) -> list[Manifest]:
    """A pool's contents with its Patches made. Those of any other object stay as they are."""
    if patches_in(contents) and (written := written_in(contents)) and not can_be_patched(written):
        return [obj for obj in with_whole_pools(contents) if not is_patch(obj)][-1:]
    return contents


def written_in(contents: Iterable[Manifest]) -> Manifest | None:
    return next((obj for obj in reversed([*contents]) if not is_patch(obj)), None)


def patches_in(contents: Iterable[Manifest]) -> list[Manifest]:
    return [obj for obj in contents if is_patch(obj)]


def bare(subject: str) -> Manifest:
    """Stands for the target of a Patch that no snapshot has."""
    kind, namespace, name = Ref.parse(subject)
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    header = {"apiVersion": PATCH_TARGETS[kind].api_version, "kind": kind, "metadata": metadata}
    return Manifest(header, None)


def with_patches(base: Object, patches: Iterable[Object]) -> Manifest:
    return Manifest(reduce(patched, patches, as_applied(base)), None)


def patches_between(old: Object, new: Object) -> list[Manifest]:
    """One Patch, or none if they are the same."""
    patch = patch_between(old, new)
    return list(sanitize([patch])) if patch else []


def idle_patch(subject: str) -> Manifest:
    name = f"unchanged-{zlib.crc32(subject.encode()):08x}"
    return sanitize([own_object("Patch", name, {"target": subject})])[0]


def yielding_to(patches: Iterable[Manifest], old: Object, new: Object) -> list[Manifest]:
    """The patches, less the fields in which the two versions differ."""
    edit = patch_between(old, new)
    if edit is None:
        return list(patches)
    fields = [edit["spec"].get(way, {}) for way in ("set", "remove")]
    return list(sanitize(filter(None, (patch_without(patch, *fields) for patch in patches))))


def edited(contents: list[Manifest], imported: Manifest, new: Manifest) -> list[Manifest]:
    """Contents that give `new`. A field that is set back to the imported value follows it again."""
    written, patches = written_in(contents), patches_in(contents)
    if written and not patches:
        return [*contents[:-1], new]
    base = written or imported
    current = with_patches(base, patches)
    kept = yielding_to(patches, current, new)
    if written:
        base = sanitize([dict(with_patches(written, patches_between(current, new)))])[0]
    last = patches_between(with_patches(base, kept), new)
    return reduce(including, last, [base, *kept] if written else kept)


def including(contents: list[Manifest], patch: Manifest) -> list[Manifest]:
    return [*(obj for obj in contents if identity(obj) != identity(patch)), patch]
