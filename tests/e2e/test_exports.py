"""Each export is read back by its format's own rules, and compared with the result."""

import csv
import io
import json
import os
import re
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pytest

MU = 1.25e-8
FORMATS = ["json", "tsv", "csv", "svg", "demes", "psmc", "msmc2", "smcpp", "text"]
NAMES = ['=SUM(1,"2")', "<b>&\tüñ"]


@pytest.fixture(scope="module")
def result(example_fit):
    return json.loads(example_fit.read_text())


@pytest.fixture(scope="module")
def split_result():
    """Sizes of 5,000 and 20,000 since a split from 10,000, 3,000 generations ago."""
    times = np.geomspace(10, 1e6, 64)

    def curve(recent, old):
        median = np.where(times < 3000, recent, old)
        columns = {"generations": times, "median": median, "lower": median / 1.2}
        return {key: value.tolist() for key, value in (columns | {"upper": median * 1.2}).items()}

    return {
        "spec": {"mutation_rate": MU},
        "history": curve(5e3, 1e4),
        "populations": [
            {"name": name, "history": curve(size, 1e4)}
            for name, size in zip(NAMES, [5e3, 2e4], strict=True)
        ],
        "cross_coalescence": curve(0.001, 1.0)
        | {
            "history": curve(8e6, 1e4),
            "split_generations": {"median": 3000, "lower": 2500, "upper": 3600},
        },
    }


@pytest.fixture
def export(escapement):
    def write(document, name, *flags):
        text = json.dumps(document)
        return escapement.run("export", "-", "--format", name, *flags, input=text).stdout

    return write


def rows(text, separator):
    return list(csv.DictReader(io.StringIO(text), delimiter=separator))


def column(table, name):
    return np.array([float(row[name]) for row in table])


def assert_steps_match(history, starts, sizes):
    assert starts[0] == 0
    step = np.searchsorted(starts, history["generations"]) - 1
    np.testing.assert_allclose(np.asarray(sizes)[step], history["median"], rtol=1e-5)


@pytest.mark.parametrize(("name", "separator"), [("tsv", "\t"), ("csv", ",")])
def test_tables_hold_the_curve_with_units(export, result, name, separator):
    table = rows(export(result, name, "--generation-time", 29), separator)
    history, informative = result["history"], result["informative_generations"]
    times = np.array(history["generations"])
    for heading, wanted in {
        "generations_ago": times,
        "years_ago": 29 * times,
        "ne_median_diploids": history["median"],
        "ne_lower95_diploids": history["lower"],
        "ne_upper95_diploids": history["upper"],
    }.items():
        np.testing.assert_allclose(column(table, heading), wanted, rtol=1e-6)
    inside = (times >= informative["from"]) & (times <= informative["to"])
    assert list(column(table, "informative")) == list(inside)


def test_msmc2(export, result):
    table = rows(export(result, "msmc2"), "\t")
    assert list(table[0]) == ["time_index", "left_time_boundary", "right_time_boundary", "lambda"]
    left, right = column(table, "left_time_boundary"), column(table, "right_time_boundary")
    assert list(right) == [*left[1:], np.inf]
    assert_steps_match(result["history"], left / MU, 1 / (2 * MU * column(table, "lambda")))


def test_psmc(export, result):
    lines = [line.split("\t") for line in export(result, "psmc").splitlines()]
    assert [line[0] for line in lines[4:7]] == ["RD", "RI", "TR"]
    assert (lines[4][1], lines[-1]) == ("20", ["//"])
    n0 = float(lines[6][1]) / (4 * MU * 100)
    steps = np.array([line[2:4] for line in lines if line[0] == "RS"], float)
    assert_steps_match(result["history"], 2 * n0 * steps[:, 0], n0 * steps[:, 1])


def test_psmc_parameter_line_defines_the_same_curve(export, result):
    """psmc2history.pl reads only PA, and derives the times from the pattern and max_t."""
    (line,) = (line for line in export(result, "psmc").splitlines() if line.startswith("PA"))
    _, pattern, theta, _, max_t, *sizes = line.split()
    edges = np.cumsum([0, *map(int, pattern.split("+"))])
    starts = 0.1 * ((1 + 10 * float(max_t)) ** (edges[:-1] / (edges[-1] - 1)) - 1)
    n0 = float(theta) / (4 * MU * 100)
    assert_steps_match(result["history"], 2 * n0 * starts, n0 * np.array(sizes, float))


@pytest.mark.parametrize("name", ["out.pdf", "out.trees", "out.json.gz"])
def test_unknown_extension_is_refused(escapement, example_fit, tmp_path, name):
    assert "extension" in escapement.refusal("export", example_fit, "-o", tmp_path / name)
    assert not list(tmp_path.iterdir())
    escapement.run("export", example_fit, "-o", tmp_path / name, "--format", "tsv")
    assert (tmp_path / name).read_text().startswith("generations_ago")


@pytest.mark.skipif("PSMC_PLOT" not in os.environ, reason="PSMC_PLOT does not name psmc_plot.pl")
def test_psmc_plot_draws_the_same_curve(export, result, tmp_path):
    (tmp_path / "fit.psmc").write_text(export(result, "psmc"))
    command = ["perl", os.environ["PSMC_PLOT"], "-R", "-u", str(MU), "-g", "1", "plot", "fit.psmc"]
    subprocess.run(command, cwd=tmp_path, check=True)
    drawn = np.loadtxt(tmp_path / "plot.0.txt")
    history = {key: result["history"][key][:-1] for key in ("generations", "median")}
    assert_steps_match(history, drawn[:, 0], 1e4 * drawn[:, 1])  # it never draws the last step


def test_smcpp(export, result):
    table = rows(export(result, "smcpp"), ",")
    assert list(table[0]) == ["label", "x", "y", "plot_type", "plot_num"]
    np.testing.assert_allclose(column(table, "x"), [0, *result["history"]["generations"]], 1e-6)
    np.testing.assert_allclose(column(table, "y")[1:], result["history"]["median"], 1e-6)


def test_simulating_from_demes_gives_the_heterozygosity_that_was_fitted(export, result):
    demes, msprime = pytest.importorskip("demes"), pytest.importorskip("msprime")
    graph = demes.loads(export(result, "demes"))
    sizes = [graph.demes[0].size_at(time) for time in result["history"]["generations"]]
    np.testing.assert_allclose(sizes, result["history"]["median"], rtol=1e-5)
    replicates = msprime.sim_ancestry(
        1, demography=msprime.Demography.from_demes(graph), num_replicates=4000, random_seed=1
    )
    simulated = 2 * MU * np.mean([trees.max_root_time for trees in replicates])
    observed = np.mean([sample["heterozygosity"] for sample in result["data"]["samples"]])
    assert simulated == pytest.approx(observed, rel=0.08)


def test_two_populations_are_a_split_in_demes(export, split_result):
    demes, msprime = pytest.importorskip("demes"), pytest.importorskip("msprime")
    graph = demes.loads(export(split_result, "demes"))
    ancestor, first, second = graph.demes
    assert (ancestor.end_time, first.start_time, second.start_time) == (3000, 3000, 3000)
    assert (ancestor.size_at(9000), first.size_at(100), second.size_at(100)) == (1e4, 5e3, 2e4)
    demography = msprime.Demography.from_demes(graph)
    trees = msprime.sim_ancestry({first.name: 1, second.name: 1}, demography=demography, ploidy=1)
    assert trees.max_root_time > 3000

    cross = split_result["cross_coalescence"] | {"split_generations": None}
    assert len(demes.loads(export(split_result | {"cross_coalescence": cross}, "demes")).demes) == 1


def test_two_populations_are_a_combined_msmc2_file(export, split_result):
    table = rows(export(split_result, "msmc2"), "\t")
    first, cross, second = (column(table, f"lambda_{pair}") for pair in ("00", "01", "11"))
    relative = 2 * cross / (first + second)
    np.testing.assert_allclose(relative, split_result["cross_coalescence"]["median"], rtol=1e-5)
    assert first[0] == pytest.approx(1 / (2 * MU * 5e3))


def test_names_stay_text(export, split_result):
    safe = {"'" + NAMES[0], "<b>&?üñ"}
    for name, separator, heading in [
        ("tsv", "\t", "population"),
        ("csv", ",", "population"),
        ("smcpp", ",", "label"),
    ]:
        assert {row[heading] for row in rows(export(split_result, name), separator)} == safe
    labels = [element.text for element in ET.fromstring(export(split_result, "svg")).iter()]
    assert {NAMES[0], "<b>&?üñ"} <= set(labels)


def test_the_figure_draws_the_curve_where_its_axes_say(export, result):
    figure = ET.fromstring(export(result, "svg"))
    ticks = {"middle": [], "end": []}
    for label in figure.findall("{*}text[{*}tspan]"):
        leading = re.fullmatch(r"(?:(\d)×)?10", label.text)[1] or 1
        place = float(label.get("x" if label.get("text-anchor") == "middle" else "y"))
        ticks[label.get("text-anchor")].append((place, np.log10(int(leading)) + int(label[0].text)))
    points = figure.find(".//{*}polyline").get("points").split()
    drawn = np.array([point.split(",") for point in points], float)
    below_tick = 4  # a label's baseline
    for anchor, places, key in [
        ("middle", drawn[:, 0], "generations"),
        ("end", drawn[:, 1] + below_tick, "median"),
    ]:
        scale = np.polyfit(*np.transpose(ticks[anchor]), 1)
        np.testing.assert_allclose(10 ** np.polyval(scale, places), result["history"][key], 2e-3)


def numbers(value, path=""):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers(item, f"{path}/{key}")
    elif isinstance(value, int | float):
        yield path, value


def test_rescaling_equals_fitting_again(escapement, example, export, validate):
    def fit(rate, times):
        data = [example, "--samples", "s0,s1", "--history", "gp"]
        return escapement.json("fit", *data, "--mutation-rate", rate, "--compare-times", times)

    rescaled = json.loads(export(fit(MU, "2000,8000"), "json", "--mutation-rate", 2 * MU))
    validate(rescaled, "result.json")
    again = fit(2 * MU, "1000,4000")
    for document in (rescaled, again):
        del document["trace"]
    # The refit omits the epochs that the new rate puts under one generation. Draws of 1,000 or
    # more are rounded to integers, and the comparisons are computed from them.
    actual, expected = rescaled.pop("history"), again.pop("history")
    count = len(expected["generations"])
    for key in ("generations", "median", "lower", "upper"):
        np.testing.assert_allclose(actual[key][-count:], expected[key], rtol=1e-6)
    np.testing.assert_allclose(np.array(actual["draws"])[:, -count:], expected["draws"], atol=1)
    comparisons = [dict(numbers(history["comparisons"])) for history in (actual, expected)]
    assert comparisons[0] == pytest.approx(comparisons[1], rel=1e-3)
    assert dict(numbers(rescaled)) == pytest.approx(dict(numbers(again)), rel=1e-6, abs=1e-9)


def test_rescaling_moves_a_split_but_not_its_relative_rate(export, split_result):
    rescaled = json.loads(export(split_result, "json", "--mutation-rate", MU / 2))
    cross = rescaled["cross_coalescence"]
    assert cross["split_generations"] == {"median": 6000, "lower": 5000, "upper": 7200}
    assert cross["median"] == split_result["cross_coalescence"]["median"]
    assert cross["history"]["median"][-1] == 2e4
    assert rescaled["populations"][1]["history"]["median"][0] == 4e4


@pytest.mark.parametrize("name", FORMATS)
def test_what_is_not_a_result_is_refused(escapement, result, name):
    short = result | {"history": result["history"] | {"median": [1.0]}}
    for document in ([], result["data"], short):
        message = escapement.refusal("export", "-", "-f", name, input=json.dumps(document))
        assert "not a result" in message


def test_a_new_scale_is_checked_like_an_option(escapement, example_fit):
    assert "per year" in escapement.refusal("rescale", example_fit, "--mutation-rate", "4e-10")
    assert "tsv, csv" in escapement.refusal("export", example_fit, "--format", "xlsx")
