"""The fit: accuracy, speed beside PSMC and MSMC2, threads, memory and real genomes."""

import json
import os
import subprocess
import tempfile

import common
import numpy as np
import peers
from common import MUTATION_RATE, measure, part, print_table
from scenarios import SCENARIOS, get_scenario

GP = ["--history", "gp"]
ONE = ["--samples", "s0"]
COMPARED = "bottleneck"  # the scenario on which the peers run


@part("cache")
def accuracy(bench):
    def row(diploids, options):
        scores = []
        for name, scenario in SCENARIOS.items():
            for seed in (1, 2, 3):
                vcf = bench.simulate(name, seed)
                result, cost = bench.job(
                    "fit", vcf, *GP, *options, mutation_rate=scenario.mutation_rate
                )
                scores.append([*scenario.score_history(result["history"], diploids), cost.cpu_s])
        return [diploids, *np.mean(scores, 0)]

    header = ["Diploids, `gp`", "mean error", "coverage", "mean CPU s"]
    print_table(header, [row(1, ONE), row(10, [])])


def run_peer(bench, name, command):
    """The CPU seconds of a peer. Its run is kept in the cache: empty that to time it again."""

    def write(path):
        path.write_text(json.dumps(measure(*command()).cpu_s))

    return json.loads(bench.cached(f"{name}.seconds", write).read_text())


def run_psmc(bench, name, psmcfa, rounds=peers.PSMC_ROUNDS):
    """Every round costs the same, so the time of a shorter run is scaled up."""
    output = bench.cache / f"{name}.{rounds}.psmc"
    seconds = run_peer(
        bench, output.name, lambda: peers.psmc_command(bench.psmc, psmcfa(), output, rounds)
    )
    return seconds * peers.PSMC_ROUNDS / rounds, peers.psmc_curve(output, MUTATION_RATE)


def psmc_on_simulation(bench, rounds=peers.PSMC_ROUNDS):
    def psmcfa():
        contigs = peers.read_simulation(bench.simulate(COMPARED))
        return peers.write_psmcfa(contigs, bench.cache / f"{COMPARED}.psmcfa")

    return run_psmc(bench, COMPARED, psmcfa, rounds)


def msmc2_on_simulation(bench, rounds=peers.MSMC2_ROUNDS):
    prefix = bench.cache / f"{COMPARED}.{rounds}.msmc2"
    with tempfile.TemporaryDirectory() as directory:

        def command():
            files = peers.write_multihetsep(
                peers.read_simulation(bench.simulate(COMPARED)), directory
            )
            return peers.msmc2_command(bench.msmc2, files, 10, prefix, rounds)

        seconds = run_peer(bench, prefix.name, command)
    seconds *= peers.MSMC2_ROUNDS / rounds
    return seconds, peers.msmc2_curve(f"{prefix}.final.txt", MUTATION_RATE)


def french_genome(bench):
    return bench.data / "psmcfa/French_chr1-5.psmcfa.gz"


def psmc_on_french(bench, rounds=8):
    return run_psmc(bench, "French_chr1-5", lambda: french_genome(bench), rounds)


TIMED_ROUNDS = {psmc_on_simulation: 5, msmc2_on_simulation: 3, psmc_on_french: 1}


@part("cache", "psmc", "msmc2")
def timing(bench):
    def row(label, peer, run, *args):
        theirs, _ = run(bench, TIMED_ROUNDS[run])
        ours = bench.job("fit", *args, repeats=5)[1].cpu_s
        return [label, peer, f"{theirs:.0f}", ours, f"{theirs / ours:,.0f}"]

    vcf = bench.simulate(COMPARED)
    cases = [
        ("One diploid, 100 Mb, `gp`", "PSMC", psmc_on_simulation, vcf, *GP, *ONE),
        ("One diploid, 100 Mb, default", "PSMC", psmc_on_simulation, vcf, *ONE),
        ("Ten diploids, 100 Mb, `gp`", "MSMC2", msmc2_on_simulation, vcf, *GP),
        ("Ten diploids, 100 Mb, default", "MSMC2", msmc2_on_simulation, vcf),
    ]
    if bench.data is not None:
        cases.append(
            ("French genome, 1.06 Gb, default", "PSMC", psmc_on_french, french_genome(bench))
        )
    print_table(
        ["CPU seconds", "peer", "its time", "ours", "ratio"], (row(*case) for case in cases)
    )


@part()
def kernel(bench):
    build = bench.escapement.parents[2]
    subprocess.run(
        ["ninja", "--quiet", "-C", build, "tests/bench_scan"], check=True, stdout=subprocess.DEVNULL
    )
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    print(measure(build / "tests/bench_scan", env=env).output.decode())


@part("cache")
def threads(bench):
    def row(label, path):
        # By turns, so that a drift in the machine's speed falls on both alike.
        costs = [bench.job("fit", path, *GP, threads=count)[1] for count in (1, 2) * 8]
        one, two = (min(costs[k::2], key=lambda cost: cost.wall_s) for k in (0, 1))
        return [label, one.wall_s, two.wall_s, one.wall_s / two.wall_s, round(two.peak_mb)]

    vcf = bench.simulate(COMPARED, contigs=100)
    with tempfile.TemporaryDirectory() as directory:
        measure(bench.escapement, "pack", vcf, f"{directory}/packed")
        header = ["Ten diploids, 1 Gb, `gp`", "one thread, s", "two, s", "speed-up", "peak MB"]
        print_table(header, [row("VCF", vcf), row("packed", f"{directory}/packed")])


def real_cases(bench):
    """The label, the peer, its curve, and our arguments."""
    directory = bench.data / "multihetsep"
    files = sorted(directory.glob("*.multihetsep.txt.gz"))
    for name, samples in [("Yoruba", "s0,s1"), ("French", "s2,s3")]:
        curve = peers.msmc2_curve(directory / f"{name}.4haps.msmc2.final.txt", MUTATION_RATE)
        yield f"{name}, two diploids", "MSMC2", curve, [*files, "--samples", samples]
    directory = bench.data / "psmcfa"
    curve = peers.psmc_curve(directory / "NA12878_chr22.psmc", MUTATION_RATE)
    yield "NA12878, chromosome 22", "PSMC", curve, [directory / "NA12878_chr22.psmcfa.gz"]
    if bench.psmc is not None and bench.cache is not None:
        yield "French, chromosomes 1-5", "PSMC", psmc_on_french(bench)[1], [french_genome(bench)]


@part("data")
def real(bench):
    def row(label, peer, curve, args):
        results = [bench.job("fit", *args, *options)[0] for options in (GP, [])]
        distances = [peers.distance(result["history"], curve) for result in results]
        return [label, peer, results[0]["fit"]["passes"], *distances]

    header = ["Real genomes", "peer", "passes", "distance, `gp`", "distance, default"]
    print_table(header, (row(*case) for case in real_cases(bench)))


@part("cache", "data", "psmc", "msmc2")
def figure(bench):
    import matplotlib.pyplot as plt  # noqa: PLC0415 (only this part needs it)

    vcf = bench.simulate(COMPARED)
    cases = [
        ("Simulated, one diploid", "PSMC", psmc_on_simulation(bench)[1], [vcf, *ONE]),
        ("Simulated, ten diploids", "MSMC2", msmc2_on_simulation(bench)[1], [vcf]),
        *real_cases(bench),
    ]
    drawing, panels = plt.subplots(
        3, 2, figsize=(9, 8), sharex=True, sharey=True, layout="constrained"
    )
    for panel, (label, peer, curve, args) in zip(panels.flat, cases, strict=True):
        history = bench.job("fit", *args)[0]["history"]
        times = history["generations"]
        panel.fill_between(
            times, history["lower"], history["upper"], color="#0072b2", alpha=0.18, lw=0
        )
        panel.loglog(times, history["median"], color="#0072b2", label="Escapement")
        panel.step(*curve, where="post", color="#d55e00", lw=1.2, label=peer)
        if label.startswith("Simulated"):
            edges, sizes = get_scenario(COMPARED).get_epochs()
            panel.step([*edges, 1e7], [*sizes, sizes[-1]], "k--", where="post", lw=1, label="truth")
        panel.set(title=label, xlim=(100, 3e5), ylim=(800, 2e5))
        panel.legend(frameon=False, loc="upper center", ncols=3)
    drawing.supxlabel("Generations ago")
    drawing.supylabel("Effective size")
    drawing.savefig(bench.cache / "benchmarks.png", dpi=90)
    print(f"The figure is {bench.cache / 'benchmarks.png'}.\n")


if __name__ == "__main__":
    common.main(__doc__, [accuracy, timing, kernel, threads, real, figure])
