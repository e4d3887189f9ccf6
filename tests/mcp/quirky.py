"""A hand-written stdio server with the faults that real ones have. Its arguments switch on further ones."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]
QUIRKS = sys.argv[1:]
PAGE_SIZE = 50


def tools() -> list[Json]:
    if "paged" in QUIRKS:
        return [{"name": f"tool{number}", "inputSchema": {"type": "object"}} for number in range(101)]
    defined = {"properties": {"f": {"$ref": "#/$defs/F"}}, "$defs": {"F": {"default": {"$ref": "data"}}}}
    return [
        {"name": "echo", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}},
        {"name": "dangling", "inputSchema": {"type": "object"}, "outputSchema": {"$ref": "#/$defs/Gone"}},
        {"name": "defined", "inputSchema": defined},
    ]


def call(name: str, arguments: Json) -> Json:
    with Path("calls").open("a") as calls:
        calls.write(f"{name}\n")
    if name == "crash":
        sys.exit(1)
    if name == "hang":
        time.sleep(600)
    if name == "chatter":
        print("".join(f"line {number}\n" for number in range(2000)), flush=True)
    if name == "about":
        print("token is", os.environ.get("TOKEN"), flush=True)
        arguments = {"env": dict(os.environ), "folder": os.getcwd(), "pid": os.getpid(), "args": QUIRKS}
    if name == "huge":
        arguments = {"text": "x" * 300_000}
    if name in ("unknown", "broken"):
        return {"error": {"code": -32602 if name == "unknown" else -32603, "message": name}}
    return {"result": {"content": [], "structuredContent": arguments}}


def answer(method: str, params: Json) -> Json:
    if method == "initialize" and "current-only" not in QUIRKS:
        info = {"name": "quirky", "version": "1"}
        return {"result": {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": info}}
    if method == "server/discover":
        found = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
        return {"result": {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", **found}}
    if method == "tools/list":
        start = int(params.get("cursor") or 0)
        more = {"nextCursor": str(start + PAGE_SIZE)} if start + PAGE_SIZE < len(tools()) else {}
        return {"result": {"tools": tools()[start : start + PAGE_SIZE], **more}}
    if method == "tools/call":
        return call(params["name"], params["arguments"])
    return {"error": {"code": -32601, "message": "method not found"}}


if "unconfigured" in QUIRKS:
    sys.exit("DATABASE is not set")
print("v1.2 ready", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params") or {})
        sys.stdout.buffer.write(b'{"level":"info"}\n\xff not UTF-8\n')
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
