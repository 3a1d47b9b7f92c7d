"""What one core can do at best: its peak arithmetic, and its bandwidth for data of a given size."""

from __future__ import annotations

import ctypes
import mmap
from ctypes import c_size_t, c_void_p
from pathlib import Path
from typing import Callable

import numpy as np
from timing import best_microseconds
from workloads import Workload

CACHE_SIZES = (16 << 10, 256 << 10, 4 << 20)  # reported whatever the workloads


def streamed_bytes(w: Workload) -> int:
    """The weights that are read over and over: all of them if there is only one step."""
    if w.steps > 1:
        return w.columns * w.hidden * w.weight_bytes
    return sum(w.columns * (width + w.hidden) for width in w.input_widths()) * w.weight_bytes


class Limits:
    def __init__(self, build: Path, workloads: list[Workload]) -> None:
        self.loops = ctypes.CDLL(str(build / "libwick_limits.so"))
        self.loops.multiply_add.argtypes = [c_size_t]
        self.loops.read_there_and_back.argtypes = [c_void_p, c_size_t, c_size_t]
        self.loops.multiply_add.restype = self.loops.read_there_and_back.restype = c_size_t
        self.gigaflops = 0.0
        self.gigabytes = dict.fromkeys([*CACHE_SIZES, *map(streamed_bytes, workloads)], 0.0)
        self.data = np.frombuffer(mmap.mmap(-1, max(self.gigabytes)), np.float32)  # page-aligned
        self.data[:] = 1

    def measure(self, seconds: float) -> None:
        """Raises each figure to the best yet seen."""

        def rate(loop: Callable[..., int], *arguments: int) -> float:
            return loop(*arguments) / best_microseconds(lambda: loop(*arguments), seconds) / 1e3

        self.gigaflops = max(self.gigaflops, rate(self.loops.multiply_add, 100_000))
        for size, best in self.gigabytes.items():
            turns = 2 * max(1, (16 << 20) // size)
            now = rate(self.loops.read_there_and_back, self.data.ctypes.data, size // 4, turns)
            self.gigabytes[size] = max(best, now)

    def least_microseconds(self, w: Workload) -> float:
        """For the matrix products alone. It takes int8 arithmetic to be four times as quick."""
        speed = self.gigaflops * 1e3 * (4 if w.weights == "int8" else 1)
        per_feature = 2 * w.columns * w.batch * w.steps / speed
        widths = w.input_widths()
        inputs, states = per_feature * sum(widths), per_feature * w.hidden * len(widths)
        reading = streamed_bytes(w) / (self.gigabytes[streamed_bytes(w)] * 1e3)
        if w.steps == 1:
            return max(inputs + states, reading)
        if w.batch == 1 and w.weights != "int8":
            reading /= 2  # one pass over the weights can serve two steps
        return inputs + max(states, reading * w.steps * len(widths))
