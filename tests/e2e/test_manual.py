"""The manual's commands work as they are written, and its links lead somewhere."""

import json
import os
import re
import subprocess
from urllib.parse import urlsplit

import pytest
from daemon import Daemon


@pytest.fixture
def checkout(root, escapement, tmp_path):
    """Stands for a checkout in which `./run build` has been run."""
    (tmp_path / "docs").symlink_to(root / "docs")
    (tmp_path / "build/src/cli").mkdir(parents=True)
    (tmp_path / "build/src/cli/escapement").symlink_to(escapement.path)
    return tmp_path


def commands(page):
    """Its `sh` blocks, without those that build, install or test: that is how we came here."""
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    setup = re.compile(r"^(\./run|sudo|git|meson) ", re.M)
    return "".join(block for block in blocks if not setup.search(block))


def shell(script, checkout):
    path = f"{checkout}/build/src/cli:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=checkout,
        env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_tutorial(root, checkout, validate):
    shown = shell(commands(root / "docs/tutorial.md"), checkout)
    assert float(re.search(r'"fell": ([\d.]+)', shown)[1]) > 0.99
    for name in ("study", "result", "tmrca", "genealogy"):
        validate(json.loads((checkout / f"tutorial/{name}.json").read_text()), "result.json")
    assert "Years ago" in (checkout / "tutorial/figure.svg").read_text()


def test_the_readme(root, checkout, escapement):
    (checkout / ".cache").mkdir()
    with Daemon(escapement, checkout / ".cache/demo") as daemon:
        script, calls = re.subn(
            r"(127\.0\.0\.1|localhost):8470",
            urlsplit(daemon.url).netloc,
            commands(root / "README.md"),
        )
        assert calls > 0
        assert '"detail"' not in shell(script, checkout)
        assert '"succeeded"' in json.dumps(daemon.admin.get("/v1/jobs"))


def test_the_demo_prints_the_curve_and_a_link_then_stops_cleanly(root, escapement, tmp_path):
    command = [root / "docs/example/demo.sh", escapement.path, "127.0.0.1:0"]
    env = os.environ | {"ESCAPEMENT_DEMO_STATE": str(tmp_path / "state")}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as demo:
        shown = ""
        while "Ctrl-C" not in shown and (line := demo.stdout.readline()):
            shown += line
        demo.terminate()
    assert demo.returncode == 0
    assert re.search(r"generations ago.*Dashboard: http://127\.0\.0\.1:\d+/\S+", shown, re.S)
    assert not (tmp_path / "state/url").exists()


def test_links_lead_to_files(root):
    for page in [root / "README.md", *root.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
