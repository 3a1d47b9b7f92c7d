"""Times one model, saved in several formats, in wick."""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Callable, Sequence

from workloads import Workload

# One step of a small layer, where what a format adds to a call weighs most.
SMALLEST = [Workload("step-lstm16", "LSTM", 16, 16, 1), Workload("step-gru16", "GRU", 16, 16, 1)]


def microseconds(wick: Path, model: Path, seconds: float) -> float:
    """The fastest call, since other work on the machine moves the median by more than 5%."""
    calls = model.with_name("calls.pt")
    command = [wick, "bench", model, "--calls", calls, "--seconds", seconds, "--json"]
    return float(json.loads(subprocess.check_output(list(map(str, command))))["min_us"])


def compare(
    description: str,
    workloads: Sequence[Workload],
    baselines: Sequence[str],
    rivals: Sequence[str],
    write: Callable[[Workload, Path, Path], None],
) -> None:
    """`write(workload, folder, wick)` saves calls.pt, and a model under each of the file names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("wick", type=Path, help="the command to time")
    parser.add_argument("--rounds", type=int, default=7, help="turns that each file gets; 7")
    parser.add_argument("--seconds", type=float, default=0.1, help="of each turn; 0.1")
    parser.add_argument("--models", type=Path, help="a folder that keeps the models between runs")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    files = [*baselines, *rivals]
    print(f"| workload | {' | '.join(f'{name}, µs' for name in files)} | ratio |")
    print("|---|" + "---:|" * (len(files) + 1))
    with tempfile.TemporaryDirectory() as temporary:
        for workload in workloads:
            folder = (options.models or Path(temporary)) / workload.name
            if not all((folder / name).exists() for name in files):
                folder.mkdir(parents=True, exist_ok=True)
                write(workload, folder, options.wick)
            rounds = [
                [microseconds(options.wick, folder / name, options.seconds) for name in files]
                for _ in range(options.rounds)
            ]
            best = [min(times) for times in zip(*rounds)]
            ratio = max(best[len(baselines) :]) / min(best[: len(baselines)])
            figures = " | ".join(f"{time:.2f}" for time in best)
            print(f"| {workload.name} | {figures} | {ratio:.2f} |", flush=True)
