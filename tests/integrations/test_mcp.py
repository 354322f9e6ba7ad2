import base64
import json
import os
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters
from pixeljev_integrations import mcp
from pixeljev_integrations.cli.deciding import DEMO

from pixeljev_core.io.sources import Access
from pixeljev_core.models import hub

QUESTION = {"instruction": "Which?", "candidates": ["a", "b"], "method": "letters"}


def connected(engine):
    return Client(mcp.create_server(engine, Access(hosts=())))


@pytest.mark.parametrize("mode", [{}, {"mode": "legacy"}], ids=["default", "legacy"])
async def test_a_real_client_gets_the_right_id_from_a_real_process(mode, invoices, tiny_qwen):
    command = ["-m", "pixeljev_integrations", "mcp", "--model", str(tiny_qwen)]
    command += ["--allow-folder", str(DEMO)]
    async with Client(
        StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ)), **mode
    ) as client:
        call = {
            "image": invoices.image,
            "instruction": "Delete: Harbor Books",
            "elements": invoices.boxes,
        }
        result = await client.call_tool("select_element", call | {"show": True})
        decided = await client.call_tool("decide", {"image": invoices.image, **QUESTION})
    text, picture = result.content
    assert (
        result.structured_content["element"]["id"]
        == json.loads(text.text)["element"]["id"]
        == "e14"
    )
    assert picture.mime_type == "image/jpeg"
    assert sum(decided.structured_content["probabilities"].values()) == pytest.approx(1)


async def test_schemas_are_flat_and_tools_are_read_only(tiny_engine):
    async with connected(tiny_engine) as client:
        tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["decide", "select_element", "decide_many"]
    for tool in tools:
        schemas = json.dumps([tool.input_schema, tool.output_schema])
        assert not any(word in schemas for word in ("$ref", "anyOf", "oneOf", "prefixItems"))
        assert tool.annotations.read_only_hint and "confident" in tool.description


async def test_arrays_as_strings_numbers_as_ids_and_nulls_are_taken(tiny_engine):
    question = QUESTION | {
        "candidates": [{"id": 1, "description": "a"}, {"id": 2, "description": "b"}]
    }
    async with connected(tiny_engine) as client:
        one = await client.call_tool(
            "decide", question | {"candidates": json.dumps(question["candidates"]), "image": None}
        )
        many = await client.call_tool(
            "decide_many", {"questions": json.dumps([question, QUESTION])}
        )
    assert one.structured_content["choice"] in ("1", "2")
    assert [set(d["probabilities"]) for d in many.structured_content["decisions"]] == [
        {"1", "2"},
        {"a", "b"},
    ]


async def test_errors_say_how_to_mend_the_call(tiny_engine, site):
    calls = [
        ("decide", QUESTION | {"image": f"{site.url}/secret"}, "--allow-host"),
        ("decide", QUESTION | {"candidates": ["a", "a"]}, "give each its own"),
        ("decide", QUESTION | {"picture": "a.png"}, "picture"),
        ("select_element", {"instruction": "Save"}, "either `snapshot` or `elements`"),
    ]
    async with connected(tiny_engine) as client:
        for tool, arguments, hint in calls:
            result = await client.call_tool(tool, arguments)
            assert result.is_error and hint in result.content[0].text
    assert "/secret" not in site.seen


async def test_cancelling_a_call_stops_its_work(tiny_engine, stuck):
    async with connected(tiny_engine) as client:
        with anyio.move_on_after(1):
            await client.call_tool("decide", QUESTION)
        assert await anyio.to_thread.run_sync(stuck.wait, 10)


async def test_a_call_held_up_by_a_download_says_so(tiny_engine, stuck, monkeypatch):
    monkeypatch.setattr(mcp, "PATIENCE_SECONDS", 2)
    monkeypatch.setitem(hub.downloads, "some/model", (250_000_000, 1_000_000_000))
    messages = []

    async def note(progress, total, message):
        messages.append(message)

    async with connected(tiny_engine) as client:
        result = await client.call_tool("decide", QUESTION, progress_callback=note)
    assert result.is_error and "call again" in result.content[0].text
    assert messages[0] == "Downloading some/model: 250 of 1000 MB"


async def test_a_file_is_shown_only_from_a_listed_folder(engine, invoices):
    call = {"instruction": "Reports", "elements": invoices.boxes, "show": True}
    data = (
        f"data:image/png;base64,{base64.b64encode((DEMO / 'invoices.png').read_bytes()).decode()}"
    )
    async with connected(engine) as client:
        for path in (invoices.image, f" {(DEMO / 'invoices.png').as_uri()}"):
            [text] = (await client.call_tool("select_element", call | {"image": path})).content
            assert "--allow-folder" in text.text and json.loads(text.text)["choice"] == "e3"
        sent = await client.call_tool("select_element", call | {"image": data})
    assert sent.content[1].mime_type == "image/jpeg"


async def test_a_key_file_is_not_read_as_a_snapshot(engine, tmp_path):
    (keys := tmp_path / "keys.json").write_text('[{"id": "db", "description": "hunter2"}]')
    async with connected(engine) as client:
        result = await client.call_tool(
            "select_element", {"instruction": "db", "snapshot": str(keys)}
        )
    assert result.is_error and "hunter2" not in result.model_dump_json()
