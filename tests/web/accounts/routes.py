"""Who should get through to each route. It is kept apart from the rules, so as to check them.

A line is the least that is needed, a method, and addresses. `shared` is a viewer or a share link,
`account` is anyone who is signed in, and `own-viewer` or `own-editor` is that role in any team.
`home` is that too, and leads a share link to its result.
"""

_MOMENT = """. nodes/?section==payments nodes/0/ pods/ pods/0/ pending/ rejected/ evicted/ quotas/
reservations/ findings/"""
_PARTS = ("pools/{pool}", "workloads/{workload}", "reservations/{reservation}")


def _under(need, method, start, ends):
    return [(need, method, start + end.removeprefix(".")) for end in ends.split()]


ROUTES = [
    *_under("anyone", "GET", "/", "healthz api/v1/schema/ api/v1/docs/"),
    *_under("anyone", "GET", "/accounts/", "sign-in/ join/{invitation_key}/"),
    *_under("anyone", "POST", "/accounts/", "sign-in/ sign-out/"),
    # They have tests of their own. Here there is an account, and no provider.
    *_under("nobody", "GET", "/accounts/", "first/guess/ sso/ sso/callback/"),
    *_under("account", "GET", "/", "accounts/password/ teams/"),
    *_under("account", "POST", "/", "accounts/password/"),
    *_under("viewer", "GET", "/teams/{team}/", ". tokens/"),
    *_under("viewer", "POST", "/teams/{team}/", "tokens/ leave/"),
    *_under(
        "owner",
        "POST",
        "/teams/{team}/",
        """. invitations/ invitations/{invitation}/revoke/ members/{member}/
        members/{member}/remove/ tokens/{token}/revoke/""",
    ),
    ("owner", "GET", "/teams/{team}/links/"),
    ("home", "GET", "/"),
    ("own-viewer", "GET", "/clusters/"),
    *_under("own-editor", "GET", "/", "sketch/ uploads/{run}/"),
    *_under("own-editor", "POST", "/", ". sketch/ examples/taint-alone/"),
    *_under("editor", "GET", "/clusters/{cluster}/", ". delete/"),
    *_under("editor", "POST", "/clusters/{cluster}/", ". delete/ scenarios/"),
    ("viewer", "GET", "/clusters/{cluster}/snapshot/"),
    *_under("viewer", "GET", "/", "clusters/{cluster}/audits/ api/v1/clusters/{cluster}/audits/"),
    *_under("editor", "POST", "/", "clusters/{cluster}/audits/ api/v1/clusters/{cluster}/audits/"),
    ("own-viewer", "GET", "/metrics"),
    *_under("editor", "POST", "/clusters/{cluster}/", "snapshot/ rerun/"),
    ("viewer", "GET", "/api/v1/clusters/{cluster}/rerun/"),
    *_under("editor", "POST", "/api/v1/clusters/{cluster}/", "snapshot/ rerun/"),
    ("editor", "GET", "/clusters/{cluster}/snapshot/{held}/"),
    *_under("editor", "POST", "/clusters/{cluster}/", "snapshot/{held}/ earlier/{earlier}/"),
    ("viewer", "GET", "/api/v1/clusters/{cluster}/earlier/"),
    ("editor", "POST", "/api/v1/clusters/{cluster}/earlier/"),
    *(("editor", method, "/scenarios/{scenario}/cluster/") for method in ("GET", "POST")),
    ("editor", "POST", "/api/v1/scenarios/{scenario}/cluster/"),
    ("scenario-shared", "GET", "/scenarios/{scenario}/"),
    *_under("viewer", "GET", "/scenarios/{scenario}/", "history/ download/"),
    *(
        route
        for method in ("GET", "POST")
        for route in _under(
            "editor",
            method,
            "/scenarios/{scenario}/",
            """details/ nodes/ manifests/ imported/{snapshot}/0/ changes/ changes/1/ delete/ links/
            edit/workloads/new/ edit/workloads/{workload}/ edit/workloads/{workload}/yaml/ design/
            prices/""",
        )
    ),
    *_under("editor", "GET", "/scenarios/{scenario}/", "edit/ imported/"),
    *_under(
        "editor",
        "POST",
        "/scenarios/{scenario}/",
        """manifests/{attachment}/remove/ changes/run/ changes/1/up/ changes/1/down/
        changes/1/remove/ copy/ run/ edit/workloads/{workload}/remove/ try/pack/ what-if/
        design/{pool}/remove/ plan/undo/ history/back/ links/{link}/revoke/""",
    ),
    *_under("shared", "GET", "/runs/{run}/", f"{_MOMENT} timeline/ timeline/0/ input/"),
    *_under("shared", "GET", "/runs/{run}/steps/1/", _MOMENT),
    *_under("shared", "GET", "/runs/{run}/", "compare/ compare/{run}/"),
    *_under(
        "shared",
        "GET",
        "/runs/{run}/",
        """pools/ pools/proposals/ pools/export/?pool=payments fixes/?subject=x fixes/together/
        fixes/git/ pools/enforce/?pool=payments
        plan/ plan/headroom/ plan/resilience/ plan/resilience/nodes/0/ plan/resilience/zones/0/
        plan/consolidation/ plan/size/ plan/shapes/ plan/steps/ plan/review/
        plan/savings/?seconds=0""",
    ),
    *_under("editor", "GET", "/runs/{run}/", "pools/choices/ what-if/?section==payments"),
    ("shared", "GET", "/runs/{run}/progress/"),
    *_under("editor", "POST", "/runs/{run}/", "cancel/ pools/confirm/ pools/verdict/"),
    *_under("shared", "GET", "/questions/", "{fixes}/ {fixes}/fixes/0/patch/ {room}/download/"),
    ("viewer", "POST", "/questions/{fixes}/retry/"),
    *_under("editor", "POST", "/questions/", "{fixes}/cancel/ {fixes}/fixes/0/ {room}/scenario/"),
    ("editor", "POST", "/questions/{size}/choose/0/"),
    ("editor", "POST", "/questions/{savings}/savings/"),
    *_under("own-viewer", "GET", "/api/v1/", ". clusters/ pools/ workloads/ reservations/"),
    *_under("own-viewer", "GET", "/api/v1/", "scenarios/ runs/"),
    *_under("own-editor", "POST", "/api/v1/", "clusters/ pools/ workloads/ reservations/"),
    *_under("own-editor", "POST", "/api/v1/", "scenarios/ runs/"),
    *(
        ("viewer" if method == "GET" else "editor", method, f"/api/v1/{row}/")
        for row in (*_PARTS, "clusters/{cluster}", "scenarios/{scenario}")
        for method in ("GET", "PUT", "PATCH", "DELETE")
    ),
    *_under("viewer", "GET", "/api/v1/scenarios/{scenario}/", "download/ history/"),
    *_under("editor", "POST", "/api/v1/scenarios/{scenario}/", "manifests/ copy/"),
    *_under(
        "viewer",
        "GET",
        "/api/v1/runs/{run}/",
        """. report/ timeline/ steps/1/report/ compare/{run}/ pools/ matrix/ proposals/ fixes/
        fixes/git/
        fixes/together/ export/ headroom/ resilience/ size/ shapes/ steps/ review/ pods/
        plan/ consolidation/ optimize/?seconds=1 spend/ right-size/""",
    ),
    ("own-viewer", "GET", "/api/v1/edits/"),
    ("own-editor", "POST", "/api/v1/edits/"),
    ("viewer", "GET", "/api/v1/edits/{edit}/"),
    ("editor", "DELETE", "/api/v1/edits/{edit}/"),
    ("editor", "DELETE", "/api/v1/runs/{run}/"),
    ("editor", "POST", "/api/v1/runs/{run}/cancel/"),
    ("viewer", "GET", "/api/v1/questions/{fixes}/"),
    ("viewer", "POST", "/api/v1/questions/{fixes}/retry/"),
    ("editor", "POST", "/api/v1/questions/{fixes}/cancel/"),
]
