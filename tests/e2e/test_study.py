"""A whole study: sample sheets, several populations, sample ages, and their exports.

docs/example/simulate_study.py has the true history of the bundled study.
"""

import csv
import io
import itertools
import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest

pytest_plugins = ["daemon_fixtures"]

MU = 1.25e-8
TRUE_SPLITS = {("mainland", "coast"): 1500, ("mainland", "island"): 5000, ("coast", "island"): 5000}
QUICK = ["--region", "chr1", "--history", "gp"]
CLEAN_SHEET = "sample,site\nmain1,A\nmain2,A\ncoast1,B\ncoast2,B\n"
SHEET_FORMS = {
    "tabs": CLEAN_SHEET.replace(",", "\t"),
    "spaces": CLEAN_SHEET.replace(",", " "),
    "excel": "\ufeffSamples of 2024;;\r\n;;\r\nNo.;Sample ID;SITE\r\n1;main1;A\r\n2; main2 ;a\r\n"
    ";;\r\n3;coast1;B\r\n4;coast2;B\r\n",
    "r": '"","note","Site","sample"\n"1","a, b","A","main1"\n"2","two\nlines","A","main2"\n'
    '"3",NA,"B","coast1"\n"4",NA,"B","coast2"\n',
    "repeated and unassigned": CLEAN_SHEET + "main1,A\nisland1,\n",
    "id column": CLEAN_SHEET.replace("sample", "ID"),
}


@pytest.fixture(scope="module")
def vcf(root):
    return root / "docs/example/study.vcf.gz"


@pytest.fixture(scope="module")
def study_path(escapement, vcf, tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.json"
    sheet = ["--sample-sheet", vcf.with_name("study.csv"), "--group-by", "population"]
    escapement.run("fit", vcf, *sheet, "--mutation-rate", MU, "--generation-time", 5, "-o", path)
    return path


@pytest.fixture(scope="module")
def study(study_path):
    return json.loads(study_path.read_text())


@pytest.fixture(scope="module")
def write_sheet(tmp_path_factory):
    def write(text):
        path = tmp_path_factory.mktemp("sheet") / "sheet.csv"
        path.write_bytes(text.encode())
        return path

    return write


@pytest.fixture(scope="module")
def clean_fit(escapement, vcf, write_sheet):
    sheet = write_sheet(CLEAN_SHEET)
    return escapement.fit(
        vcf, *QUICK, "--sample-sheet", sheet, "--group-by", "site", "--threads", 1
    )


def get_size(population, t_gen):
    history = population["history"]
    return np.interp(np.log(t_gen), np.log(history["generations"]), history["median"])


def get_codes(result):
    return {finding["code"] for finding in result["findings"]}


def read_rows(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def list_leaves(node):
    if "name" in node:
        return [node["name"]]
    return [name for child in node["children"] for name in list_leaves(child)]


def test_every_population_and_split_is_recovered(study, validate):
    validate(study, "result.json")
    sizes = {each["name"]: get_size(each, 800) for each in study["populations"]}
    assert sizes == pytest.approx({"mainland": 12_000, "coast": 5000, "island": 3000}, rel=0.3)
    assert [len(each["samples"]) for each in study["populations"]] == [4, 4, 6]
    assert [(split["first"], split["second"]) for split in study["splits"]] == list(TRUE_SPLITS)
    for split, true_gen in zip(study["splits"], TRUE_SPLITS.values(), strict=True):
        time = split["split_generations"]
        assert time["median"] == pytest.approx(true_gen, rel=0.15)
        assert time["lower"] < true_gen < time["upper"]
    assert list(map(list_leaves, study["tree"]["children"])) == [["mainland", "coast"], ["island"]]
    assert [(f["code"], f["population"]) for f in study["findings"]] == [("sample_ages", "island")]


def test_groups_are_each_fitted_without_a_sheet(escapement, vcf, validate):
    samples = "main1,main2,main3,main4,island1,island2"
    result = escapement.fit(vcf, "--samples", samples, "--history", "gp")
    validate(result, "result.json")
    largest, smallest = result["populations"]
    assert (len(largest["samples"]), smallest["samples"]) == (4, ["island1", "island2"])
    assert (result["history"], result["fit"]) == (largest["history"], largest["fit"])
    assert get_size(smallest, 2000) == pytest.approx(3000, rel=0.3)
    assert "population_structure" in get_codes(result)


@pytest.mark.parametrize("form", SHEET_FORMS)
def test_a_sheet_form_gives_the_clean_result(escapement, vcf, write_sheet, clean_fit, form):
    sheet = write_sheet(SHEET_FORMS[form])
    result = escapement.fit(vcf, *QUICK, "--sample-sheet", sheet, "--group-by", "site")
    for member in ("populations", "splits", "trace"):
        assert result[member] == clean_fit[member]
    assert "samples_not_in_sheet" in get_codes(result)


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("sample,site\nmain1,A\nCoast_2,B\n", "'Coast_2'; the nearest name is 'coast2'"),
        ("sample,place\nmain1,A\n", "no column 'site'; its columns are sample, place"),
        ("sample,site\nmain1,A\nmain1,B\n", "main1 twice"),
        ("sample,site,age_years\nmain1,A,100\n", "--generation-time: is required"),
        ("sample,site,age_generations\nmain1,A,-3\n", "main1 is '-3'"),
        ("sample,site\nmain1,\n", "empty for every chosen sample"),
        ("sample,site\n", "no samples"),
        ("chr1\t10\t20\n", "is not a sample sheet"),
    ],
)
def test_a_bad_sheet_is_refused_with_the_cause(escapement, vcf, write_sheet, sheet, expected):
    options = ["--sample-sheet", write_sheet(sheet), "--group-by", "site", "--mutation-rate", MU]
    assert expected in escapement.refusal("fit", vcf, *options)


def test_a_sample_without_data_fails_alone(escapement, vcf, tmp_path, validate):
    mask = tmp_path / "mask.bed"
    mask.write_text("chr1\t0\t5000\n")
    options = ["--samples", "main1,main2,island1", "--sample-include-mask", f"main1={mask}"]
    result = escapement.fit(vcf, *QUICK, "--group-by", "sample", *options)
    validate(result, "result.json")
    assert [each["name"] for each in result["populations"]] == ["main2", "island1"]
    assert [each["name"] for each in result["failed_populations"]] == ["main1"]
    assert "population_failed" in get_codes(result)
    alone = escapement.fit(vcf, *QUICK, "--samples", "island1")
    assert get_size(result["populations"][1], 5000) == pytest.approx(get_size(alone, 5000), 0.01)


def test_ancient_samples_of_one_population_are_no_split(escapement, vcf):
    result = escapement.fit(
        vcf,
        *["--populations", "now=island1,island2,island3,island4,then=museum1,museum2"],
        *["--sample-sheet", vcf.with_name("study.csv"), "--generation-time", 5, "--history", "gp"],
    )
    (split,) = result["splits"]
    assert split["fst"] > 0.02
    assert split["split_generations"] is None
    assert result["populations"][1]["informative_generations"]["from"] >= 500


def test_sample_ages_forbid_another_mutation_rate(escapement, study_path):
    assert "ages" in escapement.refusal("rescale", study_path, "--mutation-rate", 2 * MU)


def test_the_demes_model_reproduces_the_divergence(escapement, study_path, study):
    demes, msprime = pytest.importorskip("demes"), pytest.importorskip("msprime")
    graph = demes.loads(escapement.run("export", study_path, "--format", "demes").stdout)
    replicates = msprime.sim_ancestry(
        dict.fromkeys(("mainland", "coast", "island"), 1),
        demography=msprime.Demography.from_demes(graph),
        num_replicates=3000,
        random_seed=1,
    )
    nodes = [[0, 1], [2, 3], [4, 5]]
    pairs = list(itertools.combinations(range(3), 2))
    within, between = np.mean(
        [
            (t.diversity(nodes, mode="branch"), t.divergence(nodes, pairs, mode="branch"))
            for t in replicates
        ],
        0,
    )
    fst = [1 - (within[a] + within[b]) / (2 * d) for (a, b), d in zip(pairs, between, strict=True)]
    assert fst == pytest.approx([split["fst"] for split in study["splits"]], abs=0.03)


def test_splits_and_tree_as_text(escapement, study_path, study):
    rows = read_rows(escapement.run("export", study_path, "--format", "splits").stdout)
    expected = [5 * split["split_generations"]["median"] for split in study["splits"]]
    assert [float(row["years_median"]) for row in rows] == pytest.approx(expected)
    newick = escapement.run("export", study_path, "--format", "newick").stdout
    assert newick.startswith("((mainland:")
    assert float(newick.split("island:")[1].rstrip(");\n")) == pytest.approx(
        study["tree"]["split_generations"]["median"], 1e-5
    )


def test_methods_state_the_data_and_settings(escapement, study_path, study):
    text = escapement.run("export", study_path, "--format", "methods").stdout
    assert text.count("\n") == 1
    for phrase in [
        f"Escapement {study['version']}",
        "14 diploid genomes (unphased)",
        "island (n = 6)",
        "different ages",
        "mutation rate of 1.25e-08",
        "generation time of 5 years",
        "Li and Durbin 2011",
    ]:
        assert phrase in text


@pytest.mark.parametrize("name", ["x.psmc", "x.final.txt", "x.smcpp.csv"])
def test_another_programs_file_joins_the_table(escapement, study_path, study, tmp_path, name):
    escapement.run("export", study_path, "--population", "coast", "-o", tmp_path / name)
    command = ["export", study_path, tmp_path / name, "--format", "tsv"]
    if name.endswith("csv"):
        assert "--smcpp-generation-time" in escapement.refusal(*command)
    rows = read_rows(escapement.run(*command, "--smcpp-generation-time", 1).stdout)
    assert len({row["population"] for row in rows}) == 4
    assert {(float(row["mutation_rate"]), row["generation_time"]) for row in rows} == {(MU, "5")}
    external = [row for row in rows if row["ne_lower95_diploids"] == ""]
    times, sizes = (
        [float(row[k]) for row in external] for k in ("generations_ago", "ne_median_diploids")
    )
    for t_gen in (500, 50_000):
        expected = get_size(study["populations"][1], t_gen)
        assert sizes[np.searchsorted(times, t_gen) - 1] == pytest.approx(expected, rel=0.1)


def test_thirty_curves_have_distinct_lines_and_labels(escapement, study_path):
    figure = ET.fromstring(escapement.run("export", *[study_path] * 10, "--format", "svg").stdout)
    lines = figure.findall("{*}polyline")
    assert len({(line.get("stroke"), line.get("stroke-dasharray")) for line in lines}) == 30
    texts = [element.text for element in figure.findall("{*}text")]
    assert len({text for text in texts if text.startswith("study: ")}) == 30
    assert {"Splits", "Years ago"} <= set(texts)
    assert any("1.25e-08" in text and "5 years" in text for text in texts)
    assert "exactly one" in escapement.refusal(
        "export", study_path, study_path, "--format", "demes"
    )


def test_a_study_over_http(shared_daemon, vcf, clean_fit):
    client = shared_daemon.admin
    sheet = client.upload(CLEAN_SHEET.encode(), "sheet.csv")
    assert (sheet["kind"], sheet["columns"]) == ("sheet", ["site"])
    spec = {"datasets": [client.upload(vcf)["id"]], "region": "chr1", "history": "gp"}
    job = client.submit(**spec, sample_sheet=sheet["id"], group_by="site", name="study")
    assert client.get_result(job)["splits"] == clean_fit["splits"]
    other = client.submit(**spec, samples=["island1"], name="one")
    client.wait(other)
    path = f"/v1/jobs/{job['id']}/result?format=tsv&with="
    rows = read_rows(client.call("GET", path + other["id"], expect=200).text)
    assert {row["population"] for row in rows} == {"study: A", "study: B", "one"}

    other_user = shared_daemon.add_user("study-reader")
    spec["datasets"] = [other_user.upload(vcf)["id"]]
    readable = other_user.submit(**spec, samples=["island1"])
    other_user.wait(readable)
    path = f"/v1/jobs/{readable['id']}/result?format=tsv&with={job['id']}"
    assert other_user.call("GET", path).json["detail"].startswith("with:")
