"""Compares wick with PyTorch and ONNX Runtime on five full-size networks, at batch 1.

Each file's answers are checked first. Then the runtimes take turns, each in a process of its own,
and a figure is the best single call. Memory is the most that the whole process had resident.
"""

from __future__ import annotations

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

import numpy as np
from timing import best_microseconds

HERE = Path(__file__).resolve().parent
NETWORKS = ["resnet18", "mobilenet-v3", "minilm", "whisper-encoder", "distilgpt2"]
FILES = {"wick, traced": "traced.pt", "wick, exported": "exported.pt2"}
PEERS = ["PyTorch", "ONNX Runtime"]
TOLERANCE = 1e-3


def load_peer(peer: str, folder: Path, threads: int) -> Callable[[], object]:
    x = np.load(folder / "input0.npy")
    if peer == "PyTorch":
        import torch

        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        model = torch.jit.freeze(torch.jit.load(folder / "traced.pt").eval())
        return lambda: model(torch.from_numpy(x))

    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    return lambda: session.run(None, {session.get_inputs()[0].name: x})


def time_peer(peer: str, folder: Path, threads: int, seconds: float) -> None:
    """Prints what `wick bench --json` would."""
    call = load_peer(peer, folder, threads)
    best_microseconds(call, 0)  # PyTorch optimises in its first calls
    best = best_microseconds(call, seconds)
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps({"min_us": best, "peak_resident_bytes": resident}))


def largest_error(wick: Path, folder: Path, model: str) -> float:
    errors = []
    for source in sorted(folder.glob("input*.npy")):
        with tempfile.TemporaryDirectory() as scratch:
            result = Path(scratch, "result.npy")
            subprocess.run([wick, "run", folder / model, source, "-o", result], check=True)
            expected = np.load(folder / source.name.replace("input", "expected"))
            errors.append(np.abs(np.load(result) - expected).max())
    return float(np.max(errors))


def check(wick: Path, folder: Path) -> None:
    if not (folder / "expected0.npy").exists():
        subprocess.run(
            [sys.executable, HERE / "network_models.py", folder.name, folder], check=True
        )
    for model in FILES.values():
        error = largest_error(wick, folder, model)
        print(f"{folder.name}/{model} is within {error:.1e} of PyTorch", file=sys.stderr)
        if not error <= TOLERANCE:
            raise SystemExit(f"That is more than {TOLERANCE}.")


def measure(
    options: argparse.Namespace, folder: Path, threads: int
) -> dict[str, tuple[float, float]]:
    """The milliseconds and megabytes of each runtime."""
    settings = ["--threads", str(threads), "--seconds", str(options.seconds)]
    commands = {
        name: [options.wick, "bench", folder / model, folder / "input0.npy", "--json"]
        for name, model in FILES.items()
    }
    commands |= {
        peer: [sys.executable, __file__, "--peer", peer, "--models", folder] for peer in PEERS
    }
    rounds = [
        {
            name: json.loads(subprocess.check_output(command + settings))
            for name, command in commands.items()
        }
        for _ in range(options.rounds)
    ]
    return {
        name: (
            min(turn[name]["min_us"] for turn in rounds) / 1e3,
            rounds[0][name]["peak_resident_bytes"] / 1e6,
        )
        for name in commands
    }


def compare(options: argparse.Namespace) -> None:
    columns = [*FILES, *PEERS]
    print(f"| network | threads | {' | '.join(columns)} |\n|---|--:|{'--:|' * len(columns)}")
    speedups: dict[str, list[float]] = {peer: [] for peer in PEERS}
    for name in options.networks:
        for threads in options.threads:
            figures = measure(options, options.models / name, threads)
            cells = (f"{time:.1f} ms, {memory:.0f} MB" for time, memory in figures.values())
            print(f"| {name} | {threads} | {' | '.join(cells)} |", flush=True)
            for peer in PEERS:
                speedups[peer].append(figures[peer][0] / max(figures[own][0] for own in FILES))
    means = (f"{statistics.geometric_mean(speedups[peer]):.2f} times {peer}'s" for peer in PEERS)
    print(f"\nBy its slower file, wick's speed is {' and '.join(means)} (geometric means).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("networks", nargs="*", default=NETWORKS, help=f"of {', '.join(NETWORKS)}")
    add("--wick", type=Path, help="the command to time")
    add("--models", type=Path, required=True, help="the folder that keeps the networks")
    add("--threads", type=int, nargs="+", default=[1, 2])
    add("--seconds", type=float, default=1.0, help="of each turn")
    add("--rounds", type=int, default=3)
    add("--peer", choices=PEERS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        time_peer(options.peer, options.models, options.threads[0], options.seconds)
        return
    for name in options.networks:
        check(options.wick, options.models / name)
    compare(options)


if __name__ == "__main__":
    main()
