"""Launch to the first usable screen, beside an empty Tauri window of the same size and beside MCP Inspector.

Usage: startup.py [LAUNCHES]. Nothing is added to any program: the clock stops when a run of pixels of one colour appears
in Xvfb's framebuffer. That is our first screen's main button, the empty page's one box, or a card in the Inspector's
list of servers. The Inspector needs Node 22: put it on PATH, or name its binary in NODE.
"""

import mmap
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from common import REPOSITORY, Studio, installed_peer, memory_mib, on_loopback_alone, print_row

LAUNCHES = int(sys.argv[1]) if len(sys.argv) > 1 else 7
SETTLING_SECONDS = 1
WINDOW = os.environ.get("MANDATE_STUDIO_BIN", str(REPOSITORY / "target/release/mandate-studio"))
EMPTY = os.environ.get("EMPTY_WINDOW_BIN", str(REPOSITORY / "target/release/examples/empty-window"))
INSPECTOR_VERSION = "2.19.0"
INSPECTOR_CARD = "f7f8fa"
ACCENT = re.findall(r"#([0-9a-f]{6})", (REPOSITORY / "benches/empty-window/page/index.html").read_text())[0]
# The Studio draws directly where there is no GPU, so its peers are also measured in that mode.
DIRECTLY = {"WEBKIT_DISABLE_DMABUF_RENDERER": "1"}
# A program, what it is held against, and the most that it may take of that one's time and memory.
GOALS = [
    ("Studio", "empty window", 1.25, 1.25),
    ("Studio", "empty window, directly", 1.25, 1.25),
    ("Studio", "Inspector", 1 / 2, 2 / 3),
    ("Studio", "Inspector, directly", 1 / 2, 2 / 3),
    ("Studio, large project", "Studio", 1.05, 1.25),
]


@dataclass
class Program:
    command: Sequence[str]
    env: dict[str, str] = field(default_factory=dict)
    colour: str = ACCENT


def inspector() -> list[str]:
    """Its server, and then WebKit's own small browser on the address that the server prints."""
    programs = installed_peer("@modelcontextprotocol/inspector", INSPECTOR_VERSION, REPOSITORY / f"target/inspector-{INSPECTOR_VERSION}")
    browser = next(Path("/usr/lib").glob("*/webkit2gtk-4.1/MiniBrowser"))
    script = 'MCP_AUTO_OPEN_ENABLED=false "$1" | { exec "$2" "$(grep -m 1 -o "http://127.0.0.1[^ ]*")"; }'
    return on_loopback_alone(["sh", "-c", script, "sh", str(programs / "mcp-inspector"), str(browser)])


def family(pid: int) -> list[int]:
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def launch(program: Program, env: dict[str, str], screen: mmap.mmap) -> tuple[float, float]:
    """Milliseconds to the first screen, and then MiB of proportional memory in all its processes."""
    mark = (bytes.fromhex(program.colour)[::-1] + b"\xff") * 60
    while screen.find(mark) >= 0:
        time.sleep(0.05)
    started = time.perf_counter()
    with subprocess.Popen(program.command, env=env | program.env, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            while screen.find(mark) < 0:
                assert time.perf_counter() - started < 60, f"{program.command} showed no first screen"
                time.sleep(0.01)
            milliseconds = (time.perf_counter() - started) * 1000
            time.sleep(SETTLING_SECONDS)
            return milliseconds, sum(memory_mib(pid, "Pss") for pid in family(process.pid))
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def measure(programs: dict[str, Program]) -> list[dict[str, tuple[float, float]]]:
    with tempfile.TemporaryDirectory(dir=REPOSITORY / "target") as home:
        xvfb = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x820x24", "-fbdir", home, "-nolisten", "tcp", "-noreset"]
        with subprocess.Popen(xvfb, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as display:
            try:
                assert display.stdout
                env = {"PATH": os.environ["PATH"], "HOME": home, "DISPLAY": f":{display.stdout.readline().strip()}", "NO_AT_BRIDGE": "1"}
                with open(Path(home, "Xvfb_screen0"), "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as screen:
                    return [{name: launch(program, env, screen) for name, program in programs.items()} for _ in range(LAUNCHES + 1)]
            finally:
                display.terminate()


def main() -> None:
    large, peer = Studio("large"), inspector()
    programs = {
        "empty window": Program([EMPTY]),
        "empty window, directly": Program([EMPTY], DIRECTLY),
        "Inspector": Program(peer, {}, INSPECTOR_CARD),
        "Inspector, directly": Program(peer, DIRECTLY, INSPECTOR_CARD),
        "Studio": Program([WINDOW]),
        "Studio, large project": Program([WINDOW, str(large.project)], {"MANDATE_STUDIO_HOME": large.env["MANDATE_STUDIO_HOME"]}),
    }
    first, *rounds = measure(programs)
    medians = {name: [statistics.median(column) for column in zip(*(round[name] for round in rounds))] for name in programs}
    print_row("Start-up", ["ms", "MiB", "first, ms"])
    for name, figures in medians.items():
        print_row(f"  {name}", [f"{figure:.0f}" for figure in (*figures, first[name][0])])
    print_row("Ratios", ["time", "its goal", "memory", "its goal"])
    for name, other, *goals in GOALS:
        pairs = [(ours / theirs, goal) for ours, theirs, goal in zip(medians[name], medians[other], goals, strict=True)]
        print_row(f"  {name} / {other}", [f"{figure:.2f}" for pair in pairs for figure in pair], any(ratio > goal for ratio, goal in pairs))


main()
