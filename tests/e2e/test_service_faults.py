"""Limits, crashes, full disks and bad clients: a clear answer each, and the service goes on."""

import gzip
import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from daemon import ENDLESS, MUTATION_RATE, QUICK, make_excerpt, wait_until

pytest_plugins = ["daemon_fixtures"]


def make_request(dataset, **options):
    return {"datasets": [dataset["id"]], "mutation_rate": MUTATION_RATE} | options


def begin_upload(daemon, length):
    connection = daemon.open_socket()
    headers = f"Host: localhost\r\nAuthorization: Bearer {daemon.token}\r\nContent-Length: {length}"
    connection.sendall(f"PUT /v1/datasets/slow HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    return connection


def test_too_large_an_upload_is_refused_before_it_is_sent(serve, small_vcf):
    daemon = serve(max_upload="100K")
    with begin_upload(daemon, 10**12) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    for body in [small_vcf * 40, iter([small_vcf] * 40)]:  # from a client that sends regardless
        assert "100K" in daemon.admin.get_error_detail(413, "POST", "/v1/datasets", body)
    assert daemon.list_files("tmp") == []
    daemon.admin.upload(make_excerpt(1000))


@pytest.fixture(scope="module")
def bomb():
    """One record, twenty million times."""
    header, _, record = make_excerpt(1).rstrip().rpartition(b"\n")
    return gzip.compress(header + b"\n") + gzip.compress((record + b"\n") * 100_000) * 200


def test_a_decompression_bomb(serve, bomb):
    daemon = serve(max_decompressed="2M")
    assert "bomb.gz" in daemon.admin.get_error_detail(413, "PUT", "/v1/datasets/bomb.gz", bomb)
    assert daemon.list_files("tmp") == daemon.list_files("datasets") == []


def test_each_user_has_a_disk_quota(serve, small_vcf):
    daemon = serve(max_disk_per_user=len(small_vcf) + 1000)
    dataset = daemon.admin.upload(small_vcf)
    assert "delete" in daemon.admin.get_error_detail(413, "POST", "/v1/datasets", iter([small_vcf]))
    table = make_request(dataset, kind="tmrca", pairs="all", stride=100)
    assert "max_disk_per_user" in daemon.admin.get_error_detail(413, "POST", "/v1/jobs", table)
    daemon.add_user("ada").upload(small_vcf)
    daemon.admin.call("DELETE", f"/v1/datasets/{dataset['id']}", expect=204)
    daemon.admin.upload(small_vcf)


def test_a_job_that_needs_too_much_memory(serve, small_vcf):
    admin = serve(max_job_memory="1M").admin
    request = make_request(admin.upload(small_vcf))
    assert "max_job_memory" in admin.get_error_detail(422, "POST", "/v1/jobs", request)


def test_the_queue_is_limited_for_each_user_and_they_take_turns(serve, small_vcf):
    daemon = serve(workers=1, max_queued_jobs=3)
    request = make_request(daemon.admin.upload(small_vcf), **ENDLESS)
    daemon.admin.wait_until_running(daemon.admin.submit(**request))
    jobs = [daemon.admin.submit(**request) for _ in range(3)]
    assert "max_queued_jobs" in daemon.admin.get_error_detail(429, "POST", "/v1/jobs", request)
    ada = daemon.add_user("ada")
    jobs.append(ada.submit(**make_request(ada.upload(small_vcf), **ENDLESS)))
    assert [daemon.admin.get_job(job)["queue_position"] for job in jobs] == [1, 3, 4, 2]


def test_dropped_slow_and_idle_clients(serve):
    daemon = serve(idle_timeout=2, workers=1)
    idle = [daemon.open_socket() for _ in range(50)]
    stalled, dropped = begin_upload(daemon, 10**6), begin_upload(daemon, 10**6)
    dropped.sendall(b"##fileformat=VCFv4.2\n")
    wait_until(lambda: daemon.list_files("tmp"))
    dropped.close()
    assert daemon.admin.get("/v1/datasets")["total"] == 0
    for connection in [*idle, stalled]:
        assert connection.recv(1) == b""
        connection.close()
    wait_until(lambda: daemon.list_files("tmp") == [])


def test_what_was_acknowledged_survives_a_kill(serve, small_vcf):
    daemon = serve(workers=1)
    dataset = daemon.admin.upload(small_vcf)
    jobs = [daemon.admin.submit(**make_request(dataset, **QUICK)) for _ in range(4)]
    with begin_upload(daemon, 10**6):
        wait_until(lambda: daemon.list_files("tmp"))
        daemon.kill()
    daemon.start()
    histories = [daemon.admin.get_result(job)["history"] for job in jobs]
    assert histories == histories[:1] * 4
    assert daemon.list_files("tmp") == []


def test_a_job_fails_once_the_daemon_has_died_under_it_twice(serve, small_vcf):
    daemon = serve()
    job = daemon.admin.submit(**make_request(daemon.admin.upload(small_vcf), **ENDLESS))
    for stop_daemon in [daemon.kill, daemon.stop, daemon.kill]:  # an orderly stop does not count
        daemon.admin.wait_until_running(job)
        stop_daemon()
        daemon.start()
    assert "died twice" in daemon.admin.get_job(job)["error"]["detail"]


def test_sigterm_answers_open_waits(serve, small_vcf):
    daemon = serve()
    job = daemon.admin.submit(**make_request(daemon.admin.upload(small_vcf), **ENDLESS))
    events = daemon.admin.stream_events(job)
    next(events)
    waiter = daemon.admin.connect()
    waiter.request("GET", f"/v1/jobs/{job['id']}?wait=600", None, daemon.admin.build_headers())
    job_files = set(daemon.list_files("tmp"))
    with daemon.open_socket(), begin_upload(daemon, 10**6):
        wait_until(lambda: set(daemon.list_files("tmp")) - job_files)
        daemon.admin.get(f"/v1/jobs/{job['id']}?wait=1")  # the earlier wait is then open too
        daemon.stop()
    assert waiter.getresponse().status == 200
    waiter.close()
    assert all(data["state"] != "cancelled" for kind, _, data in events if kind == "state")
    assert not (daemon.state / "url").exists()


def test_a_second_daemon_and_a_newer_database_are_refused(serve, escapement):
    daemon = serve()
    command = ["serve", "--state", daemon.state, "--listen", "127.0.0.1:0"]
    assert f"process {daemon.process.pid}" in escapement.refusal(*command)
    assert (daemon.state / "url").read_text().strip() == daemon.url
    daemon.admin.get("/v1/jobs")
    daemon.stop()
    database = sqlite3.connect(daemon.state / "escapement.db")
    database.execute("PRAGMA user_version = 1000")
    database.close()
    assert "newer" in escapement.refusal(*command)


def test_a_file_that_cannot_be_written(serve, small_vcf):
    daemon = serve(launcher=["prlimit", f"--fsize={4 << 20}"])
    assert "too large" in daemon.admin.get_error_detail(507, "POST", "/v1/datasets", small_vcf * 8)
    daemon.admin.run(**make_request(daemon.admin.upload(small_vcf), **QUICK))
    assert daemon.list_files("tmp") == []


def test_a_full_disk(serve, small_disk, small_vcf):
    daemon = serve(**small_disk(16))
    admin = daemon.admin
    retained, spare = admin.upload(small_vcf), admin.upload(make_excerpt(9000))
    assert "full" in admin.get_error_detail(507, "POST", "/v1/datasets", b"x" * (15 << 20))
    assert "No space" in admin.get_error_detail(507, "POST", "/v1/datasets", iter([small_vcf] * 30))

    filler = daemon.visible_state / "filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(16 << 20))
    assert "full" in admin.get_error_detail(
        507, "POST", "/v1/jobs", make_request(retained, **QUICK)
    )
    admin.call("DELETE", f"/v1/datasets/{spare['id']}", expect=204)
    filler.unlink()
    admin.run(**make_request(retained, **QUICK))
    assert daemon.list_files("tmp") == []


def test_a_parser_that_crashes_fails_only_its_upload(serve, bomb, small_vcf):
    daemon = serve()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(daemon.admin.call, "PUT", "/v1/datasets/x.vcf", bomb)
        os.kill(wait_until(daemon.list_children)[0], signal.SIGILL)
        assert "damaged" in reply.result().json["detail"]
    assert daemon.list_files("tmp") == []
    daemon.admin.upload(small_vcf)
