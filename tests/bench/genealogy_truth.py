"""Simulated haplotypes with their true threads, and the scores of a genealogy against them."""

import csv
import dataclasses
from pathlib import Path

import numpy as np


@dataclasses.dataclass(frozen=True)
class Case:
    scenario: str
    haplotypes: int = 20
    length_bp: int = 4_000_000
    error: float = 0  # the fraction of calls at variant sites that are flipped
    ancestral: bool = True  # the VCF has AA tags

    def __str__(self):
        notes = [f"{self.error:.1%} error"] * (self.error > 0) + ["no AA"] * (not self.ancestral)
        return ", ".join(
            [self.scenario, f"{self.haplotypes} × {self.length_bp / 1e6:g} Mb", *notes]
        )


def write_vcf(path, positions, alleles, length_bp, ancestral=True):
    """`alleles` is [sites][haplotypes], with 1 for derived."""
    names = "\t".join(f"s{i}" for i in range(alleles.shape[1] // 2))
    info = "AA=A" if ancestral else "."
    with open(path, "w") as out:
        out.write(f"##fileformat=VCFv4.2\n##contig=<ID=c0,length={length_bp}>\n")
        out.write('##INFO=<ID=AA,Number=1,Type=String,Description="Ancestral allele">\n')
        out.write('##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n')
        out.write(f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n")
        for position, row in zip(positions, alleles, strict=True):
            calls = "\t".join(f"{a}|{b}" for a, b in row.reshape(-1, 2))
            out.write(f"c0\t{position}\t.\tA\tC\t.\tPASS\t{info}\tGT\t{calls}\n")


def extract_threads(trees):
    """For each site and haplotype: the age at which it joins the others, and its sister clade."""
    n = trees.num_samples
    age = np.zeros((trees.num_sites, n))
    sister = np.zeros((trees.num_sites, n, n), bool)
    for tree in trees.trees():
        sites = [site.id for site in tree.sites()]
        for i in range(n) if sites else []:
            age[sites, i] = tree.time(tree.parent(i))
            sister[np.ix_(sites, [i], [j for j in tree.samples(tree.parent(i)) if j != i])] = True
    return age, sister


def simulate(scenario, case, seed, cache):
    """The paths of the VCF and of its truth."""
    stem = "genealogy." + ".".join(map(str, (*dataclasses.astuple(case), seed)))
    vcf, truth = Path(cache) / f"{stem}.vcf", Path(cache) / f"{stem}.npz"
    if not truth.exists():
        scenario = dataclasses.replace(scenario, contig_bp=case.length_bp)
        trees = next(scenario.simulate_trees(seed, case.haplotypes // 2, 1))
        positions, alleles = trees.sites_position.astype(int) + 1, trees.genotype_matrix()
        alleles ^= np.random.default_rng(seed).random(alleles.shape) < case.error
        write_vcf(vcf, positions, alleles, case.length_bp, case.ancestral)
        age, sister = extract_threads(trees)
        np.savez_compressed(truth, positions=positions, age=age, sister=sister)
    return vcf, truth


def read_table(path, names):
    """The positions, and {column: [sites][haplotypes]}, of a table with one contig."""
    number = {name: i for i, name in enumerate(names)}
    with open(path) as lines:
        header, *rows = csv.reader(lines, delimiter="\t")
    text = dict(zip(header, zip(*rows, strict=True), strict=True))
    position = np.array(text["position"], int)
    order = np.lexsort(([number[name] for name in text["haplotype"]], position))
    columns = {name: np.array(text[name], float) for name in header[4:]}
    columns["parent"] = np.array([number[name] for name in text["parent"]])
    shaped = {name: value[order].reshape(-1, len(names)) for name, value in columns.items()}
    return np.unique(position), shaped


def compute_auc(score, happened):
    """The probability that an event outscores a non-event, with ties counted as half."""
    others = np.sort(score[~happened])
    below = [np.searchsorted(others, score[happened], side) for side in ("left", "right")]
    return np.mean(below) / len(others)


def score(positions, table, truth):
    """A breakpoint is a change, between adjacent sites, in the age at which a haplotype joins."""
    truth = np.load(truth)
    rows = np.searchsorted(truth["positions"], positions)
    age, sister = truth["age"][rows], truth["sister"][rows]
    ln_age, ln_median = np.log(age).ravel(), np.log(table["median"]).ravel()
    return {
        "parent": np.take_along_axis(sister, table["parent"][..., None], 2).mean(),
        "r²": np.corrcoef(ln_age, ln_median)[0, 1] ** 2,
        "bias": np.mean(ln_median - ln_age),
        "coverage": np.mean((table["lower"] <= age) & (age <= table["upper"])),
        "AUC": compute_auc(table["breakpoint"][1:].ravel(), (age[1:] != age[:-1]).ravel()),
    }
