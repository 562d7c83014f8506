"""The HTML report, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from specrunner.report.html import as_html
from tests.support.made_up_runs import HOSTILE, hostile_run, large_run

ADDRESS = "http://127.0.0.1/report.html"
JENKINS_POLICY = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'"
SPEC = """
    agent: EXAMPLES/weather.py:agent
    tests:
      - name: Greets
        tags: [smoke]
        input: Hello
        responses: [Good morning]
        expect: {answer: Good morning}
      - name: Counts people
        tags: [smoke, tools]
        input: 제주 인구?
        responses: [{tool_calls: [{name: get_weather, args: {city: Jeju}}]}, Many]
        expect: {answer: {not_contains: 제주}, trajectory: [get_weather, get_population]}
      - {name: Waits, skip: Not ready, input: Hello, expect: {answer: Hello}}
"""


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def visit(browser):
    """Opens a page, which is served without a socket. It must ask for nothing else, and raise no error or dialog."""
    requests, troubles, pages = [], [], []

    def open_page(html, policy=None, **options):
        page = browser.new_page(**options)
        pages.append(page)
        headers = {"Content-Type": "text/html"} | ({"Content-Security-Policy": policy} if policy else {})
        page.route("**/*", lambda route: route.fulfill(body=html, headers=headers))
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.goto(ADDRESS, timeout=300_000)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert (set(requests), troubles) == ({ADDRESS}, [])


@pytest.fixture
def report(project):
    project.write("specs/city.yaml", SPEC)
    assert project.run("--html", "report.html", "--min-coverage", "50%").code == 1
    return (project.folder / "report.html").read_text(encoding="utf-8")


def listed(page):
    return page.locator(".test.shown > summary .name")


def test_filters_narrow_the_list_together(visit, report):
    page = visit(report)
    expect(listed(page)).to_have_text(["Counts people", "Waits", "Greets"])

    page.get_by_label("Tag").select_option(label="smoke")
    expect(listed(page)).to_have_text(["Counts people", "Greets"])
    page.get_by_label("passed").check()
    expect(listed(page)).to_have_text(["Greets"])
    expect(page.get_by_text("Counts people", exact=True)).to_be_hidden()
    page.get_by_label("Text").fill("제주")
    expect(page.get_by_role("status")).to_have_text("No test matches.")
    page.get_by_label("all").check()
    expect(listed(page)).to_have_text(["Counts people"])


def test_the_keyboard_is_enough(visit, report):
    page = visit(report)

    page.keyboard.type("/good MORNING")
    expect(listed(page)).to_have_text(["Greets"])
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)

    expect(page.locator(".shown .timeline").get_by_text("get_weather, get_population")).to_be_visible()


def test_it_follows_the_colour_scheme_and_fits_a_phone(visit, report):
    brightness = {}
    for scheme in ("light", "dark"):
        page = visit(report, color_scheme=scheme, viewport={"width": 380, "height": 700})
        colours = page.evaluate("(s => [s.color, s.backgroundColor])(getComputedStyle(document.body))")
        ink, paper = (sum(map(int, colour.strip("rgb()").split(","))) for colour in colours)
        brightness[scheme] = paper - ink
        assert page.evaluate("document.documentElement.scrollWidth") <= 380

    assert brightness["light"] > 400 and brightness["dark"] < -400


def test_it_reads_under_the_policy_of_jenkins(visit, report):
    page = visit(report, JENKINS_POLICY)

    expect(page.get_by_role("search")).to_be_hidden()
    expect(page.locator("mark")).to_have_text("get_population")
    expect(page.locator(".chat").get_by_text("제주 인구?")).to_be_visible()
    expect(page.locator("figure text", has_text="tools")).to_be_visible()
    page.get_by_text("Greets", exact=True).click()
    expect(page.locator(".chat").get_by_text("Good morning")).to_be_visible()


def test_no_text_becomes_markup_even_in_a_test_that_is_built_when_opened(visit):
    page = visit(as_html(hostile_run(copies=250)))
    page.get_by_role("button", name="Show more").click()

    last = page.locator(".test").last
    last.locator("summary").first.click()

    expect(last.locator(".chat pre").first).to_have_text(HOSTILE)
    assert page.locator("img, body script, noscript details").count() == 0


def test_ten_thousand_tests_are_not_all_built_but_can_all_be_found(visit):
    page = visit(as_html(large_run(10_000)))
    expect(page.get_by_role("status")).to_have_text("Showing 200 of 10,000.")
    assert page.evaluate("document.querySelectorAll('*').length") < 100_000

    page.get_by_label("Text").fill('it\'s "sunny" & <9876>')
    expect(listed(page)).to_have_text(["Test 9876"])
    listed(page).click()

    expect(page.locator(".shown .chat").get_by_text("<9876>")).to_be_visible()


def test_without_scripts_the_last_of_many_tests_opens_too(visit):
    page = visit(as_html(large_run(300)), JENKINS_POLICY)

    page.get_by_text("Test 299", exact=True).click()

    expect(page.locator(".chat").get_by_text("<299>")).to_be_visible()
