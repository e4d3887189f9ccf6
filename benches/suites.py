"""`studioctl test` beside `promptfoo eval`: the same table of cases, against the same agent on loopback.

Usage: suites.py [CASES]. promptfoo needs Node 22: put it on PATH, or name its binary in NODE. promptfoo is installed
under target/, unless PROMPTFOO_HOME names a folder that has it. Everything after that runs with loopback alone.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from common import REPOSITORY, Studio, installed_peer, on_loopback_alone, server

CASES = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
ROUNDS = 3
CONCURRENCY = "8"
VERSION = "0.126.0"
HOME = Path(os.environ.get("PROMPTFOO_HOME", REPOSITORY / f"target/promptfoo-{VERSION}"))
PROMPTFOO = HOME / "node_modules/.bin/promptfoo"
ISOLATED = "BENCH_IS_ISOLATED"
MESSAGE = "Where is order {{order}}?"
ASSERTIONS = {"contains": "order {{order}}", "regex": "^Where is .+[?]$"}


def start_isolated() -> None:
    installed_peer("promptfoo", VERSION, HOME)
    os.environ[ISOLATED] = "1"
    os.execvp("unshare", on_loopback_alone([sys.executable, *sys.argv]))


def write_table(studio: Studio, cases: int) -> None:
    with (studio.project / "tests/orders.csv").open("w") as table:
        table.write("order\n")
        table.writelines(f"A{number:05}\n" for number in range(cases))


def measure(name: str, command: Sequence[str], env: dict[str, str], folder: Path, cases: int) -> tuple[float, float]:
    """Median seconds and peak MiB, after a round that makes the database and warms the disk cache."""
    walls, cpus, peaks, log = [], [], [], folder / "output.txt"
    for _ in range(ROUNDS + 1):
        with log.open("w") as output:
            started = time.perf_counter()
            process = subprocess.Popen(command, env=env, cwd=folder, stdin=subprocess.DEVNULL, stdout=output)
            _, status, usage = os.wait4(process.pid, 0)
            walls.append(time.perf_counter() - started)
        cpus.append(usage.ru_utime + usage.ru_stime)
        peaks.append(usage.ru_maxrss / 1024)
        passed = re.search(r"([\d,]+) passed", log.read_text())
        assert status == 0 and passed and int(passed[1].replace(",", "")) == cases, log.read_text()[-2000:]
    wall, cpu, peak = (statistics.median(readings[1:]) for readings in (walls, cpus, peaks))
    print(f"suites, {name}, {cases:,} cases: {wall:.2f} s, {cpu:.2f} s of CPU, {peak:.0f} MiB at its peak", flush=True)
    return wall, peak


def ours(studio: Studio, url: str, cases: int) -> tuple[float, float]:
    write_table(studio, cases)
    case = {"table": "orders.csv", "say": MESSAGE, "expect": [{kind: value} for kind, value in ASSERTIONS.items()]}
    (studio.project / "tests/orders.yaml").write_text(json.dumps({"agent": url, "cases": [case]}))
    command = [part for part in studio.command("test", "orders", "--concurrency", CONCURRENCY) if part != "--json"]
    return measure("ours", command, studio.env, studio.root, cases)


def theirs(studio: Studio, url: str, cases: int) -> tuple[float, float]:
    write_table(studio, cases)
    request = {"url": f"{url}/v1/run", "method": "POST", "headers": {"Content-Type": "application/json"}}
    config = {
        "prompts": [MESSAGE],
        "providers": [{"id": "http", "config": {**request, "body": {"message": "{{prompt}}"}, "transformResponse": "json.message"}}],
        "defaultTest": {"assert": [{"type": kind, "value": value} for kind, value in ASSERTIONS.items()]},
        "tests": "file://project/tests/orders.csv",
    }
    (studio.root / "promptfooconfig.json").write_text(json.dumps(config))
    switched_off = {f"PROMPTFOO_DISABLE_{what}": "1" for what in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}
    env = {**os.environ, **switched_off, "PROMPTFOO_CONFIG_DIR": str(studio.root / "promptfoo"), "NO_COLOR": "1"}
    flags = ["--no-cache", "--no-table", "--no-progress-bar", "--max-concurrency", CONCURRENCY]
    return measure("promptfoo", [str(PROMPTFOO), "eval", "--config", "promptfooconfig.json", *flags], env, studio.root, cases)


def main() -> None:
    studio, agent = Studio(), Studio()
    (studio.project / "tests").mkdir(exist_ok=True)
    with server(agent.command("agent", "serve", "echo", "--port", "0", "--auth", "none"), agent.env) as (_, ready):
        wall, peak = ours(studio, ready["url"], CASES)
        their_wall, their_peak = theirs(studio, ready["url"], CASES)
        print(f"suites, {CASES:,} cases: {their_wall / wall:.1f}x as fast as promptfoo, in 1/{their_peak / peak:.1f} of its memory")
        larger_wall, larger_peak = ours(studio, ready["url"], CASES * 10)
        print(f"suites, ten times the cases: {larger_wall / wall:.1f}x the time and {larger_peak / peak:.1f}x the memory")


main() if ISOLATED in os.environ else start_isolated()
