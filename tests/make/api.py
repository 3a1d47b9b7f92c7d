"""Writes the models in tests/data/ that the tests of the API and the command line use."""

from typing import Any, Dict, List, NamedTuple, Optional, Tuple

import torch
from fixtures import TESTS, write_model
from torch import Tensor, nn


class Streamer(nn.Module):
    """Keeps state in every way: a view of its input, tensors, a buffer, a number and a list."""

    history: List[int]

    def __init__(self):
        super().__init__()
        self.front = nn.Conv1d(1, 12, 8, stride=4)
        self.cell = nn.LSTMCell(12, 20)
        self.head = nn.Linear(20, 1)
        self.register_buffer("total", torch.zeros(1))
        self.gain = 1.0
        self.calls = 0
        self.history = []
        self.tail = torch.zeros(0)
        self.state = torch.zeros(0)

    def forward(self, x: Tensor, scale: float = 1.0) -> Tensor:
        if x.size(-1) != 16:
            raise ValueError("expected 16 samples, but got {}".format(x.size(-1)))  # noqa: UP032
        if self.calls == 0:
            self.tail = torch.zeros(x.size(0), 4)
            self.state = torch.zeros(2, x.size(0), 20)
        joined = torch.cat([self.tail, x], 1)
        features = torch.relu(self.front(joined[:, None])).mean(2)
        h, c = self.cell(features, (self.state[0], self.state[1]))
        self.state = torch.stack([h, c])
        self.tail = joined[:, -4:]
        self.total.add_(h.sum())
        self.calls += 1
        if len(self.history) < 2:
            self.history.append(self.calls)
        return (self.head(h) + self.total * 0.001) * (self.gain * scale)

    @torch.jit.export
    def keep(self, x: Tensor) -> None:
        self.tail = x[:, -4:]

    @torch.jit.export
    def double_head(self) -> None:
        self.head.weight.view(-1).mul_(2)


class Span(NamedTuple):
    start: int
    values: Tensor


class Tools(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(3, 5)
        self.weight = nn.Parameter(torch.arange(6.0).view(2, 3))
        self.offsets = [1, 2]
        self.verbose = False

    def forward(self, x: Tensor) -> Tensor:
        if self.verbose:
            print("shape", x.shape)
        return x @ (self.weight * 2).t() + len(self.offsets)

    @torch.jit.export
    def recur(self, x: Tensor) -> Tensor:
        return self.lstm(x)[0]

    @torch.jit.export
    def project(self, x: Tensor, weight: Tensor) -> Tensor:
        return nn.functional.linear(x, weight)

    @torch.jit.export
    def echo(self, value: Any) -> Any:
        return value

    @torch.jit.export
    def mix(
        self,
        numbers: List[float],
        table: Dict[str, int],
        label: Optional[str] = None,
        count: int = 2,
    ) -> Tuple[List[float], Dict[str, int], str]:
        numbers.append(float(count))
        table["count"] = count
        return numbers, table, "none" if label is None else label

    @torch.jit.export
    def shift(self, span: Span) -> Span:
        return Span(span.start + 1, span.values)

    @torch.jit.export
    def level(self, audio: Tensor, sample_rate: int) -> Tensor:
        return audio.abs().mean(1)

    @torch.jit.export
    def channel_means(self, image: Tensor) -> Tensor:
        return image.mean([2, 3])

    @torch.jit.export
    def clear(self, x: Tensor) -> Tensor:
        return x.zero_()

    @torch.jit.export
    def spin(self, turns: int) -> int:
        total = 0
        for turn in range(turns):
            total += turn
        return total

    @torch.jit.export
    def allocate(self, count: int) -> int:
        return torch.zeros(count).numel()

    @torch.jit.export
    def draw(self) -> Tensor:
        return torch.rand(3)

    @torch.jit.export
    def complain(self, text: str) -> None:
        with torch.no_grad():
            raise RuntimeError(text)


class Custom(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.acme.fold(torch.ops.acme.warp(x).relu()) + torch.ops.acme.warp(x)

    @torch.jit.export
    def plain(self, x: Tensor) -> Tensor:
        if self.training:
            x = torch.ops.acme.warp(x)
        return x + 1


class Mixed(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cpu", dtype=torch.bfloat16):
            return x @ x


def save_tools(path):
    extra_files = {"labels.txt": "cat\ndog\n", 'odd\x1b[31m"name': "x"}
    torch.jit.save(torch.jit.script(Tools().eval()), path, _extra_files=extra_files)


torch.library.define("acme::warp", "(Tensor x) -> Tensor")
torch.library.define("acme::fold", "(Tensor x) -> Tensor")
write_model(TESTS / "data" / "streamer.pt", Streamer().eval())
write_model(TESTS / "data" / "tools.pt", save_tools)
write_model(TESTS / "data" / "autocast.pt", Mixed())
write_model(TESTS / "data" / "custom.pt", Custom().eval())
write_model(
    TESTS / "data" / "tools_calls.pt",
    lambda path: torch.save(
        [
            {"method": "spin", "args": (4,), "kwargs": {}},
            {"method": "mix", "args": ([0.5], {"a": 1}), "kwargs": {"count": 7}},
        ],
        path,
    ),
)
