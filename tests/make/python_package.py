"""Writes the models in tests/python/data/. The pickle there is never written again."""

import enum
from typing import Dict, List, NamedTuple, Optional, Tuple

import torch
from fixtures import TESTS, write_model
from torch import Tensor, nn


class Mode(enum.Enum):
    FAST = 1
    EXACT = 2


class Mark(NamedTuple):
    number: int
    values: Tensor


@torch.jit.script
class Counter:
    def __init__(self, start: int):
        self.count = start

    def bump(self) -> int:
        self.count += 1
        return self.count


class Keeper(nn.Module):
    """Shares memory with its caller in every way, and keeps state of every kind."""

    marks: List[Mark]
    counters: Dict[str, Counter]
    window: Optional[Tensor]

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(2, 3), nn.Dropout(0.5), nn.Linear(3, 1))
        self.register_buffer("total", torch.zeros(4))
        self.log = torch.zeros(2)
        self.window = None
        self.marks = []
        self.counters = {}
        self.pair = (0, torch.ones(1))
        self.mode = Mode.FAST
        self.children_seen = 0

    def forward(self, x: Tensor) -> Tensor:
        return self.total.add_(x)

    @torch.jit.export
    def predict(self, x: Tensor) -> Tensor:
        return self.layers(x)

    @torch.jit.export
    def remember(self, name: str) -> None:
        self.window = self.total[1:3]
        self.marks.append(Mark(len(self.marks), self.total))
        self.counters[name] = Counter(10)
        self.pair = (self.pair[0] + 1, self.pair[1])
        self.mode = Mode.EXACT

    @torch.jit.export
    def recall(self, name: str) -> Tuple[Optional[Tensor], Mark, int, int, bool]:
        count = self.counters[name].bump()
        return self.window, self.marks[-1], count, self.pair[0], self.mode == Mode.EXACT

    @torch.jit.export
    def grow(self, size: int) -> Tensor:
        return self.log.resize_(size).fill_(size)

    @torch.jit.export
    def increment(self, x: Tensor) -> Tensor:
        return x.add_(1)

    @torch.jit.export
    def count(self, counter: Optional[Counter]) -> Counter:
        if counter is None:
            return Counter(0)
        counter.bump()
        return counter

    @torch.jit.export
    def cast(self, x: Tensor, dtype: torch.dtype) -> Tensor:
        return x.to(dtype)

    @torch.jit.export
    def quantize(self, x: Tensor) -> Tensor:
        return torch.quantize_per_tensor(x, 0.5, 3, torch.quint8)

    @torch.jit.export
    def where(self, x: Tensor, device: torch.device) -> Tuple[torch.device, torch.device]:
        return x.device, device

    @torch.jit.export
    def reset(self) -> str:
        return "the model's own"


class Hidden(nn.Module):
    """Tracing turns these two tensors into constants, which each call changes."""

    def __init__(self):
        super().__init__()
        self.first, self.second = torch.zeros(2), torch.ones(2)

    def forward(self, x):
        return self.first.add_(x) * 100 + self.second.add_(2 * x)


class Loudness(nn.Module):
    """Is called as Silero VAD is, and takes anything loud for speech."""

    def __init__(self):
        super().__init__()
        self.level = torch.zeros(1)

    def forward(self, x: Tensor, sr: int) -> Tensor:
        if x.size(-1) * 125 != sr * 4:
            raise ValueError("expected 32 ms")
        self.level = 0.1 * self.level + 0.9 * x.abs().mean()
        return (self.level * 5).clamp(0, 1).view(1, 1)

    @torch.jit.export
    def reset_states(self) -> None:
        self.level = torch.zeros(1)


DATA = TESTS / "python" / "data"
write_model(DATA / "keeper.pt", Keeper().eval())
write_model(DATA / "hidden.pt", torch.jit.trace(Hidden(), torch.zeros(2), check_trace=False))
write_model(DATA / "loudness.pt", Loudness().eval())
