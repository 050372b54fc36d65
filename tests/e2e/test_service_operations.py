"""What an administrator relies on: settings, TLS, systemd's notifications, backups and upgrades."""

import os
import shutil
import socket
import sqlite3
import ssl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from daemon import QUICK, Client, make_excerpt

pytest_plugins = ["daemon_fixtures"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_configuration_file_which_flags_override(serve, escapement, tmp_path, line_end):
    config = tmp_path / "escapement.conf"
    lines = ["\ufeff# Ours", f"state = {tmp_path}/state", "  workers=3 ; few", "max_upload = 2 GB"]
    config.write_text(line_end.join([*lines, "max_queued_jobs = 5"]))
    daemon = serve(config=config, max_queued_jobs=7)
    limits = daemon.anonymous_client.get("/session")["limits"]
    assert (limits["upload_bytes"], limits["queued_jobs"]) == (2 << 30, 7)
    assert daemon.get_metric("escapement_workers") == 3
    assert "admin" in escapement.run("users", "list", "--config", config).stdout

    config.write_text("workers = 2", encoding="utf-16")
    assert "UTF-8" in escapement.refusal("serve", "--config", config)
    config.write_text(f"workers = 2{line_end}max_uplaod = 1G{line_end}")
    assert 'line 2: there is no setting "max_uplaod"' in escapement.refusal(
        "serve", "--config", config
    )


def test_every_setting_is_in_the_manual(escapement, root):
    manual = (root / "docs/administration.md").read_text()
    flags = [word for word in escapement.run("serve", "--help").stdout.split() if word[:2] == "--"]
    keys = {flag[2:].replace("-", "_") for flag in flags} - {"config", "help"}
    assert len(keys) > 15 and [key for key in keys if f"| `{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--listen", "0.0.0.0:0"], "needs TLS"),
        (["--listen", "8470"], "127.0.0.1:8470"),
        (["--listen", "127.0.0.1:99999"], "127.0.0.1:8470"),
        (["--tls-key", "key.pem"], "together"),
        (["--listen", "127.0.0.1:0", "--executor", "pbs"], "pool or slurm"),
        (["--listen", "127.0.0.1:0", "--executor", "slurm"], "slurm_directory"),
        (["--wrokers", "2"], "--wrokers"),
    ],
)
def test_bad_settings_are_refused(escapement, tmp_path, flags, expected):
    assert expected in escapement.refusal("serve", "--state", tmp_path, *flags)


def test_tls(serve, escapement, small_vcf, tls_files, tmp_path):
    certificate, key = tls_files.certificate, tls_files.key
    swapped = ["--tls-certificate", key, "--tls-key", certificate, "--listen", "127.0.0.1:0"]
    assert "matching pair" in escapement.refusal("serve", "--state", tmp_path / "other", *swapped)

    context = ssl.create_default_context(cafile=certificate)
    daemon = serve(tls=context, tls_certificate=certificate, tls_key=key)
    daemon.admin.run(datasets=[daemon.admin.upload(small_vcf)["id"]], **QUICK)
    assert daemon.create_link().startswith("https://127.0.0.1:")
    reply = daemon.anonymous_client.call("POST", "/session", {"token": daemon.token})
    assert "; Secure" in reply.headers["Set-Cookie"]


def test_behind_a_proxy(serve):
    public = "https://genomes.example.org"
    daemon = serve(behind_proxy=True, public_url=public)
    assert daemon.create_link().startswith(f"{public}/#/login/")
    for headers in [{"Origin": public}, {"Origin": public, "Host": "genomes.example.org"}]:
        reply = daemon.anonymous_client.call(
            "POST", "/session", {"token": daemon.token}, headers, 200
        )
        assert "; Secure" in reply.headers["Set-Cookie"]
    daemon.admin.call("GET", "/v1/jobs", None, {"Host": "other.example.org"}, expect=403)


def test_systemd_is_notified_of_readiness_and_stopping(serve, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifications:
        notifications.bind(str(tmp_path / "notify"))
        notifications.settimeout(60)
        daemon = serve(env=os.environ | {"NOTIFY_SOCKET": str(tmp_path / "notify")})
        assert notifications.recv(100) == b"READY=1"
        daemon.stop()
        assert notifications.recv(100) == b"STOPPING=1"


def test_a_backup_taken_under_load_restores(serve, escapement, small_vcf, tmp_path):
    daemon = serve()
    ada = daemon.add_user("ada")
    dataset = ada.upload(small_vcf)
    job = ada.submit(kind="tmrca", datasets=[dataset["id"]], **QUICK)
    result, table = ada.get_result(job), ada.call("GET", f"/v1/jobs/{job['id']}/table").body

    backup = tmp_path / "backups/monday"
    with ThreadPoolExecutor() as pool:
        done = pool.submit(escapement.run, "backup", backup, "--state", daemon.state)
        while not done.done():
            ada.call("DELETE", f"/v1/datasets/{ada.upload(make_excerpt(3000))['id']}", expect=204)
        done.result()
    assert "not empty" in escapement.refusal("backup", backup, "--state", daemon.state)
    daemon.stop()
    shutil.rmtree(daemon.state)

    restored = serve(state=backup)
    ada = Client(restored, ada.token)
    assert ada.get_result(job) == result
    assert ada.call("GET", f"/v1/jobs/{job['id']}/table").body == table
    assert len(restored.list_files("datasets")) == ada.get("/v1/datasets")["total"]
    assert ada.run(datasets=[dataset["id"]], **QUICK)["history"] == result["history"]
    assert restored.admin.get("/v1/users/ada")["jobs"] == 2


def test_the_state_of_version_1_opens(serve, tmp_path):
    """The fixture is never regenerated: every later release must open what version 1 wrote."""
    state = shutil.copytree(Path(__file__).parent / "state-v1", tmp_path / "state")
    database = sqlite3.connect(state / "escapement.db")
    database.executescript((state / "escapement.sql").read_text())
    assert database.execute("PRAGMA user_version").fetchone() == (1,)
    database.close()
    (state / "admin.token").write_text("version-1")

    admin = serve(state=state).admin
    queued, finished = admin.get("/v1/jobs")["items"]
    stored, repeated = admin.get_result(finished), admin.get_result(queued)
    assert stored["data"]["samples"] == repeated["data"]["samples"]
    assert stored["trace"] and all(size > 0 for size in stored["history"]["median"])
    rows = admin.call("GET", f"/v1/jobs/{finished['id']}/table", expect=200).text.splitlines()
    assert len(rows) == 1 + stored["tmrca"]["table"]["rows"]
