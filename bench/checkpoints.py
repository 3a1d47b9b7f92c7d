"""Times `wick inspect` and `wick convert` on a large checkpoint, beside PyTorch.

    python bench/checkpoints.py build/wick [--gigabytes 5] [--folder DIR]

It needs PyTorch, safetensors, GNU time, and free disk for twice the size. Each figure is from a
fresh process, with the input in the page cache; wick and PyTorch take turns, and the best of three
counts. The files are removed afterwards.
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
}


@dataclass(order=True)
class Cost:
    seconds: float
    resident_megabytes: float  # at its peak, mapped files included, so the heap is no more

    def __str__(self) -> str:
        return f"{self.seconds:8.3f} s {self.resident_megabytes:7.1f} MB"


def measure(command: list[str], output: Path | None = None) -> Cost:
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


def python(code: str, *arguments: object) -> list[str]:
    return [sys.executable, "-c", code, *map(str, arguments)]


def compare(task: str, wick: list[str], pytorch: list[str], output: Path | None = None) -> None:
    turns = [(measure(wick, output), measure(pytorch, output)) for _ in range(3)]
    ours, theirs = map(min, zip(*turns))
    ratio = theirs.seconds / ours.seconds
    print(f"{task:24} wick {ours}   PyTorch {theirs}   {ratio:6.1f} times as fast", flush=True)


def time_large_checkpoint(wick: str, source: Path) -> None:
    print(f"checkpoint of {source.stat().st_size / 1e9:.2f} GB")
    compare("inspect", [wick, "inspect", str(source)], python(LOAD, source))
    for suffix, code in CONVERSIONS.items():
        target = source.with_name(f"converted.{suffix}")
        ours = [wick, "convert", str(source), str(target)]
        compare(f"convert to {suffix}", ours, python(code, source, target), target)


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
        source = Path(folder, "large.pt")
        subprocess.run(python(MAKE_CHECKPOINT, source, options.gigabytes), check=True)
        os.sync()
        time_large_checkpoint(options.wick, source)
        time_many_items(options.wick, Path(folder))


if __name__ == "__main__":
    main()
