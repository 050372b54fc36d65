"""Screening and the fit of two populations, through the command line."""

import gzip
import json
import math

import pytest

FIRST, SECOND = "north=s0,s1,s2", "south=s3,s4,s5"
SPLIT_GENERATIONS = 3000


def codes(document):
    return {finding["code"] for finding in document["findings"]}


def rewrite(source, path, change):
    """Copies a VCF, with `change(contig number, calls)` applied to each record's genotypes."""
    contigs = {}
    opener = gzip.open if source.suffix == ".gz" else open
    with opener(source, "rt") as lines, open(path, "w") as out:
        for line in lines:
            fields = line.rstrip("\n").split("\t")
            if not line.startswith("#"):
                fields[9:] = change(contigs.setdefault(fields[0], len(contigs)), fields[9:])
            out.write("\t".join(fields) + "\n")
    return path


def homozygous(call):
    return f"{call[0]}|{call[0]}"


def mean_ln_size(result, start=0, end=300):
    history = result["history"]
    points = zip(history["generations"], history["median"], strict=True)
    sizes = [math.log(size) for time, size in points if start < time < end]
    return sum(sizes) / len(sizes)


@pytest.fixture(scope="module")
def split_vcf(tmp_path_factory):
    msprime = pytest.importorskip("msprime")
    demography = msprime.Demography()
    for name, size in (("north", 10_000), ("south", 3000), ("ancestor", 10_000)):
        demography.add_population(name=name, initial_size=size)
    demography.add_population_split(
        SPLIT_GENERATIONS, derived=["north", "south"], ancestral="ancestor"
    )
    trees = msprime.sim_ancestry(
        {"north": 3, "south": 3},
        demography=demography,
        sequence_length=20e6,
        recombination_rate=1e-8,
        random_seed=1,
    )
    path = tmp_path_factory.mktemp("split") / "split.vcf"
    with open(path, "w") as out:
        msprime.sim_mutations(trees, rate=1.25e-8, random_seed=1).write_vcf(
            out, individual_names=[f"s{i}" for i in range(6)], position_transform="legacy"
        )
    return path


@pytest.fixture(scope="module")
def split_fit(escapement, split_vcf):
    return escapement.fit(split_vcf, "--populations", f"{FIRST},{SECOND}")


def test_a_clean_split_is_dated(split_fit, validate):
    validate(split_fit, "result.json")
    cross = split_fit["cross_coalescence"]
    time = cross["split_generations"]
    assert time["median"] == pytest.approx(SPLIT_GENERATIONS, rel=0.2)
    assert time["lower"] < SPLIT_GENERATIONS < time["upper"]
    for generations, rate in zip(cross["generations"], cross["median"], strict=True):
        if abs(math.log(generations / SPLIT_GENERATIONS)) > 0.5:
            assert rate == pytest.approx(int(generations > SPLIT_GENERATIONS), abs=0.1)
    north, south = split_fit["populations"]
    assert north["history"]["generations"] == cross["generations"]
    ln_ratio = mean_ln_size(north, 700, 2000) - mean_ln_size(south, 700, 2000)
    assert ln_ratio == pytest.approx(math.log(10_000 / 3000), abs=0.5)


def test_swapping_the_populations_changes_nothing(escapement, split_vcf, split_fit):
    swapped = escapement.fit(split_vcf, "--populations", "south=s5,s3,s4,north=s2,s1,s0")
    assert swapped["cross_coalescence"] == split_fit["cross_coalescence"]
    assert swapped["populations"] == split_fit["populations"][::-1]


def test_two_halves_of_one_population_have_no_split(escapement, example):
    result = escapement.fit(example, "--populations", "a=s0,s1,b=s2,s3", "--history", "gp")
    assert result["cross_coalescence"]["split_generations"] is None
    assert codes(result) == {"no_split"}


def test_a_split_is_dated_without_phase(escapement, split_vcf, tmp_path, validate):
    path = rewrite(
        split_vcf, tmp_path / "x.vcf", lambda _, calls: ["/".join(sorted(c[::2])) for c in calls]
    )
    result = escapement.fit(path, "--populations", f"{FIRST},{SECOND}")
    validate(result, "result.json")
    (split,) = result["splits"]
    assert split["method"] == "divergence"
    time = split["split_generations"]
    assert time == result["cross_coalescence"]["split_generations"]
    assert time["median"] == pytest.approx(SPLIT_GENERATIONS, rel=0.2)
    assert time["lower"] < SPLIT_GENERATIONS < time["upper"]


def test_a_mixture_is_noticed_before_any_fit(escapement, split_vcf, example):
    assert "population_structure" in codes(escapement.json("inspect", split_vcf))
    assert not codes(escapement.json("inspect", example))


@pytest.mark.parametrize(
    ("code", "change"),
    [
        (
            "inbred_samples",
            lambda c, calls: [calls[0] if c % 2 else homozygous(calls[0]), *calls[1:]],
        ),
        ("inbred_cohort", lambda _, calls: [homozygous(call) for call in calls]),
        ("duplicate_samples", lambda _, calls: [*calls[:-1], calls[0]]),
    ],
)
def test_misleading_samples_draw_no_crash(escapement, example, example_fit, tmp_path, code, change):
    result = escapement.fit(rewrite(example, tmp_path / "x.vcf", change))
    assert code in codes(result)
    clean = json.loads(example_fit.read_text())
    assert mean_ln_size(result) == pytest.approx(mean_ln_size(clean), abs=0.4)
