"""Write the bundled study to standard output: simulate_study.py | gzip -9n > study.vcf.gz

Unphased calls on five chromosomes of 10 Mb. The mainland has always numbered 12,000. The coast,
of 5,000, left it 1,500 generations ago, and the island, of 3,000, left it 5,000 generations ago.
Each has four modern samples, and the island has two more that are 500 generations old.
"""

import sys

import msprime

NAMES = [f"{site}{i}" for site in ("main", "coast", "island") for i in range(1, 5)]
NAMES += ["museum1", "museum2"]
SAMPLES = [
    *(msprime.SampleSet(4, population) for population in ("mainland", "coast", "island")),
    msprime.SampleSet(2, "island", time=500),
]
CHROMOSOMES = [f"chr{i}" for i in range(1, 6)]
LENGTH_BP = 10_000_000
GENOTYPES = ["0/0", "0/1", "1/1"]


def build_demography() -> msprime.Demography:
    demography = msprime.Demography()
    demography.add_population(name="mainland", initial_size=12_000, initially_active=True)
    for name, size, split_gen in [("coast", 5000, 1500), ("island", 3000, 5000)]:
        demography.add_population(name=name, initial_size=size)
        demography.add_population_split(split_gen, derived=[name], ancestral="mainland")
    return demography


def main() -> None:
    lines = ["##fileformat=VCFv4.2"]
    lines += [f"##contig=<ID={name},length={LENGTH_BP}>" for name in CHROMOSOMES]
    lines.append('##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">')
    lines.append("\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *NAMES]))
    for seed, name in enumerate(CHROMOSOMES, start=1):
        ancestry = msprime.sim_ancestry(
            SAMPLES,
            demography=build_demography(),
            sequence_length=LENGTH_BP,
            recombination_rate=1e-8,
            random_seed=seed,
        )
        trees = msprime.sim_mutations(ancestry, rate=1.25e-8, random_seed=seed, model="binary")
        dosages = trees.genotype_matrix().reshape(trees.num_sites, -1, 2).sum(axis=2)
        for position, row in zip(trees.sites_position, dosages, strict=True):
            calls = "\t".join(GENOTYPES[dosage] for dosage in row)
            lines.append(f"{name}\t{int(position) + 1}\t.\tA\tG\t.\tPASS\t.\tGT\t{calls}")
    sys.stdout.writelines(line + "\n" for line in lines)


if __name__ == "__main__":
    main()
