"""The example cohort gives the same history in every form, and unusable inputs are refused."""

import itertools
import json
import random

import numpy as np
import pytest
from input_variants import VARIANTS, Cohort, write_scaffolds


@pytest.fixture(scope="module")
def cohort(example):
    return Cohort(example)


TIMES = np.linspace(np.log(1e3), np.log(1e5), 100)

# The example's size jumps several-fold twice. Two variants lose enough information to move a jump
# by a few percent in time, which alone exceeds the bound. They are bounded away from the jumps, and
# near them their smooth curve's band must contain the clean one.
# Scaffolds of 20 kb also lack the long runs that inform the youngest times.
MAX_SMOOTH_DISTANCE = {"scaffolds": 0.08, "missed_heterozygotes": 0.06}
MOVES_A_JUMP = set(MAX_SMOOTH_DISTANCE)
AWAY_FROM_JUMPS = np.abs(TIMES[:, None] - np.log([1000, 4000])).min(axis=1) > 0.3


def interpolate_ln_sizes(result, curve="median"):
    history = result["history"]
    return np.interp(TIMES, np.log(history["generations"]), np.log(history[curve]))


@pytest.mark.parametrize("name", VARIANTS)
def test_form_gives_the_clean_curve(name, cohort, escapement, example, example_fit, tmp_path):
    arguments = VARIANTS[name](cohort, tmp_path / "input")
    result = escapement.fit(*arguments)
    squares = (
        interpolate_ln_sizes(result) - interpolate_ln_sizes(json.loads(example_fit.read_text()))
    ) ** 2
    whole, away = np.sqrt([squares.mean(), squares[AWAY_FROM_JUMPS].mean()])
    print(f"| {name} | {whole:.3f} | {away:.3f} |")
    assert (away if name in MOVES_A_JUMP else whole) <= 0.06
    if name in MOVES_A_JUMP:
        form, clean = (escapement.fit(*args, "--history", "gp") for args in (arguments, [example]))
        expected = interpolate_ln_sizes(clean)
        assert np.all(interpolate_ln_sizes(form, "lower") < expected)
        assert np.all(expected < interpolate_ln_sizes(form, "upper"))
        smooth = np.sqrt(np.mean((interpolate_ln_sizes(form) - expected) ** 2))
        print(f"| {name}, gp | {smooth:.3f} | |")
        assert smooth <= MAX_SMOOTH_DISTANCE[name]


def test_100000_scaffolds_keep_every_base_and_site(cohort, escapement, example, tmp_path):
    whole = escapement.json("inspect", example)
    cut = escapement.json("inspect", *write_scaffolds(cohort, tmp_path / "input", size=500))
    assert cut["num_contigs"] == 120_000
    assert cut["samples"] == whole["samples"]


def test_a_file_for_each_scaffold_keeps_every_base(cohort, escapement, tmp_path):
    """Each is too small to show its own spacing."""
    size, paths = 10_000, []
    start = [r for r in cohort.records[:3000] if r[1] <= 100 * size]
    for k, rows in itertools.groupby(start, key=lambda record: (record[1] - 1) // size):
        shifted = ((f"c{k}", position - k * size, calls) for _, position, calls in rows)
        paths += cohort.write(tmp_path / str(k), shifted, {f"c{k}": size})
    assert escapement.json("inspect", *paths)["samples"][0]["called_bp"] == len(paths) * size


def is_common(calls):
    return 2 < "".join(calls).count("1") < 18


@pytest.mark.parametrize(
    "keep",
    [
        pytest.param(lambda k, position, *_: position % 10_000 < 150, id="radseq"),
        pytest.param(lambda k, *_: k % 20 == 0, id="thinned"),
        pytest.param(lambda k, _, calls, draw: is_common(calls) and draw < 0.15, id="array"),
        pytest.param(lambda k, _, calls, draw: draw < 0.008, id="scattered"),
    ],
)
def test_sparse_markers_are_refused_but_described(keep, cohort, escapement, tmp_path):
    rng = random.Random(1)
    rows = (r for k, r in enumerate(cohort.records) if keep(k, r[1], r[2], rng.random()))
    [path] = cohort.write(tmp_path / "input", rows)
    assert "sparse markers" in escapement.refusal("fit", path, "--mutation-rate", 1.25e-8)
    assert "sparse_markers" in [f["code"] for f in escapement.json("inspect", path)["findings"]]


def test_a_mask_for_another_reference_is_refused(escapement, example, tmp_path):
    (tmp_path / "mask.bed").write_text("NC_000001.11\t0\t5000\n")
    message = escapement.refusal("inspect", example, "--exclude-mask", tmp_path / "mask.bed")
    assert "matches no contig" in message and "NC_000001.11" in message and "chr1" in message


def test_a_pipe_reads_as_a_file_does(escapement, cohort, tmp_path):
    [path] = cohort.write(tmp_path / "input", cohort.records[:2000])
    piped = escapement.json("inspect", "/dev/stdin", input=path.read_text())
    assert piped["samples"] == escapement.json("inspect", path)["samples"]
