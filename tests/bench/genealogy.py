"""Accuracy and speed of the genealogy job, printed as Markdown tables."""

import json
import tempfile
from pathlib import Path

import common
import numpy as np
from common import measure, part, print_table
from genealogy_truth import Case, read_table, score, simulate, write_vcf
from scenarios import Scenario, get_scenario

POSTERIORS = {"warm start": ["--steps", 0], "network": [], "exact": ["--posterior", "exact"]}
PUBLISHED_SHAPE = {"width": 64, "heads": 4, "layers": 2, "attention_window": 64, "dropout": 0.1}
OTHER_CASES = [
    Case("bottleneck", ancestral=False),
    Case("constant", error=0.001),
    Case("constant", 8),
    Case("diverse", length_bp=500_000),
    Case("constant", 50, 2_000_000),
    Case("constant", 200, 1_000_000),
]


def format_flags(options):
    return [x for name, value in options.items() for x in ("--" + name.replace("_", "-"), value)]


def decode(bench, *args, **how):
    """The result, its cost, the table's positions and its columns."""
    with tempfile.TemporaryDirectory() as directory:
        table = Path(directory) / "table.tsv"
        result, cost = bench.job("genealogy", *args, "--table", table, **how)
        return result, cost, *read_table(table, result["genealogy"]["table"]["haplotypes"])


def compute_scores(bench, case, seed, options):
    scenario = get_scenario(case.scenario)
    vcf, truth = simulate(scenario, case, seed, bench.cache)
    result, cost, *table = decode(bench, vcf, *options, mutation_rate=scenario.mutation_rate)
    network = result["genealogy"].get("network", {"gap": 0, "steps": 0})
    return [*score(*table, truth).values(), network["gap"], network["steps"], cost.cpu_s]


def print_accuracy(bench, cases, seeds, posteriors):
    def rows():
        for case in cases:
            for name, options in posteriors.items():
                *figures, steps, cpu = np.mean(
                    [compute_scores(bench, case, s, options) for s in seeds], 0
                )
                yield [case, name, *figures, round(steps), f"{cpu:.1f}"]

    print_table(
        ["Data", "Posterior", "Parent", "r²", "Bias", "Coverage", "AUC", "Gap", "Steps", "CPU s"],
        rows(),
    )


@part("cache")
def accuracy(bench):
    """The history is fitted to the same few megabases."""
    print_accuracy(bench, [Case("constant"), Case("bottleneck")], [1, 2, 3], POSTERIORS)


@part("cache")
def other_data(bench):
    print_accuracy(bench, OTHER_CASES, [1], {k: POSTERIORS[k] for k in ("network", "exact")})


@part("cache")
def other_networks(bench):
    networks = {"gumbel": ["--estimator", "gumbel"], "64, 4, 2, 64": format_flags(PUBLISHED_SHAPE)}
    print_accuracy(bench, [Case("constant")], [1], networks)


@part("data")
def real(bench):
    """With no truth to hand, the network is compared with the exact posterior."""
    vcf, gmap = (bench.data / "vcf" / name for name in ("reference.vcf.gz", "chr20.b37.gmap.gz"))
    summary = json.loads(measure(bench.escapement, "inspect", vcf).output)
    chosen = ["--samples", ",".join(sample["name"] for sample in summary["samples"][:10])]

    def row(name, *options):
        result, _, _, network = decode(bench, vcf, *chosen, *options)
        *_, exact = decode(bench, vcf, *chosen, *options, *POSTERIORS["exact"])
        ages = (np.log(table["median"]).ravel() for table in (network, exact))
        agreement = [np.mean(network["parent"] == exact["parent"]), np.corrcoef(*ages)[0, 1] ** 2]
        found = result["genealogy"]
        return [name, found["ln_evidence"], found["network"]["gap"], *agreement]

    header = ["1000 Genomes chr20", "Evidence", "Gap", "Same parent as exact", "r² with exact"]
    print_table(header, [row("no map"), row("genetic map", "--genetic-map", gmap)])


@part("cache")
def feedback(bench):
    """The error in ln N_e, for ten diploids and 20 Mb."""
    weights = [0, 0.1, 1]

    def error(name, form, weight):
        vcf = bench.simulate(name, contigs=2)
        options = format_flags({"history": form, "feedback": weight, "steps": 120 if weight else 0})
        return get_scenario(name).score_history(
            bench.job("genealogy", vcf, *options)[0]["history"], 10
        )[0]

    cases = [("constant", "auto"), ("bottleneck", "auto"), ("growth", "spline")]
    rows = ([*case, *(error(*case, weight) for weight in weights)] for case in cases)
    print_table(["Scenario", "History", *(f"feedback {weight}" for weight in weights)], rows)


def time_torch(bench, **options):
    """Wall and CPU."""
    script = Path(__file__).with_name("genealogy_torch.py")
    return tuple(map(float, measure(bench.torch, script, *format_flags(options)).output.split()))


def write_one_window(bench, haplotypes, sites):
    """A file so short that each step takes all of it, once."""

    def write(path):
        scenario = Scenario({0: 10_000}, contig_bp=500_000)
        trees = next(scenario.simulate_trees(1, haplotypes // 2, 1))
        alleles = trees.genotype_matrix()
        retained = np.flatnonzero(np.ptp(alleles, axis=1))[:sites]
        positions = trees.sites_position[retained].astype(int) + 1
        write_vcf(path, positions, alleles[retained], positions[-1])

    return bench.cached(f"genealogy.{haplotypes}x{sites}.vcf", write)


def measure_step(bench, haplotypes, sites, steps, dropout):
    shape = PUBLISHED_SHAPE | {"dropout": dropout}
    args = [
        "genealogy",
        write_one_window(bench, haplotypes, sites),
        "--history",
        "gp",
        *format_flags(shape),
    ]
    few, more = (bench.job(*args, "--steps", n)[1].cpu_s for n in (1, 1 + 6 * steps))
    ours = (more - few) / (6 * steps)
    size = {"haplotypes": haplotypes, "sites": sites, "windows": 1, "threads": 1}
    theirs = time_torch(bench, **size, steps=steps, **shape)[1] / steps
    return [f"{haplotypes} × {sites}", str(dropout), ours, theirs, f"{theirs / ours:.1f}×"]


def measure_default_job(bench):
    """PyTorch's time is that of eight steps, scaled to as many as the job took."""
    case = Case("constant", length_bp=1_000_000)
    vcf, _ = simulate(get_scenario(case.scenario), case, 1, bench.cache)
    result, cost, *_ = decode(bench, vcf, threads=2)
    network = result["genealogy"]["network"]
    size = {"haplotypes": 20, "sites": network["window_sites"], "windows": 2, "threads": 2}
    shape = {name: result["spec"][name] for name in PUBLISHED_SHAPE}
    wall, cpu = np.array(time_torch(bench, **size, steps=8, **shape)) * network["steps"] / 8
    ratios = [f"{wall / cost.wall_s:.1f}×", f"{cpu / cost.cpu_s:.1f}×"]
    return [network["steps"], cost.wall_s, wall, *ratios, round(cost.peak_mb)]


@part("cache", "torch")
def timing(bench):
    sizes = [(20, 256, 3), (50, 500, 1)]
    rows = (measure_step(bench, *size, dropout) for size in sizes for dropout in (0.1, 0))
    print_table(["One step at 64, 4, 2, 64", "Dropout", "CPU s", "PyTorch", "Ratio"], rows)
    header = ["Default job: steps", "Wall s", "PyTorch's steps", "Ratio", "CPU ratio", "MB"]
    print_table(header, [measure_default_job(bench)])


if __name__ == "__main__":
    common.main(__doc__, [accuracy, other_data, other_networks, real, feedback, timing])
