"""Signs, issues and judges mandates with the official SDK. Reads a list of calls and prints a list of results."""

import base64
import json
import sys
from typing import Any

from aroha import http_mandate, jcs, mandate, task_mandate
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

Json = dict[str, Any]


def b64u(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def seed_bytes(seed: int) -> bytes:
    return bytes([seed]) * 32


def python_dumps(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def signed_text(body: Json, version: int) -> str:
    if version == 1:
        return python_dumps(body) if "mandate_tier" in body else jcs.js_stringify_sorted(body)
    if "mandateType" in body:
        return task_mandate.task_mandate_signing_payload_v2(body)
    return mandate.mandate_signing_payload_v2(body)


def task_chain_refusal(tokens: list[str], now: int) -> str | None:
    """The SDK has no verifier for task chains: this is each link, and each against the one before."""
    parent = None
    for token in tokens:
        body = json.loads(base64.urlsafe_b64decode(token + "=="))["mandate"]
        key = mandate.resolve_content_addressed_key(body["grantor"])
        result = task_mandate.verify_task_mandate(token, key, now=now)
        if not result.valid:
            return result.reason
        if parent is not None and (reason := task_mandate.check_task_narrowing(parent, body)):
            return reason
        parent = body
    return None


def judge(text: str, is_task: bool, now: int) -> Json:
    if is_task:
        return {"refusal": task_chain_refusal(text.split("~"), now)}
    return {"refusal": mandate.verify_mandate_chain(text, now=now).reason}


def sign(links: list[Json], now: int) -> Json:
    """Signs any bodies, sound or not, and judges the chain that they make."""
    wires = []
    for link in links:
        key = Ed25519PrivateKey.from_private_bytes(seed_bytes(link["seed"]))
        signature = key.sign(signed_text(link["body"], link["v"]).encode())
        wires.append({"v": link["v"], "mandate": link["body"], "signature": b64u(signature)})
    is_task = "mandateType" in links[0]["body"]
    if is_task or wires[-1]["v"] == 1:
        tokens = wires
    else:
        tokens = [wires[-1] | {"chain": wires[:-1]}]
    text = "~".join(b64u(json.dumps(token).encode()) for token in tokens)
    return {"text": text, "signatures": [wire["signature"] for wire in wires]} | judge(text, is_task, now)


def issue(dids: list[str]) -> Json:
    """500 USD narrowed to 200 through the SDK's own issuers. Party n has the seed n + 1."""
    person, planner, booker = dids
    wide, narrow = mandate.SpendingConstraints(500.0, 400.5), mandate.SpendingConstraints(200.0, 200.0)
    intent = mandate.issue_intent_mandate(person, planner, wide, seed_bytes(1))
    root = task_mandate.issue_task_mandate(
        person, planner, ["book-flights", "book-hotels"], {"roomId": "r"}, seed_bytes(1), spending_constraints=wide
    )
    child = task_mandate.attenuate_task_mandate(
        root, booker, ["book-flights"], {}, seed_bytes(2), spending_constraints=narrow
    )
    cart = mandate.attenuate_to_cart(intent, booker, narrow, seed_bytes(2))
    return {"spending": cart.token, "hybrid": f"{root.token}~{child.token}"}


def present(seed: int, **request: Any) -> str:
    return http_mandate.present_mandate_http(holder_private_key=seed_bytes(seed), **request)["Aroha-Mandate"]


def check_header(header: str, **request: Any) -> str | None:
    nonces = http_mandate.InMemoryHttpPresentationNonces()
    return http_mandate.verify_http_mandate_request(header, nonces=nonces, is_revoked=None, **request).code


def canonical(text: str) -> list[str]:
    value = json.loads(text)
    return [jcs.canonicalize_jcs(value), jcs.js_stringify_sorted(value), python_dumps(value)]


CALLS = {call.__name__: call for call in (judge, sign, issue, present, check_header, canonical)}

json.dump([CALLS[call.pop("call")](**call) for call in json.load(sys.stdin)], sys.stdout)
