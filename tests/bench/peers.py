"""PSMC and MSMC2: their input files, their commands and their curves."""

import gzip
from pathlib import Path

import numpy as np

PSMC_ROUNDS = 25
MSMC2_ROUNDS = 20
PSMC_OPTIONS = ["-t15", "-r5", "-p", "4+25*2+4+6"]


def read_simulation(vcf):
    """{contig: (length, positions, alleles[site, haplotype])} of a simulated, phased VCF."""
    lengths, rows = {}, {}
    with (gzip.open if str(vcf).endswith(".gz") else open)(vcf, "rt") as lines:
        for line in lines:
            if line.startswith("##contig"):
                fields = dict(item.split("=") for item in line.strip()[10:-1].split(","))
                lengths[fields["ID"]] = int(fields["length"])
            elif not line.startswith("#"):
                fields = line.rstrip("\n").split("\t", 9)
                rows.setdefault(fields[0], []).append((int(fields[1]), fields[9][::2]))
    return {
        name: (
            lengths[name],
            np.array([position for position, _ in sites]),
            np.array([[allele == "1" for allele in calls] for _, calls in sites]),
        )
        for name, sites in rows.items()
    }


def write_psmcfa(contigs, path, bin_bp=100):
    """The first individual."""
    with open(path, "w") as out:
        for name, (length, positions, alleles) in contigs.items():
            bins = np.full(-(-length // bin_bp), ord("T"), np.uint8)
            bins[(positions[alleles[:, 0] != alleles[:, 1]] - 1) // bin_bp] = ord("K")
            out.write(f">{name}\n{bins.tobytes().decode()}\n")
    return path


def write_multihetsep(contigs, directory):
    paths = []
    for name, (_, positions, alleles) in contigs.items():
        paths.append(Path(directory) / f"{name}.multihetsep.txt")
        called = np.diff(positions, prepend=0)
        with open(paths[-1], "w") as out:
            for position, bases, row in zip(positions, called, alleles, strict=True):
                letters = "".join("C" if allele else "A" for allele in row)
                out.write(f"{name}\t{position}\t{bases}\t{letters}\n")
    return paths


def psmc_command(program, psmcfa, output, rounds):
    return [program, f"-N{rounds}", *PSMC_OPTIONS, "-o", output, psmcfa]


def msmc2_command(program, files, diploids, prefix, rounds):
    pairs = ",".join(f"{2 * i}-{2 * i + 1}" for i in range(diploids))
    return [program, "-t", "1", "-i", rounds, "-I", pairs, "-o", prefix, *files]


def psmc_curve(path, mutation_rate, bin_bp=100):
    """The left edges, in generations, and the sizes of the last round."""
    last = [text for text in Path(path).read_text().split("//") if "RS\t" in text][-1]
    rows = [line.split("\t") for line in last.splitlines()]
    size = next(float(row[1]) for row in rows if row[0] == "TR") / (4 * mutation_rate * bin_bp)
    steps = np.array([row[2:4] for row in rows if row[0] == "RS"], float)
    return 2 * size * steps[:, 0], size * steps[:, 1]


def msmc2_curve(path, mutation_rate):
    table = np.loadtxt(path, skiprows=1)
    return table[:, 1] / mutation_rate, 1 / (2 * mutation_rate * table[:, 3])


def distance(history, curve):
    """RMS in ln N_e from our history to a peer's curve, over 1,000 to 100,000 generations."""
    times = np.geomspace(1000, 100_000, 200)
    edges, sizes = curve
    theirs = np.log(sizes[np.searchsorted(edges, times, "right") - 1])
    ours = np.interp(np.log(times), np.log(history["generations"]), np.log(history["median"]))
    return float(np.sqrt(np.mean((ours - theirs) ** 2)))
