"""What is taken for a secret, and what is not. Every secret here is made up."""

import base64
import html
import itertools
import json
import pickle
import random
import string
import time
from urllib.parse import urlencode

import pytest

from specrunner import masking
from specrunner.masking import store
from specrunner.result import Finding
from specrunner.transcript import ToolCall

AGENT = """
import os, requests

def answer(text):
    password = os.environ["SHOP_PASSWORD"]
    sent = requests.post("http://127.0.0.1:9/login", data={"password": password}, auth=("bot", password)).request
    print(os.environ["GITHUB_PAT"], os.environ["STORAGE"])
    return f"{sent.body} {sent.headers['Authorization']}"
"""


@pytest.fixture(autouse=True)
def no_secret_is_known(monkeypatch):
    for name in ("_secrets", "_lengths_by_start", "_by_head"):
        monkeypatch.setattr(store, name, {})


def test_encoded_and_embedded_secrets_are_masked(project):
    env = {
        "SHOP_PASSWORD": "Tr0ub@dor&3 x/y",
        "GITHUB_PAT": "ghp_0123456789",
        "STORAGE": "Name=a;AccountKey=abcdefgh12",
    }
    project.write("agent.py", AGENT)
    project.write(
        "s.yaml", "agent: agent.py:answer\nhttp_mocks: [{url: '*'}]\ntests: [{name: t, input: hi, expect: {answer: x}}]"
    )

    run = project.run("s.yaml", "--json", "r.json", env=env)

    assert "password=*** Basic ***" in run.out
    assert "*** Name=a;AccountKey=***" in run.out
    stored = (project.folder / "r.json").read_text()
    assert "Tr0ub" not in stored and base64.b64encode(b"bot:Tr0ub").decode() not in stored


def made_up(dice, length=24):
    return "aB3" + "".join(dice.choices(string.ascii_letters + string.digits, k=length - 3))


def in_json(name, value):
    return json.dumps({"a": 1, name: value, "z": "kept"})


PLACES = {
    "json": in_json,
    "list": lambda name, value: in_json(name, ["aB3firstOfTheList", value]),
    "json in json": lambda name, value: in_json("body", in_json("body", in_json(name, value))),
    "python": lambda name, value: repr({name: value, "z": "kept"}),
    "pairs": lambda name, value: repr([(name.encode(), value.encode()), "kept"]),
    "call": lambda name, value: f"log_in({name}={value!r}, kept)",
    "form": lambda name, value: urlencode({"a": 1, f"user[{name}]": value, "z": "kept"}),
    "json in a form": lambda name, value: urlencode({"payload": in_json(name, value)}),
    "query": lambda name, value: f"GET https://shop.test/a?{urlencode({name: value})} kept",
    "xml": lambda name, value: f'<a><s:{name} type="x">{html.escape(value)}</s:{name}>kept</a>',
    "cdata": lambda name, value: f"<{name}><![CDATA[{value}]]></{name}>kept",
    "attribute": lambda name, value: f'<a {name}="{html.escape(value)}"/>kept',
    "input": lambda name, value: f'<input name="{name}" type="hidden" value="{html.escape(value)}">kept',
    "multipart": lambda name, value: f'Content-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n--kept',
    "log": lambda name, value: f"INFO {name}: {value} kept",
}
NAMES = ("password", "accessKey", "private_key", "sessionId", "jwt", "X-Api-Key", "client_secret", "token", "key")


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_masked_where_it_stands_and_wherever_it_turns_up_again(place):
    dice = random.Random(place)
    for name, is_quoted_again in itertools.product(NAMES, (False, True)):
        secret = made_up(dice)
        text = PLACES[place](name, secret)
        text = json.dumps(text) if is_quoted_again else text

        masked = masking.mask(text)

        assert secret not in masked and "kept" in masked, text
        assert masking.mask(masked) == masked
        assert masking.mask(f"it was {secret}.") == "it was ***."


def test_json_stays_json_whatever_a_password_holds():
    dice = random.Random(1)
    for _ in range(300):
        password = "Zq9" + "".join(dice.choices("ab\"\\'/ &%é\n{", k=dice.randrange(1, 12)))
        text, depth = in_json("password", dice.choice([password, 12345678])), dice.randrange(3)
        for _ in range(depth):
            text = json.dumps(text)

        masked = masking.mask(text)

        for _ in range(depth + 1):
            masked = json.loads(masked)
        assert masked == {"a": 1, "password": "***", "z": "kept"}, text


@pytest.mark.parametrize(
    "form",
    [
        *("ghp_{}", "sk-proj-{}", "xoxb-12-{}", "sk_live_{}", "AIza{0}{0}", "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.{}"),
        "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEA\n{}\n-----END RSA PRIVATE KEY-----",
        *("https://hooks.test/services/T01/B01/{}", "https://chat.test/api/webhooks/123/{}", "/bot123456:{}/send"),
        *("postgres://app:{}@db/x", "redis://:p@{}@db", "https://{}@errors.test/1", "sent Bearer {}"),
        *("Cookie: lang=en; sid={}", "Authorization: Basic {}", "Name=a;AccountKey={};"),
    ],
)
def test_a_secret_is_known_by_its_shape(form):
    for number, write in enumerate((str, json.dumps)):
        secret = made_up(random.Random(f"{form}{number}"))
        masked = masking.mask(write(f"one\n{form.format(secret)} \nkept"))
        assert secret not in masked and "kept" in masked


@pytest.mark.parametrize(
    "text",
    [
        '{"key": "PROJ-1234", "token": "ETH", "session": "morning", "session_id": "user-42", "max_tokens": 100000}',
        '{"nextPageToken": "CiAKGjBpNDd2Nmp2Zml2", "cursor": "dXNlcjpVMDYxTkZUVDI", "id": "cus_NffrFeUfNV2Hib"}',
        '{"Key": "reports/2026/a1B2c3D4e5F6.pdf", "idempotency_key": "aB3dE5fG7hI9jK1l", "token_type": "Bearer"}',
        '{"key": "550e8400-e29b-41d4-a716-446655440000", "authorization": "approved", "signature": "Yours, Ann"}',
        '{"password": {"type": "string"}, "secret": false, "api_key": null, "errors": {"password": "is too short"}}',
        "https://shop.test:8080/a?page_token=aB3dE5fG7hI9jK1m&q=key&token=BTC ssh://git@code.test/a me@shop.test",
        'Client(api_key=settings.api_key, token=os.environ["TOKEN"], password=password, secret=os.getenv("S"))',
        'password: "{{ env.PASSWORD }}", api_key: ${KEY}, Password: at least 8 letters',
        "The bearer of sk-learn-is-a-python-library had a task-1234567890abcdefgh and hf_hub_download.",
        "Cookie: theme=midnight; tz=Europe/Berlin",
    ],
)
def test_ordinary_words_ids_and_page_tokens_are_left(text):
    assert masking.mask(text) == text


def test_which_variables_are_credentials():
    value = made_up(random.Random(2))
    secret = ("STRIPE_KEY_LIVE", "GITHUB_PAT", "DB_PASS", "PGPASSWORD", "OPENAI_API_KEY_ALICE", "AWS_ACCESS_KEY_ID")
    plain = ("PWD", "SORT_KEY", "TOKEN_URL", "KEY_VAULT_NAME", "TOKENIZERS_PARALLELISM", "MAX_TOKENS", "PUBLIC_KEY")

    assert [name for name in (*secret, *plain) if masking.is_secret_variable(name, value)] == list(secret)
    assert masking.is_secret_variable("ANY", f"ghp_{value}")
    assert not any(masking.is_secret_variable("A_KEY", each) for each in ("12", "true", "https://a.test", "~/k.json"))


def test_data_is_masked_by_its_keys_and_before_they_come():
    secret = made_up(random.Random(3), 100)
    data = (Finding(f"it was {secret[:77]}..."), ToolCall("a", {"user": {"api_key": secret, "password": "abc"}}))

    assert masking.is_in(pickle.dumps(data))
    assert masking.mask_within(data) == (
        Finding("it was ***..."),
        ToolCall("a", {"user": {"api_key": "***", "password": "***"}}),
    )


@pytest.mark.parametrize(
    "piece",
    [
        *("a", "key=", 'password="', "password:", "\\", "eyJ", "eyJaaaaaaaaa.", "://a:", "<password>", "<a ", "sk-"),
        *('name="a" ', "-----BEGIN PRIVATE KEY-----", "cookie: a=b; ", "/hook/", " ", "%22", 'token="a\\', "Bearer "),
    ],
)
def test_time_is_linear(piece):
    started = time.process_time()

    masking.mask(f'@ </ = "token": "{piece * (300_000 // len(piece))}')
    masking.mask(f"@ </ = {piece * (300_000 // len(piece))}")

    assert time.process_time() - started < 5


def test_thousands_of_secrets_in_a_long_text():
    dice = random.Random(4)
    secrets = [made_up(dice, dice.randrange(20, 40)) for _ in range(5000)]
    started = time.process_time()

    masking.mask(json.dumps([{"token": each} for each in secrets]))

    assert masking.mask(" ".join(secrets * 5)) == " ".join(["***"] * 25_000)
    assert time.process_time() - started < 10
