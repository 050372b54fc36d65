"""One cohort, written in the forms that users bring. Each writer returns a command's arguments."""

import gzip
import itertools
import random
import shutil
import subprocess

import pytest

VARIANTS = {}


def register(function):
    VARIANTS[function.__name__.removeprefix("write_")] = function
    return function


class Cohort:
    """A phased VCF, whose records are (contig, position, calls)."""

    def __init__(self, path):
        self.path, self.lengths, self.records = path, {}, []
        with gzip.open(path, "rt") as lines:
            for line in lines:
                fields = line.rstrip("\n").split("\t")
                if line.startswith("##contig"):
                    name, length = line.strip()[13:-1].split(",length=")
                    self.lengths[name] = int(length)
                elif line.startswith("#CHROM"):
                    self.samples = fields[9:]
                elif not line.startswith("#"):
                    self.records.append((fields[0], int(fields[1]), fields[9:]))

    def write(self, path, rows, lengths=None, samples=None, newline="\n"):
        """A row is a record, or a finished line."""
        with open(path, "w", newline=newline) as out:
            out.write("##fileformat=VCFv4.2\n")
            for name, length in (self.lengths if lengths is None else lengths).items():
                out.write(f"##contig=<ID={name},length={length}>\n")
            out.write("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t")
            out.write("\t".join(samples or self.samples) + "\n")
            out.writelines(row if isinstance(row, str) else format_record(*row) for row in rows)
        return [path]

    def group_by_contig(self):
        return itertools.groupby(self.records, key=lambda record: record[0])

    def map_calls(self, path, change):
        """`change` maps a sample's number and call to a new call."""
        rows = ((c, p, list(map(change, itertools.count(), g))) for c, p, g in self.records)
        return self.write(path, rows)

    def add_extra_records(self, path, extra):
        """After a tenth of the records come the lines that `extra` makes of them."""
        rows = ([r, *extra(*r)] if k % 10 == 0 else [r] for k, r in enumerate(self.records))
        return self.write(path, itertools.chain.from_iterable(rows))


def format_record(contig, position, calls, ref="A", alt="G", filter_value="PASS", info="."):
    fixed = f"{contig}\t{position}\t.\t{ref}\t{alt}\t.\t{filter_value}\t{info}\tGT\t"
    return fixed + "\t".join(calls) + "\n"


def list_all_sites(cohort, base_by_base_bp):
    """Reference records between the variants: single bases at first, and then blocks."""
    homozygous = ["0/0"] * len(cohort.samples)
    for contig, records in cohort.group_by_contig():
        start = 1
        for _, position, calls in [*records, (contig, cohort.lengths[contig] + 1, None)]:
            if position < base_by_base_bp:
                yield from (
                    format_record(contig, p, homozygous, alt=".") for p in range(start, position)
                )
            elif start < position:
                yield format_record(
                    contig, start, homozygous, alt="<NON_REF>", info=f"END={position - 1}"
                )
            if calls:
                yield format_record(contig, position, calls, alt="G,<NON_REF>")
            start = position + 1
        base_by_base_bp = 0


@register
def write_gvcf(cohort, path):
    return cohort.write(path, list_all_sites(cohort, 0))


@register
def write_all_sites_then_blocks(cohort, path):
    return cohort.write(path, list_all_sites(cohort, 300_000))


@register
def write_bcf(cohort, path):
    if shutil.which("bcftools") is None:
        pytest.skip("needs bcftools")
    subprocess.run(["bcftools", "view", "-Ob", "-o", path, cohort.path], check=True)
    return [path]


@register
def write_file_per_chromosome(cohort, path):
    return [cohort.write(f"{path}.{name}", rows)[0] for name, rows in cohort.group_by_contig()]


@register
def write_file_per_sample(cohort, path):
    return [
        cohort.write(
            f"{path}.{name}",
            ((c, p, [g[i]]) for c, p, g in cohort.records if g[i] != "0|0"),
            samples=[name],
        )[0]
        for i, name in enumerate(cohort.samples)
    ]


@register
def write_merged_single_samples(cohort, path):
    return cohort.map_calls(path, lambda _, call: "./." if call == "0|0" else call)


@register
def write_half_phased(cohort, path):
    rng = random.Random(1)
    unphased = {"0|0": "0/0", "0|1": "0/1", "1|0": "0/1", "1|1": "1/1"}
    return cohort.map_calls(path, lambda _, call: unphased[call] if rng.random() < 0.5 else call)


@register
def write_crlf(cohort, path):
    return cohort.write(path, cohort.records, newline="\r\n")


@register
def write_centromeres(cohort, path):
    rows = ((c, p + 3_000_000 * (p > 4_000_000), g) for c, p, g in cohort.records)
    return cohort.write(path, rows, {c: n + 3_000_000 for c, n in cohort.lengths.items()})


@register
def write_excerpts(cohort, path):
    rows = ((c, p + 30_000_000, g) for c, p, g in cohort.records)
    return cohort.write(path, rows, dict.fromkeys(cohort.lengths, 150_000_000))


@register
def write_no_contig_lengths(cohort, path):
    return cohort.write(path, cohort.records, {})


@register
def write_scaffolds(cohort, path, size=20_000):
    rows = ((f"{c}_{(p - 1) // size}", (p - 1) % size + 1, g) for c, p, g in cohort.records)
    names = (f"{c}_{k}" for c, length in cohort.lengths.items() for k in range(length // size))
    return cohort.write(path, rows, dict.fromkeys(names, size))


@register
def write_missing_calls(cohort, path):
    rng = random.Random(2)
    return cohort.map_calls(path, lambda _, call: "./." if rng.random() < 0.1 else call)


@register
def write_uneven_missing_calls(cohort, path):
    rng = random.Random(3)
    rate = [0.35, 0.25, 0.15, 0.1, 0.05, 0.05, 0.03, 0.02, 0, 0]
    return cohort.map_calls(path, lambda i, call: "./." if rng.random() < rate[i] else call)


@register
def write_indels(cohort, path):
    return cohort.add_extra_records(
        path, lambda c, p, g: [format_record(c, p, g[::-1], ref="AT", alt="A")]
    )


@register
def write_repeated_positions(cohort, path):
    return cohort.add_extra_records(path, lambda *record: [record])


@register
def write_split_multiallelic(cohort, path):
    """At a tenth of the sites, the last five samples' alternative allele is another base."""

    def rows():
        for k, (c, p, g) in enumerate(cohort.records):
            yield (c, p, g[:5] + ["0|0"] * 5) if k % 10 == 0 else (c, p, g)
            if k % 10 == 0:
                yield format_record(c, p, ["0|0"] * 5 + g[5:], alt="T")

    return cohort.write(path, rows())


@register
def write_failed_artefacts(cohort, path):
    all_heterozygous = ["0/1"] * len(cohort.samples)
    return cohort.add_extra_records(
        path, lambda c, p, _: [format_record(c, p + 1, all_heterozygous, filter_value="LowQual")]
    )


@register
def write_failed_real_snps(cohort, path):
    rng = random.Random(4)
    rows = (
        format_record(*r, filter_value="LowQual") if rng.random() < 0.1 else r
        for r in cohort.records
    )
    return cohort.write(path, rows)


@register
def write_haploids(cohort, path):
    rows = ((c, p, "".join(g).replace("|", "")) for c, p, g in cohort.records)
    return cohort.write(path, rows, samples=[s + half for s in cohort.samples for half in "ab"])


@register
def write_haploid_chromosomes(cohort, path):
    """A sex chromosome with an uninformative name, with less diversity; and a mitochondrion."""
    first = [record for record in cohort.records if record[0] == cohort.records[0][0]]
    sex = [("23", p, [call[0] for call in g[:5]] + g[5:]) for _, p, g in first[::3]]
    organelle = [("chrM", k + 1, [call[0] for call in r[2]]) for k, r in enumerate(first[:300])]
    return cohort.write(path, cohort.records + sex + organelle)


@register
def write_untidy_include_mask(cohort, path):
    """Unsorted, overlapping, gzipped, with spaces, a title and no "chr". It omits artefacts."""
    all_heterozygous = ["0/1"] * len(cohort.samples)
    artefacts = [
        (c, n + p, all_heterozygous)
        for c, n in cohort.lengths.items()
        for p in range(1, 400_000, 200)
    ]
    rows = [
        f"{name[3:]} {start} {min(start + 7000, length)}\n"
        for name, length in cohort.lengths.items()
        for start in range(0, length, 5000)
    ]
    random.Random(5).shuffle(rows)
    with gzip.open(f"{path}.bed.gz", "wt") as out:
        out.writelines(["Callable regions\n", *rows])
    lengths = {name: length + 400_000 for name, length in cohort.lengths.items()}
    return [*cohort.write(path, cohort.records + artefacts, lengths), "--include-mask", out.name]


@register
def write_fine_mask(cohort, path):
    """A million intervals, which exclude a tenth of the bases."""
    with open(path, "w") as out:
        for name, length in cohort.lengths.items():
            out.writelines(f"{name}\t{at}\t{at + 6}\n" for at in range(0, length, 60))
    return [cohort.path, "--exclude-mask", path]


@register
def write_masks_per_sample(cohort, path):
    """Three samples each lack a different tenth of the genome, where they read as homozygous."""
    masks = []
    for i, sample in enumerate(cohort.samples[:3]):
        masks.append(f"{sample}={path}.{sample}.bed")
        with open(f"{path}.{sample}.bed", "w") as out:
            for name, length in cohort.lengths.items():
                starts = range(5000 * i, length, 50_000)
                out.writelines(f"{name}\t{at}\t{at + 5000}\n" for at in starts)
    rows = (
        (c, p, ["0|0" if i == (p - 1) % 50_000 // 5000 < 3 else call for i, call in enumerate(g)])
        for c, p, g in cohort.records
    )
    return [*cohort.write(path, rows), "--sample-exclude-mask", ",".join(masks)]


@register
def write_missed_heterozygotes(cohort, path):
    """Two samples of low coverage show a fifth of their heterozygous sites as either homozygote."""
    rng = random.Random(6)

    def miss(i, call):
        return (
            rng.choice(["0|0", "1|1"])
            if i < 2 and call[0] != call[2] and rng.random() < 0.2
            else call
        )

    return [*cohort.map_calls(path, miss), "--missed-heterozygotes", "s0=0.2,s1=0.2"]
