"""Accuracy and speed of the arg job, beside SINGER and Relate, printed as Markdown tables."""

import dataclasses
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import common
import msprime
import numpy as np
import tskit
from arg_peers import run_relate, run_singer
from arg_truth import score_allele_ages, score_trees
from common import Bench, part, print_table
from genealogy_truth import write_vcf
from scenarios import Scenario, derive_contig_seed, get_scenario
from simulate import FEATURE_SETS, Contig, draw_recombination_map, simulate_calls

PEER_SCENARIOS = ["constant", "bottleneck"]
PEER_SEEDS = [1, 2]


@dataclasses.dataclass(frozen=True)
class Case:
    scenario: str
    haplotypes: int = 20
    length_bp: int = 1_000_000
    features: str = "clean"  # other feature sets have no AA tags and no known recombination rate
    has_map: bool = False
    ancient_gen: float = 0  # the age of the first half of the samples

    def __str__(self) -> str:
        notes = [self.features] * (self.features != "clean") + ["map"] * self.has_map
        notes += [f"half aged {self.ancient_gen:,.0f}"] * (self.ancient_gen > 0)
        return ", ".join(
            [self.scenario, f"{self.haplotypes} × {self.length_bp / 1e6:g} Mb", *notes]
        )

    def get_scenario(self) -> Scenario:
        return dataclasses.replace(get_scenario(self.scenario), contig_bp=self.length_bp)


@dataclasses.dataclass
class Simulation:
    truth: tskit.TreeSequence
    calls: Contig
    vcf: Path
    options: list[object]  # of the arg job


def fit_history(bench: Bench, case: Case) -> Path:
    """A fit of ten other diploids and 100 Mb, with the case's history and features."""

    def write(path: Path) -> None:
        vcf = bench.simulate(case.scenario, seed=9, features=case.features)
        result, _ = bench.job("fit", vcf, mutation_rate=case.get_scenario().mutation_rate)
        path.write_text(json.dumps(result))

    return bench.cached(f"arg.fit.{case.scenario}.{case.features}.json", write)


def simulate_case(bench: Bench, case: Case, seed: int) -> Simulation:
    scenario, features = case.get_scenario(), FEATURE_SETS[case.features]
    stem = bench.cache / ".".join(map(str, ["arg", *dataclasses.astuple(case), seed]))
    contig_seed = derive_contig_seed(seed, 0)
    options: list[object] = ["--fit", fit_history(bench, case)]
    rate_map = None
    if features.hotspot_fraction > 0:
        rng = np.random.default_rng(contig_seed)
        rate_map = draw_recombination_map(scenario, features.hotspot_fraction, rng)
    else:
        options += ["--recombination-rate", scenario.recombination_rate]
    if rate_map is not None and case.has_map:
        points = zip(
            rate_map.position, rate_map.get_cumulative_mass(rate_map.position), strict=True
        )
        rows = "".join(f"{int(position) + 1} c0 {100 * morgans}\n" for position, morgans in points)
        Path(f"{stem}.gmap").write_text("pos chr cM\n" + rows)
        options += ["--genetic-map", f"{stem}.gmap"]
    diploids = case.haplotypes // 2
    ages = [case.ancient_gen * (index < diploids // 2) for index in range(diploids)]
    if case.ancient_gen > 0:
        rows = "".join(f"s{index},{age}\n" for index, age in enumerate(ages))
        Path(f"{stem}.csv").write_text("sample,age_generations\n" + rows)
        options += ["--sample-sheet", f"{stem}.csv"]
    truth = msprime.sim_ancestry(
        [msprime.SampleSet(1, population=0, time=age) for age in ages],
        demography=scenario.build_demography(),
        sequence_length=case.length_bp,
        recombination_rate=scenario.recombination_rate if rate_map is None else rate_map,
        random_seed=contig_seed,
    )
    calls = simulate_calls(truth, scenario.mutation_rate, features, contig_seed)
    vcf = Path(f"{stem}.vcf")
    write_vcf(vcf, calls.positions + 1, calls.alleles, case.length_bp, case.features == "clean")
    return Simulation(truth, calls, vcf, options)


def run_arg(bench: Bench, case: Case, simulation: Simulation, *outputs: object) -> common.Cost:
    rate = case.get_scenario().mutation_rate
    return bench.job("arg", simulation.vcf, *simulation.options, *outputs, mutation_rate=rate)[1]


def score_arg(bench: Bench, case: Case, simulation: Simulation) -> dict[str, dict[str, float]]:
    """The scores of the draws, of the consensus, and of the allele ages."""
    truth = simulation.truth
    with tempfile.TemporaryDirectory() as name:
        trees, draws, table = (Path(name) / file for file in ("out.trees", "draws", "ages.tsv"))
        run_arg(bench, case, simulation, "--trees", trees, "--draw-trees", draws, "--table", table)
        consensus = tskit.load(trees)
        return {
            "draws": score_trees(list(map(tskit.load, draws.iterdir())), truth),
            "consensus": score_trees([consensus], truth),
            "ages": score_allele_ages(table, truth, simulation.calls),
        }


def print_accuracy(bench: Bench, cases: list[Case], seeds: list[int]) -> None:
    columns = {
        "Error": ("draws", "error"),
        "Bias": ("draws", "bias"),
        "Triplets": ("draws", "triplets"),
        "Coverage": ("draws", "coverage"),
        "Consensus error": ("consensus", "error"),
        "Trees": ("consensus", "trees"),
        "Age error": ("ages", "error"),
        "Age bias": ("ages", "bias"),
        "Age coverage": ("ages", "coverage"),
    }

    def compute_row(case: Case) -> list[object]:
        runs = [score_arg(bench, case, simulate_case(bench, case, seed)) for seed in seeds]
        return [case, *(np.mean([run[a][b] for run in runs]) for a, b in columns.values())]

    print_table(["Data", *columns], map(compute_row, cases))


@part("cache")
def accuracy(bench: Bench) -> None:
    print_accuracy(bench, list(map(Case, PEER_SCENARIOS)), [1, 2, 3, 4, 5])


@part("cache")
def other_data(bench: Bench) -> None:
    cases = [
        Case("constant", features="realistic"),
        Case("constant", features="realistic", has_map=True),
        Case("constant", features="unmasked"),
        Case("growth", features="realistic"),
        Case("constant", ancient_gen=3000),
        Case("diverse", length_bp=100_000),
    ]
    print_accuracy(bench, cases, [1, 2, 3])


@part("cache")
def many_haplotypes(bench: Bench) -> None:
    cases = [
        Case("constant", 200),
        Case("bottleneck", 200),
        Case("growth", 200, features="realistic"),
    ]
    print_accuracy(bench, cases, [1])


@part("cache", "singer")
def peers(bench: Bench) -> None:
    """A peer's output and CPU time are cached. Relate is left out unless its path is given."""

    def compute_rows(case: Case, seed: int) -> Iterator[tuple[str, dict[str, float], float]]:
        simulation = simulate_case(bench, case, seed)
        truth, scenario, suffix = simulation.truth, case.get_scenario(), f"{case.scenario}.{seed}"
        scores = score_arg(bench, case, simulation)
        with tempfile.TemporaryDirectory() as directory:
            cpu_s = run_arg(bench, case, simulation, "--trees", Path(directory) / "out.trees").cpu_s
        yield "Escapement, mean of draws", scores["draws"], cpu_s
        yield "Escapement, consensus", scores["consensus"], cpu_s
        directory = bench.cache / f"singer.{suffix}"
        draws, cpu_s = run_singer(bench.singer, simulation.vcf, scenario, directory)
        yield "SINGER, mean of draws", score_trees(draws, truth), cpu_s
        if bench.relate is not None:
            directory = bench.cache / f"relate.{suffix}"
            draws, cpu_s = run_relate(bench.relate, simulation.calls, scenario, directory)
            yield "Relate", score_trees(draws, truth), cpu_s

    def average_rows(case: Case) -> Iterator[list[object]]:
        for runs in zip(*(compute_rows(case, seed) for seed in PEER_SEEDS), strict=True):
            keys = ["error", "triplets", "coverage"]
            means = [np.mean([scores[key] for _, scores, _ in runs]) for key in keys]
            yield [case.scenario, runs[0][0], *means, np.mean([cpu_s for *_, cpu_s in runs])]

    rows = (row for name in PEER_SCENARIOS for row in average_rows(Case(name)))
    print_table(["Scenario", "Method", "Error", "Triplets", "Coverage", "CPU s"], rows)


def print_cost(bench: Bench, cases: list[Case]) -> None:
    def compute_row(case: Case) -> list[object]:
        with tempfile.TemporaryDirectory() as directory:
            trees = Path(directory) / "out.trees"
            cost = run_arg(bench, case, simulate_case(bench, case, 1), "--trees", trees)
            return [case, f"{cost.cpu_s:.2f}", round(cost.peak_mb), trees.stat().st_size / 1e6]

    print_table(["Data", "CPU s", "Peak MB", "Consensus MB"], map(compute_row, cases))


@part("cache")
def timing(bench: Bench) -> None:
    shapes = [(20, 10**6), (20, 10**7), (200, 10**6), (1000, 10**6)]
    print_cost(bench, [Case("constant", *shape) for shape in shapes])


@part("cache")
def long_region(bench: Bench) -> None:
    print_cost(bench, [Case("constant", 200, 10**7)])


if __name__ == "__main__":
    common.main(__doc__, [accuracy, other_data, many_haplotypes, peers, timing, long_region])
