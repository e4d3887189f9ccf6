"""A server on the Python `mcp` package. The argument is `stdio`, `http` or `oauth`."""

import json
import secrets
import socket
import sys
import time
from typing import Any

import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import BaseModel

Client = OAuthClientInformationFull


class Place(BaseModel):
    city: str


class Authority:
    """Approves every sign-in at once. The package checks the redirect and PKCE."""

    def __init__(self) -> None:
        self.clients: dict[str, Client] = {}
        self.codes: dict[str, AuthorizationCode] = {}
        self.access = {"standing-token"}
        self.refresh: set[str] = set()

    async def get_client(self, client_id: str) -> Client | None:
        return self.clients.get(client_id)

    async def register_client(self, client_info: Client) -> None:
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client: Client, params: AuthorizationParams) -> str:
        code = secrets.token_hex()
        asked = params.model_dump(include={"code_challenge", "redirect_uri", "redirect_uri_provided_explicitly"})
        self.codes[code] = AuthorizationCode(
            code=code, scopes=[], expires_at=time.time() + 600, client_id=client.client_id, **asked
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client: Client, authorization_code: str) -> AuthorizationCode | None:
        return self.codes.pop(authorization_code, None)

    async def load_refresh_token(self, client: Client, refresh_token: str) -> RefreshToken | None:
        known = refresh_token in self.refresh
        return RefreshToken(token=refresh_token, client_id=client.client_id, scopes=[]) if known else None

    async def load_access_token(self, token: str) -> AccessToken | None:
        return AccessToken(token=token, client_id="any", scopes=[]) if token in self.access else None

    async def exchange_authorization_code(self, *_: object) -> OAuthToken:
        access, refresh = secrets.token_hex(), secrets.token_hex()
        self.access.add(access)
        self.refresh = {refresh}
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code


def build(authority: Authority, **settings: Any) -> MCPServer:
    server = MCPServer("weather", log_level="ERROR", **settings)

    @server.tool()
    def forecast(place: Place, days: int | None = None) -> dict[str, Any]:
        """The weather to come."""
        return {"city": place.city, "days": days}

    @server.tool()
    def expire_tokens() -> str:
        authority.access.clear()
        return "expired"

    @server.resource("weather://stations")
    def stations() -> str:
        return "AKL, SYD"

    @server.prompt()
    def packing(city: str) -> str:
        return f"What should I pack for {city}?"

    return server


def main(mode: str) -> None:
    authority = Authority()
    if mode == "stdio":
        return build(authority).run()
    listener = socket.create_server(("127.0.0.1", 0))
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    auth = AuthSettings(
        issuer_url=origin,
        resource_server_url=f"{origin}/mcp",
        validate_token_resource=False,
        client_registration_options=ClientRegistrationOptions(enabled=True),
    )
    server = build(authority, auth=auth, auth_server_provider=authority) if mode == "oauth" else build(authority)
    print(json.dumps({"url": f"{origin}/mcp"}), flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])


main(sys.argv[1])
