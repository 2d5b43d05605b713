"""Typed text with a likely slip is handed back, since saving it would drop the slip's value."""

import hashlib
from collections.abc import Iterable

from django import forms

from scheduling import InputError
from scheduling.api.objects import Manifest, doubts


def new_in(edited: Iterable[Manifest], before: Iterable[Manifest]) -> list[InputError]:
    known = {each.cause for each in doubts(before)}
    return [each for each in doubts(edited) if each.cause not in known]


def question(form: forms.Form, found: list[InputError], field: str = "text") -> None:
    """Refuses the field, unless the box that accepts these very doubts was ticked."""
    these = hashlib.sha256(ascii([each.cause for each in found]).encode()).hexdigest()[:16]
    if not found or form.data.get("as_typed") == these:
        return
    form.add_error(field, forms.ValidationError(list(map(str, found))))
    form[field].doubts = these  # type: ignore[attr-defined]  # for `inventory/_errors.html`
