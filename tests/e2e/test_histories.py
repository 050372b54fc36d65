"""The forms of history, through the command line."""

import json

import numpy as np
import pytest

FORMS = ["auto", "gp", "piecewise", "spline"]
TIMES = np.geomspace(300, 100_000, 100)
TRUTH = np.log(np.select([TIMES < 1000, TIMES < 4000], [12_000, 3000], 20_000))


def ln_curve(history, key="median"):
    return np.interp(np.log(TIMES), np.log(history["generations"]), np.log(history[key]))


@pytest.fixture(scope="module")
def default(example_fit):
    return json.loads(example_fit.read_text())


@pytest.mark.parametrize("form", FORMS)
def test_each_form_recovers_the_example(escapement, example, validate, form):
    result = escapement.fit(example, "--history", form, "--draws", 30)
    history = result["history"]
    validate(history, "history.json")
    assert (history["form"], len(history["draws"])) == (form, 30)
    assert ("sampling" in result) == ("changes" in history) == (form in ("auto", "piecewise"))
    assert np.all(ln_curve(history, "lower") < ln_curve(history))
    assert np.all(ln_curve(history) < ln_curve(history, "upper"))
    assert np.sqrt(np.mean((ln_curve(history) - TRUTH) ** 2)) < 0.35


def test_the_default_dates_and_sizes_the_crash(default):
    (crash,) = [change for change in default["history"]["changes"] if change["fold"] < 0.5]
    assert crash["probability"] > 0.5
    assert crash["from_generations"] < 4000 < crash["to_generations"]
    assert crash["fold_lower"] < 3000 / 20_000 < crash["fold_upper"]


def test_full_diagnostics_add_to_the_result_and_change_nothing(
    escapement, example, default, validate
):
    result = escapement.fit(example, "--diagnostics", "full")
    assert result["history"] == default["history"]
    for sampling in result["sampling"], default["sampling"]:
        validate(sampling, "sampling.json")
        assert sampling["renewed"] and "converged" in sampling["verdict"]
        for phase in sampling["phases"]:
            assert np.all(np.diff(phase["ladder_old"]) <= 0)
            assert phase["ladder_old"][-1] <= sampling["renewal_threshold"]
    assert "dF_bar" not in default["sampling"]["links"][0]
    links = result["sampling"]["links"]
    assert -sum(link["dF_bar"] for link in links) == pytest.approx(
        result["sampling"]["ln_z"], abs=1
    )


def test_a_failed_sampler_gives_the_smooth_history_and_says_so(escapement, example, validate):
    result = escapement.fit(example, "--sampler-max-rounds", 1)
    validate(result["sampling"], "sampling.json")
    assert result["history"] == escapement.fit(example, "--history", "gp")["history"]
    assert "sampler_failed" in [finding["code"] for finding in result["findings"]]
    assert result["sampling"]["diagnosis"]["setting"] in result["sampling"]["verdict"]


def test_a_comparison_is_the_same_in_the_job_and_afterwards(escapement, example, example_fit):
    history = escapement.fit(example, "--compare-times", "2000,20000", "--draws", 0)["history"]
    (comparison,) = history["comparisons"]
    later = escapement.json("compare", example_fit, "--times", "2000,20000")
    assert comparison == pytest.approx(later, rel=1e-3)
    recent, older = np.interp([2000, 20_000], history["generations"], history["median"])
    assert comparison["fold"] == pytest.approx(recent / older, rel=0.1)
    assert comparison["fell" if recent < older else "rose"] > 0.95


def test_given_edges(escapement, example):
    options = [example, "--history", "piecewise", "--epoch-edges"]
    median = escapement.fit(*options, "1000,10000")["history"]["median"]
    assert np.count_nonzero(np.abs(np.diff(np.log(median))) > 1e-4) == 4
    assert "keep edges below" in escapement.refusal(
        "fit", *options, "1000,1e8", "--mutation-rate", 1.25e-8
    )
