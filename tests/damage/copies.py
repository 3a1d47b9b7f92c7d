"""Gives damaged copies of a corpus's files to the wick command.

Each run must end with status 0 or 1, within the caps on time and memory, with no sanitizer report
and no partial output. A copy depends only on the corpus, the seed and its number, so
`--first N --count 1` repeats one. Those that fail are kept, with their command lines.
"""

import argparse
import collections
import concurrent.futures
import functools
import itertools
import json
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from damage import damage

CPU_SECONDS = 5
WALL_SECONDS = 900  # for a run that blocks; a busy or paused machine must not look like one
RESIDENT_BYTES = 2 << 30
# A sanitized build can take a hundred times as long over a step. Saving heeds only the clock.
BUDGET = ["--max-steps", "16K", "--max-milliseconds", "2000", "--max-memory", "1G"]
RELEASES = ["1.8", "1.9", "1.10", "1.11", "1.13", "2.1"]
SANITIZER_STATUS = 97
TYPICAL_SIZE = 50_000

Original = collections.namedtuple("Original", "path content calls")


def read_corpus(corpus):
    originals = []
    for manifest in sorted(corpus.glob("*/case.json")):
        calls = manifest.with_name("calls.pt")
        recorded = calls.read_bytes() if calls.exists() else b""
        for name in json.loads(manifest.read_text())["files"]:
            path = manifest.with_name(name)
            originals.append(Original(path, path.read_bytes(), recorded))
    return originals


def share(original):
    """Large files take long, and are mostly weights, so they are drawn less often."""
    return TYPICAL_SIZE / max(TYPICAL_SIZE, len(original.content) + len(original.calls))


def draw_command(draw, original):
    release = ["--for-pytorch", draw.choice(RELEASES)]
    array_file = draw.choice(["out.safetensors", "out.npz"])
    if original.calls:
        run = ["run", "in", "--calls", "calls"]
        mobile = original.path.suffix == ".ptl"
        choices = [
            (55, [*run, "-o", "out.pt"]),
            (5, [*run, "-o", "out.pt", "--no-optimize"]),
            (4, [*run, "--json"]),
            (3, ["inspect", "in", "--json"]),
            (5, ["inspect", "in", "--graph"]),
            (4, ["check", "in"]),
            (3 if mobile else 12, ["convert", "in", "out.ptl", *draw.choice([[], release])]),
            (2, ["convert", "in", array_file]),
            (4 * mobile, ["check", "in", *release]),
            (7 * mobile, ["backport", "in", "out.ptl", "--to", str(draw.randint(4, 8))]),
            (4 * mobile, ["backport", "in", "out.ptl", *release]),
        ]
    else:
        choices = [
            (4, ["convert", "in", "out.pt"]),
            (1, ["convert", "in", "out.pt", "--for-libtorch"]),
            (3, ["convert", "in", array_file]),
            (2, ["inspect", "in", *draw.choice([[], ["--json"]])]),
        ]
    weights, commands = zip(*choices)
    return draw.choices(commands, weights)[0] + BUDGET


class Runner:
    """Runs wick in a folder, through repeat_main.c, which it builds beside that."""

    def __init__(self, wick, folder):
        source, library = Path(__file__).with_name("repeat_main.c"), folder.with_suffix(".so")
        subprocess.run(["cc", "-O", "-shared", "-fPIC", source, "-o", library], check=True)
        sanitizer = f"exitcode={SANITIZER_STATUS}:print_stacktrace=1"
        self.start = functools.partial(
            subprocess.Popen,
            [wick.resolve(), str(CPU_SECONDS), str(WALL_SECONDS)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            text=True,
            env={
                **os.environ,
                "LD_PRELOAD": str(library),
                "UBSAN_OPTIONS": sanitizer,
                # A quarantine that holds what a few runs free is enough, and stays in the cache.
                "ASAN_OPTIONS": f"{sanitizer}:allocator_may_return_null=1:quarantine_size_mb=16"
                ":malloc_context_size=5:verify_asan_link_order=0",
            },
        )
        self.process = None

    def run(self, words):
        """Gives the exit status or minus the signal, CPU seconds, and peak resident bytes."""
        self.process = self.process or self.start()
        print(*["wick", *words, ""], sep="\t", file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            return self.stop(), 0, 0
        status, microseconds, kibibytes = map(int, answer.split())
        return status, microseconds / 1e6, kibibytes * 1024

    def stop(self):
        process, self.process = self.process, None
        if process:
            process.communicate()
        return process and process.returncode


def fault_of(status, seconds, resident, outputs):
    if status == -signal.SIGPROF or seconds > CPU_SECONDS:
        return f"over {CPU_SECONDS} seconds"
    if status == SANITIZER_STATUS:
        return "a sanitizer's report"
    if status not in (0, 1):
        return f"status {status}"
    if resident > RESIDENT_BYTES:
        return f"{resident} bytes resident"
    return f"it failed, and left {outputs}" if status and outputs else None


def try_copies(options, numbers):
    """Gives a count of each (command, status) and of "faults", and the worst time and memory."""
    originals = read_corpus(options.corpus)
    shares = list(itertools.accumulate(map(share, originals)))
    counts, slowest, largest = collections.Counter(), 0.0, 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        folder.mkdir()
        runner = Runner(options.wick, folder)
        for number in numbers:
            draw = random.Random(f"{options.seed} {number}")
            original = draw.choices(originals, cum_weights=shares)[0]
            words = draw_command(draw, original)
            files = {
                "in": original.content,
                **({"calls": original.calls} if "calls" in words else {}),
            }
            victim = "calls" if "calls" in files and draw.random() < 0.25 else "in"
            files[victim] = damage(draw, files[victim])
            for name, content in files.items():
                (folder / name).write_bytes(content)
            status, seconds, resident = runner.run(words)
            outputs = set(os.listdir(folder)) - {"messages", *files}
            fault = fault_of(status, seconds, resident, outputs)
            if fault:
                runner.stop()
                kept = options.keep / f"{options.seed}-{number}"
                shutil.copytree(folder, kept, dirs_exist_ok=True)
                (kept / "command").write_text(shlex.join(words) + "\n")
                said = (folder / "messages").read_text(errors="replace")[:3000]
                print(f"FAIL {kept}, from {original.path}: {fault}\n{said}", flush=True)
            for name in (*outputs, *files, "messages"):
                (folder / name).unlink()
            counts.update({(words[0], status): 1, "faults": 1 if fault else 0, "seconds": seconds})
            slowest, largest = max(slowest, seconds), max(largest, resident)
        runner.stop()
    return counts, slowest, largest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wick", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, default=Path("build/damaged"))
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.count)
    with concurrent.futures.ProcessPoolExecutor(options.jobs) as pool:
        parts = [numbers[job :: options.jobs] for job in range(options.jobs)]
        counts, slowest, largest = zip(*pool.map(try_copies, itertools.repeat(options), parts))
    total = sum(counts, collections.Counter())
    for command in sorted({key[0] for key in total if isinstance(key, tuple)}):
        print(f"{command:10}{total[command, 0]:7} with status 0,{total[command, 1]:7} with 1")
    print(
        f"{options.count} damaged copies, {total['faults']} faults. CPU time: "
        f"{1000 * total['seconds'] / options.count:.1f} ms on average, {max(slowest):.2f} s at "
        f"most. Resident: {max(largest) >> 20} MiB at most."
    )
    return 1 if total["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
