"""Times wick and its peers on recurrent layers, after checking that their outputs agree."""

from __future__ import annotations

import argparse
import math
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import report
from limits import Limits
from runtimes import RUNTIMES
from timing import Contestant
from workloads import BY_NAME, Workload

TURN_SECONDS = 0.02


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(BY_NAME)}; all")
    add("--threads", type=int, nargs="+", default=[1, 2], help="thread counts to try; 1 and 2")
    add("--rounds", type=int, default=20, help="turns that each runtime gets; 20")
    add("--without", action="append", default=[], choices=["OpenVINO", "ExecuTorch"])
    add("--publish", action="store_true", help="write the results to docs/performance.md")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    add("--models", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for name in arguments.workloads:
        if name not in BY_NAME:
            parser.error(f"no workload is named {name}; there are {', '.join(BY_NAME)}")
    if min(arguments.rounds, *arguments.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    return arguments


def load(contestant: Contestant, w: Workload, folder: Path, results: report.Results) -> None:
    weights = contestant.ask("load", w, folder)
    if weights is None:
        return
    results.microseconds.setdefault((w.name, contestant.threads), {})[contestant.runtime] = math.inf
    if weights != w.weights:
        results.substitutes.add((w.name, contestant.runtime))


def take_turns(contestants: list[Contestant], w: Workload, results: report.Results) -> None:
    """Short turns spread the machine's busy moments evenly over the runtimes."""
    for contestant in contestants:
        best = results.microseconds[w.name, contestant.threads]
        if contestant.runtime in best:
            now = contestant.ask("time", w, TURN_SECONDS)
            best[contestant.runtime] = min(best[contestant.runtime], now)


def compare(workloads: list[Workload], arguments: argparse.Namespace) -> report.Results:
    build = arguments.build.resolve()
    results = report.Results(Limits(build, workloads), arguments.threads)
    with ExitStack() as stack:
        contestants = [
            stack.enter_context(closing(Contestant(runtime, threads)))
            for threads in arguments.threads
            for runtime in RUNTIMES
            if runtime not in arguments.without
        ]
        for contestant in contestants:
            results.versions[contestant.runtime] = contestant.ask("version")
            for w in workloads:
                load(contestant, w, arguments.models / w.name, results)
        for number in range(arguments.rounds):
            print(f"round {number + 1} of {arguments.rounds}", file=sys.stderr)
            results.limits.measure(TURN_SECONDS / 4)
            for contestant in contestants:
                contestant.use_core(number)
            for w in workloads:
                take_turns(contestants, w, results)
    return results


def main() -> None:
    arguments = parse_arguments()
    import models  # here, since the contestants' processes import this file too

    workloads = [BY_NAME[name] for name in arguments.workloads or BY_NAME]
    for w in workloads:
        models.prepare(w, arguments.models / w.name, "ExecuTorch" not in arguments.without)
    results = compare(workloads, arguments)
    print(report.markdown(results))
    if arguments.publish:
        report.publish(results, Path(__file__).parent.parent / "docs")


if __name__ == "__main__":
    main()
