"""Simulated cohorts for populations.py: splits, harsh histories, and samples that mislead."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msprime
import numpy as np
from common import MUTATION_RATE

CONTIGS, CONTIG_BP = 10, 10_000_000
MISSING = 2


@dataclass
class Cohort:
    """Positions run on through the contigs, from 0."""

    position: np.ndarray
    allele: np.ndarray  # [haplotype, site]
    phased: bool = True

    def write(self, path: Path) -> Path:
        bar = "|" if self.phased else "/"
        calls = np.array([f"{a}{bar}{b}" for a in "01." for b in "01."])
        first, second = self.allele[::2], self.allele[1::2]
        if not self.phased:
            first, second = np.minimum(first, second), np.maximum(first, second)
        listed = (self.allele == 1).any(axis=0)
        names = "\t".join(f"s{i}" for i in range(len(first)))
        contigs = self.position[-1] // CONTIG_BP + 1
        with open(path, "w") as out:
            out.write("##fileformat=VCFv4.2\n")
            out.writelines(f"##contig=<ID=c{c},length={CONTIG_BP}>\n" for c in range(contigs))
            out.write('##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n')
            out.write(f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n")
            rows = calls[(3 * first + second).T[listed]].tolist()
            for at, row in zip(self.position[listed].tolist(), rows, strict=True):
                place = f"c{at // CONTIG_BP}\t{at % CONTIG_BP + 1}"
                out.write(place + "\t.\tA\tC\t.\tPASS\t.\tGT\t" + "\t".join(row) + "\n")
        return path


def simulate(
    demography: msprime.Demography, samples: dict[str, int], seed: int, contigs: int = CONTIGS
) -> Cohort:
    positions, alleles = [], []
    for contig in range(contigs):
        contig_seed = 1000 * seed + contig + 1
        trees = msprime.sim_ancestry(
            samples,
            demography=demography,
            sequence_length=CONTIG_BP,
            recombination_rate=1e-8,
            random_seed=contig_seed,
        )
        trees = msprime.sim_mutations(
            trees, rate=MUTATION_RATE, random_seed=contig_seed, model="binary"
        )
        positions.append(trees.sites_position.astype(int) + contig * CONTIG_BP)
        alleles.append(trees.genotype_matrix().T.astype(np.int8))
    return Cohort(np.concatenate(positions), np.hstack(alleles))


def one_population(sizes: dict[float, float]) -> msprime.Demography:
    """`sizes` gives the size from each generation on."""
    demography = msprime.Demography()
    demography.add_population(name="A", initial_size=sizes[0])
    for start, size in list(sizes.items())[1:]:
        demography.add_population_parameters_change(start, initial_size=size)
    return demography


@dataclass
class Split:
    generations: float
    first_size: float = 10_000
    second_size: float = 10_000
    bottleneck: bool = False  # the second is ten times smaller for the older half of its time
    migration: float = 0

    def demography(self) -> msprime.Demography:
        demography = msprime.Demography()
        demography.add_population(name="A", initial_size=self.first_size)
        demography.add_population(name="B", initial_size=self.second_size)
        demography.add_population(name="ancestor", initial_size=10_000)
        demography.set_symmetric_migration_rate(["A", "B"], self.migration)
        if self.bottleneck:
            demography.add_population_parameters_change(
                self.generations / 2, initial_size=self.second_size / 10, population="B"
            )
        demography.add_population_split(self.generations, derived=["A", "B"], ancestral="ancestor")
        return demography

    def relative_rate(self, times: np.ndarray) -> np.ndarray:
        debugger = self.demography().debug()
        first, cross, second = (
            debugger.coalescence_rate_trajectory(times, lineages, double_step_validation=False)[0]
            for lineages in ({"A": 2}, {"A": 1, "B": 1}, {"B": 2})
        )
        return 2 * cross / (first + second)


def stretches(cohort: Cohort, share: float, rng: np.random.Generator) -> np.ndarray:
    """Marks the sites in `share` of the genome, taken in stretches of half a contig."""
    halves = rng.permutation(2 * CONTIGS)[: round(2 * CONTIGS * share)]
    return np.isin(cohort.position // (CONTIG_BP // 2), halves)


Fault = Callable[[Cohort, np.random.Generator], None]


def inbreeding(individuals: int, share: float) -> Fault:
    def apply(cohort: Cohort, rng: np.random.Generator) -> None:
        for i in range(individuals):
            sites = stretches(cohort, share, rng)
            cohort.allele[2 * i + 1, sites] = cohort.allele[2 * i, sites]

    return apply


def related_parents(cohort: Cohort, share: float, meioses: int, rng: np.random.Generator) -> Cohort:
    """Each individual gets runs of the exponential lengths that a pedigree leaves."""
    allele, run_bp = cohort.allele.copy(), 1e8 / meioses
    for first, second in zip(allele[::2], allele[1::2], strict=True):
        edges = np.cumsum(rng.exponential([run_bp * (1 - share) / share, run_bp], (1000, 2)))
        sites = np.searchsorted(edges, cohort.position) % 2 == 1
        second[sites] = first[sites]
    return Cohort(cohort.position, allele)


def kinship(haplotypes: int, share: float) -> Fault:
    """The second individual has `haplotypes` of the first's, each over `share` of the genome."""

    def apply(cohort: Cohort, rng: np.random.Generator) -> None:
        for h in range(haplotypes):
            sites = stretches(cohort, share, rng)
            cohort.allele[2 + h, sites] = cohort.allele[h, sites]

    return apply


def dropout(cohort: Cohort, rng: np.random.Generator) -> None:
    """The first individual shows only one of its alleles at 40% of sites."""
    sites = rng.random(len(cohort.position)) < 0.4
    cohort.allele[1, sites] = cohort.allele[0, sites]


def missing_calls(cohort: Cohort, rng: np.random.Generator) -> None:
    """From none in the first individual to 30% in the last."""
    for i, rate in enumerate(np.linspace(0, 0.3, len(cohort.allele) // 2)):
        cohort.allele[2 * i : 2 * i + 2, rng.random(len(cohort.position)) < rate] = MISSING
