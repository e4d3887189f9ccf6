"""Serves an ASGI app on a free loopback port, for the scripts beside this one."""

import json
import socket
from typing import Any

import uvicorn


def serve(app: Any, **ready: str) -> None:
    """Prints one JSON line with `url` and the members of `ready`, then serves until it is ended."""
    listener = socket.create_server(("127.0.0.1", 0))
    print(json.dumps({"url": f"http://127.0.0.1:{listener.getsockname()[1]}", **ready}), flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run(sockets=[listener])
