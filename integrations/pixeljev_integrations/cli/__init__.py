"""The `pixeljev` command. Each command imports what it needs, so that `--help` is instant."""

import sys

import typer

from pixeljev_integrations.cli import datasets, deciding, serving

app = typer.Typer(
    help="Choose one candidate for an image and an instruction. Exits with 0 when confident, "
    "1 when not confident and 2 on an error.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(deciding.demo)
app.command()(deciding.decide)
app.command()(deciding.select)
app.command()(datasets.batch)
app.command("eval")(datasets.evaluate)
app.command()(datasets.fit)
app.command()(serving.download)
app.command()(serving.mcp)
app.command()(serving.serve)


def main() -> None:
    try:
        app()
    except Exception as error:
        from pixeljev_core import PixelJevError

        if isinstance(error, PixelJevError | OSError):
            print(f"error: {error}", file=sys.stderr)
        else:
            sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(2)  # Python's own 1 would read as "not confident".
