"""Profiles: which plugins run for a scheduler name, in what order and with what weight."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from scheduling.model.pods import DEFAULT_SCHEDULER
from scheduling.model.source import Object
from scheduling.scheduler.custom import Installed, find_installed
from scheduling.scheduler.framework import Plugin
from scheduling.scheduler.plugins import DEFAULTS

_IN_TREE = {plugin.__name__: plugin for plugin in DEFAULTS}
_POINTS = ("preEnqueue", "queueSort", "preFilter", "filter", "postFilter", "score", "bind")
# Upstream, these fail at a point unless they have also run at the step before it.
_TOPOLOGICAL = ("PodTopologySpread", "InterPodAffinity")
_PREPARED = {
    ("filter", "preFilter"): (
        "NodePorts",
        "NodeResourcesFit",
        "VolumeRestrictions",
        "VolumeBinding",
        *_TOPOLOGICAL,
    ),
    ("score", "preScore"): ("TaintToleration", *_TOPOLOGICAL),
}
STRATEGIES = {"spread": "LeastAllocated", "pack": "MostAllocated"}


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    pre_filters: tuple[Plugin, ...]
    filters: tuple[Plugin, ...]
    scores: tuple[tuple[Plugin, int], ...]
    post_filters: tuple[str, ...]
    honours_gates: bool
    unknown: tuple[str, ...]  # plugins that it enables, and that are not installed here
    unprepared: tuple[str, ...] = ()  # plugins that run without a step that they cannot do without
    reads_state: bool = False  # a user's plugin must see each replica on its node before the next


def parse_profiles(configuration: Object, scoring: str | None = None) -> dict[str, Profile]:
    """Raises ValueError for a KubeSchedulerConfiguration that kube-scheduler would refuse."""
    stated = configuration.get("profiles") or [{}]
    profiles: dict[str, Profile] = {}
    for entry in stated:
        name = entry.get("schedulerName", DEFAULT_SCHEDULER if len(stated) == 1 else "")
        if not name or name in profiles:
            raise ValueError("each of several profiles needs a schedulerName of its own")
        try:
            profiles[name] = parse_profile(name, entry, scoring)
        except ValueError as error:
            raise ValueError(f"the profile {name}: {error}") from None
    return profiles


def parse_profile(name: str, profile: Object, scoring: str | None = None) -> Profile:
    points = profile.get("plugins", {})
    for point in filter(None, points.values()):
        for plugin_name, times in Counter(e.get("name") for e in point.get("enabled", ())).items():
            if times > 1:
                raise ValueError(f"{plugin_name} is enabled twice at one extension point")
    everywhere = _multi_point(points.get("multiPoint", {}))
    named = [*everywhere, *(n for point in points.values() if point for n in _enabled(point))]
    args = _arguments(profile, scoring)
    plugins = {n: plugin for n in dict.fromkeys(named) if (plugin := _make(n, args.get(n, {})))}
    at = {
        point: list(_at_point(point, points.get(point, {}), everywhere, plugins))
        for point in _POINTS
    }
    unknown = tuple(n for n in dict.fromkeys(named) if n not in plugins)
    if not unknown and not (at["queueSort"] and at["bind"]):
        raise ValueError(
            "it needs a queueSort plugin (PrioritySort) and a bind one (DefaultBinder)"
        )
    weights = everywhere | _enabled(points.get("score", {}))
    if not all(0 <= weight < 2**31 for weight in weights.values()):
        raise ValueError("a plugin's weight must not be negative")
    return Profile(
        name,
        pre_filters=tuple(at["preFilter"]),
        filters=tuple(at["filter"]),
        scores=tuple((plugin, weights[plugin.name] or 1) for plugin in at["score"]),
        post_filters=tuple(plugin.name for plugin in at["postFilter"]),
        honours_gates=any(plugin.name == "SchedulingGates" for plugin in at["preEnqueue"]),
        unknown=unknown,
        unprepared=tuple(_unprepared(points, everywhere, at)),
        reads_state=any(isinstance(plugin, Installed) for plugin in plugins.values()),
    )


def _enabled(point: Object) -> dict[str, int]:
    return {entry.get("name", ""): entry.get("weight", 0) for entry in point.get("enabled", ())}


def _disabled(point: Object) -> set[str]:
    return {entry.get("name", "") for entry in point.get("disabled", ())}


def _multi_point(point: Object) -> dict[str, int]:
    """A surviving default keeps its place when it is enabled again; all others go last."""
    disabled = _disabled(point)
    surviving = {
        plugin.__name__: weight
        for plugin, weight in DEFAULTS.items()
        if not disabled & {"*", plugin.__name__}
    }
    return surviving | _enabled(point)


def _at_point(
    point: str, stated: Object, everywhere: dict[str, int], plugins: dict[str, Plugin]
) -> Iterator[Plugin]:
    enabled, disabled = _enabled(stated), _disabled(stated)
    inherited = [] if "*" in disabled else [name for name in everywhere if name not in disabled]
    first = [name for name in enabled if name in inherited]
    for name in dict.fromkeys([*first, *inherited, *enabled]):
        if name in plugins and point in plugins[name].points:
            yield plugins[name]
        elif name in enabled and name in _IN_TREE:
            raise ValueError(f"{name} is not a {point} plugin")


def _unprepared(
    points: Object, everywhere: dict[str, int], at: dict[str, list[Plugin]]
) -> Iterator[str]:
    for (point, step), needing in _PREPARED.items():
        stated = points.get(step, {})
        for name in (plugin.name for plugin in at[point] if plugin.name in needing):
            inherited = name in everywhere and not _disabled(stated) & {"*", name}
            if not inherited and name not in _enabled(stated):
                yield f"{name} at {point} but not at {step}"


def _arguments(profile: Object, scoring: str | None) -> dict[str, Object]:
    args: dict[str, Object] = {}
    for entry in profile.get("pluginConfig", ()):
        if (name := entry.get("name", "")) in args:
            raise ValueError(f"pluginConfig has {name} twice")
        args[name] = entry.get("args", {})
    if scoring:
        fit = args.get("NodeResourcesFit", {})
        strategy = {**fit.get("scoringStrategy", {}), "type": STRATEGIES[scoring]}
        args["NodeResourcesFit"] = {**fit, "scoringStrategy": strategy}
    return args


def _make(name: str, args: Object) -> Plugin | None:
    return _IN_TREE[name](args) if name in _IN_TREE else find_installed(name)
