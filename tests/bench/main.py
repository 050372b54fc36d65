"""Runs the benchmarks: ./run bench [TOPIC ...] [options]. With no topic, it runs `fit`.

Each topic prints Markdown tables, and skips the parts whose paths were not given.
`./run bench TOPIC --help` lists the paths and the parts.
"""

import itertools
import subprocess
import sys
from pathlib import Path

TOPICS = [
    "fit",
    "histories",
    "observation",
    "recent",
    "populations",
    "study",
    "inputs",
    "tmrca",
    "decoders",
    "roh",
    "genealogy",
    "arg",
    "service",
    "scale",
]


def main():
    program, words = sys.argv[1:3], sys.argv[3:]  # ./run puts `--escapement PATH` first
    topics = list(itertools.takewhile(TOPICS.__contains__, words))
    options = program + words[len(topics) :]
    if not topics and "--help" in options:
        print(__doc__ + "Topics: " + ", ".join(TOPICS))
        return
    for topic in topics or ["fit"]:
        script = Path(__file__).with_name(topic + ".py")
        subprocess.run([sys.executable, script, *options], check=True)


if __name__ == "__main__":
    main()
