"""Coalescence times, through the command line."""

import csv
import gzip
import json
import math
import re

import numpy as np
import pytest
from conftest import MUTATION_RATE

pytest_plugins = ["daemon_fixtures"]

LENGTH = 2_000_000


def read_table(path):
    with open(path) as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def list_pairs(rows):
    return list(dict.fromkeys((row["first"], row["second"]) for row in rows))


@pytest.fixture(scope="module")
def contig(example_fit):
    return json.loads(example_fit.read_text())["data"]["contigs"][0]["name"]


@pytest.fixture
def command(example, example_fit, contig):
    rate = ["--mutation-rate", MUTATION_RATE]
    return ["tmrca", example, *rate, "--fit", example_fit, "--region", f"{contig}:1-200000"]


@pytest.fixture
def decode(escapement, command, tmp_path):
    def run(*options):
        result = escapement.json(*command, "--table", tmp_path / "out.tsv", *options)
        return result, read_table(tmp_path / "out.tsv")

    return run


def test_the_default_is_exact_within_individuals_every_kilobase(decode, validate):
    result, rows = decode()
    validate(result, "result.json")
    assert result["tmrca"]["method"] == "exact"
    assert list(rows[0]) == ["contig", "position", "first", "second", "median", "lower", "upper"]
    assert list_pairs(rows) == [(f"s{i}.0", f"s{i}.1") for i in range(10)]
    assert [int(row["position"]) for row in rows[::10]] == list(range(1000, 200_001, 1000))
    assert len(rows) == result["tmrca"]["table"]["rows"]
    assert all(0 < float(r["lower"]) < float(r["median"]) < float(r["upper"]) for r in rows)


@pytest.mark.parametrize("method", ["exact", "flow"])
def test_a_pair_is_the_same_however_it_is_chosen(decode, method):
    _, everyone = decode("--method", method, "--pairs", "all", "--threads", 2)
    _, listed = decode("--method", method, "--pairs", "s3.1:s7.0", "--threads", 1)
    _, between = decode("--method", method, "--groups", "A=s3,B=s7,s8")
    assert len(list_pairs(everyone)) == 190
    assert len(list_pairs(between)) == 8
    for rows in (everyone, between):
        assert [row for row in rows if list_pairs([row]) == [("s3.1", "s7.0")]] == listed


@pytest.mark.parametrize("method", ["exact", "flow"])
def test_times_do_not_depend_on_where_the_region_is_cut(decode, command, contig, method):
    wide = [float(r["median"]) for r in decode("--method", method)[1] if r["position"] == "100000"]
    command[-1] = f"{contig}:99500-100500"
    narrow = [float(row["median"]) for row in decode("--method", method)[1]]
    assert narrow == pytest.approx(wide, rel=0.002 if method == "exact" else 0.05)


def test_a_sex_chromosome_is_decoded_if_the_region_names_it(decode, command, example, tmp_path):
    autosome = decode()[1]
    command[1], command[-1] = tmp_path / "x.vcf", "chrX:1-200000"
    command[1].write_bytes(gzip.decompress(example.read_bytes()).replace(b"chr1", b"chrX"))
    assert decode()[1][:100] == [row | {"contig": "chrX"} for row in autosome[:100]]


def test_stride_zero_gives_the_variant_sites(decode, example, contig):
    with gzip.open(example, "rt") as lines:
        sites = [line.split()[1] for line in lines if line.startswith(f"{contig}\t")]
    _, rows = decode("--stride", 0, "--pairs", "s0.0:s0.1")
    assert [row["position"] for row in rows] == [site for site in sites if int(site) <= 200_000]


def test_the_summary_is_that_of_the_table(decode, tmp_path, contig):
    files = ["--summary", tmp_path / "summary.tsv", "--bedgraph", tmp_path / "mean.bedgraph"]
    _, rows = decode("--window", 50_000, "--young-threshold", 9000, *files)
    second = read_table(tmp_path / "summary.tsv")[1]
    times = [float(row["median"]) for row in rows if 50_000 < int(row["position"]) <= 100_000]
    assert (second["from"], second["to"], int(second["rows"])) == ("50001", "100000", len(times))
    assert float(second["mean_ln_tmrca"]) == pytest.approx(np.log(times).mean(), abs=1e-3)
    assert float(second["share_young"]) == pytest.approx(np.mean(np.less(times, 9000)), abs=0.005)
    bedgraph = (tmp_path / "mean.bedgraph").read_text().splitlines()
    assert bedgraph[2].split("\t") == [contig, "50000", "100000", second["mean_ln_tmrca"]]


def test_unphased_data_serve_within_individuals_only(
    escapement, command, example, decode, tmp_path
):
    unphased = tmp_path / "unphased.vcf"
    unphased.write_bytes(gzip.decompress(example.read_bytes()).replace(b"|", b"/"))
    _, phased_rows = decode()
    command[1] = unphased
    assert decode()[1] == phased_rows
    assert "not phased" in escapement.refusal(*command, "--pairs", "all")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--pairs", "s0.0:nobody.1"], "nobody.1"),
        (["--pairs", "s0.0:s0.0"], "itself"),
        (["--groups", "A=s0,B=nobody"], "nobody"),
        (["--heterozygosity", 0.001], "flow"),
        (["--stride", 10**8], "empty"),
    ],
)
def test_refusals_name_the_cause(escapement, command, options, words):
    assert words in escapement.refusal(*command, *options)


def test_too_large_a_table_is_refused_with_a_stride_that_fits(escapement, command, example_fit):
    bases = json.loads(example_fit.read_text())["data"]["samples"][0]["called_bp"]
    message = escapement.refusal(*command[:-2], "--pairs", "all", "--stride", 1)
    stride = int(re.search(r"a stride of (\d+) would fit", message)[1])
    assert 0.4e9 < 190 * bases / stride <= 1e9


@pytest.mark.parametrize(
    ("method", "max_error", "min_coverage"), [("exact", 0.68, 0.9), ("flow", 0.8, 0.7)]
)
def test_times_match_a_simulation(escapement, tmp_path, method, max_error, min_coverage):
    msprime = pytest.importorskip("msprime")
    ancestry = msprime.sim_ancestry(
        10, population_size=10_000, sequence_length=LENGTH, recombination_rate=1e-8, random_seed=5
    )
    trees = msprime.sim_mutations(ancestry, rate=MUTATION_RATE, random_seed=5)
    vcf, table = tmp_path / "cohort.vcf", tmp_path / "out.tsv"
    vcf.write_text(trees.as_vcf(position_transform=lambda x: np.add(x, 1)))
    escapement.run(
        "tmrca", vcf, "--mutation-rate", MUTATION_RATE, "--method", method, "--table", table
    )
    tree, errors, inside = trees.first(), [], []
    for row in read_table(table):
        tree.seek(int(row["position"]) - 1)
        first = 2 * int(row["first"][len("tsk_") : -2])
        truth = tree.tmrca(first, first + 1)
        errors.append(math.log(float(row["median"]) / truth))
        inside.append(float(row["lower"]) <= truth <= float(row["upper"]))
    assert math.sqrt(np.mean(np.square(errors))) < max_error
    assert min_coverage < np.mean(inside) < 0.98


def test_the_daemon_serves_the_same_table(
    shared_daemon, example, decode, contig, validate, tmp_path
):
    _, rows = decode("--pairs", "all")
    client = shared_daemon.admin
    datasets = [client.upload(example)["id"]]
    fit = client.submit(datasets=datasets)
    client.wait(fit)
    spec = {"kind": "tmrca", "datasets": datasets, "fit": fit["id"], "pairs": "all"}
    job = client.submit(**spec, region=f"{contig}:1-200000")
    client.get_result(job)
    table = f"/v1/jobs/{job['id']}/table"
    assert client.call("GET", table).text == (tmp_path / "out.tsv").read_text()

    track = client.get(f"{table}?region={contig}:1-4000&bins=4&haplotypes=s2.0,s5.1")
    validate(track, "track.json")
    wanted = [float(row["median"]) for row in rows if list_pairs([row]) == [("s2.0", "s5.1")]]
    assert track["series"][0]["median"] == wanted[:4]

    client.get_error_detail(422, "GET", f"{table}?region=nowhere")
    assert "would fit" in client.get_error_detail(422, "POST", "/v1/jobs", {**spec, "stride": 1})
