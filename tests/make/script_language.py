"""The TorchScript language, in its less usual forms. Run it with PyTorch 2.14 and with 1.8."""

from fixtures import call, write_case  # isort: skip

import enum
import io
import math
import zipfile
from typing import Any, List, NamedTuple, Optional, Tuple, Union

import torch
from torch import Tensor, nn

OLD = torch.__version__.startswith("1.8")
x = torch.arange(6.0).reshape(2, 3) - 2


def case(name, model, calls):
    write_case(f"script-{name}{'-1.8' if OLD else ''}", model, calls)


class Colour(enum.Enum):
    RED = 1
    BLUE = -4


class Side(enum.Enum):
    LEFT = "l"
    RIGHT = "r"


class Span(NamedTuple):
    start: int
    values: Optional[Tensor]


class Outer(NamedTuple):
    span: Span
    names: List[str]


@torch.jit.script
class Score:
    def __init__(self, points: int, name: str):
        self.points = points
        self.name = name

    def __lt__(self, other: "Score") -> bool:
        return self.points < other.points

    @staticmethod
    def doubled(points: int) -> int:
        return 2 * points

    @property
    def label(self) -> str:
        return self.name + str(self.points)


@torch.jit.script
class Logged:
    def __init__(self, log: List[str], name: str):
        self.log = log
        self.name = name

    def __enter__(self) -> int:
        self.log.append("enter " + self.name)
        return len(self.log)

    def __exit__(self, kind: Any, value: Any, trace: Any) -> None:
        self.log.append("exit " + self.name)


@torch.jit.interface
class Shape:
    def area(self, scale: float) -> float:
        pass


@torch.jit.script
class Square:
    def __init__(self, side: float):
        self.side = side

    def area(self, scale: float) -> float:
        return self.side * self.side * scale


@torch.jit.script
class Dot:
    def __init__(self):
        pass

    def area(self, scale: float) -> float:
        return 0.0


def area_of(shape: Shape) -> float:
    return shape.area(2.0)


def shifted(values: Tensor, by: int = 3) -> Tuple[Tensor, int]:
    return torch.jit.wait(torch.jit.fork(torch.neg, values)) + by, by


class Values(nn.Module):
    outer: Outer

    def __init__(self):
        super().__init__()
        self.colour = Colour.BLUE
        self.best = Score(3, "kept")
        self.outer = Outer(Span(1, None), ["a"])
        self.ops = 4
        self.range = [1.5]
        self.inf = 1e9

    def forward(self):
        text = "tab\t quote\" 'single' \\ \a\b\f\v\n \001\177 # []"
        numbers = (-0.0, 1e-300, 1e22, -math.inf, -9223372036854775807, 1 << 40)
        return text, "naïve", ["é", "e"], numbers, (), (1,), self.ops, self.range, self.inf

    @torch.jit.export
    def defaults(
        self,
        pair: Tuple[int, float] = (1, -2.5),
        name: str = 'é"',
        limit: float = math.inf,
        maybe: Optional[int] = None,
    ):
        return pair, name, limit, maybe

    @torch.jit.export
    def tuples(self, at: int):
        long = (at, 1.5, "two", 3, at + 4, 5, 6, [at], 8, (at, 9))
        same = (at, at + 1, at + 2)
        first, *middle, last = same
        return long[-1][0], long[7], long[2:5], long[8:100], same[at], first, middle, last

    @torch.jit.export
    def named(self, given: Span):
        made = Outer(Span(values=given.values, start=given.start + 1), self.outer.names)
        self.outer = made
        return made.span.start, made.span.values, self.outer

    @torch.jit.export
    def enums(self):
        was = self.colour
        self.colour = Colour.RED
        sides = [side.name + side.value for side in Side]
        return was == Colour.RED, was != Colour.BLUE, was.name, was.value, sides

    @torch.jit.export
    def objects(self, points: List[int], reverse: bool):
        scores = [Score(Score.doubled(each), "n") for each in points]
        scores.append(self.best)
        ascending = [score.label for score in sorted(scores)]
        scores.sort(reverse=reverse)
        return ascending, [score.label for score in scores], area_of(Square(1.5)), area_of(Dot())

    @torch.jit.export
    def kind(self, value: Any) -> str:
        if isinstance(value, (int, str)):
            return "int or str"
        if isinstance(value, Tuple[int, Optional[Tensor]]):
            return "pair"
        return "other"

    @torch.jit.export
    def listed(self, values: Tensor):
        rows: List[List[float]] = values.tolist()
        flags: List[bool] = (values[0] < 0).tolist()
        total: int = values.long().sum().tolist()
        return rows, flags, total, values.narrow(1, 0, values.long()[1, 1])


class Flow(nn.Module):
    log: List[str]

    def __init__(self):
        super().__init__()
        self.log = []

    def forward(self, count: int):
        a, b, found = 0, 1, count if count == 0 else None
        for i in range(count, -count, -2):
            a, b = b, a + b
            while True:
                if b % 2 == 0:
                    break
                b += i * i + 1 if i % 2 == 0 else 1
            if a > 20:
                found = i
                continue
        return a, b, found

    @torch.jit.export
    def guarded(self, step: int) -> int:
        with Logged(self.log, "outer") as first, Logged(self.log, "inner"):
            assert step != 1, "step {} is refused".format(step)  # noqa: UP032
            last = first + step
        with Logged(self.log, "empty"):
            pass
        return last

    @torch.jit.export
    def drain(self) -> List[str]:
        logged = self.log.copy()
        self.log.clear()
        return logged

    @torch.jit.export
    def forks(self, values: Tensor):
        futures = [torch.jit.fork(shifted, values, by) for by in range(2)]
        return [torch.jit.wait(future) for future in futures]

    @torch.jit.export
    def modes(self):
        with torch.no_grad(), torch.autograd.profiler.record_function("modes"):
            inside = torch.is_grad_enabled()
        return inside, torch.jit.is_scripting()


class Gain(nn.Module):
    def __init__(self, by):
        super().__init__()
        self.by = by

    def forward(self, values: Tensor) -> Tensor:
        return values * self.by


class Restored(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.tensor([1.0, 2.0, 3.0])

    @torch.jit.export
    def __getstate__(self):
        return self.table * 2, self.training

    @torch.jit.export
    def __setstate__(self, state: Tuple[Tensor, bool]):
        self.table = state[0] + 1
        self.training = state[1]

    def forward(self, values: Tensor) -> Tensor:
        return values + self.table


@torch.jit.interface
class Stage(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        pass


def centre(module, inputs: Tuple[Tensor, str]) -> Tuple[Tensor, str]:
    return inputs[0] - 1, inputs[1]


def observe(module, inputs: Tuple[Tensor, str]) -> None:
    module.calls += 1


def add_input(module, inputs: Tuple[Tensor, str], output: Tensor) -> Tensor:
    return output + inputs[0] * module.calls


class Modules(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0
        self.by_name = nn.ModuleDict({"up": Gain(2.0), "a b": Restored(), "0": Gain(-1.0)})
        self.register_forward_pre_hook(centre)
        self.register_forward_pre_hook(observe)
        self.register_forward_hook(add_input)

    def forward(self, values: Tensor, name: str) -> Tensor:
        for stage in self.by_name.values():
            values = stage(values)
        chosen: Stage = self.by_name[name]
        return chosen.forward(values)


class Newer(nn.Module):
    """What PyTorch 1.8 can't compile."""

    def forward(self, value: Union[int, str, List[int], None]):
        mixed: List[Union[int, str]] = ["none"]
        table = {"k": value}
        if isinstance(value, int):
            mixed.append(value + 1)
        elif isinstance(value, List[int]):
            mixed.append(len(value))
        return mixed, table

    @torch.jit.export
    def family(self, value: Any):
        return isinstance(value, tuple), isinstance(value, list)

    @torch.jit.export
    def complexes(self, z: complex = -1.5 - 2j):
        return z * (0.5 + 1e-7j), 3j

    @torch.jit.export
    def awaited(self, values: Tensor):
        later = torch.jit._awaitable(shifted, values, 2)
        ready = torch.jit._awaitable_nowait(values)
        return torch.jit._awaitable_wait(later), torch.jit._awaitable_wait(ready)

    @torch.jit.export
    def uncast(self, values: Tensor):
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda"):
            product = values @ values.t()
        return product

    @torch.jit.export
    def placed(self, place: torch.device = torch.device("cpu")):  # noqa: B008
        return torch.ones(2, device=place)


OLDEST_SOURCE = """\
op_version_set = 1
import __torch__.other
class Gain(Module):
  __parameters__ = []
  training : bool
  by : float
  def forward(self: __torch__.Gain,
    values: Tensor,
    count: Optional[int]=None) -> Tuple[Tensor, int]:
    _0 = __torch__.Tally.__new__(__torch__.Tally)
    _1 = (_0).__init__(2, )
    if torch.__isnot__(count, None):
      _0.count = ops.prim.unchecked_unwrap_optional(count)
    else:
      pass
    _2 = torch.div(torch.to(values, 4, False, False), _0.count)
    _3 = torch.sum(torch.view(_2, (3, 2)), 1)
    return (torch.mul(_3, self.by), torch.select(torch.size(values), 1))
class Tally:
  def __init__(self: __torch__.Tally,
    count: int) -> None:
    self.count = count
    return None
"""


def save_oldest(path):
    """The dialect of PyTorch 1.3, written out here; every later release reads it."""
    saved = io.BytesIO()
    torch.jit.save(torch.jit.script(Gain(0.5)), saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            content = OLDEST_SOURCE if name.endswith(".py") else source.read(name)
            target.writestr(name, "1\n" if name.endswith("/version") else content)


def save_frozen(path):
    model = torch.jit.script(nn.Sequential(nn.Linear(3, 2), Gain(3.0), nn.ReLU()).eval())
    torch.jit.freeze(model).save(path)


def sliced(values):
    half = values[:, : values.size(1) // 2 + 1]
    return half.reshape(half.size(0) * half.size(1)) / 2, torch.arange(values.size(0))


if not OLD:
    case("oldest", save_oldest, [call(x), call(x * 3, 4)])
    case(
        "newer",
        Newer(),
        [call(value) for value in (1, "text", [4, 5], None)]
        + [call(value, method="family") for value in (1, (1,), [2.5])]
        + [call(method="complexes"), call(x, method="awaited"), call(method="placed")]
        + [call(x, method="uncast")],
    )
case(
    "values",
    Values(),
    [call(), call(method="defaults"), call(method="defaults", maybe=2, name="")]
    + [call(at, method="tuples") for at in (0, 2, -1)]
    + [call(3, method="tuples", fails_with=["out of range", "Values.tuples"])]
    + [call((4, x), method="named"), call(method="enums"), call(method="enums")]
    + [call([5, -1, 9, 0, 4], reverse, method="objects") for reverse in (False, True)]
    + [call(value, method="kind") for value in (1, "a", (1, None), (1, 2), [1.5], 2.5)]
    + [call(x, method="listed")],
)
case(
    "flow",
    Flow(),
    [call(0), call(3), call(8), call(0, method="guarded"), call(2, method="guarded")]
    + [call(1, method="guarded", fails_with=["Flow.guarded"] + ([] if OLD else ["step 1 is"]))]
    + [call(method="drain"), call(x, method="forks"), call(method="modes")],
)
case("modules", Modules(), [call(x, "up"), call(x, "a b"), call(x, "lost", fails_with=["lost"])])
case("frozen", save_frozen, [call(x)])
case("traced", lambda path: torch.jit.trace(sliced, x).save(path), [call(x), call(x.t())])
