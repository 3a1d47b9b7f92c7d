"""Checks the wick that is installed beside this Python. It takes the corpus's folder of Silero."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import numpy as np
import wick

PACKAGE, COMMAND = Path(wick.__file__).parent, Path(sys.executable).with_name("wick")
# Python itself needs these.
ALWAYS_THERE = re.compile(r"lib(c|m|z|dl|pthread)\.so\.\d|ld-linux.*")


def check_what_is_installed() -> None:
    assert Path(sys.prefix).resolve() in PACKAGE.resolve().parents, PACKAGE
    names = {each.metadata["Name"] for each in metadata.distributions()}
    assert names - {"pip", "setuptools"} == {"numpy", "wick"}, names
    assert metadata.version("wick") == wick.__version__
    assert (PACKAGE / "py.typed").exists() and (PACKAGE / "_core.pyi").exists()
    for binary in COMMAND, PACKAGE / "_core.abi3.so":
        dynamic = subprocess.check_output(["readelf", "-d", binary], text=True)
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
        assert needed and all(map(ALWAYS_THERE.fullmatch, needed)), (binary, needed)


def check_the_package(case: Path) -> None:
    model = wick.load(case / "model.jit")
    calls, answers = (wick.load_checkpoint(case / name) for name in ("calls.pt", "expected.pt"))
    assert len(calls) == len(answers) > 100
    for call, expected in zip(calls, answers):
        result = getattr(model, call["method"])(*call["args"], **call["kwargs"])
        if expected is None:
            assert result is None
        else:
            np.testing.assert_allclose(result, expected, rtol=0, atol=1e-4)


def check_the_command(case: Path) -> None:
    expected = np.concatenate(wick.load_checkpoint(case / "expected.pt")[:20], axis=None)
    command = [str(COMMAND), "run", f"{case}/model.jit", f"{case}/speech.wav", "16000"]
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*command, "--chunk=512", "-o", f"{scratch}/out.npy"], check=True)
        got = np.load(f"{scratch}/out.npy").ravel()
        np.testing.assert_allclose(got[:20], expected, rtol=0, atol=1e-4)

        Path(scratch, "libsndfile.so.1").touch()  # hides the real one
        without = {**os.environ, "LD_LIBRARY_PATH": scratch}
        done = subprocess.run(command, env=without, capture_output=True, text=True)
        assert done.returncode == 1 and "needs libsndfile" in done.stderr, done.stderr


if __name__ == "__main__":
    check_what_is_installed()
    check_the_package(Path(sys.argv[1]))
    check_the_command(Path(sys.argv[1]))
