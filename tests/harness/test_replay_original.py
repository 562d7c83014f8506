"""A provider's own JSON in a recording."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.project import Project
from tests.support.serving import KEYS, recordings

SEALED = base64.b64encode(b"Only the provider can read this. " * 3).decode()
TEXT, THOUGHT, ARGS = "It is sunny.", "Let me look.", {"city": "Seoul", "password": "blue"}
AGENT = '''
import os
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model

OPTIONS = {
    "openai:gpt-5": {"use_responses_api": True, "use_previous_response_id": True, "instructions": "Never guess."},
    "anthropic:claude-sonnet-4-5": {},
    "google_genai:gemini-3-pro-preview": {"api_key": "test", "base_url": os.environ["SERVICE_URL"]},
}

def weather(city: str, password: str) -> str:
    """The weather in a city."""
    return "sunny"

def agent(name):
    model = init_chat_model(name, streaming=bool(os.getenv("STREAM")), **OPTIONS[name])
    _, asked, _, said = create_agent(model, [weather]).invoke({"messages": ["Seoul?"]})["messages"]
    kinds = [block["type"] for block in asked.content_blocks]
    return f"{said.text} {'reasoning' in kinds} {said.usage_metadata['input_token_details'].get('cache_read')}"
'''


def responses(asked, is_first):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": THOUGHT}]}
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "weather"}
    said = {"type": "message", "id": "msg_1", "role": "assistant"}
    output = [thought | {"encrypted_content": SEALED}, call | {"arguments": json.dumps(ARGS, separators=(",", ":"))}]
    return {
        "id": f"resp_68a1b2c3d4e5f60718293a4b5c6d7e8{is_first:d}",
        "status": "completed",
        "output": output if is_first else [said | {"content": [{"type": "output_text", "text": TEXT}]}],
        "usage": {"input_tokens": 1234567, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 1000000}},
    } | {key: asked[key] for key in ("model", "tools", "instructions")}


def anthropic(asked, is_first):
    thoughts = [
        {"type": "thinking", "thinking": THOUGHT, "signature": SEALED},
        {"type": "redacted_thinking", "data": SEALED},
    ]
    call = {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": ARGS}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": asked["model"],
        "stop_reason": "end_turn",
        "content": [*thoughts, call] if is_first else [{"type": "text", "text": TEXT}],
        "usage": {"input_tokens": 9, "output_tokens": 5, "cache_read_input_tokens": 1000000},
    }


def gemini(asked, is_first):
    call = {"functionCall": {"name": "weather", "args": ARGS}, "thoughtSignature": SEALED}
    parts = [{"text": THOUGHT, "thought": True}, call] if is_first else [{"text": TEXT}]
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1234567, "candidatesTokenCount": 5, "cachedContentTokenCount": 1000000},
    }


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["content-length"]))
        answer = {"responses": responses, "messages": anthropic}.get(self.path.rpartition("/")[2], gemini)
        body = json.dumps(answer(json.loads(sent), b"sunny" not in sent)).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.mark.parametrize("model", ["openai:gpt-5", "anthropic:claude-sonnet-4-5", "google_genai:gemini-3-pro-preview"])
def test_it_is_kept_with_nothing_twice_and_an_edit_beside_it_counts(tmp_path, model):
    test = {"name": "a", "live": True, "input": model, "expect": {"answer": f"{TEXT} True 1000000"}}
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        project = Project(tmp_path, f"http://127.0.0.1:{server.server_port}")
        project.write("agent.py", AGENT)
        project.write("a.yaml", json.dumps({"agent": "agent.py:agent", "tests": [test]}))
        run = project.run("a.yaml", "--record", env=KEYS)
        server.shutdown()
    assert run.code == 0, run.out
    ((path, text),) = recordings(project).items()
    assert [text.count(each) for each in (TEXT, THOUGHT, "The weather in a city.", SEALED, "blue")] == [1, 1, 1, 0, 0]
    assert text.count("Never guess.") <= 1
    assert (run := project.run("a.yaml", env={"STREAM": "1"})).code == 0, run.out

    path.write_text(text.replace(TEXT, "It is raining."))
    assert "It is raining. True 1000000" in project.run("a.yaml").out
    path.write_text(text.replace(TEXT, "It is raining.").replace("<text>", "Something else"))
    assert "It is raining. True" in project.run("a.yaml").out
