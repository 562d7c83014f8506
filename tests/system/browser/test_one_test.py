"""What the page shows of one test."""

import pytest
from playwright.sync_api import expect

from specrunner.report.html import as_html
from tests.support.made_up_runs import long_run
from tests.system.browser.pages import listed, open_up, opened, row

TRACKS = 'Tracks "two" orders'


def sent_in(test, number):
    return open_up(test.locator(".model", has_text=f"call {number} to")).locator(".sent dd")


def test_a_later_call_shows_all_that_was_sent(visit, report):
    test = opened(visit(report), TRACKS)

    sent = sent_in(test, 5)

    calls = 'track_order(order="A1")\ntrack_order(order="B2")'
    said = ["Where are A1 and B2?", calls, "In Busan", "In Busan", "Both are in Busan.", "Thank you"]
    expect(sent).to_have_count(7)
    prompt, *others = sent.all_inner_texts()
    assert (len(prompt.splitlines()), others) == (60, said)
    expect(test.locator("[data-call='5']")).to_contain_text("temperature=0.2")


@pytest.mark.parametrize("agents", [1, 3])
def test_so_does_the_last_of_more_calls_than_the_timeline_lists(visit, agents):
    test = opened(visit(as_html(long_run(400, agents))), "Long")

    for number in (400, 2, 399):
        said = [f"{word} {each}" for each in range(number) for word in ("Question", "Answer")]
        expect(sent_in(test, number)).to_have_text([f"Agent {(number - 1) % agents}", *said[:-1]])


def test_each_thread_is_its_own_conversation(visit, report):
    test = opened(visit(report), TRACKS)

    main, other = test.locator(".chat").all()

    expect(test.get_by_role("heading", name="Conversation")).to_contain_text(["thread main", "thread next day"])
    expect(main.locator("[data-role=user]")).to_contain_text(["turn 1 · userWhere are", "turn 3 · userThank you"])
    expect(other.locator("[data-role=user] pre")).to_have_text(["제주 parcel C3?"])
    expect(test.locator(".turn")).to_have_text(
        ["turn 1 in thread main", "turn 2 in thread next day", "turn 3 in thread main"]
    )


def test_a_request_stands_under_the_run_that_made_it(visit, report):
    test = opened(visit(report), TRACKS)

    for order in ("A1", "B2", "C3"):
        run = open_up(test.locator(".tool", has_text=f'track_order(order="{order}") (1 request)'))
        expect(run.locator("dd")).to_have_text([f"GET https://post.example.test/parcels/{order}", "In Busan"])
    expect(test.get_by_text("GET https")).to_have_count(3)


def test_a_change_to_a_snapshot_is_one_diff_for_all_its_tests(visit, report):
    page = visit(report)
    diff = row(page, "Greets").locator(".explanation")

    expect(page.locator(".added")).to_have_text(["+ " + "Be polite. " * 20 + "Refunds take sixty days. Say so."])
    expect(diff.locator("mark")).to_have_text(["thirty", "sixty"])
    expect(row(page, "Parts").locator(".body")).to_be_hidden()
    opened(page, "Parts").get_by_role("link", name="Greets").click()
    expect(diff).to_be_in_viewport()
    row(page, "Greets").get_by_role("link", name="List them").click()
    expect(listed(page)).to_have_text(["Greets", "Thanks", "Parts"])


def test_a_known_bug_has_its_whole_explanation_with_the_prompt_as_lines(visit, report):
    test = opened(visit(report), "Speaks German")

    expect(test.locator(".badge")).to_have_text("KNOWN BUG")
    expect(test.locator(".note")).to_have_text("Known bug: SHOP-12")
    expect(test.locator("mark")).to_have_text("language")
    lines = test.locator(".explanation").inner_text().splitlines()
    assert len([line for line in lines if line.startswith("  | ")]) == 60
    expect(test.locator(".chat")).to_contain_text("Wo ist mein Paket?")


def test_searches_streamed_text_hand_offs_and_an_apps_response_are_shown(visit, report):
    page = visit(report)
    reading, team, web = (opened(page, it) for it in ("Reads the handbook", "Hands over twice", "Opens a ticket"))

    expect(open_up(reading.locator(".find")).locator("dd")).to_have_text('Returns are free. {"source": "faq"}')
    expect(reading.locator(".outcome > *")).to_have_text(["streamed", "It costs nothing."])
    expect(team.locator(".model > summary")).to_contain_text(["by billing_specialist", "by shipping_specialist"])
    expect(sent_in(team, 4).nth(3)).to_have_text("(billing_specialist_agent) Refunded.")
    expect(web.locator(".outcome dd")).to_have_text('200 to POST /chat {"reply":"On its way","ticket":"T-77"}')
