"""Models for tests/cli/test_trace.py, in tests/data/trace/, with what PyTorch says of them."""

import collections
import dataclasses
import io
import json
import re
from typing import List, Optional

import torch
from fixtures import TESTS, without_local_paths, write_model
from torch import Tensor, nn
from torch.ao import quantization
from torch.jit.mobile import _export_operator_list, _load_for_lite_interpreter
from torch.utils import bundled_inputs as bundling

FOLDER = TESTS / "data" / "trace"
X = torch.tensor([[0.5, -1.0, 2.0]])


class Branch(nn.Module):
    def forward(self, x: Tensor, widen: bool):
        y = x.cos()
        if widen:
            y = y.double()
        return y.exp(), x.sin()


class Halfway(nn.Module):
    """Its bundled input fails in the middle of a branch."""

    def forward(self, x: Tensor, whole: bool):
        y = x.cos().exp()
        if not whole:
            y = x[5].double().exp()
        return y


class Several(nn.Module):
    """Inputs for two of three methods, some of which the model inflates."""

    def forward(self, x: Tensor, scale: float) -> Tensor:
        return (x * scale).sum(-1)

    @torch.jit.export
    def largest(self, scores: Tensor) -> Tensor:
        return scores.amax()

    @torch.jit.export
    def unbundled(self, x: Tensor) -> Tensor:
        return x.cumsum(0)


class OldStyle(nn.Module):
    def __init__(self):
        super().__init__()
        self.samples = [(X,), (X.double(),)]

    def forward(self, x: Tensor) -> Tensor:
        return x.clone().tril_()

    @torch.jit.export
    def get_all_bundled_inputs(self):
        return self.samples


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn, self.head = nn.LSTM(3, 4), nn.Linear(4, 2)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.rnn(x)[0])


class Training(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.BatchNorm1d(3), nn.Dropout(0.3))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x.clone().requires_grad_(False))


class Foreign(nn.Module):
    """The tests rename its operator, which only this script has."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.foreign_library.some_operator(x).relu()


class Guess(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.erfc()


@torch.jit.interface
class Stage(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        pass


class Restored(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.ones(3)

    @torch.jit.export
    def __getstate__(self):
        return self.table.long(), self.training

    @torch.jit.export
    def __setstate__(self, state):
        self.table = state[0].neg().float()
        self.training = state[1]

    def forward(self, x: Tensor) -> Tensor:
        return x * self.table


def maybe_cast(x: Tensor, dtype: Optional[int]) -> Tensor:
    return x if dtype is None else x.to(dtype)


class Paths(nn.Module):
    """Each way in which a dtype that no call shows can reach an operator, with an operator each."""

    history: List[Tensor]
    stage: Stage

    def __init__(self):
        super().__init__()
        self.last, self.total, self.offset = torch.zeros(1), torch.zeros(1), torch.zeros(1)
        self.history, self.precise = [torch.zeros(1)], False
        self.stage, self.restored = Guess(), Restored()

    def forward(self, x: Tensor, rare: bool, turns: int):
        results = x.erfc(), self.last.cosh(), self.total.sinh(), self.history[-1].tanh()
        self.total = x.double()
        parts, skipped, grown = [x], x, x.int()
        if rare:
            self.last = x.half()
            self.history.append(x.half())
            parts.append(x.long())
            results = self.stage.forward(x.half()), x, x, x
        for _ in range(turns - 1):
            skipped = skipped.double()
        for _ in range(turns):
            grown = grown.sigmoid()
        chosen = x.double() if self.precise else x
        made = torch.zeros(1, dtype=torch.int8 if rare else torch.float32)
        return (results, parts[-1].ceil(), skipped.floor(), chosen.trunc(), made.sign(),
                self.offset.square(), grown)  # fmt: skip

    @torch.jit.export
    def set_offset(self, offset: Tensor):
        self.offset = offset

    @torch.jit.export
    def either(self, x: Tensor, wide: bool) -> Tensor:
        return (x.double() if wide else x).round()

    @torch.jit.export
    def settled(self, x: Tensor, negate: bool) -> Tensor:
        """Nothing here can change a dtype: a check, a constant's branch, and two like branches."""
        if x.dim() != 2:
            raise ValueError("expected a matrix")
        y = maybe_cast(x.atan(), None)
        return self.restored(y.asinh() if negate else y.expm1()).exp2()


Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass
class Options:
    gain: Tensor
    unused: Optional[Tensor] = None


class Exported(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(1, 2, 2)

    def forward(self, pair, *, options):
        spectrum = torch.fft.rfft(pair.right).abs()
        return self.conv(pair.left).relu().view(-1) * options.gain + 1, spectrum


def bundled(module, inputs):
    model = torch.jit.script(module.eval())
    bundling.augment_model_with_bundled_inputs(model, inputs)
    return model


def several():
    model = torch.jit.script(Several())
    ramp = bundling.InflatableArg(torch.tensor(4), fmt="torch.arange(int({}))")
    bundling.augment_many_model_functions_with_bundled_inputs(
        model, {model.forward: [(X, 2.0), (torch.ones(2, 5000), 0.5)], model.largest: [(ramp,)]}
    )
    return model


def describe(content):
    """The root operators, and the classes that their schemas name."""
    roots = sorted(_export_operator_list(_load_for_lite_interpreter(io.BytesIO(content))))
    schemas = [
        str(schema)
        for root in roots
        for schema in torch._C._jit_get_schemas_for_operator(root.partition(".")[0])
        if schema.overload_name == root.partition(".")[2]
    ]
    classes = set(re.findall(r"torch\.classes\.\w+\.(\w+)", " ".join(schemas)))
    return {"root_operators": roots, "custom_classes": sorted(classes)}


def write_lite(answers, name, model, **options):
    content = write_model(FOLDER / name, lambda to: model._save_for_lite_interpreter(to, **options))
    answers[name] = describe(content)


def write_calls(name, calls):
    saved = io.BytesIO()
    torch.save([{"method": method, "args": args} for method, *args in calls], saved)
    (FOLDER / name).write_bytes(without_local_paths(saved.getvalue()))


def main():
    FOLDER.mkdir(exist_ok=True)
    torch.library.define("foreign_library::some_operator", "(Tensor x) -> Tensor")
    quantized = quantization.quantize_dynamic(Tagger(), {nn.LSTM, nn.Linear})
    answers, many = {}, several()
    write_lite(answers, "branch.ptl", bundled(Branch(), [(X, False)]))
    write_lite(answers, "several.ptl", many)
    write_lite(answers, "several_flatbuffer.ptl", many, _use_flatbuffer=True)
    write_lite(answers, "old_style.ptl", torch.jit.script(OldStyle()))
    write_lite(answers, "quantized.ptl", bundled(quantized, [(X[None],)]))
    write_lite(answers, "training.ptl", bundled(Training(), [(X,)]))
    write_lite(answers, "foreign.ptl", bundled(Foreign(), [(X,)]))
    (FOLDER / "pytorch.json").write_text(json.dumps(answers, indent=1) + "\n")

    write_model(FOLDER / "several.pt", many.save)
    write_lite({}, "halfway.ptl", bundled(Halfway(), [(X, False)]))
    write_model(FOLDER / "paths.pt", Paths())
    both = [(name, X, flag) for name in ("either", "settled") for flag in (False, True)]
    write_calls("paths_calls.pt", [("forward", X, False, 1), *both])
    write_calls("branch_calls.pt", [("forward", X, True)])

    torch.utils._pytree._register_namedtuple(Pair, serialized_type_name="Pair")
    torch.export.register_dataclass(Options, serialized_type_name="Options")
    exported = Exported()
    nn.init.constant_(exported.conv.weight, 1.0)
    nn.init.zeros_(exported.conv.bias)
    keywords = {"options": Options(torch.tensor(2.0))}
    program = torch.export.export(exported, (Pair(X[None], torch.ones(2)),), keywords)
    write_model(FOLDER / "exported.pt2", lambda to: torch.export.save(program, to))


main()
