"""Cases in which folding or removing too much would give a wrong answer."""

from typing import List

import torch
from fixtures import call, write_case
from torch import Tensor, nn


class Traps(nn.Module):
    seen: List[Tensor]

    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.arange(6.0).view(2, 3))
        self.register_buffer("bias", torch.ones(2))
        self.row = self.weight.detach()[0]
        self.norm = nn.BatchNorm1d(3)
        self.sizes = [1, 2]
        self.seen = []
        self.factor = 2

    def forward(self, x: Tensor) -> Tensor:
        return x @ (self.weight * self.factor).t() + self.bias.exp() + len(self.sizes)

    @torch.jit.export
    def write_through_view(self) -> None:
        self.row.add_(1)

    @torch.jit.export
    def read_write_read(self) -> Tensor:
        before = self.weight.sum()
        self.row.mul_(2)
        return torch.stack([before, self.weight.sum()])

    @torch.jit.export
    def assign(self, factor: int) -> None:
        self.factor = factor
        self.sizes.append(factor)

    @torch.jit.export
    def accumulate(self, turns: int) -> List[float]:
        totals: List[float] = []
        for turn in range(turns):
            fresh = torch.zeros(2)
            fresh[0:1].add_(turn + 1)
            totals.append(float(fresh.sum()))
        return totals

    @torch.jit.export
    def hoard(self) -> Tensor:
        self.seen.append(torch.ones(2))
        return torch.stack(self.seen)

    @torch.jit.export
    def spoil_hoard(self) -> None:
        self.seen[0].mul_(3)

    @torch.jit.export
    def either(self, x: Tensor, own: bool) -> Tensor:
        fresh = torch.ones(3)
        chosen = fresh if own else x.clone()
        chosen.add_(1)
        return fresh * 1

    @torch.jit.export
    def reshape_between(self, x: Tensor) -> List[int]:
        y = x.clone()
        sizes = y.size()
        y.unsqueeze_(0)
        return [sizes[0], y.size()[0]]

    @torch.jit.export
    def only_statistics(self, x: Tensor) -> Tensor:
        self.norm(x)
        mean = self.norm.running_mean
        assert mean is not None
        return mean * 1

    @torch.jit.export
    def untaken(self, x: Tensor, taken: bool) -> Tensor:
        if taken:
            return x + torch.ones(2).view(3)
        return x

    @torch.jit.export
    def swap(self, turns: int) -> List[int]:
        a, b = [1], [2]
        for _ in range(turns):
            a, b = b, a
            a.append(len(b))
        return a + b


# PyTorch's own optimiser falls into some of these traps, so the answers are taken without it.
torch._C._set_graph_executor_optimize(False)
x = torch.arange(12.0).view(4, 3) / 8
write_case(
    "passes",
    Traps(),
    [
        *(
            call(x),
            call(method="write_through_view"),
            call(x),
            call(method="write_through_view"),
            call(x),
        ),
        *(call(method="read_write_read"), call(method="read_write_read")),
        *(call(5, method="assign"), call(x)),
        *(call(3, method="accumulate"), call(2, method="accumulate")),
        *(call(method="hoard"), call(method="spoil_hoard"), call(method="hoard")),
        *(call(x[0], own, method="either") for own in (True, True, False)),
        call(x, method="reshape_between"),
        *(call(x, method="only_statistics"), call(x * 2, method="only_statistics")),
        *(
            call(x, False, method="untaken"),
            call(x, True, method="untaken", fails_with=["aten::view"]),
        ),
        *(call(turns, method="swap") for turns in (0, 3, 2)),
    ],
)
