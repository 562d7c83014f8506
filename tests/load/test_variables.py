"""`{{ name }}`, cells, and the names of multiplied tests."""

import subprocess
import sys

import pytest

from tests.support.loading import errors, loaded_tests, plans, with_checks, with_keys

VARS = (
    "vars: {n: 2, version: 1.10, cities: [Seoul, Jeju], trip: {items: 3}, greeting: 'Hi {{ cities[0] }}', range: wide}"
)


def with_value(text):
    return with_keys(f"{VARS}\ninput: hi\nexpect:\n  structured: |-\n    {text}")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{{ n }}", 2),
        ("{{ n + 1 }} days", "3 days"),
        ("{{ cities }}", ["Seoul", "Jeju"]),
        ("To {{ cities | join(', ') }}", "To Seoul, Jeju"),
        ("v{{ version }}", "v1.10"),
        ("{{ trip.items }}", 3),
        ("{{ greeting }}", "Hi Seoul"),
        ("{{ range }}", "wide"),
        ("{{ env.A_NAME }}", "{{ n }}"),
        ("{{ env.NOT_SET | default('none') }}", "none"),
        ("{% raw %}{{ n }}{% endraw %}", "{{ n }}"),
        ("{# {{ n }} #}", "{# 2 #}"),
    ],
)
def test_value(tmp_path, monkeypatch, text, value):
    monkeypatch.setenv("A_NAME", "{{ n }}")

    assert plans(tmp_path, with_value(text))[0].expect["structured"] == value


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{{ citys }}", "Did you mean cities?"),
        ("{{ citys > 1 }}", "Did you mean cities?"),
        ("{% if citys %}a{% endif %}", "Did you mean cities?"),
        ("{{ [citys] }}", "Did you mean cities?"),
        ("{{ trip.itms }}", "Did you mean items?"),
        ("{{ greeting.size }}", "has no size"),
        ("{{ Expected Answer }}", "{{ expected_answer }}"),
        ("{{ n", "not a valid expression"),
        ("{{ greeting | int }}", "is not a number"),
        ("{{ greeting.__class__ }}", "unsafe"),
        ("{{ cities.append(1) }}", "unsafe"),
        ("{{ 'a' * 10 ** 9 }}", "the limit of 10,000,000 characters"),
        ("{{ [1] * 200000 }}", "limit of 100,000 values"),
    ],
)
def test_bad_expression(tmp_path, text, words):
    [(_, _, message)] = errors(tmp_path, with_value(text))

    assert words in message


def test_a_variable_cannot_be_defined_by_itself(tmp_path):
    spec = with_keys("vars: {a: '{{ b }}', b: '{{ a }}'}\ninput: '{{ a }}'\nexpect: {answer: x}")

    assert "defined by itself" in errors(tmp_path, spec)[0][2]


def test_a_spec_without_variables_does_not_import_jinja(tmp_path):
    (tmp_path / "a.yaml").write_text(with_checks("answer: x"))
    script = "import sys, specrunner.load.loader as loading; loading.Loader().load(sys.argv[1]).tests[0]"
    script += "; sys.exit('jinja2' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", script, tmp_path / "a.yaml"]).returncode == 0


def with_cell(folder, cell, keys):
    quoted = cell.replace('"', '""')
    (folder / "rows.csv").write_text(f'id,cell\na,"{quoted}"\n', encoding="utf-8")
    return with_keys(f"cases: rows.csv\ninput: hi\n{keys}")


@pytest.mark.parametrize("cell", ["a, b", "a; b", "a|b", "a\nb", '["a", "b"]', "['a', 'b']", "[a, {name: b}]"])
def test_a_cell_becomes_a_list_where_one_is_needed(tmp_path, cell):
    [plan] = plans(tmp_path, with_cell(tmp_path, cell, "expect: {trajectory: '{{ cell }}'}"))

    assert [call.name for call in plan.expect["trajectory"].tools] == ["a", "b"]


@pytest.mark.parametrize(
    ("cell", "items"),
    [("a, b", ["a, b"]), ("[1]", ["[1]"]), ('["a, b", "c"]', ["a, b", "c"]), ("['a', 'b']", ["a", "b"])],
)
def test_a_cell_stays_one_text_where_it_can(tmp_path, cell, items):
    [plan] = plans(tmp_path, with_cell(tmp_path, cell, "expect: {answer: {not_contains: '{{ cell }}'}}"))

    assert plan.expect["answer"].not_contains == items


@pytest.mark.parametrize(
    ("cell", "expression", "value"),
    [
        ("007", "cell", "007"),
        ("2", "cell * 2", 4),
        ("2", "cell == 2", True),
        ("2", "cell == '2.0'", False),
        ("10", "cell > 9", True),
        ("FALSE", "'yes' if cell else 'no'", "no"),
        ("{{ 1 + 1 }}", "cell", "{{ 1 + 1 }}"),
    ],
)
def test_a_cell_in_an_expression(tmp_path, cell, expression, value):
    [plan] = plans(tmp_path, with_cell(tmp_path, cell, f'expect: {{structured: "{{{{ {expression} }}}}"}}'))

    assert plan.expect["structured"] == value


@pytest.mark.parametrize(("cell", "tags", "skip"), [("", (), None), ("a, b", ("a", "b"), "a, b")])
def test_cells_as_tags_and_skip(tmp_path, cell, tags, skip):
    spec = with_cell(tmp_path, cell, "tags: '{{ cell }}'\nskip: '{{ cell }}'\nexpect: {answer: x}")

    assert [(test.case.tags, test.skip) for test in loaded_tests(tmp_path, spec)] == [(tags, skip)]


@pytest.mark.parametrize(
    ("cell", "check", "words"),
    [
        ("two", "model_calls: '{{ cell }}'", 'not the cell "two"'),
        ("", "model_calls: '{{ cell }}'", 'not the cell ""'),
        ("", "answer: {contains: '{{ cell }}'}", "is empty"),
        ("[a, b]", "answer: {not_contains: '{{ cell }}'}", "could be a list or text"),
        ("[a, b", "trajectory: '{{ cell }}'", "write a list as"),
    ],
)
def test_a_cell_that_does_not_convert_names_its_row(tmp_path, cell, check, words):
    [(line, _, message)] = errors(tmp_path, with_cell(tmp_path, cell, f"expect: {{{check}}}"))

    assert line == 6 and words in message and "rows.csv:2" in message


@pytest.mark.parametrize(
    ("name", "keys", "names"),
    [
        ("t", "cases: [{id: a}, {b: 1}]", ["t [a]", "t [2]"]),
        ("t {{ c }}", "cases: [{c: x}, {c: y}]", ["t x", "t y"]),
        ("t {{ c }}", "cases: [{c: x}, {c: x}]", ["t x [1]", "t x [2]"]),
        ("t", "cases: [{id: a}], matrix: {m: [1, no]}", ["t [a, m=1]", "t [a, m=no]"]),
        ("t", "cases: [{id: a}], repeat: 2", ["t [a] [run 1]", "t [a] [run 2]"]),
    ],
)
def test_names(tmp_path, name, keys, names):
    spec = f"agent: a.py:a\ntests: [{{name: '{name}', {keys}, input: hi, expect: {{answer: x}}}}]"

    assert [test.case.name for test in loaded_tests(tmp_path, spec)] == names


def test_a_template_is_filled_by_the_test_and_its_checks_are_kept(tmp_path):
    spec = """\
        agent: a.py:a
        templates:
          asks: {vars: {city: Seoul, day: today}, input: "{{ city }} {{ day }}", expect: {answer: x}, timeout: 1}
        tests:
          - {name: t, use: asks, vars: {city: Jeju}, timeout: 2, expect: {answer: y}}
    """

    [plan] = plans(tmp_path, spec)

    assert (plan.input, plan.timeout) == ("Jeju today", 2)
    assert [expect["answer"].equals for expect in plan.every_expect()] == ["x", "y"]


def test_a_key_of_the_format_cannot_come_from_a_variable(tmp_path):
    [(_, _, message)] = errors(tmp_path, with_keys("vars: {a: answer}\ninput: hi\nexpect: {'{{ a }}': hi}"))

    assert "this key cannot come from a variable" in message
