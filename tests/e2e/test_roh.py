"""The roh job, against msprime's IBD segments."""

import csv

import pytest

pytest_plugins = ["daemon_fixtures"]

CONTIG_BP, CONTIG_COUNT, DIPLOID_COUNT = 30_000_000, 4, 6
MIN_RUN_BP = 1_000_000
FALSE_RATE = 1e-5


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    """A VCF with false calls, from a population of 100, and each individual's true segments."""
    msprime, np = pytest.importorskip("msprime"), pytest.importorskip("numpy")
    demography = msprime.Demography.isolated_model([100])
    demography.add_population_parameters_change(20, initial_size=3000)
    rng = np.random.default_rng(1)
    segments = [[] for _ in range(DIPLOID_COUNT)]
    lines = ["##fileformat=VCFv4.2"]
    lines += [f"##contig=<ID=c{c},length={CONTIG_BP}>" for c in range(CONTIG_COUNT)]
    columns = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT".split()
    lines.append("\t".join(columns + [f"s{i}" for i in range(DIPLOID_COUNT)]))
    for contig in range(CONTIG_COUNT):
        trees = msprime.sim_ancestry(
            DIPLOID_COUNT,
            demography=demography,
            sequence_length=CONTIG_BP,
            recombination_rate=1e-8,
            random_seed=contig + 1,
        )
        for individual, found in enumerate(segments):
            pair = trees.simplify([2 * individual, 2 * individual + 1])
            found += [
                (f"c{contig}", edge.left, edge.right, pair.node(edge.parent).time)
                for edge in pair.edges()
                if edge.child == 0 and edge.span >= MIN_RUN_BP
            ]
        trees = msprime.sim_mutations(trees, 1.25e-8, model="binary", random_seed=contig + 1)
        dosages = trees.genotype_matrix().reshape(-1, DIPLOID_COUNT, 2).sum(2)
        sites = dict(zip(trees.sites_position.astype(int), dosages, strict=True))
        for position in rng.integers(CONTIG_BP, size=int(FALSE_RATE * CONTIG_BP * DIPLOID_COUNT)):
            sites[position] = np.eye(DIPLOID_COUNT, dtype=int)[rng.integers(DIPLOID_COUNT)]
        for position in sorted(sites):
            calls = "\t".join(("0/0", "0/1", "1/1")[dosage] for dosage in sites[position])
            lines.append(f"c{contig}\t{position + 1}\t.\tA\tC\t.\t.\t.\tGT\t{calls}")
    path = tmp_path_factory.mktemp("roh") / "crash.vcf"
    path.write_text("\n".join(lines) + "\n")
    return path, segments


def compute_fraction(segments):
    return sum(right - left for _, left, right, _ in segments) / (CONTIG_BP * CONTIG_COUNT)


def test_runs_match_the_true_segments(escapement, crash, validate, tmp_path):
    path, segments = crash
    result = escapement.json(
        "roh", path, "--table", tmp_path / "runs.tsv", "--bed", tmp_path / "runs.bed"
    )
    validate(result, "result.json")
    assert result["roh"]["false_heterozygote_rate"] == pytest.approx(FALSE_RATE, rel=0.3)
    for sample, expected in zip(result["roh"]["samples"], segments, strict=True):
        assert sample["f_roh"] == pytest.approx(compute_fraction(expected), abs=0.02)
        assert sum(sample["f_roh_by_age"]) == pytest.approx(sample["f_roh"])
        assert sum(sample["f_roh_by_length"]) == pytest.approx(sample["f_roh"])
    rows = list(csv.DictReader((tmp_path / "runs.tsv").read_text().splitlines(), delimiter="\t"))
    is_covered = [
        float(row["lower"]) <= age_gen <= float(row["upper"])
        for row in rows
        for contig, left, right, age_gen in segments[int(row["sample"][1:])]
        if contig == row["contig"] and left <= (int(row["from"]) + int(row["to"])) / 2 < right
    ]
    assert len(is_covered) >= 0.8 * len(rows)
    assert sum(is_covered) >= 0.8 * len(is_covered)
    bed = [line.split("\t") for line in (tmp_path / "runs.bed").read_text().splitlines()]
    assert bed == [
        [row["contig"], str(int(row["from"]) - 1), row["to"], row["sample"]] for row in rows
    ]


def test_one_genome_is_enough(escapement, crash):
    path, segments = crash
    (sample,) = escapement.json("roh", path, "--samples", "s0")["roh"]["samples"]
    assert sample["f_roh"] == pytest.approx(compute_fraction(segments[0]), abs=0.02)


def test_markers_give_the_same_fractions(escapement, crash, tmp_path):
    path, segments = crash
    lines = path.read_text().splitlines()
    common = [line for line in lines if 1 < line.count("1/1") + line.count("/1") < 11]
    markers = tmp_path / "markers.vcf"
    markers.write_text("\n".join([line for line in lines if line[0] == "#"] + common[::4]) + "\n")
    roh = escapement.json("roh", markers)["roh"]
    assert roh["false_heterozygote_rate"] is None
    for sample, expected in zip(roh["samples"], segments, strict=True):
        assert sample["f_roh"] == pytest.approx(compute_fraction(expected), abs=0.03)


def test_masked_interval_is_not_a_run(escapement, example, tmp_path):
    before = escapement.json("roh", example, "--min-run-length", 200_000)["roh"]
    contig = before["contigs"][0]
    (tmp_path / "mask.bed").write_text(f"{contig['name']}\t200000\t900000\n")
    after = escapement.json(
        "roh", example, "--min-run-length", 200_000, "--exclude-mask", tmp_path / "mask.bed"
    )["roh"]
    assert before["genome_bp"] - after["genome_bp"] == pytest.approx(700_000, abs=10_000)
    for masked, whole in zip(after["samples"], before["samples"], strict=True):
        assert masked["f_roh"] == pytest.approx(whole["f_roh"], abs=0.02)


def test_refusals_name_the_cause(escapement, crash):
    path, _ = crash
    assert "min_run_length" in escapement.refusal("roh", path, "--min-run-length", 50_000_000)
    assert "no history" in escapement.refusal("roh", path, "--format", "psmc")


def test_daemon_serves_the_same_runs(escapement, shared_daemon, crash, tmp_path):
    path, _ = crash
    escapement.run("roh", path, "--table", tmp_path / "runs.tsv", "--bed", tmp_path / "runs.bed")
    client = shared_daemon.admin
    job = client.submit(kind="roh", datasets=[client.upload(path)["id"]], mutation_rate=None)
    client.wait(job)
    for query, name in (("", "runs.tsv"), ("?format=bed", "runs.bed")):
        response = client.call("GET", f"/v1/jobs/{job['id']}/table{query}", expect=200)
        assert response.text == (tmp_path / name).read_text()
