"""Three saga providers on the official SDK's ArohaServer, under /0, /1 and /2 of one loopback port.

It prints one JSON line with `url` and `dids`. Given a folder, it notes each message in `providers.log` there, and
before each answer reads `faults.json`: for "CAPABILITY Reserve", "CAPABILITY Commit" or "CAPABILITY Cancel", one of

- "error", "busy": an ArohaError, which "busy" marks retryable
- "hang": acts, and answers only once the fault is removed
- "unsigned", "forged", "wrong-type": acts, and answers with something that must not be believed
- "no-token", "brief", "dear": a ReserveAck with no token, a hold of a second, or a price of 999
"""

import asyncio
import json
import os
import sys
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from aroha.identity import DIDDocument, to_multibase
from aroha.mandate import resolve_content_addressed_key
from aroha.messages import build_envelope
from aroha.transport import ArohaServer
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from loopback import serve
from starlette.applications import Starlette
from starlette.routing import Mount

Json = dict[str, Any]
FOLDER = Path(sys.argv[1]) if len(sys.argv) > 1 else None


def fault_of(message: str) -> str | None:
    try:
        return json.loads((FOLDER / "faults.json").read_text()).get(message) if FOLDER else None
    except FileNotFoundError:
        return None


def note(entry: Json) -> None:
    if FOLDER:
        with (FOLDER / "providers.log").open("a") as log:
            log.write(json.dumps(entry) + "\n")


async def key_of(sender: str) -> bytes | None:
    return resolve_content_addressed_key(sender)


class Provider:
    def __init__(self) -> None:
        self.seed = os.urandom(32)
        public = Ed25519PrivateKey.from_private_bytes(self.seed).public_key().public_bytes_raw()
        self.did = f"did:aroha:{to_multibase(public)}"
        self.capabilities: dict[str, str] = {}
        document = DIDDocument([], self.did, [], [], [], [], [], "", "")
        self.app = ArohaServer(self.did, document, self.answer, key_of).app

    async def answer(self, request: Json) -> Json:
        verb, body = request["type"].removeprefix("Aroha"), request["body"]
        token = body.get("reservationToken") or uuid.uuid4().hex
        capability = self.capabilities.setdefault(token, body.get("capability", ""))
        message = f"{capability} {verb}"
        fault = fault_of(message)
        note({"message": message, "request": request})
        while fault_of(message) == "hang":
            await asyncio.sleep(0.02)

        kind, reply = f"Aroha{verb}Ack", {"reservationToken": token}
        if verb == "Reserve":
            seconds = 1 if fault == "brief" else body["holdDurationMs"] / 1000
            reply["expiresAt"] = datetime.fromtimestamp(time.time() + seconds, UTC).isoformat()
        if verb == "Commit":
            reply["result"] = {"code": f"{capability}-1"}
        match fault:
            case "error" | "busy":
                kind = "ArohaError"
                reply = {"code": f"Aroha_{verb.upper()}_FAILED", "message": "out of order", "retryable": fault == "busy"}
            case "no-token":
                del reply["reservationToken"]
            case "dear":
                reply["price"] = 999
            case "wrong-type":
                kind = "ArohaResponse"
        seed = os.urandom(32) if fault == "forged" else self.seed
        envelope = build_envelope(kind, self.did, request["from"], reply, request["correlationId"], seed)
        return {name: value for name, value in envelope.items() if (name, fault) != ("proof", "unsigned")}


providers = [Provider() for _ in range(3)]
routes = [Mount(f"/{number}", provider.app) for number, provider in enumerate(providers)]
serve(Starlette(routes=routes), dids=" ".join(provider.did for provider in providers))
