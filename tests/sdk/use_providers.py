"""Deals with providers through the official SDK's engine, selector, negotiator and receipt verifier.

Reads a list of questions, each with `seed` (a byte, repeated) and one of `saga`, `send`, `select`, `discover` and
`verify`. A provider is given as `{url, did}`.
"""

import asyncio
import dataclasses
import json
import sys
from typing import Any

from aroha.conversation import verify_action_receipt
from aroha.csn import CapabilityNegotiator, DiscoveryRequest
from aroha.identity import to_multibase
from aroha.mandate import resolve_content_addressed_key
from aroha.messages import build_envelope
from aroha.orchestrator import AgentSelector, SagaEngine, SagaStep
from aroha.transport import ArohaClient, ArohaTransportError
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

Json = dict[str, Any]


class RecordingClient(ArohaClient):
    def __init__(self) -> None:
        super().__init__()
        self.replies: list[Json] = []

    async def send(self, endpoint: str, envelope: Json, **options: Any) -> Json | None:
        reply = await super().send(endpoint, envelope, **options)
        if reply:
            self.replies.append({"type": reply["type"], **reply["body"]})
        return reply


def endpoint(provider: Json) -> str:
    return f"{provider['url']}/aroha/v1"


async def answer(question: Json) -> Any:
    if "verify" in question:
        return verify_action_receipt(question["verify"], resolve_content_addressed_key).ok
    seed, client = bytes([question["seed"]]) * 32, RecordingClient()
    did = f"did:aroha:{to_multibase(Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw())}"

    async def send(message: Json) -> Json:
        envelope = build_envelope(message["type"], did, message["to"]["did"], message["body"], "saga-1", seed)
        try:
            reply = await client.send(endpoint(message["to"]), envelope)
        except ArohaTransportError as error:
            return {"status": error.status_code}
        assert reply is not None
        return {"type": reply["type"], **reply["body"]}

    if "send" in question:
        return await asyncio.gather(*map(send, question["send"]))
    if "saga" in question:
        steps = [SagaStep(s["to"]["did"], endpoint(s["to"]), s["capability"], s["params"]) for s in question["saga"]]
        result = await SagaEngine(client, did, seed).execute(steps)
        return {**dataclasses.asdict(result), "replies": client.replies}
    if "select" in question:
        candidates = [{"did": provider["did"], "endpoint": endpoint(provider)} for provider in question["among"]]
        selector = AgentSelector(client, did, seed)
        selection = await selector.select(question["select"], question["params"], candidates, fan_out_timeout=60)
        return [{"did": offer.agent_did, "price": offer.price} for offer in selection.ranked]
    negotiator, provider = CapabilityNegotiator(client.send, did, seed), question["to"]
    try:
        found = await negotiator.discover(endpoint(provider), provider["did"], DiscoveryRequest(**question["discover"]))
    except RuntimeError as error:
        return {"error": str(error)}
    return {**dataclasses.asdict(found), "replies": client.replies}


json.dump([asyncio.run(answer(question)) for question in json.load(sys.stdin)], sys.stdout)
