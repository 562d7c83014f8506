"""Made-up data fits its schema, and written specs read back as what was written."""

import datetime
import json
import uuid
from typing import Annotated, Literal

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, TypeAdapter

from specrunner.authoring.literal import literal
from specrunner.authoring.phrases import phrases_of
from specrunner.harness.model.samples import sample
from specrunner.load.loader import Loader
from specrunner.load.yaml_writer import spec_text


class Folder(BaseModel):
    name: str
    folders: list["Folder"]
    parent: "Folder | None"


@pytest.mark.parametrize(
    "kind",
    [
        Folder,
        tuple[int, str],
        dict[str, int],
        Literal["a", "b"] | None,
        datetime.datetime,
        uuid.UUID,
        Annotated[float, Field(gt=0, lt=1)],
        Annotated[int, Field(gt=100)],
        Annotated[int, Field(le=-3)],
        Annotated[int, Field(multiple_of=5)],
        Annotated[str, Field(min_length=30)],
        Annotated[str, Field(max_length=3)],
        Annotated[str, Field(pattern=r"^\d{4}-\d{2}$")],
        Annotated[str, Field(pattern=r"^(asc|desc)$")],
        Annotated[str, Field(pattern=r"^(?:[A-Z]\d){2}$", description="A seat, such as A1B2.")],
        Annotated[list[int], Field(min_length=3)],
    ],
)
def test_a_sample_fits_its_schema(kind):
    adapter = TypeAdapter(kind)
    for choice in range(4):
        data = sample(adapter.json_schema(), choice=choice)

        jsonschema.validate(data, adapter.json_schema())
        adapter.validate_json(json.dumps(data))


@given(st.lists(st.sampled_from(["{{", "}}", "{%", "{#", "'", '"', "\\", "\n", " #1", ": ", "no", "007", "서울", " "])))
def test_text_in_a_written_spec_stays_as_it_was(tmp_path_factory, pieces):
    text, path = "".join(["a", *pieces]), tmp_path_factory.getbasetemp() / "written.yaml"
    test = {"name": "t", "input": text, "expect": {"model_calls": 0}}
    path.write_text(spec_text(literal({"agent": "a.py:agent", "tests": [test]})), encoding="utf-8")

    loaded = Loader().load(str(path))

    assert loaded.invalid is None
    assert loaded.tests[0].plan.input == text


@given(st.text("ab .\n1{-"))
def test_a_phrase_is_part_of_its_text(text):
    assert all(phrase in text and "1" not in phrase for phrase in phrases_of(text))
