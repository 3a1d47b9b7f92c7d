"""Checks wick against PyTorch, NumPy and safetensors: each reads what the other writes.

python tests/interop/checkpoints.py WICK [ROUNDS]
"""

import argparse
import collections
import itertools
import pickle
import random
import struct
import subprocess
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy
import safetensors
import safetensors.torch
import torch

warnings.simplefilter("ignore")
WICK = sys.argv[1]
ROUNDS = int(sys.argv[2]) if len(sys.argv) > 2 else 100

NUMPY_DTYPES = "bool uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64"
NUMPY_DTYPES = NUMPY_DTYPES.split() + ["complex64", "complex128"]
NARROW_DTYPES = ["bfloat16", "float8_e5m2", "float8_e4m3fn", "float8_e5m2fnuz", "float8_e4m3fnuz"]
DTYPES = [getattr(torch, name) for name in NUMPY_DTYPES + NARROW_DTYPES + ["complex32"]]
# PyTorch can't read the others back from its own old format.
LEGACY_DTYPES = [dtype for dtype in DTYPES if dtype not in torch.storage._new_dtypes()]


class Outer:
    class Inner:
        def __init__(self, value):
            self.value = value

    @classmethod
    def make(cls, value):
        return cls.Inner(value)


class MadeByMethod:
    def __reduce__(self):
        return Outer.make, (3,)


class KeywordOnly:
    def __new__(cls, *, size):
        made = super().__new__(cls)
        made.size = size
        return made

    def __getnewargs_ex__(self):
        return (), {"size": self.size}


def convert(source, target, *options):
    done = subprocess.run([WICK, "convert", source, target, *options], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stderr.decode()


def bits(tensor):
    plain = tensor.detach().resolve_conj().resolve_neg()
    dense = torch.empty(plain.numel(), dtype=plain.dtype)
    dense.view(plain.shape).copy_(plain)
    return dense.view(torch.uint8).tolist()


def assert_same_tensor(got, want, storages):
    facts = ("dtype", "shape", "layout", "requires_grad")
    assert [getattr(got, fact) for fact in facts] == [getattr(want, fact) for fact in facts]
    if want.layout != torch.strided:
        assert torch.equal(got.to_dense(), want.to_dense())
    elif want.is_quantized:
        assert got.qscheme() == want.qscheme()
        assert torch.equal(got.int_repr(), want.int_repr())
        assert torch.equal(got.dequantize(), want.dequantize())
    else:
        assert bits(got) == bits(want)
        if want.numel():
            address = got.untyped_storage().data_ptr()
            assert storages.setdefault(want.untyped_storage().data_ptr(), address) == address


def assert_same(got, want, storages):
    assert type(got) is type(want), (got, want)
    if isinstance(want, torch.Tensor):
        assert_same_tensor(got, want, storages)
    elif isinstance(want, dict):
        assert_same(list(got.items()), list(want.items()), storages)
    elif isinstance(want, (list, tuple)):
        assert len(got) == len(want)
        for got_item, want_item in zip(got, want):
            assert_same(got_item, want_item, storages)
    elif isinstance(want, float):
        assert struct.pack("d", got) == struct.pack("d", want)
    elif not isinstance(want, (argparse.Namespace, Outer.Inner, KeywordOnly)):
        assert got == want, (got, want)
    if getattr(want, "__dict__", None):
        assert_same(vars(got), vars(want), storages)


def random_tensor(chance, dtypes):
    """Any bit patterns, in any layout."""
    dtype = chance.choice(dtypes)
    sizes = [chance.choice([0, 1, 2, 3, 3, 5]) for _ in range(chance.randrange(4))]
    strides = [chance.randrange(7) for _ in sizes]
    raw = torch.randint(2 if dtype == torch.bool else 256, (96 * dtype.itemsize,))
    tensor = raw.to(torch.uint8).view(dtype).as_strided(sizes, strides, chance.randrange(4))
    if dtype in (torch.complex64, torch.complex128) and chance.random() < 0.5:
        return tensor.conj()
    if dtype in (torch.float32, torch.int16) and chance.random() < 0.3:
        return tensor._neg_view()
    return tensor


def random_special_tensor(chance):
    matrix = torch.randn(3, 4).relu()
    axis = chance.randrange(2)
    scales = torch.rand(matrix.shape[axis]) + 0.1
    labelled = matrix.clone()
    labelled.label = "x"
    return chance.choice(
        [
            torch.quantize_per_tensor(matrix, 0.1, 2, chance.choice([torch.qint8, torch.qint32])),
            torch.quantize_per_channel(matrix, scales, (scales * 5).long(), axis, torch.quint8),
            torch.quantize_per_channel(matrix, scales, scales * 5, axis, torch.quint8),
            matrix.to_sparse(),
            matrix.to_sparse_csr(),
            torch.nn.Parameter(matrix, chance.random() < 0.5),
            matrix.clone().requires_grad_(),
            (matrix, matrix[1], matrix.t()),
            labelled,
        ]
    )


def random_scalar(chance):
    width = chance.choice([7, 8, 15, 16, 31, 32, 63, 64, 200])
    letters = "a\0\n\"'\\é€😀"
    return chance.choice(
        [
            None,
            chance.random() < 0.5,
            chance.choice([-1, 1]) * 2**width + chance.randint(-1, 1),
            chance.choice([0.0, -0.0, float("inf"), 5e-324, chance.gauss(0, 1e10)]),
            complex(chance.random(), -chance.random()),
            "".join(chance.choices(letters, k=chance.choice([0, 3, 300]))),
            bytes(chance.choices(range(256), k=chance.choice([0, 3, 300]))),
            torch.device(chance.choice(["cpu", "cuda:1", "mps"])),
            torch.Size(range(chance.randrange(6))),
            chance.choice(DTYPES),
        ]
    )


def random_value(chance, dtypes, depth, earlier):
    kind = chance.randrange(9 if depth else 4) if depth < 3 else chance.randrange(4, 8)
    if kind == 0:
        return random_tensor(chance, dtypes)
    if kind == 1:
        return random_special_tensor(chance)
    if kind < 4:
        return chance.choice(earlier) if earlier and kind == 2 else random_scalar(chance)
    items = [random_value(chance, dtypes, depth - 1, earlier) for _ in range(chance.randrange(6))]
    pairs = [(random_scalar(chance), item) for item in items]
    makers = [list, tuple, lambda _: dict(pairs), lambda _: collections.OrderedDict(pairs)]
    earlier.append(makers[kind - 4](items) if kind < 8 else {len(items), "set"})
    return earlier[-1]


def check_random_values(folder):
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        torch.manual_seed(seed)
        zipped = chance.random() < 0.7
        value = random_value(chance, DTYPES if zipped else LEGACY_DTYPES, 3, [])
        options = {"pickle_protocol": 2 + seed % 4, "_use_new_zipfile_serialization": zipped}
        torch.save(value, folder / "in.pt", **options)
        convert(folder / "in.pt", folder / "out.pt")
        assert zipfile.ZipFile(folder / "out.pt").testzip() is None
        try:
            got = torch.load(folder / "out.pt", weights_only=True, mmap=seed % 5 == 0)
            assert_same(got, value, {})
        except Exception as error:
            raise AssertionError(f"seed {seed}") from error


def check_foreign_objects(folder):
    parent = argparse.Namespace(children=[])
    parent.children += [argparse.Namespace(parent=parent), argparse.Namespace(parent=parent)]
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.BatchNorm1d(2)).eval()
    plain = [Outer.Inner(1), KeywordOnly(size=2), collections.deque([1], 3), 2**3000, numpy.int8(3)]
    for protocol in range(2, 6):
        value = plain, parent, model, MadeByMethod(), numpy.eye(2)
        torch.save(value, folder / "in.pt", pickle_protocol=protocol)
        convert(folder / "in.pt", folder / "out.pt")
        got = torch.load(folder / "out.pt", weights_only=False)
        assert_same(got[0], plain, {})
        assert [child.parent is got[1] for child in got[1].children] == [True, True]
        assert torch.equal(got[2](torch.ones(1, 2)), model(torch.ones(1, 2)))
        assert got[3].value == 3 and (got[4] == numpy.eye(2)).all()

    (folder / "in.pkl").write_bytes(pickle.dumps(model.state_dict()))
    convert(folder / "in.pkl", folder / "out.pt")
    assert_same(torch.load(folder / "out.pt", weights_only=True), model.state_dict(), {})


def read_in_cpp(checkpoint, module_path):
    """Python can't call torch::pickle_load, so the value becomes a scripted module's attribute."""
    code = "class Holder(Module):\n  __parameters__ = []\n  __buffers__ = []\n  value : Any\n"
    with zipfile.ZipFile(checkpoint) as source, zipfile.ZipFile(module_path, "w") as module:
        for name in source.namelist():
            content = source.read(name)
            if name.endswith("data.pkl"):
                content = b"\x80\2c__torch__\nHolder\n)\x81}(X\5\0\0\0value%bub." % content[2:-1]
            module.writestr(name, content)
        module.writestr("archive/code/__torch__.py", code)
        module.writestr("archive/constants.pkl", b"\x80\2).")
    return torch.jit.load(module_path).value


def check_libtorch(folder):
    """What PyTorch's C++ pickler wrote goes back to its C++ reader, types and all."""
    plain = ([1, 2**40], {"a": [0.5]}, [True], ["é"], 1j, torch.device("cuda:1"))
    quantized = torch.quantize_per_tensor(torch.rand(3), 0.1, 2, torch.quint8)
    tensors = ([torch.tensor([1 + 2j]).conj()], quantized, torch.eye(2).to_sparse())
    for value in plain, tensors:
        (folder / "in.pt").write_bytes(torch._C._pickle_save(value))
        convert(folder / "in.pt", folder / "out.pt")
        assert_same(torch.load(folder / "out.pt", weights_only=True), value, {})
        convert(folder / "in.pt", folder / "out.pt", "--for-libtorch")
        assert_same(read_in_cpp(folder / "out.pt", folder / "module.pt"), value, {})


def check_numpy(folder):
    arrays = {}
    shapes = [(), (0, 2), (5,), (2, 3, 4)]
    for name, order, layout, shape in itertools.product(NUMPY_DTYPES, "<>", "CF", shapes):
        numbers = numpy.random.default_rng(0).uniform(0, 100, (2, *shape)).round(1)
        numbers = numbers[0] + 1j * numbers[1] if "complex" in name else numbers[0]
        dtype = numpy.dtype(name).newbyteorder(order)
        arrays[f"{name}/{order}{layout}{shape}"] = numpy.array(numbers, dtype, order=layout)

    def assert_same_array(got, want):
        assert (got.dtype.name, got.shape) == (want.dtype.name, want.shape)
        assert (got == want).all()

    for save in numpy.savez, numpy.savez_compressed:
        save(folder / "in.npz", **arrays)
        convert(folder / "in.npz", folder / "out.pt")
        convert(folder / "out.pt", folder / "out.npz")
        tensors, back = torch.load(folder / "out.pt"), numpy.load(folder / "out.npz")
        assert list(tensors) == list(back) == list(arrays)
        for name, array in arrays.items():
            assert_same_array(tensors[name].numpy(), array)
            assert_same_array(back[name], array)
    for number, array in enumerate(list(arrays.values())[::3]):
        with open(folder / "in.npy", "wb") as file:
            numpy.lib.format.write_array(file, array, (1 + number % 3, 0))
        convert(folder / "in.npy", folder / "out.npy")
        assert_same_array(numpy.load(folder / "out.npy"), array)

    narrow = {name: torch.randn(4).to(getattr(torch, name)) for name in NARROW_DTYPES}
    torch.save(narrow, folder / "in.pt")
    said = convert(folder / "in.pt", folder / "out.npz")
    for name, tensor in narrow.items():
        assert name in said
        assert_same_array(numpy.load(folder / "out.npz")[name], tensor.float().numpy())


def check_safetensors(folder):
    chance = random.Random(0)
    dtypes = [dtype for dtype in DTYPES if dtype not in (torch.complex32, torch.complex128)]
    tensors = {f'{i}."é\n\\': random_tensor(chance, dtypes) for i in range(5 * ROUNDS)}
    tensors["large"] = torch.randn(700, 300).t()
    torch.save(tensors, folder / "in.pt")
    convert(folder / "in.pt", folder / "out.safetensors")
    loaded = safetensors.torch.load_file(folder / "out.safetensors")
    assert_same({name: loaded[name] for name in tensors}, tensors, {})

    metadata = {"note": 'é "\n', "format": "pt"}
    safetensors.torch.save_file(loaded, folder / "in.safetensors", metadata)
    convert(folder / "in.safetensors", folder / "out.pt")
    back = torch.load(folder / "out.pt", weights_only=True)
    assert len(back) == len(tensors)
    assert_same({name: back[name] for name in tensors}, tensors, {})
    convert(folder / "out.pt", folder / "out.safetensors")
    assert safetensors.safe_open(folder / "out.safetensors", "pt").metadata() == metadata


def check_many_entries(folder):
    """More than 65,535 entries need zip64."""
    tensors = {str(i): torch.tensor([i]) for i in range(66000)}
    safetensors.torch.save_file(tensors, folder / "in.safetensors")
    convert(folder / "in.safetensors", folder / "out.pt")
    assert torch._C.PyTorchFileReader(str(folder / "out.pt")).has_record("data/65999")
    convert(folder / "out.pt", folder / "out.npz")
    assert numpy.load(folder / "out.npz")["65999"] == 65999


def check_state_dicts(folder):
    model = torch.nn.Sequential(torch.nn.Conv1d(2, 3, 1), torch.nn.BatchNorm1d(3)).eval()
    torch.jit.script(model).save(folder / "in.pt")
    torch.jit.script(model)._save_for_lite_interpreter(str(folder / "in.ptl"))
    torch.export.save(torch.export.export(model, (torch.ones(1, 2, 4),)), folder / "in.pt2")
    for name in "in.pt", "in.ptl", "in.pt2":
        assert "code is left out" in convert(folder / name, folder / "out.pt")
        got = torch.load(folder / "out.pt", weights_only=True)
        assert_same(sorted(got.items()), sorted(model.state_dict().items()), {})


if __name__ == "__main__":
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            with tempfile.TemporaryDirectory() as scratch:
                check(Path(scratch))
            print(name, "passed", flush=True)
