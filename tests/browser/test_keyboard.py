"""A whole task with no mouse, and with no focus given but by the keys."""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.checks import has_focus, settle

DUMP = Path(__file__).parents[2] / "docs/tutorial/cluster.yaml"


def tab_to(control):
    control.wait_for()
    settle(control.page)
    for _ in range(120):
        if has_focus(control):
            return
        control.page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {control}")


def press(control, key="Enter"):
    tab_to(control)
    control.page.keyboard.press(key)


def test_from_a_dump_to_a_sealed_pool_with_the_keyboard_alone(page):
    keys, answer, panel = page.keyboard, page.locator(".answer h2"), page.get_by_role("dialog")
    with page.expect_file_chooser() as chooser:
        press(page.locator("input[type=file]"), "Space")
    chooser.value.set_files(DUMP)
    press(page.get_by_role("button", name="Simulate"))

    tiles = page.locator(".tiles").first.get_by_role("link")
    press(tiles.first, "ArrowRight")
    keys.press("Enter")
    expect(panel.get_by_role("heading", level=2)).to_be_visible()
    keys.press("Escape")
    expect(tiles.nth(1)).to_be_focused()

    press(page.get_by_role("link", name="Are my pools sealed?"))
    press(page.get_by_role("link", name="Design a pool"))
    tab_to(page.get_by_label("Name", exact=True))
    keys.type("payments")
    press(page.get_by_text("Add a node group", exact=True))
    for label, text in (("How many", "2"), ("Instance type", "m6i.large")):
        tab_to(page.get_by_label(label).first)
        keys.type(text)
    expect(page.locator("#verdict")).to_contain_text("1 stranger can get in")
    press(page.get_by_role("button", name="Save and prove"))

    expect(answer).to_contain_text("The payments pool is not sealed")
    press(page.locator("#findings").get_by_role("link", name="Fixes").first)
    tab_to(panel.get_by_role("button", name="Add to the plan").first)
    keys.press("Escape")
    press(page.get_by_role("link", name="Fix all…"))
    press(page.get_by_role("button", name="Add to the plan"))
    expect(answer).to_contain_text("would be sealed")


def test_a_menu_or_panel_that_tab_leaves_does_not_hide_the_focus(page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.locator("form[action*='/label-alone/'] button").press("Enter")
    page.locator(".node").first.wait_for()
    panel, more = page.get_by_role("dialog"), page.locator(".menu", has_text="Make a copy")

    press(more.locator("summary"))
    expect(more).to_have_attribute("open", "")
    tab_to(page.get_by_role("link", name="Edit scenario"))
    expect(more).not_to_have_attribute("open", "")

    page.locator(".node h4 a").first.press("Enter")
    panel.get_by_role("link", name="Open as a page").press("Shift+Tab")
    page.keyboard.press("Shift+Tab")  # The panel itself is a stop, as it scrolls.
    expect(panel).to_be_hidden()
    expect(page.locator("#run :focus")).to_be_visible()
