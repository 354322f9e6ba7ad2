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


def deployment(make_engine: Callable[[], Engine], policy: Policy, replicas: int) -> Any:
    """A Ray Serve application whose replicas each run the whole app on their own engine."""

    @serve.deployment(
        name="pixeljev",
        num_replicas=replicas,
        # Room for one more than the app takes, so that overload gets the app's own 429.
        max_ongoing_requests=policy.queue + 1,
        ray_actor_options=_resources(),
        logging_config={"enable_access_log": False},
    )
    @serve.ingress(lambda: create_app(make_engine(), policy))
    class Replica:
        pass

    return Replica.bind()  # type: ignore[attr-defined]


def serve_on_cluster(
    make_engine: Callable[[], Engine], policy: Policy, replicas: int, host: str, port: int
) -> None:
    _connect()
    serve.start(http_options={"host": host, "port": port})
    serve.run(deployment(make_engine, policy, replicas), blocking=True)


def decide_on_cluster(
    make_engine: Callable[[], Engine], workers: int, rows: Iterator[Row]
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
        **_resources(),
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


def _resources() -> dict[str, Any]:
    return {"num_cpus": 1, "num_gpus": 1 if ray.cluster_resources().get("GPU") else 0}
