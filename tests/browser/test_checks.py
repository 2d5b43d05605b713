"""The checks of every page find the faults that are planted here, and nothing in a sound page."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser import checks

PAGE = """<!doctype html><html lang="en"><title>A</title><style>body { background: #fff } %s</style>
<main><h1>A</h1><p>Some words</p><button id="one">One</button> <button id="two">Two</button>%s"""
PANEL = """<dialog aria-label="A"><button>Close</button></dialog><script>{
    const panel = document.querySelector("dialog");
    one.onclick = () => { %s };
    onkeydown = (event) => { if (event.key == "Escape") { %s } };
}</script>"""
THEMES, WIDTHS = ("light", "dark"), (1400, 390)


@pytest.fixture(scope="module")
def blank():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        checks.add_axe(page)
        page.goto("data:text/html,")
        yield page
        browser.close()


def test_a_sound_page_has_no_fault(blank):
    blank.set_content(PAGE % ("", ""))
    assert checks.view_faults(blank.locator("body"), "sound") == []


@pytest.mark.parametrize("theme", THEMES)
@pytest.mark.parametrize("width", WIDTHS)
def test_faint_text_is_found_in_the_one_view_that_has_it(blank, theme, width):
    style = (
        f"@media (width: {width}px) and (prefers-color-scheme: {theme}) {{ p {{ color: #ddd }} }}"
    )
    blank.set_content(PAGE % (style, ""))
    found = checks.view_faults(blank.locator("body"), "faint")
    assert found == [f"{width}px, {theme}: color-contrast: p"]


@pytest.mark.parametrize(
    ("style", "markup", "fault"),
    [
        ("#two { outline: none }", "", "the focus does not show on button. “Two”"),
        (
            "div { overflow: hidden } a { display: block; outline-offset: 2px }",
            "<div><a href=#>Cut</a></div>",
            "the focus does not show on a. “Cut”",
        ),
        ("#two { position: fixed; left: -99px }", "", "the focus is out of sight on button. “Two”"),
        ("", "<a href=# tabindex=-1>Three</a>", "Tab does not reach a. “Three”"),
        ("b { cursor: pointer }", "<b>Three</b>", "only a mouse can press b. “Three”"),
        (
            "",
            "<button onkeydown='return false'>Three</button>",
            "Tab is trapped at button. “Three”",
        ),
    ],
)
def test_what_the_keyboard_cannot_use_is_found(blank, style, markup, fault):
    blank.set_content(PAGE % (style, markup))
    assert checks.tab_faults(blank.locator("body")) == [fault]


@pytest.mark.parametrize(
    ("opening", "closing", "faults"),
    [
        ("panel.show()", "panel.close(); one.focus()", []),
        ("panel.open = true", "panel.close(); one.focus()", ["it does not take the focus"]),
        ("panel.show()", "", ["Escape does not close it"]),
        ("panel.show()", "panel.close(); two.focus()", ["Escape does not give the focus back"]),
    ],
)
def test_a_panel_that_mishandles_the_focus_is_found(blank, opening, closing, faults):
    blank.set_content(PAGE % ("", PANEL % (opening, closing)))
    assert checks.popup_faults(blank.locator("#one"), blank.locator("dialog"), "panel") == faults
