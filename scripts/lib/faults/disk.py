"""A disk that fills up, and making room on it."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from machine import PRICE, Machine


@contextmanager
def small_disk(machine: Machine) -> Iterator[None]:
    """Puts the data folder on 8 MiB of memory."""
    disk = machine.root / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)
    machine.data = disk / "data"
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def filled(machine: Machine, spare_kib: int = 0) -> Iterator[None]:
    filler, disk = machine.data.parent / "filler", os.statvfs(machine.data.parent)
    filler.write_bytes(b"x" * (disk.f_bavail * disk.f_frsize - spare_kib * 1024))
    yield
    filler.unlink()


def disk_fills_in_a_run(machine: Machine) -> str:
    with small_disk(machine):
        machine.hire_clerk()
        mandate, spares = machine.issue(5 * PRICE), range(0, 200, 8)
        for spare in spares:
            with filled(machine, spare):
                code, output = machine.attempt("run", "clerk", "go", "--mandate", mandate)
                assert code == 0 or "free some space" in output or "has room" in output, output
            assert machine.paid() <= machine.counted(mandate) <= 5 * PRICE
        machine.verified_audit()
        return f"{len(spares)} tries; ${machine.paid()} paid, ${machine.counted(mandate)} spent or held"


def disk_is_full(machine: Machine) -> str:
    with small_disk(machine):
        with filled(machine):
            machine.refuses("free some space", "runs", "list")
        machine.hire_clerk()
        machine.run("identity", "new", "ada", "--rotatable")
        mandate = machine.issue(PRICE)
        vault, identities = (machine.data / "vault").read_bytes(), machine.run("identity", "list")
        with filled(machine):
            machine.refuses("free some space", "run", "clerk", "go", "--mandate", mandate)
            machine.refuses("free some space", "mandate", "revoke", mandate)
            machine.refuses("No space left", "identity", "rotate", "ada", "--yes")
            assert machine.run("identity", "list") == identities and (machine.data / "vault").read_bytes() == vault
        machine.run("identity", "rotate", "ada", "--yes")
        machine.run("run", "clerk", "go", "--mandate", mandate)
        return "writes were refused, reads worked, and all worked once there was room"


def disk_fills_under_a_server(machine: Machine) -> str:
    with small_disk(machine):
        machine.agent("echo")
        with machine.serving("echo", "--auth", "none") as url:
            caller = Machine(machine.root / "caller")
            caller.run("run", url, "before")
            time.sleep(1)
            with filled(machine):
                caller.attempt("run", url, "during")
                time.sleep(1.5)
            caller.run("run", url, "after")
            time.sleep(2)
            runs = {run["message"]: run["status"] for run in machine.run("runs", "list")}
        assert list(runs) == ["after", "during", "before"] and "running" not in runs.values(), runs
        return f"every trace was stored: {runs}"


def pruning_under_load(machine: Machine) -> str:
    machine.hire_clerk()
    mandate = machine.issue(10_000 * PRICE)
    machine.run("run", "clerk", "go", "--mandate", mandate)
    machine.sql("""
        WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 20000)
        INSERT INTO runs (id, project, agent, caller, session_id, summary)
        SELECT '00-old-' || n, project, agent, caller, 'old-' || n,
               json_set(summary, '$.endedAt', '2001-01-01T00:00:00.000Z')
        FROM copies, runs WHERE seq = 1;
        INSERT INTO run_events SELECT id, events FROM runs, run_events WHERE seq > 1;
    """)
    size, waits, began = (machine.data / "studio.db").stat().st_size, [], time.monotonic()
    pruning = machine.start("runs", "prune", "--older-than", "30d", "--yes")
    while pruning.poll() is None:
        asked = time.monotonic()
        machine.sql("BEGIN IMMEDIATE; REPLACE INTO settings VALUES ('probe', random()); COMMIT")
        waits.append(time.monotonic() - asked)
        time.sleep(0.1)
    said, took = pruning.communicate(), time.monotonic() - began
    assert '"runs":20000' in said[0], said
    left = (machine.data / "studio.db").stat().st_size
    assert left < size / 10 and machine.counted(mandate) == PRICE, (size, left, said)
    sizes = f"{size / 1e6:.0f} to {left / 1e6:.0f} MB"
    return f"20,000 runs in {took:.0f} s, {sizes}; a writer waited {max(waits):.2f} s at most"


SCENARIOS = (disk_fills_in_a_run, disk_is_full, disk_fills_under_a_server, pruning_under_load)
