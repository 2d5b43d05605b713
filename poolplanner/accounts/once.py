"""A form takes effect once, however often it is sent.

Django masks the CSRF token afresh for each page that it renders, so the token names one showing of
a form, and no form needs a field for this. A form that ends in a redirect leaves a receipt. The
same form with the same content then gets that redirect again, and its view does not run.
"""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from poolplanner.accounts.models import Receipt, User
from poolplanner.accounts.refusals import API, refusal

TOKEN = "csrfmiddlewaretoken"
DONE_COOKIE = "poolplanner_done"  # it tells `drafts.js` that what was typed has been saved
SENT_ALREADY = "That form had been sent already, so nothing was done a second time."

KEPT = timedelta(days=1)
DOUBLE_CLICK = timedelta(seconds=20)  # so soon, the browser has most likely not seen the answer
WAIT_SECONDS = 30
_DONE = (204, 302, 303)  # a script's upload gets 204 in place of a redirect


class Once:
    def __init__(self, respond: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.method != "POST" or request.path_info.startswith(API):
            return self._respond(request)
        # The first sending may have deleted the page or changed the session, so that the guard
        # would refuse the second. Only an upload waits for the guard, which may spare reading it.
        is_small = request.content_type == "application/x-www-form-urlencoded"
        if is_small and TOKEN in request.POST and (again := _repeat(request, _digest(request))):
            return again
        session = request.session.session_key
        response = self._respond(request)
        if receipt := getattr(request, "receipt", None):
            with suppress(Error):  # the view's answer stands, even if the database has just gone
                _settle(receipt, request, response, request.session.session_key != session)
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        """After the guard and the CSRF check, so only a form that may act gets a receipt."""
        if request.method != "POST" or request.path_info.startswith(API):
            return None
        if TOKEN not in request.POST:
            return None
        digest, form = _digest(request), form_of(request, request.path)
        while True:
            receipt, is_first = Receipt.objects.get_or_create({"form": form}, digest=digest)
            if is_first:
                request.receipt = receipt  # type: ignore[attr-defined]
                return None
            if again := _repeat(request, digest):
                return again


def form_of(request: HttpRequest, action: str) -> str:
    """Names one showing of the form that posts to this path, whatever it is filled with."""
    return _signed(request.POST.get(TOKEN), action)


def _signed(*parts: object) -> str:
    return salted_hmac("receipt of a form", ascii(parts), algorithm="sha256").hexdigest()


def _digest(request: HttpRequest) -> str:
    """It covers the token, which is not stored, so it is no help in guessing a password."""
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            content = hashlib.sha256()
            for chunk in upload.chunks():
                content.update(chunk)
            upload.seek(0)
            files.append((field, upload.name, content.hexdigest()))
    return _signed(request.get_full_path(), list(request.POST.lists()), files)


def _settle(
    receipt: Receipt, request: HttpRequest, response: HttpResponseBase, new_session: bool
) -> None:
    if response.status_code not in _DONE or "Location" not in response:
        receipt.delete()
        return
    _mark_done(request, response)
    receipt.status, receipt.location = response.status_code, response["Location"]
    receipt.messages, receipt.at = _messages(request), timezone.now()
    if new_session and isinstance(request.user, User):
        receipt.user, receipt.browser = request.user, _browser(request, request.user)
    receipt.save()
    # After Back, a form may be saved with other values and then with the first ones again.
    earlier = Receipt.objects.filter(form=receipt.form, status__isnull=False)
    old = Receipt.objects.filter(at__lt=timezone.now() - KEPT)
    (earlier | old).exclude(digest=receipt.digest).delete()


def _repeat(request: HttpRequest, digest: str) -> HttpResponse | None:
    """The first sending's answer, once it has one. None if there is none, or it did nothing."""
    deadline = time.monotonic() + WAIT_SECONDS
    while (receipt := Receipt.objects.filter(digest=digest).first()) and not receipt.status:
        if time.monotonic() > deadline:
            detail = "It was sent already, and is still being worked on. Look again shortly."
            return refusal(request, 409, detail, "That form is on its way")
        time.sleep(0.1)
    if receipt is None:
        return None
    said: list[list[Any]] = [[messages.INFO, SENT_ALREADY]]
    if timezone.now() - receipt.at < DOUBLE_CLICK:
        said = receipt.messages
        user = receipt.user
        if user and constant_time_compare(receipt.browser, _browser(request, user)):
            auth.login(request, user)
    waiting = _messages(request)
    for level, text in said:
        if [level, text] not in waiting:
            messages.add_message(request, level, text)
    response = HttpResponse(status=receipt.status, headers={"Location": receipt.location})
    _mark_done(request, response)
    return response


def _browser(request: HttpRequest, user: User) -> str:
    """A repeat is signed in only with the cookie and the password that the first one had."""
    return _signed(request.COOKIES.get(settings.CSRF_COOKIE_NAME), user.get_session_auth_hash())


def _messages(request: HttpRequest) -> list[list[Any]]:
    """Those that the next page will show. They stay there."""
    storage: Any = messages.get_messages(request)
    found = [[each.level, str(each.message)] for each in storage]
    storage.used = False
    return found


def _mark_done(request: HttpRequest, response: HttpResponseBase) -> None:
    start = "".join(filter(str.isalnum, request.POST[TOKEN][:12]))
    response.set_cookie(DONE_COOKIE, start, 60, secure=settings.BEHIND_HTTPS, samesite="Lax")
