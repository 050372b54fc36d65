"""The calls that users script against."""

import gzip
import json
import shutil
import sqlite3
import subprocess
from urllib.parse import quote

import pytest
from daemon import ENDLESS, MUTATION_RATE, QUICK, make_excerpt

pytest_plugins = ["daemon_fixtures"]


def test_the_example_gives_what_the_command_line_gives(shared_daemon, example_fit):
    dataset = shared_daemon.admin.call("POST", "/v1/datasets/example", expect=201).json
    assert dataset["num_samples"] == len(dataset["samples"]) == 10
    result = shared_daemon.admin.run(datasets=[dataset["id"]])
    expected = json.loads(example_fit.read_text())
    for member in ["history", "trace", "findings"]:
        assert result[member] == expected[member]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_each_curl_upload_method(shared_daemon, small_vcf, tmp_path):
    path = tmp_path / "my cohort.vcf"
    path.write_bytes(small_vcf)

    def run_curl(call, *flags, data=None):
        command = [
            "curl",
            "-sS",
            "-H",
            f"Authorization: Bearer {shared_daemon.token}",
            *flags,
            shared_daemon.url + call,
        ]
        return json.loads(
            subprocess.run(command, input=data, capture_output=True, check=True).stdout
        )

    uploads = {
        "a b": run_curl("/v1/datasets?name=a%20b", "--data-binary", f"@{path}"),
        "named.vcf": run_curl("/v1/datasets/named.vcf", "-T", path),
        "my cohort.vcf": run_curl("/v1/datasets/", "-T", path),
        "query": run_curl("/v1/datasets?name=query", "-T", path),
        "piped": run_curl("/v1/datasets/piped", "-T", "-", data=gzip.compress(small_vcf)),
        "upload": run_curl("/v1/datasets", "-X", "POST", "-T", path),
    }
    for name, dataset in uploads.items():
        assert (dataset["name"], dataset["samples"]) == (name, shared_daemon.dataset["samples"])
    assert "--data-binary" in run_curl("/v1/datasets", "-d", f"@{path}")["detail"]
    assert "--data-binary" in run_curl("/v1/datasets", "-F", f"file=@{path}")["detail"]

    request = {"datasets": [uploads["piped"]["id"]], "mutation_rate": MUTATION_RATE} | QUICK
    job = run_curl("/v1/jobs", "-d", json.dumps(request))
    assert run_curl(f"/v1/jobs/{job['id']}?wait=300")["state"] == "succeeded"


def test_bad_uploads_are_refused_with_the_cause_and_leave_nothing(shared_daemon, small_vcf):
    before = shared_daemon.list_files("datasets")
    assert "empty" in shared_daemon.admin.get_error_detail(422, "POST", "/v1/datasets", b"")
    detail = shared_daemon.admin.get_error_detail(
        422, "POST", "/v1/datasets?name=notes.txt", b"Dear diary,\n" * 9
    )
    assert "notes.txt" in detail and str(shared_daemon.state) not in detail
    cut = gzip.compress(small_vcf)[:-500]
    assert "cut.gz" in shared_daemon.admin.get_error_detail(422, "PUT", "/v1/datasets/cut.gz", cut)
    assert (shared_daemon.list_files("datasets"), shared_daemon.list_files("tmp")) == (before, [])


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"mutation_rate": -1}, "mutation_rate"),
        ({"history": "wiggly"}, "history"),
        ({"samples": ["nobody"]}, "samples"),
        ({"datasets": ["/etc/hostname"]}, "datasets"),
        ({"include_mask": ["0" * 16]}, "include_mask"),
    ],
)
def test_a_bad_request_names_its_field(shared_daemon, change, field):
    request = {"datasets": [shared_daemon.dataset["id"]], "mutation_rate": MUTATION_RATE} | change
    assert shared_daemon.admin.call("POST", "/v1/jobs", request, expect=422).json["field"] == field


def test_malformed_calls(shared_daemon):
    job = f"/v1/jobs/{shared_daemon.job['id']}"
    assert "line 2" in shared_daemon.admin.get_error_detail(
        400, "POST", "/v1/jobs", b'{"a": 1,\n oops}'
    )
    assert "duplicate" in shared_daemon.admin.get_error_detail(
        400, "POST", "/v1/jobs", b'{"seed": 1, "seed": 2}'
    )
    assert "object" in shared_daemon.admin.get_error_detail(400, "POST", "/v1/jobs", b"[]")
    assert "/v1/datasets" in shared_daemon.admin.get_error_detail(
        413, "POST", "/v1/jobs", iter([b" " * 5_000_000])
    )
    assert "wait" in shared_daemon.admin.get_error_detail(400, "GET", job + "?wait=soon")
    assert "mutation_rate" in shared_daemon.admin.get_error_detail(
        400, "GET", job + "/result?mutation-rate=1e-8"
    )
    assert "tsv" in shared_daemon.admin.get_error_detail(422, "GET", job + "/result?format=xls")
    assert "no table" in shared_daemon.admin.get_error_detail(404, "GET", job + "/table")
    assert "shared" in shared_daemon.admin.get_error_detail(422, "PATCH", job, {"shared": "yes"})
    assert "openapi" in shared_daemon.admin.get_error_detail(404, "GET", "/v1/job")
    assert shared_daemon.admin.call("PUT", job, expect=405).headers["Allow"] == "GET, PATCH, DELETE"


def test_the_trace_and_the_posterior_are_rows(shared_daemon):
    result = shared_daemon.admin.get_result(shared_daemon.job)
    assert (
        shared_daemon.admin.get(f"/v1/jobs/{shared_daemon.job['id']}/trace")["trace"]
        == result["trace"]
    )
    database = sqlite3.connect(shared_daemon.state / "escapement.db")

    def read_column(table, name):
        query = f"SELECT {name} FROM {table} t JOIN jobs j ON j.number = job WHERE id = ?"
        return [
            row[0]
            for row in database.execute(query + " ORDER BY t.number", [shared_daemon.job["id"]])
        ]

    assert read_column("posterior", "median") == pytest.approx(result["history"]["median"])
    assert read_column("trace", "elbo") == pytest.approx([row["elbo"] for row in result["trace"]])
    database.close()


def test_exports_and_rescaling(shared_daemon):
    call = f"/v1/jobs/{shared_daemon.job['id']}/result"
    for export in shared_daemon.admin.get("/v1/formats")["items"]:
        if export["name"] in ("splits", "newick"):
            detail = shared_daemon.admin.get_error_detail(
                422, "GET", f"{call}?format={export['name']}"
            )
            assert "several" in detail
            continue
        reply = shared_daemon.admin.call("GET", f"{call}?format={export['name']}", expect=200)
        assert reply.headers["Content-Type"] == export["media_type"] and len(reply.body) > 100
    halved = shared_daemon.admin.get(f"{call}?mutation_rate={2 * MUTATION_RATE}")["history"][
        "median"
    ]
    assert [2 * size for size in halved] == pytest.approx(
        shared_daemon.admin.get(call)["history"]["median"]
    )


def test_the_change_between_two_times(shared_daemon, escapement, tmp_path):
    job = shared_daemon.admin.submit(datasets=[shared_daemon.dataset["id"]], history="gp")
    (tmp_path / "result.json").write_text(json.dumps(shared_daemon.admin.get_result(job)))
    change = shared_daemon.admin.get(f"/v1/jobs/{job['id']}/change?from=20000&to=2000")
    printed = escapement.json("compare", tmp_path / "result.json", "--times", "2000,20000")
    assert change.keys() == printed.keys()
    assert (change["fell"], change["rose"]) == (printed["fell"], printed["rose"])
    assert "from=" in shared_daemon.admin.get_error_detail(
        400, "GET", f"/v1/jobs/{job['id']}/change"
    )


def test_a_table_whole_by_region_and_thinned(shared_daemon, escapement, small_vcf, tmp_path):
    job = shared_daemon.admin.submit(kind="tmrca", datasets=[shared_daemon.dataset["id"]], **QUICK)
    assert shared_daemon.admin.wait(job)["has_table"]
    call = f"/v1/jobs/{job['id']}/table"
    (tmp_path / "in.vcf").write_bytes(small_vcf)
    flags = ["--mutation-rate", MUTATION_RATE, "--history=gp", "--samples=s0", "--draws=0"]
    escapement.run("tmrca", tmp_path / "in.vcf", *flags, "--table", tmp_path / "out.tsv")
    rows = shared_daemon.admin.call("GET", call, expect=200).text.splitlines()
    assert rows == (tmp_path / "out.tsv").read_text().splitlines()
    part = shared_daemon.admin.call("GET", call + "?region=chr1:100001-200000").text.splitlines()
    assert part[1:] == [row for row in rows[1:] if 100_000 < int(row.split()[1]) <= 200_000]
    assert len(shared_daemon.admin.get(call + "?bins=50")["series"][0]["median"]) == 50


def test_a_genealogy_matches_the_command_line(shared_daemon, escapement, small_vcf, tmp_path):
    spec = {"kind": "genealogy", "region": "chr1:1-50000", "history": "gp", "steps": 2}
    job = shared_daemon.admin.submit(datasets=[shared_daemon.dataset["id"]], **spec)
    served = shared_daemon.admin.get_result(job)
    (tmp_path / "small.vcf").write_bytes(small_vcf)
    flags = [f"--{name}={value}" for name, value in spec.items() if name != "kind"]
    flags += ["--mutation-rate", MUTATION_RATE, "--table", tmp_path / "table.tsv"]
    alone = escapement.json("genealogy", tmp_path / "small.vcf", *flags)
    assert (served["genealogy"], served["trace"]) == (alone["genealogy"], alone["trace"])
    table = shared_daemon.admin.call("GET", f"/v1/jobs/{job['id']}/table", expect=200)
    assert table.text == (tmp_path / "table.tsv").read_text()


def test_two_populations_match_the_command_line(shared_daemon, escapement, small_vcf, tmp_path):
    populations = {"north": ["s0", "s1"], "south": ["s2", "s3"]}
    served = shared_daemon.admin.run(
        datasets=[shared_daemon.dataset["id"]], populations=populations, history="gp"
    )
    (tmp_path / "small.vcf").write_bytes(small_vcf)
    flags = ["--populations", "north=s0,s1,south=s2,s3", "--history", "gp"]
    alone = escapement.fit(tmp_path / "small.vcf", *flags)
    for member in ["populations", "cross_coalescence"]:
        assert served[member] == alone[member]


def test_lists_are_paged_and_searched(serve, small_vcf):
    admin = serve().admin
    wolves = admin.upload(small_vcf, "Wolves 100%")
    admin.upload(b"chr1\t0\t1000\n", "mask.bed")
    jobs = [admin.submit(datasets=[wolves["id"]], name=f"try {i}", **QUICK) for i in range(3)]
    first = admin.get("/v1/jobs?limit=2")
    rest = admin.get(f"/v1/jobs?limit=2&offset={first['next']}")
    assert [job["name"] for job in first["items"] + rest["items"]] == ["try 2", "try 1", "try 0"]
    assert (first["total"], rest["next"]) == (3, None)
    for job in jobs:
        admin.wait(job)
    totals = {"q=wolves": 3, "q=TRY+1": 1, f"q={jobs[0]['id']}": 1, "q=_": 0, "state=failed": 0}
    assert {query: admin.get(f"/v1/jobs?{query}")["total"] for query in totals} == totals
    assert [row["name"] for row in admin.get("/v1/datasets?kind=mask")["items"]] == ["mask.bed"]
    renamed = admin.call("PATCH", f"/v1/datasets/{wolves['id']}", {"name": "<b>Löwen</b>"}).json
    assert (renamed["name"], renamed["shared"]) == ("<b>Löwen</b>", False)


def test_search_ignores_case_accents_and_word_order(shared_daemon):
    ada = shared_daemon.add_user("ada")
    dataset = ada.upload(make_excerpt(3000), "first.vcf")
    job = ada.wait(ada.submit(datasets=[dataset["id"]], name="Émile Ωmega", **QUICK))
    ada.call("PATCH", f"/v1/datasets/{dataset['id']}", {"name": "Löwen"})
    expected = {
        "ωMEGA emile": 1,
        "population history": 1,
        "LOWEN": 1,
        "first.vcf": 0,
        "emile wolf": 0,
    }
    expected |= {job["id"]: 1, job["id"][:8]: 0}
    assert {query: ada.get(f"/v1/jobs?q={quote(query)}")["total"] for query in expected} == expected


def test_rename_is_validated_and_applies_to_exports(shared_daemon):
    admin = shared_daemon.admin
    job = admin.wait(admin.submit(datasets=[shared_daemon.dataset["id"]], **QUICK))
    path = f"/v1/jobs/{job['id']}"
    for name in ["", "  ", "\u3000\u00a0\u200b", "狼" * 201]:
        assert "1 to 200 characters" in admin.get_error_detail(422, "PATCH", path, {"name": name})
    assert admin.call("PATCH", path, {"name": f" {'狼' * 200} "}).json["name"] == "狼" * 200
    admin.call("PATCH", path, {"name": 'Löwen / "b"'})
    assert admin.get(f"{path}/result")["spec"]["name"] == 'Löwen / "b"'
    disposition = admin.call("GET", f"{path}/result?format=tsv").headers["Content-Disposition"]
    assert disposition.endswith("filename*=UTF-8''L%C3%B6wen-b.tsv")


def test_a_retried_submission_makes_one_job(shared_daemon):
    request = {"datasets": [shared_daemon.dataset["id"]], "mutation_rate": MUTATION_RATE} | QUICK
    key = {"Idempotency-Key": "tuesday"}
    ids = {
        shared_daemon.admin.call("POST", "/v1/jobs", request, key, 202).json["id"] for _ in range(3)
    }
    assert len(ids) == 1
    assert "different" in shared_daemon.admin.get_error_detail(
        422, "POST", "/v1/jobs", request | {"seed": 7}, key
    )
    other = shared_daemon.add_user("other")
    request["datasets"] = [other.upload(make_excerpt(9000))["id"]]
    assert other.call("POST", "/v1/jobs", request, key, 202).json["id"] not in ids


def test_events_give_each_row_once_and_resume(shared_daemon):
    job = shared_daemon.admin.submit(datasets=[shared_daemon.dataset["id"]], history="gp")
    events = list(shared_daemon.admin.stream_events(job))
    trace = shared_daemon.admin.get_result(job)["trace"]
    rows = [(int(number), data) for kind, number, data in events if kind == "trace"]
    assert rows == list(enumerate(trace, 1))
    assert (events[-1][0], events[-1][2]["state"]) == ("state", "succeeded")
    resumed = shared_daemon.admin.stream_events(job, {"Last-Event-ID": "2"})
    assert [data for kind, _, data in resumed if kind == "trace"] == trace[2:]


def test_a_running_job_is_watched_and_cancelled(serve, small_vcf):
    admin = serve(workers=1, idle_timeout=1).admin
    dataset = admin.upload(small_vcf)
    running, waiting = (admin.submit(datasets=[dataset["id"]], **ENDLESS) for _ in range(2))
    events = admin.stream_events(running)
    seen = set()
    while not seen >= {"state", "trace", "progress", "curve"}:
        seen.add(next(events)[0])
    assert admin.get_job(waiting)["queue_position"] == 1
    assert admin.get(f"/v1/jobs/{running['id']}?wait=1.5")["state"] == "running"
    assert "wait" in admin.get_error_detail(409, "GET", f"/v1/jobs/{running['id']}/result")
    assert "cancel" in admin.get_error_detail(409, "DELETE", f"/v1/datasets/{dataset['id']}")

    for job in [waiting, running]:
        assert admin.call("POST", f"/v1/jobs/{job['id']}/cancel").json["state"] == "cancelled"
    assert list(events)[-1][2]["state"] == "cancelled"
    assert admin.get(f"/v1/jobs/{running['id']}/trace")["trace"]
    assert admin.get_job(waiting)["started_at"] is None


def test_a_quick_fit_overtakes_long_jobs(serve, small_vcf):
    admin = serve(workers=1).admin
    datasets = [admin.upload(small_vcf)["id"]]
    long_jobs = [admin.submit(datasets=datasets, **ENDLESS) for _ in range(2)]
    admin.run(datasets=datasets, **QUICK)
    assert [admin.get_job(job)["state"] for job in long_jobs] == ["running", "queued"]
    for job in reversed(long_jobs):
        admin.call("DELETE", f"/v1/jobs/{job['id']}", expect=204)


def test_the_page_and_the_schemas_are_compiled_in(shared_daemon, root):
    for path in [root / "web/index.html", *(root / "schemas").glob("*.json")]:
        assert (
            shared_daemon.anonymous_client.call("GET", f"/{path.name}", expect=200).body
            == path.read_bytes()
        )
    page = shared_daemon.anonymous_client.call("HEAD", "/", expect=200)
    assert page.headers["Content-Type"].startswith("text/html")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    shared_daemon.anonymous_client.call("GET", "/admin.token", expect=404)


def test_metrics_count(shared_daemon):
    name = 'escapement_http_replies_total{code="200"}'
    assert shared_daemon.get_metric(name) + 1 == shared_daemon.get_metric(name)
    assert shared_daemon.get_metric('escapement_jobs{state="succeeded"}') >= 1
    assert shared_daemon.get_metric("process_resident_memory_bytes") > 1e6
