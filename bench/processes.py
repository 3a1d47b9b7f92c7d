"""What a whole process costs. It needs GNU time."""

from __future__ import annotations

import subprocess
import time
from typing import NamedTuple, Sequence


class Cost(NamedTuple):
    seconds: float
    resident_megabytes: float  # at its peak, mapped files included, so the heap is no more


def cost_of(command: Sequence[object]) -> Cost:
    # A child's peak memory counts its parent's at the fork, so the parent is small: GNU time.
    started = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *map(str, command)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
    )
    return Cost(time.perf_counter() - started, int(done.stderr.split()[-1]) * 1024 / 1e6)
