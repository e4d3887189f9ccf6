"""Engine CPU for a three-step saga, beside the SDK's engine lent a connection pool; then 10,000 waiting sagas.

Usage: sagas.py [SAGAS [WAITING]]. Both engines use three providers on the SDK's server, whose CPU is not counted.
Ours also writes each intent to disk, keeps a ledger and verifies every reply. The SDK's does none of that.
"""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from common import REPOSITORY, Studio, cpu_seconds, memory_mib, server, timed

import httpx
from aroha.identity import to_multibase
from aroha.orchestrator import SagaEngine, SagaStep
from aroha.transport import ArohaClient
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

SAGAS = int(sys.argv[1]) if len(sys.argv) > 1 else 500
WAITING = int(sys.argv[2]) if len(sys.argv) > 2 else 10_000
ROUNDS = 3
IDLE_SECONDS = 5
KEY = Ed25519PrivateKey.generate()
DID = f"did:aroha:{to_multibase(KEY.public_key().public_bytes_raw())}"

Step = dict[str, Any]


class PooledClient(ArohaClient):
    def __init__(self, pool: httpx.AsyncClient) -> None:
        super().__init__()
        self.pool = pool

    async def send(self, endpoint: str, envelope: Any, timeout: float | None = None) -> Any:
        return (await self.pool.post(endpoint, json=envelope)).raise_for_status().json()


async def sdk_cost(steps: list[Step], concurrency: int) -> float:
    """Milliseconds of CPU for each saga."""
    left = list(range(SAGAS))

    async def work() -> None:
        # One pool for each worker is the SDK's best case: a shared one costs more the more connections it has.
        async with httpx.AsyncClient(timeout=60, verify=False, trust_env=False) as pool:
            engine = SagaEngine(PooledClient(pool), DID, KEY)
            while left:
                left.pop()
                plan = [SagaStep(it["did"], f"{it['agent']}/aroha/v1", it["capability"], it["params"]) for it in steps]
                assert (await engine.execute(plan)).success

    before = time.process_time()
    await asyncio.gather(*(work() for _ in range(concurrency)))
    return (time.process_time() - before) / SAGAS * 1000


def our_cost(studio: Studio, run: list[str], concurrency: int) -> float:
    """Milliseconds of CPU for each saga, less that of a process which unlocks the vault and runs one."""

    def cpu_for(count: int) -> float:
        _, cpu, output = timed(studio.command(*run, "--repeat", str(count), "--concurrency", str(concurrency)), studio.env)
        assert json.loads(output)["committed"] == count
        return cpu

    return (cpu_for(SAGAS + 1) - cpu_for(1)) / SAGAS * 1000


def measure_waiting(studio: Studio, run: list[str]) -> None:
    parking = studio.command(*run, "--repeat", str(WAITING), "--concurrency", "32")
    with subprocess.Popen(parking, env=studio.env, stdout=subprocess.PIPE) as process:
        # The first second is left out: deriving the vault's key takes memory that is then given back.
        readings, started = [0.0], time.perf_counter()
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/statm").read_text().split()
            readings += [int(status[1]) / 256] if time.perf_counter() - started > 1 else []
            time.sleep(0.2)
        assert process.stdout and json.load(process.stdout)["waiting"] == WAITING
    print(f"sagas, the process that started {WAITING:,} which now wait: at most {max(readings):.0f} MiB; it has exited")

    with subprocess.Popen(studio.command(*run, "--wait"), env=studio.env, stdout=subprocess.DEVNULL) as process:
        try:
            while studio.json("approvals", "count")["waiting"] <= WAITING:
                assert process.poll() is None
                time.sleep(0.2)
            before = cpu_seconds(process.pid)
            time.sleep(IDLE_SECONDS)
            busy = (cpu_seconds(process.pid) - before) / IDLE_SECONDS * 100
            print(f"sagas, `saga run --wait` beside them: {busy:.1f}% CPU, {memory_mib(process.pid):.0f} MiB")
        finally:
            process.terminate()


@contextmanager
def providers() -> Iterator[list[Step]]:
    """New ones for each measurement, since the SDK's server slows down with every message that it has seen."""
    with server([sys.executable, str(REPOSITORY / "tests/sdk/saga_providers.py")]) as (_, ready):
        yield [
            {"name": name, "agent": f"{ready['url']}/{number}", "did": did, "capability": name, "params": {"to": "AKL"}, "amountUsd": 100}
            for number, (name, did) in enumerate(zip(("flight", "hotel", "car"), ready["dids"].split(), strict=True))
        ]


def main() -> None:
    studio = Studio()
    studio.json("identity", "new", "planner")
    mandate = studio.json("mandate", "issue", "--to", "planner", "--spend", "100000000", "--ttl", "1d")["id"]

    def command_for(name: str, saga: dict[str, Any]) -> list[str]:
        (studio.project / f"{name}.yaml").write_text(json.dumps(saga))
        return ["saga", "run", f"{name}.yaml", "--mandate", mandate]

    def one_round(concurrency: int) -> tuple[float, float]:
        with providers() as steps:
            theirs = asyncio.run(sdk_cost(steps, concurrency))
        with providers() as steps:
            return theirs, our_cost(studio, command_for("trip", {"steps": steps}), concurrency)

    for concurrency in (1, 32):
        rounds = [one_round(concurrency) for _ in range(ROUNDS)]
        theirs, ours = (statistics.median(costs) for costs in zip(*rounds, strict=True))
        print(f"sagas, {concurrency} at once: CPU ms per saga: SDK {theirs:.2f}, ours {ours:.2f}; {theirs / ours:.2f}x less")
    with providers() as steps:
        gated = {"approval": {"timeout": "12h"}, "steps": [{**steps[0], "approval": True}, *steps[1:]]}
        measure_waiting(studio, command_for("gated", gated))


main()
