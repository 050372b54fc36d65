"""Concurrent, conflicting requests. On a ThreadSanitizer build, these also find data races."""

import gzip
import random
from concurrent.futures import ThreadPoolExecutor

from daemon import MUTATION_RATE, QUICK, wait_until

pytest_plugins = ["daemon_fixtures"]


def make_random_requests(user, data, seed):
    rng = random.Random(seed)
    for _ in range(4):
        dataset = user.upload(data)
        job = user.submit(datasets=[dataset["id"]], **QUICK)
        for other in rng.sample(user.get("/v1/jobs")["items"] * 2, 2):
            method, path = rng.choice(
                [("POST", "/cancel"), ("DELETE", ""), ("GET", "/events"), ("GET", "/trace")]
            )
            assert user.call(method, f"/v1/jobs/{other['id']}{path}").status in (200, 204, 404)
        reply = user.call("GET", f"/v1/jobs/{job['id']}?wait=300")
        assert reply.status == 404 or reply.json["state"] in ("succeeded", "cancelled")
        user.call("DELETE", f"/v1/datasets/{dataset['id']}", expect=204)


def test_uploads_jobs_cancellations_and_deletions_at_once(serve, small_vcf):
    daemon = serve(workers=2)
    users = [daemon.add_user(name) for name in ["ada", "bob"]] * 3
    with ThreadPoolExecutor(len(users)) as pool:
        list(pool.map(make_random_requests, users, [small_vcf] * len(users), range(len(users))))
    wait_until(lambda: daemon.list_files("tmp") == [])
    assert daemon.list_files("datasets") == []
    assert daemon.get_metric('escapement_jobs{state="running"}') == 0


def test_an_upload_is_parsed_on_several_threads(serve, example, tmp_path):
    plain = tmp_path / "example.vcf"
    plain.write_bytes(gzip.decompress(example.read_bytes()))
    admin = serve().admin
    assert admin.upload(plain)["samples"] == admin.upload(example)["samples"]


def test_simultaneous_retries_make_one_job(serve, small_vcf):
    admin = serve().admin
    request = {"datasets": [admin.upload(small_vcf)["id"]], "mutation_rate": MUTATION_RATE} | QUICK

    def submit(_):
        return admin.call("POST", "/v1/jobs", request, {"Idempotency-Key": "once"}, 202).json["id"]

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(submit, range(8)))) == 1
    assert admin.get("/v1/jobs")["total"] == 1
