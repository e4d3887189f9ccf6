"""The key that the SDK takes from each DID document given, or null where it refuses."""

import json
import sys
from typing import Any

from aroha.identity import to_multibase
from aroha.messages import extract_public_key_for_proof


def key(case: dict[str, Any]) -> str | None:
    try:
        return to_multibase(extract_public_key_for_proof(case["document"], case["method"], case["nowMs"]))
    except ValueError:
        return None


json.dump([key(case) for case in json.load(sys.stdin)], sys.stdout)
