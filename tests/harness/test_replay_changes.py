"""A replay notices every change, and only changes."""

import base64
import gzip
import io
import re
import threading
import zipfile
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
import zstandard

from tests.support.model_server import plain_reply
from tests.support.serving import KEYS, assert_as_named, recordings, served

PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "zstd": zstandard.compress}
OF_THE_PAGE = [
    ("Set-Cookie", "sid=HUSH-cookie-0001; Path=/; HttpOnly"),
    ("Set-Cookie", "lang=HUSH; Path=/"),
    ("Set-Cookie", "old=; Max-Age=0"),
    ("X-Tag", "red"),
    ("X-Tag", "blue"),
    ("X-Auth-Token", "HUSH"),
]


def as_a_file(kind):
    text, archive = f'{{"access_token": "HUSH-{kind}-73918264", "seats": 2}}', io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("a.json", text)
    return {
        "wide": (text.encode("utf-16"), []),
        "gz": (gzip.compress(text.encode()), []),
        "zip": (archive.getvalue(), []),
        "labelled": (text.encode(), [("Content-Encoding", "utf-8")]),
        "unreadable": (b"\xff" + text.encode()[::-1], [("Content-Encoding", "backwards")]),
        "ticket": (b"\xffHUSH-ticket-73918264", []),
    }[kind]


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        sent, kind = self.rfile.read(int(self.headers["content-length"] or 0)), self.path.rpartition("/")[2]
        body, headers = sent if kind == "echo" else b"Twelve bytes", OF_THE_PAGE if kind == "page" else []
        if kind in PACKERS:
            body, headers = PACKERS[kind](b"packed"), [("Content-Encoding", kind)]
        if "/file/" in self.path:
            body, headers = as_a_file(kind)
        self.send_response(200)
        for name, value in [*headers, ("Content-Length", str(len(body)))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_POST = do_PUT = do_HEAD = do_GET

    def log_message(self, *args):
        pass


@contextmanager
def with_a_shop(folder):
    with served(folder, plain_reply) as (project, models), ThreadingHTTPServer(("127.0.0.1", 0), Shop) as shop:
        shop.paths, project.env["SHOP_URL"] = [], f"http://127.0.0.1:{shop.server_port}"
        threading.Thread(target=shop.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield project, models, shop
        finally:
            shop.shutdown()


BROWSED = "['lang', 'sid'] red, blue 12 gzip packed ['packed', 'packed']"
SPEC = f"""
templates: {{live: {{live: true, input: Go}}}}
tests:
  - {{name: ids, use: live, agent: AGENTS/replayed.py:ids, expect: {{answer: "True"}}}}
  - {{name: times, use: live, agent: AGENTS/replayed.py:times, expect: {{answer: {{matches: "^CES?T True"}}}}}}
  - {{name: search, use: live, agent: AGENTS/replayed.py:search, expect: {{answer: "[1.0, 0.0, 1.0]"}}}}
  - {{name: order, use: live, agent: AGENTS/replayed.py:order, expect: {{answer: "True"}}}}
  - {{name: upload, use: live, agent: AGENTS/replayed.py:upload, expect: {{answer: Twelve bytes}}}}
  - {{name: browse, use: live, agent: AGENTS/replayed.py:browse, expect: {{answer: "{BROWSED}"}}}}
  - {{name: downloads, use: live, agent: AGENTS/replayed.py:downloads, expect: {{answer: "[2, 2, 2, 2]"}}}}
"""
SHOP_KEY = {"SHOP_API_KEY_LIVE": "HUSH-shop-key-0001", "SHOP_ORG": "acme"}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    with with_a_shop(tmp_path_factory.mktemp("recorded")) as (project, models, shop):
        project.write("a.yaml", SPEC)
        run = project.run("a.yaml", "--record", env=KEYS | SHOP_KEY | {"TZ": "Europe/Berlin"})
        assert run.code == 0 and "Wrote 7 recordings" in run.out, run.out
        assert (len(models.calls), len(shop.paths)) == (2, 21)
        yield project
        assert (len(models.calls), len(shop.paths)) == (2, 21)


def test_an_unchanged_agent_replays_in_another_zone_and_with_no_keys(recorded):
    run = recorded.run("a.yaml", env={"TZ": "BBB+12", "CHANGE": "key order"})

    assert run.code == 0, run.out
    assert not [
        text for text in recordings(recorded).values() if re.search("HUSH|blue\\b.*password|password.*blue", text)
    ]


def test_no_secret_is_kept_in_bytes(recorded):
    (text,) = (text for path, text in recordings(recorded).items() if path.name.startswith("downloads"))
    mocks = yaml.safe_load(text)["http_mocks"]
    wide, packed, archive, unreadable, ticket = (base64.b64decode(each["base64"]) for each in mocks if "base64" in each)
    texts = wide.decode("utf-16").encode(), gzip.decompress(packed), zipfile.ZipFile(io.BytesIO(archive)).read("a.json")

    assert set(texts) == {b'{"access_token": "***", "seats": 2}'}
    assert unreadable.startswith(b"Not recorded") and ticket == b"\xff***"


@pytest.mark.parametrize(
    ("test", "change", "words"),
    [
        ("times", "deadline", "is sent something else"),
        ("search", "day", "no embedding"),
        ("order", "seats", '"seats\\": 2'),
        ("order", "account", "stripe-account=acct_2"),
        ("order", "reference", "no answer to POST"),
        ("order", "variable", "is no longer authorized by the header x-api-key"),
        ("order", "parameter", "is no longer authorized by the parameter api_key"),
        ("order", "key", "is no longer authorized by the parameter key"),
        ("upload", "file", "photo="),
        ("upload", "archive", "all="),
        ("upload", "bytes", "no answer to PUT"),
        ("upload", "packed", '"n\\": 2'),
        ("browse", "cookie", "is no longer authorized by the cookie lang"),
    ],
)
def test_a_change_is_noticed(recorded, test, change, words):
    run = recorded.run(f"a.yaml::{test}", env=SHOP_KEY | {"CHANGE": change})

    assert run.code == 1 and "out of date" in run.out and words in run.out, run.out


@pytest.mark.parametrize("test", ["times", "upload", "browse"])
def test_a_frozen_test_keeps_the_time_and_the_answers(recorded, test):
    run = recorded.run("freeze", f"a.yaml::{test}", "-o", f"other/{test}.yaml", env={"TZ": "BBB+12"})

    assert run.out == f"Wrote other/{test}.yaml, which passes.\n"


def test_a_replay_runs_on_the_day_of_its_recording(project):
    project.write(
        "agent.py",
        """
        from datetime import datetime
        STARTED = datetime.now()
        def agent(text):
            return f"{STARTED:%a %H:%M}, {datetime.now().astimezone():%Y-%m-%d %H %z}"
        """,
    )
    project.write(
        "a.yaml",
        "{agent: agent.py:agent, tests: [{name: a, live: true, input: Go, expect: {answer: {contains: ','}}}]}",
    )
    assert project.run("a.yaml", "--record").code == 0
    ((path, text),) = recordings(project).items()
    clock = {"now": "2024-02-29T18:30:00+09:00", "imported": "2024-02-29T18:29:00+09:00", "zone": "Not/Installed"}
    path.write_text(yaml.safe_dump(yaml.safe_load(text) | {"clock": clock}))

    project.run("a.yaml", "--json", "r.json")

    assert (
        project.json("r.json")["tests"][0]["transcript"]["messages"][-1]["content"] == "Thu 18:29, 2024-02-29 18 +0900"
    )


def test_a_recording_is_kept_only_if_it_replays_and_nothing_real_is_called_twice(tmp_path):
    with with_a_shop(tmp_path) as (project, models, shop):
        project.write(
            "a.yaml",
            r"""
            agent: AGENTS/replayed.py:counts
            templates: {live: {live: true, input: Go, expect: {model_calls: 1}}}
            tests:
              - {name: "fails for a count: on replay, the agent's model is sent something else", use: live}
              - {name: passes with the count ignored, use: live, replay_ignore: ['\d+x']}
              - {name: "fails for a socket: tried to connect", use: live, agent: AGENTS/replayed.py:uses_a_socket}
              - {name: passes with a host, use: live, agent: AGENTS/replayed.py:uses_a_socket, allow_hosts: [127.0.0.1]}
            """,
        )
        run = project.run("a.yaml", "--record", env=KEYS)

    assert_as_named(run)
    assert [path.name[:6] for path in recordings(project)] == ["passes"] * 2
    assert "was not kept" in run.out and "Not replayed yet, as" in run.out
    assert (len(models.calls), len(shop.paths)) == (4, 2)


def test_redact_does_not_spoil_the_clock_a_vector_or_bytes(tmp_path):
    with with_a_shop(tmp_path) as (project, _, _):
        project.write("a.yaml", r"redact: [{matches: '\d\d:\d\d|AAA|ACI'}]" + SPEC)
        run = project.run("a.yaml::search", "a.yaml::downloads", "--record", env=KEYS)

    assert run.code == 0 and "Wrote 2 recordings" in run.out, run.out


def test_recordings_that_no_test_uses_are_listed(project):
    project.write("agent.py", "agent = lambda text: text")
    tests = [{"name": name, "live": True, "input": "Go", "expect": {"answer": "Go"}} for name in "ab"]
    for name in ("renamed", "gone", "broken", "other"):
        project.write(f"specs/{name}.yaml", yaml.safe_dump({"agent": "../agent.py:agent", "tests": tests}))
    assert "No test uses" not in project.run("specs", "--record").out
    (project.folder / "specs/gone.yaml").unlink()
    project.write("specs/broken.yaml", "tests: 1")
    renamed = project.folder / "specs/renamed.yaml"
    renamed.write_text(renamed.read_text().replace("name: a", "name: c"))

    def listed(*arguments):
        return re.findall(r"(?m)^  specs/_recordings/(\w+/\w)", project.run(*arguments).out)

    assert listed("specs", "-k", "other") == ["gone/a", "gone/b", "renamed/a"]
    assert listed("specs/renamed.yaml::b") == ["renamed/a"]
    assert listed("specs/other.yaml") == []
