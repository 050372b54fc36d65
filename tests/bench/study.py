"""Studies of several populations: unphased splits, sample ages, and 20 populations at 1 Gb."""

import json
import subprocess
import time
from collections import defaultdict
from pathlib import Path

import common
import msprime
import numpy as np
import study_simulation as simulation
from common import Bench, part, print_table
from scenarios import get_scenario
from simulate import FEATURE_SETS
from study_simulation import Branch

DIPLOID_COUNT = 4
CONTIG_COUNT = 40  # 200 Mb
SEEDS = (1, 2, 3)
EQUAL_SIZES = {f"t{split_gen}": Branch(split_gen) for split_gen in (200, 500, 2000, 8000)}
UNEQUAL_SIZES = {
    "small500": Branch(500, 3000),
    "large500": Branch(500, 30_000),
    "small2000": Branch(2000, 3000),
    "large2000": Branch(2000, 30_000),
    "small8000": Branch(8000, 3000),
}
GENE_FLOW = {
    "weak": Branch(10_000, migration_rate=1e-5),
    "moderate": Branch(5000, migration_rate=2.5e-5),
    "strong": Branch(10_000, migration_rate=1e-4),
}
DESIGNS = {  # name: (branches, features)
    "equal": (EQUAL_SIZES, "clean"),
    "unequal": (UNEQUAL_SIZES, "clean"),
    "equal-realistic": (EQUAL_SIZES, "realistic"),
    "unequal-realistic": (UNEQUAL_SIZES, "realistic"),
    "migration": (GENE_FLOW, "clean"),
    "migration-realistic": (GENE_FLOW, "realistic"),
}
TRUNK_HALVES = ("trunk1", "trunk2")
ANCIENT_AGE_GEN = 1500
LARGE_POPULATION_COUNT = 20
LARGE_DIPLOID_COUNT = 10


def simulate_design(bench: Bench, name: str, seed: int) -> tuple[Path, Path]:
    """The genotypes and the sample sheet: two halves of the trunk, then each branch."""
    branches, features = DESIGNS[name]
    samples = [msprime.SampleSet(DIPLOID_COUNT, p) for p in ("trunk", "trunk", *branches)]
    contigs = simulation.simulate_study(
        simulation.build_demography(branches), samples, FEATURE_SETS[features], seed, CONTIG_COUNT
    )
    vcf = bench.cached(
        f"study-{name}.{seed}.vcf", lambda path: simulation.write_unphased_vcf(path, contigs)
    )
    labels = [label for label in (*TRUNK_HALVES, *branches) for _ in range(DIPLOID_COUNT)]
    return vcf, simulation.write_sheet(bench.cache / f"study-{name}.csv", "population", labels)


def fit_splits(bench: Bench, name: str) -> list[dict]:
    splits = []
    for seed in SEEDS:
        vcf, sheet = simulate_design(bench, name, seed)
        result, _ = bench.job("fit", vcf, "--sample-sheet", sheet, "--group-by", "population")
        splits += result["splits"]
    return splits


def score_splits(splits: list[dict], true_gen: float) -> list:
    times = [split["split_generations"] for split in splits if split["split_generations"]]
    row = [round(true_gen), f"{len(times)} of {len(splits)}"]
    if not times or true_gen == 0:
        return [*row, "", "", "", "", ""]
    median, lower, upper = (
        np.array([each[key] for each in times]) / true_gen for key in ("median", "lower", "upper")
    )
    return [
        *row,
        f"{median.mean():.2f} ({median.min():.2f} to {median.max():.2f})",
        int(np.sum(abs(median - 1) <= 0.15)),
        int(np.sum((lower <= 1) & (upper >= 1))),
        f"{np.mean(upper - lower):.2f}",
        sum(split["gene_flow_probability"] > 0.9 for split in splits),
    ]


@part("cache")
def splits(bench: Bench) -> None:
    rows = []
    for name, (branches, _) in DESIGNS.items():
        by_truth = defaultdict(list)
        for split in fit_splits(bench, name):
            pair = [branches[p] for p in (split["first"], split["second"]) if p in branches]
            if branches is GENE_FLOW and len(pair) == 2:
                continue
            oldest = max(pair, key=lambda branch: branch.split_gen, default=Branch(0))
            by_truth[oldest.split_gen, oldest.migration_rate].append(split)
        rows += [
            [f"{name} {rate:g}" if rate else name, *score_splits(group, true_gen)]
            for (true_gen, rate), group in sorted(by_truth.items())
        ]
    header = ["Design", "Truth", "Dated", "Estimate / truth", "Within 15%", "Interval holds it"]
    print_table([*header, "Width / truth", "Gene flow reported"], rows)


def simulate_ancient_samples(bench: Bench, name: str, seed: int) -> Path:
    samples = [msprime.SampleSet(5, 0, age_gen) for age_gen in (0, ANCIENT_AGE_GEN)]
    contigs = simulation.simulate_study(
        get_scenario(name).build_demography(), samples, FEATURE_SETS["clean"], seed, 20
    )
    return bench.cached(
        f"ancient-{name}.{seed}.vcf", lambda path: simulation.write_unphased_vcf(path, contigs)
    )


@part("cache")
def ages(bench: Bench) -> None:
    sheet = simulation.write_sheet(
        bench.cache / "ages.csv", "age_generations", ["0"] * 5 + [str(ANCIENT_AGE_GEN)] * 5
    )
    variants = {
        "With ages": ["--sample-sheet", sheet],
        "Modern half alone": ["--samples", "s0,s1,s2,s3,s4"],
        "Ages ignored": ["--screen=false"],
    }

    def score(name: str, options: list) -> str:
        paths = (simulate_ancient_samples(bench, name, seed) for seed in SEEDS)
        histories = (bench.job("fit", path, *options)[0]["history"] for path in paths)
        scores = [get_scenario(name).score_history(history, 5) for history in histories]
        return "{:.3f} ({:.2f})".format(*np.mean(scores, 0))

    print_table(
        ["RMS error of ln N_e (coverage)", *variants],
        (
            [name, *(score(name, options) for options in variants.values())]
            for name in ("constant", "bottleneck", "growth")
        ),
    )


def pack_large_study(bench: Bench, path: Path) -> None:
    """20 populations that left the trunk together, so that relabeling them gives new contigs."""
    branches = {f"p{index}": Branch(1000) for index in range(LARGE_POPULATION_COUNT)}
    samples = [msprime.SampleSet(LARGE_DIPLOID_COUNT, name) for name in branches]
    demography = simulation.build_demography(branches)
    contigs = simulation.simulate_study(demography, samples, FEATURE_SETS["clean"], 1, 10)
    vcf = simulation.generate_rotated_vcf(list(contigs), LARGE_POPULATION_COUNT)
    common.measure(bench.escapement, "pack", "/dev/stdin", path, feed=vcf)


def time_stages(bench: Bench, request: dict) -> dict[str, float]:
    """The wall time on one thread at which each stage first reports, and "done"."""
    path = bench.cache / "study-request.json"
    path.write_text(json.dumps(request | {"mutation_rate": common.MUTATION_RATE, "threads": 1}))
    command = [bench.escapement, "run", path, "-o", bench.cache / "study-result.json"]
    start_s = time.perf_counter()
    seconds: dict[str, float] = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for event in map(json.loads, process.stdout or ()):
            seconds.setdefault(event.get("stage", event["type"]), time.perf_counter() - start_s)
    return seconds


@part("cache")
def timing(bench: Bench) -> None:
    packed = bench.cached("study-large.packed", lambda path: pack_large_study(bench, path))
    names = [f"p{p}" for p in range(LARGE_POPULATION_COUNT) for _ in range(LARGE_DIPLOID_COUNT)]
    sheet = simulation.write_sheet(bench.cache / "study-large.csv", "population", names)
    inputs = {"datasets": [str(packed)]}
    study = time_stages(bench, inputs | {"sample_sheet": str(sheet), "group_by": "population"})
    separate_s = [
        time_stages(
            bench, inputs | {"samples": [f"s{i}" for i, n in enumerate(names) if n == name]}
        )["done"]
        for name in ("p0", "p1", "p2")
    ]
    print_table(
        ["20 populations of 10 diploids, 1 Gb, packed", "One thread, s"],
        [
            [
                "20 separate fits (from the mean of 3)",
                LARGE_POPULATION_COUNT * float(np.mean(separate_s)),
            ],
            ["One job: reading and 20 histories", study["divergence"]],
            ["One job: 190 splits and the result", study["done"] - study["divergence"]],
        ],
    )


if __name__ == "__main__":
    common.main(__doc__, [splits, ages, timing])
