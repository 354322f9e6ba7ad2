"""The HTTP server, on a free port of this machine."""

import socket
import threading
import time
from contextlib import contextmanager

import httpx
import uvicorn
from pixeljev_integrations.http import Policy, create_app


@contextmanager
def serving(engine, **policy):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(
            uvicorn.Config(create_app(engine, Policy(**policy)), log_level="error")
        )
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(
                base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=120
            ) as client:
                deadline = time.monotonic() + 120
                while client.get("/readyz").status_code != 200:
                    assert time.monotonic() < deadline
                    time.sleep(0.2)
                yield client
        finally:
            server.should_exit = True
            thread.join()
