import base64
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest
import typesafe_sdk as sdk
import zstandard
from mcp import Client
from PIL import Image
from pixeljev_integrations import warm_up
from pixeljev_integrations.http import Policy
from pixeljev_integrations.http.policy import BODY_BYTES

from pixeljev_core import InvalidRequest, PixelJevError
from pixeljev_core.io.images import load_image
from tests.pictures import encoded, noise, shapes
from tests.serving import serving

ASK = {
    "model": "jev-latest",
    "state": "Hello",
    "questions": {"q": {"type": "noul", "instructions": "Kind?"}},
}


@pytest.fixture(scope="module")
def client(tiny_engine):
    with serving(tiny_engine) as client:
        yield client


def test_jevcompat_finds_it_conformant(client):
    run = subprocess.run(
        [Path(sys.executable).with_name("jevcompat"), "test", str(client.base_url)],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout


def test_the_official_client_works_with_images_and_compression(engine):
    red, blue = (
        sdk.Image(encoded(Image.new("RGB", (64, 64), colour))) for colour in ("red", "blue")
    )
    with serving(engine, token="secret") as client:
        jev = sdk.TypeSafeClient(
            api_key="secret", base_url=str(client.base_url), compression="zstd", timeout=120
        )
        seen = jev.system_one(
            state=[red], questions={"red": sdk.Noul(instructions="Is the image red?")}
        )
        picked = jev.system_one(
            state="",
            questions={
                "q": sdk.Choice(instructions="solid blue", criteria={"one": red, "two": blue})
            },
        )
        padded = jev.system_one(
            state="A pear is a fruit.",
            questions={"q" * 2000: sdk.Noul(instructions="Is a pear a fruit?")},
        )
    assert seen.answers["red"].noul > 0.5
    assert picked.answers["q"].choice == "two"
    assert padded.answers["q" * 2000].noul > 0.5


def test_every_way_of_sending_an_image_gives_the_same_pixels(client):
    data = encoded(shapes("discs", 0))
    text = base64.b64encode(data).decode()
    forms = [
        {"images": [text]},
        {"images": [f"data:image/png;base64,{text}"]},
        {"state": "<a>", "assets": {"<a>": {"data_base64": text}}},
    ]
    answers = [
        client.post("/v1/systemone", json=ASK | form).json()["answers"]["q"] for form in forms
    ]
    assert {answer["x_provenance"]["image_sha256"] for answer in answers} == {
        load_image(data).sha256
    }


async def test_mcp_over_http_reads_no_path_unless_its_folder_is_listed(client, invoices):
    call = {"instruction": "Save", "snapshot": '- button "Save" [ref=e1]'}
    async with Client(f"{client.base_url}/mcp") as mcp:
        assert (await mcp.call_tool("select_element", call)).structured_content["choice"] == "e1"
        for path in ({"image": invoices.image}, {"snapshot": invoices.image}):
            assert (
                "outside the folders"
                in (await mcp.call_tool("select_element", call | path)).content[0].text
            )


def test_bad_input_gets_a_4xx(client, site, invoices):
    zstd = {"content-encoding": "zstd"}
    attempts = [
        (422, {"content": b"{"}),
        (422, {"content": b"[" * 100_000}),
        (422, {"json": ASK | {"questions": {"q": {"type": "box"}}}}),
        (422, {"json": ASK | {"images": [f"{site.url}/secret"]}}),
        (422, {"json": ASK | {"images": [Path(invoices.image).as_uri()]}}),
        (
            422,
            {
                "json": ASK
                | {
                    "assets": {
                        "<unused>": {"data_base64": base64.b64encode(encoded(noise(0))).decode()}
                    }
                }
            },
        ),
        (400, {"content": b"junk", "headers": {"content-type": "multipart/form-data"}}),
        (400, {"content": b"junk", "headers": zstd}),
        (413, {"content": zstandard.compress(bytes(BODY_BYTES + 1)), "headers": zstd}),
        (415, {"content": b"junk", "headers": {"content-encoding": "br"}}),
    ]
    assert [client.post("/v1/systemone", **options).status_code for _, options in attempts] == [
        code for code, _ in attempts
    ]
    assert "/secret" not in site.seen


@pytest.mark.parametrize("path", ["/mcp", "/v1/systemone", "/v1/models", "/metrics", "/healthz"])
@pytest.mark.parametrize(
    "headers", [{"host": "rebound.example"}, {"origin": "http://other.example"}]
)
def test_host_and_origin_are_checked_on_every_route(client, path, headers):
    assert client.get(path, headers=headers).status_code == 403


def test_a_token_guards_all_but_the_probes(tiny_engine):
    with pytest.raises(InvalidRequest, match="PIXELJEV_TOKEN"):
        Policy().check_address("0.0.0.0")
    with serving(tiny_engine, token="secret") as client:
        keys = ["", "Bearer wrong", "Basic secret", "Bearer secret"]
        assert [
            client.get("/metrics", headers={"authorization": key}).status_code for key in keys
        ] == [401, 401, 401, 200]
        assert client.post("/mcp").status_code == 401


def test_overload_gets_a_429_and_a_client_that_leaves_frees_its_place(tiny_engine, stuck):
    with serving(tiny_engine, queue=1) as client, ThreadPoolExecutor() as pool:
        first = pool.submit(client.post, "/v1/systemone", json=ASK, timeout=2)
        while "pixeljev_in_flight 1.0" not in client.get("/metrics").text:
            time.sleep(0.02)
        refused = client.post("/v1/systemone", json=ASK)
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert isinstance(first.exception(), httpx.TimeoutException) and stuck.wait(10)


def test_stopping_lets_a_running_request_finish(tiny_engine, monkeypatch):
    score, started = tiny_engine.classifier.score, threading.Event()

    def slowly(*arguments):
        started.set()
        time.sleep(1)
        return score(*arguments)

    monkeypatch.setattr(tiny_engine.classifier, "score", slowly)
    with ThreadPoolExecutor() as pool, serving(tiny_engine) as client:
        reply = pool.submit(httpx.post, f"{client.base_url}/v1/systemone", json=ASK, timeout=60)
        assert started.wait(30)
    assert reply.result().status_code == 200


def test_running_out_of_memory_fails_one_request_and_logs_none_of_it(
    client, tiny_engine, monkeypatch, caplog
):
    def fail(tasks):
        raise MemoryError(tasks[0].instruction)

    with monkeypatch.context() as patch:
        patch.setattr(tiny_engine.classifier, "score", fail)
        assert client.post("/v1/systemone", json=ASK).status_code == 500
    assert "MemoryError" in caplog.text and "Hello" not in caplog.text
    assert client.post("/v1/systemone", content=json.dumps(ASK)).status_code == 200


@pytest.mark.parametrize("failure", [PixelJevError("no route"), MemoryError(), RuntimeError()])
def test_a_server_becomes_ready_after_a_failed_load(tiny_engine, monkeypatch, failure):
    tiny_engine.load()
    reader = tiny_engine.models.loaded.pop("ocr")
    outcomes = Mock(side_effect=[failure, failure, reader])
    monkeypatch.setattr("pixeljev_core.models.ocr.reader.TextReader", outcomes)
    monkeypatch.setattr(warm_up, "FIRST_PAUSE_SECONDS", 0.1)
    with serving(tiny_engine):  # which waits for /readyz
        assert outcomes.call_count == 3
