"""Times one runtime in a process of its own, which is stopped while the others take their turns.

Runtimes keep threads spinning after a call, and in one process these would slow the next runtime.
"""

from __future__ import annotations

import math
import multiprocessing
import os
import signal
import time
import warnings
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Callable

import numpy as np
from runtimes import RUNTIMES, Loaded
from workloads import Workload

# The outputs lie between -1 and 1, or a little beyond for c. Each runtime quantizes in its own way,
# and some are given float32 weights in place of the workload's.
TOLERANCE = {"fp32": 1e-4, "fp16": 2e-3, "int8": 0.1}


def best_microseconds(call: Callable[[], object], seconds: float) -> float:
    best, calls = math.inf, 0
    deadline = time.perf_counter() + seconds
    while calls < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        best = min(best, time.perf_counter() - start)
        calls += 1
    return best * 1e6


def read_arrays(path: Path) -> list[np.ndarray]:
    with np.load(path) as arrays:
        return list(arrays.values())


class Server:
    def __init__(self, runtime: str, threads: int) -> None:
        self.runtime = RUNTIMES[runtime](threads)
        self.loaded: dict[str, Loaded] = {}

    def version(self) -> str:
        return self.runtime.version

    def load(self, w: Workload, folder: Path) -> str | None:
        """Checks the outputs against PyTorch's, and returns the format of the weights in use."""
        loaded = self.runtime.load(w, folder, read_arrays(folder / "inputs.npz"))
        if loaded is None:
            return None
        outputs, expected = loaded.outputs(), read_arrays(folder / "expected.npz")
        if len(outputs) != len(expected):
            raise RuntimeError(f"{w.name} gave {len(outputs)} outputs, not {len(expected)}")
        for got, want in zip(outputs, expected):
            np.testing.assert_allclose(got, want, rtol=0, atol=TOLERANCE[w.weights], err_msg=w.name)
        self.loaded[w.name] = loaded
        return loaded.weights

    def time(self, w: Workload, seconds: float) -> float:
        return best_microseconds(self.loaded[w.name].call, seconds)


def serve(connection: Connection, runtime: str, threads: int) -> None:
    warnings.simplefilter("ignore")
    server = Server(runtime, threads)
    while True:
        method, arguments = connection.recv()
        connection.send(getattr(server, method)(*arguments))


class Contestant:
    """A Server in its process."""

    def __init__(self, runtime: str, threads: int) -> None:
        self.runtime, self.threads = runtime, threads
        spawning = multiprocessing.get_context("spawn")
        self.connection, other_end = spawning.Pipe()
        self.process = spawning.Process(target=serve, args=(other_end, runtime, threads))
        self.process.start()
        other_end.close()
        assert self.process.pid is not None
        self.pid = self.process.pid

    def ask(self, method: str, *arguments: object) -> Any:
        os.kill(self.pid, signal.SIGCONT)
        self.connection.send((method, arguments))
        try:
            answer = self.connection.recv()
        except (EOFError, ConnectionError):
            raise SystemExit(f"{self.runtime} failed; its message is above") from None
        os.kill(self.pid, signal.SIGSTOP)
        return answer

    def use_core(self, turn: int) -> None:
        """Cores differ in what else they run, so single threads all take each of them in turn."""
        if self.threads == 1 and hasattr(os, "sched_setaffinity"):
            cores = sorted(os.sched_getaffinity(0))
            os.sched_setaffinity(self.pid, [cores[turn % len(cores)]])

    def close(self) -> None:
        self.process.kill()
        self.process.join()
