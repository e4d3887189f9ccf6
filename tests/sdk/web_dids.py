"""Web DID documents made by the SDK, sound and faulty, with the keys it accepts for each DNS state and time."""

import copy
import json
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from itertools import product
from typing import Any

from aroha import web_did
from aroha.identity import to_multibase

Json = dict[str, Any]
START = datetime(2027, 1, 1, tzinfo=timezone.utc)

generations = [web_did.generate_web_agent("shop.example", "till/one")]
for hour in (0, 2):
    generations.append(web_did.rotate_key(generations[-1], 3, now=START + timedelta(hours=hour)))
device = web_did.generate_web_agent("shop.example", "till/one")
did = device.did


def documents() -> Iterator[Json]:
    yield generations[0].document
    newest = copy.deepcopy(generations[-1].document)
    newest["verificationMethod"].append({"id": "#device", "publicKeyMultibase": to_multibase(device.public_key)})
    yield newest
    web = newest["arohaWeb"]
    last, first = web["keyHistory"]

    def signed(record: Json) -> Json:
        signature = generations[1].private_key.sign(web_did.rotation_signing_payload(record))
        return {**record, "predecessorSignature": web_did._b64u(signature)}

    for history in (
        [signed({name: value for name, value in last.items() if name not in ("v", "did")}), first],
        [signed({**last, "did": "did:aroha-web:other.example"}), first],
        [signed({**last, "rotatedAt": "2026-01-01T00:00:00.000Z"}), first],
        [signed({**last, "v": 3}), first],
        [{**last, "trustAfter": last["rotatedAt"]}, first],
        [first, last],
        [first],
        [last],
    ):
        yield {**newest, "arohaWeb": {**web, "keyHistory": history}}
    yield {**newest, "arohaWeb": {**web, "keyCommitmentHash": "00"}}
    yield {**newest, "id": "did:aroha-web:other.example"}
    yield {name: value for name, value in newest.items() if name != "arohaWeb"}


def case(document: Json, txt: list[str], hour: int) -> Json:
    now_ms = int((START + timedelta(hours=hour)).timestamp() * 1000)
    keys: list[list[str]] = [[], []]
    try:
        result = web_did.resolve_web_did(
            did, fetch=lambda *_: json.dumps(document).encode(), dns_resolver=lambda _: txt, now=now_ms, logger=len
        )
        keys = [[to_multibase(key) for key in web_did.web_did_public_keys(result, name)] for name in (None, "#device")]
    except web_did.WebDIDError:
        pass
    return {"document": document, "txt": txt, "nowMs": now_ms, "first": keys[0], "device": keys[1]}


json.load(sys.stdin)
records = [generation.dns_txt_record for generation in generations]
zones = [[record] for record in records] + [
    [*records, device.dns_txt_record, "v=spf1 -all"],
    [device.dns_txt_record, records[-1].replace("till/one", "till/two")],
]
cases = [case(*choice) for choice in product(documents(), zones, (1, 3, 5, 26))]
json.dump({"did": did, "url": device.well_known_url, "cases": cases}, sys.stdout)
