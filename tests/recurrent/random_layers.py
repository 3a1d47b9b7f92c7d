"""Compares wick with PyTorch on recurrent layers of random sizes and options.

Usage: random_layers.py WICK COUNT
"""

import random
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import List, Optional

import torch
from torch import Tensor, nn

TOLERANCES = {torch.float32: 2e-5, torch.float64: 1e-12, torch.bfloat16: 0.03, torch.float16: 0.004}
KINDS = {"lstm": nn.LSTM, "gru": nn.GRU, "tanh": nn.RNN, "relu": nn.RNN}


class Layer(nn.Module):
    def forward(
        self,
        kind: str,
        x: Tensor,
        sizes: Optional[Tensor],
        state: List[Tensor],
        w: List[Tensor],
        layers: int,
        flags: List[bool],
    ) -> List[Tensor]:
        bias, both, first = flags
        h = state[0]
        if sizes is not None:
            if kind == "lstm":
                return list(torch.lstm(x, sizes, state, w, bias, layers, 0.0, False, both))
            if kind == "gru":
                return list(torch.gru(x, sizes, h, w, bias, layers, 0.0, False, both))
            if kind == "tanh":
                return list(torch.rnn_tanh(x, sizes, h, w, bias, layers, 0.0, False, both))
            return list(torch.rnn_relu(x, sizes, h, w, bias, layers, 0.0, False, both))
        if kind == "lstm":
            return list(torch.lstm(x, state, w, bias, layers, 0.0, False, both, first))
        if kind == "gru":
            return list(torch.gru(x, h, w, bias, layers, 0.0, False, both, first))
        if kind == "tanh":
            return list(torch.rnn_tanh(x, h, w, bias, layers, 0.0, False, both, first))
        return list(torch.rnn_relu(x, h, w, bias, layers, 0.0, False, both, first))


def size(most):
    return int((most + 1) ** random.random())


def random_arguments():
    kind = random.choice(list(KINDS))
    dtype = random.choices(list(TOLERANCES), [7, 1, 1, 1])[0]
    features, hidden, steps, batch, layers = size(300), size(200), size(60), size(40), size(3)
    if random.random() < 0.2:  # one sequence of a large layer has a kernel of its own
        hidden, batch = random.randint(60, 260), 1
    bias, both, first = flags = [random.random() < 0.5 for _ in range(3)]
    projection = {"proj_size": random.choice([0, size(hidden) - 1])} if kind == "lstm" else {}
    rnn = KINDS[kind](features, hidden, layers, bias=bias, bidirectional=both, **projection)
    x, sizes = torch.randn(steps, batch, features) / features**0.5, None
    if random.random() < 0.3:
        lengths = torch.randint(1, steps + 1, [batch]).sort(descending=True).values
        x, sizes = nn.utils.rnn.pack_padded_sequence(x, lengths)[:2]
    elif first:
        x = x.transpose(0, 1).contiguous()
    widths = [rnn.proj_size or hidden, hidden]
    state = [torch.randn(layers * (1 + both), batch, width).to(dtype) for width in widths]
    weights = [weight.detach().to(dtype) for weight in rnn.parameters()]
    return kind, x.to(dtype), sizes, state, weights, layers, flags


def main(wick, count):
    warnings.simplefilter("ignore")
    random.seed(count)
    torch.manual_seed(count)
    torch.set_num_threads(1)
    calls = [{"method": "forward", "args": random_arguments(), "kwargs": {}} for _ in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        model, given, out = (Path(folder, name) for name in ("model.pt", "calls.pt", "out.pt"))
        torch.jit.script(Layer()).save(model)
        torch.save(calls, given)
        answers = []
        for threads in ("1", "3"):
            command = [wick, "run", model, "--calls", given, "-o", out, "--threads", threads]
            subprocess.run(command, check=True)
            answers.append(torch.load(out))
    torch.testing.assert_close(answers[1], answers[0], rtol=0, atol=0)
    for call, got in zip(calls, answers[0]):
        want = Layer()(*call["args"])
        tolerance = TOLERANCES[want[0].dtype]
        torch.testing.assert_close(got, want, rtol=tolerance, atol=tolerance)
    print(f"{count} random recurrent layers agree with PyTorch")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
