"""Each HTTP route of a served agent, one request at a time, on a new project and on the large one.

Signed runs are in serve.py, and the hub's routes in hub.py.
"""

import http.client
import json
import socket
import statistics
import time
from typing import Any
from urllib.parse import urlsplit

from common import Studio, print_row, server

GOAL_MS = 50
REQUESTS = 50
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream", "A2A-Version": "1.0"}


def rpc(method: str, params: dict[str, Any]) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


BOOK = "Book a flight to Auckland"
# The path, the body if it is a POST, and what a right answer has in it.
ROUTES: dict[str, tuple[str, dict[str, Any] | None, bytes]] = {
    "health": ("/health", None, b"ok"),
    "the agent's document": ("/.well-known/aroha-agent.json", None, b"Orchestrator"),
    "its A2A card": ("/.well-known/agent-card.json", None, b"Orchestrator"),
    "a run that only talks": ("/v1/run", {"message": "Hello"}, b"I follow a script"),
    "the same, streamed": ("/v1/run", {"message": "Hello", "stream": True}, b"script"),
    "a run that hires and pays": ("/v1/run", {"message": BOOK}, b"Confirmation"),
    "MCP: list tools": ("/mcp", rpc("tools/list", {}), b"inputSchema"),
    "A2A: send a message": (
        "/a2a",
        rpc("SendMessage", {"message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "Hello"}]}}),
        b"I follow a script",
    ),
}


def measure(url: str, path: str, body: dict[str, Any] | None, expected: bytes) -> tuple[float, float]:
    """Milliseconds at the median, and at the 95th percentile."""
    connection, times = http.client.HTTPConnection(urlsplit(url).netloc), []
    connection.connect()
    connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for _ in range(REQUESTS):
        started = time.perf_counter()
        connection.request("POST" if body else "GET", path, body and json.dumps(body).encode(), HEADERS)
        reply = connection.getresponse().read()
        times.append((time.perf_counter() - started) * 1000)
        assert expected in reply, f"{path}: {reply[:300]!r}"
    connection.close()
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


def measure_all(studio: Studio) -> list[tuple[float, float]]:
    def grant(*arguments: str) -> str:
        return str(studio.json("mandate", *arguments, "--spend", "1000000", "--allow", "book-flights")["id"])

    mandate = grant("issue", "--to", "orchestrator")
    # Left to itself, the orchestrator would give the flights agent enough for one booking.
    grant("attenuate", mandate, "--to", "flights")
    serve = studio.command("agent", "serve", "orchestrator", "--port", "0", "--auth", "none", "--mandate", mandate)
    with server(serve, studio.env) as (_, ready):
        return [measure(ready["url"], *route) for route in ROUTES.values()]


def main() -> None:
    new, large = measure_all(Studio("travel")), measure_all(Studio("large"))
    print_row(f"A served agent (goal {GOAL_MS} ms), ms", ["new", "95th", "large", "95th"])
    for name, *times in zip(ROUTES, new, large, strict=True):
        print_row(f"  {name}", [f"{time:.1f}" for pair in times for time in pair], any(median > GOAL_MS for median, _ in times))


main()
