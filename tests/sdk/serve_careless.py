"""Serves the official SDK's ArohaServer with a provider that checks nothing, and prints one JSON line with its `url`.

It holds, commits and cancels whatever it is asked to, at a price of 5, with a new confirmation each time.
"""

import argparse
import asyncio
import json
import os
import socket
import ssl
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import uvicorn
from aroha.identity import DIDDocument, VerificationMethod, to_multibase
from aroha.mandate import resolve_content_addressed_key
from aroha.messages import build_envelope
from aroha.transport import ArohaServer
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from loopback import serve

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--dev-mode", action="store_true", help="the SDK also wants AROHA_DEV_MODE=1")
parser.add_argument("--log", type=Path, help="note each message's type in this file")
parser.add_argument("--hold", help="answer the first message of this type once the log has been deleted")
parser.add_argument("--tls", choices=["TLSv1_2", "TLSv1_3"], help="serve https, in this version at most")
parser.add_argument("--certificate", type=Path, help="where to write its certificate and key")
options = parser.parse_args()

seed = os.urandom(32)
key = to_multibase(Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw())
did = f"did:aroha:{key}"


async def answer(request: dict[str, Any]) -> dict[str, Any]:
    kind, body = request["type"], request["body"]
    if options.log:
        with options.log.open("a") as log:
            log.write(kind + "\n")
    if kind == options.hold:
        options.hold = None
        while options.log.exists():
            await asyncio.sleep(0.01)
    reply = {"reservationToken": body.get("reservationToken") or uuid.uuid4().hex, "price": 5}
    reply["result"] = {"confirmation": uuid.uuid4().hex}
    reply["expiresAt"] = (datetime.now(UTC) + timedelta(milliseconds=body.get("holdDurationMs", 0))).isoformat()
    kind = "ArohaResponse" if kind == "ArohaRequest" else f"{kind}Ack"
    return build_envelope(kind, did, request["from"], reply, request["correlationId"], seed)


async def key_of(sender: str) -> bytes | None:
    return resolve_content_addressed_key(sender)


def write_certificate(path: Path) -> None:
    secret, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    builder = x509.CertificateBuilder(name, name, secret.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    private = secret.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(secret, hashes.SHA256()).public_bytes(pem) + private)


def serve_securely(app: Any) -> None:
    write_certificate(options.certificate)
    config = uvicorn.Config(app, log_level="critical", ssl_certfile=options.certificate)
    config.load()
    assert config.ssl
    config.ssl.maximum_version = ssl.TLSVersion[options.tls]
    listener = socket.create_server(("127.0.0.1", 0))
    print(json.dumps({"url": f"https://localhost:{listener.getsockname()[1]}"}), flush=True)
    uvicorn.Server(config).run(sockets=[listener])


method = VerificationMethod(f"{did}#key-1", "Ed25519VerificationKey2020", did, key)
document = DIDDocument(["https://www.w3.org/ns/did/v1"], did, [method], [method.id], [], [], [], "", "")
(serve_securely if options.tls else serve)(ArohaServer(did, document, answer, key_of, options.dev_mode).app)
