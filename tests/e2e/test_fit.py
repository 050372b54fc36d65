"""The fit as a whole, on the bundled example and on data that strain it."""

import json
import os
import random

import numpy as np
import pytest
from input_variants import Cohort

pytest_plugins = ["daemon_fixtures"]

TIMES = np.geomspace(300, 100_000, 100)
TRUTH = np.log(np.where(TIMES < 1000, 12_000, np.where(TIMES < 4000, 3000, 20_000)))
GP = ["--history", "gp"]


def curve(result, key="median"):
    history = result["history"]
    return np.interp(np.log(TIMES), np.log(history["generations"]), np.log(history[key]))


def error(result):
    return np.sqrt(np.mean((curve(result) - TRUTH) ** 2))


def coverage(result):
    return np.mean((curve(result, "lower") <= TRUTH) & (curve(result, "upper") >= TRUTH))


def codes(result):
    return [finding["code"] for finding in result["findings"]]


@pytest.fixture(scope="module")
def cohort(example):
    return Cohort(example)


def test_the_example_s_history_is_recovered_through_http(serve, example):
    admin = serve().admin
    result = admin.run(datasets=[admin.upload(example)["id"]])
    assert error(result) < 0.35
    assert coverage(result) >= 0.9
    assert np.median(curve(result, "upper") - curve(result, "lower")) < 0.8
    assert result["fit"]["recombination_rate"] == pytest.approx(1e-8, rel=0.2)
    assert codes(result) == []


def test_the_elbo_rises_and_is_the_sum_of_its_terms(example_fit):
    rows = [row for row in json.loads(example_fit.read_text())["trace"] if row["stage"] == "fit"]
    elbo = np.array([row["elbo"] for row in rows])
    assert elbo[0] == 0 and elbo[-1] > 50 and np.diff(elbo).min() > -0.05
    terms = ("pairs", "spectrum", "linkage", "prior")
    assert elbo == pytest.approx([sum(row[term] for term in terms) for row in rows])


def test_the_checks_pass_on_data_from_the_model(escapement, example):
    for check in escapement.fit(example, *GP)["checks"].values():
        observed, expected = np.array(check["observed"]), np.array(check["expected"])
        assert observed[expected > 1000] == pytest.approx(expected[expected > 1000], rel=0.12)


def test_threads_change_nothing_and_instruction_sets_next_to_nothing(escapement, example):
    one, three = (escapement.fit(example, *GP, "--threads", count) for count in (1, 3))
    assert (one["history"], one["trace"]) == (three["history"], three["trace"])
    plain = escapement.fit(example, *GP, env=os.environ | {"ESCAPEMENT_ISA": "baseline"})
    assert curve(plain) == pytest.approx(curve(one), abs=0.05)


def test_the_expected_spectrum_is_msprime_s(escapement, example):
    msprime = pytest.importorskip("msprime")
    result = escapement.fit(example, *GP, "--samples", "s0,s1,s2,s3")
    history, demography = result["history"], msprime.Demography.isolated_model([1])
    middles = np.array(history["generations"])
    edges = np.append(0, np.sqrt(middles[:-1] * middles[1:]))
    for edge, size in zip(edges, history["median"], strict=True):
        demography.add_population_parameters_change(edge, initial_size=size)
    trees = msprime.sim_ancestry(4, demography=demography, num_replicates=4000, random_seed=1)
    lengths = np.mean([tree.allele_frequency_spectrum(mode="branch")[1:5] for tree in trees], 0)
    sites = lengths * 1.25e-8 * result["data"]["samples"][0]["called_bp"]
    assert result["checks"]["spectrum"]["expected"] == pytest.approx(sites, rel=0.07)


def test_a_minor_allele_filter_is_seen_and_allowed_for(escapement, cohort, tmp_path):
    common = (row for row in cohort.records if 1 < "".join(row[2]).count("1") < 19)
    result = escapement.fit(*cohort.write(tmp_path / "common.vcf", common), *GP)
    assert codes(result) == ["frequency_filter"]
    assert result["checks"]["spectrum"]["first_used"] == 1
    assert error(result) < 0.45


def test_false_singletons_are_seen_and_allowed_for(escapement, cohort, tmp_path):
    rng = random.Random(1)
    rows = {row[:2]: row for row in cohort.records}
    for _ in range(25_000):
        calls = ["0|0"] * 10
        calls[rng.randrange(10)] = "0|1"
        place = rng.choice(list(cohort.lengths)), rng.randrange(1, 10**7)
        rows.setdefault(place, (*place, calls))
    result = escapement.fit(*cohort.write(tmp_path / "errors.vcf", sorted(rows.values())), *GP)
    assert codes(result) == ["excess_singletons"]
    assert error(result) < 0.45


def test_too_little_data_are_refused_and_little_data_get_wide_bands(escapement, example):
    options = ["fit", example, "--mutation-rate", 1.25e-8, "--region"]
    assert "too little data" in escapement.refusal(*options, "chr1:1-5000")
    result = escapement.json(*options, "chr1:1-200000")
    assert "little_data" in codes(result)
    assert np.median(curve(result, "upper") - curve(result, "lower")) > 1
    excerpts = [
        f"chr{c}:{start + 1}-{start + 200_000}" for c in (1, 2) for start in (0, 10**6, 2 * 10**6)
    ]
    coverages = [coverage(escapement.json(*options, region, *GP)) for region in excerpts]
    assert np.mean(coverages) > 0.75


SHAPES = {
    "even": lambda rng: ("K" + "T" * 20) * 3000,
    "one dense half": lambda rng: "".join(rng.choices("KT", k=30_000)) + "T" * 200_000,
    "solid clusters": lambda rng: "".join("K" * 50 + "T" * rng.randrange(9000) for _ in range(60)),
    "one scaffold many times": lambda rng: (
        "\n".join(f"TTKTKKTTTTTK{'T' * 40}\n>c{i}" for i in range(3000)) + "\nKT"
    ),
    "nearly all uncalled": lambda rng: "".join(rng.choices("KTN", [1, 15, 200], k=300_000)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_data_that_no_history_explains_still_give_a_finite_curve(escapement, tmp_path, shape):
    path = tmp_path / "odd.psmcfa"
    path.write_text(f">1\n{SHAPES[shape](random.Random(1))}\n")
    history = escapement.fit(path)["history"]
    lower, median, upper = (np.array(history[key]) for key in ("lower", "median", "upper"))
    assert np.all((lower > 0) & (lower < median) & (median < upper) & np.isfinite(upper))


def test_duplicated_contig_reports_not_converged(escapement, cohort, tmp_path):
    first = [record for record in cohort.records if record[0] == "chr1" and record[1] <= 2_000_000]
    lengths = {f"copy{k}": 2_000_000 for k in range(100)}
    rows = ((name, position, calls) for name in lengths for _, position, calls in first)
    result = escapement.fit(*cohort.write(tmp_path / "copies", rows, lengths), "--samples", "s0")
    assert "not_converged" in codes(result)
    assert error(result) < 1.5
    assert coverage(result) >= 0.9
