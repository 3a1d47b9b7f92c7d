"""The tests that are written in Python run the binary that the variable WICK names."""

import os
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent


@pytest.fixture(scope="session")
def binary():
    return Path(os.environ.get("WICK", ROOT / "build" / "wick")).resolve()


@pytest.fixture(scope="session")
def build(binary):
    return binary.parent


@pytest.fixture
def wick(binary):
    """Runs wick in tests/, checks its exit status, and gives the finished process."""

    def run(*words, status=0, **options):
        options.setdefault("text", True)
        done = subprocess.run(
            [binary, *map(str, words)],
            capture_output=True,
            cwd=TESTS,
            timeout=120,
            **options,
        )
        assert done.returncode == status, done.stderr
        return done

    run.binary = binary
    return run
