"""Fixtures for the service. Their daemons check each reply against the OpenAPI document."""

import contextlib
import json
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from daemon import QUICK, Daemon, make_excerpt


@pytest.fixture(scope="session")
def openapi(root):
    return json.loads((root / "schemas/openapi.json").read_text())


@pytest.fixture(scope="session")
def check_reply(openapi, validate):
    def find_operation(method, path):
        for template, operations in openapi["paths"].items():
            pattern = re.sub(r"\{\w+\}", "[^/]+", template) + r"/?(\?.*)?"
            if re.fullmatch(pattern, path) and method.lower() in operations:
                return operations[method.lower()]["responses"], template.replace("/", "~1")
        return None, None

    def check(method, path, reply):
        if reply.status >= 400:
            assert reply.headers["Content-Type"] == "application/problem+json"
            validate(reply.json, "openapi.json#/components/schemas/Problem")
            assert reply.json["status"] == reply.status
            return
        responses, template = find_operation(method, path)
        if responses is None:
            assert not path.startswith("/v1") or method == "HEAD"
            return
        assert str(reply.status) in responses
        if reply.headers["Content-Type"] == "application/json":
            pointer = f"paths/{template}/{method.lower()}/responses/{reply.status}"
            validate(reply.json, f"openapi.json#/{pointer}/content/application~1json/schema")

    return check


@pytest.fixture
def serve(escapement, check_reply, tmp_path):
    """serve(**settings) starts a daemon of the test's own."""
    with contextlib.ExitStack() as stack:

        def start(state=tmp_path / "state", **settings):
            return stack.enter_context(Daemon(escapement, state, check=check_reply, **settings))

        yield start


@pytest.fixture(scope="session")
def small_vcf():
    """About 5 Mb of ten diploids."""
    return make_excerpt(10_000)


@pytest.fixture(scope="module")
def shared_daemon(escapement, check_reply, small_vcf, tmp_path_factory):
    """A daemon for a whole module, with the administrator's `dataset` and finished `job`."""
    with Daemon(
        escapement, tmp_path_factory.mktemp("shared_daemon") / "state", check=check_reply
    ) as daemon:
        daemon.dataset = daemon.admin.upload(small_vcf, "small.vcf")
        daemon.job = daemon.admin.wait(
            daemon.admin.submit(datasets=[daemon.dataset["id"]], **QUICK)
        )
        assert daemon.job["state"] == "succeeded", daemon.job
        yield daemon


@pytest.fixture
def small_disk(tmp_path):
    """small_disk(megabytes) gives the arguments of serve() for a state directory of that size."""

    def make_arguments(megabytes):
        directory = tmp_path / "disk"
        directory.mkdir()
        mount = f'mount -t tmpfs -o size={megabytes}M none "$0" && exec "$@"'
        launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, directory]
        if subprocess.run([*launcher, "true"], capture_output=True, check=False).returncode != 0:
            pytest.skip("needs a mount namespace")
        return {"state": directory, "launcher": launcher}

    return make_arguments


@pytest.fixture
def tls_files(tmp_path):
    """A self-signed `certificate` for 127.0.0.1, and its `key`."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    return SimpleNamespace(certificate=certificate, key=key)
