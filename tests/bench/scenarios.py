"""Size histories with known truth, and the score of a fitted history against one."""

import dataclasses
from collections.abc import Iterator

import msprime
import numpy as np

MUTATION_RATE = 1.25e-8
KNOT_EPOCH_COUNT = 160  # constant-size epochs that approximate a history given by knots
SCORED_TIME_COUNT = 200


@dataclasses.dataclass(frozen=True)
class Scenario:
    """`sizes` maps generations ago to diploid size: steps, or the knots of log-log lines."""

    sizes: dict[float, float]
    is_interpolated: bool = False
    mutation_rate: float = MUTATION_RATE
    recombination_rate: float = 1e-8
    contig_bp: int = 10_000_000
    min_scored_gen_single: float = 500  # one diploid
    min_scored_gen_cohort: float = 100  # two or more
    max_scored_gen: float = 100_000

    def get_epochs(self) -> tuple[np.ndarray, np.ndarray]:
        """The start generation and the size of each constant-size epoch."""
        times, sizes = np.array(list(self.sizes.items()), float).T
        if not self.is_interpolated:
            return times, sizes
        edges = np.geomspace(10, times[-1], KNOT_EPOCH_COUNT)
        ln_centers = (np.log([5, *edges]) + np.log([*edges, edges[-1]])) / 2
        return np.array([0, *edges]), np.exp(np.interp(ln_centers, np.log(times), np.log(sizes)))

    def build_demography(self) -> msprime.Demography:
        starts, sizes = self.get_epochs()
        demography = msprime.Demography.isolated_model([sizes[0]])
        for start, size in zip(starts[1:], sizes[1:], strict=True):
            demography.add_population_parameters_change(time=start, initial_size=size)
        return demography

    def simulate_ancestry(
        self, diploid_count: int, seed: int, rate_map: msprime.RateMap | None = None
    ) -> "msprime.TreeSequence":
        return msprime.sim_ancestry(
            samples=diploid_count,
            demography=self.build_demography(),
            sequence_length=self.contig_bp,
            recombination_rate=self.recombination_rate if rate_map is None else rate_map,
            random_seed=seed,
        )

    def simulate_trees(
        self, seed: int, diploid_count: int, contig_count: int
    ) -> Iterator["msprime.TreeSequence"]:
        """One tree sequence per contig, with uniform rates and binary mutations."""
        for index in range(contig_count):
            contig_seed = derive_contig_seed(seed, index)
            ancestry = self.simulate_ancestry(diploid_count, contig_seed)
            yield msprime.sim_mutations(
                ancestry, self.mutation_rate, model="binary", random_seed=contig_seed
            )

    def score_history(
        self, history: dict[str, list[float]], diploid_count: int
    ) -> tuple[float, float]:
        """RMS error of ln N_e, and coverage of the 95% band, both uniform in log time."""
        min_gen = self.min_scored_gen_cohort if diploid_count > 1 else self.min_scored_gen_single
        times = np.geomspace(min_gen, self.max_scored_gen, SCORED_TIME_COUNT)
        starts, sizes = self.get_epochs()
        ln_truth = np.log(sizes[np.digitize(times, starts) - 1])

        def compute_residual(key: str) -> np.ndarray:
            ln_times = np.log(history["generations"])
            return np.interp(np.log(times), ln_times, np.log(history[key])) - ln_truth

        is_covered = (compute_residual("lower") <= 0) & (compute_residual("upper") >= 0)
        return float(np.sqrt(np.mean(compute_residual("median") ** 2))), float(is_covered.mean())


def derive_contig_seed(seed: int, contig_index: int) -> int:
    return 1000 * seed + contig_index + 1


SCENARIOS = {
    "constant": Scenario({0: 10_000}),
    "bottleneck": Scenario({0: 10_000, 1000: 2000, 4000: 10_000}),
    "growth": Scenario(
        {10: 60_000, 200: 30_000, 900: 2000, 2000: 2000, 2100: 14_000, 6000: 14_000, 6200: 7500},
        is_interpolated=True,
    ),
    "zigzag": Scenario(
        {33: 50_000, 133: 5000, 533: 50_000, 2133: 5000, 8533: 50_000, 34_133: 5000},
        is_interpolated=True,
    ),
    "decline": Scenario(
        {100: 1500, 1000: 5000, 10_000: 30_000, 50_000: 15_000, 200_000: 40_000},
        is_interpolated=True,
        max_scored_gen=200_000,
    ),
    "diverse": Scenario(
        {1000: 1e5, 20_000: 1e5, 100_000: 8e5, 500_000: 2e5, 2_000_000: 4e5},
        is_interpolated=True,
        mutation_rate=4e-9,
        recombination_rate=8e-9,
        contig_bp=500_000,
        min_scored_gen_single=20_000,
        min_scored_gen_cohort=5000,
        max_scored_gen=3_000_000,
    ),
}


def draw_scenario(seed: int) -> Scenario:
    """By seed modulo 3: steps, log-log lines, or lines with one abrupt change."""
    rng = np.random.default_rng(seed)

    def draw_times(count: int) -> np.ndarray:
        return np.sort(np.exp(rng.uniform(np.log(150), np.log(60_000), count)))

    def draw_sizes(count: int) -> np.ndarray:
        walk = np.cumsum(rng.normal(0, 0.9, count))[::-1]
        return np.clip(9000 * np.exp(walk - 0.6 * walk[-1]), 800, 60_000)

    if seed % 3 == 0:
        edges = np.append(0, draw_times(int(rng.integers(1, 5))))
        return Scenario(dict(zip(edges, draw_sizes(len(edges)), strict=True)))
    knots = np.concatenate([[30], draw_times(int(rng.integers(1, 6))), [150_000]])
    sizes = draw_sizes(len(knots))
    if seed % 3 == 2:
        change_gen = np.exp(rng.uniform(np.log(300), np.log(20_000)))
        index, size = np.searchsorted(knots, change_gen), np.interp(change_gen, knots, sizes)
        knots = np.insert(knots, index, [change_gen, change_gen + 1])
        sizes = np.insert(sizes, index, [size, size])
        sizes[: index + 1] *= np.exp(rng.choice([-1, 1]) * rng.uniform(0.6, 1.6))
    sizes = np.clip(sizes, 500, 80_000)
    return Scenario(dict(zip(knots, sizes, strict=True)), is_interpolated=True)


def get_scenario(name: str) -> Scenario:
    """A key of SCENARIOS, or `randomN` for draw_scenario(N)."""
    if name.startswith("random"):
        return draw_scenario(int(name.removeprefix("random")))
    return SCENARIOS[name]
