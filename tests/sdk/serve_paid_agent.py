"""Serves a `/v1/run` that checks `Aroha-Mandate` with the official SDK.

The arguments are the root that it trusts and, if it has one, its own DID.
"""

import sys

from aroha.http_mandate import InMemoryHttpPresentationNonces, verify_http_mandate_request
from loopback import serve
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

nonces = InMemoryHttpPresentationNonces()


async def run(request: Request) -> JSONResponse:
    checked = verify_http_mandate_request(
        request.headers.get("Aroha-Mandate"),
        audience=sys.argv[2] if sys.argv[2:] else str(request.base_url).rstrip("/"),
        method=request.method,
        url=request.url.path,
        body=await request.body(),
        nonces=nonces,
        is_revoked=None,
        expected_root=sys.argv[1],
    )
    if checked.code:
        return JSONResponse({"error": checked.code}, 401)
    return JSONResponse({"message": "the mandate is good", "sessionId": "paid"})


serve(Starlette(routes=[Route("/v1/run", run, methods=["POST"])]))
