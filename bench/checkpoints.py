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
from pathlib import Path

from processes import Cost, cost_of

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


def shown(cost: Cost) -> str:
    return f"{cost.seconds:8.3f} s {cost.resident_megabytes:7.1f} MB"


def measure(command: list[str], output: Path | None = None) -> Cost:
    cost = cost_of(command)
    if output:
        output.unlink()
    return cost


def python(code: str, *arguments: object) -> list[str]:
    return [sys.executable, "-c", code, *map(str, arguments)]


def compare(task: str, wick: list[str], pytorch: list[str], output: Path | None = None) -> None:
    turns = [(measure(wick, output), measure(pytorch, output)) for _ in range(3)]
    ours, theirs = map(min, zip(*turns))
    ratio = theirs.seconds / ours.seconds
    print(f"{task:24} wick {shown(ours)}   PyTorch {shown(theirs)}   {ratio:6.1f}×", flush=True)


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
        inspecting = shown(measure([wick, "inspect", str(source)]))
        converting = shown(measure([wick, "convert", str(source), str(target)], target))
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
