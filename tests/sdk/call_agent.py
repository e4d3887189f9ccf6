"""Resolves a DID at a registry and calls its agent, both with the official SDK.

Reads {registry, did, message, seed?, bearer?}: `seed` is 64 hex digits, and signs as its self-certifying DID.
Prints {record, caller, reply}, with `error` in place of `reply` if the agent refuses.
"""

import json
import sys
from typing import Any

import httpx
from aroha import hub
from aroha.identity import to_multibase
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


def identity(seed: bytes) -> tuple[str, bytes]:
    key = Ed25519PrivateKey.from_private_bytes(seed).public_key()
    return f"did:aroha:{to_multibase(key.public_bytes_raw())}", seed


asked = json.load(sys.stdin)
caller = identity(bytes.fromhex(asked["seed"])) if asked.get("seed") else None
result: dict[str, Any] = {"record": hub.resolve_agent(asked["did"], asked["registry"]), "caller": caller and caller[0]}
try:
    result["reply"] = hub.call_agent(
        asked["did"], asked["message"], sign_as=caller, bearer_token=asked.get("bearer"), registry_url=asked["registry"]
    )
except (RuntimeError, httpx.HTTPStatusError) as error:
    result["error"] = str(error)
json.dump(result, sys.stdout)
