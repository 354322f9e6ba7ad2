"""Writes a few packages' metadata into Verdaccio's storage."""

import json
from pathlib import Path

PACKAGES = [
    ("auth-client", "3.2.0", "Sessions and single sign-on", "Mina Okafor"),
    ("date-ranges", "0.9.4", "Calendar arithmetic for bookings", "Jonas Weber"),
    ("invoice-pdf", "1.7.1", "Renders invoices and credit notes", "Priya Nair"),
    ("ui-tokens", "5.0.0", "Colours and spacing", "Tom Alvarez"),
]
TIME = "2026-04-02T09:00:00Z"

for name, version, description, author in PACKAGES:
    site = f"https://code.example/{name}"
    manifest = {
        "name": name,
        "version": version,
        "description": description,
        "author": {"name": author},
        "license": "MIT",
        "homepage": site,
        "bugs": {"url": f"{site}/issues"},
        "dist": {"tarball": f"{site}/-/{name}-{version}.tgz"},
        "dependencies": {"date-ranges": "^0.9.0", "ui-tokens": "^5.0.0", "pdfkit": "^0.15.0"},
        "devDependencies": {"eslint": "^9.0.0", "typescript": "^5.4.0", "vitest": "^2.1.0"},
        "peerDependencies": {"react": "^18.0.0"},
    }
    package = {
        "name": name,
        "versions": {version: manifest},
        "dist-tags": {"latest": version},
        "time": {"created": TIME, "modified": TIME, version: TIME},
        "readme": f"# {name}",
    }
    Path("storage", name).mkdir(parents=True, exist_ok=True)
    Path("storage", name, "package.json").write_text(json.dumps(package))
index = {"list": [name for name, *_ in PACKAGES], "secret": ""}
Path("storage/.verdaccio-db.json").write_text(json.dumps(index))
