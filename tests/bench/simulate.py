"""Simulates genotype calls, error-free or with the artifacts of real genomes and pipelines.

As a program it writes a VCF to standard output: simulate.py bottleneck --features realistic
"""

import argparse
import dataclasses
import sys
from collections.abc import Iterable, Iterator
from typing import TextIO

import msprime
import numpy as np
from scenarios import Scenario, derive_contig_seed, get_scenario

TRANSITION_FRACTION = 2 / 3  # of single-nucleotide mutations
MULTINUCLEOTIDE_TRANSITION_FRACTION = 0.45
MAX_MULTINUCLEOTIDE_BP = 20
MEAN_MULTINUCLEOTIDE_BP = 4
REPEAT_CALL_PROBABILITY = 0.9  # that a sample is called heterozygous at a paralogous difference

# The recombination map is piecewise constant on cells of the width of a human hotspot.
HOTSPOT_BP = 2000
HOTSPOT_SPACING_BP = 40_000
HOTSPOT_LN_SD = 1.2
# (length, sd of the log rate) of each scale of variation, at strength 1
RECOMBINATION_SCALES = [(20_000, 0.5), (1_000_000, 0.4)]
MUTATION_SCALES = [(10_000, 0.15), (500_000, 0.2)]


@dataclasses.dataclass(frozen=True)
class Features:
    """Departures from uniform rates and exact calls. The defaults have none."""

    hotspot_fraction: float = 0  # of recombination
    mutation_rate_variation: float = 0  # multiplies the sds of MUTATION_SCALES
    multinucleotide_fraction: float = 0  # of mutations
    false_heterozygote_rate: float = 0  # per base and diploid
    false_transition_fraction: float = 1 / 3
    collapsed_repeat_fraction: float = 0  # of bases
    repeat_bp: int = 3000
    repeat_divergence: float = 0.01  # per base
    uncallable_fraction: float = 0  # of bases; the VCF does not list them
    mean_uncallable_bp: float = 2000


CLEAN = Features()
REALISTIC = Features(
    hotspot_fraction=0.75,
    mutation_rate_variation=1,
    multinucleotide_fraction=0.02,
    false_heterozygote_rate=1e-5,
    collapsed_repeat_fraction=0.002,
)
FEATURE_SETS = {
    "clean": CLEAN,
    "realistic": REALISTIC,
    "unmasked": dataclasses.replace(REALISTIC, uncallable_fraction=0.45),
}


@dataclasses.dataclass
class Contig:
    positions: np.ndarray  # [sites], 0-based
    alleles: np.ndarray  # [sites, haplotypes], 1 for derived
    is_transition: np.ndarray  # [sites]

    def select_sites(self, index: np.ndarray) -> "Contig":
        return Contig(self.positions[index], self.alleles[index], self.is_transition[index])


def draw_rate_factors(
    edges: np.ndarray, scales: list[tuple[int, float]], strength: float, rng: np.random.Generator
) -> np.ndarray:
    """A log-normal factor of mean 1 for each interval between `edges`."""
    ln_factors = np.zeros(len(edges) - 1)
    for length_bp, ln_sd in scales:
        window = edges[:-1] // length_bp
        sd = strength * ln_sd
        ln_factors += rng.normal(-(sd**2) / 2, sd, window[-1] + 1)[window]
    return np.exp(ln_factors)


def draw_recombination_map(
    scenario: Scenario, hotspot_fraction: float, rng: np.random.Generator
) -> msprime.RateMap:
    """A map whose expected mean is the scenario's recombination_rate."""
    edges = np.append(np.arange(0, scenario.contig_bp, HOTSPOT_BP), scenario.contig_bp)
    density = HOTSPOT_BP / HOTSPOT_SPACING_BP
    intensity = rng.lognormal(-(HOTSPOT_LN_SD**2) / 2, HOTSPOT_LN_SD, len(edges) - 1)
    intensity *= (rng.random(len(intensity)) < density) / density
    relative_rate = 1 + hotspot_fraction * (intensity - 1)
    relative_rate *= draw_rate_factors(edges, RECOMBINATION_SCALES, 1, rng)
    return msprime.RateMap(position=edges, rate=scenario.recombination_rate * relative_rate)


def draw_mutations(
    ancestry: "msprime.TreeSequence", rate: float, variation: float, seed: int
) -> Contig:
    rng = np.random.default_rng(seed)
    length_bp = int(ancestry.sequence_length)
    rate_map = msprime.RateMap.uniform(length_bp, rate)
    if variation > 0:
        edges = np.append(np.arange(0, length_bp, MUTATION_SCALES[0][0]), length_bp)
        factors = draw_rate_factors(edges, MUTATION_SCALES, variation, rng)
        rate_map = msprime.RateMap(position=edges, rate=rate * factors)
    trees = msprime.sim_mutations(ancestry, rate_map, model="binary", random_seed=seed)
    return Contig(
        trees.sites_position.astype(np.int64),
        trees.genotype_matrix().astype(np.int8),
        rng.random(trees.num_sites) < TRANSITION_FRACTION,
    )


def cluster_mutations(contig: Contig, fraction: float, rng: np.random.Generator) -> None:
    """Turns `fraction` of the mutations into the second base of another mutation."""
    order = rng.permutation(len(contig.positions))
    count = rng.binomial(len(order), fraction)
    second, first = order[:count], order[count : 2 * count]
    distances = rng.geometric(1 / MEAN_MULTINUCLEOTIDE_BP, count).clip(max=MAX_MULTINUCLEOTIDE_BP)
    contig.positions[second] = contig.positions[first] + distances
    contig.alleles[second] = contig.alleles[first]
    contig.is_transition[second] = rng.random(count) < MULTINUCLEOTIDE_TRANSITION_FRACTION


def draw_false_calls(
    features: Features, length_bp: int, haplotype_count: int, rng: np.random.Generator
) -> Contig:
    count = rng.poisson(features.false_heterozygote_rate * length_bp * haplotype_count / 2)
    carriers = rng.integers(haplotype_count, size=count)
    return Contig(
        rng.integers(length_bp, size=count),
        (carriers[:, None] == np.arange(haplotype_count)).astype(np.int8),
        rng.random(count) < features.false_transition_fraction,
    )


def draw_collapsed_repeats(
    features: Features, length_bp: int, haplotype_count: int, rng: np.random.Generator
) -> Contig:
    repeat_count = rng.poisson(features.collapsed_repeat_fraction * length_bp / features.repeat_bp)
    site_counts = rng.poisson(features.repeat_divergence * features.repeat_bp, repeat_count)
    starts = np.repeat(rng.integers(length_bp, size=repeat_count), site_counts)
    alleles = np.zeros((len(starts), haplotype_count), np.int8)
    alleles[:, 1::2] = rng.binomial(1, REPEAT_CALL_PROBABILITY, alleles[:, 1::2].shape)
    return Contig(
        starts + rng.integers(features.repeat_bp, size=len(starts)),
        alleles,
        rng.random(len(starts)) < TRANSITION_FRACTION,
    )


def draw_callable_flags(
    positions: np.ndarray, features: Features, length_bp: int, rng: np.random.Generator
) -> np.ndarray:
    """Whether each position is callable, under alternating intervals of exponential length."""
    if features.uncallable_fraction == 0:
        return np.ones(len(positions), bool)
    period_bp = features.mean_uncallable_bp / features.uncallable_fraction
    mean_bp = [period_bp - features.mean_uncallable_bp, features.mean_uncallable_bp]
    lengths = rng.exponential(mean_bp, (int(2 * length_bp / period_bp) + 20, 2))
    return np.digitize(positions, lengths.cumsum()) % 2 == 0


def simulate_calls(
    ancestry: "msprime.TreeSequence", mutation_rate: float, features: Features, seed: int
) -> Contig:
    """The calls that a pipeline with `features` would report on one contig's ancestry."""
    rng = np.random.default_rng([seed, 1])
    length_bp = int(ancestry.sequence_length)
    mutations = draw_mutations(ancestry, mutation_rate, features.mutation_rate_variation, seed)
    cluster_mutations(mutations, features.multinucleotide_fraction, rng)
    parts = [
        mutations,
        draw_false_calls(features, length_bp, ancestry.num_samples, rng),
        draw_collapsed_repeats(features, length_bp, ancestry.num_samples, rng),
    ]
    calls = Contig(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
    calls = calls.select_sites(np.unique(calls.positions, return_index=True)[1])
    is_callable = draw_callable_flags(calls.positions, features, length_bp, rng)
    return calls.select_sites(is_callable & (calls.positions < length_bp))


def simulate_contigs(
    scenario: Scenario, features: Features, seed: int, diploid_count: int, contig_count: int
) -> Iterator[Contig]:
    """With CLEAN, the sites are those of scenario.simulate_trees() for the same arguments."""
    for index in range(contig_count):
        contig_seed = derive_contig_seed(seed, index)
        rate_map = None
        if features.hotspot_fraction > 0:
            rng = np.random.default_rng([contig_seed, 2])
            rate_map = draw_recombination_map(scenario, features.hotspot_fraction, rng)
        ancestry = scenario.simulate_ancestry(diploid_count, contig_seed, rate_map)
        yield simulate_calls(ancestry, scenario.mutation_rate, features, contig_seed)


def write_vcf(
    output: TextIO, contigs: Iterable[Contig], contig_bp: int, is_phased: bool = True
) -> None:
    """Contigs are named c0, c1, ... and samples s0, s1, ..."""
    contigs = list(contigs)
    diploid_count = contigs[0].alleles.shape[1] // 2
    columns = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT".split()
    header = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID=c{index},length={contig_bp}>" for index in range(len(contigs))),
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(columns + [f"s{index}" for index in range(diploid_count)]),
    ]
    print(*header, sep="\n", file=output)
    for index, contig in enumerate(contigs):
        pairs = contig.alleles.reshape(-1, diploid_count, 2)
        characters = np.full((len(pairs), diploid_count, 4), ord("\t"), np.uint8)
        characters[:, :, 1::2] = ord("0") + (pairs if is_phased else np.sort(pairs))
        characters[:, :, 2] = ord("|" if is_phased else "/")
        output.writelines(
            f"c{index}\t{position + 1}\t.\tA\t{'G' if is_transition else 'C'}\t.\tPASS\t.\tGT"
            f"{genotypes.tobytes().decode()}\n"
            for position, is_transition, genotypes in zip(
                contig.positions.tolist(), contig.is_transition.tolist(), characters, strict=True
            )
        )


def write_scenario_vcf(
    output: TextIO,
    scenario: Scenario,
    seed: int,
    diploid_count: int,
    contig_count: int,
    features: Features = CLEAN,
) -> None:
    contigs = simulate_contigs(scenario, features, seed, diploid_count, contig_count)
    write_vcf(output, contigs, scenario.contig_bp)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", type=get_scenario)
    parser.add_argument("--features", choices=FEATURE_SETS, default="clean")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--diploids", type=int, default=10)
    parser.add_argument("--contigs", type=int, default=10)
    args = parser.parse_args()
    features = FEATURE_SETS[args.features]
    write_scenario_vcf(sys.stdout, args.scenario, args.seed, args.diploids, args.contigs, features)


if __name__ == "__main__":
    main()
