"""Serves a provider on the official SDK, with its CSNHandler, and prints one JSON line with its `url` and `did`.

The one argument is JSON: the `capability` that it sells, and the `price` that it quotes, if any. With `floor` it
answers a proposal below that with a counter-offer, with `terms` it adds those to a counter-offer, and with `forge` it
signs with someone else's key. It appends the type of each message to the file `log`.
"""

import json
import os
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from aroha.csn import CapabilityEntry, CapabilityRegistry, CSNHandler
from aroha.identity import DIDDocument, to_multibase
from aroha.mandate import resolve_content_addressed_key
from aroha.messages import build_envelope
from aroha.transport import ArohaServer
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from loopback import serve

Json = dict[str, Any]
options: Json = json.loads(sys.argv[1])
capability, price = options["capability"], options.get("price")
seed = os.urandom(32)
did = f"did:aroha:{to_multibase(Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw())}"
signing_seed = os.urandom(32) if options.get("forge") else seed

registry = CapabilityRegistry()
schema = {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]}
registry.register(CapabilityEntry(capability, "", schema, default_pricing={"amount": price, "currency": "USD"}))
handler = CSNHandler(registry, did, signing_seed)


async def answer(request: Json) -> Json | None:
    kind, body = request["type"], request["body"]
    with Path(options["log"]).open("a") as log:
        log.write(kind + "\n")

    def reply(kind: str, body: Json) -> Json:
        return build_envelope(kind, did, request["from"], body, request["correlationId"], signing_seed)

    if kind == "ArohaNegotiate":
        proposed = body["proposedTerms"].get("price", {}).get("amount", price)
        if proposed < options.get("floor", 0) or "terms" in options:
            terms = {"price": {"amount": options.get("floor", price), "currency": "USD"}, **options.get("terms", {})}
            return reply("ArohaCounterOffer", {"capability": capability, "revisedTerms": terms})
        return await handler.handle(request, request["from"])
    if kind == "ArohaAccept":
        return None
    if kind in ("ArohaCommit", "ArohaCancel"):
        return reply(f"{kind}Ack", {**body, "result": {}})
    if body["capability"] != capability:
        return reply("ArohaError", {"code": "Aroha_UNKNOWN_CAPABILITY", "message": "not sold", "retryable": False})
    if kind == "ArohaReserve":
        expires = (datetime.now(UTC) + timedelta(minutes=5)).isoformat()
        return reply("ArohaReserveAck", {"reservationToken": "seat-1", "expiresAt": expires})
    return reply("ArohaResponse", {"capability": capability, "result": {"price": price}})


async def key_of(sender: str) -> bytes | None:
    return resolve_content_addressed_key(sender)


serve(ArohaServer(did, DIDDocument([], did, [], [], [], [], [], "", ""), answer, key_of).app, did=did)
