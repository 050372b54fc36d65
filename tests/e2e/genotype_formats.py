"""Writes one set of diploid SNP calls in each genotype format. The benchmarks use it too.

`calls` is an array [site, haplotype] of 0 and 1 on one contig, at the 1-based `positions`. Each
writer returns the paths of its files.
"""

import numpy as np

WRITERS = {}
BASES = np.frombuffer(b"AG", np.uint8)


def register(function):
    WRITERS[function.__name__.removeprefix("write_")] = function
    return function


def write_rows(path, prefixes, characters, separators=b" ", header=""):
    """Each row is a prefix, then its characters, each after the next of the cycled separators."""
    cells = np.empty((len(characters), 2 * characters.shape[1]), np.uint8)
    cells[:, 0::2] = np.resize(np.frombuffer(separators, np.uint8), characters.shape[1])
    cells[:, 1::2] = characters
    with open(path, "wb") as out:
        out.write(header.encode())
        out.writelines(
            b"%b%b\n" % (a.encode(), b.tobytes()) for a, b in zip(prefixes, cells, strict=True)
        )
    return path


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def list_pedigree(calls):
    return [f"family s{index} 0 0 0 -9" for index in range(calls.shape[1] // 2)]


def list_variants(positions):
    return [f"1 rs{position} 0 {position}" for position in positions.tolist()]


@register
def write_vcf(directory, positions, calls):
    samples = "".join(f"\ts{index}" for index in range(calls.shape[1] // 2))
    header = (
        f"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT{samples}\n"
    )
    prefixes = (f"1\t{p}\trs{p}\tA\tG\t.\t.\t.\tGT" for p in positions.tolist())
    return [write_rows(directory / "a.vcf", prefixes, calls + ord("0"), b"\t|", header)]


@register
def write_plink_bed(directory, positions, calls):
    codes = np.array([3, 2, 0], np.uint8)[calls[:, 0::2] + calls[:, 1::2]]
    codes = np.pad(codes, ((0, 0), (0, -codes.shape[1] % 4))).reshape(len(codes), -1, 4)
    packed = (codes << np.array([0, 2, 4, 6], np.uint8)).sum(axis=2, dtype=np.uint8)
    (directory / "a.bed").write_bytes(b"\x6c\x1b\x01" + packed.tobytes())
    return [
        write_lines(directory / "a.fam", list_pedigree(calls)),
        directory / "a.bed",
        write_lines(directory / "a.bim", (f"{row} G A" for row in list_variants(positions))),
    ]


@register
def write_plink_ped(directory, positions, calls):
    by_sample = BASES[calls].reshape(len(calls), -1, 2).swapaxes(0, 1).reshape(-1, 2 * len(calls))
    return [
        write_rows(directory / "a.ped", list_pedigree(calls), by_sample),
        write_lines(directory / "a.map", list_variants(positions)),
    ]


@register
def write_plink_tped(directory, positions, calls):
    return [
        write_rows(directory / "a.tped", list_variants(positions), BASES[calls]),
        write_lines(directory / "a.tfam", list_pedigree(calls)),
    ]


@register
def write_haps(directory, positions, calls):
    prefixes = (f"1 rs{p} {p} A G" for p in positions.tolist())
    return [write_rows(directory / "a.haps", prefixes, calls + ord("0"))]


@register
def write_smcpp(directory, positions, calls):
    """The first sample is the distinguished pair."""
    spans, genotypes = np.diff(positions, prepend=0) - 1, calls[:, 0] + calls[:, 1]
    rows = (
        f"{a} 0 0 0\n1 {b} 0 0" for a, b in zip(spans.tolist(), genotypes.tolist(), strict=True)
    )
    return [write_lines(directory / "a.smc", ['# SMC++ {"dist": [[["s0", 0], ["s0", 1]]]}', *rows])]


def wrap_sequence(sequence, width=60):
    """Pads the last line with N."""
    rows = np.pad(sequence, (0, -len(sequence) % width), constant_values=ord("N")).reshape(
        -1, width
    )
    return np.pad(rows, ((0, 0), (0, 1)), constant_values=ord("\n")).tobytes()


def make_consensus(positions, calls):
    sequence = np.resize(np.frombuffer(b"ACGTTGCAG", np.uint8), positions[-1])
    sequence[positions[calls[:, 0] != calls[:, 1]] - 1] = ord("R")
    return sequence


@register
def write_fasta(directory, positions, calls):
    (directory / "a.fa").write_bytes(b">1\n" + wrap_sequence(make_consensus(positions, calls)))
    return [directory / "a.fa"]


@register
def write_fastq(directory, positions, calls):
    bases = wrap_sequence(make_consensus(positions, calls))
    qualities = bases.translate(bytes.maketrans(b"ACGTRN", b"~~~~~!"))
    (directory / "a.fq").write_bytes(b"@1\n" + bases + b"+\n" + qualities)
    return [directory / "a.fq"]


SINGLE_SAMPLE_FORMATS = {"smcpp", "fasta", "fastq"}
