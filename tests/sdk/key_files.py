"""Loads our PEM files with `cryptography`, and writes that key and keys of other kinds in its forms, as hex."""

import json
import sys

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa, x25519
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat


def files(key: PrivateKeyTypes) -> dict[str, list[str]]:
    forms = (Encoding.PEM, Encoding.DER)
    return {
        "private": [key.private_bytes(form, PrivateFormat.PKCS8, NoEncryption()).hex() for form in forms],
        "public": [key.public_key().public_bytes(form, PublicFormat.SubjectPublicKeyInfo).hex() for form in forms],
    }


request = json.load(sys.stdin)
ours = serialization.load_pem_private_key(request["private"].encode(), None)
p256 = ec.generate_private_key(ec.SECP256R1())
password = serialization.BestAvailableEncryption(b"password")
answer = {
    "halvesMatch": serialization.load_pem_public_key(request["public"].encode()) == ours.public_key(),
    "Ed25519": files(ours),
    "P-256": files(p256),
    "RSA": files(rsa.generate_private_key(65537, 2048)),
    "X25519": files(x25519.X25519PrivateKey.generate()),
    "ECDSA": p256.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).hex(),
    "encrypted": ours.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, password).hex(),
    "OpenSSH": ours.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()).hex(),
}
json.dump(answer, sys.stdout)
