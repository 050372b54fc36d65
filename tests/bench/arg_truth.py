"""Scores of inferred tree sequences against the simulated one."""

import itertools
from pathlib import Path

import numpy as np
import tskit
from simulate import Contig

SCORED_POSITION_COUNT = 400
MAX_SCORED_HAPLOTYPES = 30  # pairs and triplets are scored among the first so many


def get_scored_positions(truth: tskit.TreeSequence) -> np.ndarray:
    spacing = truth.sequence_length / SCORED_POSITION_COUNT
    return np.floor((np.arange(SCORED_POSITION_COUNT) + 0.5) * spacing)


def compute_ln_tmrca(trees: tskit.TreeSequence, positions: np.ndarray) -> np.ndarray:
    """[positions, haplotypes, haplotypes], with a meaningless diagonal."""
    samples = trees.samples()[:MAX_SCORED_HAPLOTYPES]
    windows = np.column_stack([positions, positions + 1]).ravel()
    distance = trees.divergence_matrix([[s] for s in samples], windows=windows, mode="branch")[::2]
    ages = trees.nodes_time[samples]
    return np.log((distance + ages + ages[:, None]) / 2 + np.eye(len(samples)))


def select_pairs(matrices: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(matrices.shape[-1], 1)
    return matrices[..., first, second]


def find_closest_pairs(ln_tmrca: np.ndarray) -> np.ndarray:
    """For each position and triplet, which of its three pairs coalesces first."""
    a, b, c = np.array(list(itertools.combinations(range(ln_tmrca.shape[-1]), 3))).T
    return np.argmin([ln_tmrca[:, a, b], ln_tmrca[:, a, c], ln_tmrca[:, b, c]], axis=0)


def score_trees(inferred: list[tskit.TreeSequence], truth: tskit.TreeSequence) -> dict[str, float]:
    """Scores the mean ln TMRCA over `inferred`, and the coverage of its 95% intervals."""
    positions = get_scored_positions(truth)
    expected = compute_ln_tmrca(truth, positions)
    draws = np.array([compute_ln_tmrca(trees, positions) for trees in inferred])
    mean = draws.mean(axis=0)
    residual = select_pairs(mean - expected)
    # Weibull's positions make the interval's expected coverage 95% for any number of exact draws.
    lower, upper = np.quantile(select_pairs(draws), [0.025, 0.975], axis=0, method="weibull")
    return {
        "error": np.sqrt(np.mean(residual**2)),
        "bias": residual.mean(),
        "triplets": np.mean(find_closest_pairs(mean) != find_closest_pairs(expected)),
        "trees": inferred[0].num_trees / truth.num_trees,
        "coverage": np.mean((lower <= select_pairs(expected)) & (select_pairs(expected) <= upper)),
    }


def draw_true_ages(truth: tskit.TreeSequence, calls: Contig) -> np.ndarray:
    """A uniform time on the branch above each site's carriers; NaN if they are not a clade."""
    rng = np.random.default_rng(1)
    tree = truth.first()
    ages = np.full(len(calls.positions), np.nan)
    for index, (position, alleles) in enumerate(zip(calls.positions, calls.alleles, strict=True)):
        carriers = np.flatnonzero(alleles)
        if 0 < len(carriers) < len(alleles):
            tree.seek(position)
            node = tree.mrca(*carriers, carriers[0])
            if tree.num_samples(node) == len(carriers):
                ages[index] = rng.uniform(tree.time(node), tree.time(tree.parent(node)))
    return ages


def score_allele_ages(table: Path, truth: tskit.TreeSequence, calls: Contig) -> dict[str, float]:
    rows = np.loadtxt(table, skiprows=1, usecols=(1, 3, 4, 5), ndmin=2)
    age = draw_true_ages(truth, calls)[np.searchsorted(calls.positions + 1, rows[:, 0])]
    median, lower, upper = rows[~np.isnan(age), 1:].T
    age = age[~np.isnan(age)]
    return {
        "error": np.sqrt(np.mean(np.log(median / age) ** 2)),
        "bias": np.median(np.log(median / age)),
        "coverage": np.mean((lower <= age) & (age <= upper)),
    }
