"""What the benchmarks share: arguments, cached simulations, measured processes and tables."""

import argparse
import dataclasses
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scenarios import MUTATION_RATE, get_scenario
from simulate import FEATURE_SETS, write_scenario_vcf

ROOT = Path(__file__).resolve().parents[2]

PATHS = {
    "escapement": "the program",
    "cache": "a directory for simulations and the peers' output",
    "data": "the directory of public data",
    "psmc": "PSMC's program",
    "msmc2": "MSMC2's program",
    "gone2": "GONE2's program",
    "singer": "SINGER's singer_master",
    "relate": "Relate's program",
    "gamma-smc": "Gamma-SMC's program",
    "torch": "a Python that has PyTorch",
}


@dataclasses.dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float
    output: bytes
    errors: bytes


def measure(*command, repeats=1, feed=(), env=None):
    """The cost of the quickest of `repeats` runs. `feed` gives pieces of the standard input."""

    def once(directory):
        # GNU time forks the command itself, so that Python's memory is not counted.
        timed = ["time", "-f", "%M", "-o", directory / "cost", *map(str, command)]
        with open(directory / "out", "wb") as out, open(directory / "err", "wb") as err:
            started = time.perf_counter()
            with subprocess.Popen(
                timed, stdin=subprocess.PIPE, stdout=out, stderr=err, env=env
            ) as child:
                child.stdin.writelines(feed)
            wall_s = time.perf_counter() - started
        errors = (directory / "err").read_bytes()
        if child.returncode != 0:
            sys.exit(f"{command} failed:\n{errors.decode()[-2000:]}")
        peak_kb = int((directory / "cost").read_text().split()[-1])
        return wall_s, peak_kb / 1024, (directory / "out").read_bytes(), errors

    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as directory:
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            rest = once(Path(directory))
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            costs.append(Cost(sum(after[:2]) - sum(before[:2]), *rest))
    return min(costs, key=lambda cost: cost.wall_s)


def print_table(header, rows):
    """Prints each row as it comes; floats get three decimals."""
    print("| " + " | ".join(header) + " |\n|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()


class Bench:
    """Has an attribute for each of PATHS, None unless given."""

    def __init__(self, args):
        vars(self).update(vars(args))
        if self.cache is not None:
            self.cache.mkdir(parents=True, exist_ok=True)

    def cached(self, name, write):
        """The path of a file in the cache; write(path) makes it if it is not there."""
        path = self.cache / name
        if not path.exists():
            partial = path.with_name("partial." + name)
            write(partial)
            partial.rename(path)
        return path

    def simulate(self, name, seed=1, diploids=10, contigs=10, features="clean"):
        def write(path):
            with open(path, "w") as out:
                write_scenario_vcf(
                    out, get_scenario(name), seed, diploids, contigs, FEATURE_SETS[features]
                )

        shape = "" if (diploids, contigs) == (10, 10) else f".{diploids}x{contigs}"
        return self.cached(f"{name}.{features}.{seed}{shape}.vcf", write)

    def job(self, kind, *args, mutation_rate=MUTATION_RATE, threads=1, **how):
        """The result of a job on the command line, and its cost."""
        options = ["--mutation-rate", mutation_rate, "--threads", threads]
        cost = measure(self.escapement, kind, *args, *options, **how)
        return json.loads(cost.output), cost


def part(*needs):
    """Marks a function of the bench as a part, skipped unless the paths named are given."""

    def mark(function):
        function.needs = needs
        return function

    return mark


def main(description, parts, bench_class=Bench):
    """Runs the parts of one benchmark that --only names, or all of them."""
    by_name = {function.__name__: function for function in parts}
    parser = argparse.ArgumentParser(description=description)
    for name, meaning in PATHS.items():
        parser.add_argument(
            f"--{name}",
            type=lambda text: Path(text).absolute(),
            help=meaning,
            required=name == "escapement",
        )
    parser.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    bench = bench_class(parser.parse_args())
    for name in bench.only:
        lacking = [
            need for need in by_name[name].needs if getattr(bench, need.replace("-", "_")) is None
        ]
        if lacking:
            print(f"Skipped `{name}`, which needs --{' and --'.join(lacking)}.\n")
        else:
            by_name[name](bench)
