from functools import partial
from typing import Any

from django import forms

from poolplanner.inventory.documents import file_documents
from poolplanner.inventory.forms.doubts import question
from poolplanner.inventory.forms.fields import FilesField, LinesField, TextField
from poolplanner.inventory.layers import Layer
from poolplanner.inventory.models import NAME_LENGTH
from poolplanner.inventory.uploads import (
    PASTE,
    Document,
    OnProgress,
    hand_written,
    read_into,
    split_with_doubts,
)
from scheduling import InputError


class UploadForm(forms.Form):
    """Validating it reads the upload, which sets `documents` and `layer`."""

    files = FilesField(required=False, allow_empty_file=True)  # type: ignore[assignment]
    text = LinesField(
        "apiVersion: apps/v1\nkind: Deployment\n…",
        label="Or paste YAML or JSON",
        rows=5,
        strip=False,  # so that a message's line is the line in the box
    )
    namespace = TextField("default", help_text="For objects that name none.")

    documents: list[Document]
    layer: Layer

    def __init__(
        self, *arguments: Any, on_progress: OnProgress | None = None, **options: Any
    ) -> None:
        super().__init__(*arguments, **options)
        self._on_progress = on_progress

    def clean(self) -> None:
        if self.errors:
            return
        self.documents = file_documents(self.cleaned_data["files"])
        if self.cleaned_data["text"].strip():
            self.documents.append(Document(PASTE, self.cleaned_data["text"].encode()))
        if not self.documents:
            raise forms.ValidationError("Choose a file, or paste some manifests.")
        namespace = self.cleaned_data["namespace"] or None
        finish = partial(split_with_doubts, hand_written(self.documents))
        try:
            self.layer, doubts = read_into(finish, self.documents, namespace, self._on_progress)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        question(self, doubts)


class NamedUploadForm(UploadForm):
    name = TextField(max_length=NAME_LENGTH, help_text="If empty, that of the first file.")
