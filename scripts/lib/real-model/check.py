"""Usage: check.py STUDIOCTL LLAMA_SERVER [ITS ARGUMENTS...]

The model is too small to reason, so this checks the protocol and the guard, and only prints what the model says.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

TOOL = "weather/get_weather"
JOURNEY = Path(__file__).resolve().parents[3] / "tests/window/first-agent.test.mjs"
QUESTION = "What is the weather in Paris?"


class Project:
    """A project and a data folder that last for one check, with both providers pointed at `model_url`."""

    def __init__(self, studioctl: str, folder: Path, model_url: str) -> None:
        self.studioctl, self.folder = studioctl, folder / "project"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "MANDATE_STUDIO_HOME": str(folder / "data"),
            "MANDATE_STUDIO_PASSPHRASE": "for this check only",
            "OPENAI_BASE_URL": f"{model_url}/v1",
            "ANTHROPIC_BASE_URL": model_url,
        }

    def write(self, name: str, content: dict[str, Any]) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(json.dumps(content))

    def run(self, *arguments: str) -> Any:
        command = [self.studioctl, "--json", "--project", str(self.folder), *arguments]
        ended = subprocess.run(command, env=self.environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        expect(ended.returncode == 0, f"studioctl {' '.join(arguments)} failed: {ended.stdout}{ended.stderr}")
        return json.loads(ended.stdout)

    def tool_calls(self) -> list[str]:
        calls = self.folder / "calls"
        return calls.read_text().splitlines() if calls.exists() else []


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {otherwise}")


def check(project: Project, provider: str) -> None:
    settings = {"temperature": 0, "maxTokens": 200, "parallelToolCalls": False}
    agent = {"arohaProtocolVersion": "1.0", "provider": provider, "model": "local", "studio": settings}
    server = {"command": sys.executable, "args": [str(Path(__file__).resolve().with_name("weather_server.py"))]}
    project.write("agents/chat.json", agent | {"name": "Chat"})
    project.write("agents/weather.json", agent | {"name": "Weather", "capabilities": [{"id": "mcp:weather"}]})
    project.write("mcp.json", {"mcpServers": {"weather": server}})
    project.write("tools.json", {"tools": {TOOL: {"price": {"usd": 1}}}})
    project.run("trust")

    chat = project.run("run", "chat", "What is the capital of France?")
    expect(chat["message"].strip() and all(chat["usage"].values()), f"a reply with text and usage, but got {chat}")
    print(f"{provider} chat: {chat['message']!r} {chat['usage']}")

    mandate = project.run("mandate", "issue", "--to", "weather", "--spend", "1", "--allow", TOOL)["id"]
    paid = project.run("run", "weather", QUESTION, "--mandate", mandate)
    expect(len(project.tool_calls()) == 1 and paid["spentUsd"] == 1, f"one call for $1, but got {paid}")
    print(f"{provider} allowed: {TOOL}({project.tool_calls()[0]!r}) for $1, then {paid['message']!r}")

    again = project.run("run", "weather", QUESTION, "--mandate", mandate)
    events = project.run("runs", "show", again["runId"])["events"]
    denials = [event["reason"] for event in events if event.get("decision") == "deny"]
    expect(denials and len(project.tool_calls()) == 1, f"a second call denied before it ran, but got {again}")
    print(f"{provider} denied: {denials[0]}")


def is_ready(port: int) -> bool:
    with suppress(OSError):
        connection = HTTPConnection("127.0.0.1", port, timeout=10)
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


@contextmanager
def model_server(command: list[str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--host", "127.0.0.1", "--port", str(port), "--jinja", "--ctx-size", "4096", "--parallel", "1"]
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen([*command, *options], stdout=log, stderr=log) as server:
        try:
            while not is_ready(port):
                if server.poll() is not None:
                    log.seek(0)
                    sys.exit(f"{log.read()}\nllama-server ended before it was ready")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def main(studioctl: str, *llama_server: str) -> None:
    for program in (studioctl, llama_server[0]):
        expect(shutil.which(program), f"there is no program {program}")
    with model_server(list(llama_server)) as url:
        for provider in ("openai", "anthropic"):
            with tempfile.TemporaryDirectory() as folder:
                check(Project(studioctl, Path(folder), url), provider)
        journey = subprocess.run(["node", "--test", JOURNEY], env=os.environ | {"MODEL_URL": f"{url}/v1"})
        expect(journey.returncode == 0, "the first agent could not be built in the window")
    print("Passed over both APIs, and in the window.")


main(*sys.argv[1:])
