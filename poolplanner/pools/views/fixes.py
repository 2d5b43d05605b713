"""The fixes for one problem or for all of them, and applying or downloading one."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from poolplanner.common.pages import query_text
from poolplanner.pools import services
from poolplanner.pools.answers import Fixes, FixesTogether
from poolplanner.pools.git import offered_fixes
from poolplanner.pools.models import VerdictRow
from poolplanner.pools.views.common import download, pool_url, render_tab
from poolplanner.pools.views.edits import choose
from poolplanner.results.views.frame import Page, htmx_target
from poolplanner.scenarios.access import get_answered
from poolplanner.scenarios.models import Question
from scheduling.api.objects import Object


def fixes(page: Page) -> HttpResponse:
    subject, code = query_text(page.request, "subject"), query_text(page.request, "code")
    if not subject:
        raise Http404
    question = Fixes(subject=subject, code=code or None).ask(page.run)
    problems = question.read() if question.done else []
    for number, fix in enumerate(fix for problem in problems for fix in problem["fixes"]):
        fix["number"] = number
    if pool := query_text(page.request, "pool"):
        problems = [problem for problem in problems if problem["pool"] == pool]
    offered = [fix for problem in problems for fix in problem["fixes"]]
    in_panel = htmx_target(page.request) in ("panel-body", "fixes")
    return render_tab(
        page,
        "fixes.html#fixes" if in_panel else "fixes.html",
        "findings",
        subject=subject,
        question=question,
        problems=problems,
        offered=len(offered),
        working=(working := sum(fix["works"] for fix in offered)),
        failing=len(offered) - working,
    )


def together(page: Page) -> HttpResponse:
    question = FixesTogether().ask(page.run)
    plan = question.read() if question.done else None
    pools = plan["pools"] if plan else []
    unsettled = [p for p in pools if p["dedicated"] and p["state"] in ("open", "unproven")]
    lacks = dict.fromkeys(filter(None, (p.get("lacks") for p in plan["left"]))) if plan else {}
    return render_tab(
        page,
        "together.html",
        "together",
        question=question,
        plan=plan,
        unsettled=unsettled,
        lacks=list(lacks),
    )


@require_POST
def apply(request: HttpRequest, question_id: UUID, number: int) -> HttpResponse:
    question, fix = _numbered_fix(request, question_id, number)
    steps = fix.get("steps", [fix["title"]])
    summary = steps[0] if len(steps) == 1 else f"Fix all, with {len(steps):,} fixes"
    if "here" in request.POST:
        run = choose(request, question.run, fix["objects"], summary)
    else:
        run = services.fix_in_copy(question.run, fix["objects"], summary)
    if run is None:
        return redirect(question.run.scenario)
    verdicts = VerdictRow.objects.filter(result__run=question.run)
    pool = request.POST.get("pool", "")
    return redirect(pool_url(run, pool) if verdicts.exists() else run)


@require_safe
def patch(request: HttpRequest, question_id: UUID, number: int) -> HttpResponse:
    _, fix = _numbered_fix(request, question_id, number)
    if not fix.get("patch_file"):
        raise Http404
    return download(fix["patch_file"], fix["title"], ".patch.yaml")


def _numbered_fix(request: HttpRequest, question_id: UUID, number: int) -> tuple[Question, Object]:
    question = get_answered(request, question_id, Fixes.kind, FixesTogether.kind)
    offered = offered_fixes(question)
    if number >= len(offered):
        raise Http404
    return question, offered[number]
