"""A form carries what it was opened on, so that its edit can be joined with those made since."""

from typing import Any

from django.core import signing
from django.http import HttpRequest

from poolplanner.accounts.once import form_of
from poolplanner.accounts.versions import fingerprint
from poolplanner.common.columns import packed, unpacked
from poolplanner.inventory.layers import only_part, part_type
from poolplanner.inventory.merging import Path, changed_fields, merge
from poolplanner.inventory.models import Cluster
from poolplanner.scenarios import history
from poolplanner.scenarios.models import Edit, SavedForm, Scenario
from scheduling.api.objects import Manifest, sanitize


class Opened:
    """For `inventory/_seen.html`. `current` is the thing as it stands, or None if there is none.

    A refused form keeps its `base` and gets the new `version`. Sent again, it wins in the fields
    that conflict, and in no others. One that is sent again after Back goes on from its own save.
    """

    def __init__(
        self, request: HttpRequest, owner: Scenario | Cluster, subject: str, current: Any
    ) -> None:
        self._owner, self._current = owner, current
        # A cluster's edits are in the history of each of its scenarios.
        self._scenario = scenario = owner.scenarios.last() if isinstance(owner, Cluster) else owner
        self.version: str = request.POST.get("seen", fingerprint(current))
        self._moved = self.version != fingerprint(current)
        carried = _carried(request, owner)
        self._is_known = carried is not None or not self._moved
        latest = (scenario and scenario.edits.values_list("id", flat=True).first()) or 0
        self._subject, self._since, self.content = carried or (subject, latest, current)
        self._receipt = getattr(request, "receipt", None)
        self._saved = None if current is None else saved_before(request, owner, request.path)
        self.stale, self.fields, self.edits = False, list[str](), list[Edit]()

    @property
    def base(self) -> str:
        carried = [self._subject, self._since, self.content, self._saved]
        return signing.dumps(carried, salt=_salt(self._owner), compress=True)

    def joined(self, mine: Any) -> Any:
        """The form's result with the edits of others. It is not to be saved if `stale` is set."""
        merged, conflicts = merge(self._saved or self.content, mine, self._current)
        if not self._is_known or (self._current is None and self.content is not None):
            merged, conflicts = mine, [()]
        if conflicts and self._moved:
            self._refuse(conflicts)
        elif self._receipt:
            saved = {"scenario": self._scenario, "content": packed(mine)}
            SavedForm.objects.update_or_create(saved, receipt=self._receipt)
        return merged

    def refusal(self) -> str | None:
        """For a removal, with which any edit since conflicts."""
        if not self._moved:
            return None
        self._refuse(changed_fields(self.content, self._current))
        said = "; ".join(
            f"{edit}{f', by {edit.author}' * bool(edit.author)}" for edit in self.edits
        )
        return (
            f"Nothing was removed, as it has changed since you opened it{f': {said}' * bool(said)}."
        )

    def _refuse(self, conflicts: list[Path]) -> None:
        self.stale, self.version = True, fingerprint(self._current)
        self.fields = [".".join(path) for path in conflicts if path]
        if self._scenario:
            self.edits = history.conflicting(self._scenario, self._subject, conflicts, self._since)


def joined_manifest(seen: Opened, mine: Manifest) -> Manifest:
    """Raises InputError if the edits together make an object that is not valid."""
    merged = seen.joined(mine)
    if seen.stale or merged == mine:
        return mine
    return only_part(sanitize([dict(merged)]), str(part_type(mine)))


def subject_opened(request: HttpRequest, scenario: Scenario) -> str | None:
    """What a form that comes back is about, even if its address leads nowhere any more."""
    carried = _carried(request, scenario)
    return carried[0] if carried else None


def saved_before(request: HttpRequest, owner: Scenario | Cluster, action: str) -> Any:
    """What this showing of a form has saved already, or the one that was handed back as it."""
    if request.method != "POST":
        return None
    own = SavedForm.objects.filter(receipt__form=form_of(request, action))
    if saved := own.exclude(receipt__status=None).first():
        return unpacked(saved.content)
    return next(iter(_base(request, owner)[3:]), None)


def _carried(request: HttpRequest, owner: Scenario | Cluster) -> tuple[str, int, Any] | None:
    base = _base(request, owner)
    return (base[0], base[1], base[2]) if base else None


def _base(request: HttpRequest, owner: Scenario | Cluster) -> list[Any]:
    try:
        return list(signing.loads(request.POST.get("base", ""), salt=_salt(owner)))
    except signing.BadSignature:
        return []


def _salt(owner: Scenario | Cluster) -> str:
    return f"opened {owner.id}"
