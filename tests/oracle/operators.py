"""Compares every tensor operator of a build with PyTorch's, on seeded random arguments.

    python tests/oracle/operators.py build/tests/call_operators [NAME...]

It needs PyTorch. A NAME is a regular expression for overloads, such as "add" or "fft_.*". Schemas,
dtypes, shapes, strides, elements and aliasing must agree, and where PyTorch raises, wick must give
an error. drawing.py says how arguments are chosen and how to write a recipe; differences.py lists
what differs on purpose.
"""

import argparse
import contextlib
import importlib
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

sys.dont_write_bytecode = True
os.environ.update(TORCH_CPP_LOG_LEVEL="ERROR", CMOCKA_TEST_ABORT="1")
import drawing  # noqa: E402
import judging  # noqa: E402
import torch  # noqa: E402

BATCH = 500


def pytorch_operator(schema):
    name, _, overload = schema.split("(")[0].partition(".")
    namespace, name = name.split("::")
    packet = getattr(getattr(torch.ops, namespace), name, None)
    return getattr(packet, overload or "default", None) if hasattr(packet, "overloads") else None


def without_aliases(schema):
    return re.sub(r"(Tensor|\])\([a-z*][^)]*\)", r"\1", str(schema))


def schema_fault(own, operator):
    theirs = without_aliases(operator._schema)
    same = without_aliases(torch._C.parse_schema(own)) == theirs
    return None if same else f"the schema should be {theirs}"


def is_tensor_operator(schema):
    """Not one of the language's, which change lists and dicts."""
    return "Tensor" in schema and not re.search(r"\]\(\w!\)|Dict\(", schema)


def full_name(schema):
    return schema.split("(")[0]


def short_name(schema):
    return full_name(schema).replace("aten::", "")


def ask_wick(options, calls):
    """An answer for each call. Where wick crashes, the answer is an exception."""
    if not calls:
        return []
    with tempfile.TemporaryDirectory() as folder:
        question, answer = Path(folder, "calls.pt"), Path(folder, "answers.pt")
        torch.save(calls, question)
        words = [options.program, question] + ([] if options.extreme else [answer])
        done = subprocess.run(words, capture_output=True, errors="replace")
        if done.returncode == 0:
            return (
                [None] * len(calls) if options.extreme else torch.load(answer, weights_only=False)
            )
    at = int((re.findall(r"^\d+$", done.stdout, re.M) or [len(calls)])[-1])
    if at == len(calls) and len(calls) > 1:
        return ask_wick(options, calls[: at // 2]) + ask_wick(options, calls[at // 2 :])
    at = min(at, len(calls) - 1)
    crash = RuntimeError(
        f"wick exits with {done.returncode}: {' '.join(done.stderr.split())[:600]}"
    )
    return [*ask_wick(options, calls[:at]), crash, *ask_wick(options, calls[at + 1 :])]


def in_child(function, items):
    """Yields the result for each item, or None where the function kills its process."""

    def work(rest, pipe):
        for item in rest:
            pipe.send(function(*item))

    context, done = multiprocessing.get_context("fork"), 0
    while done < len(items):
        reader, writer = context.Pipe(duplex=False)
        child = context.Process(target=work, args=(items[done:], writer))
        child.start()
        writer.close()
        with contextlib.suppress(EOFError):
            while True:
                yield reader.recv()
                done += 1
        child.join()
        if child.exitcode > 0:
            raise RuntimeError("the comparison itself failed")
        if done < len(items):
            yield None
            done += 1


class Trial:
    def __init__(self, options):
        self.options = options
        self.pending = []
        self.faults = defaultdict(list)
        self.accepted = Counter()
        self.counts = Counter()

    def report(self, schema, fault):
        name = short_name(schema)
        if judging.is_allowed(name, fault):
            self.counts["known differences"] += 1
        else:
            self.faults[name].append(fault)

    def add(self, schema, operator):
        first, is_extreme = self.options.seed, self.options.extreme
        arguments_for = drawing.extreme_arguments_for if is_extreme else drawing.arguments_for
        try:
            seeds = range(first, first + self.options.draws)
            drawn = [(seed, arguments_for(operator._schema, seed)) for seed in seeds]
        except NotImplementedError as error:
            self.report(schema, f"it needs a recipe: {error}")
            return
        self.accepted[schema] += 0
        self.pending += [(schema, operator, seed, arguments) for seed, arguments in drawn]
        if len(self.pending) >= BATCH:
            self.flush()

    def judge(self, schema, operator, seed, arguments, answer):
        """Whether PyTorch accepts the call, and what is wrong with wick's answer."""
        if self.options.verbose:
            print(full_name(schema), seed, arguments, "\nwick:", answer, flush=True)
        if self.options.extreme or isinstance(answer, Exception):
            return False, None
        expected = judging.call_pytorch(operator, arguments)
        if self.options.verbose:
            print("PyTorch:", expected, flush=True)
        fault = judging.fault_of(operator, schema, arguments, answer, expected)
        return not isinstance(expected, str), fault

    def flush(self):
        calls = [(full_name(schema), arguments) for schema, _, _, arguments in self.pending]
        trials = [(*call, got) for call, got in zip(self.pending, ask_wick(self.options, calls))]
        verdicts = list(in_child(self.judge, trials))
        for (schema, _, seed, arguments, answer), verdict in zip(trials, verdicts):
            call = f"seed {seed}, {judging.describe(arguments)}"
            if isinstance(answer, Exception):
                self.faults[short_name(schema)].append(f"{call}: {answer}")
            elif self.options.extreme:
                self.counts["calls survived"] += 1
            elif verdict is None:
                print(f"PyTorch crashes on {short_name(schema)}: {call}")
                self.counts["crashes of PyTorch"] += 1
            else:
                is_accepted, fault = verdict
                self.counts["results" if is_accepted else "errors"] += 1
                self.accepted[schema] += is_accepted
                if fault:
                    self.report(schema, f"{call}: {fault}")
        self.pending = []


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("program", help="tests/call_operators of a build")
    parser.add_argument("names", nargs="*", default=[".*"])
    parser.add_argument("--draws", type=int, default=30, help="calls of each overload")
    parser.add_argument(
        "--seed", type=int, default=0, help="of the first call; the others count on"
    )
    parser.add_argument("--show", type=int, default=2, help="faults to print for each overload")
    parser.add_argument(
        "--extreme", action="store_true", help="try limits, and only look for crashes"
    )
    parser.add_argument("--verbose", action="store_true", help="print every call and both answers")
    return parser.parse_args()


def main():
    options = parse_options()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for path in [*sorted(Path(__file__).parent.glob("recipes_*.py")), Path("differences.py")]:
        importlib.import_module(path.stem)
    wanted = re.compile(rf"aten::({'|'.join(options.names)})_?(\.\w+)?")
    trial = Trial(options)
    for schema in subprocess.check_output([options.program], text=True).splitlines():
        if not is_tensor_operator(schema) or not wanted.fullmatch(full_name(schema)):
            continue
        operator = pytorch_operator(schema)
        fault = schema_fault(schema, operator) if operator else "PyTorch has no such overload"
        if fault:
            trial.report(schema, fault)
        elif options.extreme or not judging.is_skipped(short_name(schema)):
            trial.add(schema, operator)
    trial.flush()
    for schema, count in trial.accepted.items():
        if count == 0 and options.draws >= 100 and not options.extreme:
            trial.report(schema, "it needs a recipe: PyTorch refuses every call")
    for name, faults in trial.faults.items():
        for fault in faults[: options.show]:
            print(f"FAIL {name} ({len(faults)}): {fault}")
    counts = ", ".join(f"{count} {kind}" for kind, count in sorted(trial.counts.items()))
    print(f"{len(trial.accepted)} overloads: {counts}; {len(trial.faults)} overloads failed")
    return 1 if trial.faults or not trial.accepted else 0


if __name__ == "__main__":
    sys.exit(main())
