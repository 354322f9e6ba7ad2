import runpy
import shutil
import sys
from pathlib import Path

import pytest
from pixeljev_integrations import settings
from pixeljev_integrations.langchain.tools import shared_engine

import pixeljev_core

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(engine, monkeypatch, capsys):
    for module in (pixeljev_core, settings):
        monkeypatch.setattr(module, "Engine", lambda *_, **__: engine)
    shared_engine.cache_clear()

    def run(name, *words):
        monkeypatch.setattr(sys, "argv", [name, *words])
        runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out

    return run


def test_library(run):
    out = run("library.py")
    assert "Page: invoices" in out and "Theme: light" in out and "Click: e10" in out


def test_graph(run):
    assert [line.split(": ")[1][:12] for line in run("graph.py").splitlines()] == [
        "open reports",
        "press e9",
        "ask a person",
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.parametrize("scale", ["1", "2"])
def test_browser(run, scale):
    assert "Left: Alder Cafe, Blue Kite Travel, Juniper Dental, Northside Cycles" in run(
        "browser.py", scale
    )
