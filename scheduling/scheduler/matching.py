"""Which pods match which queries, found through their labels and never by a scan."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

from scheduling.model.pods import PodTemplate
from scheduling.model.selectors import Labels, PodQuery

# A namespace, a label key and its value. None stands for any.
Anchor = tuple[str | None, str | None, str | None]


class Search(NamedTuple):
    """Pods that match all of some queries."""

    queries: tuple[PodQuery, ...]
    skips_terminating: bool = False


class _Kin(NamedTuple):
    namespace: str
    labels: Labels
    terminating: bool


class Matcher:
    """Numbers searches and kins, and pairs them. A kin is all pods that no selector tells apart.

    It only grows and knows nothing of where pods are, so the forks of a cluster share it.
    """

    def __init__(self, namespace_labels: Mapping[str, Labels]) -> None:
        self.namespace_labels = namespace_labels
        self.searches_of: list[list[int]] = []  # by kin
        self.kins_of: list[list[int]] = []  # by search
        self._kins: list[_Kin] = []
        self._searches: list[Search] = []
        self._kin_ids: dict[tuple[str, frozenset[tuple[str, str]], bool], int] = {}
        self._template_kins: dict[PodTemplate, int] = {}
        self._search_ids: dict[Search, int] = {}
        self._kins_at: defaultdict[Anchor, list[int]] = defaultdict(list)
        self._searches_at: defaultdict[Anchor, list[int]] = defaultdict(list)

    def kin(self, pod: PodTemplate, terminating: bool = False) -> int:
        if terminating:
            return self._kin(_Kin(pod.namespace, pod.labels, True))
        kin = self._template_kins.get(pod)
        if kin is None:
            kin = self._template_kins[pod] = self._kin(_Kin(pod.namespace, pod.labels, False))
        return kin

    def search(self, *queries: PodQuery, skips_terminating: bool = False) -> int:
        search = Search(queries, skips_terminating)
        number = self._search_ids.setdefault(search, len(self._searches))
        if number == len(self._searches):
            self._searches.append(search)
            self.kins_of.append([])
            for anchor in self._anchors(search):
                self._searches_at[anchor].append(number)
                for kin in self._kins_at.get(anchor, ()):
                    self._pair(number, kin)
        return number

    def finds(self, search: int, pod: PodTemplate, terminating: bool = False) -> bool:
        return search in self.searches_of[self.kin(pod, terminating)]

    def _kin(self, kin: _Kin) -> int:
        key = (kin.namespace, frozenset(kin.labels.items()), kin.terminating)
        if key not in self._kin_ids:
            number = self._kin_ids[key] = len(self._kins)
            self._kins.append(kin)
            self.searches_of.append([])
            any_value = dict.fromkeys(kin.labels).items()
            for namespace in (kin.namespace, None):
                for label, value in (*kin.labels.items(), *any_value, (None, None)):
                    self._kins_at[namespace, label, value].append(number)
                    for search in self._searches_at.get((namespace, label, value), ()):
                        self._pair(search, number)
        return self._kin_ids[key]

    def _pair(self, search_id: int, kin_id: int) -> None:
        search, kin = self._searches[search_id], self._kins[kin_id]
        if kin.terminating and search.skips_terminating:
            return
        namespace_labels = {
            **self.namespace_labels.get(kin.namespace, {}),
            "kubernetes.io/metadata.name": kin.namespace,
        }
        if all(q.matches(kin.labels, kin.namespace, namespace_labels) for q in search.queries):
            self.kins_of[search_id].append(kin_id)
            self.searches_of[kin_id].append(search_id)

    def _anchors(self, search: Search) -> list[Anchor]:
        """Anchors of which each matching kin has exactly one: the rarest that the search allows."""
        query = search.queries[0]
        if query.selector is None:
            return []
        namespaces = [None] if query.namespace_selector else dict.fromkeys(query.namespaces)
        choices: list[list[Anchor]] = [
            list(product(namespaces, [r.key], set(r.values) if r.operator == "In" else [None]))
            for r in query.selector.requirements
            if r.operator in ("In", "Exists")
        ]
        return min(
            choices or [[(namespace, None, None) for namespace in namespaces]],
            key=lambda anchors: sum(len(self._kins_at.get(anchor, ())) for anchor in anchors),
        )
