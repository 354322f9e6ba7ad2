"""Runs the code blocks of the README and the manual, on the files and names that they assume."""

import base64
import json
import re
import shlex
import shutil
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest
import typer.main
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from pixeljev_integrations import cli, settings
from pixeljev_integrations.langchain.tools import shared_engine
from playwright.sync_api import sync_playwright

import pixeljev_core
from pixeljev_core import Engine
from pixeljev_core.evaluation import read_cases
from tests.conftest import SCREENS
from tests.pictures import encoded, shapes
from tests.serving import serving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SERVERS = "".join(
    f"<tr><td>{name}<td><button onclick='this.closest(`tr`).remove()'>Delete</button>"
    for name in ("web-1", "billing-db", "mail-relay")
)

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def each_page_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """What a reader is taken to have."""
    folder = tmp_path_factory.mktemp("reader")
    for breed, kind in {"beagle": "discs", "pug": "bars", "samoyed": "triangles"}.items():
        for name, seeds in {"photos": range(8), "more-photos": range(8, 10)}.items():
            (folder / name / breed).mkdir(parents=True)
            for seed in seeds:
                shapes(kind, seed).save(folder / name / breed / f"{seed}.jpg")
    for name in ("photo.jpg", "new.jpg"):
        shapes("discs", 20).save(folder / name)
    shutil.copytree(SCREENS, folder / "screens")
    shutil.copy(SCREENS / "images/mail.png", folder / "shot.png")
    shutil.copy(SCREENS / "snapshots/mail.yaml", folder / "snapshot.yaml")
    row = {"image": "photo.jpg", "instruction": "Which?", "candidates": ["cat", "dog"]}
    (folder / "requests.jsonl").write_text(json.dumps(row))
    return folder


@pytest.fixture(autouse=True)
def as_a_reader(folder, engine, monkeypatch):
    """An engine without options is the one that is already loaded."""

    def make_engine(*given, **named):
        return Engine(*given, **named) if any([*given, *named.values()]) else engine

    for module in (pixeljev_core, settings):
        monkeypatch.setattr(module, "Engine", make_engine)
    shared_engine.cache_clear()
    monkeypatch.chdir(folder)


@needs_chromium
@each_page_with("python")
def test_python(page, engine, tiny_engine):
    png = encoded(shapes("discs", 0))
    names = {"engine": engine, "model": GenericFakeChatModel(messages=iter([]))}
    names |= {"png_bytes": png, "data": base64.b64encode(png).decode()}
    with ExitStack() as stack:
        for code in blocks(page, "python"):
            if "page." in code:
                chromium = stack.enter_context(sync_playwright()).chromium
                names["page"] = chromium.launch(executable_path=shutil.which("chromium")).new_page()
                names["page"].set_content(f"<h1>Servers</h1><table>{SERVERS}</table>")
            if "127.0.0.1:8377" in code:
                port = stack.enter_context(serving(tiny_engine)).base_url.port
                code = code.replace("8377", str(port))
            exec(compile(code, page.name, "exec"), names)
        if "page" in names:
            assert names["page"].locator("td:first-child").all_inner_texts() == [
                "web-1",
                "mail-relay",
            ]


@each_page_with("sh")
def test_commands(page, monkeypatch, capsys):
    """Servers and clusters have their own tests, so only their options are checked here."""
    lines = "".join(blocks(page, "sh")).splitlines()
    found = [re.search(r"""(?:^|[ /])pixeljev"? (?!--)(.*)""", line) for line in lines]
    commands = [shlex.split(command[1], comments=True) for command in found if command]
    assert commands
    for name, *words in commands:
        if name in ("serve", "mcp") or "--ray" in words:
            options = typer.main.get_command(cli.app).commands[name].params
            known = {flag for option in options for flag in option.opts}
            assert {word for word in words if word.startswith("-")} <= known
            continue
        monkeypatch.setattr(sys, "argv", ["pixeljev", name, *words])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        assert stop.value.code in (0, 1), (name, words, capsys.readouterr().err)


@each_page_with("json")
def test_json(page, folder):
    for code in blocks(page, "json"):
        if "instruction" in (value := json.loads(code)):
            (folder / "row.jsonl").write_text(code)
            [case] = read_cases(folder / "row.jsonl", "test")
            assert case.answer is not None
        else:
            [servers] = value.values()
            assert servers["pixeljev"]["args"] == ["mcp"]


@each_page_with("toml")
def test_toml(page):
    for code in blocks(page, "toml"):
        assert tomllib.loads(code)["mcp_servers"]["pixeljev"]["args"] == ["mcp"]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_and_named_scripts_exist(page):
    text = page.read_text("utf-8")
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
    for module in re.findall(r"python -m ((?:training|benchmarks)[\w.]+)", text):
        assert (ROOT / f"{module.replace('.', '/')}.py").exists()
