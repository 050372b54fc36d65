"""One user cannot stall the others, and loses access as soon as it is withdrawn."""

import contextlib
import http.client
import json
import os
import resource
import select
import signal
import sqlite3
import subprocess

import pytest
from daemon import ENDLESS, MUTATION_RATE, QUICK, Client, make_excerpt, wait_until

pytest_plugins = ["daemon_fixtures"]


def start_frozen_job(client, dataset):
    """A running job whose process is stopped, so it uses no processor and cannot cooperate."""
    daemon = client.daemon
    before = set(daemon.list_children())
    job = client.submit(datasets=[dataset["id"]], **ENDLESS)
    client.wait_until_running(job)
    (pid,) = set(daemon.list_children()) - before
    os.kill(pid, signal.SIGSTOP)
    return job


def send_request(client, path):
    connection = client.connect()
    connection.request("GET", path, None, client.build_headers())
    return connection


def make_vcf(sample_names, positions):
    header = make_excerpt(0).decode().rpartition("FORMAT\t")[0] + "\t".join(
        ["FORMAT", *sample_names]
    )
    calls = "\t".join(["0|1"] * len(sample_names))
    records = (f"chr1\t{position}\t.\tA\tG\t.\t.\t.\tGT\t{calls}" for position in positions)
    return "\n".join([header, *records, ""]).encode()


def test_a_request_check_obeys_the_memory_limit(serve, small_vcf):
    admin = serve(max_job_memory="100M").admin
    wide = admin.upload(make_vcf([f"w{i}" for i in range(10_000)], [1, 9_999_999]))
    long = admin.upload(make_vcf(["long"], range(10, 9_000_000, 40)))
    request = {"datasets": [wide["id"], long["id"]], "mutation_rate": MUTATION_RATE}
    detail = admin.get_error_detail(422, "POST", "/v1/jobs", request)
    assert "more memory than the limit of 100M" in detail
    admin.run(datasets=[admin.upload(small_vcf)["id"]], **QUICK)


def test_a_running_job_obeys_the_memory_limit(escapement, example, tmp_path):
    packed, request = tmp_path / "packed", tmp_path / "request.json"
    escapement.run("pack", example, packed)
    request.write_text(
        json.dumps({"datasets": [str(packed)], "mutation_rate": MUTATION_RATE} | ENDLESS)
    )
    flags = ["-o", tmp_path / "result.json", "--pause", "--max-memory", 16 << 20]
    output = escapement.run("run", request, *flags, status=2, stdin=subprocess.DEVNULL).stdout
    events = [json.loads(line) for line in output.splitlines() if line]
    assert "checked" in [event["type"] for event in events]
    assert "max_job_memory" in events[-1]["message"]
    assert sorted(tmp_path.iterdir()) == [packed, request]


@pytest.mark.parametrize("megabytes", [150, 250])
def test_a_fit_ends_under_an_address_space_limit(escapement, example, tmp_path, megabytes):
    limit = ["prlimit", f"--as={megabytes << 20}", escapement.path]
    if subprocess.run([*limit, "--version"], capture_output=True, check=False).returncode != 0:
        pytest.skip("a sanitizer's shadow memory exceeds any such limit")
    fit = ["fit", example, "--mutation-rate", "1e-8", "-o", tmp_path / "result.json"]
    done = subprocess.run([*limit, *fit], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0 or (done.returncode == 1 and "memory" in done.stderr)
    assert len(list(tmp_path.iterdir())) == (done.returncode == 0)


def test_a_job_fails_at_max_job_seconds(serve, small_vcf):
    admin = serve(max_job_seconds=2).admin
    job = admin.wait(admin.submit(datasets=[admin.upload(small_vcf)["id"]], **ENDLESS))
    assert job["state"] == "failed" and "max_job_seconds" in job["error"]["detail"]


def test_cancelling_needs_no_cooperation_and_a_crash_fails_only_its_job(serve, small_vcf):
    daemon = serve(workers=1)
    dataset = daemon.admin.upload(small_vcf)
    job = start_frozen_job(daemon.admin, dataset)
    daemon.admin.call("POST", f"/v1/jobs/{job['id']}/cancel", expect=200)
    wait_until(lambda: not daemon.list_children() and not daemon.list_files("tmp"))

    job = daemon.admin.submit(datasets=[dataset["id"]], **ENDLESS)
    daemon.admin.wait_until_running(job)
    os.kill(wait_until(daemon.list_children)[0], signal.SIGILL)
    assert "SIGILL" in daemon.admin.wait(job)["error"]["detail"]
    daemon.admin.run(datasets=[dataset["id"]], **QUICK)


def test_the_process_that_checks_a_job_also_runs_it(serve, small_vcf):
    daemon = serve(workers=1)
    dataset, seen = daemon.admin.upload(small_vcf), set()
    request = {"datasets": [dataset["id"]], "mutation_rate": MUTATION_RATE} | ENDLESS
    connection = daemon.admin.connect()
    connection.request("POST", "/v1/jobs", json.dumps(request), daemon.admin.build_headers())
    wait_until(
        lambda: (
            seen.update(daemon.list_children()) or select.select([connection.sock], [], [], 0)[0]
        )
    )
    job = json.load(connection.getresponse())
    connection.close()
    wait_until(lambda: daemon.admin.get(f"/v1/jobs/{job['id']}/trace")["trace"])
    assert seen == set(daemon.list_children())


@pytest.mark.parametrize(
    "options",
    [
        {"sampler_chains": 1000, "sampler_sweeps": 1000},
        {"diagnostics": "full", "sampler_sweeps": 100},
    ],
)
def test_costly_sampler_options_stay_out_of_the_quick_slot(serve, small_vcf, options):
    admin = serve(workers=1).admin
    dataset = admin.upload(small_vcf)
    start_frozen_job(admin, dataset)
    costly = admin.submit(datasets=[dataset["id"]], **options)
    admin.run(datasets=[dataset["id"]], **QUICK)
    assert admin.get_job(costly)["state"] == "queued" and "quick slot" not in admin.daemon.log


def test_a_job_that_overstays_the_quick_slot_is_requeued(serve, small_vcf):
    daemon = serve(workers=1)
    dataset = daemon.admin.upload(small_vcf)
    long_job = start_frozen_job(daemon.admin, dataset)
    underestimated = daemon.admin.submit(datasets=[dataset["id"]], **ENDLESS)
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state / "escapement.db")) as database, database:
        database.execute("UPDATE jobs SET cpu_seconds = 1 WHERE id = ?", [underestimated["id"]])
    admin = daemon.start().admin
    trace_path = f"/v1/jobs/{underestimated['id']}/trace"
    first_row = wait_until(lambda: admin.get(trace_path)["trace"])[0]
    for pid in daemon.list_children():
        os.kill(pid, signal.SIGSTOP)

    admin.run(datasets=[dataset["id"]], **QUICK)
    assert [admin.get_job(job)["state"] for job in [long_job, underestimated]] == [
        "running",
        "queued",
    ]
    row_count = len(admin.get(trace_path)["trace"])
    admin.call("POST", f"/v1/jobs/{long_job['id']}/cancel", expect=200)
    wait_until(lambda: len(admin.get(trace_path)["trace"]) > row_count)
    assert admin.get(trace_path)["trace"].count(first_row) == 1


def test_waits_and_streams_are_limited_for_each_user(serve, small_vcf):
    daemon = serve(max_requests_per_user=4)
    ada = daemon.add_user("ada")
    path = f"/v1/jobs/{start_frozen_job(ada, ada.upload(small_vcf))['id']}"
    with contextlib.ExitStack() as stack:
        for _ in range(4):
            stream = stack.enter_context(contextlib.closing(send_request(ada, f"{path}/events")))
            assert stream.getresponse().status == 200
        for suffix in ["?wait=600", "/result?wait=600", "/events"]:
            assert "max_requests_per_user" in ada.get_error_detail(429, "GET", path + suffix)
        assert daemon.admin.get(f"{path}?wait=0.01")["state"] == ada.get(path)["state"] == "running"
    wait_until(lambda: ada.call("GET", f"{path}?wait=0.01").status == 200)


def test_unread_replies_delay_only_their_user(serve, small_vcf):
    daemon = serve(max_job_memory="100M")
    admin, ada = daemon.admin, daemon.add_user("ada")
    job = ada.wait(ada.submit(datasets=[ada.upload(small_vcf)["id"]], **QUICK))
    with contextlib.closing(sqlite3.connect(daemon.state / "escapement.db")) as database, database:
        database.execute("UPDATE trace SET stage = printf('%.*c', 30000000, 'x') WHERE number = 1")
    path = f"/v1/jobs/{job['id']}"
    with contextlib.closing(send_request(ada, f"{path}/trace")) as unread:
        response = unread.getresponse()
        with contextlib.closing(send_request(ada, "/v1/jobs")) as delayed:
            assert admin.get("/v1/jobs")["total"] == 1
            assert not select.select([delayed.sock], [], [], 0.5)[0]
            response.read()
            assert delayed.getresponse().status == 200


@pytest.fixture
def many_descriptors():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.mark.usefixtures("many_descriptors")
@pytest.mark.parametrize(
    "settings", [{}, {"behind_proxy": True, "public_url": "https://example.org"}]
)
def test_unfinished_headers_block_no_other_client(serve, small_vcf, settings):
    daemon = serve(header_timeout=3600, **settings)
    job = start_frozen_job(daemon.admin, daemon.admin.upload(small_vcf))
    events = daemon.admin.stream_events(job)
    next(events)
    with contextlib.ExitStack() as stack:
        for index in range(2100):
            stack.enter_context(daemon.open_socket()).sendall(b"GET /healthz HTTP/1.1\r\nX")
            if index % 100 == 0:  # lets closed connections be cleaned up
                daemon.admin.get("/v1/jobs")
        daemon.admin.call("POST", f"/v1/jobs/{job['id']}/cancel", expect=200)
        assert [*events][-1][2]["state"] == "cancelled"


def test_headers_have_a_deadline(serve):
    with serve(header_timeout=1, idle_timeout=3600).open_socket() as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nX: ")
        with pytest.raises(ConnectionError):
            for _ in range(300):
                connection.sendall(b"x")
                select.select([], [], [], 0.1)


@pytest.mark.parametrize("change", ["revoke by command", "revoke by call", "unshare"])
def test_open_requests_end_when_access_is_withdrawn(serve, escapement, small_vcf, change):
    daemon = serve()
    admin, eve = daemon.admin, daemon.add_user("eve")
    dataset = admin.upload(small_vcf)
    decoding = {"kind": "tmrca", "pairs": "all", "stride": 500, "history": "gp", "method": "flow"}
    finished = admin.wait(admin.submit(datasets=[dataset["id"]], **decoding))
    running = start_frozen_job(admin, dataset)
    paths = [f"/v1/jobs/{job['id']}" for job in [finished, running]]
    for path in paths:
        admin.call("PATCH", path, {"shared": True}, expect=200)
    with contextlib.ExitStack() as stack:
        wait, download, stream = (
            stack.enter_context(contextlib.closing(send_request(eve, path)))
            for path in [f"{paths[1]}?wait=3600", f"{paths[0]}/table", f"{paths[1]}/events"]
        )
        table, events = download.getresponse(), stream.getresponse()
        assert table.status == events.status == 200
        if change == "revoke by command":
            escapement.run("users", "revoke", "eve", "--state", daemon.state)
        elif change == "revoke by call":
            admin.call("DELETE", "/v1/users/eve/tokens", expect=204)
        else:
            for path in paths:
                admin.call("PATCH", path, {"shared": False}, expect=200)
        assert wait.getresponse().status == (404 if change == "unshare" else 401)
        assert b'"running"' in events.read()
        hang_up = select.poll()  # the stalled download is closed although nothing reads it
        hang_up.register(download.sock, select.POLLRDHUP)
        assert hang_up.poll(60_000)
        with pytest.raises((ConnectionError, http.client.IncompleteRead)):
            table.read()
    assert admin.get_job(running)["state"] == "running"


def share_dataset_with_queued_job(daemon, data):
    ada, bob = daemon.add_user("ada"), daemon.add_user("bob")
    dataset = ada.upload(data, "wolves.vcf")
    ada.call("PATCH", f"/v1/datasets/{dataset['id']}", {"shared": True}, expect=200)
    running = start_frozen_job(bob, dataset)
    return (
        ada,
        bob,
        f"/v1/datasets/{dataset['id']}",
        running,
        bob.submit(datasets=[dataset["id"]], **ENDLESS),
    )


def test_an_owner_can_force_the_deletion_of_a_dataset(serve, small_vcf):
    daemon = serve(workers=1)
    ada, bob, path, *jobs = share_dataset_with_queued_job(daemon, small_vcf)
    detail = ada.get_error_detail(409, "DELETE", path)
    assert "2 of bob" in detail and "force=true" in detail
    ada.get_error_detail(400, "DELETE", f"{path}?force=maybe")
    bob.get_error_detail(403, "DELETE", f"{path}?force=true")
    ada.call("DELETE", f"{path}?force=true", expect=204)
    for job in map(bob.wait, jobs):
        assert job["state"] == "cancelled" and "wolves.vcf" in job["error"]["detail"]
    wait_until(lambda: not daemon.list_children() and not daemon.list_files("tmp"))
    assert daemon.list_files("datasets") == []


def test_a_job_whose_dataset_is_unshared_names_it(serve, small_vcf):
    ada, bob, path, running, queued = share_dataset_with_queued_job(serve(workers=1), small_vcf)
    ada.call("PATCH", path, {"shared": False}, expect=200)
    bob.call("POST", f"/v1/jobs/{running['id']}/cancel", expect=200)
    assert "wolves.vcf" in bob.wait(queued)["error"]["detail"]


def test_each_service_has_a_distinct_cookie(serve, tmp_path):
    daemons, cookies = [serve(state=tmp_path / name) for name in ["first", "second"]], {}
    for daemon in daemons:
        reply = daemon.anonymous_client.call(
            "POST", "/session", {"token": daemon.token}, expect=200
        )
        name, value = reply.headers["Set-Cookie"].split(";")[0].split("=")
        cookies[name] = value
    daemons[0].stop()
    daemons[0].start()
    for daemon in daemons:
        headers = {
            "Cookie": "; ".join(map("=".join, cookies.items())),
            "Authorization": "Basic eDp5",
        }
        Client(daemon).call("GET", "/v1/jobs", None, headers, expect=200)
        Client(daemon, "invalid").call("GET", "/v1/jobs", None, {"Cookie": headers["Cookie"]}, 401)
        Client(daemon).call("DELETE", "/session", None, headers | {"Origin": daemon.url}, 204)
        Client(daemon).call("GET", "/v1/jobs", None, headers, expect=401)
