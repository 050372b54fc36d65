"""The last 200 generations: accuracy, dating, scale, and the comparison with GONE2."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msprime
import numpy as np
from common import Bench, Cost, main, measure, part, print_table
from pedigree import RECOMBINATION_RATE, select_markers, simulate_chromosomes, write_plink
from scenarios import MUTATION_RATE, Scenario
from simulate import Contig, draw_mutations, write_vcf

CHROMOSOME_BP, DIPLOID_COUNT, SEEDS = 50_000_000, 20, (1, 2, 3)
HISTORIES: dict[str, dict[float, float]] = {
    "stable": {0: 1000, 2000: 3000},
    "crash20": {0: 100, 20: 3000},
    "crash8": {0: 60, 8: 3000},
    "recovery": {0: 2000, 15: 150, 45: 3000},
    "boom": {0: 8000, 40: 600, 1500: 3000},
    "slide": {0: 200, 10: 400, 25: 900, 60: 2000, 150: 4000},
}
HELD_OUT_HISTORIES: dict[str, dict[float, float]] = {
    "halving": {0: 700, 30: 1500},
    "crash70": {0: 250, 70: 2500},
    "dip": {0: 1200, 5: 120, 12: 1200},
    "growth": {0: 4000, 8: 2000, 20: 1000, 50: 500, 120: 250, 300: 1500},
}
PEER_HISTORIES = ["crash20"]
SEQUENCE_OPTIONS = ("--mutation-rate", MUTATION_RATE)
MARKER_OPTIONS = ("--recombination-rate", RECOMBINATION_RATE)


def make_scenario(name: str) -> Scenario:
    sizes = (HISTORIES | HELD_OUT_HISTORIES)[name]
    return Scenario(sizes, min_scored_gen_cohort=2, max_scored_gen=200)


def save_vcf(path: Path, contigs: Iterable[Contig], contig_bp: int) -> None:
    with open(path, "w") as output:
        write_vcf(output, contigs, contig_bp, is_phased=False)


def simulate_cohort(bench: Bench, name: str, seed: int) -> tuple[Path, Path]:
    """The VCF of every site, and that of the markers."""
    marker_path = bench.cache / f"recent.{name}.{seed}.markers.vcf"

    def write(path: Path) -> None:
        demography = make_scenario(name).build_demography()
        contigs = list(simulate_chromosomes(demography, DIPLOID_COUNT, seed))
        rng = np.random.default_rng(0)
        save_vcf(marker_path, (select_markers(contig, rng) for contig in contigs), CHROMOSOME_BP)
        save_vcf(path, contigs, CHROMOSOME_BP)

    return bench.cached(f"recent.{name}.{seed}.vcf", write), marker_path


def run_fit(bench: Bench, *arguments: object, repeats: int = 1) -> tuple[dict[str, Any], Cost]:
    cost = measure(bench.escapement, "fit", *arguments, repeats=repeats)
    return json.loads(cost.output)["history"], cost


def print_accuracy(bench: Bench, names: list[str], seeds: Iterable[int]) -> None:
    def score_row(label: str, is_markers: bool, *options: object) -> list[str]:
        scores = np.zeros((len(names), 2))
        for row, name in zip(scores, names, strict=True):
            paths = [simulate_cohort(bench, name, seed)[is_markers] for seed in seeds]
            fits = [run_fit(bench, path, *options)[0] for path in paths]
            row[:] = np.mean([make_scenario(name).score_history(f, DIPLOID_COUNT) for f in fits], 0)
        return [label, *("{:.2f} ({:.2f})".format(*row) for row in [*scores, scores.mean(0)])]

    cases: list[tuple[Any, ...]] = [
        ("Sequence", False, *SEQUENCE_OPTIONS),
        ("Sequence, `linkage` off", False, *SEQUENCE_OPTIONS, "--linkage=false"),
        ("Markers", True, *MARKER_OPTIONS),
    ]
    print_table(["Error (coverage)", *names, "mean"], (score_row(*case) for case in cases))


@part("cache")
def accuracy(bench: Bench) -> None:
    print_accuracy(bench, list(HISTORIES), SEEDS)


@part("cache")
def held_out(bench: Bench) -> None:
    print_accuracy(bench, list(HELD_OUT_HISTORIES), [4])


@part("cache")
def dating(bench: Bench) -> None:
    """A fall from 80,000 to 100, 20 generations ago, in a species with 1% heterozygosity."""
    scenario = Scenario({0: 100, 20: 80_000}, mutation_rate=3e-8, contig_bp=5_000_000)

    def simulate_contig(seed: int) -> Contig:
        ancestry = msprime.sim_ancestry(
            8,
            demography=scenario.build_demography(),
            sequence_length=scenario.contig_bp,
            recombination_rate=RECOMBINATION_RATE,
            model=[msprime.StandardCoalescent(duration=200), msprime.SMCK(k=1)],
            random_seed=seed,
        )
        return draw_mutations(ancestry, scenario.mutation_rate, 0, seed)

    def date_crash(seed: int) -> list[object]:
        contigs = map(simulate_contig, range(100 * seed, 100 * seed + 8))
        path = bench.cached(
            f"recent.dating.{seed}.vcf", lambda path: save_vcf(path, contigs, scenario.contig_bp)
        )
        history, _ = run_fit(bench, path, "--mutation-rate", scenario.mutation_rate)
        midpoint = np.sqrt(np.prod(list(scenario.sizes.values())))
        index = np.argmax(np.array(history["median"]) > midpoint)
        return [seed, round(history["generations"][index])]

    print_table(["Seed", "Generation at half the fall in ln N_e"], map(date_crash, SEEDS))


def run_gone2(bench: Bench, path: Path) -> dict[str, Any]:
    """GONE2's curve and CPU time, which are cached."""

    def write(output: Path) -> None:
        with tempfile.TemporaryDirectory() as directory:
            cost = measure(bench.gone2, "-r", 1, "-t", 1, "-S", 1, "-o", f"{directory}/fit", path)
            times, sizes = np.loadtxt(f"{directory}/fit_GONE2_Ne", skiprows=1).T.tolist()
        output.write_text(json.dumps({"generations": times, "median": sizes, "cpu_s": cost.cpu_s}))

    curve = json.loads(bench.cached(f"{path.stem}.gone2.json", write).read_text())
    return curve | {"lower": curve["median"], "upper": curve["median"]}


@part("cache", "gone2")
def peer(bench: Bench) -> None:
    def compare(name: str) -> list[object]:
        path, scenario = simulate_cohort(bench, name, 1)[0], make_scenario(name)
        curve = run_gone2(bench, path)
        history, cost = run_fit(bench, path, *SEQUENCE_OPTIONS, "--threads", 1, repeats=3)
        errors = [scenario.score_history(each, DIPLOID_COUNT)[0] for each in (curve, history)]
        return [
            name,
            *errors,
            round(curve["cpu_s"]),
            cost.cpu_s,
            round(curve["cpu_s"] / cost.cpu_s),
        ]

    header = ["Seed 1", "GONE2's error", "Ours", "GONE2's CPU seconds", "Ours", "Ratio"]
    print_table(header, map(compare, PEER_HISTORIES))


def tile_genome(tile: Contig, tile_bp: int, tile_count: int) -> Iterator[Contig]:
    """24 chromosomes of `tile_count` copies of `tile`, each with its haplotypes permuted."""
    rng = np.random.default_rng(1)
    for _ in range(24):
        orders = [rng.permutation(tile.alleles.shape[1]) for _ in range(tile_count)]
        yield Contig(
            np.concatenate([tile.positions + copy * tile_bp for copy in range(tile_count)]),
            np.concatenate([tile.alleles.take(order, 1) for order in orders]),
            np.tile(tile.is_transition, tile_count),
        )


def print_cost(bench: Bench, label: str, *arguments: object) -> None:
    cost = run_fit(bench, *arguments)[1]
    row = [label, cost.wall_s, cost.cpu_s, round(cost.peak_mb)]
    print_table(["3 Gb, on every core", "Seconds", "CPU seconds", "Peak MB"], [row])


@part("cache")
def array(bench: Bench) -> None:
    def write(path: Path) -> None:
        ancestry = Scenario({0: 2000}, contig_bp=62_500_000).simulate_ancestry(1000, 1)
        sites = draw_mutations(ancestry, MUTATION_RATE / 2, 0, 1)
        frequency = sites.alleles.mean(1)
        common = np.flatnonzero(np.minimum(frequency, 1 - frequency) > 0.01)
        tile = sites.select_sites(common[np.linspace(0, len(common) - 1, 12_500).astype(int)])
        write_plink(bench.cache / "recent.array.bed", list(tile_genome(tile, 62_500_000, 2)))
        path.touch()

    stamp = bench.cached("recent.array.done", write)
    fileset = [stamp.with_suffix(suffix) for suffix in (".bed", ".bim", ".fam")]
    print_cost(bench, "1,000 individuals, 600,000 markers (PLINK)", *fileset, *MARKER_OPTIONS)


@part("cache")
def genomes(bench: Bench) -> None:
    def write(path: Path) -> None:
        ancestry = Scenario({0: 10_000}, contig_bp=5_000_000).simulate_ancestry(100, 1)
        tile = draw_mutations(ancestry, MUTATION_RATE, 0, 1)
        save_vcf(path, tile_genome(tile, 5_000_000, 25), 125_000_000)

    path = bench.cached("recent.genomes.vcf", write)
    print_cost(bench, "100 genomes (VCF)", path, *SEQUENCE_OPTIONS)


if __name__ == "__main__":
    main(__doc__, [accuracy, held_out, dating, peer, array, genomes])
