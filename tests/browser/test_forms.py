"""Nothing typed is lost, and nothing happens twice."""

import re

import pytest
import yaml
from playwright.sync_api import expect

from tests import builders
from tests.web.samples import MIXED, NODES, POOL, deployment

PASSWORD = "correct horse staple"


@pytest.fixture(scope="module")
def variables():
    return {"POOLPLANNER_SIGN_IN": "1"}


@pytest.fixture(scope="module")
def accounts():
    return []


@pytest.fixture
def home(server, address, page, accounts):
    """Signed in. The first test makes the account."""
    if accounts:
        sign_in(page)
    else:
        page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
        create_account(page, "olga")
        page.get_by_label("Team name").fill("Platform engineering")
        page.get_by_role("button", name="Create the account").click()
        accounts.append("olga")
    expect(page.get_by_role("button", name="Simulate")).to_be_visible()
    return page


def create_account(page, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)


def sign_in(page):
    page.get_by_label("Username").fill("Olga")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def simulate(page, text):
    page.get_by_label("Or paste").fill(text)
    press(page, "Simulate")
    expect(page.locator(".node").first).to_be_visible()
    return page.url


def file(name, text):
    return {"name": name, "mimeType": "application/yaml", "buffer": text.encode()}


def stored(page):
    return page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_slip_comes_back_at_its_line_and_files_add_up(home):
    home.set_viewport_size({"width": 900, "height": 500})
    text = deployment().replace("replicas", "replcas")
    number, line = next(each for each in enumerate(text.split("\n"), 1) if "replcas" in each[1])
    for chosen in (file("nodes.yaml", NODES), file("pool.yaml", POOL), file("nodes.yaml", NODES)):
        home.locator("[type=file]").set_input_files(chosen)
    expect(home.locator(".chosen li")).to_have_count(2)
    box = home.get_by_label("Or paste")
    box.fill(text)
    press(home, "Simulate")

    error = home.locator(".errorlist")
    expect(error).to_contain_text(re.compile(f"Line {number}: .*did you mean replicas"))
    expect(error).to_be_in_viewport()
    expect(home.locator(".numbered pre")).to_contain_text(str(number))
    assert box.evaluate("box => box.value.slice(box.selectionStart, box.selectionEnd)") == line
    box.fill(deployment())
    press(home, "Simulate")
    expect(home.locator(".node")).to_have_count(2)
    expect(home.locator(".pools")).to_contain_text("payments")
    assert "replicas" not in stored(home)


def test_a_file_with_a_slip_is_corrected_in_the_page_unless_it_has_a_secret(home):
    slip = deployment("web", 3).replace("replicas", "replcas")
    secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {a: aHVudGVy}\n"
    home.locator("[type=file]").set_input_files(
        [file("nodes.yaml", NODES), file("web.yaml", slip + secret)]
    )
    press(home, "Simulate")
    expect(home.locator(".refusal")).to_contain_text("web.yaml is not shown here")
    expect(home.locator("textarea")).to_have_count(1)

    home.locator("[type=file]").set_input_files(file("web.yaml", slip))
    press(home, "Simulate")
    box = home.get_by_label("Correct web.yaml")
    expect(box).to_have_value(slip)
    expect(home.locator(".errorlist")).to_be_in_viewport()
    assert "replcas" in box.evaluate("box => box.value.slice(box.selectionStart, box.selectionEnd)")
    box.fill(deployment("web", 3))
    assert "replicas" not in stored(home)
    press(home, "Simulate")
    expect(home.locator("main")).to_contain_text("All 3 pods are placed")


def test_a_groups_unsaved_edit_goes_to_yaml_and_back_and_a_shape_is_questioned(home):
    labels = {"eks.amazonaws.com/nodegroup": "old", "node.kubernetes.io/instance-type": "m5.xlarge"}
    web = builders.deployment("web", 2, nodeSelector={"eks.amazonaws.com/nodegroup": "old"})
    nodes = [builders.node(name, labels=labels) for name in "ab"]
    scenario = simulate(home, yaml.safe_dump_all([*nodes, web]))
    home.goto(f"{scenario}design/?pool=old&replace=old")
    home.get_by_label("Instance type").first.fill("m6i.2xlarge")

    press(home, "Edit as YAML", "link")
    text = home.get_by_label("YAML", exact=True)
    expect(text).to_have_value(re.compile("instanceType: m6i.2xlarge.*delete: true", re.S))
    text.fill(text.input_value().replace("m6i.2xlarge", "m6i.4xlarge"))
    press(home, "Designer", "link")
    expect(home.get_by_label("Instance type").first).to_have_value("m6i.4xlarge")
    press(home, "Edit as YAML", "link")
    press(home, "Save and prove")
    expect(home.locator("main")).to_contain_text("m6i.4xlarge")
    saved = home.request.get(f"{scenario}download/").text()
    assert "kind: Patch" in saved

    home.goto(home.url.replace("/pools/", "/plan/shapes/"))
    home.get_by_label("Shapes, one on each line").fill("m6i.large\ncpu=8,memory=30")
    press(home, "Compare shapes")
    expect(home.get_by_text("Did you mean 30Gi?")).to_be_in_viewport()
    expect(home.get_by_label("Shapes, one on each line")).to_have_value(re.compile("memory=30$"))


def test_typing_outlasts_leaving_switching_and_signing_in_again(home):
    scenario = simulate(home, MIXED)
    home.goto(f"{scenario}edit/")
    home.get_by_role("link", name="/web").click()
    form = home.url
    home.get_by_label("Replicas").fill("7")
    home.goto(scenario)
    home.goto(form)
    expect(home.get_by_label("Replicas")).to_have_value("7")

    press(home, "YAML", "link")
    text = home.get_by_label("YAML", exact=True)
    expect(text).to_have_value(re.compile("replicas: 7"))
    text.fill(text.input_value().replace("replicas: 7", "replicas: 8"))
    press(home, "Form", "link")
    expect(home.get_by_label("Replicas")).to_have_value("8")
    home.get_by_label("Memory").fill("16")
    home.context.clear_cookies(name="poolplanner_session")
    press(home, "Save")
    sign_in(home)

    expect(home.get_by_label("Memory")).to_have_value("16")
    assert PASSWORD not in stored(home)
    press(home, "Save")
    expect(home.locator(".errorlist")).to_contain_text("Did you mean 16Gi?")
    expect(home.get_by_label("Memory")).to_be_focused()
    home.keyboard.press("End")
    home.keyboard.type("Mi")
    home.keyboard.press("Enter")
    expect(home.locator(".messages")).to_contain_text("Saved")
    home.goto(form)
    expect(home.get_by_label("Replicas")).to_have_value("8")
    expect(home.get_by_label("Memory")).to_have_value("16Mi")
    expect(home.locator(".draft")).to_have_count(0)

    home.goto(f"{scenario}design/?pool=payments")
    home.get_by_label("Name", exact=True).fill("billing")
    expect(home.get_by_label("Members").last).to_have_value("namespace:payments")
    press(home, "Edit as YAML", "link")
    expect(home.get_by_label("YAML", exact=True)).to_have_value(re.compile("name: billing"))
    press(home, "Designer", "link")
    press(home, "Save and prove")
    expect(home).to_have_url(re.compile("billing"))


def test_a_double_click_acts_once_and_the_menu_fits_a_phone(home, address):
    def send_twice():
        """Both are on their way at once, and only one answer is shown."""
        with home.expect_navigation():
            home.locator("main form").last.evaluate("""form => {
                const body = new URLSearchParams(new FormData(form));
                fetch(location.href, {method: "POST", body, keepalive: true, redirect: "manual"});
                form.requestSubmit();
            }""")

    home.goto(f"{address}teams/")
    home.get_by_label("Team name").fill("Data")
    send_twice()
    home.get_by_label("Who is it for?").fill("nina")
    press(home, "Make an invitation link")
    link = home.locator("pre.copy").inner_text()
    home.goto(f"{address}teams/")
    expect(home.locator("main").get_by_role("link", name="Data", exact=True)).to_have_count(1)

    home.context.clear_cookies()
    home.set_viewport_size({"width": 360, "height": 640})
    home.goto(link)
    create_account(home, "nina")
    # The second press comes while the password is hashed, and the first answer is never seen.
    home.locator("main form").evaluate(
        "form => { form.requestSubmit(); setTimeout(() => form.requestSubmit(), 60); }"
    )
    expect(home.locator(".messages")).to_have_text("You are now in Data, with the editor role.")
    home.locator(".account summary").click()
    expect(home.locator(".account > div")).to_be_in_viewport(ratio=1)
    assert home.evaluate("document.documentElement.scrollWidth") == 360


def test_the_api_page_uploads_a_file(home, address):
    home.goto(f"{address}api/v1/docs/")
    operation = home.locator("#operations-scenarios-scenarios_create")
    operation.get_by_role("button").first.click()
    press(operation, "Try it out")
    operation.get_by_role("button", name=re.compile("Add .*item")).click()
    operation.locator("[type=file]").first.set_input_files(file("nodes.yaml", NODES))
    with home.expect_response("**/api/v1/scenarios/") as answer:
        press(operation, "Execute")
    assert (answer.value.status, answer.value.json().get("name")) == (201, "nodes.yaml")


def test_a_comparison_fits_a_phone(home):
    simulate(home, MIXED)
    home.set_viewport_size({"width": 360, "height": 640})
    home.get_by_text("More", exact=True).click()
    press(home, "Run again")
    home.locator("main a[href*='/compare/']:not([href$='/compare/'])").first.click()

    table = home.locator(".sides")
    table.wait_for()
    assert table.evaluate("table => table.getBoundingClientRect().right") <= 360
    assert home.evaluate("document.documentElement.scrollWidth") == 360
