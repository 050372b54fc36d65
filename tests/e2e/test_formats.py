"""Each genotype format gives the example's counts, on the command line and by upload."""

import numpy as np
import pytest
from genotype_formats import SINGLE_SAMPLE_FORMATS, WRITERS
from input_variants import Cohort

pytest_plugins = ["daemon_fixtures"]


@pytest.fixture(scope="module")
def genotypes(example):
    """Positions and calls of the first contig."""
    records = list(next(Cohort(example).group_by_contig())[1])
    calls = [[int(allele) for allele in "".join(record[2]).replace("|", "")] for record in records]
    return np.array([record[1] for record in records]), np.array(calls, np.uint8)


def assert_counts(samples, name, positions, calls):
    expected = (calls[:, 0::2] != calls[:, 1::2]).sum(axis=0).tolist()
    expected = expected[:1] if name in SINGLE_SAMPLE_FORMATS else expected
    assert [sample["heterozygous_sites"] for sample in samples] == expected
    assert [sample["name"] for sample in samples] == [f"s{i}" for i in range(len(expected))]
    assert samples[0]["called_bp"] == pytest.approx(positions[-1], rel=1e-3)
    assert samples[0]["phased"] == (name in {"vcf", "haps"})


@pytest.mark.parametrize("name", WRITERS)
def test_format_gives_the_true_counts(name, genotypes, escapement, tmp_path):
    summary = escapement.json("inspect", *WRITERS[name](tmp_path, *genotypes))
    assert_counts(summary["samples"], name, *genotypes)


@pytest.mark.parametrize("name", ["plink_bed", "plink_ped", "plink_tped", "fastq"])
def test_uploaded_files_are_joined_by_content(name, genotypes, shared_daemon, tmp_path):
    client, paths = shared_daemon.admin, WRITERS[name](tmp_path, *genotypes)
    identifiers = [
        client.upload(path.read_bytes(), f"file {k}")["id"] for k, path in enumerate(paths)
    ]
    result = client.run(datasets=identifiers, mutation_rate=1.25e-8, history="gp")
    assert_counts(result["data"]["samples"], name, *genotypes)
