"""The fit on calls with the artifacts of real genomes: accuracy, coverage and the estimates."""

import dataclasses
from pathlib import Path

import common
import numpy as np
from common import Bench, part, print_table
from scenarios import get_scenario
from simulate import FEATURE_SETS, REALISTIC, Features, write_scenario_vcf

CONTIG_BP = 5_000_000
CONTIG_COUNT = 100
SCORED_RANGE = {
    "min_scored_gen_single": 200,
    "min_scored_gen_cohort": 50,
    "max_scored_gen": 200_000,
}
FEATURES = FEATURE_SETS | {
    "severe": Features(0.75, 1.5, 0.04, 2e-5, 0.4, 0.004),
    "mild": dataclasses.replace(
        REALISTIC,
        mutation_rate_variation=0.5,
        multinucleotide_fraction=0.01,
        false_heterozygote_rate=2e-6,
        collapsed_repeat_fraction=0.0005,
    ),
}
ESTIMATES = {
    "false_heterozygote_rate": ("false calls per Mb", 1e6),
    "multinucleotide_fraction": ("multinucleotide, %", 100),
    "collapsed_repeat_fraction": ("repeats, %", 100),
    "uncallable_fraction": ("uncallable, %", 100),
}


def measure_fit(bench: Bench, name: str, features: str, seed: int, diploids: int) -> list[float]:
    """The error, the coverage, the CPU seconds, and each of ESTIMATES."""
    scenario = dataclasses.replace(get_scenario(name), contig_bp=CONTIG_BP, **SCORED_RANGE)

    def write_vcf(path: Path) -> None:
        with open(path, "w") as output:
            write_scenario_vcf(output, scenario, seed, 10, CONTIG_COUNT, FEATURES[features])

    vcf = bench.cached(f"observation.{name}.{features}.{seed}.vcf", write_vcf)
    result, cost = bench.job("fit", vcf, *(["--samples", "s0"] if diploids == 1 else []))
    estimates = [
        result["observation"][key]["median"] * unit for key, (_, unit) in ESTIMATES.items()
    ]
    return [*scenario.score_history(result["history"], diploids), cost.cpu_s, *estimates]


def print_scores(bench: Bench, cases: list[tuple[str, str]], seeds: list[int]) -> None:
    """`cases` are pairs of a scenario and a key of FEATURES."""
    rows = (
        [
            f"`{name}`, {features}",
            diploids,
            *np.mean([measure_fit(bench, name, features, seed, diploids) for seed in seeds], 0),
        ]
        for diploids in (1, 10)
        for name, features in cases
    )
    labels = [label for label, _ in ESTIMATES.values()]
    print_table(["500 Mb", "diploids", "error", "coverage", "CPU s", *labels], rows)


@part("cache")
def realistic(bench: Bench) -> None:
    for features in ("realistic", "unmasked"):
        cases = [(name, features) for name in ("constant", "bottleneck", "growth")]
        print_scores(bench, cases, [1, 2, 3])


@part("cache")
def variations(bench: Bench) -> None:
    names = ["zigzag", "decline", "random36", "random37", "random38", "random41"]
    print_scores(bench, list(zip(names, ["realistic", "severe", "mild"] * 2, strict=True)), [1])


if __name__ == "__main__":
    common.main(__doc__, [realistic, variations])
