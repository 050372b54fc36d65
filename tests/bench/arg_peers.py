"""Runs SINGER and Relate on a simulated contig, and reads their genealogies as tree sequences."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tskit
from common import measure
from scenarios import Scenario
from simulate import Contig

SINGER_DRAWS = 100  # its default
SINGER_BURN_IN = 20
# SINGER's and Relate's readers need strictly increasing node times.
TIME_INCREMENT = 1e-4


def run_once(directory: Path, run: Callable[[], float]) -> float:
    """The CPU seconds of `run`, which writes into `directory` unless an earlier call did."""
    record = directory / "cpu_seconds.json"
    if not record.exists():
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        record.write_text(json.dumps(run()))
    return float(json.loads(record.read_text()))


def read_singer_draw(directory: Path, index: int) -> tskit.TreeSequence:
    times = np.loadtxt(directory / f"out_nodes_{index}.txt")
    edges = np.loadtxt(directory / f"out_branches_{index}.txt")
    edges = edges[edges[:, 2] >= 0]
    tables = tskit.TableCollection(edges[:, 1].max())
    offsets = TIME_INCREMENT * np.arange(len(times)) * (times > 0)
    tables.nodes.set_columns(flags=(times == 0).astype(np.uint32), time=times + offsets)
    tables.edges.set_columns(edges[:, 0], edges[:, 1], *edges[:, 2:].T.astype(np.int32))
    tables.sort()
    return tables.tree_sequence()


def run_singer(
    program: Path, vcf: Path, scenario: Scenario, directory: Path
) -> tuple[list[tskit.TreeSequence], float]:
    """`program` is singer_master. It is told that REF is ancestral, and gets the true rates."""

    def run() -> float:
        options = {
            "-vcf": vcf.with_suffix(""),
            "-output": directory / "out",
            "-m": scenario.mutation_rate,
            "-ratio": scenario.recombination_rate / scenario.mutation_rate,
            "-start": 0,
            "-end": scenario.contig_bp,
            "-polar": 0.99,
        }
        return measure(program, *(word for pair in options.items() for word in pair)).cpu_s

    cpu_seconds = run_once(directory, run)
    indices = range(SINGER_BURN_IN, SINGER_DRAWS)
    return [read_singer_draw(directory, index) for index in indices], cpu_seconds


def write_relate_inputs(calls: Contig, scenario: Scenario, directory: Path) -> None:
    rows = zip(calls.positions + 1, calls.alleles, strict=True)
    (directory / "in.haps").write_text(
        "".join(f"1 . {position} A C {' '.join(map(str, row))}\n" for position, row in rows)
    )
    samples = "".join(f"s{index} s{index} 0\n" for index in range(calls.alleles.shape[1] // 2))
    (directory / "in.sample").write_text("ID_1 ID_2 missing\n0 0 0\n" + samples)
    rate, length = scenario.recombination_rate, scenario.contig_bp + 1
    (directory / "in.map").write_text(
        f"pos rate cM\n0 {rate * 1e8} 0\n{length} {rate * 1e8} {100 * rate * length}\n"
    )
    starts, sizes = scenario.get_epochs()
    (directory / "in.coal").write_text(
        f"A\n{' '.join(map(str, starts))} 1e8\n0 0 {' '.join(map(str, 0.5 / sizes))} "
        f"{0.5 / sizes[-1]}\n"
    )


def read_relate_trees(directory: Path, calls: Contig, length_bp: int) -> tskit.TreeSequence:
    """A line of the .anc file is `first site: parent:(branch length ...) ...`, node by node."""
    sample_count = calls.alleles.shape[1]
    lines = [line.split(": ", 1) for line in (directory / "out.anc").read_text().splitlines()[2:]]
    bounds = [0, *(calls.positions[int(site)] for site, _ in lines[1:]), length_bp]
    tables = tskit.TableCollection(length_bp)
    tables.nodes.set_columns(np.ones(sample_count, np.uint32), np.zeros(sample_count))
    for (_, text), left, right in zip(lines, bounds, bounds[1:], strict=False):
        branches = [branch.split(":(") for branch in text.split(")")[:-1]]
        times = np.zeros(len(branches))
        ids = [*range(sample_count), *range(len(tables.nodes), len(tables.nodes) + sample_count)]
        for child, (parent, fields) in enumerate(branches[:-1]):
            length = float(fields.split()[0]) + TIME_INCREMENT
            times[int(parent)] = max(times[int(parent)], times[child] + length)
            tables.edges.add_row(left, right, ids[int(parent)], ids[child])
        tables.nodes.append_columns(np.zeros(sample_count - 1, np.uint32), times[sample_count:])
    tables.sort()
    return tables.tree_sequence()


def run_relate(
    program: Path, calls: Contig, scenario: Scenario, directory: Path
) -> tuple[list[tskit.TreeSequence], float]:
    """Relate gets the true history and rates. It writes to its working directory."""

    def run() -> float:
        write_relate_inputs(calls, scenario, directory)
        inputs = [f"--{name}=in.{name}" for name in ("haps", "sample", "map", "coal")]
        options = ["--mode=All", "-m", scenario.mutation_rate, "--seed=1", "-o", "out"]
        return measure("env", "-C", directory, program, *inputs, *options).cpu_s

    cpu_seconds = run_once(directory, run)
    return [read_relate_trees(directory, calls, scenario.contig_bp)], cpu_seconds
