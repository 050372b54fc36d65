"""What the decoders take from their inputs: local recombination rates, false calls and indexes."""

import json
import subprocess

import numpy as np
import pytest
from conftest import MUTATION_RATE

msprime = pytest.importorskip("msprime")

LENGTH_BP = 8_000_000
COLD_BP = (3_000_000, 5_000_000)
COLD_FACTOR = 0.1
RECOMBINATION_RATE = 1e-8
FALSE_RATE = 4e-5
STRIDE_BP = 5000


@pytest.fixture(scope="module")
def ancestry():
    rates = RECOMBINATION_RATE * np.array([1, COLD_FACTOR, 1])
    rate_map = msprime.RateMap(position=[0, *COLD_BP, LENGTH_BP], rate=rates)
    return msprime.sim_ancestry(
        6, population_size=10_000, recombination_rate=rate_map, model="smc_prime", random_seed=3
    )


@pytest.fixture(scope="module")
def directory(tmp_path_factory, ancestry):
    """Has calls.vcf, with false singletons, and the true map as true.map."""
    path, rng = tmp_path_factory.mktemp("decoders"), np.random.default_rng(3)
    trees = msprime.sim_mutations(ancestry, MUTATION_RATE, model="binary", random_seed=3)
    sites = {
        int(position) + 1: (rng.choice(list("GGC")), alleles)
        for position, alleles in zip(trees.sites_position, trees.genotype_matrix(), strict=True)
    }
    for position in rng.integers(1, LENGTH_BP, int(FALSE_RATE * LENGTH_BP * 6)):
        sites[position] = (rng.choice(list("GCT")), np.eye(12, dtype=int)[rng.integers(12)])
    lines = [
        "##fileformat=VCFv4.2",
        f"##contig=<ID=1,length={LENGTH_BP}>",
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + "\t".join("abcdef"),
    ]
    for position, (base, alleles) in sorted(sites.items()):
        calls = "\t".join(f"{first}|{second}" for first, second in alleles.reshape(-1, 2))
        lines.append(f"1\t{position}\t.\tA\t{base}\t.\t.\t.\tGT\t{calls}")
    (path / "calls.vcf").write_text("\n".join(lines) + "\n")
    positions = [1, *COLD_BP, LENGTH_BP]
    distances = np.cumsum([0, *np.diff(positions) * [1, COLD_FACTOR, 1]]) * 100 * RECOMBINATION_RATE
    rows = (f"1 . {cm} {position}\n" for cm, position in zip(distances, positions, strict=True))
    (path / "true.map").write_text("".join(rows))
    return path


@pytest.fixture(scope="module")
def fit(escapement, directory):
    result = escapement.json("fit", directory / "calls.vcf", "--mutation-rate", MUTATION_RATE)
    (directory / "fit.json").write_text(json.dumps(result))
    return directory / "fit.json"


@pytest.fixture(scope="module")
def true_times(ancestry):
    """[position, pair], in the table's order."""
    pairs = [(first, second) for first in range(12) for second in range(first + 1, 12)]
    trees = (ancestry.at(position - 1) for position in range(STRIDE_BP, LENGTH_BP + 1, STRIDE_BP))
    return np.array([[tree.tmrca(*pair) for pair in pairs] for tree in trees])


@pytest.mark.parametrize(("method", "max_cold_ratio"), [("exact", 0.75), ("flow", 0.95)])
@pytest.mark.parametrize("source", ["given", "estimated"])
def test_a_cold_region_and_false_calls_do_not_bias_times(
    escapement, directory, fit, true_times, tmp_path, method, max_cold_ratio, source
):
    options = ["--fit", fit, "--pairs", "all", "--stride", STRIDE_BP, "--method", method]
    options += ["--genetic-map", directory / "true.map"] * (source == "given")
    result = escapement.json("tmrca", directory / "calls.vcf", *options, "--table", tmp_path / "t")
    assert result["tmrca"]["recombination_map"] == source
    medians = np.loadtxt(tmp_path / "t", skiprows=1, usecols=4).reshape(true_times.shape)
    ln_ratios = np.log(medians / true_times)
    cold = slice(COLD_BP[0] // STRIDE_BP, COLD_BP[1] // STRIDE_BP)
    # Long segments are dated better, but only if the decoder expects them.
    assert np.std(ln_ratios[cold]) < max_cold_ratio * np.std(ln_ratios)
    assert abs(np.median(ln_ratios[medians < 2000])) < 0.3


def test_a_uniform_rate_gives_no_map(escapement, example, example_fit):
    result = escapement.json("tmrca", example, "--fit", example_fit, "--summary-only")
    assert result["tmrca"]["recombination_map"] == "uniform"


def test_a_map_that_lacks_a_contig_is_refused(escapement, example, example_fit, directory):
    options = ["--fit", example_fit, "--genetic-map", directory / "true.map"]
    assert "chr2" in escapement.refusal("tmrca", example, *options)


@pytest.mark.parametrize(("name", "index_flag"), [("x.vcf.gz", "--tbi"), ("x.bcf", "--csi")])
def test_an_indexed_file_is_read_only_around_the_region(
    escapement, example, example_fit, tmp_path, name, index_flag
):
    path, table = tmp_path / name, tmp_path / "times.tsv"
    command = ["tmrca", path, "--fit", example_fit, "--region", "2:1-50k,2:90k-100k"]
    subprocess.run(["bcftools", "view", "-o", path, example], check=True)
    escapement.run(*command, "--table", table)
    expected = table.read_text()

    subprocess.run(["bcftools", "index", index_flag, path], check=True)
    content = bytearray(path.read_bytes())
    content[len(content) * 9 // 10] ^= 1  # in the last contig
    path.write_bytes(content)
    index = path.with_name(f"{name}.{index_flag[2:]}")
    index.touch()
    assert escapement.json(*command, "--table", table, "--threads", 1)["findings"] == []
    assert table.read_text() == expected
    index.unlink()
    assert "damaged" in escapement.refusal(*command)
