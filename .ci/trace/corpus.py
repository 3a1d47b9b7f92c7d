"""Traces the models of some corpus cases, and checks the reports. Run it with PyTorch's Python.

Usage: corpus.py WICK PATTERN...
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from typing import Any

from torchgen.selective_build.selector import SelectiveBuilder

CORPUS = Path("../shared/corpus")


class Mismatch(Exception):
    pass


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise Mismatch(f"{what}: expected {wanted}, but got {got}")


def run(wick: str, *words: object) -> str:
    done = subprocess.run([wick, *map(str, words)], capture_output=True, text=True, timeout=600)
    expect(f"the status after {done.stderr[-500:]!r}", done.returncode, 0)
    expect("a failure without the passes", "without the passes" in done.stderr, False)
    return done.stdout


def trace(wick: str, *words: object) -> dict[str, Any]:
    """The JSON report, once PyTorch has read the same from the YAML."""
    with tempfile.NamedTemporaryFile(suffix=".yaml") as output:
        report: dict[str, Any] = json.loads(run(wick, "trace", *words, "-o", output.name, "--json"))
        read = SelectiveBuilder.from_yaml_path(output.name)
    expect("roots", list(filter(read.is_root_operator, read.operators)), report["root_operators"])
    expect(
        "operators", set(read.operators), {*report["root_operators"], *report["traced_operators"]}
    )
    expect("dtypes", read.kernel_metadata, report["kernel_dtypes"])
    expect("classes", sorted(read.custom_classes), report["custom_classes"])
    return report


def check_bundled(wick: str, model: Path, case: dict[str, Any]) -> None:
    """Against what PyTorch recorded for a trace-* case."""
    report, counts = trace(wick, model), Counter(case["bundled_inputs"])
    for key in ("root_operators", "custom_classes"):
        expect(key, report[key], case[key])
    expect("inputs", report["inputs"], counts.total())
    for operator in case.get("not_reached", ()):
        expect(f"{operator} unreached", operator in report["unreached_operators"], True)
        expect(f"{operator} traced", operator in report["traced_operators"], False)
    for method, count in counts.items():
        results = run(wick, "run", model, "--bundled", "--method", method, "--json")
        expect(f"results of {method}", len(results.splitlines()), count)


def check(wick: str, model: Path, case: dict[str, Any]) -> str | None:
    try:
        if "root_operators" in case:
            check_bundled(wick, model, case)
        alone = trace(wick, model)
        called = trace(wick, model, "--calls", model.parent / "calls.pt")
        expect("roots with calls", called["root_operators"], alone["root_operators"])
    except Mismatch as mismatch:
        return f"{model.relative_to(CORPUS)}: {mismatch}"
    return None


def models(patterns: list[str]) -> Iterator[tuple[Path, dict[str, Any]]]:
    for folder in sorted({path for pattern in patterns for path in CORPUS.glob(pattern)}):
        if (folder / "calls.pt").exists():
            case = json.loads((folder / "case.json").read_text())
            if "fails_with" not in case:
                yield from ((folder / name, case) for name in case["files"])


def main() -> int:
    wick, *patterns = sys.argv[1:]
    with ThreadPoolExecutor(cpu_count()) as pool:
        outcomes = list(pool.map(lambda found: check(wick, *found), models(patterns)))
    failures = [outcome for outcome in outcomes if outcome]
    print(*failures, f"{len(outcomes) - len(failures)} of {len(outcomes)} traced", sep="\n")
    return 1 if failures or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
