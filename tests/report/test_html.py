"""The HTML report's markup. `tests/system/browser/` tries it in a browser."""

import itertools
import re
from dataclasses import replace

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specrunner.report.html import as_html
from specrunner.report.html_graph import pictures
from specrunner.result import AgentCoverage
from tests.support.made_up_runs import HOSTILE, hostile_run, large_run, long_run, run_of

SPEC = """
    agent: EXAMPLES/weather.py:agent
    tests:
      - name: Greets
        input: Hello sk-very-secret-1234
        responses: [Good morning]
        expect: {answer: Good morning}
      - name: Counts people
        input: Population?
        responses: [{tool_calls: [{name: get_weather, args: {city: Jeju}}]}, Many]
        expect: {answer: {not_contains: 제주}, trajectory: [get_weather, get_population]}
      - name: Sometimes
        cases: [{word: a}, {word: b}]
        pass_rate: 50%
        input: Hello
        responses: ["{{ word }}"]
        expect: {answer: a}
"""


def texts(element, path):
    return [" ".join(each.text_content().split()) for each in element.xpath(path)]


def test_the_page_shows_what_went_wrong_first_and_all_that_happened(project):
    project.write("specs/city.yaml", SPEC)
    project.write("specs/misspelt.yaml", "tests: [{name: a, inptu: b}]")

    run = project.run("--html", "report.html", "--coverage", env={"SHOP_API_KEY": "sk-very-secret-1234"})

    html = (project.folder / "report.html").read_text(encoding="utf-8")
    page = lxml.html.fromstring(html)
    invalid, failed, tolerated, *_ = tests = page.xpath("//details[@data-outcome]")
    sentence, counts = run.out.splitlines()[-2:]
    assert texts(page, "//h1") == [sentence] == ["The run failed."]
    assert texts(page, "//*[@id='tally']") == [counts.partition(" in ")[0]]
    assert counts.startswith("2 passed, 1 failed, 1 invalid spec, 1 tolerated, 1 gate passed in ")
    assert [each.get("data-outcome") for each in tests] == ["invalid", "failed", "tolerated", "passed", "passed"]
    assert ["open" in each.attrib for each in tests] == [True, True, False, False, False]
    assert "Did you mean input?" in invalid.text_content()
    assert texts(tolerated, ".//mark") == ["a"]
    assert texts(failed, ".//mark") == ["get_population"]
    assert texts(failed, ".//dl[@class='chat']//pre")[:2] == ["Population?", 'get_weather(city="Jeju")']
    assert texts(failed, ".//details[@class='model'][2]//dt")[:5] == ["offered", "again", "assistant", "tool", "reply"]
    assert "1 of 2 passed" in texts(page, "//*[@id='gates']")[0]
    assert texts(page, "//li[@class='missed']") == ["not reached: get_population"]
    assert sorted(texts(page, "//figure//text")) == ["end", "model", "start", "tools"]
    assert "very-secret" not in html
    targets = {f"#{prefix}{each}" for each in page.xpath("//@id") for prefix in ("", "group=")}
    assert set(page.xpath("//@src | //@href")) <= targets


def test_markup_in_any_text_stays_text():
    hostile, harmless = (lxml.html.fromstring(as_html(hostile_run(2, text))) for text in (HOSTILE, "x" * len(HOSTILE)))

    assert [(each.tag, each.keys()) for each in hostile.iter()] == [(each.tag, each.keys()) for each in harmless.iter()]
    assert texts(hostile, "//table[@class='verdicts']//td") == ["NOT met", HOSTILE, "1", HOSTILE] * 2


def test_control_characters_and_half_emoji_are_named():
    html = as_html(hostile_run(text="start\x00\x1b\u202e\ud83d and end"))

    assert "start&lt;U+0000&gt;&lt;U+001B&gt;&lt;U+202E&gt;&lt;U+D83D&gt;" in html
    assert not re.search("[\x00\x1b\u202e\ud83d]", html)


def test_megabyte_results_keep_their_ends_and_the_page_stays_small():
    html = as_html(large_run(20, f"first {'x' * 2_000_000} last"))

    assert len(html) < 2_500_000
    assert re.search(r"first x+ \.\.\.\([\d,]+ more characters\)\.\.\. x+ last", html)


def test_many_passes_do_not_cut_a_failure_short():
    [result] = large_run(1, "y" * 4000).tests
    passes = large_run(1000, "x" * 4000).tests

    html = as_html(run_of([*passes, replace(result, outcome="failed")]))

    assert "y" * 4000 in html
    assert "x" * 4000 not in html.rpartition("<noscript")[2].partition("</noscript>")[0]


@pytest.mark.parametrize("agents", [1, 3])
def test_the_page_grows_no_faster_than_the_conversation(agents):
    empty, short, long = (len(as_html(long_run(calls, agents))) for calls in (0, 35, 140))

    assert long - empty < 4.4 * (short - empty)


def test_a_long_text_of_many_timelines_is_there_once():
    html = as_html(large_run(300, "a result " * 5000))

    assert html.rpartition("</details>")[2].count("a result " * 5000) == 1


def test_a_run_without_tests_does_not_look_passed():
    page = lxml.html.fromstring(as_html(run_of([])))

    assert page.xpath("//h1/@class") == ["skipped"]
    assert "No test ran." in texts(page, "//p")


NODES = ["a", "b", "c", "a long name of a node", "노드"]


@given(st.sets(st.tuples(st.sampled_from(["__start__", *NODES]), st.sampled_from([*NODES, "__end__"])), min_size=1))
def test_any_graph_is_drawn_whole_with_no_box_on_another(edges):
    coverage = AgentCoverage("agent", {}, dict.fromkeys(NODES, True), {f"{a} -> {b}": True for a, b in sorted(edges)})

    [picture] = pictures(coverage)

    assert len(picture.arrows) == len(edges)
    assert {box.label for box in picture.boxes} >= set(NODES)
    assert all(box.width / 2 < box.x < picture.width - box.width / 2 for box in picture.boxes)
    assert all(0 < box.y < picture.height for box in picture.boxes)
    for one, other in itertools.combinations(picture.boxes, 2):
        assert one.y != other.y or abs(one.x - other.x) > (one.width + other.width) / 2
