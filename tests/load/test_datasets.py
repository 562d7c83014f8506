"""Every kind of rows file gives the same tests, or a message that names the cause."""

import csv
import datetime
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.loading import load, loaded_tests, with_keys

ROWS = [
    {"id": "a", "question": 'Say "hi", please', "model_calls": 2},
    {"id": "007", "question": "서울\n날씨", "model_calls": 10},
]
TABLE = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
TESTS = [(f"t [{row['id']}]", row["question"], row["model_calls"]) for row in ROWS]


def delimited(table, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(table)
    return text.getvalue()


def workbook(*tables, change=lambda sheet: None):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for index, table in enumerate(tables):
        sheet = book.create_sheet(f"S{index + 1}")
        for row in table:
            sheet.append(row)
        change(sheet)
    book.save(data)
    return data.getvalue()


def spec_for(folder, name, content, checks="{model_calls: '{{ model_calls }}'}"):
    (folder / name.partition("#")[0]).write_bytes(content.encode() if isinstance(content, str) else content)
    return with_keys(f"cases: {name}\ninput: '{{{{ question }}}}'\nexpect: {checks}")


def read(folder, name, content):
    tests = loaded_tests(folder, spec_for(folder, name, content))
    return [(test.case.name, test.plan.input, test.plan.expect["model_calls"].max) for test in tests]


def questions(folder, name, content):
    return [test.plan.input for test in loaded_tests(folder, spec_for(folder, name, content, "{answer: x}"))]


YAML = (
    '- {id: a, question: \'Say "hi", please\', model_calls: 2}\n- {id: 007, question: "서울\\n날씨", model_calls: 10}\n'
)
SAME = {
    "plain.csv": delimited(TABLE),
    "bom.csv": delimited(TABLE).encode("utf-8-sig"),
    "unicode-text.txt": delimited(TABLE, delimiter="\t").encode("utf-16"),
    "semicolons.csv": "sep=;\n" + delimited(TABLE, delimiter=";"),
    "title.csv": delimited([["Cases, week 3"], ["Owner", "QA"], [], *TABLE]),
    "gaps.csv": delimited([TABLE[0], ["", "", ""], TABLE[1], [], TABLE[0], TABLE[2], []]),
    "header.csv": delimited([[" ID", "QUESTION ", "Model Calls"], *TABLE[1:]]),
    "margins.csv": delimited([["", *row, ""] for row in TABLE]),
    "PLAIN.TSV": delimited(TABLE, delimiter="\t"),
    "plain.xlsx": workbook(TABLE),
    "title.xlsx": workbook([["Cases"], [], *TABLE], change=lambda sheet: sheet.merge_cells("A1:C1")),
    "notes-first.xlsx": workbook([["Read me"], ["Fill in each row"]], TABLE),
    "named.xlsx#S2": workbook(TABLE[:2], TABLE),
    "plain.json": json.dumps(ROWS, indent=1),
    "wrapped.json": json.dumps({"examples": ROWS}),
    "plain.jsonl": "\r\n\r\n".join(map(json.dumps, ROWS)),
    "list.jsonl": json.dumps(ROWS),
    "plain.yaml": YAML,
    "wrapped.yml": "rows:\n" + YAML,
}
HEADER = "id,question,model_calls\n"
REFUSED = {
    "header-only.csv": (HEADER, "spec.yaml:4", "has no rows"),
    "empty.json": ("[]", "spec.yaml:4", "has no rows"),
    "old.xls": ("", "spec.yaml:4", "Save it as"),
    "other-name.csv": ("id,questoin,model_calls\na,b,1\n", "spec.yaml:5", "Did you mean questoin?"),
    "legacy.csv": ((HEADER + "a,서울,1").encode("cp949"), "legacy.csv:2", "not saved as UTF-8"),
    "comma.csv": (HEADER + "a,Hi, there,1\n", "comma.csv:2", "has 4 cells"),
    "shifted.csv": (HEADER + "a,b,1\nb,Room 1,2,\n", "shifted.csv:3", "has 4 cells"),
    "short.csv": (HEADER + "a,b,1\nb,1\n", "short.csv:3", "has 2 cells"),
    "quote.csv": (HEADER + 'a,"b,1\nb,c,1\n', "quote.csv:2", "do not pair up"),
    "twice.csv": ("id,question,Question\na,b,c\n", "twice.csv:1", "two columns"),
    "same-id.csv": (HEADER + "a,b,1\na,c,1\n", "same-id.csv:3", "also that of the row"),
    "total.csv": (HEADER + "a,b,1\nTotal,,1\n", "total.csv:3", "looks like a total"),
    "note.csv": (HEADER + "a,b,1\n,,\n,Checked in May,\n", "note.csv:4", "looks like a note"),
    "section.xlsx": (workbook([TABLE[0], ["Part 1"], TABLE[1]]), "section.xlsx:2", "nothing under question"),
    "error.csv": (HEADER + "a,#REF!,1\n", "error.csv:2", "spreadsheet error"),
    "formula.xlsx": (workbook([TABLE[0], ["a", "b", "=1+1"]]), "formula.xlsx:2", "C2 has no saved result"),
    "two.xlsx": (workbook(TABLE, TABLE), "two.xlsx:1", "S1, S2"),
    "one.xlsx#S9": (workbook(TABLE), "one.xlsx:1", "no sheet named S9"),
    "text.xlsx": (HEADER, "text.xlsx:1", "not a readable XLSX"),
    "comma.json": ('[\n{"a": 1},\n{"a": 2},]', "comma.json:3", "not valid JSON"),
    "twice.jsonl": ('{"a": 1}\n{"a": 1, "a": 2}', "twice.jsonl:2", "given twice"),
    "deep.jsonl": ('{"a":' * 5000 + "1" + "}" * 5000, "deep.jsonl:1", "nested deeper"),
    "texts.yaml": ("- a\n", "texts.yaml:1", "a row is a mapping"),
}


@pytest.mark.parametrize("name", SAME)
def test_same_tests(tmp_path, name):
    assert read(tmp_path, name, SAME[name]) == TESTS


@pytest.mark.parametrize("name", REFUSED)
def test_refused(tmp_path, name):
    content, where, words = REFUSED[name]

    [finding] = load(tmp_path, spec_for(tmp_path, name, content)).invalid.findings

    assert f"{where}:" in str(finding.place)
    assert words in f"{finding.cause} {finding.hint}"


def test_a_row_knows_its_line(tmp_path):
    tests = loaded_tests(tmp_path, spec_for(tmp_path, "a.csv", delimited([["Title"], TABLE[0], TABLE[2], TABLE[1]])))

    assert [test.case.row.rpartition("/")[2] for test in tests] == ["a.csv:3", "a.csv:5"]


def test_a_cell_merged_downwards_belongs_to_each_row(tmp_path):
    table = [TABLE[0], ["a", "Hi", 2], ["b", "Hello"], ["c", "Bye", 3]]

    tests = read(tmp_path, "a.xlsx", workbook(table, change=lambda sheet: sheet.merge_cells("C2:C3")))

    assert [calls for _, _, calls in tests] == [2, 2, 3]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (1234.5, "#,##0.00", "1,234.50"),
        (0.9, "0%", "90%"),
        (1e30, "0", "1" + "0" * 30),
        (4111111111111111, "General", "4111111111111111"),
        (True, "General", "true"),
        (datetime.date(2026, 3, 25), "dd/mm/yyyy", "2026-03-25"),
        (datetime.time(12, 30), "h:mm", "12:30"),
    ],
)
def test_a_workbook_cell_as_text(tmp_path, value, number_format, text):
    book = workbook([["question"], [value]], change=lambda sheet: setattr(sheet["A2"], "number_format", number_format))

    assert questions(tmp_path, "a.xlsx", book) == [text]


def test_nested_fields_and_other_scripts(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"inputs": {"question": "Why?"}, "outputs": {"answer": 1.10}}')
    (tmp_path / "a.csv").write_text("질문,기대 답변\n왜?,그냥\n", encoding="utf-8")
    spec = """\
        agent: a.py:a
        tests:
          - {name: a, cases: a.jsonl, input: "{{ inputs.question }}", expect: {answer: "{{ outputs.answer }}"}}
          - {name: b, cases: a.csv, input: "{{ 질문 }}", expect: {answer: "{{ 기대_답변 }}"}}
    """

    said = [(test.plan.input, test.plan.expect["answer"].equals) for test in loaded_tests(tmp_path, spec)]

    assert said == [("Why?", "1.10"), ("왜?", "그냥")]


@settings(max_examples=150)
@given(st.lists(st.text('a1 ,;\t|"\n{}%#서', max_size=8), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_no_text_is_lost_or_changed(tmp_path, texts, delimiter):
    table = [["id", "question"], *enumerate(texts)]

    assert questions(tmp_path, "a.csv", delimited(table, delimiter=delimiter)) == texts
