"""Finds the speech in a WAV file, or in a folder of them, with Silero VAD.

It prints a line of JSON for each file, with times in seconds. A folder is shared out by Dask's
distributed scheduler (pip install distributed), and its files come in the order that they finish.
A file that can't be read gets an "error", the others go on, and the exit status is then 1.
"""

from __future__ import annotations

import argparse
import itertools
import json
import logging
import math
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Iterator

import speech_timestamps
import wav_files
import wick

SUFFIXES = {".wav", ".wave"}
# These are reported, so that nobody takes them for silent.
OTHER_AUDIO = {".aac", ".aif", ".aiff", ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wma"}


def examine(source: Path | bytes, model: wick.Module, settings: dict[str, Any]) -> dict[str, Any]:
    try:
        samples, rate, is_cut_short = wav_files.read_wav(
            source if isinstance(source, bytes) else source.read_bytes()
        )
    except OSError as error:
        return {"error": error.strerror}
    except ValueError as error:
        return {"error": str(error)}
    model_rate = rate if rate in speech_timestamps.WINDOWS else 16000
    speech = speech_timestamps.get_speech_timestamps(
        wav_files.resample(samples, rate, model_rate),
        wick.clone(model),  # a worker's threads share `model`, and each stream needs its own state
        sampling_rate=model_rate,
        return_seconds=True,
        time_resolution=3,
        **settings,
    )
    warning = {"warning": "the file ends before its header says"} if is_cut_short else {}
    return {"seconds": round(len(samples) / rate, 3), "speech": speech, **warning}


def connect(stack: ExitStack, scheduler: str | None, workers: int) -> Any:
    import cloudpickle
    import distributed

    # Workers then need wick and numpy, but not these files.
    cloudpickle.register_pickle_by_value(speech_timestamps)
    cloudpickle.register_pickle_by_value(wav_files)
    cluster = scheduler or stack.enter_context(
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",  # or workers serve HTTP on every interface
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.ERROR,
        )
    )
    client = stack.enter_context(distributed.Client(cluster))
    if not client.nthreads():
        print("Waiting for a worker to join the scheduler", file=sys.stderr)
        client.wait_for_workers(1)
    return client


def examine_on_cluster(
    client: Any, paths: list[Path], model: wick.Module, settings: dict[str, Any], send: bool
) -> Iterator[tuple[Path, dict[str, Any]]]:
    import distributed

    [shared_model] = client.scatter([model], broadcast=True, hash=False)  # it travels pickled
    waiting, finished = iter(paths), distributed.as_completed()
    running: dict[distributed.Future, Path] = {}
    while True:
        # Only a few are under way at a time, so that a large folder is never in memory at once.
        room = max(4 * sum(client.nthreads().values()), 1) - len(running)
        batch = list(itertools.islice(waiting, max(room, 0)))
        for path in batch:
            try:
                source = client.scatter(path.read_bytes(), hash=False) if send else path.absolute()
            except OSError as error:
                yield path, {"error": error.strerror}
                continue
            future = client.submit(examine, source, shared_model, settings, pure=False)
            running[future] = path
            finished.add(future)
        if not running and not batch:
            return
        for future in finished.next_batch() if running else ():
            try:
                result = future.result()
            except Exception as error:  # such as a worker that ran out of memory
                result = {"error": f"{type(error).__name__}: {error}"}
            yield running.pop(future), result


def recordings_in(folder: Path) -> Iterator[Path]:
    """Hidden files are skipped, and a folder that can't be listed stands for its files."""
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() in SUFFIXES | OTHER_AUDIO:
                yield path
    yield from (Path(error.filename) for error in unlisted)


def report(results: Iterator[tuple[Path, dict[str, Any]]], total: int) -> int:
    """Returns how many failed."""
    failed, on_terminal = 0, sys.stderr.isatty()
    erase = "\r\033[K" if on_terminal else ""
    for done, (path, result) in enumerate(results, 1):
        print(end=erase, file=sys.stderr, flush=True)
        print(json.dumps({"file": str(path), **result}), flush=True)
        if remark := result.get("error") or result.get("warning"):
            print(f"{str(path)!r}: {remark}", file=sys.stderr)
        failed += "error" in result
        if total > 1:
            end = "" if on_terminal and done < total else "\n"
            print(f"{done} of {total} files, {failed} failed", end=end, file=sys.stderr, flush=True)
    return failed


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("model", type=Path, help="silero_vad.jit")
    add("audio", type=Path, help="a WAV file, or a folder to search for them")
    add("--scheduler", metavar="ADDRESS", help="a running Dask scheduler, for a folder")
    add("--workers", type=int, default=2, help="of the local cluster that is used otherwise (2)")
    add("--send", action="store_true", help="send the files to workers that can't reach them")
    add("--threshold", type=float, default=0.5, help="the probability where speech begins (0.5)")
    add("--min-speech-duration-ms", type=float, default=250, help="shorter is dropped (250)")
    add("--max-speech-duration-s", type=float, default=math.inf, help="longer is cut (no limit)")
    add("--min-silence-duration-ms", type=float, default=100, help="shorter is bridged (100)")
    add("--speech-pad-ms", type=float, default=30, help="the margin on each side (30)")
    arguments = parser.parse_args()
    if arguments.workers < 1 or not 0 <= arguments.threshold <= 1:
        parser.error("expected at least one worker, and a threshold from 0 to 1")
    return arguments


def main() -> int:
    settings = vars(parse_arguments())
    model_path, audio, scheduler, workers, send = (
        settings.pop(name) for name in ("model", "audio", "scheduler", "workers", "send")
    )
    model = wick.load(model_path)
    if not hasattr(model, "reset_states"):
        sys.exit(f"{model_path} is not Silero VAD: it has no method reset_states")
    if not audio.is_dir():
        return report(iter([(audio, examine(audio, model, settings))]), 1)
    paths = list(recordings_in(audio))
    if not paths:
        sys.exit(f"there are no WAV files in {audio}")
    with ExitStack() as stack:
        try:
            client = connect(stack, scheduler, workers)
        except ImportError:
            sys.exit("a folder needs Dask: pip install distributed")
        except ValueError as error:
            sys.exit(f"can't use the scheduler {scheduler}: {error}")
        results = examine_on_cluster(client, paths, model, settings, send)
        return min(report(results, len(paths)), 1)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, wick.Error) as failure:
        sys.exit(str(failure))
    except KeyboardInterrupt:
        sys.exit(130)
