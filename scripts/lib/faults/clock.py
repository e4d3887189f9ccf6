"""The clock of single processes, moved with libfaketime."""

import glob
import json
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

from machine import PRICE, Machine

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Clock:
    """Every process that the machine starts from now on follows it, those that are running included."""

    def __init__(self, machine: Machine) -> None:
        self.file = machine.root / "clock"
        self.set("+0")
        machine.env |= {
            "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
            "FAKETIME_TIMESTAMP_FILE": str(self.file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }

    def set(self, offset: str) -> None:
        self.file.with_suffix(".next").write_text(offset)
        self.file.with_suffix(".next").replace(self.file)


def expired_mandate_returns(machine: Machine) -> str:
    clock = Clock(machine)
    machine.hire_clerk()
    brief, lasting = machine.issue(PRICE), machine.issue(PRICE, "5h")
    clock.set("+2h")
    machine.refuses("expired", "run", "clerk", "go", "--mandate", brief)
    clock.set("+0")
    machine.refuses("revoked", "run", "clerk", "go", "--mandate", brief)
    machine.run("run", "clerk", "go", "--mandate", lasting)
    assert machine.paid() == PRICE
    return "it stayed ended, and one that had not expired worked"


def clock_was_years_ahead(machine: Machine) -> str:
    clock = Clock(machine)
    machine.hire_clerk(policy={"till/pay": {"perMinute": 2}})
    machine.run("identity", "new", "ada", "--rotatable")
    for offset in ("+10y", "+0"):
        clock.set(offset)
        machine.run("run", "clerk", "go", "--mandate", machine.issue(PRICE))
        machine.run("identity", "rotate", "ada", "--yes")
    clock.set("+70")
    mandate = machine.issue(5 * PRICE)
    ids = [machine.run("run", "clerk", "go", "--mandate", mandate)["runId"] for _ in range(3)]
    assert machine.paid() == 4 * PRICE, "the rate limit holds, and is over after its minute"
    assert [run["id"] for run in machine.run("runs", "list", "--limit", "3")] == ids[::-1]
    machine.verified_audit()
    return "new mandates, rotations, rate limits and the order of runs were all right afterwards"


def lapsed_approval_returns(machine: Machine) -> str:
    clock = Clock(machine)
    machine.run("init", "--template", "travel")
    actions = [f"--allow={action}" for action in ("book-flights", "book-hotel", "get-forecast", "add-event")]
    mandate = machine.run("mandate", "issue", "--to", "personal", "--spend", "1000", "--ttl", "5h", *actions)["id"]
    machine.run("saga", "run", "holiday", "--mandate", mandate, code=3)
    question = machine.run("approvals", "list")[0]["id"]
    for offset in ("+1h", "+0"):
        clock.set(offset)
        machine.refuses("lapsed", "approvals", "approve", question)
    machine.attempt("saga", "resume")
    assert machine.counted(mandate) == 0
    return "it stayed lapsed, and its saga rolled back"


def signed_request(machine: Machine) -> tuple[dict[str, str], bytes]:
    """As an eavesdropper would have it."""
    heard = []

    class Listener(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
            heard.append((headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_error(400)

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Listener) as listener:
        threading.Thread(target=listener.serve_forever).start()
        machine.attempt("run", f"http://127.0.0.1:{listener.server_port}", "once", "--auth", "aroha-sig")
        listener.shutdown()
    return heard[0]


def swept_nonce_returns(machine: Machine) -> str:
    clock = Clock(machine)
    machine.agent("echo")
    headers, body = signed_request(machine)

    def send(url: str) -> int:
        try:
            return int(DIRECT.open(urllib.request.Request(f"{url}/v1/run", body, headers)).status)
        except urllib.error.HTTPError as refusal:
            assert "Replayed" in json.dumps(json.load(refusal))
            return refusal.code

    with machine.serving("echo") as url:
        assert send(url) == 200
        clock.set("+10m")
        machine.run("run", url, "sweeps the first nonce away")
        clock.set("+0")
        assert send(url) == 401
    with machine.serving("echo") as url:
        assert send(url) == 401
        clock.set("+2m")
        machine.run("run", url, "a new request")
    return "its replay was refused, before and after a restart"


SCENARIOS = (expired_mandate_returns, clock_was_years_ahead, lapsed_approval_returns, swept_nonce_returns)
