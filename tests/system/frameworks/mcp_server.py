"""An MCP server on standard input and output. It needs no package, so that every client's environment can run it."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        return {"result": {"tools": [{"name": "stock", "description": "Count an item.", "inputSchema": SCHEMA}]}}
    if method == "tools/call":
        item = params["arguments"]["item"]
        text = "no such item" if item == "unicorn" else f"7 of {item}"
        return {"result": {"content": [{"type": "text", "text": text}], "isError": item == "unicorn"}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        said = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **said}), flush=True)
