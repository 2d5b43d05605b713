"""Who may use each route. A route that is not listed here answers nobody."""

from dataclasses import dataclass

from poolplanner.accounts.models import Role


@dataclass(frozen=True)
class Rule:
    """The least role that reads it and that writes to it. With None, any account will do."""

    read: Role | None = None
    write: Role | None = None
    public: bool = False
    shared: bool = False  # a share link reads it too
    of_accounts: bool = False  # it is there only where sign-in is required


def _each(rule: Rule, namespace: str, names: str) -> dict[str, Rule]:
    return {f"{namespace}:{name}": rule for name in names.split()}


_RESULT = Rule(Role.VIEWER, Role.EDITOR, shared=True)
_CONTENT = Rule(Role.VIEWER, Role.EDITOR)
_READER = Rule(Role.VIEWER, Role.VIEWER)
_EDITOR = Rule(Role.EDITOR, Role.EDITOR)

RULES = {
    "healthz": Rule(public=True),
    **_each(Rule(public=True), "api", "schema docs"),
    **_each(
        Rule(public=True, of_accounts=True),
        "accounts",
        "first sign-in sign-out join sso sso-callback",
    ),
    **_each(Rule(of_accounts=True), "accounts", "teams password"),
    **_each(
        Rule(Role.VIEWER, Role.VIEWER, of_accounts=True), "accounts", "tokens revoke-token leave"
    ),
    "accounts:team": Rule(Role.VIEWER, Role.OWNER, of_accounts=True),
    **_each(
        Rule(Role.OWNER, Role.OWNER, of_accounts=True),
        "accounts",
        "invite revoke-invitation member remove-member",
    ),
    **_each(Rule(Role.EDITOR, Role.EDITOR, of_accounts=True), "scenarios", "share revoke-link"),
    "scenarios:links": Rule(Role.OWNER, Role.OWNER, of_accounts=True),
    **_each(_EDITOR, "scenarios", "cluster delete-cluster upload"),
    **_each(_CONTENT, "pools", "snapshot rerun"),
    **_each(_EDITOR, "pools", "held back"),
    **_each(_CONTENT, "audits", "cluster metrics"),
    "api:audit-audits": _CONTENT,
    "scenarios:choose-cluster": _EDITOR,
    **_each(_CONTENT, "api", "new-snapshot-snapshot new-snapshot-rerun"),
    **_each(_CONTENT, "api", "new-snapshot-earlier scenario-cluster"),
    **_each(_CONTENT, "scenarios", "home clusters download history"),
    **_each(
        _EDITOR,
        "scenarios",
        """sketch start edit details nodes manifests detach imported override changes run-changes
        change change-up change-down change-remove copy run delete add-part part part-yaml
        remove-part go-back""",
    ),
    **_each(
        _RESULT,
        "results",
        """scenario run section node pods pod pending rejected evicted quotas reservations findings
        timeline ways choose-run compare input question progress""",
    ),
    "results:retry-question": _READER,
    **_each(_EDITOR, "results", "cancel cancel-question trial what-if what-if-shown example"),
    **_each(_RESULT, "pools", "pools proposals export enforce fixes together git patch"),
    **_each(_EDITOR, "pools", "design choices verdict confirm remove apply undo"),
    **_each(
        _RESULT,
        "planning",
        "overview headroom resilience consolidation loss size shapes steps review download savings",
    ),
    **_each(_EDITOR, "planning", "open choose choose-savings prices"),
    "api:question-retry": _READER,
    **_each(
        _CONTENT,
        "api",
        """api-root cluster-list cluster-detail pool-list pool-detail workload-list workload-detail
        edit-list edit-detail
        reservation-list reservation-detail scenario-list scenario-detail scenario-manifests
        scenario-copy scenario-download scenario-history run-list run-detail run-report
        run-timeline run-step-report run-compare run-cancel question-detail question-cancel
        run-pools-pools run-pools-matrix run-pools-proposals run-pools-fixes
        run-pools-fixes-git
        run-pools-fixes-together run-pools-export run-headroom run-resilience run-size run-shapes
        run-consolidation run-steps run-plan run-review run-pods run-optimize run-spend
        run-right-size""",
    ),
}

# A POST to one of these counts against the limit on uploads.
UPLOADS = {
    "scenarios:home",
    "scenarios:manifests",
    "planning:prices",
    "pools:snapshot",
    "api:new-snapshot-snapshot",
    "api:scenario-list",
    "api:scenario-manifests",
}
