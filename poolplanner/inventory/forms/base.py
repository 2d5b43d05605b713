"""The two ways to edit one object: field by field, or as YAML."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from django import forms

from poolplanner.inventory.forms import doubts
from poolplanner.inventory.forms.bindings import Binding
from poolplanner.inventory.forms.fields import LinesField
from poolplanner.inventory.layers import only_part
from scheduling import InputError
from scheduling.api.objects import Manifest, Object, read_text, sanitize, to_yaml

Rows = list[list[str]]


class ManifestForm(forms.Form):
    """It writes only the fields that were changed, so the rest of the object stays as it was."""

    part_type: ClassVar[str]
    sections: ClassVar[dict[str, Rows]]
    result: Manifest  # once the form is valid

    def __init__(self, manifest: Object | None, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(data, label_suffix="")
        self.is_new = manifest is None
        self.manifest = self.blank() if manifest is None else manifest
        self.initial = {name: each.read(self.manifest) for name, each in self.bindings().items()}

    def blank(self) -> Object:
        """The object that a new part starts from."""
        raise NotImplementedError

    def bindings(self) -> dict[str, Binding]:
        """By field name, in the order that they are written."""
        raise NotImplementedError

    def drafted(self) -> Object:
        """The copy that the fields write in."""
        return copy.deepcopy(dict(self.manifest))

    def complete(self, draft: Object) -> None:
        """Add or check what depends on several fields. Raises ValueError."""

    def layout(self) -> Iterator[tuple[str, list[list[forms.BoundField]]]]:
        for title, rows in self.sections.items():
            shown = ([self[name] for name in row if name in self.fields] for row in rows)
            yield title, list(filter(None, shown))

    def clean(self) -> None:
        draft = self.drafted()
        for name, binding in self.bindings().items():
            if name in self.changed_data and name in self.cleaned_data:
                try:
                    binding.write(draft, self.cleaned_data[name])
                except ValueError as error:
                    self.add_error(name, str(error))
        if not self.errors:
            try:
                self.complete(draft)
                self.result = only_part(sanitize([draft]), self.part_type)
            except (InputError, ValueError) as error:
                raise forms.ValidationError(str(error)) from None


class YamlForm(forms.Form):
    text = LinesField(label="YAML", rows=28, required=True, strip=False)
    result: Manifest  # once the form is valid

    def __init__(self, part_type: str, manifest: Object, data: Mapping[str, Any] | None) -> None:
        super().__init__(data, initial={"text": to_yaml([manifest])}, label_suffix="")
        self.part_type, self._before = part_type, manifest

    def refuse(self, cause: str) -> None:
        self.add_error("text", cause)

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        try:
            self.result = only_part(read_text(text, "edited YAML"), self.part_type)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return text

    def clean(self) -> None:
        if not self.errors:
            before = sanitize([dict(self._before)] if self._before else [])
            doubts.question(self, doubts.new_in([self.result], before))
