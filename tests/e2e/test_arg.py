"""The arg job: its tskit files and allele ages, on the command line and over HTTP."""

import csv
import dataclasses
import json

import numpy as np
import pytest

msprime = pytest.importorskip("msprime")
tskit = pytest.importorskip("tskit")
pytest_plugins = ["daemon_fixtures"]

MISSING = -1
LENGTH = 300_000
AGE_COLUMNS = ["contig", "position", "derived_count", "median", "lower", "upper"]


@dataclasses.dataclass
class Contig:
    positions: np.ndarray  # 1-based
    calls: np.ndarray  # [sites, haplotypes]: 0, 1 or MISSING
    ancestral: list[str]  # the AA tag of each site: "A" (REF), "C" (ALT) or "."
    truth: object = None

    def select(self, is_selected):
        index = np.flatnonzero(is_selected)
        ancestral = [self.ancestral[i] for i in index]
        return Contig(self.positions[index], self.calls[index], ancestral)


def simulate(samples, length=LENGTH, seed=1):
    ancestry = msprime.sim_ancestry(
        samples,
        population_size=1e4,
        sequence_length=length,
        recombination_rate=1e-8,
        random_seed=seed,
    )
    truth = msprime.sim_mutations(ancestry, 1.25e-8, model="binary", random_seed=seed)
    positions = truth.sites_position.astype(int) + 1
    return Contig(positions, truth.genotype_matrix(), ["A"] * len(positions), truth)


def write_vcf(path, contigs, length=LENGTH, separator="|"):
    diploid_count = next(iter(contigs.values())).calls.shape[1] // 2
    names = "\t".join(f"s{i}" for i in range(diploid_count))
    lines = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={name},length={length}>" for name in contigs),
        '##INFO=<ID=AA,Number=1,Type=String,Description="Ancestral allele">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}",
    ]
    for name, contig in contigs.items():
        symbols = np.array(["0", "1", "."])[contig.calls].reshape(len(contig.calls), -1, 2)
        for position, tag, row in zip(contig.positions, contig.ancestral, symbols, strict=True):
            calls = "\t".join(separator.join(pair) for pair in row)
            lines.append(f"{name}\t{position}\t.\tA\tC\t.\tPASS\tAA={tag}\tGT\t{calls}")
    path.write_text("\n".join(lines) + "\n")
    return path


def load_and_check(path, contig):
    """Loads a file, which must have one root a tree and reproduce every called genotype."""
    trees = tskit.load(path)
    assert {tree.num_roots for tree in trees.trees()} == {1}
    assert trees.time_units == "generations"
    assert list(trees.samples()) == list(range(contig.calls.shape[1]))
    assert list(trees.sites_position + 1) == list(contig.positions)
    genotypes = trees.genotype_matrix(alleles=("0", "1"))
    assert np.all((genotypes == contig.calls) | (contig.calls == MISSING))
    for site, tag in zip(trees.sites(), contig.ancestral, strict=True):
        assert tag == "." or site.ancestral_state == "01"[tag == "C"]
    rebuilt = trees.dump_tables()
    rebuilt.build_index()
    rebuilt.compute_mutation_parents()
    trees.tables.assert_equals(rebuilt)
    assert np.array_equal(trees.indexes_edge_insertion_order, rebuilt.indexes.edge_insertion_order)
    assert np.array_equal(trees.indexes_edge_removal_order, rebuilt.indexes.edge_removal_order)
    return trees


def compute_ln_tmrca(trees, positions):
    """[positions, pairs], for modern samples."""
    windows = np.column_stack([positions, positions + 1]).ravel()
    distance = trees.divergence_matrix(windows=windows, mode="branch")[::2]
    return np.log(distance[(..., *np.triu_indices(trees.num_samples, 1))] / 2)


def read_ages(text):
    reader = csv.DictReader(text.splitlines(), delimiter="\t")
    assert reader.fieldnames == AGE_COLUMNS
    rows = list(reader)
    return {name: np.array([row[name] for row in rows], float) for name in AGE_COLUMNS[1:]}


@pytest.fixture(scope="module")
def constant_fit(escapement, tmp_path_factory):
    """A fit of the history that simulate() uses."""
    directory = tmp_path_factory.mktemp("arg")
    vcf = write_vcf(directory / "fit.vcf", {"c": simulate(4, 10**7, seed=9)}, 10**7)
    (directory / "fit.json").write_text(json.dumps(escapement.fit(vcf)))
    return directory / "fit.json"


@pytest.fixture
def run_arg(escapement, constant_fit, validate, tmp_path):
    """Writes out.trees, draws/ and ages.tsv in tmp_path, and gives the result."""

    def run(vcf, *options, draws=2):
        outputs = ["--trees", "out.trees", "--draw-trees", "draws", "--table", "ages.tsv"]
        arguments = [vcf, "--fit", constant_fit, "--arg-draws", draws, *outputs, *options]
        result = escapement.json("arg", *arguments, cwd=tmp_path)
        validate(result, "result.json")
        return result

    return run


def test_times_and_allele_ages_are_accurate_and_calibrated(run_arg, tmp_path):
    contig = simulate(10, 10**6)
    vcf = write_vcf(tmp_path / "in.vcf", {"c": contig}, 10**6)
    result = run_arg(vcf, "--recombination-rate", 1e-8, draws=48)["arg"]
    consensus = load_and_check(tmp_path / "out.trees", contig)
    assert result["trees"] == consensus.num_trees < 2 * contig.truth.num_trees
    assert [person.metadata for person in consensus.individuals()] == [
        {"name": f"s{i}"} for i in range(10)
    ]
    assert list(consensus.individual(3).nodes) == [6, 7]

    positions = np.arange(2000, 10**6, 8000)
    expected = compute_ln_tmrca(contig.truth, positions)
    paths = [tmp_path / f"draws/c.draw{index}.trees" for index in range(48)]
    draws = np.array([compute_ln_tmrca(tskit.load(path), positions) for path in paths])
    mean_error = np.sqrt(np.mean((draws.mean(axis=0) - expected) ** 2))
    assert mean_error < 0.6
    assert np.sqrt(np.mean((compute_ln_tmrca(consensus, positions) - expected) ** 2)) < (
        mean_error + 0.03
    )
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    assert 0.92 < np.mean((lower <= expected) & (expected <= upper)) < 0.99

    ages = read_ages((tmp_path / "ages.tsv").read_text())
    site = np.searchsorted(contig.positions, ages["position"])
    assert list(ages["derived_count"]) == list(contig.calls[site].sum(axis=1))
    true_age = contig.truth.mutations_time[np.searchsorted(contig.truth.mutations_site, site)]
    assert 0.92 < np.mean((ages["lower"] <= true_age) & (true_age <= ages["upper"])) < 0.99
    assert abs(np.median(np.log(ages["median"] / true_age))) < 0.15


def corrupt_calls(contig, seed):
    """Adds errors, missing calls, monomorphic sites, and every kind of AA tag."""
    rng = np.random.default_rng(seed)
    calls = contig.calls ^ (rng.random(contig.calls.shape) < 0.002)
    calls[rng.random(len(calls)) < 0.02] = 0
    is_swapped = rng.random(len(calls)) < 0.3
    calls[is_swapped] ^= 1
    calls[rng.random(calls.shape) < 0.05] = MISSING
    calls[100:200, :2] = MISSING
    tags = np.where(rng.random(len(calls)) < 0.5, ".", np.where(is_swapped, "C", "A"))
    return Contig(contig.positions, calls, list(tags), contig.truth)


def test_each_contig_and_draw_reproduces_imperfect_calls(run_arg, tmp_path):
    contigs = {
        "chr1": corrupt_calls(simulate(12, seed=2), 2),
        "../a|b": corrupt_calls(simulate(12, seed=3), 3),
    }
    result = run_arg(write_vcf(tmp_path / "in.vcf", contigs))["arg"]
    assert not (tmp_path / "out.trees").exists()
    assert len(list((tmp_path / "draws").iterdir())) == 4
    for entry, stem in zip(result["contigs"], ["chr1", "..%2Fa%7Cb"], strict=True):
        consensus = load_and_check(tmp_path / f"out.{stem}.trees", contigs[entry["name"]])
        assert (consensus.metadata["contig"], consensus.num_trees) == (
            entry["name"],
            entry["trees"],
        )
        for draw in range(2):
            path = tmp_path / f"draws/{stem}.draw{draw}.trees"
            assert load_and_check(path, contigs[entry["name"]]).metadata["draw"] == draw


def test_region_mask_and_map_keep_contig_coordinates(run_arg, tmp_path):
    contig = simulate(4)
    vcf = write_vcf(tmp_path / "in.vcf", {"c": contig})
    (tmp_path / "mask.bed").write_text("c\t170000\t180000\n")
    # No recombination up to 150 kb.
    (tmp_path / "map.txt").write_text("pos chr cM\n1 c 0\n150000 c 0\n300000 c 0.3\n")
    options = ["--region", "c:100001-200000", "--exclude-mask", "mask.bed"]
    run_arg(vcf, *options, "--genetic-map", "map.txt", draws=8)
    is_masked = (contig.positions > 170_000) & (contig.positions <= 180_000)
    called = contig.select(
        (contig.positions > 100_000) & (contig.positions <= 200_000) & ~is_masked
    )
    assert load_and_check(tmp_path / "out.trees", called).sequence_length == 200_000
    draws = [load_and_check(path, called) for path in (tmp_path / "draws").iterdir()]
    breakpoints = np.concatenate([list(draw.breakpoints())[1:-1] for draw in draws])
    assert breakpoints.min() > 100_000
    assert np.sum(breakpoints > 150_000) > 2 * np.sum(breakpoints < 150_000)


def test_region_of_two_ranges_dates_the_sites_of_both(run_arg, tmp_path):
    contig = simulate(3)
    vcf = write_vcf(tmp_path / "in.vcf", {"c": contig})
    result = run_arg(vcf, "--region", "c:1-20000,c:80001-100000")["arg"]
    called = contig.select(np.isin((contig.positions - 1) // 20_000, [0, 4]))
    assert load_and_check(tmp_path / "out.trees", called).num_trees == result["trees"]
    ages = read_ages((tmp_path / "ages.tsv").read_text())
    assert list(ages["position"]) == list(called.positions)
    assert result["sites"] == len(called.positions)


def test_sample_ages_become_node_times(run_arg, tmp_path):
    contig = simulate([msprime.SampleSet(3), msprime.SampleSet(2, time=4000)])
    (tmp_path / "sheet.csv").write_text(
        "sample,age_generations\ns0,0\ns1,0\ns2,0\ns3,4000\ns4,4000\n"
    )
    run_arg(write_vcf(tmp_path / "in.vcf", {"c": contig}), "--sample-sheet", "sheet.csv")
    for name in ["out.trees", "draws/c.draw0.trees"]:
        trees = load_and_check(tmp_path / name, contig)
        assert list(trees.nodes_time[:10]) == [0] * 6 + [4000] * 4
    ages = read_ages((tmp_path / "ages.tsv").read_text())
    is_only_ancient = contig.calls[:, :6].sum(axis=1) == 0
    assert np.min(ages["lower"][is_only_ancient & (contig.calls.sum(axis=1) > 0)]) > 4000


def test_seed_gives_the_same_files_at_any_thread_or_draw_count(run_arg, tmp_path):
    vcf = write_vcf(tmp_path / "in.vcf", {"c": simulate(3, 10**5)}, 10**5)

    def read_files(*options, draws):
        run_arg(vcf, *options, draws=draws)
        names = ["out.trees", "draws/c.draw1.trees", "ages.tsv"]
        return [(tmp_path / name).read_bytes() for name in names]

    expected = read_files("--threads", 1, draws=2)
    assert read_files("--threads", 3, draws=5) == expected
    assert read_files("--seed", 2, draws=2)[0] != expected[0]
    assert read_files(draws=300)[1] == expected[1]
    assert len({path.read_bytes() for path in (tmp_path / "draws").iterdir()}) == 300


def test_more_haplotypes_than_the_genealogy_job_takes(run_arg, tmp_path):
    contig = simulate(150, 10_000)
    result = run_arg(write_vcf(tmp_path / "in.vcf", {"c": contig}, 10_000))["arg"]
    load_and_check(tmp_path / "out.trees", contig)
    load_and_check(tmp_path / "draws/c.draw0.trees", contig)
    assert result["multiple_mutation_fraction"] < 0.15


def test_unphased_data_and_bad_paths_are_refused(escapement, constant_fit, tmp_path):
    contigs = {"c": simulate(3)}
    unphased = write_vcf(tmp_path / "unphased.vcf", contigs, separator="/")
    assert "phase the data" in escapement.refusal("arg", unphased, "--fit", constant_fit)
    vcf = write_vcf(tmp_path / "in.vcf", contigs)
    command = ["arg", vcf, "--fit", constant_fit]
    assert "is an input" in escapement.refusal(*command, "--trees", vcf)
    assert "Not a directory" in escapement.refusal(*command, "--draw-trees", vcf)


def test_http_serves_trees_local_trees_and_ages(serve, tmp_path):
    contigs = {"1": simulate(4, seed=4), "2": corrupt_calls(simulate(4, seed=5), 5)}
    client = serve().admin
    dataset = client.upload(write_vcf(tmp_path / "in.vcf", contigs))
    job = client.submit(kind="arg", datasets=[dataset["id"]], mutation_rate=1.25e-8, arg_draws=2)
    base = f"/v1/jobs/{job['id']}"
    assert client.get_result(job)["arg"]["draws"] == 2

    for query in ["contig=2", "contig=2&draw=1"]:
        reply = client.call("GET", f"{base}/trees?{query}", expect=200)
        assert ".trees" in reply.headers["Content-Disposition"]
        (tmp_path / "download.trees").write_bytes(reply.body)
        trees = load_and_check(tmp_path / "download.trees", contigs["2"])
        position = int(contigs["2"].positions[50])
        local = client.get(f"{base}/tree?{query}&position={position}")
        expected = trees.at(position - 1)
        assert (local["from"] - 1, local["to"]) == tuple(expected.interval)
        assert len(local["mutations"]) == expected.num_mutations
        assert local["generations"] == pytest.approx(
            sorted(map(expected.time, expected.nodes())), rel=1e-6
        )
        for leaf, parent in enumerate(local["parent"][:8]):
            expected_time = expected.time(expected.parent(leaf))
            assert local["generations"][parent] == pytest.approx(expected_time, rel=1e-6)

    ages = read_ages(client.call("GET", f"{base}/table?region=1:1-50000", expect=200).text)
    assert list(ages["position"]) == [p for p in contigs["1"].positions if p <= 50_000]
    track = client.get(f"{base}/table?format=json&region=1:1-50000&bins=5")
    assert track["sites"] == list(np.bincount((ages["position"].astype(int) - 1) // 10_000))

    for path, words in [
        ("trees", "each of 2 contigs"),
        ("trees?contig=3", "contig '3'"),
        ("trees?contig=1&draw=2", "from 0 to 1"),
        ("tree?contig=1", "position is required"),
        ("tree?position=300001", "from 1 to 300000"),
        ("table?format=bedgraph", "tsv or json"),
    ]:
        assert words in client.get_error_detail(422, "GET", f"{base}/{path}")
    fit = client.submit(datasets=[dataset["id"]], mutation_rate=1.25e-8)
    assert "only an arg job" in client.get_error_detail(
        404, "GET", f"/v1/jobs/{fit['id']}/trees?wait=60"
    )
