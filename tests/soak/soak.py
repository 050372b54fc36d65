#!/usr/bin/env python3
"""Long runs against the real daemon on loopback. Each prints a Markdown row, or fails."""

import argparse
import asyncio
import contextlib
import http.client
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from daemon import ENDLESS, QUICK, Daemon, make_excerpt, wait_until  # noqa: E402

TINY_RECORDS = 4000
MEGABYTE = 1e6


def open_database(daemon):
    return contextlib.closing(sqlite3.connect(daemon.state / "escapement.db"))


def get_memory_mb(daemon, field):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) * 1024 / MEGABYTE


def wait_until_idle(daemon):
    """Until nothing is queued or running."""
    busy = [f'escapement_jobs{{state="{state}"}}' for state in ["queued", "running"]]
    wait_until(lambda: not any(map(daemon.get_metric, busy)), 3600)


def work_until_killed(admin, data, seed, acknowledged):
    rng = random.Random(seed)
    with contextlib.suppress(OSError, http.client.HTTPException):
        while True:
            renamed = data.replace(b"\ts9\n", b"\tx%d\n" % rng.randrange(1000))
            dataset = admin.upload(renamed)["id"]
            if rng.random() < 0.3:
                admin.call("DELETE", f"/v1/datasets/{dataset}", expect=204)
                acknowledged["deleted"].add(dataset)
                continue
            acknowledged["datasets"].add(dataset)
            job = admin.submit(kind=rng.choice(["fit", "tmrca"]), datasets=[dataset], **QUICK)
            acknowledged["jobs"].add(job["id"])
            admin.wait(job)


def soak_kill(start, scale):
    """kill -9 at random moments, under uploads, jobs and deletions."""
    rounds, data, rng = round(200 * scale), make_excerpt(TINY_RECORDS), random.Random(1)
    acknowledged = {"datasets": set(), "jobs": set(), "deleted": set()}
    daemon = start(workers=2)
    start_s = time.monotonic()
    daemon.admin.run(datasets=[daemon.admin.upload(data)["id"]], **QUICK)
    cycle_s = time.monotonic() - start_s
    for _ in range(rounds):
        with ThreadPoolExecutor() as pool:
            clients = [
                pool.submit(work_until_killed, daemon.admin, data, rng.random(), acknowledged)
                for _ in range(2)
            ]
            time.sleep(rng.uniform(0, 6 * cycle_s))
            daemon.kill()
            for client in clients:
                client.result()
        daemon.start()
    wait_until_idle(daemon)

    jobs = [daemon.admin.get(f"/v1/jobs/{job}") for job in acknowledged["jobs"]]
    failed = [job for job in jobs if job["state"] != "succeeded"]
    assert all("died twice" in job["error"]["detail"] for job in failed)
    medians = {
        str(daemon.admin.get_result(j)["history"]["median"]) for j in jobs if j not in failed
    }
    assert len(medians) == 1
    daemon.stop()
    subprocess.run(
        [daemon.program, "verify", "--state", daemon.state], check=True, stdout=sys.stderr
    )
    quarantined = [*daemon.state.glob("quarantine/*/*")]
    with open_database(daemon) as database:

        def read_column(query):
            return {row[0] for row in database.execute(query)}

        assert read_column("PRAGMA integrity_check") == {"ok"} and not read_column(
            "PRAGMA foreign_key_check"
        )
        stored = read_column("SELECT id FROM datasets")
        assert acknowledged["datasets"] <= stored and not acknowledged["deleted"] & stored
        assert set(daemon.list_files("datasets")) == read_column("SELECT digest FROM datasets")
        assert set(daemon.list_files("tables")) == read_column(
            "SELECT id FROM jobs WHERE has_table"
        )
    assert daemon.list_files("tmp") == []
    return (
        f"{rounds} kills: {len(acknowledged['datasets'])} datasets and {len(jobs)} jobs"
        f" acknowledged, none lost or stuck ({len(failed)} failed for two kills);"
        f" every checksum matches; {len(quarantined)} unacknowledged files in quarantine"
    )


def soak_memory(start, scale):
    """Resident memory over many jobs, each awaited and fetched: a fit, then nine that decode it."""
    count, daemon = round(10_000 * scale), start(workers=1)
    datasets = [daemon.admin.upload(make_excerpt(TINY_RECORDS))["id"]]
    samples = []
    for done in range(1, count + 1):
        if done % 10 == 1:
            job = fit = daemon.admin.submit(datasets=datasets, **QUICK)
        else:
            decoding = {"kind": "tmrca", "samples": ["s0"], "stride": 100_000}
            job = daemon.admin.submit(datasets=datasets, fit=fit["id"], **decoding)
        daemon.admin.get_result(job)
        if done % (count // 10) == 0:
            samples.append(get_memory_mb(daemon, "VmRSS"))
    assert samples[-1] < samples[1] + 5, samples
    return f"{samples[1]:.1f} MB after {count // 5} jobs, {samples[-1]:.1f} MB after {count}"


def generate_vcf(size_bytes):
    """Yields a VCF of 1,000 samples and about this size, in chunks."""
    sample_count, rng = 1000, random.Random(1)
    genotypes = ["0|0", "0|1", "1|0", "1|1"]
    rows = ["\t".join(rng.choices(genotypes, [90, 4, 4, 2], k=sample_count)) for _ in range(250)]
    names = "\t".join(f"s{i}" for i in range(sample_count))
    header = make_excerpt(0).decode().rpartition("FORMAT\t")[0]
    yield f"{header}FORMAT\t{names}\n".replace("=10000000", "=2000000000").encode()
    for first in range(1, int(size_bytes / (4 * sample_count)), len(rows)):
        records = enumerate(rows, first)
        yield "".join(f"chr1\t{99 * i}\t.\tA\tG\t.\t.\t.\tGT\t{r}\n" for i, r in records).encode()


def soak_browser(start, scale):
    """A file past 2^32 bytes, chosen in the dashboard."""
    daemon = start()
    path = daemon.state.with_name("large.vcf")
    with path.open("wb") as file:
        file.writelines(generate_vcf(4.5e9 * scale))
    script = Path(__file__).resolve().parents[1] / "browser/large-upload.js"
    env = os.environ | {"TIMEOUT_MS": "3600000"}
    subprocess.run(["node", script, daemon.url, daemon.token, path], check=True, env=env)
    (dataset,) = daemon.admin.get("/v1/datasets")["items"]
    assert dataset["size_bytes"] == path.stat().st_size
    peak_mb = get_memory_mb(daemon, "VmHWM")
    return f"{dataset['size_bytes'] / MEGABYTE:.0f} MB through the dashboard; peak {peak_mb:.1f} MB"


def soak_upload(start, scale):
    """The daemon's peak memory while it takes a large VCF."""
    daemon, peaks = start(), []
    for size in [5e7 * scale, 5e9 * scale]:
        dataset = daemon.admin.upload(generate_vcf(size))
        peaks.append(get_memory_mb(daemon, "VmHWM"))
    assert peaks[1] < peaks[0] + 5, peaks
    sizes = [dataset["size_bytes"] / MEGABYTE / 100, dataset["size_bytes"] / MEGABYTE]
    return f"peak {peaks[0]:.1f} MB for {sizes[0]:.0f} MB, {peaks[1]:.1f} MB for {sizes[1]:.0f} MB"


async def poll_jobs(daemon, ids, seconds, seed):
    """One client, which asks after a job about five times a second."""
    address, rng, times = urlsplit(daemon.url), random.Random(seed), []
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    headers = f"Host: localhost\r\nAuthorization: Bearer {daemon.token}\r\n\r\n"
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        await asyncio.sleep(rng.uniform(0, 0.4))
        start_s = time.perf_counter()
        writer.write(f"GET /v1/jobs/{rng.choice(ids)} HTTP/1.1\r\n{headers}".encode())
        assert (await reader.readuntil(b"}\n")).startswith(b"HTTP/1.1 200")
        times.append(time.perf_counter() - start_s)
    writer.close()
    return times


async def measure_p99_ms(daemon, ids, seconds):
    clients = await asyncio.gather(*(poll_jobs(daemon, ids, seconds, seed) for seed in range(100)))
    times = sorted(sum(clients, []))
    return 1000 * times[len(times) * 99 // 100]


def soak_latency(start, scale):
    """Status calls from 100 clients, with 10,000 jobs stored: idle, then with every worker busy."""
    daemon = start(worker_nice=5)
    datasets = [daemon.admin.upload(make_excerpt(10_000))["id"]]
    daemon.admin.run(datasets=datasets, **QUICK)
    with open_database(daemon) as database, database:
        other_columns = ", ".join(
            row[1] for row in database.execute("PRAGMA table_info(jobs)") if row[0] > 1
        )
        copy = f"INSERT INTO jobs SELECT NULL, ?, {other_columns} FROM jobs WHERE number = 1"
        ids = [f"{number:016x}" for number in range(10_000)]
        database.executemany(copy, zip(ids))
    idle = asyncio.run(measure_p99_ms(daemon, ids, 10 * scale))

    workers = int(daemon.get_metric("escapement_workers"))
    jobs = [daemon.admin.submit(datasets=datasets, **ENDLESS) for _ in range(4 * workers)]
    live = [job["id"] for job in jobs] * (len(ids) // len(jobs))
    busy = asyncio.run(measure_p99_ms(daemon, ids + live, 10 * scale))
    assert daemon.get_metric('escapement_jobs{state="running"}') == workers
    summary = f"p99 {idle:.2f} ms idle, {busy:.2f} ms with {workers} busy: {busy / idle:.1f} times"
    assert busy <= 5 * idle, summary
    return summary


SOAKS = {
    soak.__name__.removeprefix("soak_"): soak
    for soak in [soak_kill, soak_memory, soak_upload, soak_browser, soak_latency]
}


def run_soak(soak, program, scale):
    with tempfile.TemporaryDirectory() as directory, contextlib.ExitStack() as stack:
        state = Path(directory) / "state"
        return soak(
            lambda **settings: stack.enter_context(Daemon(program, state, **settings)), scale
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("soaks", nargs="*", help=f"any of {', '.join(SOAKS)}; by default all")
    parser.add_argument("--escapement", type=Path, required=True)
    parser.add_argument(
        "--scale", type=float, default=1, help="the fraction of the full size to run"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.soaks) - set(SOAKS):
        parser.error(f"no soak is named {unknown.pop()}")
    print("| Soak | Outcome |\n|---|---|")
    for name in arguments.soaks or SOAKS:
        print(
            f"| {name} | {run_soak(SOAKS[name], arguments.escapement, arguments.scale)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
