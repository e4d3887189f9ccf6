"""Serves an agent on the official SDK, and prints one JSON line with its `url`.

It answers "SDK heard: MESSAGE". Three messages are special: "fail" raises, "inspect" answers with the history and
context as JSON, and "actions" answers with how many actions have gone ahead after asking for approval.
"""

import argparse
import json
import logging
from collections.abc import AsyncIterator
from typing import Any

from aroha.agent import ArohaAgent
from aroha.mandate import resolve_content_addressed_key
from loopback import serve

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--auth", choices=["none", "bearer", "aroha-sig"], default="aroha-sig")
parser.add_argument("--token", default="", help="the bearer token")
parser.add_argument("--memory", choices=["none", "session"], default="none")
parser.add_argument("--stream", action="store_true", help="stream word by word, whether or not the caller asks")
parser.add_argument("--approval", action="store_true", help="stream, and ask for approval before answering")
options = parser.parse_args()
actions: list[str] = []
logging.disable()  # The SDK would print the traceback of each "fail".


async def answer(message: str, history: list[Any], context: dict[str, Any], **_: Any) -> str:
    if message == "fail":
        raise RuntimeError("asked to fail")
    if message == "inspect":
        return json.dumps({"history": history, "context": context})
    return str(len(actions)) if message == "actions" else f"SDK heard: {message}"


async def stream(message: str, **request: Any) -> AsyncIterator[Any]:
    if options.approval and message != "actions":
        yield {"type": "approval_required", "action": {"tool": "send", "args": {"text": message}}}
        actions.append(message)
    if message == "fail":
        yield "About to "
    yield {"type": "progress", "note": "a type that no client knows"}
    first, *rest = (await answer(message, **request)).split(" ")
    yield first
    for word in rest:
        yield f" {word}"


agent = ArohaAgent(
    name="SDK agent",
    handler=stream if options.stream or options.approval else answer,
    auth=options.auth,
    bearer_tokens={options.token} if options.token else set(),
    memory=options.memory,
    resolve_caller_key=resolve_content_addressed_key,
)
serve(agent.app())
