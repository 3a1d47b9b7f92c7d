"""Runs files in the lite interpreter of whichever PyTorch runs this script, from 1.8 on.

    lite_worker.py SHARED JOBS.json

A job has a "model", "calls" and "results". Its outcome goes to a line of standard output: "ran"
(the results are saved), "unloadable", "raised" or "crashed", and a message. Each job runs in a
fork, since old interpreters crash on some files.
"""

from __future__ import annotations

import json
import os
import sys
import warnings
from pathlib import Path

import torch
from torch.jit.mobile import _load_for_lite_interpreter

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(sys.argv[1], "tools")))
import oracle  # noqa: E402


def outcome_of(job: dict[str, str]) -> tuple[str, str]:
    stage = "unloadable"
    try:
        _load_for_lite_interpreter(job["model"])
        stage = "raised"
        results = oracle.replay(job["model"], oracle.load_values(job["calls"]))
    except Exception as error:
        return stage, " ".join(str(error).split())[:300]
    torch.save(results, job["results"])
    return "ran", ""


def in_a_fork(job: dict[str, str]) -> str:
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        silence = os.open(os.devnull, os.O_WRONLY)
        os.dup2(silence, 1)
        os.dup2(silence, 2)
        os.write(writer, json.dumps(outcome_of(job)).encode())
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as answer:
        line = answer.read()
    os.waitpid(child, 0)
    return line or json.dumps(["crashed", ""])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for listed in json.loads(Path(sys.argv[2]).read_text()):
        print(in_a_fork(listed), flush=True)
