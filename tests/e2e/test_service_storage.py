"""Stored data survive a damaged database, and corruption is reported instead of served."""

import contextlib
import json
import random
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from daemon import MUTATION_RATE, QUICK, Client, Daemon, make_excerpt, wait_until
from record_state import read_job_outputs

pytest_plugins = ["daemon_fixtures"]

RELEASED_STATES = sorted((Path(__file__).parent / "released-states").glob("*.tar.gz"))


def read_files(directory, pattern="**/*"):
    paths = [path for path in directory.glob(pattern) if path.is_file()]
    return {path.relative_to(directory): path.read_bytes() for path in paths}


def read_stored_files(directory):
    return read_files(directory, "datasets/*") | read_files(directory, "tables/*")


def flip_bit(path, bit_index):
    content = bytearray(path.read_bytes())
    content[bit_index // 8] ^= 1 << bit_index % 8
    path.write_bytes(content)


def execute_sql(state, statement, *values):
    with contextlib.closing(sqlite3.connect(state / "escapement.db")) as database, database:
        return database.execute(statement, values).fetchall()


def add_job_with_table(client, data):
    dataset = client.upload(data, "cohort.vcf")
    return client.wait(
        client.submit(kind="tmrca", datasets=[dataset["id"]], stride=10_000, **QUICK)
    )


def reject_start(escapement, state):
    return escapement.refusal("serve", "--state", state, "--listen", "127.0.0.1:0")


@pytest.fixture(scope="module")
def template_state(escapement, small_vcf, tmp_path_factory):
    with Daemon(escapement, tmp_path_factory.mktemp("template") / "state") as daemon:
        add_job_with_table(daemon.admin, small_vcf)
    return daemon.state


@pytest.fixture
def state(template_state, tmp_path):
    """A stopped service's directory, with one dataset and one job that has a table."""
    return shutil.copytree(template_state, tmp_path / "state")


@pytest.fixture(params=RELEASED_STATES, ids=lambda path: path.name)
def released_state(request, tmp_path):
    """The directory, and what record_state.py recorded. The archives are never regenerated."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path)
    return tmp_path / "state", json.loads((tmp_path / "state/expected.json").read_text())


DATABASE_DAMAGE = {
    "deleted": lambda content: None,
    "empty": lambda content: b"",
    "one byte": lambda content: content[:1],
    "three pages": lambda content: content[: 3 * 4096],
    "zeroed header": lambda content: bytes(100) + content[100:],
    "zeroed page": lambda content: content[:4096] + bytes(4096) + content[8192:],
}


@pytest.mark.parametrize("damage", DATABASE_DAMAGE)
def test_a_damaged_database_is_rejected_and_no_file_is_lost(escapement, state, damage):
    path, expected = state / "escapement.db", read_stored_files(state)
    content = DATABASE_DAMAGE[damage](path.read_bytes())
    path.unlink()
    if content is not None:
        path.write_bytes(content)
    for _ in range(2):  # the first attempt must not make the second succeed
        assert "restore the database" in reject_start(escapement, state)
    assert read_stored_files(state) == expected


def test_a_released_database_without_its_log_is_rejected(escapement, released_state):
    state, _ = released_state
    expected = read_stored_files(state)
    (state / "escapement.db-wal").unlink()
    assert "restore the database" in reject_start(escapement, state)
    assert read_stored_files(state) == expected


def test_rows_reach_the_database_file_without_a_clean_stop(serve, small_vcf, tmp_path):
    daemon = serve()
    job = add_job_with_table(daemon.admin, small_vcf)
    expected = read_job_outputs(daemon.admin, job)

    def is_checkpointed():
        shutil.copy(daemon.state / "escapement.db", tmp_path)
        with contextlib.suppress(sqlite3.DatabaseError):
            query = "SELECT * FROM pragma_integrity_check, (SELECT count(*) FROM results)"
            return execute_sql(tmp_path, query) == [("ok", 1)]

    wait_until(is_checkpointed)
    daemon.kill()
    (daemon.state / "escapement.db-wal").unlink()
    assert read_job_outputs(daemon.start().admin, job) == expected


def test_files_without_rows_are_quarantined_and_return_with_their_rows(serve, state):
    database, expected = state / "escapement.db", read_stored_files(state)
    complete_database = database.read_bytes()
    execute_sql(state, "DELETE FROM datasets")
    execute_sql(state, "UPDATE jobs SET has_table = 0")
    daemon = serve()
    daemon.stop()
    assert "moved 2 files" in daemon.log
    assert read_stored_files(state) == {} and read_stored_files(state / "quarantine") == expected
    database.write_bytes(complete_database)
    (job,) = daemon.start().admin.get("/v1/jobs")["items"]
    assert read_job_outputs(daemon.admin, job) and read_stored_files(state) == expected


def test_an_interrupted_backup_is_rejected(escapement, state, tmp_path):
    backup = tmp_path / "backup"
    escapement.run("backup", backup, "--state", state)
    (backup / "escapement.db").rename(backup / "unfinished.db")
    assert "interrupted backup" in reject_start(escapement, backup)
    shutil.rmtree(backup / "datasets")
    shutil.rmtree(backup / "tables")
    assert "interrupted backup" in reject_start(escapement, backup)


def test_a_backup_names_a_missing_file_and_copies_the_rest(serve, escapement, state, tmp_path):
    (dataset,) = (state / "datasets").iterdir()
    dataset.unlink()
    report = escapement.run("backup", tmp_path / "backup", "--state", state, status=1).stderr
    assert dataset.name in report and "cohort.vcf" in report
    assert read_stored_files(tmp_path / "backup") == read_stored_files(state)
    daemon = serve(state=tmp_path / "backup")
    assert "1 stored files are missing" in daemon.log
    assert "table_sha256" in read_job_outputs(
        daemon.admin, daemon.admin.get("/v1/jobs")["items"][0]
    )


def test_any_flipped_bit_in_a_table_is_reported(serve, escapement, state):
    admin, (path,) = serve().admin, (state / "tables").iterdir()
    bit_count = 8 * path.stat().st_size
    for bit_index in [*range(0, 1024, 17), *random.Random(1).sample(range(bit_count), 20)]:
        flip_bit(path, bit_index)
        assert "damaged" in admin.get_error_detail(500, "GET", f"/v1/jobs/{path.name}/table")
        flip_bit(path, bit_index)
    flip_bit(path, bit_count - 1)
    assert f"tables/{path.name}" in escapement.run("verify", "--state", state, status=1).stdout
    admin.call("DELETE", f"/v1/jobs/{path.name}", expect=204)
    escapement.run("verify", "--state", state)


def test_tree_sequences_are_backed_up_verified_and_deleted(serve, escapement, state, tmp_path):
    admin = serve().admin
    datasets = [admin.get("/v1/datasets")["items"][0]["id"]]
    job = admin.submit(kind="arg", datasets=datasets, region="chr1:1-50000", history="gp")
    path, backup = f"/v1/jobs/{job['id']}", tmp_path / "backup"
    expected = admin.call("GET", f"{path}/trees?wait=300", expect=200).body
    escapement.run("backup", backup, "--state", state)
    assert serve(state=backup).admin.call("GET", f"{path}/trees", expect=200).body == expected
    stored = state / "tables" / job["id"]
    flip_bit(stored, 4 * stored.stat().st_size)
    assert "damaged" in admin.get_error_detail(500, "GET", f"{path}/trees")
    assert job["id"] in escapement.run("verify", "--state", state, status=1).stdout
    admin.call("DELETE", path, expect=204)
    assert not stored.exists()


def assert_corrupted_dataset_is_rejected(escapement, client, state, dataset):
    path = max((state / "datasets").iterdir(), key=lambda path: path.stat().st_size)
    flip_bit(path, 8 * (path.stat().st_size - 1000))
    request = {"datasets": [dataset["id"]], "mutation_rate": MUTATION_RATE}
    detail = client.get_error_detail(422, "POST", "/v1/jobs", request)
    assert "cohort.vcf" in detail and "damaged" in detail
    assert "cohort.vcf" in escapement.run("verify", "--state", state, status=1).stdout


def test_a_flipped_bit_in_a_dataset_is_reported_and_uploading_repairs_it(
    serve, escapement, state, small_vcf
):
    admin = serve().admin
    (dataset,) = admin.get("/v1/datasets")["items"]
    assert_corrupted_dataset_is_rejected(escapement, admin, state, dataset)
    admin.upload(small_vcf)
    escapement.run("verify", "--state", state)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE posterior SET median = median * 1.0000001 WHERE number = 5",
        "UPDATE results SET document = replace(document, '\"s0\"', '\"s1\"')",
        "UPDATE results SET document = substr(document, 2)",
    ],
)
def test_a_corrupted_result_is_reported(serve, escapement, state, statement):
    execute_sql(state, statement)
    assert "result is damaged" in escapement.run("verify", "--state", state, status=1).stdout
    admin = serve().admin
    path = f"/v1/jobs/{admin.get('/v1/jobs')['items'][0]['id']}"
    assert "damaged" in admin.get_error_detail(500, "GET", f"{path}/result")
    admin.call("DELETE", path, expect=204)


def assert_verify_changes_nothing(escapement, state, expected_summary):
    before = read_files(state)
    assert expected_summary in escapement.run("verify", "--state", state).stdout
    assert read_files(state) == before


def test_verify_changes_nothing(escapement, state):
    (state / "tables/stray").write_text("rows")
    assert_verify_changes_nothing(escapement, state, "2 files and 1 results checked: 0 problems")
    execute_sql(state, "SELECT count(*) FROM jobs")  # closing removes the log and its index
    assert_verify_changes_nothing(escapement, state, "tables/stray")


def test_a_released_state_opens_whole(serve, escapement, released_state):
    state, expected = released_state
    stored_files = read_stored_files(state)
    assert_verify_changes_nothing(escapement, state, "6 files and 4 results checked: 0 problems")
    ada = Client(serve(workers=1), expected["token"])
    for name, state_name in [("running", "running"), ("queued", "queued")]:
        wait_until(lambda: ada.get_job({"id": expected[name]})["state"] == state_name)  # noqa: B023
    for name in ["queued", "running"]:
        ada.call("DELETE", f"/v1/jobs/{expected[name]}", expect=204)
    for dataset in expected["datasets"]:
        assert ada.get(f"/v1/datasets/{dataset['id']}").items() >= dataset.items()
    for job_id, outputs in expected["outputs"].items():
        assert read_job_outputs(ada, {"id": job_id}) == outputs
    assert read_stored_files(state) == stored_files
    escapement.run("verify", "--state", state)

    fit_id, table_id, *_ = expected["outputs"]
    genotypes = expected["datasets"][-1]
    ada.run(kind="tmrca", datasets=[genotypes["id"]], fit=fit_id, samples=["s0"], stride=100_000)
    flip_bit(state / "tables" / table_id, 8 * (state / "tables" / table_id).stat().st_size - 1)
    assert "damaged" in ada.get_error_detail(500, "GET", f"/v1/jobs/{table_id}/table")
    assert_corrupted_dataset_is_rejected(escapement, ada, state, genotypes)


def fill_disk(path):
    with path.open("ab", buffering=0) as file, pytest.raises(OSError, match="No space"):
        while True:
            file.write(bytes(1 << 16))


def test_deleting_works_on_a_full_disk(serve, small_disk, small_vcf):
    daemon = serve(**small_disk(48))
    admin = daemon.admin
    datasets = [admin.upload(make_excerpt(4000 + i)) for i in range(3)]
    jobs = [admin.wait(admin.submit(datasets=[datasets[0]["id"]], **QUICK)) for _ in range(4)]
    # Makes the first job's result and trace each several times the log's reserve.
    grow_job = """
        UPDATE results SET document = printf('%.*c', 6000000, ' ') || '["PatientZero"]'
        WHERE job = 1;
        WITH RECURSIVE step(n) AS (VALUES (1000) UNION ALL SELECT n + 1 FROM step WHERE n < 60000)
        INSERT INTO trace SELECT 1, n, 'fit', n, 0, printf('{%.*c}', 60, ' ') FROM step"""
    in_namespace = [
        "nsenter",
        f"--target={daemon.process.pid}",
        "--mount",
        "--user",
        "--preserve-credentials",
    ]
    script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])"
    subprocess.run(
        [*in_namespace, sys.executable, "-c", script, daemon.state / "escapement.db", grow_job],
        check=True,
    )
    admin.call("DELETE", f"/v1/jobs/{jobs.pop()['id']}", expect=204)  # shrinks the log again

    paths = [f"/v1/jobs/{job['id']}" for job in jobs] + [
        f"/v1/datasets/{d['id']}" for d in datasets
    ]
    for path in paths:
        fill_disk(daemon.visible_state / "filler")
        admin.get_error_detail(507, "POST", "/v1/datasets", small_vcf)
        admin.call("DELETE", path, expect=204)
    assert admin.get("/v1/jobs")["total"] == 0 and daemon.list_files("datasets") == []
    for path, content in read_files(daemon.visible_state).items():
        assert content.count(b"PatientZero") == 0, path
