"""Mandates signed by rotatable identities, in the official SDK. Reads a list of calls and prints a list of results."""

import json
import sys
from typing import Any

from aroha import kel, mandate

Json = dict[str, Any]


def refusal(token: str, logs: list[list[Json]]) -> str | None:
    source = kel.kel_source_from_logs(*logs)
    return mandate.verify_mandate_chain(token, kel_source=source, require_person_root=True).reason


def issue(grantee: str) -> Json:
    """A person's log and a mandate under its key, then two rotations from that log that contradict each other."""
    person = kel.incept("person")
    intent = mandate.issue_intent_mandate(person.did, grantee, mandate.SpendingConstraints(50.0), person.private_key)
    rotated, rival = kel.rotate_kel(person), kel.rotate_kel(person)
    return {"did": person.did, "token": intent.token, "log": person.kel, "rotated": rotated.kel, "rival": rival.kel}


CALLS = {call.__name__: call for call in (refusal, issue)}

json.dump([CALLS[call.pop("call")](**call) for call in json.load(sys.stdin)], sys.stdout)
