"""The tests of the command line run the binary that the variable WICK names."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def wick():
    """Runs wick in tests/, checks its exit status, and gives the finished process."""
    binary = Path(os.environ.get("WICK", ROOT / "build" / "wick")).resolve()

    def run(*words, status=0, **options):
        options.setdefault("text", True)
        done = subprocess.run(
            [binary, *map(str, words)],
            capture_output=True,
            cwd=ROOT / "tests",
            timeout=120,
            **options,
        )
        assert done.returncode == status, done.stderr
        return done

    run.binary = binary
    return run
