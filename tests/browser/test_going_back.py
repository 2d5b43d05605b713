"""The browser's Back, Undo, and an earlier run."""

import yaml
from playwright.sync_api import expect

from tests.planning.pay_pool import NODES, member, pool


def test_saving_again_after_back_is_no_conflict_and_each_version_can_be_had_again(page):
    def press(name):
        page.get_by_role("button", name=name, exact=True).first.click()
        expect(page.get_by_text("Where are my pods?").first).to_be_visible()

    page.get_by_label("Or paste YAML or JSON").fill(yaml.safe_dump_all([*NODES, pool(), member()]))
    press("Simulate")
    edit = page.get_by_role("link", name="Edit scenario").evaluate("link => link.href")
    first = page.locator('.menu a[href^="/runs/"]').first.evaluate("link => link.href")
    page.goto(edit.replace("edit/", "design/?pool=pay"))
    page.locator("[name=labels]").fill("pool=one")
    press("Save and prove")
    page.go_back()
    page.locator("[name=labels]").fill("pool=two")
    press("Save and prove")
    expect(page.locator(".tag.label").first).to_have_text("pool=two")

    press("Undo")
    expect(page.locator(".tag.label").first).to_have_text("pool=one")

    page.goto(f"{first}pools/?pool=pay")
    press("Go back to this version")
    expect(page.get_by_text("The plan is again as it was")).to_be_visible()
    expect(page.locator(".tag.label").first).to_have_text("pool=pay")
