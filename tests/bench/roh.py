"""Runs of homozygosity against msprime's IBD segments, beside `bcftools roh`."""

import csv
import json

import numpy as np
from common import main, measure, part, print_table
from pedigree import select_markers
from scenarios import Scenario, derive_contig_seed
from simulate import FEATURE_SETS, simulate_calls, write_vcf

MIN_RUN_BP = 1_000_000
CONTIG_BP, CONTIG_COUNT, DIPLOID_COUNT = 50_000_000, 8, 10
HISTORIES = {
    "1,000, constant": {0: 1000},
    "crash to 100, 20 ago": {0: 100, 20: 3000},
    "crash to 60, 8 ago": {0: 60, 8: 3000},
    "150 from 15 to 45 ago": {0: 2000, 15: 150, 45: 3000},
    "crash to 200, 50 ago": {0: 200, 50: 8000},
}


def find_ibd_segments(ancestry, individual):
    """[start, end, age] of each segment of MIN_RUN_BP or more with one common ancestor."""
    pair = ancestry.simplify([2 * individual, 2 * individual + 1])
    edges = pair.tables.edges
    rows = (edges.child == 0) & (edges.right - edges.left >= MIN_RUN_BP)
    ages = pair.nodes_time[edges.parent[rows]]
    return np.column_stack([edges.left[rows], edges.right[rows], ages]).tolist()


def simulate(bench, name, seed=1):
    """The VCF of each form of data, and truth[contig][individual]."""
    index = list(HISTORIES).index(name)
    scenario = Scenario(HISTORIES[name], contig_bp=CONTIG_BP)
    paths = {
        form: bench.cache / f"roh{index}.{seed}.{form}.vcf"
        for form in ("clean", "realistic", "markers")
    }

    def write(truth_path):
        seeds = [derive_contig_seed(seed, contig) for contig in range(CONTIG_COUNT)]
        ancestries = [scenario.simulate_ancestry(DIPLOID_COUNT, each) for each in seeds]
        calls = {
            form: [
                simulate_calls(ancestry, scenario.mutation_rate, features, each)
                for ancestry, each in zip(ancestries, seeds, strict=True)
            ]
            for form, features in (
                ("clean", FEATURE_SETS["clean"]),
                ("realistic", FEATURE_SETS["unmasked"]),
            )
        }
        rng = np.random.default_rng(seed)
        calls["markers"] = [select_markers(contig, rng) for contig in calls["clean"]]
        for form, contigs in calls.items():
            with open(paths[form], "w") as output:
                write_vcf(output, contigs, CONTIG_BP, is_phased=False)
        truth = [[find_ibd_segments(a, i) for i in range(DIPLOID_COUNT)] for a in ancestries]
        truth_path.write_text(json.dumps(truth))

    return paths, json.loads(bench.cached(f"roh{index}.{seed}.json", write).read_text())


def run_bcftools(path):
    """F_ROH of each sample, and the cost."""
    cost = measure("bcftools", "roh", "-G30", "--estimate-AF", "GT,-", "-M1e-8", "-Or", path)
    total_bp = np.zeros(DIPLOID_COUNT)
    for row in csv.reader(cost.output.decode().splitlines(), delimiter="\t"):
        if row[0] == "RG" and int(row[5]) >= MIN_RUN_BP:
            total_bp[int(row[1].removeprefix("s"))] += int(row[5])
    return total_bp / (CONTIG_BP * CONTIG_COUNT), cost


def score_ages(samples, truth):
    """RMS error of ln age, and coverage, against the true segment at each run's midpoint."""
    errors, covered = [], []
    for individual, sample in enumerate(samples):
        columns = ("contig", "from", "to", "median", "lower", "upper")
        for contig, start, end, median, lower, upper in zip(
            *(sample["runs"][key] for key in columns), strict=True
        ):
            for left, right, age_gen in truth[contig][individual]:
                if left <= (start + end) / 2 < right and age_gen >= 1:
                    errors.append(np.log(median / age_gen))
                    covered.append(lower <= age_gen <= upper)
    return float(np.sqrt(np.mean(np.square(errors)))), float(np.mean(covered))


@part("cache")
def accuracy(bench):
    def measure_rows():
        for name in HISTORIES:
            paths, truth = simulate(bench, name)
            expected = np.array(
                [
                    sum(right - left for contig in truth for left, right, _ in contig[individual])
                    for individual in range(DIPLOID_COUNT)
                ]
            ) / (CONTIG_BP * CONTIG_COUNT)
            for form, path in paths.items():
                cost = measure(bench.escapement, "roh", path, "--threads", 1)
                samples = json.loads(cost.output)["roh"]["samples"]
                ours = np.array([sample["f_roh"] for sample in samples]) - expected
                peer, peer_cost = run_bcftools(path)
                errors = [np.sqrt(np.mean(error**2)) for error in (ours, peer - expected)]
                row = [expected.mean(), ours.mean(), *errors, *score_ages(samples, truth)]
                yield [name, form, *row, f"{peer_cost.cpu_s / cost.cpu_s:.1f}"]

    header = ["History", "Data", "True F_ROH", "Bias", "RMS error", "bcftools' RMS error"]
    print_table([*header, "Error of ln age", "Coverage", "Speed ratio"], measure_rows())


if __name__ == "__main__":
    main(__doc__, [accuracy])
