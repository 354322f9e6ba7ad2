"""OmniParser's `parsed_content_list`."""

from typing import Any

from pixeljev_core.errors import InvalidRequest
from pixeljev_core.snapshots.nodes import Node, Snapshot


def from_json(entries: list[Any]) -> Snapshot:
    """Text is kept too: OmniParser marks menus and links that it found by reading as inert."""
    root = Node("screen")
    for index, entry in enumerate(entries):
        x0, y0, x1, y1 = map(float, entry["bbox"])
        if max(x1, y1) > 1.05:
            raise InvalidRequest(
                f"snapshot: the bbox of entry {index} is not in fractions of the image, as "
                "OmniParser's are; give pixels as candidates of the form {id, box}"
            )
        name = (entry.get("content") or "").strip()
        root.children.append(Node(entry.get("type", ""), name, (x0, y0, x1, y1), index, True))
    return Snapshot(root, box_format="fraction")
