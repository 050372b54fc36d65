"""Accuracy, coverage and cost of the forms of history, printed as Markdown tables."""

import common
import numpy as np
import peers
from common import MUTATION_RATE, part, print_table
from scenarios import SCENARIOS, get_scenario

FORMS = ["gp", "piecewise", "spline", "auto"]
SEEDS = [1, 2, 3]
RANDOM_HISTORIES = range(36, 45)  # their seeds


class Bench(common.Bench):
    def fit(self, form, *args, **how):
        return self.job("fit", *args, "--history", form, **how)

    def score(self, name, vcf, form, diploids):
        scenario = get_scenario(name)
        options = ["--samples", "s0"] if diploids == 1 else []
        result, _ = self.fit(form, vcf, *options, mutation_rate=scenario.mutation_rate)
        return scenario.score_history(result["history"], diploids)


def accuracy(bench, groups):
    """`groups` maps each column's title to the (scenario, seed) pairs that it averages."""

    def row(form, diploids):
        scores = np.array(
            [
                [
                    bench.score(name, bench.simulate(name, seed), form, diploids)
                    for name, seed in runs
                ]
                for runs in groups.values()
            ]
        )
        return [f"`{form}`", *scores[:, :, 0].mean(1), *scores.mean((0, 1))]

    for diploids, title in [(1, "One diploid"), (10, "Ten diploids")]:
        print_table([title, *groups, "mean", "coverage"], (row(form, diploids) for form in FORMS))


@part("cache")
def scenarios(bench):
    accuracy(bench, {name: [(name, seed) for seed in SEEDS] for name in SCENARIOS})


@part("cache")
def random(bench):
    groups = {
        title: [(f"random{i}", i + 1) for i in RANDOM_HISTORIES if i % 3 == kind]
        for kind, title in enumerate(["steps", "lines", "lines and a jump"])
    }
    accuracy(bench, groups)


@part("cache")
def gigabase(bench):
    def row(form):
        files = [bench.simulate("bottleneck", seed, 1, 100) for seed in SEEDS]
        return [f"`{form}`", *np.mean([bench.score("bottleneck", f, form, 1) for f in files], 0)]

    print_table(["Bottleneck, one diploid, 1 Gb", "error", "coverage"], map(row, FORMS))


def likeliest_change(result):
    changes = result["history"].get("changes", [])
    return max((change["probability"] for change in changes), default=0.0)


@part("cache")
def false_changes(bench):
    def row(form):
        files = (bench.simulate("constant", seed, 1) for seed in range(1, 21))
        return [f"`{form}`", sum(likeliest_change(bench.fit(form, f)[0]) > 0.5 for f in files)]

    header = ["Constant size, one diploid, 20 seeds", "seeds with a change above 0.5"]
    print_table(header, map(row, ["piecewise", "auto"]))


@part("data")
def real(bench):
    def row(population, first, form):
        directory = bench.data / "multihetsep"
        files = sorted(directory.glob("*.multihetsep.txt.gz"))
        result, _ = bench.fit(form, *files, "--samples", f"s{first},s{first + 1}")
        published = directory / f"{population}.4haps.msmc2.final.txt"
        distance = peers.distance(result["history"], peers.msmc2_curve(published, MUTATION_RATE))
        return [f"{population}, `{form}`", distance, likeliest_change(result)]

    cases = [(*which, form) for which in [("Yoruba", 0), ("French", 2)] for form in FORMS]
    header = ["Real genomes", "distance from MSMC2", "likeliest abrupt change"]
    print_table(header, (row(*case) for case in cases))


@part("cache")
def timing(bench):
    def row(name, contigs):
        vcf = bench.simulate(name, 1, 1, contigs)
        gp, auto = (bench.fit(form, vcf, repeats=5)[1].cpu_s for form in ["gp", "auto"])
        return [f"{name}, {10 * contigs} Mb", gp, auto, auto - gp]

    cases = [("constant", 10), ("zigzag", 10), ("bottleneck", 10), ("bottleneck", 100)]
    print_table(["CPU seconds, one diploid", "`gp`", "`auto`", "extra"], (row(*c) for c in cases))


if __name__ == "__main__":
    common.main(__doc__, [scenarios, random, gigabase, false_changes, real, timing], Bench)
