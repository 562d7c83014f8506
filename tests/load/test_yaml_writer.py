"""What specrunner writes, such as a recording, it can read."""

import json

from hypothesis import given
from hypothesis import strategies as st

from specrunner.load.yaml_reader import read_yaml
from specrunner.load.yaml_writer import dump_yaml
from specrunner.tree import plain

TEXTS = st.text(st.sampled_from(" \t\n\r#:-{}[]'\"\\&*!|>%@,?<=~.01ae\x00\x85\xa0\u2028\ufeff\u200b서😀"), max_size=8)
TEXTS |= st.sampled_from(["null", "no", "1.10", "007", "<<", "12:30", "1e3", "True", "0x1F"])
DATA = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS.filter("<<".__ne__), inner),
    max_leaves=12,
)


def assert_read_back(folder, data):
    path, problems = folder / "data.yaml", []
    path.write_text(dump_yaml({"data": data, "long": "." * 80}), encoding="utf-8", newline="")
    documents, _ = read_yaml(str(path), problems)
    assert not problems
    assert json.dumps(plain(documents[0][0])["data"]) == json.dumps(data)


@given(data=DATA)
def test_what_is_written_is_read_back_unchanged(tmp_path, data):
    assert_read_back(tmp_path, data)


def test_text_that_starts_with_a_zero_width_space_is_read_back(tmp_path):
    assert_read_back(tmp_path, "\u200b")
