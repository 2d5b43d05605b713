"""A person's teams, and each team's members and API tokens."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.db.models import ProtectedError, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from poolplanner.accounts import joining
from poolplanner.accounts.acting import access_of
from poolplanner.accounts.credentials import PREFIX, issue, recognise, secret_of_form
from poolplanner.accounts.forms import InvitationForm, RoleForm, TeamForm, TokenForm
from poolplanner.accounts.models import Credential, Invitation, Membership, Role, Team, Token
from poolplanner.accounts.refusals import refusal
from poolplanner.accounts.versions import team_locked
from poolplanner.common.cuts import all_or_none
from poolplanner.common.pages import form_page, posted

INVITATION_DAYS = 7
SENT_BEFORE = "That form was sent before, and what it made has ended since. Nothing new was made."


def own_membership(request: HttpRequest, team_id: UUID) -> Membership:
    member = access_of(request).membership
    if member is None or member.team_id != team_id:
        raise Http404
    return member


def _issue_once(
    request: HttpRequest, kind: type[Credential], own: Membership, **fields: Any
) -> str | None:
    """The secret of the form that was sent, unless it has been used or revoked since."""
    with team_locked(request):
        # Read again under the lock, since a member who is demoted loses their invitations.
        if not own.team.memberships.filter(id=own.id, role=own.role).exists():
            raise Http404
        secret, new = secret_of_form(request, own)
        if new:
            return issue(kind, own, secret=PREFIX + secret, **fields)
    if recognise(kind, PREFIX + secret):
        return PREFIX + secret
    messages.warning(request, SENT_BEFORE)
    return None


@form_page
def teams(request: HttpRequest) -> HttpResponse:
    """Only owners may start a team, or anyone known to the provider could use the service."""
    own = Membership.objects.filter(user=access_of(request).user).select_related("team")
    may_start, form = own.filter(role=Role.OWNER).first(), TeamForm(posted(request))
    if form.is_bound and not may_start:
        return refusal(request, 403, "Only the owner of a team can start another.")
    if may_start and form.is_valid():
        with transaction.atomic():
            team = Team.objects.create(**form.cleaned_data)
            team.memberships.create(user=may_start.user, role=Role.OWNER)
        return redirect(team)
    context = {"memberships": own, "may_start": may_start, "form": form}
    return render(request, "accounts/teams.html", context)


@form_page
def team(request: HttpRequest, team_id: UUID) -> HttpResponse:
    own = own_membership(request, team_id)
    if "delete" in request.POST:
        return _delete(request, own)
    team = own.team
    naming = TeamForm(posted(request), initial={"name": team.name}, auto_id="team_%s")
    if naming.is_valid():
        Team.objects.filter(id=team_id).update(**naming.cleaned_data)
        messages.success(request, "Renamed the team.")
        return redirect(team)
    return _members_page(request, team, naming=naming)


def _delete(request: HttpRequest, own: Membership) -> HttpResponse:
    """Never an owner's last team, as only an owner can start another."""
    team = own.team
    if not own.user.memberships.filter(role=Role.OWNER).exclude(id=own.id).exists():
        messages.error(request, "It is the only team that you own. Start another one first.")
        return redirect(team)
    try:
        with team_locked(request):
            Team.objects.filter(id=team.id).delete()
    except ProtectedError as error:
        names = sorted(f"the {row._meta.verbose_name} {row}" for row in error.protected_objects)
        held = all_or_none(names) or f": {len(names):,} scenarios and clusters"
        messages.error(request, f"First delete what it holds{held}.")
        return redirect(team)
    messages.success(request, f"Deleted the team {team}.")
    return redirect("accounts:teams")


def _members_page(request: HttpRequest, team: Team, **context: object) -> HttpResponse:
    usual = {
        "team": team,
        "members": team.memberships.select_related("user").order_by("user__username"),
        "invitations": Invitation.objects.filter(issuer__team=team),
        "roles": Role.choices,
        "naming": TeamForm(initial={"name": team.name}, auto_id="team_%s"),
        "form": InvitationForm(initial={"role": Role.EDITOR}),
    }
    return render(request, "accounts/team.html", usual | context)


@require_POST
@never_cache
def invite(request: HttpRequest, team_id: UUID) -> HttpResponse:
    own, form = own_membership(request, team_id), InvitationForm(request.POST)
    if not form.is_valid():
        return _members_page(request, own.team, form=form)
    key = _issue_once(request, Invitation, own, days=INVITATION_DAYS, **form.cleaned_data)
    if key is None:
        return redirect(own.team)
    link = request.build_absolute_uri(reverse("accounts:join", args=[key]))
    return _members_page(request, own.team, link=link, invited=form.cleaned_data["name"])


@require_POST
def revoke_invitation(request: HttpRequest, team_id: UUID, id: UUID) -> HttpResponse:
    team = own_membership(request, team_id).team
    get_object_or_404(Invitation, issuer__team=team, id=id).delete()
    messages.success(request, "Revoked the invitation.")
    return redirect(team)


@require_POST
def member(request: HttpRequest, team_id: UUID, id: int) -> HttpResponse:
    found = get_object_or_404(own_membership(request, team_id).team.memberships, id=id)
    if (form := RoleForm(request.POST)).is_valid():
        role = Role(form.cleaned_data["role"])
        _set_role(request, found, role, f"{found.user} now has the {role.name.lower()} role.")
    return redirect(found.team)


@require_POST
def remove_member(request: HttpRequest, team_id: UUID, id: int) -> HttpResponse:
    own = own_membership(request, team_id)
    found = get_object_or_404(own.team.memberships, id=id)
    if found == own:
        return leave(request, team_id)
    done = f"Removed {found.user}, and revoked their tokens, invitations and share links."
    if _set_role(request, found, None, done) and _open_invitations(own.team):
        messages.warning(
            request, f"Revoke any invitation below that {found.user} may have a link to."
        )
    return redirect(own.team)


def _open_invitations(team: Team) -> QuerySet[Invitation]:
    return Invitation.objects.filter(issuer__team=team, expires_at__gt=timezone.now())


@require_POST
def leave(request: HttpRequest, team_id: UUID) -> HttpResponse:
    own = own_membership(request, team_id)
    left = _set_role(request, own, None, f"You have left {own.team}.")
    return redirect("accounts:teams" if left else own.team)


def _set_role(request: HttpRequest, member: Membership, role: int | None, done: str) -> bool:
    try:
        joining.set_role(member, role)
    except joining.LastOwnerError:
        messages.error(request, "A team needs an owner. Make someone else one first.")
        return False
    messages.success(request, done)
    return True


def _tokens_for(own: Membership) -> QuerySet[Token]:
    """An owner sees the whole team's."""
    of_team = Token.objects.filter(issuer__team=own.team_id).select_related("issuer__user")
    return of_team if own.role == Role.OWNER else of_team.filter(issuer=own)


@form_page
@never_cache
def tokens(request: HttpRequest, team_id: UUID) -> HttpResponse:
    own, secret = own_membership(request, team_id), None
    form = TokenForm(posted(request), own.role)
    if form.is_valid():
        secret = _issue_once(request, Token, own, **form.cleaned_data)
        form = TokenForm(None, own.role)
    context = {
        "team": own.team,
        "tokens": _tokens_for(own),
        "form": form,
        "secret": secret,
        "example": request.build_absolute_uri(reverse("api:scenario-list")),
    }
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token(request: HttpRequest, team_id: UUID, id: UUID) -> HttpResponse:
    get_object_or_404(_tokens_for(own_membership(request, team_id)), id=id).delete()
    messages.success(request, "Revoked the token.")
    return redirect("accounts:tokens", team_id)
