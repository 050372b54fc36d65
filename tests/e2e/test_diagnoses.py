"""Whole-file properties that change how it is read: merging, sex chromosomes, site selection."""

import random

import numpy as np
import pytest
from input_variants import Cohort

RATE = ["--mutation-rate", 1.25e-8]


@pytest.fixture(scope="module")
def cohort(example):
    return Cohort(example)


@pytest.fixture
def inspect_rows(cohort, escapement, tmp_path):
    def inspect(rows, *flags, lengths=None):
        return escapement.json("inspect", *cohort.write(tmp_path / "input", rows, lengths), *flags)

    return inspect


def get_codes(summary):
    return {finding["code"] for finding in summary["findings"]}


def merge_batches(calls, sizes, rng, listed_fraction):
    """Imitates bcftools merge. A batch also lists `listed_fraction` of its invariant sites."""
    merged = []
    for size in sizes:
        batch = calls[len(merged) : len(merged) + size]
        is_listed = "1" in "".join(batch) or rng.random() < listed_fraction
        merged += batch if is_listed else ["./."] * size
    return merged


@pytest.mark.parametrize(
    ("sizes", "listed_fraction"),
    [([1] * 10, 0.05), ([5, 5], 0), ([7, 2, 1], 0), ([2] * 5, 0.02), ([9, 1], 0)],
)
def test_merged_batches_regain_their_reference_calls(sizes, listed_fraction, cohort, inspect_rows):
    rng, records = random.Random(1), cohort.records[:12_000]
    merged = inspect_rows(
        (c, p, merge_batches(g, sizes, rng, listed_fraction)) for c, p, g in records
    )
    assert merged["samples"] == inspect_rows(records)["samples"]
    assert "merged_single_samples" in get_codes(merged)


@pytest.mark.parametrize("batch_size", [1, 5])
def test_calls_missing_at_random_stay_missing(batch_size, cohort, inspect_rows):
    rng = random.Random(2)

    def drop_calls(calls):
        return ["./."] * batch_size + calls[batch_size:] if rng.random() < 0.85 else calls

    summary = inspect_rows((c, p, drop_calls(g)) for c, p, g in cohort.records[:12_000])
    assert "merged_single_samples" not in get_codes(summary)
    assert summary["samples"][0]["called_bp"] < 0.2 * summary["samples"][-1]["called_bp"]


def make_homozygous(calls, count):
    return [f"{call[0]}|{call[0]}" for call in calls[:count]] + calls[count:]


@pytest.mark.parametrize(("male_count", "samples"), [(5, None), (2, None), (10, None), (1, "s0")])
def test_unnamed_x_is_found_from_heterozygosity(male_count, samples, cohort, inspect_rows):
    """The first twentieth of the contig is pseudoautosomal."""
    rows = [
        (c, p, make_homozygous(g, male_count) if c == "chr3" and p > 500_000 else g)
        for c, p, g in cohort.records
    ]
    summary = inspect_rows(rows, *(["--samples", samples] if samples else []))
    assert {contig["name"] for contig in summary["contigs"]} == set(cohort.lengths) - {"chr3"}
    assert "non_autosomal_left_out" in get_codes(summary)
    if male_count == 5:
        called = [s["called_bp"] for s in inspect_rows(rows, "--region", "chr3")["samples"]]
        assert called == [0] * 5 + [cohort.lengths["chr3"]] * 5


def test_autosome_that_inbreeding_made_homozygous_is_kept(cohort, inspect_rows):
    """Two samples are homozygous on all of one contig, and on a third of each other."""
    rows = (
        (c, p, make_homozygous(g, 2) if c == "chr3" or p < 3_300_000 else g)
        for c, p, g in cohort.records
    )
    assert inspect_rows(rows)["num_contigs"] == len(cohort.lengths)


@pytest.mark.parametrize(
    ("names", "retained_count"),
    [
        (["SUPER_1", "SUPER_Z", "SUPER_Z_unloc_1", "chrX_KI270880v1_alt", "NC_000023.11", "Mt"], 1),
        (["LG_VIII", "LG_IX", "LG_X", "X_17", "23", "Pt_01"], 6),
    ],
)
def test_sex_chromosomes_are_recognized_by_name(names, retained_count, cohort, inspect_rows):
    renamed = dict(zip(cohort.lengths, names, strict=True))
    rows = ((renamed[c], p, g) for c, p, g in cohort.records if p < 100_000)
    assert inspect_rows(rows, lengths={})["num_contigs"] == retained_count


def test_pseudo_haploid_calls_are_refused_and_inbred_lines_are_not(cohort, escapement, tmp_path):
    rng = random.Random(3)
    sampled = cohort.map_calls(tmp_path / "a", lambda _, call: "/".join(rng.choice(call[::2]) * 2))
    assert "pseudo-haploid" in escapement.refusal("fit", *sampled, *RATE)
    inbred = cohort.map_calls(tmp_path / "b", lambda _, call: f"{call[0]}/{call[0]}")
    assert "pseudo_haploid" not in get_codes(escapement.json("inspect", *inbred))


def test_pruned_sites_are_markers(cohort, inspect_rows):
    """A site is dropped if its genotype r^2 with one of the last 20 retained exceeds 0.5."""
    rows, recent = [], np.zeros((20, len(cohort.samples)))
    for record in cohort.records[:25_000]:
        dosages = np.array([call.count("1") for call in record[2]], float)
        dosages -= dosages.mean()
        dosages /= max(np.linalg.norm(dosages), 1e-9)
        if np.max((recent @ dosages) ** 2) <= 0.5:
            recent[len(rows) % len(recent)] = dosages
            rows.append(record)
    findings = inspect_rows(rows)["findings"]
    assert any("LD pruning" in finding["message"] for finding in findings)


@pytest.mark.parametrize(("locus_bp", "is_capture"), [(3000, True), (11_000, False)])
def test_long_loci_are_markers_if_they_cover_little(locus_bp, is_capture, cohort, inspect_rows):
    findings = inspect_rows(r for r in cohort.records if r[1] % 20_000 < locus_bp)["findings"]
    assert any("capture" in finding["message"] for finding in findings) == is_capture
