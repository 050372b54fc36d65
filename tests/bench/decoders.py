"""The decoders on realistic calls: error against the true times, and a neutral sweep scan."""

import itertools
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import common
import numpy as np
from common import Bench, part, print_table
from scenarios import derive_contig_seed, get_scenario
from simulate import FEATURE_SETS, draw_recombination_map, simulate_calls, write_vcf

DIPLOID_COUNT = 10
CONTIG_COUNT = 4
STRIDE_BP = 10_000
WINDOW_BP = 100_000
YOUNG_QUANTILE = 0.1  # of the true times


@dataclass
class Simulation:
    vcf: Path
    genetic_map: Path
    rate_maps: list[Any]
    times: np.ndarray  # [contig, position, haplotype, haplotype] at multiples of STRIDE_BP


def compute_times(ancestry: Any) -> np.ndarray:
    count = ancestry.num_samples
    positions = np.arange(STRIDE_BP, int(ancestry.sequence_length) + 1, STRIDE_BP)
    times = np.ones((len(positions), count, count))
    tree = ancestry.first()
    for row, position in enumerate(positions):
        tree.seek(position - 1)
        for first, second in itertools.combinations(range(count), 2):
            times[row, first, second] = times[row, second, first] = tree.tmrca(first, second)
    return times


def load_simulation(bench: Bench, name: str, feature_set: str) -> Simulation:
    scenario, features = get_scenario(name), FEATURE_SETS[feature_set]
    seeds = [derive_contig_seed(7, index) for index in range(CONTIG_COUNT)]
    rate_maps = [
        draw_recombination_map(scenario, features.hotspot_fraction, np.random.default_rng(seed))
        for seed in seeds
    ]

    def write_ancestry(path: Path) -> None:
        ancestries = [
            scenario.simulate_ancestry(DIPLOID_COUNT, seed, rate_map)
            for seed, rate_map in zip(seeds, rate_maps, strict=True)
        ]
        path.write_bytes(pickle.dumps((ancestries, np.stack([*map(compute_times, ancestries)]))))

    ancestry_path = bench.cached(f"decoders.{name}.pickle", write_ancestry)
    ancestries, times = pickle.loads(ancestry_path.read_bytes())

    def write_calls(path: Path) -> None:
        contigs = (
            simulate_calls(ancestry, scenario.mutation_rate, features, seed)
            for ancestry, seed in zip(ancestries, seeds, strict=True)
        )
        with path.open("w") as output:
            write_vcf(output, contigs, scenario.contig_bp)

    def write_map(path: Path) -> None:
        with path.open("w") as output:
            for index, rate_map in enumerate(rate_maps):
                centimorgans = 100 * rate_map.get_cumulative_mass(rate_map.position)
                for position, distance in zip(rate_map.position, centimorgans, strict=True):
                    print(f"c{index}\t.\t{distance:.9f}\t{max(position, 1):.0f}", file=output)

    vcf = bench.cached(f"decoders.{name}.{feature_set}.vcf", write_calls)
    return Simulation(vcf, bench.cached(f"decoders.{name}.map", write_map), rate_maps, times)


def get_haplotype_index(name: str) -> int:
    return 2 * int(name[1:-2]) + int(name[-1])


def score_times(simulation: Simulation, table: Path, pair_count: int) -> list[float]:
    """RMS error of ln t, coverage, and the median ratio to the truth in young segments."""
    rows = np.loadtxt(table, skiprows=1, usecols=(1, 4, 5, 6))
    contigs = np.loadtxt(table, str, skiprows=1, usecols=0)
    names = np.loadtxt(table, str, skiprows=1, usecols=(2, 3), max_rows=pair_count)
    pairs = np.tile(np.vectorize(get_haplotype_index)(names), (len(rows) // pair_count, 1))
    contig_index = np.char.lstrip(contigs, "c").astype(int)
    truth = simulation.times[contig_index, rows[:, 0].astype(int) // STRIDE_BP - 1, *pairs.T]
    ln_ratio = np.log(rows[:, 1] / truth)
    is_young = truth < np.quantile(truth, YOUNG_QUANTILE)
    coverage = np.mean((rows[:, 2] <= truth) & (truth <= rows[:, 3]))
    return [np.sqrt(np.mean(ln_ratio**2)), coverage, np.exp(np.median(ln_ratio[is_young]))]


def correlate_scan(simulation: Simulation, summary: Path) -> float:
    """Spearman's correlation between a window's young fraction and its true rate."""
    from scipy.stats import spearmanr

    contigs = np.loadtxt(summary, str, skiprows=1, usecols=0)
    windows = np.loadtxt(summary, skiprows=1, usecols=(1, 2, 5))
    rates = [
        np.diff(simulation.rate_maps[int(contig[1:])].get_cumulative_mass([first - 1, last]))[0]
        for contig, (first, last, _) in zip(contigs, windows, strict=True)
    ]
    return float(spearmanr(rates, windows[:, 2])[0])


def list_tmrca_rows(bench: Bench) -> Iterator[list[object]]:
    table, summary = bench.cache / "decoders.tsv", bench.cache / "decoders.summary.tsv"
    cases = [("constant", "realistic"), ("bottleneck", "realistic"), ("constant", "unmasked")]
    for name, feature_set in cases:
        simulation, fit = load_simulation(bench, name, feature_set), bench.cache / "decoders.json"
        fit.write_bytes(bench.job("fit", simulation.vcf)[1].output)
        options = ["--fit", fit, "--pairs", "all", "--stride", STRIDE_BP, "--window", WINDOW_BP]
        options += ["--table", table, "--summary", summary]
        for method, map_options in itertools.product(
            ["exact", "flow"], [[], ["--genetic-map", simulation.genetic_map]]
        ):
            result = bench.job("tmrca", simulation.vcf, *options, "--method", method, *map_options)
            member = result[0]["tmrca"]
            yield [
                f"{name}, {feature_set}",
                method,
                member["recombination_map"],
                *score_times(simulation, table, member["table"]["series"]),
                correlate_scan(simulation, summary),
                result[1].cpu_s,
            ]


@part("cache")
def tmrca(bench: Bench) -> None:
    header = ["Data", "Method", "Map", "Error", "Coverage", "Young bias", "Scan", "CPU s"]
    print_table(header, list_tmrca_rows(bench))


if __name__ == "__main__":
    common.main(__doc__, [tmrca])
