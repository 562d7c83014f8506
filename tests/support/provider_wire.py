"""A loopback server that answers as each provider's service does, so that the real classes can show their shapes."""

import json
import struct
import threading
import zlib
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TEXT, NAME, ARGS, ID = "Let me see.", "get_weather", {"city": "Seoul"}, "call_1"
SENT, RECEIVED = 7, 5


def _events(events):
    names = (f"event: {each['type']}\n" if "type" in each else "" for each in events)
    return "".join(f"{name}data: {json.dumps(each)}\n\n" for name, each in zip(names, events, strict=True)).encode()


def _aws_events(events):
    frames = b""
    for kind, event in events:
        pairs = ((b":event-type", kind.encode()), (b":message-type", b"event"))
        headers = b"".join(bytes([len(key)]) + key + struct.pack(">BH", 7, len(value)) + value for key, value in pairs)
        body = json.dumps(event).encode()
        frame = struct.pack(">II", len(headers) + len(body) + 16, len(headers))
        frame += struct.pack(">I", zlib.crc32(frame)) + headers + body
        frames += frame + struct.pack(">I", zlib.crc32(frame))
    return frames


def _openai(calls, streams):
    call = {"index": 0, "id": ID, "type": "function", "function": {"name": NAME, "arguments": json.dumps(ARGS)}}
    message = {"role": "assistant", "content": TEXT} | ({"tool_calls": [call]} if calls else {})
    usage = {"prompt_tokens": SENT, "completion_tokens": RECEIVED, "total_tokens": SENT + RECEIVED}
    choice = {
        "index": 0,
        "delta" if streams else "message": message,
        "finish_reason": "tool_calls" if calls else "stop",
    }
    whole = {"id": "chatcmpl-1", "model": "gpt-4o", "created": 1, "choices": [choice], "usage": usage}
    return _events([whole]) if streams else whole


def _openai_responses(calls, streams):
    part = {"type": "output_text", "text": TEXT, "annotations": []}
    output = [{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}]
    call = {"type": "function_call", "id": "fc_1", "call_id": ID, "name": NAME, "arguments": json.dumps(ARGS)}
    call["status"] = "completed"
    usage = {"input_tokens": SENT, "output_tokens": RECEIVED, "total_tokens": SENT + RECEIVED}
    whole = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-4o", "status": "completed"}
    whole |= {"output": output + [call] * calls, "usage": usage}
    events = [{"type": "response.output_text.delta", "delta": TEXT, "output_index": 0, "content_index": 0}]
    events += [{"type": "response.output_item.added", "output_index": 1, "item": call}] * calls
    return _events([*events, {"type": "response.completed", "response": whole}]) if streams else whole


def _anthropic_events(calls):
    start = _anthropic(calls, False) | {"content": [], "stop_reason": None}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": TEXT})]
    call = {"type": "tool_use", "id": ID, "name": NAME, "input": {}}
    blocks += [(call, {"type": "input_json_delta", "partial_json": json.dumps(ARGS)})] * calls
    events = [{"type": "message_start", "message": start}]
    for index, (block, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    return [*events, {"type": "message_delta", "delta": ending, "usage": start["usage"]}, {"type": "message_stop"}]


def _anthropic(calls, streams):
    if streams:
        return _events(_anthropic_events(calls))
    content = [{"type": "text", "text": TEXT}] + [{"type": "tool_use", "id": ID, "name": NAME, "input": ARGS}] * calls
    whole = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": content}
    usage = {"input_tokens": SENT, "output_tokens": RECEIVED}
    return whole | {"stop_reason": "tool_use" if calls else "end_turn", "usage": usage}


def _bedrock(calls, streams):
    events = _anthropic_events(calls)
    events[-1]["amazon-bedrock-invocationMetrics"] = {"inputTokenCount": SENT, "outputTokenCount": RECEIVED}
    encoded = (b64encode(json.dumps(each).encode()).decode() for each in events)
    return _aws_events(("chunk", {"bytes": each}) for each in encoded) if streams else _anthropic(calls, False)


def _bedrock_converse(calls, streams):
    use, ending = {"toolUseId": ID, "name": NAME}, {"stopReason": "tool_use" if calls else "end_turn"}
    usage = {"inputTokens": SENT, "outputTokens": RECEIVED, "totalTokens": SENT + RECEIVED}
    counts = {"usage": usage, "metrics": {"latencyMs": 1}}
    if not streams:
        content = [{"text": TEXT}] + [{"toolUse": use | {"input": ARGS}}] * calls
        return {"output": {"message": {"role": "assistant", "content": content}}} | ending | counts
    events = [
        ("messageStart", {"role": "assistant"}),
        ("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": TEXT}}),
    ]
    events += [
        ("contentBlockStart", {"contentBlockIndex": 1, "start": {"toolUse": use}}),
        ("contentBlockDelta", {"contentBlockIndex": 1, "delta": {"toolUse": {"input": json.dumps(ARGS)}}}),
    ] * calls
    return _aws_events([*events, ("messageStop", ending), ("metadata", counts)])


def _gemini(calls, streams):
    parts = [{"text": TEXT}] + [{"functionCall": {"name": NAME, "args": ARGS}}] * calls
    usage = {"promptTokenCount": SENT, "candidatesTokenCount": RECEIVED, "totalTokenCount": SENT + RECEIVED}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    whole = {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "MODEL"}
    return _events([whole]) if streams else whole


def _ollama(calls, streams):
    message = {
        "role": "assistant",
        "content": TEXT,
        "tool_calls": [{"function": {"name": NAME, "arguments": ARGS}}] * calls,
    }
    counts = {"prompt_eval_count": SENT, "eval_count": RECEIVED}
    return {"model": "llama3.1", "message": message, "done": True, "done_reason": "stop"} | counts


_BY_PATH = {
    "/chat/completions": _openai,
    "/responses": _openai_responses,
    "/messages": _anthropic,
    "generatecontent": _gemini,
    "/converse": _bedrock_converse,
    "/invoke": _bedrock,
    "/api/chat": _ollama,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request, path = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.path.lower()
        service = next(each for part, each in _BY_PATH.items() if part in path)
        answer = service(
            bool(request.get("tools") or request.get("toolConfig")), "stream" in path or request.get("stream")
        )
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        body = body.replace(b"MODEL", path.rpartition("/")[2].partition(":")[0].encode())
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if isinstance(answer, bytes) else "application/json")
        self.send_header("content-length", str(len(body)))
        self.send_header("x-amzn-bedrock-input-token-count", str(SENT))
        self.send_header("x-amzn-bedrock-output-token-count", str(RECEIVED))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextmanager
def serving():
    """Its reply calls a tool if one is offered."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
