"""What is asked of any page, panel or menu. Each check returns its faults, as lines of text."""

import os
from pathlib import Path

from playwright.sync_api import expect

DESK, PHONE = {"width": 1400, "height": 900}, {"width": 390, "height": 844}
LAYOUT = Path(__file__).with_name("faults.js").read_text()
TAB_WALK = Path(__file__).with_name("tab_walk.js").read_text()
WAITING = ".job:has(progress), [hx-trigger=load], .htmx-request, [aria-busy=true]"
# Of long lists of alike things, the first few stand for the rest.
ALIKE = """:is(.node, .model-container):nth-child(n + 3), .spare ~ .spare,
    :is(tbody, .faults) > :nth-child(n + 7)"""
AXE = """async (scope, { exclude, runOnly }) => {
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    const options = { preload: false, resultTypes: ["violations"], ...(runOnly && { runOnly }) };
    const context = scope === document.body ? { exclude } : { include: scope, exclude };
    return (await axe.run(context, options)).violations.map(
        (each) => `${each.id}: ${each.nodes.slice(0, 3).map((node) => node.target).join(" | ")}`);
}"""
# After the first view, axe runs only the rules that the switch can change.
OF_THEME = ["color-contrast", "link-in-text-block"]
OF_WIDTH = [*OF_THEME, "scrollable-region-focusable", "link-name", "button-name", "label"]
VIEWS = (
    (DESK, "light", None),
    (DESK, "dark", OF_THEME),
    (PHONE, "dark", OF_WIDTH),
    (PHONE, "light", OF_THEME),
)


def add_axe(page):
    from axe_playwright_python.base import AXE_SCRIPT

    page.add_init_script(AXE_SCRIPT)
    page.emulate_media(reduced_motion="reduce")


def settle(page):
    expect(page.locator(WAITING)).to_have_count(0, timeout=180_000)


def open_folds(scope):
    scope.locator("details:not(.menu)").evaluate_all("all => all.forEach((d) => (d.open = true))")
    settle(scope.page)


def has_focus(scope):
    return scope.evaluate("scope => scope.contains(document.activeElement)")


def tab_faults(scope, skipped=ALIKE):
    """Tab reaches each control, shows where it is, and comes out at the end."""
    walk = scope.evaluate_handle(TAB_WALK, skipped)
    presses = "+".join(["Tab"] * (walk.evaluate("walk => walk.stops") + 2))
    for _ in range(4):  # A field for a date, or a box that scrolls, takes further presses.
        scope.page.keyboard.press(presses)
        if walk.evaluate("walk => walk.ended()"):
            break
    return walk.evaluate("walk => walk.faults()")


def view_faults(scope, name, known=()):
    """In both themes at both widths. The parts that are `known` are left to the first view.

    With SCREENSHOTS set to a folder, it leaves pictures there.
    """
    page, faults, skipped = scope.page, [], ", ".join([ALIKE, *known])
    for size, theme, rules in VIEWS:
        if size != page.viewport_size:
            page.set_viewport_size(size)
        page.emulate_media(color_scheme=theme)
        found = scope.evaluate(AXE, {"exclude": skipped if rules else ALIKE, "runOnly": rules})
        if folder := os.environ.get("SCREENSHOTS"):
            whole = scope.evaluate("scope => scope.matches('body, main')")
            page.screenshot(path=f"{folder}/{name}-{size['width']}-{theme}.png", full_page=whole)
        if rules != OF_THEME:
            found += page.evaluate(LAYOUT) + tab_faults(scope, skipped)
        faults += [f"{size['width']}px, {theme}: {fault}" for fault in found]
    page.set_viewport_size(DESK)
    return faults


def popup_faults(opener, popup, name, takes_focus=True):
    """A panel, dialog or menu opens on Enter. Escape closes it, and gives the focus back."""
    page, faults = opener.page, []
    opener.press("Enter")
    popup.wait_for()
    settle(page)
    if not takes_focus:
        page.keyboard.press("Tab")
    if not has_focus(popup):
        faults.append("it does not take the focus")
    open_folds(popup)
    faults += view_faults(popup, name)
    popup.locator("a, button").first.press("Escape")
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
    if popup.is_visible():
        faults.append("Escape does not close it")
    elif not has_focus(opener):
        faults.append("Escape does not give the focus back")
    return faults
