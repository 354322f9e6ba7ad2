"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Model = Annotated[
    str | None,
    Option(envvar="PIXELJEV_MODEL", help="The vision-language model: a hub name or a folder."),
]
Profile = Annotated[
    Path | None, Option(envvar="PIXELJEV_PROFILE", help="A folder that `pixeljev fit` wrote.")
]
Device = Annotated[str | None, Option(envvar="PIXELJEV_DEVICE", help="cpu, cuda, cuda:1 or mps.")]
Precision = Annotated[
    Literal["float32", "bfloat16", "int8"] | None,
    Option(envvar="PIXELJEV_PRECISION", help="By default, the fastest that is safe on the device."),
]
Method = Annotated[Literal["auto", "letters", "match"], Option(help="How candidates are scored.")]
Json = Annotated[bool, Option("--json", help="Print the whole result as JSON.")]
Hosts = Annotated[
    list[str] | None,
    Option("--allow-host", help="A host that images may come from. Adds to PIXELJEV_ALLOW_HOSTS."),
]
Folders = Annotated[
    list[Path] | None,
    Option(
        "--allow-folder",
        exists=True,
        file_okay=False,
        help="Read files only under this folder. Adds to PIXELJEV_ALLOW_FOLDERS.",
    ),
]
RayWorkers = Annotated[
    int | None,
    Option("--ray", min=1, help="Run this many workers on Ray, at RAY_ADDRESS or locally."),
]
