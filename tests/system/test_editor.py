"""The schemas, in the language server that editors use for YAML."""

import queue
import subprocess
import threading

import pytest
from pylsp_jsonrpc.endpoint import Endpoint
from pylsp_jsonrpc.streams import JsonRpcStreamReader, JsonRpcStreamWriter

from tests.support.project import ROOT

EXAMPLES = sorted((ROOT / "specs").glob("*.yaml"))
BASICS = ROOT / "specs" / "basics.yaml"
_PATIENCE = 120


class Editor:
    def __init__(self, process, proxy):
        # Its catalogues are off, and whatever else it fetched would go to a listener that must hear nothing.
        settings = {
            "yaml": {"schemaStore": {"enable": False}, "kubernetesCRDStore": {"enable": False, "url": ""}},
            "http": {"proxy": proxy},
        }
        self._published, configured = queue.Queue(), threading.Event()

        def configuration(params):
            configured.set()
            return [settings.get(item["section"], {}) for item in params["items"]]

        handlers = {"workspace/configuration": configuration, "textDocument/publishDiagnostics": self._published.put}
        self._server = Endpoint(handlers, JsonRpcStreamWriter(process.stdin).write)
        reader = JsonRpcStreamReader(process.stdout)
        threading.Thread(target=reader.listen, args=[self._server.consume], daemon=True).start()
        self._ask("initialize", rootUri=ROOT.as_uri(), capabilities={"workspace": {"configuration": True}})
        self._server.notify("initialized", {})
        assert configured.wait(_PATIENCE)

    def _ask(self, method, **params):
        return self._server.request(method, params).result(_PATIENCE)

    def open(self, path, text=None):
        """The complaints about a file, or about other text in its place, each with its line."""
        self._uri, self._text = path.as_uri(), text or path.read_text(encoding="utf-8")
        document = {"uri": self._uri, "languageId": "yaml", "version": 1, "text": self._text}
        self._server.notify("textDocument/didOpen", {"textDocument": document})
        while (published := self._published.get(timeout=_PATIENCE))["uri"] != self._uri:
            pass
        lines = self._text.split("\n")
        return [(lines[each["range"]["start"]["line"]].strip(), each["message"]) for each in published["diagnostics"]]

    def after(self, words, feature):
        *above, line = self._text[: self._text.index(words) + len(words)].split("\n")
        position = {"line": len(above), "character": len(line)}
        return self._ask(f"textDocument/{feature}", textDocument={"uri": self._uri}, position=position)


@pytest.fixture
def editor(project):
    proxy = project.env["SERVICE_URL"]
    env = project.env | {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy}
    command = ["yaml-language-server", "--stdio"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Editor(process, proxy)
        finally:
            process.kill()


def test_no_example_draws_a_complaint(editor):
    assert BASICS in EXAMPLES
    assert {path.name: complaints for path in EXAMPLES if (complaints := editor.open(path))} == {}


def test_every_example_is_held_to_a_schema(editor):
    for path in EXAMPLES:
        complaints = editor.open(path, path.read_text(encoding="utf-8") + "timout: 5\n")

        assert [line for line, _ in complaints] == ["timout: 5"], path


def test_a_misspelt_check_draws_one_complaint(editor):
    misspelt = BASICS.read_text(encoding="utf-8").replace("message_count:", "mesage_count:", 1)

    [(line, message)] = editor.open(BASICS, misspelt)

    assert line.startswith("mesage_count:")
    assert "mesage_count is not allowed" in message


def test_checks_and_their_values_are_completed(editor):
    header = BASICS.read_text(encoding="utf-8").partition("\n")[0]
    test = "  - name: {}\n    input: Hello\n    expect:\n      {}\n"
    editor.open(BASICS, f"{header}\ntests:\n{test.format('a', 'trajectory: {mode: }')}{test.format('b', 'no_')}")

    def offered(words):
        return {item["label"] for item in editor.after(words, "completion")["items"]}

    assert offered("no_") >= {"no_loops", "answer", "trajectory"}
    assert offered("mode: ") >= {"strict", "unordered", "in_order", "superset", "subset"}


def test_hovering_explains_a_key(editor):
    editor.open(BASICS)

    assert "tool messages" in editor.after("tool_mess", "hover")["contents"]["value"].lower()


def test_the_spec_that_init_writes_finds_its_schema(project, editor):
    assert project.run("init", f"{ROOT}/specs/agents/weather.py:agent").code == 0
    [starter] = (project.folder / "specs").glob("*.yaml")

    assert editor.open(starter) == []
    assert len(editor.open(starter.with_stem("copy"), starter.read_text(encoding="utf-8") + "timout: 5\n")) == 1
