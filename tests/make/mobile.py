"""Mobile bytecode as this PyTorch writes it, and TorchScript to convert to it."""

import enum
import io
import zipfile
from typing import Any, NamedTuple, Optional

import torch
from fixtures import TESTS, call, without_local_paths, write_case, write_model
from torch import Tensor, nn
from torch.jit.mobile import _backport_for_mobile_to_buffer
from torch.nn import functional

EXTRA_FILES = {"labels.txt": "cat\ndog\n"}


class Span(NamedTuple):
    start: int
    values: Tensor


class Packed(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.arange(4.0)

    @torch.jit.export
    def __getstate__(self) -> tuple[Tensor, bool]:
        return self.table * 2, self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[Tensor, bool]) -> None:
        self.table = state[0] / 2
        self.training = state[1]

    def forward(self, x: Tensor) -> Tensor:
        return x + self.table


class Broad(nn.Module):
    """Every kind of value, and every instruction that PyTorch 1.8 can stand in for."""

    def __init__(self):
        super().__init__()
        self.linear, self.packed = nn.Linear(4, 4), Packed()
        self.calls = 0
        self.names = {1: "one", 2: "two"}
        self.rates, self.flags, self.sizes = [0.5, -0.0], [True, False], [1, 3]
        self.mixed = ("a", torch.tensor([True, False]), [torch.ones(2, dtype=torch.int16)], None)
        self.scaled = torch.quantize_per_channel(
            torch.randn(2, 3), torch.tensor([0.1, 0.2]), torch.tensor([0, 1]), 0, torch.qint8
        )

    def forward(self, x: Tensor, limit: Optional[float] = None, turns: int = 2) -> Tensor:
        if x.dim() != 2:
            raise ValueError(f"rank {x.dim()} is not a matrix")
        self.calls += 1
        for turn in range(turns):
            x = self.packed(self.linear(x)) if turn % 2 == 0 else -x
        if limit is not None:
            x = x.clamp(-limit, limit)
        return x + self.calls + torch.ones(1, dtype=x.dtype, device=x.device)

    @torch.jit.export
    def stored(self, key: int):
        first, second = self.sizes
        weights = self.scaled.dequantize()
        return self.names[key], self.rates, self.flags, first + second, self.mixed, weights

    @torch.jit.export
    def containers(self, x: Tensor, at: int):
        rows: list[list[float]] = x.tolist()
        return (x.size(0), x.size(1))[at], {"rows": rows}, not x.is_cuda

    @torch.jit.export
    def outs(self, x: Tensor):
        total, values, places = torch.empty(0), torch.empty(0), torch.empty(0, dtype=torch.long)
        for _ in range(2):
            torch.add(x, x, out=total)
            torch.ops.aten.max(total, 1, max=values, max_values=places)
        return total, values, places

    @torch.jit.export
    def newer(self, x: Tensor, end: Optional[int], fill: Optional[float]):
        """Operators and arguments that the oldest releases lack, but have equivalents of."""
        padded = functional.pad(x, [1, 0], value=fill), functional.pad(x, [1, 2], mode="reflect")
        slices = self.sizes[:end], self.sizes[::-1], "wick"[1:]
        same = self.flags[0] == self.flags[1]
        parts = torch.split(x, self.sizes, 1)
        steps = torch.linspace(0, 1, 3)
        return padded, slices, same, parts, x.t().stride(), sum(self.sizes), functional.gelu(steps)

    @torch.jit.export
    def changed(self, x: Tensor):
        """What old releases compute in another way, or with fewer arguments."""
        whole = (x * 10).long()
        chosen = torch.where(x > 0, x, 0.5), torch.where(x > 0, 1.5, 0)
        spectrum = torch.stft(x.flatten(), 4, window=torch.ones(4), return_complex=True)
        floors = torch.floor_divide(whole, 3)
        return floors, chosen, torch.randint(4, 5, [2]), spectrum.abs(), any(self.flags)


@torch.jit.interface
class Stage(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        pass


class Double(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x * 2


class Increment(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x + 1


class Negate(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return -x


class Recent(nn.Module):
    """What old releases lack. But for the named tuple, they have no equivalent either."""

    first: Stage
    second: Stage

    def __init__(self):
        super().__init__()
        self.first, self.second = Double(), Negate()

    def forward(self, x: Tensor) -> Tensor:
        return functional.gelu(self.second.forward(self.first.forward(x)), approximate="tanh")

    @torch.jit.export
    def kind(self, value: Any) -> int:
        return 1 if torch.jit.isinstance(value, list[int]) else 2

    @torch.jit.export
    def row(self, x: Tensor, at: int) -> Tensor:
        span = Span(at, x) if at >= 0 else Span(0, -x)
        return span.values[span.start]

    @torch.jit.export
    def soft(self, x: Tensor) -> Tensor:
        return functional.mish(x)


class Mode(enum.Enum):
    ADD = 1
    SUBTRACT = 2


@torch.jit.script
class Tally:
    def __init__(self, start: int):
        self.count = start

    def step(self) -> int:
        self.count += 1
        return self.count


class Unsaveable(nn.Module):
    """PyTorch can't save this for mobile: it makes objects, and has an enum and a with-block."""

    def __init__(self):
        super().__init__()
        self.mode, self.tally, self.packed = Mode.SUBTRACT, Tally(10), Packed()

    def forward(self, x: Tensor) -> tuple[Tensor, int, str]:
        local = Tally(x.size(0))
        with torch.no_grad():
            if x.dim() != 1:
                raise ValueError("expected a vector")
            x = x + local.step() if self.mode == Mode.ADD else x - local.step()
        return self.packed(x), self.tally.step() + self.mode.value, self.mode.name


class Printing(nn.Module):
    def __init__(self):
        super().__init__()
        self.mode = Mode.ADD

    def forward(self) -> str:
        return str(self.mode)


@torch.library.custom_op("acme::sharpen", mutates_args=())
def sharpen(x: Tensor) -> Tensor:
    return x.clone()


class Custom(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.acme.sharpen(x) if x.dim() > 1 else torch.ops.aten.special_zeta(x, x)

    @torch.jit.export
    def plain(self, x: Tensor) -> Tensor:
        return x + 1


class Changed(nn.Module):
    """Saved with a file version from before these operators changed."""

    def forward(self, x: Tensor, y: Tensor, by: int):
        out = torch.empty(0, dtype=x.dtype)
        return x / y, x / by, x / 2.0, x.clone().div_(by), torch.div(x, y, out=out)

    @torch.jit.export
    def filled(self, dtype: Optional[torch.dtype]):
        return torch.full([2], 3), torch.full([2], 3, dtype=dtype)


def lite(module, **options):
    scripted = torch.jit.script(module)
    return lambda path: scripted._save_for_lite_interpreter(path, EXTRA_FILES, **options)


def backported(module, version):
    def save(path):
        lite(module)(path)
        content = _backport_for_mobile_to_buffer(path, version)
        with open(path, "wb") as file:
            file.write(content)

    return save


def with_file_version(save, version):
    def save_again(path):
        save(path)
        with open(path, "rb") as file:
            original = zipfile.ZipFile(io.BytesIO(file.read()))
        with zipfile.ZipFile(path, "w") as changed:
            for name in original.namelist():
                is_version = name.endswith("/version")
                changed.writestr(name, f"{version}\n" if is_version else original.read(name))

    return save_again


def write_with_debug_records(path):
    """fixtures.py leaves them out, since they hold paths. Here those are masked instead."""
    lite(Increment(), _save_mobile_debug_info=True)(str(path))
    original = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
    with zipfile.ZipFile(path, "w") as masked:
        for name in original.namelist():
            masked.writestr(name, without_local_paths(original.read(name)))


X = torch.randn(2, 4)
BROAD_CALLS = [
    call(X),
    call(X, 0.5, 3),
    call(X[0], fails_with=["rank 1 is not a matrix"]),
    call(2, method="stored"),
    call(X, 1, method="containers"),
    call(X, method="outs"),
    call(X, method="changed"),
    call(X, None, None, method="newer"),
    call(X, 1, 2.5, method="newer"),
]
broad = Broad()
write_case("mobile-v8", lite(broad), BROAD_CALLS)
write_case("mobile-v9", lite(broad, _use_flatbuffer=True), BROAD_CALLS)
write_case("mobile-v5-backported", backported(broad, 5), BROAD_CALLS)
write_case(
    "mobile-recent",
    lite(Recent()),
    [
        call(X),
        call([1], method="kind"),
        call([1.0], method="kind"),
        call(X, -1, method="row"),
        call(X, method="soft"),
    ],
)
write_case(
    "mobile-unsaveable",
    Unsaveable(),
    [call(X[0]), call(X, fails_with=["expected a vector"]), call(X[1])],
)
DIVISIONS = [call(torch.tensor([7, -7]), torch.tensor([2, 2]), 2), call(X, X + 3, 2)]
FILLS = [call(None, method="filled"), call(4, method="filled")]
changed = torch.jit.script(Changed())
write_case("mobile-upgraded-script", with_file_version(changed.save, 3), DIVISIONS + FILLS)
write_case("mobile-upgraded-v8", with_file_version(lite(Changed()), 3), DIVISIONS)

FILES = TESTS / "mobile" / "files"
FILES.mkdir(parents=True, exist_ok=True)
write_model(FILES / "custom.ptl", lite(Custom()))
write_model(FILES / "printing.pt", Printing())
write_with_debug_records(FILES / "debug.ptl")
