"""Swagger UI is held to the same checks as our own pages."""

from tests.browser import checks


def test_the_api_page_is_fit_to_read_and_try(address, page):
    schema = page.request.get(f"{address}api/v1/schema/?format=json").json()
    schema["paths"] = dict(list(schema["paths"].items())[:2])  # which have every method
    for operation in (each for path in schema["paths"].values() for each in path.values()):
        operation["responses"] = dict(list(operation["responses"].items())[:1])
    page.route("**/schema/", lambda route: route.fulfill(json=schema))
    checks.add_axe(page)
    page.goto(f"{address}api/v1/docs/")

    listing, adding, reading = (page.locator(".opblock").nth(number) for number in range(3))
    for operation in listing, adding, reading:
        operation.locator(".opblock-summary-control").press("Enter")
        operation.get_by_role("button", name="Try it out").press("Enter")
    listing.get_by_role("button", name="Execute").press("Enter")
    listing.locator(".live-responses-table").wait_for()
    reading.get_by_role("button", name="Execute").press("Enter")
    reading.locator(".validation-errors").wait_for()
    adding.get_by_role("tab", name="Schema").last.press("Enter")
    page.locator(".model-container button").first.press("Enter")

    faults = checks.view_faults(page.locator("body"), "api")
    opener = page.get_by_role("button", name="Authorize", exact=True)
    faults += checks.popup_faults(opener, page.locator(".modal-ux"), "api-authorize")
    assert not faults, "\n".join(faults)
