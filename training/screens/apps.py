"""An application: what its app.toml says, and how it is installed and served."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

_START_SECONDS = 120


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Step(Table):
    """One of Playwright's actions, on the first element that a selector finds."""

    do: Literal["click", "dblclick", "right-click", "hover", "fill", "press", "scroll", "wait"]
    on: str
    text: str = ""


class Page(Table):
    path: str
    viewport: tuple[int, int] = (1280, 800)
    scale: float = 1
    dark: bool = False
    locale: str = "en-US"
    steps: tuple[Step, ...] = ()


class App(Table):
    credit: str
    """The software that is rendered, and its licence."""
    npm: tuple[str, ...] = ()
    pip: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    serve: str = "python -m http.server {port} --bind 127.0.0.1"
    screens: dict[str, Page]


def read_app(folder: Path) -> App:
    return App(**tomllib.loads((folder / "app.toml").read_text("utf-8")))


@contextmanager
def running(folder: Path, work: Path) -> Iterator[str]:
    """Install the application in `work`, and give its address while it is served from there."""
    app = read_app(folder)
    shutil.copytree(folder, work, dirs_exist_ok=True)
    places = [work / "venv/bin", work / "node_modules/.bin", Path(sys.executable).parent]
    path = os.pathsep.join([*map(str, places), os.environ["PATH"]])
    _install(app, work)
    environment = os.environ | {"PATH": path}
    for command in app.setup:
        subprocess.run(command, shell=True, check=True, cwd=work, env=environment)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with (work / "server.log").open("w") as log:
        server = subprocess.Popen(
            app.serve.replace("{port}", str(port)),
            shell=True,
            cwd=work,
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        _wait_for(port, server)
        yield f"http://127.0.0.1:{port}"
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)


def _install(app: App, work: Path) -> None:
    stamp, wanted = work / ".installed", repr((app.npm, app.pip))
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if app.npm:
        options = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
        subprocess.run(
            ["npm", "install", "--prefix", work, "--legacy-peer-deps", *options, *app.npm],
            check=True,
        )
    if app.pip:
        subprocess.run([sys.executable, "-m", "venv", work / "venv"], check=True)
        subprocess.run([work / "venv/bin/pip", "install", "-q", *app.pip], check=True)
    stamp.write_text(wanted)


def _wait_for(port: int, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    raise RuntimeError("the application did not start; see server.log in its work folder")
