"""Checks that includes run one way: a directory uses only itself and the rows above its own."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROWS = [
    ["base"],
    ["dataset", "coalescent", "nn", "tempering"],
    ["formats", "cohort"],
    ["smc", "roh"],
    ["screening"],
    ["likelihood"],
    ["demography"],
    ["demography/priors"],
    ["demography/split"],
    ["tmrca"],
    ["genealogy"],
    ["arg"],
    ["spec"],
    ["trees"],
    ["table", "export"],
    ["stages"],
    ["job"],
    ["store"],
    ["service"],
    ["cli"],
]
ROW = {directory: index for index, row in enumerate(ROWS) for directory in row}

# The first directory that may use each library: the numerical ones know no JSON, SQL or HTTP.
LIBRARIES = {"jansson.h": "spec", "sqlite3.h": "store", "microhttpd.h": "service"}
# Two input formats contain JSON.
EXCEPTIONS = {("src/formats/matrix_json.c", "jansson.h"), ("src/formats/smcpp.c", "jansson.h")}


def get_directory(path: Path) -> str:
    """The innermost directory with a row that contains `path`, relative to the checkout."""
    nested = "/".join(path.parts[1:3])
    return nested if nested in ROW else path.parts[1]


def resolve_include(header: str, source: Path, root: Path) -> str | None:
    """The directory of an included header; None for a library's header or a generated one."""
    for path in (source.parent / header, root / "include" / header):
        if path.exists():
            return get_directory(path.resolve().relative_to(root))
    return None


def find_violations(root: Path) -> Iterator[str]:
    for source in sorted([*root.glob("src/**/*.[ch]"), *root.glob("include/**/*.h")]):
        name = source.relative_to(root)
        directory = get_directory(name)
        if directory not in ROW:
            yield f"{name}: the directory {directory} has no row in {Path(__file__).name}"
            continue
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', source.read_text(), re.M):
            if header in LIBRARIES:
                allowed = ROW[directory] >= ROW[LIBRARIES[header]]
            else:
                used = resolve_include(header, source, root) or directory
                allowed = used == directory or ROW.get(used, len(ROWS)) < ROW[directory]
            if not allowed and (str(name), header) not in EXCEPTIONS:
                yield f"{name}: {directory} may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(find_violations(Path(__file__).resolve().parents[1])) or None)
