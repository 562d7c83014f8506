"""The page as a whole: its headline, its size, narrow screens, and blocked scripts."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from specrunner.report.html import as_html
from specrunner.result import Case, Finding, Result
from specrunner.transcript import Verdict
from tests.support.made_up_runs import HOSTILE, hostile_run, large_run, run_of
from tests.system.browser.pages import JENKINS_POLICY, listed, opened, row

BROKEN_WORDS = """element => {
    const broken = [], texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
    while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) broken.push(word[0]);
    }
    return broken;
}"""


def test_the_headline_counts_the_list_and_the_gates_apart(visit, report):
    page = visit(report)

    expect(page.locator("h1")).to_have_text("The run failed.")
    counts = "5 passed, 5 failed, 2 skipped, 1 tolerated, 1 gate passed, 2 gates failed"
    expect(page.locator("#tally")).to_have_text(counts)
    for outcome in ("passed", "failed"):
        page.get_by_label(outcome).check()
        expect(listed(page)).to_have_count(5)


def test_a_run_that_fails_only_on_a_gate_is_red(visit):
    gate = Result(Case("specrunner", "Coverage"), "failed", (Finding("coverage: too little"),))
    page = visit(as_html(run_of(large_run(300).tests, gates=(gate,))))

    expect(page.locator("h1")).to_have_text("The run failed, because of 1 gate.")
    first = page.locator(".bar span").first
    expect(first).to_have_css("background-color", page.locator("h1").evaluate("it => getComputedStyle(it).color"))
    assert first.bounding_box()["width"] > page.locator(".bar").bounding_box()["width"] / 5


def test_it_follows_the_colour_scheme(visit, report):
    brightness = {}
    for scheme in ("light", "dark"):
        page = visit(report, color_scheme=scheme)
        colours = page.evaluate("(s => [s.color, s.backgroundColor])(getComputedStyle(document.body))")
        ink, paper = (sum(map(int, colour.strip("rgb()").split(","))) for colour in colours)
        brightness[scheme] = paper - ink

    assert brightness["light"] > 400 and brightness["dark"] < -400


def test_a_supervisor_with_six_agents_is_drawn_whole_and_can_be_read(visit, report):
    page = visit(report, viewport={"width": 1280, "height": 800})

    figure = page.locator("figure", has_text="supervisor")
    assert figure.evaluate("it => it.scrollWidth <= it.clientWidth")
    labels = [each.bounding_box() for each in figure.locator("text").all()]
    assert len(labels) == 9
    assert all(0 < box["x"] < 1280 - box["width"] and box["height"] >= 10 for box in labels)


@pytest.mark.parametrize("width", [390, 320])
def test_on_a_phone_nothing_leaves_the_screen_and_the_timeline_breaks_no_word(visit, report, width):
    page = visit(report, viewport={"width": width, "height": 700})

    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")

    expect(page.locator("[data-again]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for name in ('Tracks "two" orders', "Reads the handbook", "Hands over twice"):
        steps = row(page, name).locator(".timeline span, .timeline dt")
        assert steps.evaluate_all(f"all => all.flatMap({BROKEN_WORDS})") == []


def test_the_judges_table_fits_the_narrowest_phone(visit):
    verdict = Verdict("Acknowledges the inconvenience", False, "It answers straightforwardly, without apologising.")
    failed = replace(large_run(1).tests[0], outcome="failed", verdicts=(verdict,))
    page = visit(as_html(run_of([failed])), viewport={"width": 320, "height": 700})

    expect(page.get_by_text(verdict.reason)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert page.locator(".verdicts").evaluate(BROKEN_WORDS) == []


def test_it_reads_under_the_policy_of_jenkins(visit, report):
    page = visit(report, JENKINS_POLICY)

    expect(page.get_by_role("search")).to_be_hidden()
    expect(page.locator("mark").get_by_text("search_handbook")).to_be_visible()
    expect(page.locator(".chat").get_by_text("제주 parcel C3?")).to_be_visible()
    expect(page.locator("figure text", has_text="supervisor")).to_be_visible()
    call = opened(page, "Reads the handbook").locator(".model").first
    call.locator("summary").click()
    call.get_by_role("link", name="the whole text").click()
    expect(page.locator(":target")).to_contain_text("Rule 60")


def test_no_text_becomes_markup_even_in_a_test_that_is_built_when_opened(visit):
    page = visit(as_html(hostile_run(copies=250, text=HOSTILE * 4)))
    page.get_by_role("button", name="Show more").click()

    last = page.locator(".test").last
    last.locator("summary").first.click()
    last.locator(".tool summary").click()

    expect(last.locator(".chat pre").first).to_have_text(HOSTILE * 4)
    expect(last.locator(".tool pre").last).to_have_text(HOSTILE * 4)
    assert page.locator("img, body script, noscript details").count() == 0


def test_ten_thousand_tests_are_not_all_built_but_can_all_be_found(visit):
    page = visit(as_html(large_run(10_000)))
    expect(page.get_by_role("status")).to_have_text("10,000 tests. Showing 200.")
    assert page.evaluate("document.querySelectorAll('*').length") < 100_000

    page.get_by_label("Text").fill('it\'s "sunny" & <9876>')
    expect(listed(page)).to_have_text(["Test 9876"])
    listed(page).click()

    expect(page.locator(".shown .chat").get_by_text("<9876>")).to_be_visible()


def test_without_scripts_the_last_of_many_tests_opens_too(visit):
    page = visit(as_html(large_run(300)), JENKINS_POLICY)

    page.get_by_text("Test 299", exact=True).click()

    expect(page.locator(".chat").get_by_text("<299>")).to_be_visible()
