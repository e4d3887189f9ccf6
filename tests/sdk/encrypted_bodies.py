"""Decrypts each body with the given seed, and encrypts it again for the same key."""

import json
import sys

from aroha.crypto import decrypt_body, encrypt_body
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

answers = []
for case in json.load(sys.stdin):
    key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(case["seed"]))
    body = decrypt_body(case["encrypted"], key)
    answers.append({"body": body, "encrypted": encrypt_body(body, key.public_key())})
json.dump(answers, sys.stdout)
