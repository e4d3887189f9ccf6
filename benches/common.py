"""What the benchmarks share: a throwaway Studio, and readings of a process."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
STUDIOCTL = os.environ.get("STUDIOCTL_BIN", str(REPOSITORY / "target/release/studioctl"))
LARGE = REPOSITORY / f"target/large-{os.environ.get('BENCH_SEED', '1')}"
# Nothing listens here. Left unset, the SDK would ask the public registry.
os.environ["AROHA_REGISTRY_URL"] = "http://127.0.0.1:9"


class Studio:
    """A data folder and a project of their own, on the same disk as the repository, so that fsync is real."""

    def __init__(self, template: str = "echo") -> None:
        """`template` is a starter, or "large". The large project is shared, and its data folder is copied."""
        self._folder = tempfile.TemporaryDirectory(dir=REPOSITORY / "target")
        self.root = Path(self._folder.name)
        self.project = (LARGE if template == "large" else self.root) / "project"
        self.env = {**os.environ, "MANDATE_STUDIO_HOME": str(self.root / "home"), "MANDATE_STUDIO_PASSPHRASE": "bench"}
        if template == "large":
            subprocess.run(["node", REPOSITORY / "tests/window/bench/large.mjs"], check=True, stdout=subprocess.DEVNULL)
            shutil.copytree(LARGE / "home", self.root / "home")
        else:
            self.json("init", "--template", template)

    def command(self, *arguments: str) -> list[str]:
        return [STUDIOCTL, "--project", str(self.project), "--json", *arguments]

    def json(self, *arguments: str) -> Any:
        return json.loads(subprocess.run(self.command(*arguments), env=self.env, check=True, stdout=subprocess.PIPE).stdout)


@contextmanager
def server(command: Sequence[str], env: dict[str, str] | None = None) -> Iterator[tuple[int, Any]]:
    """Yields the process id and the line of JSON that the server prints when it is ready."""
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield process.pid, json.loads(process.stdout.readline())
        finally:
            process.terminate()


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory_mib(pid: int, measure: str = "Rss") -> float:
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{measure}:")) / 1024


def timed(command: Sequence[str], env: dict[str, str]) -> tuple[float, float, bytes]:
    """Wall seconds, CPU seconds and output of a command."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(command, env=env, check=True, capture_output=True).stdout
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def installed_peer(package: str, version: str, folder: Path) -> Path:
    """Installs an npm package there if need be, and gives its programs' folder. The Node in NODE goes first on PATH."""
    node = shutil.which(os.environ.get("NODE", "node"))
    if not node or int(subprocess.check_output([node, "--version"], text=True)[1:].split(".")[0]) < 22:
        sys.exit(f"{package} needs Node 22 or later: put it on PATH, or name its binary in NODE")
    os.environ["PATH"] = f"{Path(node).parent}:{os.environ['PATH']}"
    if not (folder / "node_modules" / package).exists():
        subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--prefix", folder, f"{package}@{version}"], check=True)
    return folder / "node_modules/.bin"


def on_loopback_alone(command: Sequence[str]) -> list[str]:
    """The command, in a network of its own."""
    return ["unshare", "--map-root-user", "--net", "sh", "-c", 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', "sh", *command]


def print_row(name: str, cells: Sequence[str], is_missed: bool = False) -> None:
    print(f"{name:<44}{''.join(f'{cell:>14}' for cell in cells)}{'  MISSED' if is_missed else ''}", flush=True)
