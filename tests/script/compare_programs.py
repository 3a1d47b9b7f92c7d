"""Runs random TorchScript programs in PyTorch, and in wick with and without its passes.

    python compare_programs.py build/wick --count 2000 [--first SEED] [--keep FOLDER]

It needs PyTorch. Results must be equal exactly. With --keep, a program that differs leaves its
source, its model files and its calls in a folder named after its seed.
"""

import argparse
import collections
import copy
import functools
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any, Counter, Iterator, List, Optional, Tuple

import torch
from random_programs import Program, generate
from torch.jit.mobile import LiteScriptModule, _load_for_lite_interpreter


def snapshot(value: Any) -> Any:
    """Plain values whose repr tells every difference that matters, but for the sign of a zero."""
    if isinstance(value, torch.Tensor):
        return {str(value.dtype): (value + 0).tolist()}
    if isinstance(value, dict):
        return {key: snapshot(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(snapshot(item) for item in value)
    return value


def save_models(seed: int, program: Program, folder: Path) -> Tuple[List[Path], ModuleType]:
    """Returns the model files, and the program as a Python module."""
    source = folder / "program.py"
    source.write_text(program.source)
    module = sys.modules[f"program{seed}"] = ModuleType(f"program{seed}")
    module.__file__ = str(source)
    exec(compile(program.source, source, "exec"), vars(module))
    scripted = torch.jit.script(module.Model().eval())
    if program.frozen:
        scripted = torch.jit.freeze(scripted, preserved_attrs=program.methods)
    files = [folder / "model.pt"]
    scripted.save(str(files[0]))
    if program.for_mobile:
        files.append(folder / "model.ptl")
        scripted._save_for_lite_interpreter(str(files[1]))
    return files, module


def answers_of(model: Any, calls: list) -> list:
    """The results up to the first call that raises. PyTorch's own optimiser is left out."""
    is_lite, answers = isinstance(model, LiteScriptModule), []
    with torch.no_grad(), torch.jit.optimized_execution(False):
        for call in copy.deepcopy(calls):
            name = call["method"]
            method = functools.partial(model.run_method, name) if is_lite else getattr(model, name)
            try:
                answers.append(snapshot(method(*call["args"])))
            except (torch.jit.Error, RuntimeError, ValueError) as error:
                if "refused" not in str(error):
                    raise RuntimeError(str(error).strip().splitlines()[-1]) from error
                break
    return answers


def run_wick(
    command: List[Any], calls: list, folder: Path, name: str
) -> Tuple[Optional[list], str]:
    """Returns the results, or None and what wick said."""
    calls_file, results_file = folder / f"{name}.pt", folder / "results.pt"
    torch.save(calls, calls_file)
    words = [*command, "--calls", calls_file, "-o", results_file]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    if done.returncode != 0:
        return None, f"exit status {done.returncode}: {done.stderr.strip()[:1500]}"
    return snapshot(torch.load(results_file)), ""


def differences(command: List[Any], calls: list, answers: list, folder: Path) -> Iterator[str]:
    results, message = run_wick(command, calls[: len(answers)], folder, "calls")
    if results is None:
        yield message
        return
    for number, (result, answer) in enumerate(zip(results, answers)):
        if repr(result) != repr(answer):
            yield f"call {number} gives\n    {result}\n  and not\n    {answer}"
            return
    if len(results) != len(answers):
        yield f"{len(results)} results for {len(answers)} calls"
    if len(answers) < len(calls):
        results, message = run_wick(command, calls[: len(answers) + 1], folder, "failing-calls")
        if not message.startswith("exit status 1:") or "refused" not in message:
            yield f"call {len(answers)} does not raise the model's error: {message}"


def judge(wick: str, file: Path, calls: list, answers: list) -> List[str]:
    return [
        f"{' '.join([file.name, *flags])}: {difference}"
        for flags in ([], ["--no-optimize"])
        for difference in differences([wick, "run", file, *flags], calls, answers, file.parent)
    ]


def compare(wick: str, seed: int, folder: Path, tally: Counter[str]) -> Iterator[str]:
    try:
        files, module = save_models(seed, generate(seed), folder)
        answers = answers_of(torch.jit.load(str(files[0])), module.calls)
    except RuntimeError as error:  # its compiler has faults, and can't load all that it saves
        print(f"seed {seed} is left out: {str(error).strip().splitlines()[0][:100]}")
        tally["left out"] += 1
        return
    tally.update({"programs": 1, "also as bytecode": len(files) - 1, "calls": len(answers)})
    for file in files:
        faults = judge(wick, file, module.calls, answers)
        if not faults:
            continue
        # PyTorch sometimes miscompiles. Then its lite interpreter decides, or plain Python.
        other = _load_for_lite_interpreter(str(file)) if file.suffix == ".ptl" else module.Model()
        if judge(wick, file, module.calls, answers_of(other, module.calls)):
            yield from faults
        else:
            print(f"seed {seed}, {file.name}: PyTorch disagrees with itself")
            tally["with two answers from PyTorch"] += 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wick")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    tally: Counter[str] = collections.Counter(differ=0)
    for seed in range(options.first, options.first + options.count):
        with tempfile.TemporaryDirectory() as folder:
            faults = list(compare(options.wick, seed, Path(folder), tally))
            tally["differ"] += bool(faults)
            for fault in faults:
                print(f"seed {seed}, {fault}", flush=True)
            if faults and options.keep:
                shutil.copytree(folder, options.keep / str(seed), dirs_exist_ok=True)
    print(", ".join(f"{count} {what}" for what, count in tally.most_common()))
    return 1 if tally["differ"] or tally["programs"] < 0.8 * options.count else 0


if __name__ == "__main__":
    sys.exit(main())
