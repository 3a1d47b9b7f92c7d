"""Times `wick inspect` and `wick convert` on a large checkpoint, beside PyTorch.

    python bench/checkpoints.py build/wick [--gigabytes 5] [--folder DIR]

It needs PyTorch, safetensors, and free disk for twice the size. Each figure is the best of three
fresh processes, with the input in the page cache. The files are removed afterwards.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MAKE_CHECKPOINT = """
import sys, torch
block = torch.randn(1024, 1024)
count = round(float(sys.argv[2]) * 1e9 / block.nbytes)
torch.save({f"layers.{i}.weight": block + i for i in range(count)}, sys.argv[1])
"""
MAKE_ITEMS = """
import sys, torch
torch.save({f"item{i}": (i, i / 2) for i in range(int(sys.argv[2]))}, sys.argv[1])
"""
LOAD = "import sys, torch; value = torch.load(sys.argv[1], mmap=True)"
CONVERSIONS = {
    "pt": f"{LOAD}; torch.save(value, sys.argv[2])",
    "safetensors": f"{LOAD}; import safetensors.torch as s; s.save_file(value, sys.argv[2])",
    "npz": f"{LOAD}; import numpy; numpy.savez(sys.argv[2], **value)",
}


@dataclass(order=True)
class Cost:
    seconds: float
    resident_megabytes: float  # at its peak, mapped files included, so the heap is no more

    def __str__(self) -> str:
        return f"{self.seconds:8.3f} s {self.resident_megabytes:7.1f} MB"


def run_once(command: list[str], output: Path | None) -> Cost:
    # A child's peak memory counts its parent's at the fork, so the parent is small: GNU time.
    started = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
    )
    seconds = time.perf_counter() - started
    if output:
        output.unlink()
    return Cost(seconds, int(done.stderr.split()[-1]) / 1000)


def measure(command: list[str], output: Path | None = None) -> Cost:
    return min(run_once(command, output) for _ in range(3))


def python(code: str, *arguments: object) -> list[str]:
    return [sys.executable, "-c", code, *map(str, arguments)]


def compare(task: str, ours: Cost, theirs: Cost) -> None:
    ratio = theirs.seconds / ours.seconds
    print(f"{task:24} wick {ours}   PyTorch {theirs}   {ratio:6.1f} times as fast", flush=True)


def time_large_checkpoint(wick: str, folder: Path, gigabytes: float) -> None:
    source = folder / "large.pt"
    subprocess.run(python(MAKE_CHECKPOINT, source, gigabytes), check=True)
    os.sync()
    print(f"checkpoint of {source.stat().st_size / 1e9:.2f} GB")
    compare("inspect", measure([wick, "inspect", str(source)]), measure(python(LOAD, source)))
    for suffix, code in CONVERSIONS.items():
        target = folder / f"converted.{suffix}"
        ours = measure([wick, "convert", str(source), str(target)], target)
        compare(f"convert to {suffix}", ours, measure(python(code, source, target), target))


def time_many_items(wick: str, folder: Path) -> None:
    source, target = folder / "items.pt", folder / "converted.pt"
    for count in 100_000, 1_000_000:
        subprocess.run(python(MAKE_ITEMS, source, count), check=True)
        inspecting = measure([wick, "inspect", str(source)])
        converting = measure([wick, "convert", str(source), str(target)], target)
        print(f"{count:9,} small items    inspect {inspecting}   convert {converting}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Times wick on large checkpoints, beside PyTorch.")
    parser.add_argument("wick")
    parser.add_argument("--gigabytes", type=float, default=5)
    parser.add_argument("--folder", help="where to make the files (default: the temporary folder)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        time_large_checkpoint(options.wick, Path(folder), options.gigabytes)
        time_many_items(options.wick, Path(folder))


if __name__ == "__main__":
    main()
