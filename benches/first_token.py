"""What the Studio adds to a model's first token: a served agent on a mock model, beside that model called directly."""

import http.client
import json
import socket
import statistics
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from common import Studio, server

CALLS = 200


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        chunks = [{"delta": {"content": "first"}}, {"delta": {}, "finish_reason": "stop"}]
        events = [f"data: {json.dumps({'choices': [{'index': 0, **chunk}]})}\n\n".encode() for chunk in chunks]
        events.append(b"data: [DONE]\n\n")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(sum(map(len, events))))
        self.end_headers()
        self.wfile.write(events[0])
        time.sleep(0.02)  # So that a first token which waited for the rest would show.
        self.wfile.write(b"".join(events[1:]))

    def log_message(self, *_: Any) -> None:
        pass


def first_token_ms(url: str, path: str) -> list[float]:
    connection, times = http.client.HTTPConnection(urlsplit(url).netloc), []
    connection.connect()
    connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for _ in range(CALLS):
        started = time.perf_counter()
        connection.request("POST", path, json.dumps({"message": "hi", "stream": True}).encode(), {"Content-Type": "application/json"})
        response = connection.getresponse()
        next(line for line in response if b"first" in line)
        times.append((time.perf_counter() - started) * 1000)
        response.read()
        time.sleep(0.01)
    return times


def main() -> None:
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    model_url, studio = f"http://127.0.0.1:{model.server_port}", Studio("travel")
    manifest = {"arohaProtocolVersion": "1.0", "name": "Chat", "provider": "openai", "model": "mock", "memory": {"type": "session"}}
    (studio.project / "agents/chat.json").write_text(json.dumps({**manifest, "capabilities": [{"id": "mcp:travel"}]}))
    env = {**studio.env, "OPENAI_BASE_URL": f"{model_url}/v1", "OPENAI_API_KEY": "mock"}
    with server(studio.command("agent", "serve", "chat", "--port", "0", "--auth", "none"), env) as (_, ready):
        direct, served = first_token_ms(model_url, "/v1/chat/completions"), first_token_ms(ready["url"], "/v1/run")
    median = statistics.median(served) - statistics.median(direct)
    slow = statistics.quantiles(served, n=20)[-1] - statistics.median(direct)
    print(f"first token: the Studio adds {median:.2f} ms at the median and {slow:.2f} ms at the 95th percentile")


main()
