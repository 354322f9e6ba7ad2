"""The server on Ray Serve, and batches on Ray Data. Needs the `ray` extra."""

import json
import os
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import ray
from ray import serve

from pixeljev_core import Engine
from pixeljev_core.batch import Result, Row, decide_rows
from pixeljev_integrations.http import Policy, create_app

_ROWS_A_BLOCK = 8


def deployment(
    make_engine: Callable[[], Engine], policy: Policy, replicas: int, device: str | None = None
) -> Any:
    """A Ray Serve application whose replicas each run the whole app on their own engine."""

    @serve.deployment(
        name="pixeljev",
        num_replicas=replicas,
        # Room for one more than the app takes, so that overload gets the app's own 429.
        max_ongoing_requests=policy.queue + 1,
        ray_actor_options=_resources(replicas, device),
        logging_config={"enable_access_log": False},
    )
    @serve.ingress(lambda: create_app(make_engine(), policy))
    class Replica:
        pass

    return Replica.bind()  # type: ignore[attr-defined]


def serve_on_cluster(
    make_engine: Callable[[], Engine],
    policy: Policy,
    replicas: int,
    device: str | None,
    host: str,
    port: int,
) -> None:
    _connect()
    serve.start(http_options={"host": host, "port": port})
    serve.run(deployment(make_engine, policy, replicas, device), blocking=True)


def fingerprint_on_cluster(make_engine: Callable[[], Engine], device: str | None) -> str:
    """That of a worker's engine, whose device and so whose model need not be this machine's."""
    _connect()
    task = ray.remote(lambda: make_engine().fingerprint())
    return str(ray.get(task.options(num_gpus=_gpus_each(device)).remote()))


def decide_on_cluster(
    make_engine: Callable[[], Engine], workers: int, device: str | None, rows: Iterator[Row]
) -> Iterator[Result]:
    """Results in the rows' order. Ray restarts a worker that dies, and repeats its rows."""
    if not (items := [{"row": pickle.dumps(row)} for row in rows]):
        return
    _connect()
    dataset = ray.data.from_items(items, override_num_blocks=-(-len(items) // _ROWS_A_BLOCK))
    dataset.context.execution_options.preserve_order = True
    results = dataset.map_batches(
        _Worker,
        fn_constructor_args=(make_engine,),
        compute=ray.data.ActorPoolStrategy(size=workers),
        **_resources(workers, device),
    )
    yield from (json.loads(item["result"]) for item in results.iter_rows())


class _Worker:
    def __init__(self, make_engine: Callable[[], Engine]) -> None:
        self._engine = make_engine()

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        rows = map(pickle.loads, batch["row"])
        return {"result": [json.dumps(result) for result in decide_rows(self._engine, rows)]}


def _connect() -> None:
    if not ray.is_initialized():
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        ray.init(include_dashboard=False, log_to_driver=False)


def _gpus_each(device: str | None) -> int:
    return int((device or "cuda").startswith("cuda") and bool(ray.cluster_resources().get("GPU")))


def _resources(workers: int, device: str | None) -> dict[str, Any]:
    """Ray gives torch a thread for each CPU that is asked for, so the free ones are shared out."""
    gpus = _gpus_each(device)
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]

    def places(cpus: int) -> float:
        by_cpu = [node.get("CPU", 0) // cpus for node in nodes]
        by_gpu = [node.get("GPU", 0) if gpus else workers for node in nodes]
        return float(sum(map(min, by_cpu, by_gpu)))

    even_share = int(ray.available_resources().get("CPU", 0) // workers)
    cpus = next((n for n in range(even_share, 1, -1) if places(n) >= workers), 1)
    return {"num_cpus": cpus, "num_gpus": gpus}
