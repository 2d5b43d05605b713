"""The designer: the form of one pool, and the verdict that follows it as it is edited."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from poolplanner.accounts.versions import editing_page, team_locked
from poolplanner.common.columns import unpacked
from poolplanner.common.cuts import cut
from poolplanner.common.pages import query_text
from poolplanner.inventory.forms.base import YamlForm
from poolplanner.inventory.forms.bindings import dig, list_at
from poolplanner.inventory.forms.pool import PoolForm
from poolplanner.jobs import tasks
from poolplanner.jobs.models import Queue
from poolplanner.jobs.names import quote
from poolplanner.pools import services
from poolplanner.pools.answers import GetReady, PoolSummary, Survey
from poolplanner.pools.views.common import pool_url, render_tab
from poolplanner.pools.views.edits import edited
from poolplanner.results import store
from poolplanner.results.models import LabelColumn, NodeRow
from poolplanner.results.pods import pods_of
from poolplanner.results.suggestions import suggestions
from poolplanner.results.views.frame import Page
from poolplanner.scenarios.access import get_run, get_scenario
from poolplanner.scenarios.models import Question, Run, Scenario
from poolplanner.scenarios.services import remove as remove_part
from poolplanner.scenarios.services import start_run
from poolplanner.scenarios.switching import Editing
from poolplanner.scenarios.versions import Opened, joined_manifest, saved_before
from scheduling import InputError
from scheduling.api.objects import BETA_INSTANCE_TYPE, INSTANCE_TYPE, Object
from scheduling.api.questions import with_deletion, with_entry, with_replacement

MOST_NAMED_NODES = 60  # a larger cluster is shown as squares
CHOICES_OF_A_SORT = 8
LISTED_FINDINGS, FOLDED_FINDINGS = 5, 500
TRIED_RUNS = 3


@dataclass(frozen=True)
class Start:
    pool: Object | None = None  # None for a new one
    patches: list[Object] = field(default_factory=list)  # that have workloads follow a new group


@editing_page
def design(request: HttpRequest, scenario_id: UUID) -> HttpResponse:
    """`?pool=` names a pool, a node group or a proposal. `group` and `replace` name its groups."""
    scenario, name = get_scenario(request, scenario_id), query_text(request, "pool") or None
    # A form that comes back is shown with the nodes that were last known.
    done = scenario.runs.filter(state=Run.State.DONE).first() if "seen" in request.POST else None
    run = done or services.current_run(scenario)
    context = {"scenario": scenario, "run": run, "name": name}
    context["replaced"] = replaced = query_text(request, "replace")
    stored = name or _added_before(request, scenario)
    part = services.pool_named(scenario, stored)
    seen = Opened(request, scenario, f"NodePool/{stored}", part and part.editable)
    starting = _as_opened if "seen" in request.POST else _starting_point
    start = starting(request, run, name, seen.content)
    if isinstance(start, Run | Question):
        return render(request, "pools/waiting.html", context | {"job": start})
    as_yaml, ways = "yaml" in request.GET, _ways(request)
    editing = Editing(request, PoolForm, start.pool or PoolForm(None).manifest, as_yaml)
    if (form := editing.form) is None:
        return redirect(ways["form" if as_yaml else "yaml"], preserve_request=True)
    _check(form, scenario, stored, start)
    if form.is_valid() and (no := services.refusal_of_draft(run, form.result, name, start.patches)):
        form.refuse(no)
    try:
        pool = joined_manifest(seen, form.result) if editing.may_save else None
        if pool and not seen.stale:
            saved = pool["metadata"]["name"]
            if replaced and saved == name:
                run = edited(scenario, [pool, *start.patches], f"Replace the nodes of {replaced}")
            else:
                run = services.save_pool(scenario, pool, stored)
            return redirect(pool_url(run, saved))
    except InputError as error:
        form.add_error(None, error.cause)
    if not run.finished and request.method != "POST":
        return render(request, "pools/waiting.html", context | {"job": run})
    if run.done and run.queue == Queue.LONG and not form.is_bound:
        run.questions.filter(kind=GetReady.kind, finished_at__isnull=False).delete()
        GetReady().ask(run)
    own = {
        "form": form,
        "patched": len(start.patches),
        "seen": seen,
        "editing": editing,
        "part": part,
        "ways": ways,
    }
    if as_yaml:
        return render(request, "pools/design_yaml.html", context | own)
    return render(request, "pools/design.html", context | own | _cluster(run))


@require_POST
def verdict(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """202 while a job works on it. The job of the edit before, named by `after`, is stopped."""
    run, name = get_run(request, run_id), query_text(request, "pool") or None
    part = services.pool_named(run.scenario, name)
    start = _starting_point(request, run, name, part.manifest if part else None)
    if not run.done or isinstance(start, Run | Question):
        raise Http404
    editing = Editing(request, PoolForm, start.pool, as_yaml=False)
    form = editing.form or PoolForm(start.pool, {})
    _check(form, run.scenario, name or _added_before(request, run.scenario), start)
    question = None
    if form.is_valid():
        question = services.ask_about_draft(run, form.result, name, start.patches)
    for other in run.questions.filter(kind="draft", state__in=["queued", "running"]):
        if other != question and str(other.id) == request.POST.get("after"):
            tasks.cancel(other)
    if question and not question.finished:
        return HttpResponse(str(question.id), "text/plain", status=202)
    if question and question.input_refused:
        form.refuse(question.error)
    answer = question.read() if question and question.done else {}
    faults = {key: list(causes) for key, causes in form.errors.items()}
    context = {"form": form, "faults": faults, "question": question, **answer}
    found = answer.get("findings", [])
    folded = found[LISTED_FINDINGS : None if "all" in request.POST else FOLDED_FINDINGS]
    context |= {"findings": found[:LISTED_FINDINGS], "folded_findings": folded}
    context["more_findings"] = len(found[LISTED_FINDINGS:])
    quote(request, [question])
    return render(request, "pools/verdict.html", context)


def choices(page: Page) -> HttpResponse:
    """Namespaces, workloads and pod labels that match a search, a few of each."""
    question, words = Survey().ask(page.run), query_text(page.request, "find").strip().lower()
    found = question.read()["choices"] if question.done else []
    matching = (choice for choice in found if words in f"{choice[1]} {choice[2]}".lower())
    grouped = [(sort, list(each)) for sort, each in groupby(matching, lambda choice: choice[0])]
    sorts = [(sort, cut(page.request, each, CHOICES_OF_A_SORT)) for sort, each in grouped]
    return render_tab(page, "choices.html", question=question, sorts=sorts, words=words)


@require_POST
def remove(request: HttpRequest, scenario_id: UUID, part_id: UUID) -> HttpResponse:
    with team_locked(request):
        scenario = get_scenario(request, scenario_id)
        part = get_object_or_404(scenario.nodepools, id=part_id)
        if refusal := Opened(request, scenario, part.subject, part.editable).refusal():
            messages.warning(request, refusal)
            return redirect("scenarios:part", scenario.id, "pools", part.id)
        messages.success(request, f"{remove_part(part)}.")
        return redirect("pools:pools", start_run(scenario).id)


def _added_before(request: HttpRequest, scenario: Scenario) -> str | None:
    """The pool that this form added before Back. Under another name, it adds a second one."""
    saved = saved_before(request, scenario, reverse("pools:design", args=[scenario.id]))
    name = dig(saved, "metadata", "name")
    return name if name and request.POST.get("name") == name else None


def _starting_point(
    request: HttpRequest, run: Run, name: str | None, stored: Object | None
) -> Start | Run | Question:
    """The pool to edit, or the job that is to find it. `stored` is the plan's, if it has one."""
    if name is None:
        return Start()
    replaced = query_text(request, "replace")
    group = replaced or query_text(request, "group")
    if stored and not group:
        return Start(stored)
    if not run.done:
        return run
    if not group:
        survey = Survey().ask(run)
        if not survey.done:
            return survey
        for proposal in survey.read()["proposals"]:
            if proposal["pool"]["metadata"]["name"] == name:
                return Start(proposal["pool"])
    if all(each["name"] != name for each in store.field(store.final(run), "groups")):
        raise Http404
    question = PoolSummary(pool=name).ask(run)
    if not question.done:
        return question
    found = question.read()
    pool = dict(stored or found["manifest"])
    if not group:
        return Start(pool)
    for each in found["groups"]:
        if each["name"] == group and not replaced:
            return Start((with_deletion if "delete" in request.GET else with_entry)(pool, each))
        if each["name"] == group and each["successor"]:
            return Start(with_replacement(pool, each), each["successor"]["patches"])
    raise Http404


def _as_opened(request: HttpRequest, run: Run, name: str | None, stored: Object | None) -> Start:
    """For a form that comes back: a wait or a 404 would lose what was typed."""
    asked = run.scenario.runs.filter(children__kind__in=["survey", "pool"], children__state="done")
    for each in dict.fromkeys([run, *asked.distinct()[:TRIED_RUNS]]):
        with suppress(Http404):
            start = _starting_point(request, each, name, stored)
            if not isinstance(start, Run | Question):
                return start
    return Start()


def _ways(request: HttpRequest) -> dict[str, str]:
    """The addresses of the form and of the YAML, which start from the same pool."""
    query = request.GET.copy()
    query.pop("yaml", None)
    form = f"{request.path}?{query.urlencode()}".removesuffix("?")
    return {"form": form, "yaml": f"{form}{'&' if query else '?'}yaml"}


def _check(form: PoolForm | YamlForm, scenario: Scenario, name: str | None, start: Start) -> None:
    def refuse(field: str, cause: str) -> None:
        form.add_error(field if field in form.fields else None, cause)

    if not form.is_valid():
        return
    wanted, groups = form.result["metadata"]["name"], list_at(form.result, "spec", "nodeGroups")
    kept = dig(start.pool, "spec", "nodeGroups", 0, "name")
    if wanted != name and services.pool_named(scenario, wanted):
        refuse("name", "Another pool has this name.")
    elif start.patches and wanted != name:
        refuse("name", "Rename the pool before or after its nodes are replaced.")
    elif start.patches and all(group["name"] != kept for group in groups):
        field = f"{form.first_entry}group" if isinstance(form, PoolForm) else "text"
        refuse(field, f"Keep the name {kept}: workloads are patched to select it.")


def _cluster(run: Run) -> dict[str, object]:
    """The nodes to pick from, by group, and the names that the fields offer."""
    if not run.done:
        return {}
    result = store.final(run)
    nodes = NodeRow.objects.filter(result=result, new=False)
    groups = defaultdict(list)
    for node in nodes.values("name", "group", "zone", "cpu", "memory", "pods"):
        groups[node["group"]].append(node)
    pods = pods_of(result).order_by("namespace")
    types = LabelColumn.objects.filter(result=result, key__in=[INSTANCE_TYPE, BETA_INSTANCE_TYPE])
    return {
        "groups": list(groups.items()),
        "named": sum(map(len, groups.values())) <= MOST_NAMED_NODES,
        "offers": suggestions(run.scenario)
        | {
            "namespaces": list(pods.values_list("namespace", flat=True).distinct()),
            "groups": list(groups),
            "types": sorted({v for each in types for _, v in unpacked(each.values)}),
        },
    }
