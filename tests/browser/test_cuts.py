import json

from playwright.sync_api import expect

from tests.builders import deployment, node
from tests.web.results.crowded import ANYWHERE, FULL, crowded


def upload(page, objects):
    content = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}).encode()
    file = {"name": "cluster.json", "mimeType": "application/json", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)
    page.locator("form:has(input[type=file]) button.primary").click()
    expect(page.locator(".answer h2")).to_contain_text("pod")


def test_a_sentence_names_the_rest_in_its_place(page):
    upload(page, crowded())
    address, answer = page.url, page.locator(".answer")

    answer.get_by_role("link", name="and 6 more").first.press("Enter")

    expect(answer).to_contain_text(f"{', '.join(FULL[:-1])} and {FULL[-1]}, have no room")
    expect(answer.locator(":focus")).to_contain_text(FULL[-1])
    assert (page.url, page.evaluate("scrollY")) == (address, 0)


def test_the_designer_offers_every_workload_and_keeps_what_was_typed(page):
    upload(page, crowded())
    page.goto(f"{page.url}design/")
    page.locator("[name=name]").fill("batch")
    last = page.locator("#choices").get_by_role("button", name="web-08")
    rest = page.get_by_role("group", name="Workloads").get_by_role("link", name="more")
    expect(rest).to_be_visible()
    expect(last).to_have_count(0)

    rest.click()
    last.click()

    assert "web-08" in page.locator("[name=members]").input_value()
    expect(page.locator("[name=name]")).to_have_value("batch")


def test_the_live_verdict_lists_every_fault(page):
    upload(page, [*crowded(), *(deployment(f"w{n}", **ANYWHERE) for n in range(500))])
    page.goto(f"{page.url}design/?pool=pay")
    verdict = page.locator("#verdict")
    fold = verdict.locator("summary", has_text="more")
    count = int(fold.inner_text().split()[1]) + 5
    fold.click()
    expect(verdict.locator("details li")).to_have_count(495)

    verdict.get_by_role("button", name=f"Show the last {count - 500} too").click()

    expect(verdict.locator("details li")).to_have_count(count - 5)


def test_a_field_suggests_every_node_once_it_is_entered(page):
    upload(page, [node(f"n-{n:04}") for n in range(1003)])
    page.goto(f"{page.url}changes/")
    options = page.locator("#offered-names option")
    expect(options).to_have_count(1000)

    page.get_by_label("Nodes by name").focus()

    expect(options).to_have_count(1003)
