"""Filters, the search, links and the keyboard."""

import pytest
from playwright.sync_api import expect

from specrunner.report.html import as_html
from tests.support.made_up_runs import large_run
from tests.system.browser.pages import ADDRESS, JENKINS_POLICY, listed, opened, row

TRACKS, READS = 'Tracks "two" orders', "Reads the handbook"


def test_filters_narrow_the_list_together(visit, report):
    page = visit(report)
    expect(listed(page)).to_have_count(13)

    page.get_by_label("Tag").select_option(label="smoke")
    expect(listed(page)).to_have_text([TRACKS, READS])
    page.get_by_label("passed").check()
    expect(listed(page)).to_have_text([READS])
    expect(row(page, TRACKS)).to_be_hidden()
    page.get_by_label("Text").fill("제주")
    expect(page.get_by_role("status")).to_have_text("No test matches.")
    page.get_by_label("all").check()
    expect(listed(page)).to_have_text([TRACKS])


def test_the_search_takes_words_in_any_order_and_counts_above_the_list(visit, report):
    page = visit(report)
    found = {
        "COST morning": [READS],
        '"morning cost"': [],
        '"good morning" faq': [READS],
        "fruit plum": ["Lenient [2]"],
        "sixty farewell": ["Parts"],
        "parcels/C3": [TRACKS],
        "team.yaml": ["Hands over twice"],
    }

    for words, names in found.items():
        page.get_by_label("Text").fill(words)
        expect(listed(page)).to_have_text(names)

    count = page.get_by_role("status")
    expect(count).to_have_text("1 of 13 tests matches.")
    assert count.bounding_box()["y"] < listed(page).bounding_box()["y"]


def test_the_search_leaves_out_the_pages_own_words(visit, report):
    labels = "timeline conversation assistant offered tokens passed failed expected copy link specrunner node again"
    for html in (report, as_html(large_run(210))):
        page = visit(html)
        # One hint of a snapshot has the word "again".
        page.get_by_label("passed").check()
        for label in labels.split():
            page.get_by_label("Text").fill(label)
            expect(listed(page), label).to_have_count(0)
    page = visit(report)
    for label in ("expected", "actual", "hint", "failed", "tolerated"):
        page.get_by_label("Text").fill(label)
        expect(listed(page), label).to_have_count(0)


@pytest.mark.parametrize("policy", [None, JENKINS_POLICY])
@pytest.mark.parametrize("number", [150, 1400])
def test_a_link_opens_its_test_in_a_fresh_tab_and_in_a_later_report(visit, policy, number):
    page, name = visit(as_html(large_run(number + 1))), f"Test {number}"
    page.get_by_label("Text").fill(name)
    link = opened(page, name).get_by_role("link", name="Link to this test").evaluate("it => it.href")

    fresh = visit(as_html(large_run(1500)), policy, at=link)

    expect(fresh.locator(".chat").get_by_text(f"<{number}>")).to_be_in_viewport()


def test_a_link_to_a_test_that_is_gone_says_so(visit, report):
    page = visit(report, at=f"{ADDRESS}#test-0000000000&tag=gone&outcome=gone")

    expect(page.get_by_role("status")).to_have_text("What the link leads to is not in this report. 13 tests.")


def test_filters_and_the_open_test_survive_reload_and_back(visit, report):
    page = visit(report)
    page.get_by_label("passed").check()
    page.get_by_label("Tag").select_option(label="smoke")
    page.get_by_label("Text").fill("cost & free")
    page.get_by_label("Text").fill('"a return" free')
    opened(page, READS)

    def expect_the_same():
        expect(listed(page)).to_have_text([READS])
        expect(page.get_by_label("passed")).to_be_checked()
        expect(page.get_by_label("Tag")).to_have_value("smoke")
        expect(page.get_by_label("Text")).to_have_value('"a return" free')
        expect(row(page, READS).locator(".chat")).to_be_visible()

    page.reload()
    expect_the_same()
    page.goto(f"{ADDRESS}?another-page")
    page.go_back()
    expect_the_same()
    row(page, "Strict (pass rate)").get_by_role("link", name="Strict [2]").click()
    expect(listed(page)).to_have_count(13)
    page.go_back()
    expect_the_same()


def test_a_missed_gate_leads_to_its_rows(visit, report):
    page = visit(report)
    gate = row(page, "Strict (pass rate)")

    gate.get_by_role("link", name="Strict [2]").click()
    expect(row(page, "Strict [2]").locator(".explanation")).to_be_in_viewport()
    gate.get_by_role("link", name="List its 2 tests").click()
    expect(listed(page)).to_have_text(["Strict [2]", "Strict [1]"])
    page.reload()
    expect(listed(page)).to_have_text(["Strict [2]", "Strict [1]"])
    row(page, "Coverage").get_by_role("link").click()
    expect(page.get_by_role("heading", name="Coverage")).to_be_in_viewport()


@pytest.mark.parametrize("policy", [None, JENKINS_POLICY])
def test_a_tolerated_row_leads_to_its_gate(visit, report, policy):
    page = visit(report, policy)

    opened(page, "Lenient [2]").get_by_role("link", name="Lenient (pass rate)").click()

    expect(row(page, "Lenient (pass rate)").locator(".note")).to_be_in_viewport()


def test_the_keyboard_is_enough(visit, report):
    page = visit(report)

    page.keyboard.type("/good MORNING")
    expect(listed(page)).to_have_text([READS])
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)

    expect(page.locator(".shown .timeline").get_by_text("track_order, search_handbook").first).to_be_visible()


@pytest.mark.parametrize("address", [ADDRESS, "http://ci.example.test/report.html"])
def test_the_keyboard_copies_the_command_also_where_a_page_has_no_clipboard_object(visit, report, address):
    page = visit(report, at=address)

    page.keyboard.type("/parcels")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)

    expect(page.get_by_role("button", name="Copied")).to_be_focused()
    for key in ("/", "ControlOrMeta+a", "ControlOrMeta+v"):
        page.keyboard.press(key)
    expect(page.get_by_label("Text")).to_have_value(f"specrunner 'shop.yaml::{TRACKS}'")
