"""Coalescence times against msprime's truth, and their cost, beside Gamma-SMC."""

import itertools
import json
import pickle
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import common
import numpy as np
import peers
from common import Cost, measure, part, print_table
from scenarios import SCENARIOS, get_scenario
from scipy.special import gammaincinv
from simulate import write_scenario_vcf

NAMED = ("constant", "bottleneck", "growth")
METHODS = ("exact", "flow")
ALL = ("--pairs", "all")
PEER_STRIDE = ("-s", 1000, "--output_at_hets=false")
ERRORS = "RMS error of ln t (coverage)"


@dataclass
class Sample:
    vcf: Path
    scenario: Any
    trees: Any

    def error(self, position: np.ndarray, pairs: np.ndarray, quantiles: np.ndarray) -> str:
        """RMS error of ln t, and coverage. `quantiles` is [position, pair, median lower upper]."""
        truth = np.empty(quantiles.shape[:2])
        tree, last = self.trees.first(), None
        for row, base in enumerate(position):
            tree.seek(base - 1)
            truth[row] = truth[row - 1] if tree.index == last else [tree.tmrca(*p) for p in pairs]
            last = tree.index
        median, lower, upper = np.moveaxis(quantiles, 2, 0)
        inside = (lower <= truth) & (truth <= upper)
        return f"{np.sqrt(np.mean(np.log(median / truth) ** 2)):.3f} ({inside.mean():.3f})"


class Bench(common.Bench):
    def sample(self, name: str, seed: int = 1, diploids: int = 10, megabases: int = 5) -> Sample:
        """Lengths are for a human's diversity, and shrink where the scenario's own do."""
        scenario = get_scenario(name)
        scenario = replace(scenario, contig_bp=scenario.contig_bp * megabases // 10)

        def write_vcf(path: Path) -> None:
            with open(path, "w") as out:
                write_scenario_vcf(out, scenario, seed, diploids, 1)

        def write_trees(path: Path) -> None:
            path.write_bytes(pickle.dumps(next(scenario.simulate_trees(seed, diploids, 1))))

        stem = f"tmrca.{name}.{seed}.{diploids}.{megabases}"
        trees = pickle.loads(self.cached(f"{stem}.pickle", write_trees).read_bytes())
        return Sample(self.cached(f"{stem}.vcf", write_vcf), scenario, trees)

    def ours(self, sample: Sample, *options: object, repeats: int = 1) -> tuple[dict, Cost]:
        rate = sample.scenario.mutation_rate
        return self.job("tmrca", sample.vcf, *options, mutation_rate=rate, repeats=repeats)

    def earlier_fit(self, vcf: Path) -> tuple[str, Path]:
        path = self.cache / "tmrca.json"
        path.write_bytes(self.job("fit", vcf)[1].output)
        return "--fit", path

    def our_error(self, sample: Sample, *options: object) -> str:
        table = self.cache / "tmrca.tsv"
        series = self.ours(sample, "--table", table, *options)[0]["tmrca"]["table"]["series"]
        rows = np.loadtxt(table, skiprows=1, usecols=(1, 4, 5, 6)).reshape(-1, series, 4)
        names = np.loadtxt(table, str, skiprows=1, usecols=(2, 3), max_rows=series, ndmin=2)
        pairs = [[2 * int(name[1:-2]) + int(name[-1]) for name in pair] for pair in names]
        return sample.error(rows[:, 0, 0], np.array(pairs), rows[:, :, 1:])

    def our_errors(self, sample: Sample, *options: object) -> list[str]:
        return [self.our_error(sample, "--method", method, *options) for method in METHODS]

    def peer(self, sample: Sample, *options: object, output: str = "gamma.zst") -> Cost:
        """With θ from the data, as we take it, and the true ρ/θ."""
        ratio = sample.scenario.recombination_rate / sample.scenario.mutation_rate
        files = ["-i", sample.vcf, "-o", self.cache / output]
        return measure(
            self.gamma_smc, *files, "-m", sample.trees.diversity(), "-t", ratio, *options
        )

    def peer_error(self, sample: Sample) -> str:
        if self.gamma_smc is None:
            return ""
        self.peer(sample, *PEER_STRIDE)
        meta = json.loads((self.cache / "gamma.zst.meta").read_text())
        raw = subprocess.check_output(["zstd", "-dc", self.cache / "gamma.zst"])
        rows = meta["sequence_length"]
        chunks = np.frombuffer(raw, np.float32).reshape(-1, 2, rows, meta["chunk_size"])
        alpha, beta = chunks.transpose(1, 2, 0, 3).reshape(2, rows, -1)[:, :, : meta["num_pairs"]]
        shapes = np.geomspace(0.5, 1e5, 1000)
        unit = meta["scaled_mutation_rate"] / (2 * sample.scenario.mutation_rate)
        quantiles = [
            np.interp(alpha, shapes, gammaincinv(shapes, level)) / beta * unit
            for level in (0.5, 0.025, 0.975)
        ]
        position = np.maximum(meta["output_positions"], 1)
        return sample.error(position, np.array(meta["pairs"]), np.stack(quantiles, 2))


@part("cache")
def accuracy(bench: Bench) -> None:
    def row(name: str) -> list[str]:
        sample = bench.sample(name)
        reused = bench.our_error(sample, *ALL, *bench.earlier_fit(bench.simulate(name)))
        return [name, reused, *bench.our_errors(sample, *ALL), bench.peer_error(sample)]

    print_table([ERRORS, "exact, history from 100 Mb", *METHODS, "Gamma-SMC"], map(row, NAMED))


@part("cache")
def histories(bench: Bench) -> None:
    rows = (
        [f"{name}, seed {seed}", *bench.our_errors(bench.sample(name, seed), *ALL)]
        for name, seed in itertools.product(SCENARIOS, (2, 3))
    )
    print_table([ERRORS, *METHODS], rows)


def with_missing_calls(vcf: Path, out: Path, rng: np.random.Generator) -> Path:
    def drop(call: re.Match) -> str:
        return "\t./." if rng.random() < 0.1 else call[0]

    out.write_text(re.sub(r"\t[01]\|[01]", drop, vcf.read_text()))
    return out


def imperfect_rows(bench: Bench) -> Iterator[list[str]]:
    sample, rng = bench.sample("bottleneck", seed=4, megabases=20), np.random.default_rng(1)
    yield ["clean", *bench.our_errors(sample)]
    for label, mean_bp in (("300 b", 300), ("30 kb", 30_000)):
        edges = np.cumsum(rng.geometric(1 / mean_bp, 3 * (20_000_000 // mean_bp // 3)))
        mask = bench.cache / "tmrca.bed"
        np.savetxt(mask, edges.reshape(-1, 3)[:, :2], fmt="c0\t%d\t%d")
        errors = bench.our_errors(sample, "--exclude-mask", mask)
        yield [f"a third masked, in runs of {label}", *errors]
    missing = with_missing_calls(sample.vcf, bench.cache / "tmrca.missing.vcf", rng)
    yield ["10% of calls missing", *bench.our_errors(replace(sample, vcf=missing))]
    yield ["one diploid", *bench.our_errors(sample, "--samples", "s0")]
    bins = peers.write_psmcfa(peers.read_simulation(sample.vcf), bench.cache / "tmrca.psmcfa")
    yield ["one diploid, as psmcfa", *bench.our_errors(replace(sample, vcf=bins))]


@part("cache")
def imperfect(bench: Bench) -> None:
    """Pairs within individuals, so that every form of the data can be compared."""
    print_table([ERRORS, *METHODS], imperfect_rows(bench))


def cost_row(label: str, cost: Cost, peer_s: float | None = None) -> list[object]:
    return [label, cost.cpu_s, f"{peer_s / cost.cpu_s:.1f}" if peer_s else "", round(cost.peak_mb)]


def whole_process_rows(bench: Bench) -> Iterator[list[object]]:
    for name in NAMED:
        sample, peer_s = bench.sample(name), None
        if bench.gamma_smc is not None:
            peer = bench.peer(sample, *PEER_STRIDE)
            peer_s = peer.cpu_s
            yield cost_row(f"{name}, Gamma-SMC", peer)
        for method in METHODS:
            options = [*ALL, "--method", method, "--table", bench.cache / "tmrca.tsv"]
            yield cost_row(f"{name}, {method}", bench.ours(sample, *options, repeats=5)[1], peer_s)


def passes_rows(bench: Bench) -> Iterator[list[object]]:
    """Our time is a whole process from an earlier fit: reading, passes, quantiles and summary."""
    sample, peer_s = bench.sample("constant", diploids=50, megabases=20), None
    if bench.gamma_smc is not None:
        bench.cached("gamma.null", lambda path: path.symlink_to("/dev/null"))  # it would be 2 GB
        peer = bench.peer(sample, "--zstd_compression_level=-100", output="gamma.null")
        printed_s = sum(map(float, re.findall(rb"ward pass time:\s*([\d.]+)", peer.output)))
        peer_s = printed_s * peer.cpu_s / peer.wall_s  # it prints wall times
        yield cost_row("Gamma-SMC, its two passes alone", replace(peer, cpu_s=peer_s))
    options = [*bench.earlier_fit(sample.vcf), "--method", "flow", "--stride", 0, "--summary-only"]
    yield cost_row("flow, whole process", bench.ours(sample, *options, *ALL)[1], peer_s)
    yield cost_row("flow, 50 pairs and not 4,950", bench.ours(sample, *options)[1])


@part("cache")
def timing(bench: Bench) -> None:
    columns = ["CPU s", "times less", "MB"]
    print_table(["20 haplotypes, 5 Mb, stride 1,000", *columns], whole_process_rows(bench))
    print_table(["100 haplotypes, 20 Mb, every site", *columns], passes_rows(bench))


@part("data")
def field(bench: Bench) -> None:
    """A velocity is away from its zeros if it is at least a twentieth of the other one."""
    printed = subprocess.check_output([bench.escapement.parents[1] / "tmrca/make_maps", "field"])
    ours = np.array(printed.split(), float).reshape(-1, 2).T
    published = (bench.data / "curves/gamma_smc_flow_field.txt").read_text()
    theirs = np.array(published.split("\n", 2)[2].split(), float).reshape(2, -1)
    log_mean, log_cv = np.meshgrid(np.linspace(-5, 2, 51), np.linspace(-2, 0, 50), indexing="ij")
    inner = ((log_mean > -1) & (log_cv < -0.05)).ravel()
    zones = {"mean above 0.1 and CV below 0.9": inner, "elsewhere": ~inner}

    def row(zone: str, axis: int) -> list[object]:
        away = zones[zone] & (np.abs(ours[axis]) > np.abs(ours[1 - axis]) / 20)
        ratio = theirs[axis, away] / ours[axis, away]
        label = f"change of {('mean', 'CV')[axis]}; {zone}"
        return [label, away.sum(), np.median(ratio), np.mean(np.abs(ratio - 2) < 0.1)]

    header = ["Gamma-SMC's field over ours", "grid points", "median", "share within 5% of 2"]
    print_table(header, itertools.starmap(row, itertools.product(zones, (0, 1))))


if __name__ == "__main__":
    common.main(__doc__, [accuracy, histories, imperfect, timing, field], Bench)
