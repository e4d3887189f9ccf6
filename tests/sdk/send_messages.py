"""Sends messages with the official SDK's ArohaClient, and validates the replies with its NonceRegistry.

Reads {url, did, seed, messages: [{type, body}]}. The recipient and its key come from the served DID document.
"""

import asyncio
import json
import sys
from typing import Any

from aroha.messages import NonceRegistry, build_envelope, validate_envelope
from aroha.transport import ArohaClient, ArohaTransportError


async def exchange(asked: dict[str, Any], message: dict[str, Any]) -> dict[str, Any]:
    client, nonces, endpoint = ArohaClient(), NonceRegistry(), f"{asked['url']}/aroha/v1"
    document = await client.fetch_did_document(asked["url"])
    seed = bytes.fromhex(asked["seed"])
    sent = build_envelope(
        message["type"], asked["did"], document["id"], message["body"], "saga-1", seed, routing_hint={"n": 10.0}
    )
    reply = await client.send(endpoint, sent)
    assert reply is not None
    verdicts = [validate_envelope(reply, document, asked["did"], nonces)[1] for _ in range(2)]
    try:
        await client.send(endpoint, sent)
        repeated = 200
    except ArohaTransportError as error:
        repeated = error.status_code
    return {"reply": reply, "problems": verdicts, "repeated": repeated}


request = json.load(sys.stdin)
json.dump([asyncio.run(exchange(request, message)) for message in request["messages"]], sys.stdout)
