"""The Slurm executor, against a real one-node cluster that these tests start on loopback."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from daemon import ENDLESS, QUICK, find_free_ports, wait_until

pytest_plugins = ["daemon_fixtures"]
pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, ["munged", "slurmctld", "slurmd", "sbatch"])),
    reason="needs root, and Debian's munge, slurmctld, slurmd and slurm-client",
)

SETTINGS = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={directory}/munge.socket
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=80 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


class Cluster:
    def __init__(self, directory):
        self.env = os.environ | {"SLURM_CONF": f"{directory}/slurm.conf"}

    def run(self, *command):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        return done.stdout.split()

    def list_ids(self, job):
        """Slurm's ids for the attempts at a job that have not ended."""
        return self.run("squeue", "-h", "-o", "%i", "--name", f"escapement-{job['id']}")

    @contextlib.contextmanager
    def run_daemon(self, *command):
        process = subprocess.Popen(command, env=self.env, stderr=subprocess.DEVNULL)
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


@pytest.fixture(scope="module")
def cluster():
    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        directory.chmod(0o755)  # as munged demands of its socket's directory
        (directory / "slurm.conf").write_text(
            SETTINGS.format(directory=directory, ports=find_free_ports(2))
        )
        (directory / "munge.key-file").touch(0o600)
        (directory / "munge.key-file").write_bytes(os.urandom(128))
        cluster = Cluster(directory)
        files = ["socket", "key-file", "pid-file", "seed-file"]
        munged = ["munged", "-F", *(f"--{name}={directory}/munge.{name}" for name in files)]
        stack.enter_context(cluster.run_daemon(*munged))
        wait_until((directory / "munge.socket").exists, 30)
        cluster.controller = stack.enter_context(cluster.run_daemon("slurmctld", "-D"))
        stack.enter_context(cluster.run_daemon("slurmd", "-D", "-N", "localhost"))
        wait_until(lambda: cluster.run("sinfo", "-h", "-o", "%t") == ["idle"], 60)
        yield cluster
        cluster.run("scancel", "--me")
        wait_until(lambda: not cluster.run("squeue", "-h"), 60)


@pytest.fixture
def shared_directory(tmp_path):
    return tmp_path / "shared with; 100% of nodes"


@pytest.fixture
def serve_slurm(serve, cluster, shared_directory):
    def start(variables=None, **settings):
        env = cluster.env | (variables or {})
        return serve(executor="slurm", slurm_directory=shared_directory, env=env, **settings)

    return start


@pytest.fixture
def wrap_commands(tmp_path):
    """For what one cluster with no accounting database cannot do. wrap_commands(name=code) gives a
    PATH on which each command runs the shell code, and then the real program."""

    def make_variables(**scripts):
        directory = tmp_path / "bin"
        directory.mkdir()
        for name, code in scripts.items():
            (directory / name).write_text(f'#!/bin/bash\n{code}\nexec {shutil.which(name)} "$@"\n')
            (directory / name).chmod(0o755)
        return {"PATH": f"{directory}:{os.environ['PATH']}"}

    return make_variables


def submit_quick_job(client, data):
    return client.submit(datasets=[client.upload(data)["id"]], **QUICK)


def start_endless_job(daemon, data):
    job = daemon.admin.submit(datasets=[daemon.admin.upload(data)["id"]], **ENDLESS)
    wait_for_trace(daemon, job)
    return job


def wait_for_trace(daemon, job):
    return wait_until(lambda: daemon.admin.get(f"/v1/jobs/{job['id']}/trace")["trace"])


def test_results_equal_the_pools(serve, serve_slurm, shared_directory, small_vcf, tmp_path):
    def run_jobs(admin):
        datasets = [admin.upload(small_vcf)["id"]]
        mask = [admin.upload(b"chr1\t0\t100000\n")["id"]]
        fit = admin.submit(datasets=datasets, exclude_mask=mask)
        result = admin.get_result(fit)
        decoding = admin.submit(kind="tmrca", datasets=datasets, fit=fit["id"], stride=10_000)
        admin.get_result(decoding)
        table = admin.call("GET", f"/v1/jobs/{decoding['id']}/table", expect=200).body
        graph = admin.submit(kind="arg", datasets=datasets, fit=fit["id"], region="chr1:1-200000")
        trees = admin.call("GET", f"/v1/jobs/{graph['id']}/trees?draw=3&wait=60", expect=200).body
        return result | {"spec": None}, table, trees

    on_slurm = run_jobs(serve_slurm(slurm_options="--cpus-per-task=2  --time 10").admin)
    assert on_slurm == run_jobs(serve(state=tmp_path / "pool").admin)
    wait_until(lambda: not any(shared_directory.iterdir()))


def test_a_job_outlives_the_daemon_and_is_cancelled_by_the_next(
    serve_slurm, cluster, shared_directory, small_vcf
):
    daemon = serve_slurm()
    job = start_endless_job(daemon, small_vcf)
    first_row, ids = wait_for_trace(daemon, job)[0], cluster.list_ids(job)
    for stop_daemon in [daemon.kill, daemon.stop, daemon.kill]:
        stop_daemon()
        daemon.start()
        assert wait_for_trace(daemon, job)[0] == first_row
    assert len(ids) == 1 and cluster.list_ids(job) == ids
    daemon.admin.call("POST", f"/v1/jobs/{job['id']}/cancel", expect=200)
    wait_until(lambda: not cluster.list_ids(job) and not any(shared_directory.iterdir()))


def test_a_job_that_ends_while_the_daemon_is_down_is_collected(serve_slurm, cluster, small_vcf):
    daemon = serve_slurm(slurm_options="--hold")
    job = submit_quick_job(daemon.admin, small_vcf)
    (number,) = wait_until(lambda: cluster.list_ids(job))
    assert daemon.admin.get_job(job)["progress"]["stage"] == "waiting for Slurm"
    daemon.kill()
    cluster.run("scontrol", "release", number)
    wait_until(lambda: not cluster.list_ids(job))
    assert daemon.start().admin.get_result(job)["trace"]


def test_a_lost_job_is_retried_and_then_fails_clearly(serve_slurm, cluster, small_vcf):
    daemon = serve_slurm(slurm_retries=1)
    job = start_endless_job(daemon, small_vcf)
    first = cluster.list_ids(job)
    cluster.run("scontrol", "update", "NodeName=localhost", "State=DOWN", "Reason=test")
    cluster.run("scontrol", "update", "NodeName=localhost", "State=RESUME")
    second = wait_until(lambda: set(cluster.list_ids(job)) - set(first))
    cluster.run("scancel", *second)
    assert "2 attempts" in daemon.admin.wait(job)["error"]["detail"]


def test_a_refused_submission_gives_slurms_reason(serve_slurm, small_vcf):
    admin = serve_slurm(slurm_options="--partition=nonesuch", slurm_retries=0).admin
    job = submit_quick_job(admin, small_vcf)
    assert "invalid partition" in admin.wait(job)["error"]["detail"].lower()


def test_a_submit_limit_is_retried_with_backoff(serve_slurm, wrap_commands, small_vcf, tmp_path):
    times = tmp_path / "times"
    reject_twice = f"""[[ $* == *spec.json* ]] && date +%s.%N >>{times} &&
        (($(wc -l <{times}) < 3)) && {{
        echo "sbatch: error: QOSMaxSubmitJobPerUserLimit
        sbatch: error: Batch job submission failed: Job violates accounting/QOS policy" >&2
        exit 1; }}"""
    admin = serve_slurm(wrap_commands(sbatch=reject_twice), slurm_retries=0).admin
    job = submit_quick_job(admin, small_vcf)
    wait_until(lambda: "submit limit" in admin.get_job(job)["progress"]["stage"])
    assert admin.wait(job)["state"] == "succeeded"
    first, second, third = map(float, times.read_text().split())
    assert second - first >= 2 and third - second >= 4


def test_an_unreachable_controller_is_reported_and_then_fails_the_job(
    serve_slurm, cluster, shared_directory, small_vcf
):
    daemon = serve_slurm(slurm_options="--hold", slurm_timeout=4)
    job = submit_quick_job(daemon.admin, small_vcf)
    wait_until(lambda: "submitted to Slurm" in daemon.log)
    cluster.controller.send_signal(signal.SIGSTOP)
    try:
        detail = daemon.admin.wait(job)["error"]["detail"]
        daemon.stop()
    finally:
        cluster.controller.send_signal(signal.SIGCONT)
    assert "slurm_timeout" in detail and "squeue" in detail
    daemon.start()
    assert not cluster.list_ids(job) and not any(shared_directory.iterdir())


def test_a_job_survives_a_failing_squeue(serve_slurm, wrap_commands, cluster, small_vcf, tmp_path):
    outage = tmp_path / "outage"
    outage.touch()
    variables = wrap_commands(squeue=f"[[ -e {outage} ]] && exit 1")
    admin = serve_slurm(variables, slurm_options="--hold").admin
    job = submit_quick_job(admin, small_vcf)
    wait_until(lambda: "does not answer" in admin.get_job(job)["progress"]["stage"])
    outage.unlink()
    wait_until(lambda: admin.get_job(job)["progress"]["stage"] == "waiting for Slurm")
    (slurm_id,) = cluster.list_ids(job)
    cluster.run("scontrol", "release", slurm_id)
    assert admin.wait(job)["state"] == "succeeded"


def test_the_environment_and_resource_options_do_not_interfere(serve_slurm, cluster, small_vcf):
    variables = {
        "SQUEUE_STATES": "FAILED",
        "SQUEUE_FORMAT": "%i",
        "SBATCH_ARRAY_INX": "1-2",
        "SCANCEL_STATE": "PENDING",
    }
    daemon = serve_slurm(
        variables, slurm_options="--cpus-per-task=72 --mem-per-cpu=50M", slurm_retries=0
    )
    assert "warning" not in daemon.log or "busy" in daemon.log
    job = start_endless_job(daemon, small_vcf)
    assert cluster.run("squeue", "-h", "-o", "%C %K", "--name", f"escapement-{job['id']}") == [
        "72",
        "N/A",
    ]
    events = daemon.admin.stream_events(job)
    next(events)
    daemon.admin.call("POST", f"/v1/jobs/{job['id']}/cancel", expect=200)
    assert [*events][-1][2]["state"] == "cancelled"
    wait_until(lambda: not cluster.list_ids(job))


def test_another_cluster_is_named_in_every_command(serve_slurm, wrap_commands, cluster, small_vcf):
    require_cluster = """[[ $* == *"--clusters remote"* ]] || exit 0
        for word; do shift
        [[ $word == --clusters || $word == remote ]] || set -- "$@" "$word"; done"""
    variables = wrap_commands(
        sbatch=require_cluster,
        scancel=require_cluster,
        squeue=f"{require_cluster}; echo CLUSTER: remote",
    )
    daemon = serve_slurm(variables, slurm_options="--clusters remote", slurm_retries=0)
    job = start_endless_job(daemon, small_vcf)
    daemon.admin.call("POST", f"/v1/jobs/{job['id']}/cancel", expect=200)
    wait_until(lambda: not cluster.list_ids(job))
    job = start_endless_job(daemon, small_vcf)
    cluster.run("scancel", *cluster.list_ids(job))
    assert "1 attempts" in daemon.admin.wait(job)["error"]["detail"]


def test_revoking_ends_the_stream_and_the_time_limit_ends_the_job(serve_slurm, cluster, small_vcf):
    daemon = serve_slurm(slurm_options="--hold", max_job_seconds=2)
    ada = daemon.add_user("ada")
    job = ada.submit(datasets=[ada.upload(small_vcf)["id"]], **ENDLESS)
    events = ada.stream_events(job)
    next(events)
    daemon.admin.call("DELETE", "/v1/users/ada/tokens", expect=204)
    assert all(data["finished_at"] is None for kind, _, data in events if kind == "state")
    assert daemon.admin.get(f"/v1/jobs/{job['id']}?wait=3")["state"] == "running"  # still held
    cluster.run("scontrol", "release", *cluster.list_ids(job))
    assert "max_job_seconds" in daemon.admin.wait(job)["error"]["detail"]


def test_the_directory_and_the_uid_are_checked_at_start_up(
    escapement, wrap_commands, cluster, shared_directory, tmp_path
):
    command = [
        "serve",
        "--state",
        tmp_path / "state",
        "--listen",
        "127.0.0.1:0",
        "--executor",
        "slurm",
    ]
    (tmp_path / "file").touch()
    message = escapement.refusal(
        *command, "--slurm-directory", tmp_path / "file/jobs", env=cluster.env
    )
    assert "ReadWritePaths" in message and "ProtectHome" in message
    env = cluster.env | wrap_commands(id="echo mallory; exit")  # jobs inherit the PATH
    wait_until(lambda: not cluster.run("squeue", "-h"))
    assert "mallory" in escapement.refusal(*command, "--slurm-directory", shared_directory, env=env)
