"""Times Silero VAD, one 512-sample chunk a call on one thread, in wick, ONNX Runtime and PyTorch.

Each contestant's probabilities are first checked against PyTorch's. They then take turns, one pass
over the recording at a time, so that a slow spell of the machine falls on all of them.
"""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
import wave
from pathlib import Path
from typing import Callable, Tuple

import numpy as np
import onnxruntime
import torch
import wick
from processes import cost_of

RATE, CHUNK, CONTEXT, HIDDEN = 16000, 512, 64, 128
# One pass from a fresh state: the probability and the microseconds of each call.
Pass = Callable[[], Tuple[np.ndarray, np.ndarray]]

FIRST_RESULT_IN_WICK = """
import sys, numpy, wick
print(wick.load(sys.argv[1])(numpy.zeros((1, 512), "f"), 16000))
"""
FIRST_RESULT_IN_ONNX = """
import sys, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
feed = {"input": numpy.zeros((1, 576), "f"), "state": numpy.zeros((2, 1, 128), "f"),
        "sr": numpy.array(16000)}
print(onnxruntime.InferenceSession(sys.argv[1], options).run(None, feed)[0])
"""
FIRST_RESULT_IN_PYTORCH = """
import sys, torch
torch.set_num_threads(1)
print(torch.jit.load(sys.argv[1])(torch.zeros(1, 512), 16000))
"""


def read_chunks(path: Path) -> np.ndarray:
    with wave.open(str(path)) as file:
        if file.getparams()[:3] != (1, 2, RATE):
            raise SystemExit(f"{path}: expected one channel of 16-bit samples at {RATE} Hz")
        samples = np.frombuffer(file.readframes(file.getnframes() // CHUNK * CHUNK), np.int16)
    return (samples.astype(np.float32) / 32768).reshape(-1, 1, CHUNK)


def with_context(chunks: np.ndarray) -> np.ndarray:
    """The ONNX files leave it to the caller to put the last samples before each chunk."""
    earlier = np.concatenate([np.zeros_like(chunks[:1]), chunks[:-1]])
    return np.concatenate([earlier[..., -CONTEXT:], chunks], axis=2)


def timed(
    count: int, call: Callable[[int], object], read: Callable[[], float]
) -> tuple[np.ndarray, np.ndarray]:
    probabilities, times = np.empty(count), np.empty(count)
    for i in range(count):
        began = time.perf_counter()
        call(i)
        times[i] = (time.perf_counter() - began) * 1e6
        probabilities[i] = read()
    return probabilities, times


def pytorch_from_python(path: Path, chunks: np.ndarray) -> Pass:
    model, inputs, latest = torch.jit.load(path), list(torch.from_numpy(chunks)), [torch.zeros(1)]

    def call(i: int) -> None:
        latest[0] = model(inputs[i], RATE)

    def run() -> tuple[np.ndarray, np.ndarray]:
        model.reset_states()
        with torch.no_grad():
            return timed(len(inputs), call, lambda: latest[0].item())

    return run


def wick_from_python(path: Path, chunks: np.ndarray) -> Pass:
    model, inputs, latest = wick.load(path), list(chunks), [np.zeros(1)]

    def call(i: int) -> None:
        latest[0] = model(inputs[i], RATE)

    def run() -> tuple[np.ndarray, np.ndarray]:
        wick.reset(model)
        return timed(len(inputs), call, lambda: latest[0].item())

    return run


def bare_call_microseconds(model: wick.Module, chunks: np.ndarray) -> float:
    """The median over one pass, without the function that `timed` puts around each call."""
    times, clock = [], time.perf_counter
    wick.reset(model)
    for chunk in list(chunks):
        began = clock()
        model(chunk, RATE)
        times.append(clock() - began)
    return statistics.median(times) * 1e6


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def splits_state(session: onnxruntime.InferenceSession) -> bool:
    return "h" in (given.name for given in session.get_inputs())


def onnx_from_python(path: Path, chunks: np.ndarray) -> Pass:
    session, windows = open_session(path), list(with_context(chunks))
    outputs: list[np.ndarray] = []
    names = ["h", "c"] if splits_state(session) else ["state"]
    feed = {} if splits_state(session) else {"sr": np.array(RATE)}

    def call(i: int) -> None:
        feed["input"] = windows[i]
        outputs[:] = session.run(None, feed)
        feed.update(zip(names, outputs[1:]))

    def run() -> tuple[np.ndarray, np.ndarray]:
        feed.update({name: np.zeros((2 // len(names), 1, HIDDEN), np.float32) for name in names})
        return timed(len(windows), call, lambda: outputs[0].item())

    return run


def onnx_from_c(build: Path, path: Path, chunks: np.ndarray) -> Pass:
    library, windows = ctypes.CDLL(str(build / "libonnx_stream.so")), with_context(chunks)
    library.onnx_stream_open.restype = ctypes.c_void_p
    stream = ctypes.c_void_p(
        library.onnx_stream_open(bytes(path), splits_state(open_session(path)))
    )

    def run() -> tuple[np.ndarray, np.ndarray]:
        probabilities, times = np.empty(len(windows), np.float32), np.empty(len(windows))
        count = ctypes.c_size_t(len(windows))
        library.onnx_stream_run(stream, windows.ctypes, count, probabilities.ctypes, times.ctypes)
        return probabilities, times

    return run


def compare_calls(
    build: Path, model: Path, onnx_files: list[Path], audio: Path, rounds: int
) -> None:
    chunks = read_chunks(audio)
    contestants = {"wick, from Python": wick_from_python(model, chunks)}
    for path in onnx_files:
        contestants[f"ONNX Runtime, {path.name}, from Python"] = onnx_from_python(path, chunks)
        contestants[f"ONNX Runtime, {path.name}, from C"] = onnx_from_c(build, path, chunks)
    contestants["PyTorch, from Python"] = reference = pytorch_from_python(model, chunks)
    expected = reference()[0]
    for name, run in contestants.items():
        np.testing.assert_allclose(run()[0], expected, rtol=0, atol=1e-4, err_msg=name)

    # For each round: the median, the 99th percentile and the worst of its calls.
    figures: dict[str, list[list[float]]] = {name: [] for name in ["wick, from C", *contestants]}
    command = [
        build / "wick",
        "bench",
        model,
        audio,
        str(RATE),
        f"--chunk={CHUNK}",
        "--passes=1",
        "--json",
    ]
    module, added = wick.load(model), []
    for _ in range(rounds):
        report = json.loads(
            subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL)
        )
        figures["wick, from C"].append(
            [report[f"call_{key}_us"] for key in ("median", "p99", "max")]
        )
        added.append(bare_call_microseconds(module, chunks) - report["call_median_us"])
        for name, run in contestants.items():
            figures[name].append(list(np.quantile(run()[1], [0.5, 0.99, 1])))

    print(f"{rounds} rounds of {len(chunks)} calls; wick uses {report['isa']}\n")
    print("| µs a call | median | 99th percentile | worst | wick is faster by |")
    print("|---|--:|--:|--:|--:|")
    medians = {name: np.median(rows, axis=0) for name, rows in figures.items()}
    for name, (median, p99, _) in medians.items():
        own = medians["wick, from C" if name.endswith("from C") else "wick, from Python"][0]
        ratio = "" if name.startswith("wick") else f"{median / own:.1f}×"
        print(f"| {name} | {median:.1f} | {p99:.0f} | {np.max(figures[name]):.0f} | {ratio} |")
    print(f"\nThe Python package adds {np.median(added):.1f} µs to a call.")


def compare_processes(build: Path, model: Path, onnx_files: list[Path]) -> None:
    with tempfile.NamedTemporaryFile() as one_chunk:
        with wave.open(one_chunk.name, "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(bytes(2 * CHUNK))
        commands: dict[str, list[object]] = {
            "`wick run`": [build / "wick", "run", model, one_chunk.name, RATE],
            "Python with wick": [sys.executable, "-c", FIRST_RESULT_IN_WICK, model],
        }
        for path in onnx_files:
            if not splits_state(open_session(path)):
                commands[f"Python with ONNX Runtime, {path.name}"] = [
                    sys.executable,
                    "-c",
                    FIRST_RESULT_IN_ONNX,
                    path,
                ]
        commands["Python with PyTorch"] = [sys.executable, "-c", FIRST_RESULT_IN_PYTORCH, model]
        print("\n| a process that gives one result | ms | MB resident |\n|---|--:|--:|")
        for name, command in commands.items():
            seconds, megabytes = zip(*(cost_of(command) for _ in range(5)))
            print(f"| {name} | {statistics.median(seconds) * 1e3:.1f} | {max(megabytes):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument(
        "--models", type=Path, required=True, help="a folder with one .jit file and its .onnx forms"
    )
    parser.add_argument(
        "--audio", type=Path, default=Path(__file__).parents[1] / "demo" / "clip.wav"
    )
    parser.add_argument("--rounds", type=int, default=25)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # one core for all, children too
    (model,), onnx_files = options.models.glob("*.jit"), sorted(options.models.glob("*.onnx"))
    print(f"ONNX Runtime {onnxruntime.__version__}, PyTorch {torch.__version__}")
    compare_calls(options.build, model, onnx_files, options.audio, options.rounds)
    compare_processes(options.build, model, onnx_files)


if __name__ == "__main__":
    main()
