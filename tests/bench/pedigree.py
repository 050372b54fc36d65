"""Simulates cohorts whose chromosomes share one Wright-Fisher pedigree, and selects markers.

A small population then contains relatives, and unlinked loci are in disequilibrium, as in life.
"""

from collections.abc import Iterator
from pathlib import Path

import msprime
import numpy as np
from scenarios import MUTATION_RATE
from simulate import TRANSITION_FRACTION, Contig, draw_mutations

PEDIGREE_GENERATIONS = 60  # older ancestry follows the coalescent, one chromosome at a time
RECOMBINATION_RATE = 1e-8
MIN_MARKER_FREQUENCY = 0.05
MARKER_FRACTION = 0.1


def simulate_chromosomes(
    demography: msprime.Demography,
    samples: int | dict[str, int],
    seed: int,
    chromosome_count: int = 16,
    chromosome_bp: int = 50_000_000,
) -> Iterator[Contig]:
    """The polymorphic sites of each chromosome."""
    period_bp = chromosome_bp + 1  # one base between chromosomes recombines freely
    edges = np.arange(chromosome_count)[:, None] * period_bp + [0, chromosome_bp]
    rates = np.resize([RECOMBINATION_RATE, np.log(2)], edges.size - 1)
    genome = msprime.sim_ancestry(
        samples,
        demography=demography,
        recombination_rate=msprime.RateMap(position=edges.ravel(), rate=rates),
        model="dtwf",
        end_time=PEDIGREE_GENERATIONS,
        random_seed=seed,
    )
    for index, interval in enumerate(edges):
        chromosome_seed = 100 * seed + index + 1
        recent = genome.keep_intervals([interval], simplify=False).trim()
        ancestry = msprime.sim_ancestry(
            initial_state=recent.simplify(keep_input_roots=True, filter_populations=False),
            demography=demography,
            recombination_rate=RECOMBINATION_RATE,
            random_seed=chromosome_seed,
        )
        contig = draw_mutations(ancestry, MUTATION_RATE, 0, chromosome_seed)
        contig = contig.select_sites(np.ptp(contig.alleles, axis=1) > 0)
        draws = np.random.default_rng(chromosome_seed).random(len(contig.positions))
        contig.is_transition = draws < TRANSITION_FRACTION
        yield contig


def select_markers(contig: Contig, rng: np.random.Generator) -> Contig:
    """A random tenth of the common sites, as on an array."""
    frequency = contig.alleles.mean(1)
    is_common = np.minimum(frequency, 1 - frequency) > MIN_MARKER_FREQUENCY
    return contig.select_sites(is_common & (rng.random(len(frequency)) < MARKER_FRACTION))


def append_offspring(
    contig: Contig, parents: list[tuple[int, int]], rng: np.random.Generator
) -> Contig:
    """Adds one individual for each pair of parents, which may be earlier offspring."""
    alleles = contig.alleles
    morgans = np.diff(contig.positions, prepend=0) * RECOMBINATION_RATE
    for pair in parents:
        crossovers = rng.poisson(morgans, (2, len(morgans))).cumsum(1) + rng.integers(
            2, size=(2, 1)
        )
        columns = 2 * np.array(pair)[:, None] + crossovers % 2
        alleles = np.hstack([alleles, np.take_along_axis(alleles, columns.T, 1)])
    return Contig(contig.positions, alleles, contig.is_transition)


def write_plink(path: Path, contigs: list[Contig]) -> None:
    """Writes `path` (.bed) with its .bim and .fam. A negative allele is a missing call."""
    diploid_count = contigs[0].alleles.shape[1] // 2
    path.with_suffix(".fam").write_text("".join(f"f s{i} 0 0 0 -9\n" for i in range(diploid_count)))
    with open(path, "wb") as genotypes, open(path.with_suffix(".bim"), "w") as sites:
        genotypes.write(bytes([0x6C, 0x1B, 1]))
        for index, contig in enumerate(contigs):
            sites.writelines(f"c{index} . 0 {position + 1} G A\n" for position in contig.positions)
            first, second = contig.alleles[:, ::2], contig.alleles[:, 1::2]
            codes = np.array([3, 2, 0, 1], np.uint8)[np.where(first < 0, 3, first + second)]
            codes = np.pad(codes, [(0, 0), (0, -diploid_count % 4)])
            genotypes.write(sum(codes[:, k::4] << 2 * k for k in range(4)).tobytes())
