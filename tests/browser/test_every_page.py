"""One page of every kind, found by following links, with its panels, menus and refused forms.

`checks.py` says what is asked of each.
"""

import re
from collections import defaultdict
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

import pytest
from django.urls import resolve
from playwright.sync_api import expect

from tests.browser import checks
from tests.web.accounts.routes import ROUTES
from tests.web.pools.conftest import PAYMENTS
from tests.web.pools.dump import dump

PANEL_LINKS = "a[data-panel], [data-panel] a"
TYPED = "textarea, .field input:not([type=radio], [type=checkbox])"
FORMS = f"main form[method=post]:has({TYPED}), form.asking:has([type=number])"
ERRORS = "main :is(.errorlist, .refusal, .error[role=alert])"
SPOIL = """(form) => {
    form.noValidate = true;
    const kept = "[type=hidden], [type=file], [type=checkbox], [type=radio], button";
    for (const field of form.querySelectorAll(`[name]:not(${kept}, select:not([required]))`))
        field.value = field.required ? "" : field.type == "number" ? "-1" : "{ not: [valid";
}"""
FIELDS = "all => all.map((form) => [...form.elements].map((field) => field.name).join())"
# What many pages share is checked once in each of its shapes.
FRAMES = [".masthead", "#run > .page-head", ".basis", ".run-tabs", ".pool-head", ".plan > nav"]
SHAPES = """frames => frames.map((frame) => frame + [...document.querySelectorAll(`${frame} *`)]
    .map((each) => each.localName + each.classList))"""
# Files, answers to programs, and parts of pages.
NOT_PAGES = """healthz audits:metrics scenarios:download scenarios:upload planning:download
pools:patch pools:choices pools:proposals results:question results:progress accounts:sso
accounts:sso-callback"""


@pytest.fixture(scope="module")
def variables():
    return {"POOLPLANNER_SIGN_IN": "1"}


def route_of(url):
    return resolve(urlsplit(url).path).view_name


def kind_of(url):
    """A pool's pages share their routes with the plan's, and the editors one route."""
    parts = urlsplit(url)
    match = resolve(parts.path)
    of_a_pool = "pool" in parse_qs(parts.query) and match.namespace in ("pools", "planning")
    words = match.view_name, match.kwargs.get("collection"), of_a_pool and "of-a-pool"
    return "-".join(filter(None, words)).replace(":", "-")


def kinds_of_page():
    """`test_routes.py` holds ROUTES to the URL conf."""
    ids = defaultdict(uuid4)
    paths = (path.format_map(ids) for _, method, path in ROUTES if method == "GET")
    return {route_of(path) for path in paths if "/api/" not in path} - set(NOT_PAGES.split())


class Sweep:
    def __init__(self, page):
        self.page, self.faults, self.kinds, self.routes = page, [], set(), set()
        self.links, self.forms, self.shapes = [], [], set()
        checks.add_axe(page)

    def note(self, name, faults):
        self.kinds.add(name)
        self.faults += [f"{name}: {fault}" for fault in faults]

    def is_new(self, shape):
        new = shape not in self.shapes
        self.shapes.add(shape)
        return new

    def look(self, url=None, name=None):
        page = self.page
        if url:
            page.goto(url + "?seconds=1" * url.endswith("/savings/"))
        checks.settle(page)
        name = name or kind_of(url or page.url)
        self.routes.add(route_of(url or page.url))
        self.links += page.locator("a[href]:not([download])").evaluate_all(
            "links => links.filter((a) => a.origin == location.origin).map((a) => a.href)"
        )
        for number, fields in enumerate(page.locator(FORMS).evaluate_all(FIELDS)):
            if self.is_new(fields):
                self.forms.append((page.url, name, number))
        shapes = zip(FRAMES, page.evaluate(SHAPES, FRAMES), strict=True)
        known = [frame for frame, shape in shapes if not self.is_new(shape)]
        checks.open_folds(page.locator("body"))
        self.note(name, checks.view_faults(page.locator("body"), name, known))
        self.open_menus()
        self.open_panels()

    def open_menus(self):
        menus = self.page.locator("details.menu")
        titles = menus.evaluate_all("all => all.map((menu) => menu.innerText.match(/\\w+/)[0])")
        for number, title in enumerate(titles):
            if (name := f"menu-{title}") not in self.kinds:
                menu = menus.nth(number)
                opener, popup = menu.locator("> summary"), menu.locator("> div")
                self.note(name, checks.popup_faults(opener, popup, name, takes_focus=False))

    def open_panels(self):
        links, panel = self.page.locator(PANEL_LINKS), self.page.locator("#panel")
        for number, url in enumerate(links.evaluate_all("all => all.map((a) => a.href)")):
            if (name := f"panel-{kind_of(url)}") not in self.kinds:
                self.note(name, checks.popup_faults(links.nth(number), panel, name))

    def spoil_forms(self):
        """Each form that was seen is sent with nonsense, and must come back with its errors."""
        page = self.page
        while self.forms:
            url, name, number = self.forms.pop(0)
            name = f"{name}-refused-{number}"
            page.goto(url)
            checks.settle(page)
            form = page.locator(FORMS).nth(number)
            form.evaluate(SPOIL)
            form.evaluate("form => form.requestSubmit(form.querySelector('button.primary'))")
            expect(page.locator(ERRORS).first, f"{name} shows no error").to_be_visible()
            page.wait_for_load_state()
            checks.settle(page)
            self.note(name, checks.view_faults(page.locator("main"), name, FRAMES))

    def follow_links(self):
        while self.links:
            url = self.links.pop(0).partition("#")[0]
            is_page = "/api/" not in url and route_of(url) not in NOT_PAGES.split()
            if is_page and kind_of(url) not in self.kinds:
                self.look(url)


def open_example(page, address, slug):
    page.goto(address)
    page.locator(f"form[action*='/{slug}/'] button").click()
    tabs = page.get_by_role("navigation", name="Result")
    return address + tabs.get_by_role("link").first.get_attribute("href", timeout=180_000)[1:]


def test_every_kind_of_page_is_fit_to_read(server, address, page, tmp_path):
    sweep = Sweep(page)
    sweep.look(re.search(r"http://\S+", server.stdout.readline())[0])
    sweep.spoil_forms()
    page.get_by_label("Username").fill("olga")
    for label in ("Password", "Password again"):
        page.get_by_label(label, exact=True).fill("correct horse staple")
    page.get_by_label("Team name").fill("Platform")
    page.get_by_role("button", name="Create the account").click()
    sweep.look(address, "first-visit")

    night = open_example(page, address, "maintenance-night")
    sweep.look(night + "timeline/")
    sweep.look(night + "steps/1/", "step")
    sweep.look(night + "what-if/?section==general")
    sweep.look(night + "nodes/?section==general")
    page.get_by_role("link", name="What if…", exact=True).click()
    sweep.look(page.url + "1/")
    sweep.look(open_example(page, address, "reservations-and-quota"), "reservations-grid")
    page.get_by_role("link", name="Edit scenario").click()
    sweep.look(page.locator("th a[href*='/reservations/']").first.evaluate("a => a.href") + "yaml/")
    sweep.look(open_example(page, address, "gpu-jobs"), "gpu-grid")
    sweep.look(page.get_by_role("link", name="see why").evaluate("link => link.href"))
    sweep.look(open_example(page, address, "karpenter") + "plan/consolidation/")
    sweep.look(page.get_by_role("link", name="Savings").evaluate("link => link.href"))

    # Most kinds are seen with a dump and a pool that leaks, and the rest in those examples.
    of_examples, sweep.links = sweep.links, []
    (tmp_path / "cluster.json").write_text(dump())
    (tmp_path / "pool.yaml").write_text(PAYMENTS)
    page.goto(address)
    page.locator("input[type=file]").set_input_files(sorted(tmp_path.iterdir()))
    page.get_by_role("button", name="Simulate").click()
    page.locator(".node").first.wait_for()
    scenario = page.url
    sweep.look()
    sweep.follow_links()
    sweep.links = of_examples
    sweep.follow_links()

    page.goto(scenario + "manifests/")
    page.locator("input[type=file]").set_input_files(tmp_path / "cluster.json")
    page.locator("main button.primary").click()
    page.wait_for_url("**/snapshot/*/")
    sweep.look()

    sweep.spoil_forms()

    page.goto(f"{address}teams/")
    page.locator("main a[href^='/teams/']").first.click()
    page.locator("form[action$='/invitations/'] input[type=text]").fill("Sam")
    page.get_by_role("button", name="Make an invitation link").click()
    invitation = page.locator("pre.copy").inner_text()
    sweep.note("secret", checks.view_faults(page.locator("main"), "secret"))
    page.goto(f"{address}teams/")
    page.locator("main a[href^='/teams/']").first.click()
    page.get_by_label("Team name").fill("Infra")
    page.get_by_role("button", name="Rename").click()
    page.locator(".messages").wait_for()
    sweep.note("message", checks.view_faults(page.locator("main"), "message"))
    page.context.clear_cookies()
    sweep.look(invitation)
    sweep.look(f"{address}accounts/sign-in/")
    sweep.spoil_forms()

    lost = page.context.new_page()  # whose 404 is no fault in the console
    checks.add_axe(lost)
    lost.goto(f"{address}nowhere/")
    sweep.note("not-found", checks.view_faults(lost.locator("body"), "not-found"))

    assert not sweep.faults, "\n".join(sweep.faults)
    assert kinds_of_page() - sweep.routes == set()
