"""Tests of the Python package: PYTHONPATH=build/python pytest tests/python

Those that need PyTorch or Silero VAD are skipped without them; .ci/checks/python runs them.
"""

from pathlib import Path

import pytest
import wick

TESTS = Path(__file__).resolve().parents[1]


@pytest.fixture
def files():
    return TESTS


@pytest.fixture
def tools():
    return wick.load(TESTS / "data" / "tools.pt")


@pytest.fixture
def streamer():
    return wick.load(TESTS / "data" / "streamer.pt")


@pytest.fixture
def keeper():
    return wick.load(TESTS / "python" / "data" / "keeper.pt")
