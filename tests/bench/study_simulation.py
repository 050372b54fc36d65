"""Simulated studies: several populations, samples of different ages, and unphased calls."""

import dataclasses
import io
from collections.abc import Iterator
from pathlib import Path

import msprime
import numpy as np
from scenarios import Scenario, derive_contig_seed
from simulate import Contig, Features, draw_recombination_map, simulate_calls, write_vcf

CONTIG_BP = 5_000_000
ANCESTRAL_SIZE = 10_000
RATES = Scenario({0: ANCESTRAL_SIZE}, contig_bp=CONTIG_BP)


@dataclasses.dataclass(frozen=True)
class Branch:
    """A population that leaves the trunk, a population of constant size, at `split_gen`."""

    split_gen: float
    size: float = ANCESTRAL_SIZE
    migration_rate: float = 0  # to and from the trunk


def build_demography(branches: dict[str, Branch]) -> msprime.Demography:
    demography = msprime.Demography()
    demography.add_population(name="trunk", initial_size=ANCESTRAL_SIZE, initially_active=True)
    for name, branch in branches.items():
        demography.add_population(name=name, initial_size=branch.size)
        demography.set_symmetric_migration_rate([name, "trunk"], branch.migration_rate)
        demography.add_population_split(branch.split_gen, derived=[name], ancestral="trunk")
    demography.sort_events()
    return demography


def simulate_study(
    demography: msprime.Demography,
    samples: list[msprime.SampleSet],
    features: Features,
    seed: int,
    contig_count: int,
) -> Iterator[Contig]:
    for index in range(contig_count):
        contig_seed = derive_contig_seed(seed, index)
        rate: float | msprime.RateMap = RATES.recombination_rate
        if features.hotspot_fraction > 0:
            rng = np.random.default_rng([contig_seed, 2])
            rate = draw_recombination_map(RATES, features.hotspot_fraction, rng)
        ancestry = msprime.sim_ancestry(
            samples,
            demography=demography,
            sequence_length=CONTIG_BP,
            recombination_rate=rate,
            random_seed=contig_seed,
        )
        yield simulate_calls(ancestry, RATES.mutation_rate, features, contig_seed)


def write_unphased_vcf(path: Path, contigs: Iterator[Contig]) -> None:
    with open(path, "w") as output:
        write_vcf(output, contigs, CONTIG_BP, is_phased=False)


def generate_rotated_vcf(contigs: list[Contig], population_count: int) -> Iterator[bytes]:
    """Each contig once for every rotation of its populations, which must be exchangeable."""
    header = io.StringIO()
    empty = contigs[0].select_sites(np.arange(0))
    write_vcf(header, [empty] * (len(contigs) * population_count), CONTIG_BP)
    yield header.getvalue().encode()
    for index, contig in enumerate(contigs):
        text = io.StringIO()
        write_vcf(text, [contig], CONTIG_BP, is_phased=False)
        lines = [line for line in text.getvalue().encode().splitlines() if line[:1] != b"#"]
        width = 2 * contig.alleles.shape[1]  # of the genotypes, each with the tab before it
        rows = [(line[line.index(b"\t") : -width], line[-width:]) for line in lines]
        for rotation in range(population_count):
            name = f"c{index * population_count + rotation}".encode()
            cut = width * rotation // population_count
            yield b"".join(name + site + calls[cut:] + calls[:cut] + b"\n" for site, calls in rows)


def write_sheet(path: Path, column: str, values: list[str]) -> Path:
    """Sample s<i> gets values[i]."""
    rows = (f"s{index},{value}\n" for index, value in enumerate(values))
    path.write_text(f"sample,{column}\n" + "".join(rows))
    return path
