"""Backports and converts corpus models with wick, and runs them in PyTorch's real mobile runtimes.

    old_runtimes.py WICK SHARED [--full] [--verbose]

It fails for a wrong result, in PyTorch or in wick; for a failure that `wick check` doesn't predict;
for a prediction that doesn't come true; and, with --full, if too few of the backports run.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("wick")
parser.add_argument("shared", type=Path)
parser.add_argument("--full", action="store_true")
parser.add_argument("--verbose", action="store_true")
OPTIONS = parser.parse_args()
sys.dont_write_bytecode = True
sys.path.insert(0, str(OPTIONS.shared / "tools"))
import torchfile  # noqa: E402

CORPUS = OPTIONS.shared / "corpus"
FAMILIES = ("rnn-", "quant-", "script-", "lite-", "trace-")
RELEASE_READING = {4: "1.8", 5: "1.9", 6: "1.10", 7: "1.10", 8: "1.11"}
LEAST_RUNNING = 930
SLICE_STEP = 7  # no multiple of the targets of one file, so the slice meets every version

# Models that must run once converted, in each of these releases.
CONVERSIONS = {
    "real-silero-vad-6/model.jit": ("1.10", "2.14"),
    "export-error-constant-int/model.pt2": ("1.10",),
    "export-error-derived-dim/model.pt2": ("2.14",),
    "script-no-grad/model.pt": ("1.8", "2.14"),
    "script-user-classes/model.pt": ("1.8", "2.14"),
    **{
        f"export-{name}/{file}.pt2": ("1.10", "2.14")
        for name in ("mlp", "cnn", "lstm", "buffer-mutation")
        for file in ("model", "core")
    },
}

# Valid files on which a release fails by a fault of its own.
RUNTIME_BUGS = {
    ("script-messages", "1.10"): "print fails",
    ("script-attributes", "1.11"): "it can't copy a dict",
    ("script-dicts", "1.11"): "it can't copy a dict",
}
# PyTorch 1.8 and 1.9 have no least scale for quantized activations, which this case tests.
OTHER_ARITHMETIC = {("quant-linear-no-bias-int8", "1.8"), ("quant-linear-no-bias-int8", "1.9")}


@dataclass
class Trial:
    case: Path
    source: str
    release: str
    version: int | None  # of a backport; None for a conversion
    model: Path = Path()
    by_source: bool = False  # torch.jit.load opens it, rather than the lite interpreter
    reasons: str = ""
    outcome: str = ""  # "right", "wrong", "other arithmetic", "refused", or how the runtime failed
    detail: str = ""
    fault_in_wick: str = ""

    def __str__(self) -> str:
        target = f"version {self.version} on" if self.version else "converted for"
        return f"{self.case.name}/{self.source}, {target} {self.release}"

    def manifest(self) -> dict[str, Any]:
        return dict(json.loads((self.case / "case.json").read_text()))

    @property
    def results(self) -> Path:
        return self.model.with_suffix(".pt")

    def difference(self, results: Path, reference: Path | None = None, slack: int = 1) -> str:
        manifest, got = self.manifest(), torchfile.load(results)
        expected = torchfile.load(reference or self.case / "expected.pt")
        return str(
            torchfile.difference(got, expected, slack * manifest["atol"], manifest["rtol"]) or ""
        )


def wick(*words: object) -> subprocess.CompletedProcess[str]:
    command = [OPTIONS.wick, *map(str, words)]
    return subprocess.run(command, capture_output=True, errors="replace", check=False)


def backports() -> list[Trial]:
    trials = [
        Trial(case, f"model.v{newest}.ptl", RELEASE_READING[version], version)
        for case in sorted(CORPUS.iterdir())
        for newest in (8, 9)
        if case.name.startswith(FAMILIES) and (case / f"model.v{newest}.ptl").exists()
        for version in range(4, newest)
    ]
    return trials if OPTIONS.full else trials[::SLICE_STEP]


def conversions() -> list[Trial]:
    return [
        Trial((CORPUS / name).parent, Path(name).name, release, None)
        for name, releases in CONVERSIONS.items()
        for release in releases
    ]


def openings_by_source() -> list[Trial]:
    names = ("lite-backported-constants", "lite-backported-gru", "script-saved-state")
    return [
        Trial(CORPUS / name, f"model.v{newest}.ptl", "2.14", version, by_source=True)
        for name in names
        for newest in (8, 9)
        for version in (4, 6)
    ]


def without_source(path: Path, stripped: Path) -> Path:
    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(stripped, "w") as rest:
        for name in whole.namelist():
            if "/code/" not in name and not name.endswith("/constants.pkl"):
                rest.writestr(name, whole.read(name))
    return stripped


def fault_in_wick(trial: Trial) -> str:
    results = trial.model.with_suffix(".wick.pt")
    done = wick("run", trial.model, "--calls", trial.case / "calls.pt", "-o", results)
    if "fails_with" in trial.manifest():
        return "" if done.returncode == 1 else f"exit status {done.returncode}, expected 1"
    return done.stderr.strip() if done.returncode else trial.difference(results)


def prepare(trial: Trial) -> None:
    """Writes the file, asks for a prediction, and runs it in wick. Version 7 is made from a copy
    that has no source."""
    source = trial.case / trial.source
    if trial.version == 7 and trial.source == "model.v8.ptl":
        source = without_source(source, trial.model.with_suffix(".stripped"))
    if trial.version:
        done = wick("backport", source, trial.model, "--to", trial.version)
    else:
        done = wick("convert", source, trial.model, "--for-pytorch", trial.release)
    if done.returncode:
        trial.outcome, trial.detail = "refused", done.stderr.strip().splitlines()[-1]
        return
    if trial.by_source:
        return
    checked = wick("check", trial.model, "--for-pytorch", trial.release, "--json")
    trial.reasons = "; ".join(row["message"] for row in json.loads(checked.stdout)["reasons"])
    trial.fault_in_wick = fault_in_wick(trial)


def judge(trial: Trial, outcome: str, message: str) -> None:
    trial.outcome, trial.detail = outcome, message
    if "fails_with" in trial.manifest():
        trial.outcome = {"raised": "right", "ran": "wrong"}.get(outcome, outcome)
    elif outcome == "ran":
        trial.detail = trial.difference(trial.results)
        trial.outcome = "wrong" if trial.detail else "right"


def run_in_release(release: str, trials: list[Trial], scratch: Path) -> None:
    installer = [OPTIONS.shared / "tools/pytorch-env", release]
    python = subprocess.check_output(installer, text=True).strip()
    jobs = scratch / f"{release}.json"
    rows = [{"model": t.model, "calls": t.case / "calls.pt", "results": t.results} for t in trials]
    jobs.write_text(json.dumps(rows, default=str))
    worker = Path(__file__).with_name("lite_worker.py")
    lines = subprocess.check_output([python, worker, str(OPTIONS.shared), jobs], text=True)
    for trial, line in zip_longest(trials, lines.splitlines()):
        judge(trial, *json.loads(line))


def run_in_releases(trials: list[Trial], scratch: Path) -> None:
    groups = {r: [t for t in trials if t.release == r] for r in {t.release for t in trials}}
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda r: run_in_release(r, groups[r], scratch), sorted(groups)))


def excuse_other_arithmetic(trials: list[Trial], scratch: Path) -> None:
    """On x86 without VNNI, PyTorch's 8-bit sums saturate, as some cases' notes say. There a
    backport must give what the untouched file gives on this machine, in the case's own release."""
    wrong = [trial for trial in trials if trial.outcome == "wrong"]
    originals = {}
    for trial in wrong:
        if "saturates" in trial.manifest()["about"]:
            release = trial.manifest()["torch"].rpartition(".")[0]
            copy = shutil.copy(trial.case / trial.source, scratch / f"{trial.case.name}.ptl")
            originals[trial.case] = Trial(trial.case, trial.source, release, None, Path(copy))
    run_in_releases(list(originals.values()), scratch)
    for trial in wrong:
        original = originals.get(trial.case)
        agrees = original and not trial.difference(trial.results, original.results)
        is_listed = (trial.case.name, trial.release) in OTHER_ARITHMETIC
        if agrees or (is_listed and not trial.difference(trial.results, slack=4)):
            trial.outcome = "other arithmetic"


def complaint(trial: Trial) -> str:
    if trial.fault_in_wick:
        return f"wick itself: {trial.fault_in_wick}"
    if trial.outcome == "right":
        return f"it runs, against the prediction: {trial.reasons}" if trial.reasons else ""
    is_explained = trial.reasons or (trial.case.name, trial.release) in RUNTIME_BUGS
    if trial.outcome == "refused":
        is_explained = "is given the argument" in trial.detail
    if trial.outcome == "other arithmetic" or (
        trial.version and is_explained and trial.outcome != "wrong"
    ):
        return ""
    return f"{trial.outcome}: {trial.detail}"


def main() -> int:
    trials = backports() + conversions() + openings_by_source()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        for number, trial in enumerate(trials):
            trial.model = Path(scratch, f"{number}.{'jit' if trial.by_source else 'ptl'}")
        list(pool.map(prepare, trials))
        run_in_releases([trial for trial in trials if not trial.outcome], Path(scratch))
        excuse_other_arithmetic(trials, Path(scratch))
    for trial in trials:
        if complaint(trial):
            print(f"FAIL {trial}: {complaint(trial)}")
        elif OPTIONS.verbose and trial.outcome != "right":
            print(f"{trial}: {trial.outcome}: {trial.reasons or trial.detail}")
    in_lite = [trial for trial in trials if not trial.by_source]
    tried = Counter(trial.version for trial in in_lite)
    right = Counter(trial.version for trial in in_lite if trial.outcome == "right")
    for version, release in RELEASE_READING.items():
        print(f"version {version} on {release}: {right[version]} of {tried[version]} run")
    running = right.total() - right[None]
    print(f"backports: {running} of {tried.total() - tried[None]} run")
    others = sum(trial.outcome == "other arithmetic" for trial in trials)
    print(f"of the rest, {others} differ only by the runtime's own arithmetic")
    print(f"conversions: {right[None]} of {tried[None]} run")
    return int(any(map(complaint, trials)) or (OPTIONS.full and running < LEAST_RUNNING))


if __name__ == "__main__":
    sys.exit(main())
