"""Split times against msprime's truth, and what screening does to clean and misleading data."""

import json
from collections.abc import Iterator
from pathlib import Path

import common
import numpy as np
import population_cohorts as cohorts
from common import MUTATION_RATE, Bench, part, print_table
from population_cohorts import Cohort, Split
from scenarios import SCENARIOS

CLEAN_SPLITS = {str(time): Split(time) for time in (1000, 3000, 10_000)}
OTHER_SPLITS = {
    "200": Split(200),
    "500": Split(500),
    "unequal": Split(3000, 30_000, 3000),
    "bottleneck": Split(3000, bottleneck=True),
    "migration": Split(5000, migration=2.5e-5),
    "heavy": Split(10_000, migration=1e-4),
}
CLEAN_HISTORIES: dict[str, dict[float, float]] = {
    "small": {0: 500},
    "crash50": {0: 50, 20: 10_000},
    "crash200": {0: 200, 100: 10_000},
    "crash1000": {0: 1000, 50: 20_000},
}
FAULTS = {  # name: (fault, phased, diploids)
    "none": (cohorts.inbreeding(0, 0), True, 10),
    "uneven missing calls": (cohorts.missing_calls, True, 10),
    "one of ten inbred, F 0.25": (cohorts.inbreeding(1, 0.25), True, 10),
    "one of two inbred, F 0.5": (cohorts.inbreeding(1, 0.5), True, 2),
    "a lone genome, F 0.25": (cohorts.inbreeding(1, 0.25), True, 1),
    "all inbred, F 0.25, unphased": (cohorts.inbreeding(10, 0.25), False, 10),
    "all selfers, F 0.9": (cohorts.inbreeding(10, 0.9), True, 10),
    "all selfers, F 0.9, unphased": (cohorts.inbreeding(10, 0.9), False, 10),
    "a duplicate": (cohorts.kinship(2, 1), True, 10),
    "parent and child": (cohorts.kinship(1, 1), True, 10),
    "half siblings": (cohorts.kinship(1, 0.5), True, 10),
    "one lacks 40% of its heterozygotes": (cohorts.dropout, True, 10),
}
PARENTS = {  # name: (share of the genome in runs, meioses)
    "One selfed parent": (0.5, 2),
    "Parents who are siblings": (0.25, 4),
    "Half siblings": (0.125, 4),
    "First cousins": (0.0625, 6),
}
SCREENING_CODES = [
    "inbred_samples",
    "inbred_cohort",
    "duplicate_samples",
    "related_samples",
    "heterozygosity_outlier",
    "heterozygote_deficit",
    "population_structure",
]
FOUR_AND_FOUR = "A=s0,s1,s2,s3,B=s4,s5,s6,s7"


def split_file(bench: Bench, name: str, split: Split, seed: int) -> Path:
    return bench.cached(
        f"split-{name}.{seed}.vcf",
        lambda path: cohorts.simulate(split.demography(), {"A": 4, "B": 4}, seed).write(path),
    )


def history_file(bench: Bench, name: str, seed: int) -> Path:
    demography = cohorts.one_population(CLEAN_HISTORIES[name])
    return bench.cached(
        f"{name}.{seed}.vcf", lambda path: cohorts.simulate(demography, {"A": 10}, seed).write(path)
    )


def cross_coalescence(bench: Bench, *files: Path, populations: str = FOUR_AND_FOUR) -> dict:
    return bench.job("fit", *files, "--populations", populations)[0]["cross_coalescence"]


def half_way(times: np.ndarray, relative: np.ndarray) -> float:
    k = np.argmax(relative >= 0.5)
    return float(np.interp(0.5, relative[k - 1 : k + 1], times[k - 1 : k + 1]))


def score_split(bench: Bench, name: str, split: Split, seeds: int) -> list:
    times = np.geomspace(20, 100_000, 800)
    true_rate = split.relative_rate(times)
    truth = half_way(times, true_rate) if split.migration else split.generations
    found, inside, flow = [], [], []
    for seed in range(1, seeds + 1):
        cross = cross_coalescence(bench, split_file(bench, name, split, seed))
        lower, upper = (
            np.interp(times, cross["generations"], cross[k]) for k in ("lower", "upper")
        )
        inside.append(np.mean((lower - 0.02 <= true_rate) & (true_rate <= upper + 0.02)))
        flow.append(cross["gene_flow_probability"])
        time = cross["split_generations"] or {}
        found.append([time.get(k, np.nan) for k in ("median", "lower", "upper")])
    median, lower, upper = np.array(found).T / truth
    dated = median[~np.isnan(median)]
    return [
        name,
        round(truth),
        f"{dated.mean():.2f} ({dated.min():.2f} to {dated.max():.2f})" if len(dated) else "",
        f"{len(dated)} of {seeds}",
        f"{np.sum((lower <= 1) & (upper >= 1))} of {seeds}",
        np.nanmean(upper - lower) if len(dated) else "",
        *np.mean([inside, flow], 1),
    ]


@part("cache")
def splits(bench: Bench) -> None:
    header = ["Split", "Half-way time", "Estimate / truth", "Dated", "Interval holds it"]
    print_table(
        [*header, "Width / truth", "Rate within 0.02 of the band", "P(gene flow)"],
        (
            score_split(bench, name, split, 10 if name in CLEAN_SPLITS else 3)
            for name, split in (CLEAN_SPLITS | OTHER_SPLITS).items()
        ),
    )
    files = [history_file(bench, name, seed) for name in CLEAN_HISTORIES for seed in (1, 2, 3)]
    false = sum(bool(cross_coalescence(bench, path)["split_generations"]) for path in files)
    print(f"Splits reported between two halves of one population: {false} of {len(files)}.\n")


@part("data")
def real(bench: Bench) -> None:
    directory = bench.data / "multihetsep"
    _, left, right, first, cross, second = np.loadtxt(
        directory / "Yoruba_French.8haps.combined.msmc2.final.txt", skiprows=1, unpack=True
    )
    published = half_way((left + right) / 2 / MUTATION_RATE, 2 * cross / (first + second))
    files = sorted(directory.glob("*.multihetsep.txt.gz"))
    time = cross_coalescence(bench, *files, populations="Y=s0,s1,F=s2,s3")["split_generations"]
    print(
        f"Yoruba and French: half-way at {time['median']:.0f} generations ({time['lower']:.0f} to "
        f"{time['upper']:.0f}); the published curve's is {published:.0f}.\n"
    )


def screening_codes(document: dict) -> str:
    codes = [finding["code"] for finding in document["findings"]]
    return ", ".join(code for code in codes if code in SCREENING_CODES)


def alarms(bench: Bench, paths: list[Path], size: int) -> str:
    """How many groups of this size, from files of ten diploids, get a finding."""
    found = []
    for path in paths:
        for first in range(0, 10, size):
            samples = ",".join(f"s{i}" for i in range(first, first + size))
            cost = common.measure(bench.escapement, "inspect", path, "--samples", samples)
            found.append(bool(screening_codes(json.loads(cost.output))))
    return f"{sum(found)} of {len(found)}"


@part("cache")
def false_alarms(bench: Bench) -> None:
    seeds, sizes = (1, 2, 3), (1, 2, 5, 10)
    files = {"six scenarios": [bench.simulate(n, seed) for n in SCENARIOS for seed in seeds]}
    files |= {name: [history_file(bench, name, seed) for seed in seeds] for name in CLEAN_HISTORIES}
    print_table(
        ["Clean history", *(f"Findings in cohorts of {size}" for size in sizes)],
        ([name, *(alarms(bench, paths, size) for size in sizes)] for name, paths in files.items()),
    )


@part("cache")
def lone(bench: Bench) -> None:
    def gigabase(sizes: dict[float, float]) -> Cohort:
        return cohorts.simulate(cohorts.one_population(sizes), {"A": 10}, seed=5, contigs=100)

    def genomes() -> Iterator[tuple[str, Cohort]]:
        outbred, rng = gigabase({0: 10_000}), np.random.default_rng(1)
        for name, (share, meioses) in PARENTS.items():
            yield name, cohorts.related_parents(outbred, share, meioses, rng)
        for size, age in [(25, 10), (50, 20), (100, 20), (50, 50)]:
            yield f"{size} individuals for {age} generations", gigabase({0: size, age: 10_000})

    path = bench.cache / "lone.vcf"
    print_table(
        ["A lone genome of 1 Gb", "Taken for inbred"],
        ([name, alarms(bench, [cohort.write(path)], 1)] for name, cohort in genomes()),
    )


@part("cache")
def faults(bench: Bench) -> None:
    def error(result: dict) -> float:
        history, times = result["history"], np.geomspace(20, 100_000, 200)
        size = np.interp(np.log(times), np.log(history["generations"]), np.log(history["median"]))
        return np.sqrt(np.mean((size - np.log(10_000)) ** 2))

    def rows() -> Iterator[list]:
        clean = cohorts.simulate(cohorts.one_population({0: 10_000}), {"A": 10}, seed=4)
        for name, (fault, phased, diploids) in FAULTS.items():
            cohort = Cohort(clean.position, clean.allele[: 2 * diploids].copy(), phased)
            fault(cohort, np.random.default_rng(1))
            path = cohort.write(bench.cache / "fault.vcf")
            result, unscreened = (
                bench.job("fit", path, f"--screen={on}")[0] for on in ("true", "false")
            )
            yield [name, screening_codes(result) or "none", error(result), error(unscreened)]

    print_table(["Fault", "Finding", "Error in ln N_e", "Without screening"], rows())


@part("cache")
def timing(bench: Bench) -> None:
    path = split_file(bench, "3000", CLEAN_SPLITS["3000"], 1)
    _, cost = bench.job("fit", path, "--populations", FOUR_AND_FOUR, repeats=3)
    print(f"Two populations of four diploids, 100 Mb: {cost.cpu_s:.2f} CPU seconds.\n")


if __name__ == "__main__":
    common.main(__doc__, [splits, real, false_alarms, lone, faults, timing])
