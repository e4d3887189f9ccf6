"""`kill -9` at each point where a command waits for the disk, and commands that start together."""

import itertools
import shutil
from collections.abc import Iterator

from machine import PRICE, REPOSITORY, Machine


def at_each_flush(machine: Machine, *arguments: str) -> Iterator[int]:
    """Kills the command at its first flush, then at its second, until it gets through. Flushes count by thread."""
    for flush in itertools.count(1):
        inject = f"inject=fsync,fdatasync:signal=KILL:when={flush}"
        strace = ["strace", "-f", "-o", "/dev/null", "-e", "trace=fsync,fdatasync", "-e", inject]
        code, output = machine.attempt(*arguments, under=strace)
        assert code in (0, -9) and (code or flush > 1), (code, output)
        yield flush
        if code == 0:
            return


def killed_in_a_run(machine: Machine) -> str:
    machine.hire_clerk()
    mandate = machine.issue(50 * PRICE)
    for tries in at_each_flush(machine, "run", "clerk", "go", "--mandate", mandate):
        assert machine.paid() <= machine.counted(mandate)
        assert all(run["status"] != "running" for run in machine.run("runs", "list"))
    machine.verified_audit()
    return f"{tries} tries; ${machine.paid()} paid, ${machine.counted(mandate)} spent or held"


def killed_in_a_rotation(machine: Machine) -> str:
    machine.agent("echo")
    machine.run("identity", "new", "ada", "--human", "--rotatable")
    for tries in at_each_flush(machine, "identity", "rotate", "ada", "--yes"):
        chain = machine.run("mandate", "issue", "--as", "ada", "--to", "echo", "--spend", "1")["chain"]
        assert machine.run("mandate", "verify", chain)["trusted"]
    return f"{tries} tries; the identity signed after each"


def killed_in_a_save(machine: Machine) -> str:
    save = ("mcp", "add", "more.json", "--yes")
    machine.write("more.json", {"mcpServers": {"added": {"command": "true"}}})
    machine.write("mcp.json", {"mcpServers": {"kept": {"command": "true"}}})
    file = machine.project / "mcp.json"
    before, versions = file.read_text(), set()
    for tries in at_each_flush(machine, *save):
        versions.add(file.read_text())
        file.write_text(before)
    machine.run(*save)
    assert versions <= {before, file.read_text()}
    return f"{tries} tries; the file was always the old or the new"


def killed_in_a_migration(machine: Machine) -> str:
    counts, current = [], f"schema-{len(list((REPOSITORY / 'crates/store/migrations').iterdir()))}"
    earlier = [folder for folder in (REPOSITORY / "crates/cli/tests/fixtures").iterdir() if folder.name != current]
    for release in (None, *sorted(earlier)):

        def reset() -> None:
            shutil.rmtree(machine.data, ignore_errors=True)
            if release:
                shutil.copytree(release, machine.data)

        reset()
        expected = machine.run("audit", "list")
        reset()
        for tries in at_each_flush(machine, "audit", "list"):
            assert machine.run("audit", "list") == expected
            reset()
        counts.append(f"{tries} tries on {release.name if release else 'a new folder'}")
    return ", ".join(counts)


def killed_in_pruning(machine: Machine) -> str:
    release = REPOSITORY / "crates/cli/tests/fixtures/schema-10"
    prune = ("runs", "prune", "--older-than", "0s", "--all-projects", "--yes")
    machine.env["MANDATE_STUDIO_PASSPHRASE"] = "correct horse battery staple"
    shutil.copytree(release, machine.data)
    audit = machine.verified_audit()
    shutil.copytree(machine.data, machine.root / "migrated")
    for tries in at_each_flush(machine, *prune):
        assert machine.run(*prune)["kept"] == 2 and machine.verified_audit() == audit
        shutil.rmtree(machine.data)
        shutil.copytree(machine.root / "migrated", machine.data)
    return f"{tries} tries"


def first_launches_together(machine: Machine) -> str:
    for _ in range(25):
        shutil.rmtree(machine.data, ignore_errors=True)
        for process in [machine.start("runs", "list") for _ in range(8)]:
            assert (said := process.communicate()) == ("[]\n", ""), said
    return "25 new folders, 8 processes on each"


SCENARIOS = (
    killed_in_a_run,
    killed_in_a_rotation,
    killed_in_a_save,
    killed_in_a_migration,
    killed_in_pruning,
    first_launches_together,
)
