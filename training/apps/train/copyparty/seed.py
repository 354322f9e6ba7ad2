"""Files of fixed sizes and dates to share."""

import os
from pathlib import Path

SIZES = {
    "music/theme.ogg": 4100,
    "photos/roof.jpg": 9200,
    "projects/archive/old.txt": 120,
    "projects/drafts/idea.txt": 340,
    "projects/budget-2025.xlsx": 48211,
    "projects/budget-2026.xlsx": 51930,
    "projects/contract.pdf": 230400,
    "projects/floorplan.dwg": 812004,
    "projects/interview.mp3": 640500,
    "projects/minutes.txt": 2150,
    "projects/suppliers.csv": 7733,
}

for name, size in SIZES.items():
    file = Path("share", name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(b"x" * size)
for day, path in enumerate(sorted(Path("share").rglob("*"))):
    os.utime(path, (1772355600 + day * 270000,) * 2)
