"""Gets the bytes behind a path or a URL, within limits and only from permitted places."""

import base64
import json
import re
import time
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from pixeljev_core import limits
from pixeljev_core.errors import InvalidRequest

_URL = re.compile(r"\s*(data(?=:[^,]*,)|https?(?=://)|file(?=:/)):", re.I)


@dataclass(frozen=True)
class Access:
    """Where input may come from. None means anywhere; an empty tuple means nowhere."""

    folders: tuple[Path, ...] | None = None
    hosts: tuple[str, ...] | None = None
    pixels: int = limits.IMAGE_PIXELS
    is_trusted: bool = False
    """The caller could read any file itself, as a program can and a model's tool call cannot."""

    def may_return(self, image: str) -> bool:
        """Whether a picture may go back to the caller. A file may if its folder was listed."""
        return self.is_trusted or self.folders is not None or not is_file(image)


ANYWHERE = Access(is_trusted=True)


def is_inline(snapshot: str) -> bool:
    """Whether this is a snapshot's text, and not its path."""
    return "\n" in snapshot.strip() or bool(re.match(r"\s*(- |[\[{<*]|uid=|$)", snapshot))


def is_file(source: str | Path) -> bool:
    return _scheme(source) in (None, "file")


def read_source(source: str | Path, access: Access, field: str, most: int) -> bytes:
    """The content of a path, a data URL, a `file:` URL or an http(s) URL."""
    try:
        data = _read(source, access, most)
    except (OSError, ValueError, RuntimeError) as error:
        raise InvalidRequest(f"{field}: {error}") from None
    if len(data) > most:
        raise InvalidRequest(f"{field}: is over the limit of {most // 2**20} MiB")
    return data


def read_text(source: str | Path, access: Access, field: str, most: int) -> str:
    return decode_text(read_source(source, access, field, most), field)


def read_json(path: Path, field: str) -> Any:
    text = read_text(path, ANYWHERE, field, limits.SNAPSHOT_BYTES)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidRequest(f"{field}: {path.name} is not valid JSON ({error})") from None


def decode_text(data: bytes, field: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise InvalidRequest(f"{field}: is not UTF-8 text; save it as UTF-8") from None


def decode_base64(text: str) -> bytes:
    """Standard or URL-safe base64, with or without line breaks and padding."""
    compact = "".join(unquote(text).split()).rstrip("=")
    try:
        return base64.b64decode(compact + "=" * (-len(compact) % 4), b"-_", validate=True)
    except ValueError:
        raise InvalidRequest("the base64 data is damaged; send a path if you can") from None


def _scheme(source: str | Path) -> str | None:
    url = _URL.match(source) if isinstance(source, str) else None
    return url[1].lower() if url else None


def _read(source: str | Path, access: Access, most: int) -> bytes:
    if isinstance(source, str):
        source = source.strip()
        match _scheme(source):
            case "data":
                return decode_base64(source.partition(",")[2])
            case "http" | "https":
                return _fetch(source, access.hosts, most)
            case "file":
                url = urlsplit(source)
                if url.netloc not in ("", "localhost"):
                    raise ValueError("a file: URL must be local, as in file:///folder/shot.png")
                source = url2pathname(url.path)
    with _locate(Path(source).expanduser(), access.folders).open("rb") as file:
        return file.read(most + 1)


def _locate(path: Path, folders: tuple[Path, ...] | None) -> Path:
    def permitted(candidate: Path) -> Path:
        real = candidate.resolve()
        if folders is not None and not any(
            real.is_relative_to(f.expanduser().resolve()) for f in folders
        ):
            raise ValueError(
                "that path is outside the folders that this server may read; send a data URL, "
                "or have the operator list the folder with --allow-folder or PIXELJEV_ALLOW_FOLDERS"
            )
        return real

    if len(str(path)) > 4096 or len(path.name) > 255:
        raise ValueError("is too long for a path; base64 needs the prefix data:image/png;base64,")
    real = permitted(path)
    if not real.exists() and real.parent.is_dir():
        # macOS puts U+202F in a screenshot's name, and people and models retype it as a space.
        name = unicodedata.normalize("NFKC", real.name)
        alike = [p for p in real.parent.iterdir() if unicodedata.normalize("NFKC", p.name) == name]
        if len(alike) == 1:
            real = permitted(alike[0])
    if not real.is_file():
        raise ValueError(f"there is no file at {real}")
    return real


def _fetch(url: str, hosts: tuple[str, ...] | None, most: int) -> bytes:
    import httpx

    deadline = time.monotonic() + limits.FETCH_SECONDS

    def check_host(request: httpx.Request) -> None:
        names = {request.url.host, request.url.netloc.decode()}
        if hosts is not None and not names & {host.lower() for host in hosts}:
            raise ValueError(
                f"the host {request.url.host} is not permitted; send a path, or have the "
                "operator list it with --allow-host or PIXELJEV_ALLOW_HOSTS"
            )

    client = httpx.Client(
        timeout=limits.FETCH_SECONDS / 3,
        headers={"User-Agent": "pixeljev", "Accept-Encoding": "identity"},
        event_hooks={"request": [check_host]},
    )
    try:
        with client:
            # Redirects are followed here because httpx would read their bodies without a limit.
            for _ in range(limits.REDIRECTS + 1):
                with client.stream("GET", url) as response:
                    if response.next_request:
                        url = str(response.next_request.url)
                        continue
                    if not response.is_success:
                        raise ValueError(f"the URL answered with HTTP {response.status_code}")
                    body = bytearray()
                    for chunk in response.iter_raw():
                        body += chunk
                        if time.monotonic() > deadline:
                            raise ValueError(f"the download took over {limits.FETCH_SECONDS} s")
                        if len(body) > most:
                            break
                    return bytes(body)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ValueError(f"the URL could not be fetched ({error})") from None
    raise ValueError(f"the URL redirects more than {limits.REDIRECTS} times")
