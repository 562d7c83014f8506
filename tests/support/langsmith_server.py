"""A loopback stand-in for LangSmith. No test reaches the real service.

It keeps datasets, projects, runs and feedback, gives pages of at most 100, and refuses a run whose place in its trace
makes no sense. If LANGSMITH_OPENAPI names a copy of LangSmith's published openapi.json, every request and every
successful answer is also held to that description. The project keeps no copy of it.
"""

import json
import os
import re
import threading
import uuid
from datetime import UTC, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import jsonschema_rs

KEY = "lsv2_pt_0123456789abcdef0123456789abcdef_0123456789"
TENANT = str(uuid.UUID(int=1))
JANUARY, MARCH = "2026-01-15T09:00:00+00:00", "2026-03-15T09:00:00+00:00"


class Refusal(Exception):
    def __init__(self, status, detail="No"):
        self.status, self.detail = status, detail


class LangSmithServer(ThreadingHTTPServer):
    """`before` is called with the method and path of each request. It may wait, or raise a Refusal."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"LANGSMITH_ENDPOINT": self.url, "LANGSMITH_API_KEY": KEY}
        self.datasets, self.examples, self.projects, self.runs, self.feedback = {}, [], {}, {}, {}
        self.requests, self.violations, self.lock = [], [], threading.Lock()
        self.before = lambda method, path: None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *raised):
        self.shutdown()
        self.server_close()
        assert not self.violations, self.violations

    def add_dataset(self, name):
        made = {"id": str(uuid.uuid4()), "name": name, "tenant_id": TENANT, "session_count": 0}
        self.datasets[made["id"]] = made | {"created_at": JANUARY, "modified_at": JANUARY}
        return made["id"]

    def add_example(self, dataset, inputs, outputs, split="base", at=JANUARY):
        created = (datetime.fromisoformat(at) - timedelta(seconds=1000 - len(self.examples))).isoformat()
        made = {"id": str(uuid.uuid4()), "name": "example", "dataset_id": dataset, "created_at": created}
        made |= {"modified_at": at, "inputs": inputs, "outputs": outputs, "metadata": {"dataset_split": [split]}}
        self.examples.append(made)
        return made["id"]

    def roots(self, project):
        """The runs of an experiment's examples, each with its `scores` and `comments` and the runs `below` it."""
        found = []
        for run in (each for each in self.runs.values() if each.get("session_id") == project["id"]):
            if "parent_run_id" not in run:
                own = [each for each in self.feedback.values() if each["run_id"] == run["id"]]
                assert len({each["key"] for each in own}) == len(own)
                below = [each for each in self.runs.values() if each["trace_id"] == run["id"] != each["id"]]
                scores, comments = ({each["key"]: each[part] for each in own} for part in ("score", "comment"))
                found.append(run | {"scores": scores, "comments": comments, "below": below})
        return found

    def answer(self, method, path, query, body):
        one = {name: values[0] for name, values in query.items()}
        match method, path.strip("/").split("/"):
            case "GET", ["info"]:
                return {"version": "0.13.0"}
            case "GET", ["datasets"]:
                return _page([each for each in self.datasets.values() if one.get("name") in (None, each["name"])], one)
            case "GET", ["datasets", dataset]:
                return _found(self.datasets.get(dataset))
            case "GET", ["datasets", dataset, "version"]:
                return {"as_of": _found(self._version(dataset, one.get("tag") or one["as_of"]))}
            case "GET", ["datasets", dataset, "splits"]:
                return sorted({each["metadata"]["dataset_split"][0] for each in self._at(dataset, one["as_of"])})
            case "GET", ["examples"]:
                examples, splits = self._at(one["dataset"], one.get("as_of", "latest")), query.get("splits")
                return _page(
                    [e for e in examples[::-1] if not splits or e["metadata"]["dataset_split"][0] in splits], one
                )
            case "GET", ["sessions"]:
                return _page([each for each in self.projects.values() if one.get("name") in (None, each["name"])], one)
            case "POST", ["sessions"]:
                _found(self.datasets.get(body["reference_dataset_id"]))
                if any(each["name"] == body["name"] for each in self.projects.values()):
                    raise Refusal(409)
                return self.projects.setdefault(body["id"], body | {"tenant_id": TENANT, "start_time": MARCH})
            case "PATCH", ["sessions", project]:
                self.projects[project] |= {key: value for key, value in body.items() if value is not None}
                return self.projects[project]
            case "POST", ["runs", "batch"]:
                for run in body["post"]:
                    self._add_run(run)
                return {}
            case "POST", ["feedback"]:
                run = self.runs[body["run_id"]]
                assert all(body[key] == run[key] for key in ("trace_id", "session_id", "start_time"))
                return self.feedback.setdefault(body["id"], body)
        raise AssertionError("no such operation")

    def _version(self, dataset, asked):
        asked = {"latest": MARCH, "first": JANUARY}.get(asked, asked)
        times = {each["modified_at"] for each in self.examples if each["dataset_id"] == dataset and asked[0].isdigit()}
        return max((at for at in times if datetime.fromisoformat(at) <= datetime.fromisoformat(asked)), default=None)

    def _at(self, dataset, asked):
        version = self._version(dataset, asked) or ""
        return [each for each in self.examples if each["dataset_id"] == dataset and each["modified_at"] <= version]

    def _add_run(self, run):
        steps = [step.split("Z") for step in run["dotted_order"].split(".")]
        assert (steps[0][1], steps[-1][1]) == (run["trace_id"], run["id"])
        assert run.get("parent_run_id") == (steps[-2][1] if steps[1:] else None)
        assert [stamp for stamp, _ in steps] == sorted(stamp for stamp, _ in steps)
        start, end = (datetime.fromisoformat(run[key]) for key in ("start_time", "end_time"))
        assert start <= end and abs(start - datetime.now(UTC)) < timedelta(hours=2)
        assert "session_id" not in run or run["session_id"] in self.projects
        self.runs[run["id"]] = run


def _found(value):
    if value is None:
        raise Refusal(404)
    return value


def _page(items, query):
    offset, limit = int(query.get("offset", 0)), int(query.get("limit", 100))
    assert limit <= 100
    return items[offset : offset + limit]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        raw, query = self.rfile.read(int(self.headers.get("content-length", 0))), parse_qs(url.query)
        server.requests.append((self.command, url.path, raw, self.headers))
        status = 202 if url.path.startswith("/runs") else 200
        try:
            server.before(self.command, url.path)
            if self.headers.get("x-api-key") != KEY:
                raise Refusal(401, "Invalid token")
            with server.lock:
                body = json.loads(raw) if raw else None
                answer = server.answer(self.command, url.path, query, body)
            if os.environ.get("LANGSMITH_OPENAPI"):
                _hold_to_description(self.command, url.path, query, body, status, answer)
        except Refusal as refusal:
            status, answer = refusal.status, {"detail": refusal.detail}
        except Exception as error:
            server.violations.append(f"{self.command} {self.path}: {error!r}")
            status, answer = 422, {"detail": repr(error)}
        sent = json.dumps(answer).encode()
        self.send_response(status)
        if status == 429:
            self.send_header("retry-after", "0.01")
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(sent)))
        self.end_headers()
        self.wfile.write(sent)

    do_POST = do_PATCH = do_GET

    def log_message(self, *args):
        pass


@cache
def _description():
    return json.loads(Path(os.environ["LANGSMITH_OPENAPI"]).read_bytes())


@cache
def _validator(schema):
    whole = json.loads(schema) | {"components": _description()["components"]}
    return jsonschema_rs.Draft202012Validator(whole, validate_formats=True)


def _hold_to_description(method, path, query, body, status, answer):
    paths, general = _description()["paths"], re.sub(r"[\da-f-]{36}", "{}", path)
    name = next(each for each in paths if re.sub(r"\{\w+\}", "{}", each.removeprefix("/api/v1")) == general)
    operation = paths[name][method.lower()]
    checks = [(operation["responses"][str(status)]["content"]["application/json"]["schema"], answer)]
    if body is not None:
        checks.append((operation["requestBody"]["content"]["application/json"]["schema"], body))
    parameters = {each["name"]: each["schema"] for each in operation.get("parameters", ())}
    # The SDK itself adds these two, which the description does not have.
    for key in query.keys() - {"inline_s3_urls"} - ({"limit"} - parameters.keys()):
        words = {"True": True, "False": False}
        values = [int(each) if each.isdigit() else words.get(each, each) for each in query[key]]
        checks.append((parameters[key], values if '"array"' in json.dumps(parameters[key]) else values[0]))
    for schema, value in checks:
        _validator(json.dumps(schema)).validate(value)
