"""Write the bundled example to standard output: simulate.py | gzip -9n > example.vcf.gz

Ten diploids and six chromosomes of 10 Mb, from a population of 20,000 that fell to 3,000
between 4,000 and 1,000 generations ago and has numbered 12,000 since.
"""

import sys

import msprime
import tskit

SIZE_FROM_GENERATION = {0: 12_000, 1_000: 3_000, 4_000: 20_000}
MUTATION_RATE = 1.25e-8
RECOMBINATION_RATE = 1e-8
SAMPLES = [f"s{i}" for i in range(10)]
CHROMOSOMES = [f"chr{i}" for i in range(1, 7)]
LENGTH_BP = 10_000_000


def simulate(seed: int) -> tskit.TreeSequence:
    demography = msprime.Demography.isolated_model([SIZE_FROM_GENERATION[0]])
    for generation, size in SIZE_FROM_GENERATION.items():
        demography.add_population_parameters_change(generation, initial_size=size)
    ancestry = msprime.sim_ancestry(
        len(SAMPLES),
        demography=demography,
        sequence_length=LENGTH_BP,
        recombination_rate=RECOMBINATION_RATE,
        random_seed=seed,
    )
    return msprime.sim_mutations(ancestry, rate=MUTATION_RATE, random_seed=seed, model="binary")


def main() -> None:
    lines = ["##fileformat=VCFv4.2"]
    lines += [f"##contig=<ID={name},length={LENGTH_BP}>" for name in CHROMOSOMES]
    lines.append('##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">')
    lines.append("\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *SAMPLES]))
    for seed, name in enumerate(CHROMOSOMES, start=1):
        trees = simulate(seed)
        for position, row in zip(trees.sites_position, trees.genotype_matrix(), strict=True):
            calls = "\t".join(f"{a}|{b}" for a, b in row.reshape(-1, 2))
            lines.append(f"{name}\t{int(position) + 1}\t.\tA\tG\t.\tPASS\t.\tGT\t{calls}")
    sys.stdout.writelines(line + "\n" for line in lines)


if __name__ == "__main__":
    main()
