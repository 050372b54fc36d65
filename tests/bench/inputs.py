"""Reading genotypes: against bcftools, in each format, under a fine mask, and in many scaffolds."""

import gzip
import itertools
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import common
import numpy as np
from common import Bench, measure, part, print_table
from scenarios import get_scenario

EXAMPLE = common.ROOT / "docs/example/example.vcf.gz"
CONTIG_BP = 10_000_000
REAL_FILES = ["PG_NA12878_hg38-chr21.vcf.gz", "reference.vcf.gz", "reference.bcf"]


def repeat_example(diploids: int, contigs: int) -> Iterator[bytes]:
    """A VCF of the example, with its contigs and samples repeated as needed."""
    pieces: dict[str, list[str]] = {}
    with gzip.open(EXAMPLE, "rt") as lines:
        for row in (line.split() for line in lines if not line.startswith("#")):
            fields = ["@", *row[1:9], *row[9:] * (diploids // 10)]
            if row[0] in pieces or len(pieces) < contigs:
                pieces.setdefault(row[0], []).append("\t".join(fields) + "\n")
    bodies = itertools.cycle("".join(rows).encode() for rows in pieces.values())
    yield b'##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    yield from (f"##contig=<ID=c{k},length={CONTIG_BP}>\n".encode() for k in range(contigs))
    yield b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
    yield "".join(f"\ts{i}" for i in range(diploids)).encode() + b"\n"
    yield from (next(bodies).replace(b"@", f"c{k}".encode()) for k in range(contigs))


def write_simulated_files(directory: Path) -> Iterator[tuple[str, Path]]:
    for diploids, contigs in [(10, 50), (1000, 2)]:
        label, text = f"{diploids} diploids, {10 * contigs} Mb", directory / "text"
        with open(text, "wb") as out:
            out.writelines(repeat_example(diploids, contigs))
        yield f"{label}, VCF", text
        for kind, flag in [("bgzip", "-Oz"), ("BCF", "-Ob")]:
            subprocess.run(["bcftools", "view", flag, "-o", directory / kind, text], check=True)
            yield f"{label}, {kind}", directory / kind


def compare_with_bcftools(bench: Bench, label: str, path: Path) -> list[object]:
    """Every sample is read, but only one is chosen, so that the screening costs nothing."""
    first = measure("bcftools", "query", "-l", path).output.decode().split()[0]
    ours = measure(bench.escapement, "inspect", path, "--samples", first, "--threads", 1, repeats=3)
    theirs = measure("bcftools", "view", "-Ou", "-o", "/dev/null", path, repeats=3)
    return [label, ours.cpu_s, theirs.cpu_s, theirs.cpu_s / ours.cpu_s]


@part()
def timing(bench: Bench) -> None:
    real = [(name, bench.data / "vcf" / name) for name in REAL_FILES if bench.data]
    with tempfile.TemporaryDirectory() as directory:
        files = itertools.chain(write_simulated_files(Path(directory)), real)
        print_table(
            ["File", "`inspect`, CPU s", "`bcftools view -Ou`, CPU s", "Ratio"],
            (compare_with_bcftools(bench, *file) for file in files),
        )


@part()
def masks(bench: Bench) -> None:
    rng = random.Random(1)
    intervals = [
        f"chr{c}\t{at + rng.randrange(20)}\t{at + 20 + rng.randrange(1, 20)}\n"
        for c in range(1, 7)
        for at in range(0, CONTIG_BP, 60)
    ]
    plain = bench.job("fit", EXAMPLE, repeats=3)[1].cpu_s
    rows = [["None", plain, 1.0]]
    with tempfile.NamedTemporaryFile() as mask:
        for order in ["sorted", "shuffled"]:
            Path(mask.name).write_text("".join(intervals))
            masked = bench.job("fit", EXAMPLE, "--exclude-mask", mask.name, repeats=3)[1].cpu_s
            rows.append([f"A million intervals, {order}", masked, masked / plain])
            rng.shuffle(intervals)
    print_table(["Mask", "Fit of the example, CPU s", "Ratio"], rows)


@part()
def formats(bench: Bench) -> None:
    """The example's first contig, repeated 3 and 30 times, in each format and as VCF."""
    sys.path.append(str(common.ROOT / "tests/e2e"))
    from genotype_formats import SINGLE_SAMPLE_FORMATS, WRITERS

    with gzip.open(EXAMPLE, "rt") as lines:
        records = [line.split() for line in lines if line.startswith("chr1\t")]
    positions = np.array([int(record[1]) for record in records])
    calls = np.array([list("".join(r[9:]).replace("|", "")) for r in records]).astype(np.uint8)

    def time_format(name: str, copy_count: int, sample_count: int) -> tuple[float, float]:
        """CPU seconds, and megabytes of input."""
        tiled = np.tile(calls, (copy_count, 10))[:, : 2 * sample_count]
        shifted = (positions + CONTIG_BP * np.arange(copy_count)[:, None]).ravel()
        with tempfile.TemporaryDirectory() as directory:
            paths = WRITERS[name](Path(directory), shifted, tiled)
            flags = ["--samples", "s0", "--threads", 1]
            cost = measure(bench.escapement, "inspect", *paths, *flags, repeats=3)
            return cost.cpu_s, sum(path.stat().st_size for path in paths) / 1e6

    def make_row(name: str, sample_count: int) -> list[object]:
        (small_s, _), (large_s, size_mb) = (time_format(name, n, sample_count) for n in (3, 30))
        return [name, sample_count, small_s, large_s, size_mb / large_s]

    cases = [(name, 100) for name in WRITERS if name not in SINGLE_SAMPLE_FORMATS]
    cases += [(name, 1) for name in ["vcf", *sorted(SINGLE_SAMPLE_FORMATS)]]
    header = ["Format", "Diploids", "30 Mb, CPU s", "300 Mb, CPU s", "MB/s"]
    print_table(header, itertools.starmap(make_row, cases))


def split_contigs(vcf: Path, count: int, size: int) -> Iterator[bytes]:
    """A simulation's contigs, concatenated and split into `count` of `size` bases."""
    with open(vcf) as lines:
        for line in lines:
            if line.startswith("#CHROM"):
                yield "".join(f"##contig=<ID=s{k},length={size}>\n" for k in range(count)).encode()
            elif not line.startswith("#"):
                contig, position, rest = line.split("\t", 2)
                scaffold, offset = divmod(int(contig[1:]) * CONTIG_BP + int(position) - 1, size)
                yield f"s{scaffold}\t{offset + 1}\t{rest}".encode()
                continue
            if not line.startswith("##contig"):
                yield line.encode()


@part("cache")
def scaffolds(bench: Bench) -> None:
    def make_row(count: int) -> list[object]:
        feed = split_contigs(bench.simulate("bottleneck", contigs=100), count, 10**9 // count)
        result, cost = bench.job("fit", "/dev/stdin", feed=feed)
        error = get_scenario("bottleneck").score_history(result["history"], 10)
        return [count, cost.cpu_s, result["fit"]["passes"], round(cost.peak_mb), *error]

    header = ["Contigs in 1 Gb", "Fit, CPU s", "Passes", "Peak MB", "Error", "Coverage"]
    print_table(header, map(make_row, [20, 100_000]))


if __name__ == "__main__":
    common.main(__doc__, [timing, formats, masks, scaffolds])
