import json
import os
import signal
import socket
from functools import partial

import httpx
import pytest
import ray
from pixeljev_integrations import jev
from pixeljev_integrations.http import Policy
from pixeljev_integrations.jev.questions import Noul
from pixeljev_integrations.ray import (
    _resources,
    decide_on_cluster,
    deployment,
    fingerprint_on_cluster,
)
from ray import serve

from pixeljev_core import Engine
from pixeljev_core.batch import decide_rows, rows_of


@pytest.fixture(scope="module", autouse=True)
def cluster():
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(
        num_cpus=3,
        num_gpus=1,
        include_dashboard=False,
        log_to_driver=False,
        _node_ip_address="127.0.0.1",
    )
    yield
    ray.shutdown()


def test_workers_share_out_the_cpus_and_take_a_gpu_only_to_use_it(tiny_qwen, tiny_engine):
    assert _resources(1, "cpu") == {"num_cpus": 3, "num_gpus": 0}
    assert _resources(2, "cpu") == {"num_cpus": 1, "num_gpus": 0}
    assert _resources(1, None) == _resources(1, "cuda") == {"num_cpus": 3, "num_gpus": 1}
    make_engine = partial(Engine, tiny_qwen, device="cpu")
    assert fingerprint_on_cluster(make_engine, "cpu") == tiny_engine.fingerprint()


def test_a_batch_loses_no_row_when_a_worker_is_killed(tiny_qwen, tiny_engine, tmp_path):
    row = {"image": None, "candidates": ["a", "b"], "method": "letters"}
    (data := tmp_path / "in.jsonl").write_text(
        "\n".join(json.dumps(row | {"instruction": f"{n}?"}) for n in range(40))
    )
    victim = tmp_path / "killed"

    def make_engine():
        engine = Engine(tiny_qwen, device="cpu")
        decide_many = engine.decide_many

        def die_once(requests):
            if requests[0].instruction == "16?" and not victim.exists():
                victim.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return decide_many(requests)

        engine.decide_many = die_once
        return engine

    spread = list(decide_on_cluster(make_engine, 2, "cpu", rows_of(data, {}, tiny_engine)))
    alone = list(decide_rows(tiny_engine, rows_of(data, {}, tiny_engine)))
    assert victim.exists()
    assert [result["key"] for result in spread] == [result["key"] for result in alone]
    assert [r["probabilities"]["a"] for r in spread] == pytest.approx(
        [r["probabilities"]["a"] for r in alone], abs=0.01
    )


def test_replicas_answer_as_one_process_does(tiny_qwen, tiny_engine):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve.start(http_options={"host": "127.0.0.1", "port": port})
    try:
        serve.run(
            deployment(partial(Engine, tiny_qwen, device="cpu"), Policy(token="secret"), 2, "cpu")
        )
        question = Noul(type="noul", instructions="Kind?")
        body = {"model": "jev-latest", "state": "Hello", "questions": {"q": question.model_dump()}}
        post = partial(httpx.post, f"http://127.0.0.1:{port}/v1/systemone", json=body, timeout=200)
        expected = jev.answer(tiny_engine, "Hello", {"q": question}, {})["q"]["noul"]
        assert post().status_code == 401
        for _ in range(4):
            reply = post(headers={"authorization": "Bearer secret"}).json()
            assert reply["answers"]["q"]["noul"] == pytest.approx(expected, abs=0.01)
    finally:
        serve.shutdown()
