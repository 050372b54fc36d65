"""The command line: its arguments, its exit statuses, and the care that it takes of files."""

import contextlib
import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from daemon import wait_until

RATE = ["--mutation-rate", "1.25e-8"]
SMALL = ["--samples", "s0", "--region", "chr1,chr2", "--history", "gp"]


def test_the_result_follows_its_schema_and_recovers_the_example(example_fit, validate):
    result = json.loads(example_fit.read_text())
    validate(result, "result.json")
    history = result["history"]
    fitted = np.interp(np.log([2000, 20000]), np.log(history["generations"]), history["median"])
    np.testing.assert_allclose(fitted, [3000, 20000], rtol=0.3)
    linkage = result["checks"].pop("linkage")  # ratios, where the other checks have counts
    assert np.corrcoef(linkage["observed"], linkage["expected"])[0, 1] > 0.9
    for check in result["checks"].values():
        observed, expected = np.array(check["observed"]), np.array(check["expected"])
        assert np.abs(observed - expected).sum() < 0.1 * observed.sum()


def test_inspect_agrees_with_the_result_and_reads_a_mask(
    escapement, example, example_fit, validate, tmp_path
):
    summary = escapement.json("inspect", example)
    validate(summary, "summary.json")
    assert json.loads(example_fit.read_text())["data"].items() <= summary.items()

    mask = tmp_path / "mask.bed"
    mask.write_text("chr1\t0\t600000\nchr1\t500000\t1000000\nchr2\t0\t1000000\n")
    alone = escapement.json("inspect", mask)
    validate(alone, "summary.json")
    assert (alone["kind"], alone["intervals"], alone["listed_bp"]) == ("mask", 2, 2_000_000)
    masked = escapement.json("inspect", example, "--include-mask", mask, "--samples", "s3")
    [sample] = masked["samples"]
    assert (sample["name"], sample["called_bp"]) == ("s3", pytest.approx(2e6, rel=0.01))


def test_a_result_repeats_its_run(escapement, example, tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    escapement.run("fit", example, *RATE, *SMALL, "--seed", 7, "-o", first)
    lines = escapement.run("run", first, "-o", second, "--threads", 1).stdout.splitlines()
    assert second.read_text() == first.read_text()

    events = [json.loads(line) for line in lines]
    fractions = [event["fraction"] for event in events if event["type"] == "progress"]
    assert fractions == sorted(fractions)
    assert 0 == fractions[0] < 0.5 < fractions[-1] <= 1
    trace = [event for event in events if event.pop("type") == "trace"]
    assert trace == json.loads(first.read_text())["trace"]
    assert json.loads(lines[-1]) == {"type": "done"}


def test_a_packed_file_stands_for_the_original(escapement, example, tmp_path):
    packed = tmp_path / "packed"
    assert escapement.json("pack", example, packed) == escapement.json("inspect", example)
    assert escapement.fit(packed, *SMALL)["history"] == escapement.fit(example, *SMALL)["history"]
    problem = escapement.json("pack", example, tmp_path / "other", "--max-bytes", 1000, status=2)
    assert (problem["type"], problem["status"]) == ("problem", "limit")
    assert list(tmp_path.iterdir()) == [packed]


def test_flags_may_be_written_in_the_usual_ways(escapement, example):
    flags = ["--samples=s0", "--samples", "s1", "--screen", "no", "--spectrum", "--history=GP"]
    spec = escapement.json("fit", *RATE, *flags, "--region", "chr1", "--", example)["spec"]
    wanted = {"samples": ["s0", "s1"], "screen": False, "spectrum": True, "history": "gp"}
    assert wanted.items() <= spec.items()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--mutation-rate: is required"),
        (["--mutation-rate"], "--mutation-rate: needs a value"),
        (["--mutation-rate", "--seed", "1"], "--mutation-rate: needs a value"),
        ([*RATE, "--samples", ""], "--samples: needs a value"),
        (["--mutation_rate", "1e-8"], "did you mean --mutation-rate?"),
        (["-m", "1e-8"], "did you mean --mutation-rate?"),
        ([*RATE, "--mask", "x.bed"], "did you mean --include-mask?"),
        ([*RATE, "--mutation-rate", "2e-8"], "given twice"),
        ([*RATE, "--stride", "10"], "--stride: does not apply to fit"),
        ([*RATE, "--samples", "nobody"], "nobody"),
        ([*RATE, "absent.vcf"], "absent.vcf"),
        ([*RATE, "-o", "absent/result.json"], "cannot write absent/result.json"),
        ([*RATE, "-o", "."], "cannot write ."),
    ],
)
def test_bad_usage_exits_with_2_and_the_cause(escapement, example, tmp_path, arguments, words):
    done = escapement.run("fit", example, *arguments, status=2, cwd=tmp_path)
    assert words in done.stderr
    assert not done.stdout
    assert not list(tmp_path.iterdir())


def test_outputs_that_cannot_be_had_are_refused_before_reading(escapement):
    job = ["tmrca", "absent.vcf", *RATE, "--table", "-"]
    assert "only one thing" in escapement.refusal(*job)
    assert "keeps no rows" in escapement.refusal(*job, "--summary-only")


def test_every_command_has_help(escapement):
    overview = escapement.run("--help").stdout
    commands = [line.split()[0] for line in overview.splitlines() if line[:3].count(" ") == 2]
    assert {"fit", "tmrca", "genealogy", "inspect", "serve"} <= set(commands)
    for command in commands:
        assert f"escapement {command}" in escapement.run(command, "--help").stdout
    assert "not a command" in escapement.refusal("fix")
    assert "usage: escapement fit FILE" in escapement.refusal("fit", *RATE)


def test_no_data_are_overwritten(escapement, example, tmp_path):
    data, other = (Path(shutil.copy(example, tmp_path / name)) for name in ("data", "b.vcf.gz"))
    (tmp_path / "link").symlink_to(data)
    assert "is an input" in escapement.refusal("fit", data, *RATE, "-o", tmp_path / "link")
    assert "is an input" in escapement.refusal("inspect", data, "-o", data)
    assert "is an input" in escapement.refusal("pack", data, data)
    assert "not replaced" in escapement.refusal("fit", *RATE, "--format=json", "-o", other, data)
    assert data.read_bytes() == other.read_bytes() == example.read_bytes()
    twice = ["-o", "out", "--table", "./out"]
    assert "two outputs" in escapement.refusal("tmrca", data, *RATE, *twice, cwd=tmp_path)


def test_an_old_result_lasts_until_a_new_one_is_whole(escapement, example, tmp_path):
    result = tmp_path / "result.json"
    result.write_text("old")
    result.chmod(0o640)
    escapement.refusal("fit", example, *RATE, "--samples", "nobody", "-o", result)

    # This one waits for its input, with its output begun.
    command = [escapement.path, "fit", "/dev/stdin", *RATE, "-o", result]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        wait_until(lambda: len(list(tmp_path.iterdir())) == 2 and catches_sigterm(process.pid))
        assert len(os.listdir(f"/proc/{process.pid}/task")) == 1, "OpenBLAS started its pool"
        assert os.sched_getaffinity(process.pid) == os.sched_getaffinity(0)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert (list(tmp_path.iterdir()), result.read_text()) == ([result], "old")

    escapement.run("fit", example, *RATE, *SMALL, "-o", result)
    assert "history" in json.loads(result.read_text())
    assert (list(tmp_path.iterdir()), result.stat().st_mode & 0o777) == ([result], 0o640)


def catches_sigterm(pid):
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["SigCgt"], 16) >> (signal.SIGTERM - 1) & 1


def test_a_full_disk_is_a_failure(escapement, example_fit):
    with open("/dev/full", "w") as full:
        command = [escapement.path, "export", example_fit]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, "No space left" in done.stderr) == (1, True)


def test_the_extension_chooses_the_format(escapement, example_fit, tmp_path):
    for name, start in {
        "a.svg": "<svg",
        "a.csv": "gen",
        "a.smcpp.csv": "label",
        "a": "{",
        "mu_1.25e-8": "{",
    }.items():
        escapement.run("export", example_fit, "-o", tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)


def test_only_a_terminal_gets_progress_and_a_chart(escapement, example, tmp_path):
    arguments = ["fit", example, *RATE, *SMALL, "-o", tmp_path / "result.json"]
    assert "%" not in escapement.run(*arguments).stderr
    reader, terminal = pty.openpty()
    subprocess.run([escapement.path, *arguments], stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal ends
        while piece := os.read(reader, 4096):
            shown += piece
    os.close(reader)
    assert b"0%" in shown
    assert b"generations ago" in shown


def test_compare_sees_the_example_fall(escapement, example_fit):
    assert escapement.json("compare", example_fit, "--times", "2000,10000")["fell"] > 0.99
    assert "two times" in escapement.refusal("compare", example_fit)
    assert "beyond the curve" in escapement.refusal("compare", example_fit, "--times", "1e8,1e9")


def test_an_earlier_fit_stands_for_a_new_one(escapement, example, example_fit, tmp_path):
    def times(*flags):
        region = ["--region", "chr1:1-100000", "-o", tmp_path / "result.json", "--table", "-"]
        table = escapement.run("tmrca", example, *region, *flags).stdout
        return np.loadtxt(table.splitlines(), skiprows=1, usecols=4)

    fresh = times(*RATE)
    np.testing.assert_allclose(times("--fit", example_fit), fresh, rtol=0.01)
    doubled = times("--fit", example_fit, "--mutation-rate", 2.5e-8)
    np.testing.assert_allclose(doubled, fresh / 2, rtol=0.01)
    assert "--fit: " in escapement.refusal("tmrca", example, "--fit", example)
