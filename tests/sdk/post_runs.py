"""Posts runs that the official SDK signs. Reads [{url, did, seed, bearer?}]; posts each as JSON, then streamed."""

import json
import sys
from typing import Any

import httpx
from aroha.signing import sign_request


def post(client: httpx.Client, target: dict[str, Any], stream: bool) -> dict[str, Any]:
    body = json.dumps({"message": "kia ora 😀", "sessionId": None, "history": [], "stream": stream})
    headers = {"Content-Type": "application/json"}
    if target.get("bearer"):
        headers["Authorization"] = f"Bearer {target['bearer']}"
    if target.get("seed"):
        seed = bytes.fromhex(target["seed"])
        headers |= sign_request(did=target["did"], private_key=seed, method="POST", path="/v1/run", body=body)
    first, again = (client.post(f"{target['url']}/v1/run", content=body, headers=headers) for _ in range(2))
    events = [json.loads(line.removeprefix("data: ")) for line in first.text.split("\n\n") if line]
    return {"events": events, "repeated": again.status_code}


with httpx.Client() as http:
    json.dump([[post(http, target, stream) for stream in (False, True)] for target in json.load(sys.stdin)], sys.stdout)
