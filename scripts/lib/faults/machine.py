"""One user's data folder and project, with an agent that pays $40 in each run."""

import json
import os
import sqlite3
import subprocess
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[3]
PRICE = 40


class Machine:
    def __init__(self, root: Path) -> None:
        self.root, self.data, self.project = root, root / "data", root / "project"
        (self.project / "agents").mkdir(parents=True)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root),
            "MANDATE_STUDIO_PASSPHRASE": "fault check",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={root}/no-bus",
        }

    def start(self, *arguments: str, under: Sequence[str] = ()) -> "subprocess.Popen[str]":
        command = [*under, os.environ["STUDIOCTL_BIN"], "--json", *arguments]
        env, pipe = {**self.env, "MANDATE_STUDIO_HOME": str(self.data)}, subprocess.PIPE
        return subprocess.Popen(
            command, env=env, cwd=self.project, text=True, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe
        )

    def attempt(self, *arguments: str, under: Sequence[str] = ()) -> tuple[int, str]:
        process = self.start(*arguments, under=under)
        output = process.communicate()[0]
        return process.returncode, output

    def run(self, *arguments: str, under: Sequence[str] = (), code: int = 0) -> Any:
        ended, output = self.attempt(*arguments, under=under)
        assert ended == code, (arguments, ended, output)
        return json.loads(output)

    def refuses(self, cause: str, *arguments: str, under: Sequence[str] = ()) -> None:
        message = self.run(*arguments, under=under, code=1)["error"]["message"]
        assert cause in message, (arguments, message)

    @contextmanager
    def serving(self, *arguments: str) -> Iterator[str]:
        with self.start("agent", "serve", *arguments, "--port", "0") as server:
            try:
                assert server.stdout
                yield json.loads(server.stdout.readline())["url"]
            finally:
                server.kill()

    def write(self, path: str, value: object) -> None:
        (self.project / path).write_text(json.dumps(value))

    def agent(self, name: str, **fields: object) -> None:
        manifest = {"arohaProtocolVersion": "1.0", "name": name, "provider": "scripted", **fields}
        self.write(f"agents/{name}.json", manifest)

    def hire_clerk(self, **studio: object) -> None:
        till = {"command": sys.executable, "args": ["-S", str(REPOSITORY / "tests/mcp/till.py")]}
        self.write("mcp.json", {"mcpServers": {"till": till}})
        price = {"argument": "amount", "unit": "dollars", "currency": "USD"}
        self.write("tools.json", {"tools": {"till/pay": {"price": price}}})
        script = [{"steps": [{"call": "till/pay", "with": {"amount": PRICE}}]}]
        self.agent("clerk", capabilities=[{"id": "mcp:till"}], studio={"script": script, **studio})
        self.run("trust")

    def issue(self, dollars: int, ttl: str = "1h") -> str:
        limits = ["--spend", str(dollars), "--allow", "till/pay", "--ttl", ttl]
        return str(self.run("mandate", "issue", "--to", "clerk", *limits)["id"])

    def paid(self) -> int:
        """In dollars, as the tool counts it."""
        log = self.project / "till.log"
        return PRICE * log.read_text().count('"tool": "pay"') if log.exists() else 0

    def counted(self, mandate: str) -> int:
        shown = self.run("mandate", "show", mandate)
        return int(shown["spentUsd"] + shown["heldUsd"])

    def sql(self, script: str) -> None:
        with closing(sqlite3.connect(self.data / "studio.db", timeout=30)) as database:
            database.executescript(script)

    def verified_audit(self) -> Any:
        with closing(sqlite3.connect(f"file:{self.data}/studio.db?mode=ro", uri=True)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        file = f"{uuid.uuid4()}.jsonl"
        self.run("audit", "export", file)
        return self.run("audit", "verify", file)
