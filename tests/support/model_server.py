"""A loopback server that speaks the APIs of the model providers and LangSmith, for their real clients.

    with ModelServer(delay=1) as server:
        ...  # point OPENAI_BASE_URL at server.url

Run as `python -m tests.support.model_server [DELAY]`, it prints its address and serves until it is stopped.
"""

import gzip
import json
import re
import sys
import threading
import time
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

USAGE = (11, 7)


@dataclass
class Call:
    """A call to a chat model. `schema` is set when structured output is asked for, in whichever way."""

    model: str
    messages: list
    tools: list
    schema: dict | None
    key: str

    @property
    def last(self):
        return self.messages[-1][1]

    @property
    def prompt(self):
        return "\n".join(text for _, text in self.messages)


@dataclass
class Status:
    code: int
    message: str = "It went wrong"


def fitting(schema):
    """The plainest data for a schema: criteria are met, actions approved and goals reached."""
    if "enum" in schema:
        return "goal_reached" if "goal_reached" in schema["enum"] else schema["enum"][0]
    if "properties" in schema:
        return {name: fitting(each) for name, each in schema["properties"].items()}
    return {"boolean": True, "integer": 1, "number": 1, "array": []}.get(schema.get("type"), "Weather in Seoul?")


def plain_reply(call):
    """Looks up the weather of each city named, then repeats what the tools said."""
    if call.schema:
        return fitting(call.schema)
    if call.messages[-1][0] == "tool":
        return f"The tool says {call.last}"
    cities = re.findall("Seoul|Jeju", call.last) if "get_weather" in call.tools else []
    return [("get_weather", {"city": city}) for city in cities] or f"You said {call.last}"


class ModelServer(ThreadingHTTPServer):
    """`reply` takes a Call. It gives text, data for the schema, a list of (tool, arguments), or a Status.

    `calls` has the calls to chat models, and `requests` all others, as (method, path, body).
    """

    request_queue_size = 256

    def __init__(self, reply=plain_reply, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.delay = reply, delay
        self.calls, self.requests = [], []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *raised):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_POST(self):
        # It never streams. `provider_wire.py` has a server that does.
        body, path = self._body(), re.sub("streamG(?=enerate)", "g", urlsplit(self.path).path).removesuffix("-stream")
        if path.startswith("/moved"):
            return self._send(307, {}, {"Location": self.path.removeprefix("/moved")})
        if path.startswith("/elsewhere"):
            return self._send(200, "Please sign in")
        if shape := next((shape for end, shape in _SHAPES.items() if path.endswith(end)), None):
            return self._chat(_in_common_terms(json.loads(body), path), shape)
        self.server.requests.append((self.command, self.path, body))
        if path.endswith("/embeddings"):
            vectors = [[float(word in text) for word in ("cat", "dog", "")] for text in json.loads(body)["input"]]
            return self._send(200, {"data": [{"index": i, "embedding": each} for i, each in enumerate(vectors)]})
        return self._service(path, body) if path.startswith("/service") else self._send(200, {})

    do_GET = do_PATCH = do_POST

    def _body(self):
        if self.headers["transfer-encoding"] != "chunked":
            return self.rfile.read(int(self.headers["content-length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _service(self, path, body):
        """For agents' tools. It answers with what it was sent."""
        if path == "/service/moved":
            return self._send(302, {}, {"Location": "/service/here"})
        if path == "/service/broken":
            self.close_connection = True
            return None
        if path == "/service/events":
            # Never ends, as a stream of server-sent events need not.
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: first\n\n")
            return self.rfile.read()
        answer = {"path": path, "query": dict(parse_qsl(urlsplit(self.path).query)), "body": body.decode()}
        if path == "/service/login":
            answer |= {"access_token": "issued-token-7391", "you_sent": self.headers["authorization"]}
        zipped = {"Content-Encoding": "gzip"} if "gzip" in (self.headers["accept-encoding"] or "") else {}
        return self._send(200, answer, {"Set-Cookie": "session=cookie-value-5512; Path=/", **zipped})

    def _chat(self, asked, shape):
        tools = [each.get("function", each) for each in asked.get("tools") or ()]
        forced = tools[0] if len(tools) == 1 and asked.get("tool_choice") not in (None, "auto") else None
        key = self.headers["x-api-key"] or (self.headers["authorization"] or "").removeprefix("Bearer ")
        call = Call(asked["model"], _messages(asked), [each["name"] for each in tools], _schema(asked, forced), key)
        self.server.calls.append(call)
        time.sleep(self.server.delay)
        said = self.server.reply(call)
        if isinstance(said, Status):
            return self._send(said.code, {"error": {"message": said.message}}, {"Retry-After": "0.01"})
        if isinstance(said, dict):
            said = [(forced["name"], said)] if forced else json.dumps(said, ensure_ascii=False)
        calls = [] if isinstance(said, str) else [(f"call_{uuid.uuid4().hex[:24]}", *each) for each in said]
        return self._send(200, {"id": uuid.uuid4().hex, "model": call.model, **shape("" if calls else said, calls)})

    def _send(self, status, data, headers=None):
        body, headers = json.dumps(data).encode(), headers or {}
        body = gzip.compress(body) if "Content-Encoding" in headers else body
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _in_common_terms(asked, path):
    """Gemini's and Bedrock's requests, with the keys that the others use."""
    if path.endswith(":generateContent"):
        tools = [each for group in asked.get("tools", ()) for each in group["functionDeclarations"]]
        messages = [(each["role"], each["parts"]) for each in asked["contents"]]
        system, schema = (
            asked.get("systemInstruction", {}).get("parts"),
            asked.get("generationConfig", {}).get("responseJsonSchema"),
        )
        rest = {"model": path.rpartition("/")[2].partition(":")[0], "system": system, "format": schema}
    elif path.endswith("/converse"):
        config = asked.get("toolConfig", {})
        tools = [
            {"input_schema": each["toolSpec"]["inputSchema"]["json"], **each["toolSpec"]}
            for each in config.get("tools", ())
        ]
        messages = [(each["role"], each["content"]) for each in asked["messages"]]
        rest = {"model": path.split("/")[2], "system": asked.get("system"), "tool_choice": config.get("toolChoice")}
    else:
        return asked
    return {"tools": tools, "messages": [_in_common_form(*each) for each in messages], **rest}


def _in_common_form(role, parts):
    if result := parts[-1].get("functionResponse"):
        return {"output": next(iter(result["response"].values()))}
    return (
        {"output": parts[-1]["toolResult"]["content"]}
        if "toolResult" in parts[-1]
        else {"role": role, "content": parts}
    )


def _text(content):
    if isinstance(content, list):
        return "".join(_text(block.get("text") or block.get("content")) for block in content)
    return content or ""


def _messages(asked):
    found = [("system", _text(asked["system"]))] if asked.get("system") else []
    for each in asked.get("messages") or asked["input"]:
        is_result = "output" in each or "'tool_result'" in str(each.get("content"))
        role = "tool" if is_result else each.get("role", "assistant")
        found.append((role, _text(each.get("content") or each.get("output"))))
    return found


def _schema(asked, forced):
    if forced:
        return forced.get("parameters") or forced["input_schema"]
    holder = asked.get("response_format", {}).get("json_schema")
    holder = holder or (asked.get("output_config") or asked.get("text") or {}).get("format")
    return holder.get("schema") if holder else asked.get("format")


def _as_openai(text, calls):
    asked = [
        {"id": id_, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        for id_, name, args in calls
    ]
    message = {"role": "assistant", "content": text, **({"tool_calls": asked} if calls else {})}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": USAGE[0], "completion_tokens": USAGE[1], "total_tokens": sum(USAGE)},
    }


def _as_openai_responses(text, calls):
    asked = [
        {"type": "function_call", "id": f"fc_{id_}", "call_id": id_, "name": name, "arguments": json.dumps(args)}
        for id_, name, args in calls
    ]
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "status": "completed",
        "output": asked or [{"type": "message", "id": "msg_1", "role": "assistant", "content": content}],
        "usage": {"input_tokens": USAGE[0], "output_tokens": USAGE[1], "total_tokens": sum(USAGE)},
    }


def _as_anthropic(text, calls):
    asked = [{"type": "tool_use", "id": id_, "name": name, "input": args} for id_, name, args in calls]
    return {
        "type": "message",
        "role": "assistant",
        "content": asked or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": USAGE[0], "output_tokens": USAGE[1]},
    }


def _as_ollama(text, calls):
    asked = [{"function": {"name": name, "arguments": args}} for _, name, args in calls]
    message = {"role": "assistant", "content": text, "tool_calls": asked}
    return {"message": message, "done": True, "prompt_eval_count": USAGE[0], "eval_count": USAGE[1]}


def _as_gemini(text, calls):
    parts = [{"functionCall": {"name": name, "args": args}} for _, name, args in calls] or [{"text": text}]
    usage = {"promptTokenCount": USAGE[0], "candidatesTokenCount": USAGE[1], "totalTokenCount": sum(USAGE)}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


def _as_bedrock(text, calls):
    asked = [{"toolUse": {"toolUseId": id_, "name": name, "input": args}} for id_, name, args in calls]
    return {
        "output": {"message": {"role": "assistant", "content": asked or [{"text": text}]}},
        "stopReason": "tool_use" if calls else "end_turn",
        "usage": {"inputTokens": USAGE[0], "outputTokens": USAGE[1], "totalTokens": sum(USAGE)},
        "metrics": {"latencyMs": 1},
    }


_SHAPES = {
    ":generateContent": _as_gemini,
    "/converse": _as_bedrock,
    "/chat/completions": _as_openai,
    "/responses": _as_openai_responses,
    "/messages": _as_anthropic,
    "/api/chat": _as_ollama,
}

if __name__ == "__main__":
    server = ModelServer(delay=float(sys.argv[1]) if sys.argv[1:] else 0)
    print(server.url, flush=True)
    server.serve_forever()
