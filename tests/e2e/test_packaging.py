"""What is installed, and what is written from the table of options."""

import json
import re
import shutil
import subprocess
import sys

import jsonschema
import pytest
from daemon import Daemon


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(escapement, root):
    build = escapement.path.parents[2]
    output("ninja", "-C", build, "packaging/escapement.1")
    output("meson", "install", "-C", build, "--no-rebuild", "--destdir", root)
    return lambda name: next(root.glob(f"**/{name}"))


@pytest.fixture(scope="module")
def installed(escapement, tmp_path_factory):
    """Finds an installed file by the end of its path."""
    return install(escapement, tmp_path_factory.mktemp("installed"))


def test_the_schema_and_the_reference_follow_the_table(escapement, root):
    schema = root / "schemas/job.json"
    assert schema.read_text() == escapement.run("schema").stdout, "run `./run docs`"
    reference = output(sys.executable, root / "packaging/reference.py", "markdown", schema)
    assert (root / "docs/options.md").read_text() == reference, "run `./run docs`"


def test_every_schema_is_well_formed(root):
    for path in (root / "schemas").glob("*.json"):
        jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text()))


def test_the_man_page_has_every_command_and_option(escapement, installed):
    page = installed("man1/escapement.1").read_text().replace("\\-", "-")
    for command in re.findall(r"^  (\w+) ", escapement.run("--help").stdout, re.M):
        assert re.search(rf"^\.BI? {command}\b", page, re.M), command
    options = escapement.run("genealogy", "--help").stdout.partition("This command")[0]
    for flag in re.findall(r"^  (--\S+)", options, re.M):
        assert flag in page


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_the_unit_is_valid_and_hardened(installed, tmp_path):
    unit = tmp_path / "escapement.service"
    text = installed("system/escapement.service").read_text()
    unit.write_text(re.sub(r"ExecStart=\S+", f"ExecStart={installed('bin/escapement')}", text))
    output("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", unit)
    output("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


def test_the_sample_settings_are_complete_and_start_the_service(escapement, installed, tmp_path):
    sample = installed("etc/escapement/escapement.conf")
    flags = re.findall(r"^  --([\w-]+)", escapement.run("serve", "--help").stdout, re.M)
    keys = re.findall(r"^#?(\w+) =", sample.read_text(), re.M)
    assert {flag.replace("-", "_") for flag in flags} - {"config", "help"} == set(keys)
    with Daemon(installed("bin/escapement"), tmp_path / "state", config=sample) as daemon:
        assert "<title>" in daemon.anonymous_client.call("GET", "/", expect=200).text


def test_installing_again_keeps_the_settings(escapement, tmp_path):
    settings = install(escapement, tmp_path)("etc/escapement/escapement.conf")
    settings.write_text("workers = 1\n")
    install(escapement, tmp_path)
    assert settings.read_text() == "workers = 1\n"
