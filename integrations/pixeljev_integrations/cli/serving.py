"""The commands that fetch the models and serve them."""

import os
import sys
from functools import partial
from typing import Annotated

from typer import Option

from pixeljev_integrations.cli.options import (
    Device,
    Folders,
    Hosts,
    Model,
    Precision,
    Profile,
    RayWorkers,
)


def download(model: Model = None, profile: Profile = None, device: Device = None) -> None:
    """Fetch the models now, so that everything works offline later."""
    from pixeljev_core import Engine

    for name, revision in Engine(model, profile, device).download().items():
        print(f"{name}  {revision}")


def mcp(
    allow_host: Hosts = None,
    allow_folder: Folders = None,
    model: Model = None,
    profile: Profile = None,
    device: Device = None,
    precision: Precision = None,
) -> None:
    """Run the MCP server on standard input and output."""
    from pixeljev_core import Access, Engine
    from pixeljev_integrations.mcp import serve_stdio
    from pixeljev_integrations.settings import allowed_folders, allowed_hosts

    access = Access(allowed_folders(allow_folder), allowed_hosts(allow_host))
    serve_stdio(Engine(model, profile, device, precision), access)
    # The client has gone. An orderly exit would wait for a download, or abort inside torch.
    sys.stderr.flush()
    os._exit(0)


def serve(
    host: Annotated[str, Option(help="Anything but loopback needs PIXELJEV_TOKEN.")] = "127.0.0.1",
    port: int = 8377,
    server_name: Annotated[
        list[str] | None, Option(help="A DNS name by which clients reach it.")
    ] = None,
    queue: Annotated[int, Option(min=1, help="The most requests taken at once.")] = 64,
    allow_host: Hosts = None,
    allow_folder: Folders = None,
    ray: RayWorkers = None,
    model: Model = None,
    profile: Profile = None,
    device: Device = None,
    precision: Precision = None,
) -> None:
    """Serve MCP at /mcp and Jev's API at /v1/systemone."""
    import uvicorn

    from pixeljev_core import Engine
    from pixeljev_integrations.http import Policy, create_app
    from pixeljev_integrations.settings import allowed_folders, allowed_hosts

    policy = Policy(
        token=os.getenv("PIXELJEV_TOKEN") or None,
        names=tuple(server_name or ()),
        folders=allowed_folders(allow_folder) or (),
        hosts=allowed_hosts(allow_host),
        queue=queue,
    )
    policy.check_address(host)
    make_engine = partial(Engine, model, profile and profile.resolve(), device, precision)
    engine = make_engine()  # A bad profile fails here, and not in a replica.
    if ray:
        from pixeljev_integrations.ray import serve_on_cluster

        serve_on_cluster(make_engine, policy, ray, device, host, port)
    else:
        uvicorn.run(create_app(engine, policy), host=host, port=port, access_log=False)
