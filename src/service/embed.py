#!/usr/bin/env python3
"""Writes the C source that defines asset_find() of include/service/assets.h.

usage: embed.py OUTPUT DEPFILE WEB_ROOT SCHEMA_DIRECTORY FILE...

A file under WEB_ROOT is served at its path there, and any other at its base name.
"""

import os
import sys
import zlib
from pathlib import Path

MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".gz": "application/gzip",
    ".html": "text/html; charset=utf-8",
    ".ico": "image/x-icon",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
TEMPLATE = """#include "service/assets.h"

#include <string.h>

static const asset_t assets[] = {
%s};

const asset_t *asset_find(const char *path)
{
    for (size_t i = 0; i < sizeof assets / sizeof assets[0]; i++)
        if (strcmp(assets[i].path, path) == 0)
            return &assets[i];
    return nullptr;
}
"""


def format_entry(path: Path, web_root: Path) -> str:
    name = path.relative_to(web_root) if path.is_relative_to(web_root) else path.name
    # The checksum changes the source when the file changes: ccache does not track #embed.
    checksum = f"/* {zlib.crc32(path.read_bytes()):08x} */"
    data = f'{checksum} (const char *)(const unsigned char[]){{\n#embed "{path}" suffix(,)\n0}}'
    return f'{{"/{name}", "{MEDIA_TYPES[path.suffix]}", {data}, {path.stat().st_size}}},\n'


def main() -> None:
    output, depfile = sys.argv[1:3]
    web_root, schema_directory, *files = (Path(os.path.abspath(name)) for name in sys.argv[3:])
    schemas = sorted(schema_directory.glob("*.json"))
    Path(output).write_text(
        TEMPLATE % "".join(format_entry(path, web_root) for path in files + schemas)
    )
    # The directory is listed too, so that a new schema is noticed.
    needed = (str(path).replace(" ", "\\ ") for path in [schema_directory, *schemas])
    Path(depfile).write_text(f"{output}: {' '.join(needed)}\n")


if __name__ == "__main__":
    main()
