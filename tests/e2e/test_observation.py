"""The observation model, on simulated calls whose artifacts are known."""

import dataclasses
import json
import sys
from pathlib import Path

import pytest

pytest.importorskip("msprime")
sys.path.append(str(Path(__file__).resolve().parents[1] / "bench"))

from scenarios import Scenario  # noqa: E402
from simulate import REALISTIC, simulate_calls, write_vcf  # noqa: E402

SCENARIO = Scenario({0: 10_000}, contig_bp=2_000_000)
FEATURES = dataclasses.replace(
    REALISTIC, false_heterozygote_rate=3e-5, collapsed_repeat_fraction=0.004
)
GP = ["--history", "gp"]


@pytest.fixture(scope="module")
def ancestries():
    return [SCENARIO.simulate_ancestry(4, seed) for seed in range(1, 31)]


def write_calls(path, ancestries, features, mutation_rate=SCENARIO.mutation_rate):
    contigs = [
        simulate_calls(ancestry, mutation_rate, features, seed)
        for seed, ancestry in enumerate(ancestries, 1)
    ]
    with open(path, "w") as output:
        write_vcf(output, contigs, int(ancestries[0].sequence_length))
    return path


def get_codes(result):
    return {finding["code"] for finding in result["findings"]}


def assert_history_is_recovered(result, max_error):
    error, coverage = SCENARIO.score_history(result["history"], 4)
    assert error < max_error
    assert coverage >= 0.9
    assert result["fit"]["goodness_of_fit"]["verdict"] == "good"


@pytest.fixture(scope="module")
def saved_fit(escapement, ancestries, tmp_path_factory):
    """The paths of a VCF with FEATURES and of its result."""
    directory = tmp_path_factory.mktemp("observation")
    vcf = write_calls(directory / "calls.vcf", ancestries, FEATURES)
    (directory / "result.json").write_text(json.dumps(escapement.fit(vcf, *GP)))
    return vcf, directory / "result.json"


def test_artifacts_are_estimated_and_leave_the_history_intact(saved_fit, validate):
    result = json.loads(saved_fit[1].read_text())
    validate(result, "result.json")
    assert_history_is_recovered(result, 0.2)
    observation = result["observation"]
    assert observation["false_heterozygote_source"] == "alleles"
    for key in ("false_heterozygote_rate", "multinucleotide_fraction", "collapsed_repeat_fraction"):
        assert observation[key]["median"] == pytest.approx(getattr(FEATURES, key), rel=0.35)
    assert observation["uncallable_fraction"]["upper"] == 0
    assert "excess_singletons" in get_codes(result)


def test_the_text_chart_reports_the_model_and_the_verdict(escapement, saved_fit):
    chart = escapement.run("export", saved_fit[1], "--format", "text").stdout
    assert "False heterozygotes: " in chart
    assert "Goodness of fit: good." in chart


def test_a_reused_fit_carries_its_model_and_an_invalid_one_is_rejected(
    escapement, saved_fit, tmp_path
):
    vcf, path = saved_fit
    saved = json.loads(path.read_text())
    options = ["tmrca", vcf, "--region", "c0:1-200000", "--fit"]
    assert escapement.json(*options, path)["observation"] == saved["observation"]
    saved["fit"]["likelihood"]["observation"]["uncallable_fraction"] = 1
    (tmp_path / "invalid.json").write_text(json.dumps(saved))
    assert "is not a fit" in escapement.run(*options, tmp_path / "invalid.json", status=2).stderr


def test_unlisted_uncallable_bases_are_detected(escapement, ancestries, tmp_path):
    features = dataclasses.replace(FEATURES, uncallable_fraction=0.35)
    result = escapement.fit(write_calls(tmp_path / "calls.vcf", ancestries, features), *GP)
    assert result["observation"]["uncallable_fraction"]["median"] == pytest.approx(0.35, abs=0.06)
    assert "uncallable_bases" in get_codes(result)
    assert_history_is_recovered(result, 0.25)


def test_a_species_with_one_percent_heterozygosity_converges(escapement, tmp_path):
    scenario = Scenario({0: 200_000}, contig_bp=200_000, min_scored_gen_single=10_000)
    scenario = dataclasses.replace(scenario, max_scored_gen=2_000_000)
    ancestries = [scenario.simulate_ancestry(1, seed) for seed in range(1, 26)]
    features = dataclasses.replace(FEATURES, repeat_divergence=0.08)
    result = escapement.fit(write_calls(tmp_path / "calls.vcf", ancestries, features), *GP)
    assert result["fit"]["converged"]
    assert scenario.score_history(result["history"], 1)[0] < 0.25
