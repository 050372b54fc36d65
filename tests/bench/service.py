"""Every format, job and export: on the command line, through HTTP, and without AVX-512."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import common
import numpy as np
import peers
from common import measure, part, print_table
from scenarios import get_scenario

sys.path.insert(0, str(common.ROOT / "tests/e2e"))
from daemon import EXAMPLE, Daemon  # noqa: E402

REPEATS = 5
SEED = 7  # of no other benchmark
AVX2 = os.environ | {"ESCAPEMENT_ISA": "v3", "OPENBLAS_CORETYPE": "Haswell"}
HALVES = "A=s0,s1,s2,s3,s4,B=s5,s6,s7,s8,s9"


@contextmanager
def start_daemon(bench):
    with (
        tempfile.TemporaryDirectory() as directory,
        Daemon(bench.escapement, Path(directory) / "state") as daemon,
    ):
        yield daemon, Path(directory)


def upload(admin, path):
    with path.open("rb") as file:
        pieces = iter(lambda: file.read(1 << 20), b"")
        length = {"Content-Length": path.stat().st_size}
        return admin.call("POST", "/v1/datasets", pieces, length, expect=201).json["id"]


def through_http(admin, files, spec):
    """Seconds to run the job and fetch its result and table: with the uploads, and without."""
    began = time.perf_counter()
    ids = {option: [upload(admin, path)] for option, path in files.items()}
    uploaded = time.perf_counter()
    job = admin.submit(**ids, **spec)
    admin.call("GET", f"/v1/jobs/{job['id']}/result?wait=600", expect=200)
    if "kind" in spec:
        admin.call("GET", f"/v1/jobs/{job['id']}/table", expect=200)
    ended = time.perf_counter()
    return ended - began, ended - uploaded


def command_line(bench, files, spec, table):
    options = {"mutation_rate": common.MUTATION_RATE} | spec | files
    if (kind := options.pop("kind", "fit")) != "fit":
        options["table"] = table
    genotypes = options.pop("datasets")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return [bench.escapement, kind, genotypes, *flags]


def format_cases(bench, vcf, directory):
    yield "The example", EXAMPLE
    yield "VCF", vcf
    for label, flag in [("bgzipped VCF", "-Oz"), ("BCF", "-Ob")]:
        subprocess.run(["bcftools", "view", flag, "-o", directory / flag[1:], vcf], check=True)
        yield label, directory / flag[1:]
    contigs = peers.read_simulation(vcf)
    yield "psmcfa, one diploid", peers.write_psmcfa(contigs, directory / "psmcfa")
    texts = [path.read_text() for path in peers.write_multihetsep(contigs, directory)]
    (directory / "multihetsep").write_text("".join(texts))
    yield "multihetsep", directory / "multihetsep"
    yield "VCF of 1 Gb", bench.simulate("decline", contigs=100)


def cases(bench, directory):
    """The label, the files by option, and the other options."""
    vcf = bench.simulate("decline", SEED)
    for label, path in format_cases(bench, vcf, directory):
        yield label, {"datasets": path}, {}
    rate = {"mutation_rate": get_scenario("diverse").mutation_rate}
    yield "Ten-fold diversity, 5 Mb", {"datasets": bench.simulate("diverse", SEED)}, rate
    mask = directory / "mask.bed"
    starts = [(contig, at) for contig in range(10) for at in range(0, 10_000_000, 100)]
    mask.write_text("".join(f"c{contig}\t{at}\t{at + 10}\n" for contig, at in starts))
    yield "A mask of a million intervals", {"datasets": vcf, "exclude_mask": mask}, {}

    genealogy = {"kind": "genealogy", "region": "c0:1-1000000"}
    specs = {f"`history: {form}`": {"history": form} for form in ["gp", "piecewise", "spline"]}
    specs["Two populations"] = {"populations": HALVES}
    for method in ["exact", "flow"]:
        specs[f"`tmrca`, `{method}`"] = {"kind": "tmrca", "method": method}
    for posterior in ["network", "exact"]:
        specs[f"`genealogy` of 1 Mb, `{posterior}`"] = genealogy | {"posterior": posterior}
    for label, spec in specs.items():
        yield label, {"datasets": vcf}, spec


@part("cache")
def jobs(bench):
    """Ten diploids and 100 Mb unless the label says otherwise, on every core."""

    def beside(served_s, alone_s):
        return f"{1000 * (served_s - alone_s):+.0f} ms, {served_s / alone_s - 1:+.0%}"

    def once(files, packed, spec):
        commands = [
            command_line(bench, each, spec, directory / "table") for each in (files, packed)
        ]
        alone = [measure(*command).wall_s for command in commands]
        narrow = measure(*commands[1], env=AVX2).wall_s
        return [*alone, narrow, *through_http(daemon.admin, files, spec)]

    def row(label, files, spec):
        packed = {option: directory / f"{option}.packed" for option in files}
        for option, path in files.items():
            measure(bench.escapement, "pack", path, packed[option])
        times = np.min([once(files, packed, spec) for _ in range(REPEATS)], 0)
        from_file, from_packed, narrow, with_upload, job = times
        ratio = f"{narrow / from_packed:.2f}"
        return [label, from_file, beside(with_upload, from_file), from_packed,
                beside(job, from_packed), ratio]  # fmt: skip

    header = ["Job", "from the file, s", "upload and job", "packed, s", "job", "AVX2 / widest"]
    with start_daemon(bench) as (daemon, directory):
        print_table(header, (row(*case) for case in cases(bench, directory)))


@part()
def exports(bench):
    def fetch_s(name):
        began = time.perf_counter()
        daemon.admin.call("GET", f"/v1/jobs/{job['id']}/result?format={name}", expect=200)
        return time.perf_counter() - began

    def row(name):
        alone = measure(bench.escapement, "export", result, "--format", name, repeats=REPEATS)
        served_s = min(fetch_s(name) for _ in range(REPEATS))
        return [name, round(1000 * alone.wall_s), round(1000 * served_s)]

    with start_daemon(bench) as (daemon, directory):
        job = daemon.admin.submit(datasets=[daemon.admin.upload(EXAMPLE)["id"]])
        result = directory / "result.json"
        result.write_text(json.dumps(daemon.admin.get_result(job)))
        names = [item["name"] for item in daemon.admin.get("/v1/formats")["items"]]
        print_table(["Export", "command line, ms", "HTTP, ms"], map(row, names))


if __name__ == "__main__":
    common.main(__doc__, [jobs, exports])
