"""Launch to the first usable screen, beside an empty Tauri window of the same size.

Nothing is added to either program: the clock stops when a run of accent-coloured pixels, our first screen's main
button or the empty page's one box, appears in Xvfb's framebuffer.
"""

import mmap
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from common import REPOSITORY, cpu_seconds, memory_mib

LAUNCHES = 7
EMPTY = REPOSITORY / "target/release/examples/empty-window"
# The Studio draws directly where there is no GPU, so the empty window is also measured in that mode.
PROGRAMS: dict[str, tuple[Path, dict[str, str]]] = {
    "empty window": (EMPTY, {}),
    "empty window, drawing directly": (EMPTY, {"WEBKIT_DISABLE_DMABUF_RENDERER": "1"}),
    "Mandate Studio": (REPOSITORY / "target/release/mandate-studio", {}),
}


def accent_run() -> bytes:
    page = (REPOSITORY / "benches/empty-window/page/index.html").read_text()
    red, green, blue = bytes.fromhex(re.findall(r"#([0-9a-f]{6})", page)[0])
    return bytes([blue, green, red, 255]) * 60


def family(pid: int) -> list[int]:
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def launch(program: Path, env: dict[str, str], screen: mmap.mmap) -> tuple[float, float, float]:
    """Seconds to the first screen, then MiB of proportional memory and CPU percent while idle."""
    accent = accent_run()
    while screen.find(accent) >= 0:
        time.sleep(0.05)
    started = time.perf_counter()
    with subprocess.Popen([program], env=env, stderr=subprocess.DEVNULL) as process:
        try:
            while screen.find(accent) < 0:
                assert time.perf_counter() - started < 30, f"{program.name} showed no first screen"
                time.sleep(0.01)
            seconds = time.perf_counter() - started
            time.sleep(2)
            members = family(process.pid)
            busy = sum(map(cpu_seconds, members))
            time.sleep(2)
            return seconds, sum(memory_mib(pid, "Pss") for pid in members), (sum(map(cpu_seconds, members)) - busy) / 2 * 100
        finally:
            process.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory(dir=REPOSITORY / "target") as home:
        xvfb = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x820x24", "-fbdir", home, "-nolisten", "tcp", "-noreset"]
        with subprocess.Popen(xvfb, stdout=subprocess.PIPE, text=True) as display:
            try:
                assert display.stdout
                env = {"PATH": os.environ["PATH"], "HOME": home, "DISPLAY": f":{display.stdout.readline().strip()}", "NO_AT_BRIDGE": "1"}
                with open(Path(home, "Xvfb_screen0"), "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as screen:
                    rounds = [
                        {name: launch(program, env | more, screen) for name, (program, more) in PROGRAMS.items()}
                        for _ in range(LAUNCHES + 1)
                    ]
            finally:
                display.terminate()
    medians = {name: [statistics.median(column) for column in zip(*(round[name] for round in rounds[1:]))] for name in PROGRAMS}
    for name, (seconds, memory, idle) in medians.items():
        empty_seconds, empty_memory, _ = medians["empty window"]
        print(
            f"start-up, {name}: {seconds * 1000:.0f} ms ({seconds / empty_seconds:.2f}x), {memory:.0f} MiB ({memory / empty_memory:.2f}x), "
            f"{idle:.1f}% CPU when idle; first launch ever {rounds[0][name][0] * 1000:.0f} ms"
        )


main()
