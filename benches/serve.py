"""Signed runs against a served echo agent, beside the SDK's server."""

import asyncio
import json
import statistics
import sys
import time
import uuid
from urllib.parse import urlsplit

from common import REPOSITORY, Studio, cpu_seconds, memory_mib, server

import base58
from aroha.signing import sign_request
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
CONNECTIONS = 32
KEY = Ed25519PrivateKey.generate()
DID = "did:aroha:z" + base58.b58encode(KEY.public_key().public_bytes_raw()).decode()


def request(host: str) -> bytes:
    body = json.dumps({"message": f"Where is order {uuid.uuid4().hex[:8]}?"})
    signed = sign_request(did=DID, private_key=KEY, method="POST", path="/v1/run", body=body)
    headers = {"Host": host, "Content-Type": "application/json", "Content-Length": len(body), **signed}
    return ("POST /v1/run HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items()) + "\r\n" + body).encode()


async def send(host: str, requests: list[bytes]) -> None:
    reader, writer = await asyncio.open_connection(*host.split(":"))
    while requests:
        writer.write(requests.pop())
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        assert head.startswith(b"http/1.1 200") and b"Where is order" in body, body
    writer.close()


async def block(pid: int, url: str, count: int, connections: int) -> tuple[float, float]:
    """Milliseconds of the server's CPU for each run, and runs per second. Requests are signed beforehand."""
    host = urlsplit(url).netloc
    requests = [request(host) for _ in range(count)]
    cpu, started = cpu_seconds(pid), time.perf_counter()
    await asyncio.gather(*(send(host, requests) for _ in range(connections)))
    wall = time.perf_counter() - started
    await asyncio.sleep(0.3)  # Traces are written after the reply, and count too.
    return (cpu_seconds(pid) - cpu) / count * 1000, count / wall


def measure(name: str, pid: int, url: str, blocks: int, size: int, connections: int) -> float:
    asyncio.run(block(pid, url, 100, connections))
    costs, rates = zip(*(asyncio.run(block(pid, url, size, connections)) for _ in range(blocks)))
    print(
        f"serve, {name}, {connections} connections: CPU ms per run, by {size:,} runs: {' '.join(f'{cost:.3f}' for cost in costs)}; "
        f"{statistics.median(rates):,.0f} runs/s; {memory_mib(pid):.0f} MiB"
    )
    return float(min(costs) if name == "SDK" else statistics.median(costs))


def main() -> None:
    studio = Studio()
    studio.json("identity", "trust", DID)
    for connections, blocks in ((1, 2), (CONNECTIONS, 10)):
        with server([sys.executable, str(REPOSITORY / "tests/sdk/serve_agent.py")]) as (pid, ready):
            sdk_best = measure("SDK", pid, ready["url"], blocks, 1000, connections)
        with server(studio.command("agent", "serve", "echo", "--port", "0"), studio.env) as (pid, ready):
            ours = measure("ours", pid, ready["url"], blocks, RUNS // 10 if connections > 1 else 1000, connections)
        print(f"serve, {connections} connections: our median is {sdk_best / ours:.2f}x the SDK's best rate per CPU second")


main()
