"""Records a state directory as a release writes it, with that release's replies.

usage: record_state.py PROGRAM ARCHIVE.tar.gz

Run it once for each release, into released-states/. Every later release must give the same replies.
"""

import hashlib
import json
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from daemon import ENDLESS, QUICK, Client, Daemon, make_excerpt


def read_job_outputs(client: Client, job: dict[str, Any]) -> dict[str, Any]:
    outputs = {"result": client.get_result(job)}
    if client.get_job(job)["has_table"]:
        table = client.call("GET", f"/v1/jobs/{job['id']}/table", expect=200).body
        outputs["table_sha256"] = hashlib.sha256(table).hexdigest()
    return outputs


def populate_state(daemon: Daemon) -> dict[str, Any]:
    """Leaves a running and a queued job, beside finished ones of each kind."""
    ada = daemon.add_user("ada")
    datasets = [ada.upload(make_excerpt(4000), "cohort.vcf")["id"]]
    mask = [ada.upload(b"chr1\t0\t1000\n", "mask.bed")["id"]]
    ada.upload(b"chr1 a 0 1\nchr1 b 10 10000000\n", "plink.map")
    ada.call("PATCH", f"/v1/datasets/{datasets[0]}", {"shared": True}, expect=200)
    common = QUICK | {"datasets": datasets}
    threads = {"kind": "genealogy", "posterior": "exact", "region": "chr1:1-100000"}
    requests = [
        common | {"exclude_mask": mask, "draws": 3},
        common | {"kind": "tmrca", "stride": 10_000},
        common | {"kind": "tmrca", "stride": 0},
        common | threads | {"samples": ["s0", "s1"]},
    ]
    jobs = [ada.wait(ada.submit(**request)) for request in requests]
    running = ada.submit(datasets=datasets, **ENDLESS)
    ada.wait_until_running(running)
    return {
        "token": ada.token,
        "datasets": [
            ada.get(f"/v1/datasets/{row['id']}") for row in ada.get("/v1/datasets")["items"]
        ],
        "outputs": {job["id"]: read_job_outputs(ada, job) for job in jobs},
        "running": running["id"],
        "queued": ada.submit(datasets=datasets, **ENDLESS)["id"],
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        state = Path(directory) / "state"
        with Daemon(sys.argv[1], state, workers=1) as daemon:
            expected = populate_state(daemon)
            daemon.kill()  # so that rows remain in the write-ahead log
        (state / "expected.json").write_text(json.dumps(expected))
        with tarfile.open(sys.argv[2], "w:gz") as archive:
            archive.add(state, "state")


if __name__ == "__main__":
    main()
