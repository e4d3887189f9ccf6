"""Serves the official SDK's ArohaServer, and prints one JSON line with its `url` and `did`.

It echoes a request's params, and accepts the capability "later" without answering.
"""

import os
from typing import Any

from aroha.identity import DIDDocument, to_multibase
from aroha.mandate import resolve_content_addressed_key
from aroha.messages import build_envelope
from aroha.transport import ArohaServer
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from loopback import serve

seed = os.urandom(32)
did = f"did:aroha:{to_multibase(Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw())}"


async def answer(request: dict[str, Any]) -> dict[str, Any] | None:
    capability = request["body"]["capability"]
    if capability == "later":
        return None
    body = {"capability": capability, "result": request["body"]["params"]}
    return build_envelope("ArohaResponse", did, request["from"], body, request["correlationId"], seed)


async def key_of(sender: str) -> bytes | None:
    return resolve_content_addressed_key(sender)


serve(ArohaServer(did, DIDDocument([], did, [], [], [], [], [], "", ""), answer, key_of).app, did=did)
