import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings
from pixeljev_integrations.cli.deciding import DEMO

from benchmarks.random_qwen import TINY, save_random_qwen
from pixeljev_core import Engine
from tests.pictures import shapes

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

SCREENS = Path(__file__).with_name("screens")

x86_only = pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="needs an x86 CPU")


@pytest.fixture(scope="session")
def tiny_qwen(tmp_path_factory):
    return save_random_qwen(tmp_path_factory.mktemp("tiny-qwen"), TINY)


@pytest.fixture(scope="session")
def engine():
    """The default models, with their real weights."""
    return Engine(device="cpu")


@pytest.fixture(scope="session")
def tiny_engine(tiny_qwen):
    return Engine(tiny_qwen, device="cpu")


@pytest.fixture(scope="session")
def invoices():
    """The demo: four links, "New invoice" (e5), and Edit, Remind and Delete in five rows."""
    boxes = json.loads((DEMO / "invoices.json").read_text())
    return SimpleNamespace(image=str(DEMO / "invoices.png"), boxes=boxes)


@pytest.fixture(scope="session")
def site():
    """A loopback server with the demo screenshot, and redirects to it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.path)
            moved = {
                "/moved": "/shot",
                "/loop": "/loop",
                "/away": f"http://localhost:{port}/secret",
            }
            self.send_response(302 if self.path in moved else 404 if self.path == "/gone" else 200)
            self.send_header("Location", moved.get(self.path, ""))
            self.end_headers()
            self.wfile.write((DEMO / "invoices.png").read_bytes())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        port, seen = server.server_port, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", seen=seen)
        server.shutdown()


@pytest.fixture(scope="session")
def shape_folders(tmp_path_factory):
    """Class folders as they come off someone's disk."""
    folder = tmp_path_factory.mktemp("shapes")
    for kind, name in {
        "discs": "RoundDiscs",
        "bars": "thin_bars",
        "triangles": "triangles",
    }.items():
        (folder / name).mkdir()
        for seed in range(16):
            shapes(kind, seed).save(folder / name / f"{seed}.PNG")
        for litter in (".DS_Store", "._0.PNG", "Thumbs.db"):
            (folder / name / litter).write_bytes(b"\0")
    (folder / ".ipynb_checkpoints").mkdir()
    return folder
