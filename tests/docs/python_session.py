"""Runs a page's Python blocks in one namespace. Each comes as a line of JSON, and is answered with
a line of its exit status and what it printed."""

import contextlib
import io
import json
import os
import sys
import traceback

AROUND_PYTORCH = """
import torch
model = torch.nn.Sequential(torch.nn.Linear(2, 4), torch.nn.ReLU(), torch.nn.Linear(4, 3))
x = torch.ones(2, 2)
"""


def run(source, names):
    if "torch." in source and "import torch" not in source and "torch" not in names:
        given = {}
        exec(AROUND_PYTORCH, given)
        names.update({**given, **names})
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            exec(source, names)
        except Exception:
            return 1, printed.getvalue() + traceback.format_exc()
    return 0, printed.getvalue()


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # so that what a subprocess prints is not taken for an answer
    sys.path[0] = os.getcwd()
    namespace = {"__name__": "__main__"}
    for line in sys.stdin:
        print(json.dumps(run(json.loads(line), namespace)), file=answers, flush=True)
