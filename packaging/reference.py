"""Writes the reference to the job options, from their schema, to standard output.

reference.py markdown SCHEMA              docs/options.md
reference.py man SCHEMA TEMPLATE          the man page: the template, with @OPTIONS@ filled in
"""

import itertools
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Option = dict[str, Any]

INTRODUCTION = """\
# Job options

<!-- Written by `./run docs` from the table in src/spec/options.c. -->

An option is a field of the request over HTTP, and a flag on the command line: `mutation_rate` is
`--mutation-rate`. There the subcommand gives `kind` and the file arguments give `datasets`. Where a
flag takes a file or a result, a request takes the id of a dataset or a job.

Times are in generations, sizes in diploid individuals and positions 1-based. The haplotypes of
sample `s` are `s.0` and `s.1`. `escapement inspect` takes the options under Data and Running.

| Value | In JSON | As a flag, or as a JSON string |
|---|---|---|
| List | `["s0", "s1"]` | `s0,s1` |
| By sample | `{"s0": 0.1, "s1": 0.05}` | `s0=0.1,s1=0.05` |
| Two groups | `{"A": ["s0", "s1"], "B": ["s2"]}` | `A=s0,s1,B=s2` |
| Pairs | `[["s0.0", "s1.0"]]` | `s0.0:s1.0` |

Repeating a flag of these kinds adds to it, and line ends separate like commas, so
`--samples "$(cat keep.txt)"` works. In a request, `null` or `""` leaves an option unset.
[schemas/job.json](../schemas/job.json) has the same table for programs.

A mutation rate is refused as a rate per year if it is under 1e-9 and comes with no
`generation_time`, or if it comes to less than 5e-11 a year. So for a species whose rate per
generation really is under 1e-9, give its generation time too."""


def groups(schema: Option) -> Iterator[tuple[str, list[tuple[str, Option]]]]:
    """Each group's heading, with the kinds of job that it is for, and its options."""
    everything = schema["properties"]["kind"]["enum"]
    by_group = itertools.groupby(schema["properties"].items(), lambda item: item[1]["x-group"])
    for title, members in by_group:
        options = list(members)
        kinds = options[0][1]["x-kinds"]
        yield title if kinds == everything else f"{title} ({', '.join(kinds)})", options


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1 else re.sub("e-0", "e-", f"{value:g}")


def values(option: Option) -> str:
    bounded = option.get("items") or option.get("additionalProperties") or option
    if "minimum" not in bounded:
        return str(option["x-text"])
    limits = f"{number(bounded['minimum'])} to {number(bounded['maximum'])}"
    return limits if bounded is option else f"{option['x-text']} ({limits})"


def default(option: Option) -> str:
    value = option.get("default", "")
    return f"{value:g}" if isinstance(value, float) else json.dumps(value).strip('"')


def markdown(schema: Option) -> Iterator[str]:
    yield INTRODUCTION
    for heading, options in groups(schema):
        yield f"\n## {heading}\n\n| Option | Values | Default | Meaning |\n|---|---|---|---|"
        for name, option in options:
            cells = [f"`{name}`", values(option), default(option), option["description"]]
            yield "| " + " | ".join(cell.replace("|", " \\| ") for cell in cells) + " |"


def roff(schema: Option) -> Iterator[str]:
    for heading, options in groups(schema):
        yield f".SS {heading}"
        for name, option in options:
            if name in ("kind", "datasets"):  # the subcommand, and its files
                continue
            flag = f"--{name}".replace("_", "-").replace("-", "\\-")
            yield f".TP\n\\fB{flag}\\fR \\fI{option['x-text']}\\fR\n{option['description']}"
            if "default" in option:
                yield f"Default: {default(option)}."


def main(form: str, schema_path: str, template: str = "") -> None:
    schema = json.loads(Path(schema_path).read_text())
    if form == "markdown":
        print("\n".join(markdown(schema)))
    else:
        print(Path(template).read_text().replace("@OPTIONS@", "\n".join(roff(schema))), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
