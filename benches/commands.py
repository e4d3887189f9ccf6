"""Whole `studioctl` commands on the travel example, start-up included."""

import statistics

from common import STUDIOCTL, Studio, timed


def main() -> None:
    studio = Studio("travel")
    mandate = studio.json("mandate", "issue", "--template", "trip")["id"]
    commands = {
        "--help": [STUDIOCTL, "--help"],
        "mandate verify": studio.command("mandate", "verify", mandate),
        "mandate can": studio.command("mandate", "can", mandate, "--action", "book-flights", "--amount", "180"),
        "mandate worst-case": studio.command("mandate", "worst-case", mandate),
        "mandate list": studio.command("mandate", "list"),
        "agent check": studio.command("agent", "check", "flights"),
        "run (unlocks the vault)": studio.command("run", "flights", "What is there?"),
        "demo": studio.command("demo"),
    }
    for name, command in commands.items():
        print(f"studioctl {name}: {statistics.median(timed(command, studio.env)[0] for _ in range(15)) * 1000:.1f} ms")


main()
