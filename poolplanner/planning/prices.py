"""The user's prices, which a scenario keeps in its ClusterSettings."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.db import transaction

from poolplanner.inventory.forms.fields import LinesField
from poolplanner.inventory.layers import only_part
from poolplanner.inventory.models import Part
from poolplanner.scenarios import services
from poolplanner.scenarios.models import Run, Scenario
from scheduling import InputError
from scheduling.api.objects import (
    PRICE_FIELDS,
    Manifest,
    Object,
    own_object,
    read_price_file,
    read_prices,
    sanitize,
)


def _settings(spec: Object, name: str) -> Manifest:
    return only_part(sanitize([own_object("ClusterSettings", name, spec)]), "clustersetting")


def _spec(part: Part) -> Object:
    return part.manifest.get("spec") or {}


def _holders(scenario: Scenario) -> list[Part]:
    return [part for part in scenario.clustersettings.all() if _spec(part).keys() & PRICE_FIELDS]


def _joined(specs: Iterable[Object]) -> Object:
    """Later prices stand over earlier ones."""
    joined: Object = {}
    for spec in specs:
        for field in filter(spec.get, PRICE_FIELDS):
            stated = spec[field]
            joined[field] = stated if field == "currency" else joined.get(field, {}) | stated
    return joined


def prices_of(scenario: Scenario) -> Object:
    """The `PRICE_FIELDS` that its settings state."""
    return _joined(map(_spec, _holders(scenario)))


@transaction.atomic
def save_prices(scenario: Scenario, prices: Object) -> Run:
    """These become the scenario's only prices. A run never changes, so a new one has them."""
    for part in _holders(services.locked(scenario)):
        spec = {key: value for key, value in _spec(part).items() if key not in PRICE_FIELDS}
        services.change_part(part, _settings(spec, part.name))
    if named := scenario.clustersettings.filter(name="prices").first():
        services.change_part(named, _settings(_spec(named) | prices, "prices"))
    else:
        services.add_part(scenario, _settings(prices, "prices"))
    return services.start_run(scenario)


class PricesForm(forms.Form):
    prices = LinesField(
        "instance type, price",
        rows=8,
        label="Prices by the hour",
        help_text="An instance type, node or group and its price on each line. "
        "End a spot price with “, spot”.",
    )
    currency = forms.RegexField(
        "^[A-Za-z]{3}$",
        required=False,
        strip=True,
        help_text="US dollars, unless you or the file name another. "
        "In any other currency, only your own prices are used.",
        error_messages={"invalid": "Give a code of three letters, such as EUR."},
        widget=forms.TextInput({"placeholder": "USD"}),
    )
    file = forms.FileField(
        required=False,
        label="Add those of a CSV file",
        help_text="Two columns, or more under headings that name the type and the hourly price.",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
    )
    result: Object  # once the form is valid

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None, files: Any) -> None:
        saved = prices_of(scenario)
        typed = "\n".join(
            f"{name}, {price}{ending}"
            for field, ending in (("prices", ""), ("spotPrices", ", spot"))
            for name, price in saved.get(field, {}).items()
        )
        initial = {"prices": typed, "currency": saved.get("currency")}
        super().__init__(data, files or None, initial=initial, label_suffix="")

    def clean(self) -> None:
        typed, file = self.cleaned_data.get("prices"), self.cleaned_data.get("file")
        specs: list[Object] = [{"currency": self.cleaned_data.get("currency", "").upper()}]
        try:
            specs += [read_prices(typed)] if typed else []
            specs += [read_price_file(file, file.name)] if file else []
            self.result = _joined(specs)
            _settings(self.result, "prices")
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        if len(named := sorted({spec["currency"] for spec in specs if spec.get("currency")})) > 1:
            raise forms.ValidationError(f"These prices are in {' and '.join(named)}: keep one.")
