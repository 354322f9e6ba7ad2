"""A profile is built in a hidden folder beside its place, and then renamed into it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from pixeljev_core.errors import InvalidRequest, PixelJevError
from pixeljev_core.io.locking import only_writer
from pixeljev_core.profile import ADAPTER_FOLDER, PROBE_FILE, SETTINGS_FILE

STATE_FILE = "training.safetensors"
"""Where LoRA saves its state, so that a stopped run can go on."""


@contextmanager
def drafting(out: Path, overwrite: bool) -> Iterator[Path]:
    """Gives the folder to write in. Only renames touch `out`, so it is never half written."""
    _check_destination(out, overwrite)
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f".{out.name}.unfinished")
    with only_writer(out):
        try:
            draft.mkdir(exist_ok=True)
            (draft / PROBE_FILE).unlink(missing_ok=True)
            shutil.rmtree(draft / ADAPTER_FOLDER, ignore_errors=True)
            yield draft
            _publish(draft, out, overwrite)
        except (OSError, SafetensorError) as error:
            raise PixelJevError(
                f"out: could not write the profile ({error}); check the free space and the "
                f"permissions in {out.parent}, and run again"
            ) from None
        finally:
            if not (draft / STATE_FILE).exists():
                shutil.rmtree(draft, ignore_errors=True)


def _check_destination(out: Path, overwrite: bool) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    ours = {SETTINGS_FILE, PROBE_FILE, ADAPTER_FOLDER, ".DS_Store"}
    if not (out / SETTINGS_FILE).is_file() or {path.name for path in out.iterdir()} - ours:
        raise InvalidRequest(
            f"out: {out} holds something other than a profile; choose a new folder"
        )
    if not overwrite:
        raise InvalidRequest(
            f"out: {out} holds a profile; choose a new folder, or give --overwrite"
        )


def _publish(draft: Path, out: Path, overwrite: bool) -> None:
    _check_destination(out, overwrite)
    for leftover in [*draft.glob("training.*"), *draft.glob(".tmp*")]:
        leftover.unlink()
    old = out.with_name(f".{out.name}.replaced")
    if out.exists():
        shutil.rmtree(old, ignore_errors=True)
        out.rename(old)
    draft.rename(out)
    shutil.rmtree(old, ignore_errors=True)
