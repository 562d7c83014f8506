"""The published schemas are current, described, and agree with the models."""

import copy
import json
import random
import re

import jsonschema
import jsonschema_rs
import pytest
import yaml
from pydantic import ValidationError

from specrunner.checks import CHECKS
from specrunner.spec.test import ProjectFile, SpecFile
from specrunner.tree import as_typed
from tests import generate
from tests.support.loading import load, plans, with_keys
from tests.support.project import ROOT

MODELS = {"spec": SpecFile, "project": ProjectFile}
# Rules about several keys together, or about what a text means, which a JSON Schema does not hold.
BEYOND_A_SCHEMA = re.compile(
    "is not allowed beside|a shared response|"
    "checks nothing|has no check|says nothing|does nothing|only one of the two|is greater than"
    "|belongs on a message|is missing|has no input|to apply to|always passes|is not paused"
    "|JSON Schema|could be an operator|with something in it|regular expression|without its query|reason for skipping"
    "|Base64|either a name|args (takes|has)|not an HTTP method|could match no request|not true or false"
    "|not a date and time|what is in the file|nothing to check|go together|has no text to check"
)
SCALARS = ["word", "a.py:b", "", "always", "first", "50%", "strict", 0, 1, 3, 429, -1, 0.5, 2.0, True, False, None]


def schema_of(kind):
    return json.loads((ROOT / "schemas" / f"{kind}.schema.json").read_bytes())


@pytest.mark.parametrize("name", generate.FILES)
def test_generated_file_is_current(name):
    is_current = (ROOT / name).read_text(encoding="utf-8") == generate.FILES[name]()

    assert is_current, "Run: python -m tests.generate"


@pytest.mark.parametrize("kind", ["spec", "project", "results"])
def test_schema_is_valid(kind):
    schema = schema_of(kind)

    jsonschema.validators.validator_for(schema).check_schema(schema)


def properties_in(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", {}).items()
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from properties_in(part)


@pytest.mark.parametrize("kind", MODELS)
def test_every_key_has_a_description(kind):
    keys = list(properties_in(schema_of(kind)))

    assert len(keys) > 200
    assert [key for key, described in keys if not described.get("description")] == []


@pytest.mark.parametrize("name", CHECKS)
def test_example_of_a_check_is_valid(tmp_path, name):
    subject = (
        "tool: a.py:t" if name in ("result", "snapshot") else "user: {goal: x}\nmodels: {user: 'a:b', judge: 'a:b'}"
    )

    [plan] = plans(tmp_path, with_keys(f"{subject}\nexpect:\n  {name}: {CHECKS[name].example}"))

    assert list(plan.expect) == [name]


def test_the_schema_describes_a_file_as_typed_with_its_variables():
    typed = yaml.safe_load((ROOT / "tests" / "support" / "every_key.yaml").read_bytes())
    validator = jsonschema.Draft7Validator(schema_of("spec"))

    assert validator.is_valid(typed)
    assert not validator.is_valid(typed | {"timeout": "soon"})


def invented(part, root, chance, depth=0):
    """A value that follows the schema's shape, with scalars that fit it more often than not."""
    if isinstance(part, dict) and "$ref" in part:
        return invented(root["$defs"][part["$ref"].rpartition("/")[2]], root, chance, depth)
    if chance.random() < 0.03 or not isinstance(part, dict) or depth > 9:
        return copy.deepcopy(chance.choice([*SCALARS, [], {}, ["word"], {"word": 1}]))
    if "anyOf" in part:
        options = [each for each in part["anyOf"] if each != {"$ref": "#/$defs/Placeholder"}]
        return invented(chance.choice(options), root, chance, depth)
    if "properties" in part:
        some = chance.choices(list(part["properties"]), k=chance.randint(1, 2))
        some += ["expect"] * ("expect" in part["properties"] and chance.random() < 0.5)
        keys = dict.fromkeys([*part.get("required", ()), *some])
        return {key: invented(part["properties"][key], root, chance, depth + 1) for key in keys}
    if part.get("type") == "object":
        return {"word": invented(part.get("additionalProperties"), root, chance, depth + 1)}
    if part.get("type") == "array":
        return [invented(part.get("items"), root, chance, depth + 1)]
    fitting = [each for each in SCALARS if jsonschema.Draft7Validator(part).is_valid(each)]
    return chance.choice(part.get("enum") or (fitting if fitting and chance.random() < 0.85 else SCALARS))


def complaints_of(model, document):
    try:
        model.model_validate(as_typed(document))
    except ValidationError as invalid:
        return [error["msg"] for error in invalid.errors()]
    return []


@pytest.mark.parametrize(("kind", "count"), [("spec", 1500), ("project", 400)])
def test_schema_and_models_agree(kind, count):
    schema, chance, accepted = schema_of(kind), random.Random(1), 0
    validator, second_opinion = jsonschema_rs.validator_for(schema), jsonschema.Draft7Validator(schema)
    for number in range(count):
        document = invented(schema, schema, chance)
        complaints, fits = complaints_of(MODELS[kind], document), validator.is_valid(document)

        assert fits or complaints, document
        assert not fits or all(map(BEYOND_A_SCHEMA.search, complaints)), (document, complaints)
        assert number % 5 or second_opinion.is_valid(document) == fits, document
        accepted += not complaints
    assert count / 10 < accepted < count * 0.9


def test_an_invented_spec_loads_or_has_errors_in_plain_words(tmp_path):
    schema, chance, loaded = schema_of("spec"), random.Random(2), 0
    for _ in range(400):
        test = invented(schema["$defs"]["TestSpec"], schema, chance)
        test = {"input": "{{ 1 }}", "expect": {"answer": "x"}} | test if isinstance(test, dict) else test
        above = invented(schema, schema, chance) if chance.random() < 0.4 else {}
        text = json.dumps({"agent": "a.py:b"} | (above if isinstance(above, dict) else {}) | {"tests": [test]})

        file = load(tmp_path, text)

        for finding in file.invalid.findings if file.invalid else ():
            assert not re.search("Input should|spec schema|takes ,|<", finding.cause), (text, finding.cause)
        loaded += bool(file.tests)
    assert loaded > 40
