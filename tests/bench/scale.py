"""Time, memory and accuracy as the genome and the cohort grow."""

import time

import common
import numpy as np
from common import measure, part, print_table
from scenarios import SCENARIOS, get_scenario

from service import start_daemon

CONTIG_MB = 10
BAND = ["median", "lower", "upper"]
SHAPES = [(1, 10), (1, 100), (1, 1000), (1, 3000), (10, 10), (10, 100), (10, 1000), (10, 3000),
          (100, 10), (100, 100), (100, 1000), (100, 3000), (1000, 10), (1000, 100)]  # fmt: skip


def stages(admin, packed):
    """Seconds for the daemon to run and store a fit, and to serve its result."""
    dataset = admin.upload(packed)
    started = time.perf_counter()
    job = admin.wait(admin.submit(datasets=[dataset["id"]], threads=1))
    ended = time.perf_counter()
    admin.call("GET", f"/v1/jobs/{job['id']}/result", expect=200)
    served = time.perf_counter()
    admin.call("DELETE", f"/v1/datasets/{dataset['id']}", expect=204)
    return ended - started, served - ended


@part("cache")
def timing(bench):
    def row(diploids, mb):
        vcf = bench.simulate("growth", 1, diploids, mb // CONTIG_MB)
        read = measure(bench.escapement, "pack", vcf, packed, repeats=2)
        result, fit = bench.get_job("fit", packed, repeats=3)
        served = np.min([stages(daemon.admin, packed) for _ in range(3)], 0)
        peak_mb = round(max(read.peak_mb, fit.peak_mb))
        label, passes = f"{diploids:,} × {mb:,} Mb", result["fit"]["passes"]
        return [label, read.cpu_s, fit.wall_s, passes, *served, peak_mb]

    with start_daemon(bench) as (daemon, directory):
        packed = directory / "packed"
        header = [
            "Diploids × genome",
            "reading",
            "fitting",
            "passes",
            "fitting and storing, HTTP",
            "serving",
            "peak MB",
        ]
        print_table(header, (row(*shape) for shape in SHAPES))


@part("cache")
def genome(bench):
    """The mean over the six scenarios, seed 1."""

    def row(diploids, contigs):
        scores = []
        for name, scenario in SCENARIOS.items():
            vcf = bench.simulate(name, 1, 10, contigs)
            chosen = ["--samples", "s0"] if diploids == 1 else []
            result, _ = bench.get_job("fit", vcf, *chosen, mutation_rate=scenario.mutation_rate)
            scores.append(scenario.score_history(result["history"], diploids))
        label = f"{diploids} × {CONTIG_MB * contigs:,} Mb"
        return [label, *np.mean(scores, 0), np.min(scores, 0)[1]]

    rows = (row(diploids, contigs) for diploids in (1, 10) for contigs in (10, 100))
    print_table(["Six scenarios", "error", "coverage", "least coverage"], rows)


@part("cache")
def cohort(bench):
    def row(diploids, contigs):
        history = bench.get_job("fit", bench.simulate("growth", 1, diploids, contigs))[0]["history"]
        score = get_scenario("growth").score_history(history, diploids)
        at_20 = (np.interp(20, history["generations"], history[key]) for key in BAND)
        label = f"{diploids:,} × {CONTIG_MB * contigs:,} Mb"
        return [label, *score, "{:,.0f} ({:,.0f} to {:,.0f})".format(*at_20)]

    rows = (row(*case) for case in [(10, 10), (100, 10), (100, 100), (1000, 10)])
    print_table(["`growth`", "error", "coverage", "size 20 generations ago"], rows)


if __name__ == "__main__":
    common.main(__doc__, [genome, cohort, timing])
