"""Who may call the server, and what it may read for them."""

import hmac
import ipaddress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from pixeljev_core import Access, InvalidRequest

BODY_BYTES = 48 * 2**20  # an uncompressed 4K screenshot in base64
IMAGE_PIXELS = 64_000_000


@dataclass(frozen=True)
class Policy:
    token: str | None = None
    names: tuple[str, ...] = ()
    """The DNS names by which clients reach the server. Addresses and localhost always work."""
    folders: tuple[Path, ...] = ()
    hosts: tuple[str, ...] = ()
    queue: int = 64
    """The most requests that are taken at once."""

    @property
    def access(self) -> Access:
        return Access(self.folders, self.hosts, IMAGE_PIXELS)

    def check_address(self, address: str) -> None:
        is_local = address == "localhost" or ((ip := _ip(address)) is not None and ip.is_loopback)
        if not is_local and not self.token:
            raise InvalidRequest(
                f"--host: listening on {address} needs a token; set PIXELJEV_TOKEN"
            )

    def accepts_site(self, host: str, origin: str | None) -> bool:
        """A page that rebinds its DNS name to this machine still sends that name as its Host."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        is_ours = name in ("localhost", *map(str.lower, self.names)) or _ip(name) is not None
        return is_ours and origin in (None, f"http://{host}", f"https://{host}")

    def accepts_key(self, authorization: str) -> bool:
        scheme, _, key = authorization.partition(" ")
        return not self.token or (
            hmac.compare_digest(key.strip().encode(), self.token.encode())
            and scheme.lower() == "bearer"
        )


def _ip(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
