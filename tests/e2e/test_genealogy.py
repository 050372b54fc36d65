"""The genealogy job on the command line."""

import csv
import json

import numpy as np
import pytest

RATE = ["--mutation-rate", 1.25e-8]
COLUMNS = [
    "contig",
    "position",
    "haplotype",
    "parent",
    "probability",
    "median",
    "lower",
    "upper",
    "breakpoint",
]


def write_vcf(path, positions, alleles, length, separator="|"):
    names = "\t".join(f"s{i}" for i in range(alleles.shape[1] // 2))
    lines = [
        "##fileformat=VCFv4.2",
        f"##contig=<ID=c,length={length}>",
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}",
    ]
    for position, row in zip(positions, alleles, strict=True):
        calls = "\t".join(f"{a}{separator}{b}" for a, b in row.reshape(-1, 2))
        lines.append(f"c\t{position}\t.\tA\tC\t.\tPASS\t.\tGT\t{calls}")
    path.write_text("\n".join(lines) + "\n")
    return path


def simulate(diploids, length):
    """The trees, and their sites' positions and alleles."""
    msprime = pytest.importorskip("msprime")
    ancestry = msprime.sim_ancestry(
        diploids,
        population_size=1e4,
        sequence_length=length,
        recombination_rate=1e-8,
        random_seed=4,
    )
    trees = msprime.sim_mutations(ancestry, rate=1.25e-8, model="binary", random_seed=4)
    return trees, trees.sites_position.astype(int) + 1, trees.genotype_matrix()


@pytest.fixture(scope="module")
def simulation(tmp_path_factory):
    trees, positions, alleles = simulate(6, 1_500_000)
    path = tmp_path_factory.mktemp("genealogy") / "cohort.vcf"
    return trees, write_vcf(path, positions, alleles, 1_500_000)


@pytest.fixture
def decode(escapement, validate, tmp_path):
    """decode(file, *options) gives the checked result and the table's rows."""

    def run(*args):
        result = escapement.json("genealogy", *args, "--table", tmp_path / "table.tsv")
        validate(result, "result.json")
        with open(tmp_path / "table.tsv") as lines:
            reader = csv.DictReader(lines, delimiter="\t")
            assert reader.fieldnames == COLUMNS
            return result, list(reader)

    return run


@pytest.fixture
def region(example, example_fit):
    """Arguments that decode a little of the example, under its earlier fit."""
    return [example, "--fit", example_fit, "--samples", "s0,s1,s2,s3", "--region", "chr1:1-200000"]


def get_haplotype_index(name):
    return 2 * int(name[1:-2]) + int(name[-1])


@pytest.mark.parametrize("options", [["--posterior", "exact"], []])
def test_decoding_finds_true_parents_and_ages(decode, simulation, options):
    trees, vcf = simulation
    _, rows = decode(vcf, *RATE, *options)
    in_clade, true_age, covered = [], [], []
    rows = rows[::41]
    for row in rows:
        tree = trees.at(int(row["position"]) - 1)
        joint = tree.parent(get_haplotype_index(row["haplotype"]))
        assert row["parent"] != row["haplotype"]
        in_clade.append(tree.is_descendant(get_haplotype_index(row["parent"]), joint))
        true_age.append(tree.time(joint))
        covered.append(float(row["lower"]) <= true_age[-1] <= float(row["upper"]))
    ln_median = np.log([float(row["median"]) for row in rows])
    assert np.mean(in_clade) > 0.75
    assert np.corrcoef(ln_median, np.log(true_age))[0, 1] ** 2 > 0.6
    assert abs(np.mean(ln_median - np.log(true_age))) < 0.3
    assert np.mean(covered) > 0.88


def test_the_network_reports_its_trace_and_its_gap_to_the_exact_evidence(decode, region):
    result, rows = decode(*region, "--steps", 10)
    exact, exact_rows = decode(*region, "--posterior", "exact")
    found, network = result["genealogy"], result["genealogy"]["network"]
    assert found["ln_evidence"] == pytest.approx(exact["genealogy"]["ln_evidence"])
    assert network["gap"] == pytest.approx(found["ln_evidence"] - network["elbo"])
    assert network["gap"] > 0
    steps = [row for row in result["trace"] if row["stage"] == "genealogy"]
    assert [row["step"] for row in steps] == list(range(10))
    assert sum(steps[-1][term] for term in network["terms"]) == pytest.approx(steps[-1]["elbo"])
    assert len(rows) == len(exact_rows) == 8 * found["sites"]
    assert max(int(row["position"]) for row in rows) <= 200_000


@pytest.mark.parametrize("options", [["--posterior", "exact"], ["--steps", 3]])
def test_a_seed_fixes_the_draws_at_any_thread_count(decode, region, options):
    def run(seed, threads):
        result, rows = decode(
            *region, *options, "--thread-draws", 2, "--seed", seed, "--threads", threads
        )
        return result["genealogy"]["threads"], rows

    threads, rows = run(1, 1)
    assert len(threads) == 8 * 2
    assert {thread["position"][0] for thread in threads} == {int(rows[0]["position"])}
    assert run(1, 2) == (threads, rows)
    assert run(2, 1)[0] != threads


def test_a_map_sets_where_breakpoints_fall(decode, region, tmp_path):
    gmap = tmp_path / "map.txt"
    gmap.write_text("pos chr cM\n1 chr1 0\n100000 chr1 0.3\n200000 chr1 0.3\n900000 chr1 1\n")

    def breakpoints(*options):
        _, rows = decode(*region, "--posterior", "exact", *options)
        halves = [int(row["position"]) > 100_000 for row in rows]
        return np.bincount(halves, [float(row["breakpoint"]) for row in rows])

    hot, cold = breakpoints("--genetic-map", gmap) / breakpoints()
    assert hot > 1.3
    assert cold < 0.7


@pytest.mark.parametrize("form", ["gp", "spline"])
def test_feedback_moves_the_history(decode, simulation, form):
    options = [simulation[1], *RATE, "--region", "c:1-20000", "--history", form, "--steps", 12]
    fixed, joint = (decode(*options, "--feedback", weight)[0]["history"] for weight in (0, 1))
    assert 0.005 < np.abs(np.log(np.divide(joint["median"], fixed["median"]))).max() < 2
    assert np.all(np.less(joint["lower"], joint["median"]))


def test_feedback_does_not_bias_the_history(decode, simulation):
    def compute_error(*options):
        history = decode(simulation[1], *RATE, "--region", "c:1-20000", *options)[0]["history"]
        ln_sizes = np.interp(
            np.geomspace(500, 50_000, 50), history["generations"], np.log(history["median"])
        )
        return np.sqrt(np.mean((ln_sizes - np.log(1e4)) ** 2))

    assert compute_error("--feedback", 1, "--steps", 60) < compute_error("--steps", 0) + 0.02


def test_ages_are_exact_above_the_training_size(decode, tmp_path):
    _, positions, alleles = simulate(33, 70_000)
    options = [write_vcf(tmp_path / "wide.vcf", positions, alleles, 70_000), *RATE]
    network, exact = decode(*options, "--steps", 1)[1], decode(*options, "--posterior", "exact")[1]
    for column in ["median", "lower", "upper", "breakpoint"]:
        is_equal = [row[column] for row in network] == [row[column] for row in exact]
        assert is_equal == (column != "breakpoint")


def test_a_small_matrix_runs_with_wide_bands(decode, tmp_path):
    _, positions, alleles = simulate(25, 400_000)
    matrix = tmp_path / "matrix.json"
    content = {"haplotypes": alleles[:500].T.tolist(), "positions": positions[:500].tolist()}
    matrix.write_text(json.dumps(content | {"length": int(positions[499])}))
    result, rows = decode(matrix, *RATE, "--steps", 2)
    assert len(rows) == 50 * result["genealogy"]["sites"] > 50 * 490
    history = result["history"]
    assert np.all(np.divide(history["upper"], history["lower"]) > 1.2)
    assert np.mean(np.less(history["lower"], 1e4) & np.greater(history["upper"], 1e4)) > 0.8


def test_unphased_data_are_refused(escapement, tmp_path):
    _, positions, alleles = simulate(3, 300_000)
    vcf = write_vcf(tmp_path / "unphased.vcf", positions, alleles, 300_000, "/")
    assert "unphased" in escapement.refusal("genealogy", vcf, *RATE)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--samples", "s0"], "at least 4 haplotypes"),
        (["--width", 24], "multiple of 16"),
        (["--heads", 3], "heads must divide width"),
        (["--posterior", "exact", "--feedback", 0.5], "needs posterior network"),
        (["--thread-draws", 100], "fewer draws"),
    ],
)
def test_impossible_requests_are_refused(escapement, example, options, words):
    assert words in escapement.refusal("genealogy", example, *RATE, *options)
