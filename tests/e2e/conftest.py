"""Fixtures for the black-box tests. ESCAPEMENT names the program under test."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
MUTATION_RATE = 1.25e-8


class Program:
    """Runs the command line. Arguments may be paths or numbers."""

    def __init__(self, path):
        self.path = path

    def run(self, *args, status=0, **options):
        command = [str(self.path), *map(str, args)]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=600, check=False, **options
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.run(*args, **options).stdout)

    def fit(self, *args, **options):
        return self.json("fit", *args, "--mutation-rate", MUTATION_RATE, **options)

    def refusal(self, *args, **options):
        """The message of a command that must exit with status 2."""
        return self.run(*args, status=2, **options).stderr


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def escapement():
    return Program(Path(os.environ.get("ESCAPEMENT", ROOT / "build/src/cli/escapement")).resolve())


@pytest.fixture(scope="session")
def example():
    """Ten phased diploids, s0 to s9; docs/example/simulate.py has their history."""
    return ROOT / "docs/example/example.vcf.gz"


@pytest.fixture(scope="session")
def example_fit(escapement, example, tmp_path_factory):
    """The path of the example's result under default settings."""
    path = tmp_path_factory.mktemp("fit") / "result.json"
    escapement.run("fit", example, "--mutation-rate", MUTATION_RATE, "-o", path)
    return path


@pytest.fixture(scope="session")
def validate():
    """validate(document, "result.json") checks against a schema, or "NAME.json#/pointer"."""
    store = {
        path.as_uri(): json.loads(path.read_text()) for path in (ROOT / "schemas").glob("*.json")
    }

    def check(document, schema):
        resolver = jsonschema.RefResolver((ROOT / "schemas").as_uri() + "/", {}, store=store)
        jsonschema.Draft202012Validator({"$ref": schema}, resolver=resolver).validate(document)

    return check
