"""A bounded load test of `pixeljev serve` on loopback: python -m benchmarks.load

Of 20 requests, 14 select an element over MCP, 3 match words over MCP, 1 is a Jev question for the
language model, and 2 are malformed. Each carries its own ids, so a stray answer would show.
"""

import base64
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import httpx
from pixeljev_integrations.cli.deciding import DEMO

from benchmarks.timing import Timing, print_row

REQUESTS, CLIENTS = 2000, 32
IMAGE = "data:image/png;base64," + base64.b64encode((DEMO / "invoices.png").read_bytes()).decode()
BOXES = (DEMO / "invoices.json").read_text()


def call_tool(client: httpx.Client, name: str, **arguments: str | list[Any]) -> httpx.Response:
    body = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }
    return client.post("/mcp", json=body, headers={"accept": "application/json, text/event-stream"})


def send(client: httpx.Client, number: int) -> tuple[float, int, bool]:
    """The seconds that a request took, its HTTP status, and whether the answer was its own."""
    start, kind = time.perf_counter(), number % 20
    if kind < 14:
        row, elements = number % 5, BOXES.replace('"e', f'"{number}-e')
        reply = call_tool(
            client,
            "select_element",
            image=IMAGE,
            instruction=f"Edit invoice {1041 + row}",
            elements=elements,
        )
        is_own = f'"choice":"{number}-e{6 + 3 * row}"' in reply.text
    elif kind < 17:
        options = [{"id": f"{number}-{word}", "description": word} for word in ("apple", "hammer")]
        reply = call_tool(
            client, "decide", instruction=f"fruit {number}", candidates=options, method="match"
        )
        is_own = f'"choice":"{number}-apple"' in reply.text
    elif kind == 17:
        question = {f"q{number}": {"type": "noul", "instructions": "Is it even?"}}
        reply = client.post(
            "/v1/systemone",
            json={"model": "jev-latest", "state": str(number), "questions": question},
        )
        is_own = f'"q{number}"' in reply.text
    else:
        reply = client.post("/v1/systemone" if kind == 18 else "/mcp", content=b'{"model": ')
        is_own = reply.is_client_error
    return time.perf_counter() - start, reply.status_code, is_own


def run(client: httpx.Client, numbers: range, clients: int) -> None:
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        seconds, codes, own = zip(*pool.map(partial(send, client), numbers), strict=True)
    rate = len(numbers) / (time.perf_counter() - start)
    memory = re.findall(r"^process_resident_memory_bytes (.*)", client.get("/metrics").text, re.M)[
        0
    ]
    print_row(
        f"{len(numbers)} from {clients} clients: {rate:.1f}/s, {float(memory) / 1e9:.2f} GB",
        Timing(list(seconds)),
    )
    print(
        f"  5xx: {sum(code >= 500 for code in codes)}, wrong or stray answers: {own.count(False)}"
    )


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(
        [sys.executable, "-m", "pixeljev_integrations", "serve", "--port", str(port)]
    )
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as http:
            for _ in range(600):
                with suppress(httpx.ConnectError):
                    if http.get("/readyz").is_success:
                        break
                time.sleep(1)
            print("Warming up")
            run(http, range(20), 1)
            run(http, range(20, 220), 1)
            for first in range(1000, 1000 + REQUESTS, 500):
                run(http, range(first, first + 500), CLIENTS)
    finally:
        server.send_signal(signal.SIGTERM)
        server.wait(60)
