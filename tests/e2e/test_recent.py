"""The last 200 generations: linkage disequilibrium and marker data, against msprime's truth."""

import json
import sys
from pathlib import Path

import pytest

np, msprime = pytest.importorskip("numpy"), pytest.importorskip("msprime")
sys.path.append(str(Path(__file__).parents[1] / "bench"))
pedigree, simulate = pytest.importorskip("pedigree"), pytest.importorskip("simulate")

CHROMOSOME_COUNT, CHROMOSOME_BP = 10, 30_000_000
MUTATION_RATE = 1.25e-8
RATE_OPTION = ("--recombination-rate", 1e-8)
RECENT_TIMES = [2, 5, 20, 50]
STABLE_SIZE, NATIVE_COUNT = 800, 30


def simulate_cohort(demography, samples):
    chromosomes = pedigree.simulate_chromosomes(
        demography, samples, 1, CHROMOSOME_COUNT, CHROMOSOME_BP
    )
    return list(chromosomes)


def select_markers(contigs):
    rng = np.random.default_rng(0)
    return [pedigree.select_markers(contig, rng) for contig in contigs]


def select_individuals(contigs, individuals):
    columns = (2 * np.array(individuals)[:, None] + [0, 1]).ravel()
    return [simulate.Contig(c.positions, c.alleles[:, columns], c.is_transition) for c in contigs]


def interpolate(history, generations, key="median"):
    return np.exp(
        np.interp(np.log(generations), np.log(history["generations"]), np.log(history[key]))
    )


def get_codes(result):
    return [finding["code"] for finding in result["findings"]]


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    """Sequence and markers of 20 diploids, 20 generations after a fall from 2,000 to 100."""
    demography = msprime.Demography.isolated_model([100])
    demography.add_population_parameters_change(20, initial_size=2000)
    contigs = simulate_cohort(demography, 20)
    directory = tmp_path_factory.mktemp("crash")
    paths = {"sequence": directory / "sequence.vcf", "markers": directory / "markers.vcf"}
    for name, sites in [("sequence", contigs), ("markers", select_markers(contigs))]:
        with open(paths[name], "w") as output:
            simulate.write_vcf(output, sites, CHROMOSOME_BP, is_phased=False)
    return paths


@pytest.fixture(scope="module")
def sequence_fit(escapement, crash):
    return escapement.fit(crash["sequence"])


@pytest.fixture(scope="module")
def marker_fit(escapement, crash):
    return escapement.json("fit", crash["markers"], *RATE_OPTION)


@pytest.fixture(scope="module")
def demes():
    """Markers of 30 diploids, 15 of a sister deme and 3 of a distant one, all of STABLE_SIZE."""
    demography = msprime.Demography.isolated_model([STABLE_SIZE] * 3)
    demography.add_mass_migration(250, source=1, dest=0, proportion=1)
    demography.add_mass_migration(1000, source=2, dest=0, proportion=1)
    samples = {"pop_0": NATIVE_COUNT, "pop_1": 15, "pop_2": 3}
    return select_markers(simulate_cohort(demography, samples))


@pytest.fixture
def fit_markers(escapement, tmp_path):
    def fit(contigs, *options):
        pedigree.write_plink(tmp_path / "array.bed", contigs)
        return escapement.json("fit", *tmp_path.glob("array.*"), *RATE_OPTION, *options)

    return fit


def assert_stable(result):
    sizes = interpolate(result["history"], RECENT_TIMES) / STABLE_SIZE
    assert np.all((sizes > 1 / 1.5) & (sizes < 1.5)), sizes


def test_crash_is_dated_and_sized(sequence_fit, validate):
    validate(sequence_fit, "result.json")
    history = sequence_fit["history"]
    assert 1 <= history["generations"][0] <= 2
    change = history["changes"][0]
    assert 20 / 1.5 < change["generations"] < 20 * 1.5
    assert interpolate(history, [3, 8, 200]) == pytest.approx([100, 100, 2000], rel=0.35)
    assert sequence_fit["fit"]["linkage"]["recombination_rate"] == pytest.approx(1e-8, rel=0.3)


def test_linkage_check_agrees_with_the_data(sequence_fit):
    check = sequence_fit["checks"]["linkage"]
    assert check["from"][0] < 0.1
    assert check["to"][-1] == pytest.approx(20, rel=0.01)
    assert check["observed"][:14] == pytest.approx(check["expected"][:14], rel=0.2)


@pytest.mark.parametrize("options", [["--linkage=false"], ["--samples", "s0,s1,s2,s3,s4"]])
def test_term_is_absent_when_disabled_or_unsupported(escapement, crash, options):
    result = escapement.fit(crash["sequence"], "--region", "c0,c1", "--history", "gp", *options)
    assert "linkage" not in result["checks"]
    assert "linkage" not in result["fit"]


def test_markers_are_fitted_without_a_mutation_rate(marker_fit, validate):
    validate(marker_fit, "result.json")
    assert get_codes(marker_fit) == ["marker_data"]
    assert list(marker_fit["checks"]) == ["linkage"]
    assert marker_fit["informative_generations"]["to"] < 2000
    times, truth = [3, 8, 100], [100, 100, 2000]
    assert np.all(interpolate(marker_fit["history"], times, "lower") < truth)
    assert np.all(interpolate(marker_fit["history"], times, "upper") > truth)
    assert interpolate(marker_fit["history"], 5) == pytest.approx(100, rel=0.35)


def test_uniform_genetic_map_equals_its_rate(escapement, crash, marker_fit, tmp_path):
    path = tmp_path / "uniform.map"
    rows = (f"c{c} . {mb} {mb * 10**6 + 1}\n" for c in range(CHROMOSOME_COUNT) for mb in range(31))
    path.write_text("".join(rows))
    actual = escapement.json("fit", crash["markers"], "--genetic-map", path)["checks"]["linkage"]
    assert actual["observed"] == pytest.approx(
        marker_fit["checks"]["linkage"]["observed"], rel=1e-3
    )


def test_each_kind_of_data_requires_its_rate(escapement, crash):
    markers, sequence = crash["markers"], crash["sequence"]
    assert "recombination_rate" in escapement.refusal("fit", markers, "--mutation-rate", 1e-8)
    assert "--mutation-rate" in escapement.refusal("fit", sequence, *RATE_OPTION)
    few = ("--samples", "s0,s1,s2,s3,s4")
    assert "at least 6" in escapement.refusal("fit", markers, *RATE_OPTION, *few)
    assert "10 cM" in escapement.refusal("fit", markers, "--recombination-rate", 1e-10)


@pytest.mark.parametrize("options", [[], ["--screen=false"]])
def test_migrants_are_not_a_crash(demes, fit_markers, options):
    individuals = [*range(NATIVE_COUNT), 45, 46]
    assert_stable(fit_markers(select_individuals(demes, individuals), *options))


@pytest.mark.parametrize("options", [[], ["--screen=false"]])
def test_structure_is_not_a_crash(demes, fit_markers, options):
    """If two demes are pooled, the band must include the sum of their sizes."""
    history = fit_markers(select_individuals(demes, range(15, 45)), *options)["history"]
    assert interpolate(history, RECENT_TIMES).min() > STABLE_SIZE / 1.5
    assert interpolate(history, RECENT_TIMES, "lower").max() < 2 * STABLE_SIZE


@pytest.mark.parametrize("options", [[], ["--screen=false"]])
def test_relatives_are_not_a_crash(demes, fit_markers, options):
    """Adds two pairs of full siblings, and two half-siblings, to the sample of their parents."""
    rng = np.random.default_rng(1)
    parents = [(0, 1), (0, 1), (2, 3), (2, 3), (4, 5), (4, 6)]
    natives = select_individuals(demes, range(NATIVE_COUNT))
    families = [pedigree.append_offspring(contig, parents, rng) for contig in natives]
    assert_stable(fit_markers(families, *options))


def test_missing_calls_leave_the_statistic_unbiased(demes, fit_markers):
    """Samples lack up to 30% of their calls at random, and a tenth in long intervals."""
    rng = np.random.default_rng(1)
    complete, incomplete = (select_individuals(demes, range(NATIVE_COUNT)) for _ in range(2))
    rates = rng.uniform(0, 0.3, NATIVE_COUNT)
    for contig in incomplete:
        is_missing = rng.random((len(contig.positions), NATIVE_COUNT)) < rates
        is_missing |= (rng.random((10, NATIVE_COUNT)) < 0.1)[contig.positions // 3_000_000]
        contig.alleles[is_missing.repeat(2, 1)] = -1
    expected, actual = fit_markers(complete), fit_markers(incomplete)
    assert_stable(actual)
    sums = [sum(result["checks"]["linkage"]["observed"]) for result in (actual, expected)]
    assert sums[0] == pytest.approx(sums[1], rel=0.05)


def rescale(escapement, result, rate):
    return escapement.json("rescale", "-", "--mutation-rate", rate, input=json.dumps(result))


@pytest.mark.parametrize(("rate", "form", "bound"), [(6.25e-9, "auto", 1e-3), (3e-9, "gp", 0.05)])
def test_rescaling_with_linkage_equals_fitting_again(escapement, crash, rate, form, bound):
    """The lower rate has more young epochs, and so other Monte Carlo noise."""

    def fit(rate):
        return escapement.json("fit", crash["sequence"], "--mutation-rate", rate, "--history", form)

    rescaled, again = rescale(escapement, fit(MUTATION_RATE), rate), fit(rate)
    times = np.geomspace(5, 20_000, 50)
    ratio = interpolate(rescaled["history"], times) / interpolate(again["history"], times)
    assert np.sqrt(np.mean(np.log(ratio) ** 2)) < bound


def test_rescaling_is_refused_if_both_rates_were_given(escapement, crash):
    result = escapement.fit(crash["sequence"], *RATE_OPTION, "--region", "c0,c1", "--history", "gp")
    document = json.dumps(result)
    assert "Fit again" in escapement.refusal(
        "rescale", "-", "--mutation-rate", 2e-8, input=document
    )
    assert rescale(escapement, result, MUTATION_RATE)["history"] == result["history"]


def test_marker_history_is_independent_of_the_mutation_rate(escapement, marker_fit):
    rescaled = rescale(escapement, rescale(escapement, marker_fit, 1e-8), 2e-8)
    assert rescaled["history"] == marker_fit["history"]
    assert escapement.run("export", "-", "-f", "msmc2", input=json.dumps(rescaled)).stdout
    document = json.dumps(marker_fit)
    assert "--mutation-rate" in escapement.refusal("export", "-", "-f", "msmc2", input=document)
    assert (
        "mutation rate" not in escapement.run("export", "-", "-f", "demes", input=document).stdout
    )
