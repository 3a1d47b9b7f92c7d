"""Exported programs. Run it with the newest PyTorch, and with 2.4 for the older archive layout."""

from collections import namedtuple

import torch
from fixtures import call, write_case
from torch import nn
from torch.export import Dim
from torch.utils import _pytree as pytree

Span = namedtuple("Span", "low high")
pytree._register_namedtuple(Span, serialized_type_name="Span")


def saver(module, example, decompose=False, **options):
    def save(path):
        options.setdefault("strict", False)
        program = torch.export.export(module.eval(), example["args"], example["kwargs"], **options)
        if decompose:
            program = program.run_decompositions()
        torch.export.save(program, path, extra_files={"labels.txt": "low,high"})

    return save


class Meter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(3))
        self.register_buffer("peak", torch.zeros(3), persistent=False)

    def forward(self, x):
        self.total.add_(x)
        self.peak.copy_(torch.maximum(self.peak, x))
        return self.total + self.peak


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(3, 3), nn.Tanh(), nn.Linear(3, 3))
        self.layers[2].weight = self.layers[0].weight
        self.meter = Meter()
        self.offset = torch.tensor([1.0, 2.0, 3.0])

    def forward(self, x, history):
        history[1:].mul_(0.5)
        return self.meter(self.layers(x).detach() + self.offset) + history[1], history.sum()


class Nested(nn.Module):
    def forward(self, batch, span, repeats, *, mode, scale):
        rows, longer = batch["rows"], batch["more"][0]
        joined = torch.cat([rows, longer]).repeat(repeats, 1) * scale
        if span.low.shape[0] < span.high.shape[0]:
            joined = torch.div(joined, 2, rounding_mode=mode)
        size = rows.shape[0]
        return {"joined": joined, 7: [span.low.sum() - span.high.sum(), size * 2 // 3], "no": None}


class Control(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(2, 2)

    def forward(self, x, count):
        from torch._higher_order_ops import map, scan, while_loop

        n = count.item()
        torch._check(n >= 0)
        torch._check(n <= 5)
        torch._assert_async(x.isfinite().all(), "x is not finite")
        torch.ops.aten._print("turning")
        chosen = torch.cond(x.sum() > 0, lambda v: self.layer(v), lambda v: v.neg(), (x,))
        _, doubled = while_loop(
            lambda i, v: i < count, lambda i, v: (i + 1, v * 2), (torch.tensor(0), x)
        )
        mapped = map(lambda row, other: row * other.sum(), x, chosen.detach())
        last, sums = scan(lambda total, row: (total + row, total - row), x[0].clone(), x)
        return chosen, doubled, mapped, last, sums, torch.ones(n)


class Regions(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(2, 2)

    def forward(self, x):
        with torch.no_grad():
            frozen = self.layer(x)
        with torch.autocast("cpu", dtype=torch.bfloat16):
            reduced = self.layer(x)
            full = torch.prod(reduced)
        size = x.shape[0]
        numbers = torch.sym_max(size, 4), size / 4, -size % 3, torch.sym_float(size) ** 0.5
        return frozen, reduced, full, torch.ops.aten.sub.Tensor(2, x.long()), numbers


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(2, 3)

    def forward(self, x, state):
        return self.lstm(x, state)


def stateful(name, decompose=False):
    history = torch.rand(2, 3)
    calls = [call(torch.rand(3), history) for _ in range(3)]
    calls.insert(1, call(torch.rand(4), history, fails_with=["dimension 0", "must be 3", "is 4"]))
    write_case(name, saver(Stateful(), call(torch.rand(3), torch.rand(2, 3)), decompose), calls)


def nested():
    def inputs(rows=4, longer=9, low=2, high=3, repeats=2, mode="floor", **more):
        batch = {"rows": torch.rand(rows, 2) * 9, "more": [torch.rand(longer, 2)]}
        span = Span(torch.rand(low), torch.rand(high))
        return call(batch, span, repeats, scale=torch.rand(2), mode=mode, **more)

    rows = Dim("rows", min=3, max=8)
    shapes = {
        "batch": {"rows": {0: rows}, "more": [{0: 2 * rows + 1}]},
        "span": Span({0: Dim.AUTO}, {0: Dim.AUTO}),
        **dict.fromkeys(["repeats", "mode", "scale"]),
    }
    calls = [
        inputs(),
        inputs(rows=8, longer=17, high=9),
        inputs(rows=9, longer=19, fails_with=['batch["rows"]', "at most 8", "9"]),
        inputs(rows=2, longer=5, fails_with=["at least 3"]),
        inputs(longer=11, fails_with=['batch["more"][0]', "must be 9", "11"]),
        inputs(low=4, fails_with=["span.low", "<", "float32[4]"]),
        inputs(repeats=3, fails_with=["repeats", "must be 2", "3"]),
        inputs(mode="trunc", fails_with=["floor", "trunc"]),
        inputs(fails_with=["keys", 'lacks "more"']),
        inputs(fails_with=['batch["more"]', "1 item", "has 2"]),
    ]
    del calls[-2]["args"][0]["more"]
    calls[-1]["args"][0]["more"] *= 2
    save = saver(Nested(), inputs(), dynamic_shapes=shapes)
    write_case("export-call", save, calls)


def control(name, decompose):
    x = torch.rand(3, 2)
    calls = [
        call(x, torch.tensor(3)),
        call(-x, torch.tensor(0)),
        call(x, torch.tensor(6), fails_with=["<= 5"]),
        call(x / 0, torch.tensor(1), fails_with=["x is not finite"]),
    ]
    write_case(name, saver(Control().requires_grad_(False), calls[0], decompose), calls)


if torch.__version__.startswith("2.4"):
    stateful("export-state-2.4")
else:
    stateful("export-state")
    stateful("export-state-core", decompose=True)
    nested()
    control("export-control", decompose=False)
    control("export-control-core", decompose=True)
    turns = [call(torch.rand(rows, 2) * 3) for rows in (3, 5)]
    regions = saver(Regions(), turns[0], dynamic_shapes=({0: Dim("rows")},))
    write_case("export-regions", regions, turns, atol=1e-2, rtol=1e-2)
    step = call(torch.rand(4, 1, 2), (torch.rand(1, 1, 3), torch.rand(1, 1, 3)))
    write_case("export-lstm", saver(Recurrent(), step), [step])
