"""Services, whose selectors the default topology spread uses."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from scheduling.model.pods import PodTemplate
from scheduling.model.pools import has_labels
from scheduling.model.selectors import EVERYTHING, Labels, Selector


class Services:
    def __init__(self, selectors: Iterable[tuple[str, Labels]] = ()) -> None:
        """Takes each Service's namespace and selector, and files it under its rarest label."""
        stated = [(namespace, labels) for namespace, labels in selectors if labels]
        uses = Counter(
            (namespace, label) for namespace, labels in stated for label in labels.items()
        )
        self._by_label: defaultdict[tuple[str, tuple[str, str]], list[Labels]] = defaultdict(list)
        for namespace, labels in stated:
            keys = [(namespace, label) for label in labels.items()]
            self._by_label[min(keys, key=uses.__getitem__)].append(labels)

    def default_selector(self, pod: PodTemplate) -> Selector:
        """What the pod's Services and its controller all select."""
        if not self._by_label:
            return pod.owner_selector or EVERYTHING
        merged: dict[str, str] = {}
        for label in pod.labels.items():
            for labels in self._by_label.get((pod.namespace, label), ()):
                if has_labels(pod.labels, labels):
                    merged.update(labels)
        selector = Selector.of(merged)
        return selector & pod.owner_selector if pod.owner_selector else selector
