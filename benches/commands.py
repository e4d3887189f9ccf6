"""Whole `studioctl` commands, start-up included, on a new project and on the large one.

Usage: commands.py [WORD]. With a word, only the commands that have it are timed.
"""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterable

from common import STUDIOCTL, Studio, print_row, timed

GOAL_MS = 50
WORD = sys.argv[1] if len(sys.argv) > 1 else ""

# A word in capitals stands for what `subjects` gives. These print text, as they do for a person, unless they say --json.
READING = """
--help
agent list
agent list --json
agent check flights
agent templates
identity list
identity resolve flights
identity document flights
identity export flights --public
mandate list
mandate list --json --limit 100
mandate show MANDATE
mandate verify MANDATE
mandate inspect MANDATE
mandate can MANDATE --action book-flights --amount 180
mandate worst-case MANDATE
mandate worst-case --agent orchestrator
mcp list
mcp show travel
mcp skills
runs list
runs show RUN
runs search Auckland
runs search w
runs search absent
runs least-privilege RUN
saga list
saga show SAGA
saga check holiday
saga rehearse holiday --mandate TRIP
approvals count
approvals list
approvals list --json --limit 100
ledger show
ledger statement
ledger receipt PAYMENT
audit list
hub search flights
hub reputation hotel
hub registry list
"""
# Each takes as long as its output is large.
EVERYTHING = """
mandate list --json
approvals list --json
"""
# Most of these unlock the passphrase vault, which is slow on purpose.
WRITING = """
mandate issue --template trip
mandate attenuate MANDATE --to flights --spend 50
run flights Search
mcp call forecasts/get_forecast {"city":"Auckland"}
saga resume
test bookings
hijack orchestrator --mandate trip
trust
demo
"""


def subjects(studio: Studio) -> dict[str, str]:
    """A mandate, a run that paid under it, and a saga that waits."""
    mandate, trip = (studio.json("mandate", "issue", "--template", name)["id"] for name in ("trip", "whole-trip"))
    studio.json("run", "orchestrator", "Book a flight to Auckland", "--mandate", mandate)
    payment = studio.json("ledger", "show")["recent"][0]
    waiting = subprocess.run(studio.command("saga", "run", "holiday", "--mandate", trip), env=studio.env, stdout=subprocess.PIPE)
    return {"MANDATE": mandate, "TRIP": trip, "RUN": payment["runId"], "PAYMENT": payment["id"], "SAGA": json.loads(waiting.stdout)["id"]}


def measure(studio: Studio, words: Iterable[str], rounds: int) -> tuple[float, float]:
    """Median milliseconds on the clock, and of CPU."""
    command = [STUDIOCTL, "--project", str(studio.project), *words]
    walls, cpus, _ = zip(*(timed(command, studio.env) for _ in range(rounds)))
    return statistics.median(walls) * 1000, statistics.median(cpus) * 1000


def main() -> None:
    # No SDK runs here, and without this `studioctl` uses its built-in hub.
    del os.environ["AROHA_REGISTRY_URL"]
    scenes = [(studio, subjects(studio)) for studio in (Studio("travel"), Studio("large"))]
    tables = [
        (f"Reading (goal {GOAL_MS} ms)", READING, 7, True),
        ("Reading everything (the same goal)", EVERYTHING, 3, True),
        ("Writing, signing or running", WRITING, 3, False),
    ]
    for title, lines, rounds, has_goal in tables:
        print_row(f"{title}, ms", ["new", "its CPU", "large", "its CPU"])
        for line in filter(lambda line: WORD in line, lines.strip().splitlines()):
            try:
                times = [measure(studio, [ids.get(word, word) for word in line.split()], rounds) for studio, ids in scenes]
            except subprocess.CalledProcessError as error:
                print_row(f"  {line[:42]}", ["failed:", error.stderr.decode().strip()[:200]], True)
                continue
            is_missed = has_goal and any(wall > GOAL_MS for wall, _ in times)
            print_row(f"  {line[:42]}", [f"{time:.1f}" for pair in times for time in pair], is_missed)


main()
