"""A no never reaches the agent as a yes, and a row that is no case never becomes a test."""

import openpyxl
import pytest

from specrunner.matchers.values import settle
from specrunner.tree import Cell
from tests.support.loading import errors, loaded_tests, plans, with_keys

AGENT = """
from typing import TypedDict
from langgraph.graph import StateGraph
from langgraph.types import interrupt

class State(TypedDict, total=False):
    vip: bool
    paid: list

def is_allowed():
    raise NotImplementedError

def ask(state, config, runtime):
    answer = interrupt("Pay?")
    said = [answer, state["vip"], runtime.context["vip"], config["configurable"]["vip"], is_allowed()]
    return {"paid": [bool(each) for each in said]}

agent = StateGraph(State).add_node(ask).set_entry_point("ask").compile()
"""


def resuming(turn, more=""):
    return with_keys(f"turns: [{{input: hi}}, {turn}]\nexpect: {{answer: x}}\n{more}")


def test_flag_cells_reach_the_agent_as_flags(project):
    project.write("pay.py", AGENT)
    project.write("rows.csv", "ok,paid,skip\nfalse,false,-\nFALSE,false,n/a\n False ,false,\nTRUE,true,—\n")
    book = openpyxl.Workbook()
    for row in (["ok", "paid", "skip"], [False, False, "-"], [True, True, None]):
        book.active.append(row)
    book.save(project.folder / "rows.xlsx")
    project.write(
        "a.yaml",
        """
        agent: pay.py:agent
        memory: server
        templates:
          pays:
            skip: "{{ skip }}"
            context: {vip: "{{ ok }}"}
            config: {configurable: {vip: "{{ ok }}"}}
            tool_mocks: {"pay.py:is_allowed": {returns: "{{ ok }}"}}
            turns: [{input: {vip: "{{ ok }}"}}, {resume: "{{ ok }}"}]
            expect: {state: {paid: "{{ [paid] * 5 }}"}}
        tests: [{name: csv, use: pays, cases: rows.csv}, {name: xlsx, use: pays, cases: rows.xlsx}]
        """,
    )
    project.write("b.yaml", resuming("{resume: no}"))

    run = project.run("a.yaml", "b.yaml")

    assert sorted(run.statuses.values()) == ["error", *["passed"] * 6], run.out
    assert 'For the flag, write false. For the text, put quotes around it, "no".' in run.out


@pytest.mark.parametrize(
    ("turn", "more"),
    [
        ("{resume: {decisions: [{approved: NO}]}}", ""),
        ("{resume: n}", ""),
        ("{resume_each: [{value: a, with: [off]}]}", ""),
        ("{resume: '{{ a }}'}", "vars: {a: Yes}"),
        ("{resume: '{{ a }}'}", "vars: {a: {b: [no]}}"),
        ("{resume: '{{ a }}'}", "matrix: {a: [on]}"),
        ("{resume: '{{ a }}'}", "cases: _rows.yaml"),
        ("{resume: '{{ a }}'}", "cases: no.csv"),
        ("{resume: '{{ a }}'}", "cases: zero.csv"),
    ],
)
def test_an_answer_that_could_be_a_flag_or_text_is_refused(tmp_path, turn, more):
    for name, text in {"_rows.yaml": "- a: no", "no.csv": "a\nNo", "zero.csv": "a\n0"}.items():
        (tmp_path / name).write_text(text)

    [(_, _, message)] = errors(tmp_path, resuming(turn, more))

    assert "could be a flag or text" in message


@pytest.mark.parametrize("setting", ["context: {vip: no}", "config: {configurable: {rights: [{admin: off}]}}"])
def test_so_is_such_a_value_in_the_context_or_config(tmp_path, setting):
    [(_, _, message)] = errors(tmp_path, resuming("{resume: false}", setting))

    assert "could be a flag or text" in message


def test_what_is_marked_as_text_stays_text(tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\nno,false")
    (tmp_path / "rows.json").write_text('[{"a": "no", "b": "false"}]')
    written = [
        resuming("{resume: ['no', 'false']}"),
        resuming("{resume: ['{{ a | string }}', '{{ b | string }}']}", "cases: rows.csv"),
        resuming("{resume: ['{{ a }}', '{{ b }}']}", "cases: rows.json"),
    ]

    assert [settle(plans(tmp_path, each)[0].turns[1].resume) for each in written] == [["no", "false"]] * 3
    assert settle({"content": Cell("True")}) == {"content": "True"}
    assert settle(Cell("True"), {"type": "string"}) == "True"


def test_a_no_is_not_taken_for_true_in_a_condition(tmp_path):
    [(_, _, message)] = errors(tmp_path, resuming("{resume: '{{ 1 if 1 and a else 0 }}'}", "vars: {a: no}"))

    assert "would count as true" in message


def test_nor_is_a_cell_that_says_n(tmp_path):
    (tmp_path / "rows.csv").write_text("a\nN\n", encoding="utf-8")

    [(_, _, message)] = errors(tmp_path, resuming("{resume: '{{ 1 if a else 0 }}'}", "cases: rows.csv"))

    assert "would count as true" in message


def over_rows(tmp_path, rows):
    (tmp_path / "rows.csv").write_text(f"city,amount\n{rows}\nSeoul,5\nJeju,7\n", encoding="utf-8")
    return with_keys("cases: rows.csv\ninput: '{{ city }} {{ amount }}'\nexpect: {answer: x}")


@pytest.mark.parametrize("row", [",EUR", "-,kg", "name,(in thousands)", "text,number", "[name],[°C]", "-,-", ",%"])
def test_a_row_of_units_is_refused(tmp_path, row):
    [(line, _, message)] = errors(tmp_path, over_rows(tmp_path, row))

    assert line == 2
    assert "units" in message


@pytest.mark.parametrize("row", ["Busan,abc", "Busan,-", "text,3", "Busan,"])
def test_an_odd_first_case_is_still_a_case(tmp_path, row):
    assert len(loaded_tests(tmp_path, over_rows(tmp_path, row))) == 3


@pytest.mark.parametrize("sum_", ["a * 2", "a + b", "1 - a"])
def test_a_figure_that_cannot_be_read_is_not_reckoned_as_text(tmp_path, sum_):
    (tmp_path / "rows.csv").write_text('a,b\n"1,200",3')

    [(_, _, message)] = errors(tmp_path, resuming(f"{{resume: '{{{{ {sum_} }}}}'}}", "cases: rows.csv"))

    assert 'the cell "1,200" is not a number' in message


def test_a_ban_on_a_bare_no_cannot_match_a_flag(project):
    project.write("pay.py", 'def pay(checked: bool) -> str:\n    """Pay."""\n    return "Paid"')
    project.write(
        "a.yaml",
        """
        agent: {tools: ["pay.py:pay"]}
        tests:
          - name: t
            input: Pay
            responses: [{tool_calls: [{name: pay, args: {checked: false}}]}, Done]
            expect: {trajectory: {never: [{name: pay, args: {checked: no}}]}}
        """,
    )

    assert "its checked has the type boolean" in project.run("a.yaml").out
