"""The commands that fetch the models and serve them."""

import os
import sys

from pixeljev_integrations.cli.options import Device, Folders, Hosts, Model, Profile


def download(model: Model = None, profile: Profile = None, device: Device = None) -> None:
    """Fetch the models now, so that everything works offline later."""
    from pixeljev_core import Engine
    from pixeljev_core.runtime.models import ENCODERS

    models = Engine(model, profile, device).models
    for checkpoint in map(models.locate, [*ENCODERS, "language"]):
        print(f"{checkpoint.name}  {checkpoint.revision}")


def mcp(
    allow_host: Hosts = None,
    allow_folder: Folders = None,
    model: Model = None,
    profile: Profile = None,
    device: Device = None,
) -> None:
    """Run the MCP server on standard input and output."""
    from pixeljev_core import Engine
    from pixeljev_core.sources import Access
    from pixeljev_integrations.mcp import serve_stdio
    from pixeljev_integrations.settings import hosts_from_environment

    hosts = (*(allow_host or ()), *hosts_from_environment())
    serve_stdio(
        Engine(model, profile, device), Access(tuple(allow_folder) if allow_folder else None, hosts)
    )
    # The client has gone. An orderly exit would wait for a download, or abort inside torch.
    sys.stderr.flush()
    os._exit(0)
