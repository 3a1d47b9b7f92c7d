"""Writes tests/checkpoints/: saved values in every format, and models to load weights into.

Besides PyTorch it needs the safetensors package.
"""

from fixtures import TESTS, call, write_case, write_model  # isort: skip

import argparse
import collections
import enum
import pickle
from typing import Dict, List, Tuple

import numpy
import safetensors.torch
import torch
from torch.distributed.rpc import RRef

FOLDER = TESTS / "checkpoints"


def values():
    base = torch.arange(12.0).reshape(3, 4)
    wave = torch.tensor([1 + 2j, 3 - 4j])
    labelled = torch.tensor([7.0, 8.0])
    labelled.unit = "volt"
    parent = argparse.Namespace(rate=0.5)
    parent.child = argparse.Namespace(parent=parent)
    shared = [1, 2]
    return {
        "base": base,
        "column": base[:, 1],
        "layer.weight": torch.nn.Parameter(torch.tensor([[1.5, -2.0]])),
        "mask": torch.tensor([True, False]),
        "half": torch.tensor([0.5, 2.0], dtype=torch.bfloat16),
        "conjugate": wave.conj(),
        "labelled": labelled,
        "numbers": (None, True, 255, 65535, -1, 2**31, -(2**63), 2**70, 0.25, 1 - 2j),
        "text": ["", "né\0e", b"\x00\xff", bytearray(b"a"), {3}, frozenset([4])],
        "torch": [torch.device("cuda", 1), torch.Size([2, 3]), torch.float16],
        "twice": [shared, shared],
        "options": parent,
        "counts": collections.Counter(a=2),
    }


def special_tensors():
    matrix = torch.tensor([[0.0, 1.0], [2.0, 0.0]])
    return {
        "per_tensor": torch.quantize_per_tensor(matrix, 0.5, 3, torch.quint8),
        "per_channel": torch.quantize_per_channel(
            matrix, torch.tensor([0.5, 0.25]), torch.tensor([0, 1]), 0, torch.qint8
        ),
        "coo": matrix.to_sparse(),
        "csr": matrix.to_sparse_csr(),
        "wide": torch.tensor([65535], dtype=torch.uint16),
    }


class Net(torch.nn.Module):
    def __init__(self, weight):
        super().__init__()
        self.first = torch.nn.Linear(2, 2)
        self.second = torch.nn.Linear(2, 2, bias=False)
        self.second.weight = self.first.weight
        self.register_buffer("offset", torch.zeros(2))
        self.plain = torch.ones(2)
        torch.nn.init.constant_(self.first.weight, weight)
        torch.nn.init.constant_(self.first.bias, 1.0)

    def forward(self, x):
        return self.second(self.first(x)) * self.plain + self.offset


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@torch.jit.script
class Packed:
    def __init__(self, count: int):
        self.count = count

    def __getstate__(self) -> Tuple[int, str]:
        return self.count * 2, "doubled"

    def __setstate__(self, state: Tuple[int, str]) -> None:
        self.count = state[0] // 2


@torch.jit.script
class Plain:
    def __init__(self, size: int):
        self.size = size


@torch.jit.script
class OneWay:
    def __init__(self):
        self.size = 1

    def __getstate__(self) -> int:
        return self.size


@torch.jit.script
class Mismatched:
    def __init__(self):
        self.size = 1

    def __getstate__(self) -> int:
        return self.size

    def __setstate__(self, state: str) -> None:
        self.size = len(state)


class Objects(torch.nn.Module):
    def forward(self):
        return Packed(4), Plain(5), Colour.BLUE

    @torch.jit.export
    def one_way(self):
        return OneWay()

    @torch.jit.export
    def mismatched(self):
        return Mismatched()

    @torch.jit.export
    def remote(self, reference: RRef[torch.Tensor]):
        return reference.to_here()


class Sparse(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.repeated = torch.sparse_coo_tensor([[0, 2, 0], [1, 0, 1]], [1.5, 2.0, 3.0], (3, 2))
        self.blocks = torch.sparse_coo_tensor([[2, 0]], [[1, 2], [3, 4]], (3, 2))
        self.waves = torch.tensor([0, 1 - 2j]).to_sparse()
        self.rows = torch.tensor([[0.0, 1.0], [0.0, 0.0], [2.0, 3.0]]).to_sparse_csr()
        self.none = torch.zeros(2, 2, dtype=torch.bool).to_sparse()

    def forward(self, x):
        stored = [self.repeated, self.blocks, self.waves, self.rows, self.none, x]
        return stored[0].to_dense() + x, self.rows.to_dense(), [s.to_dense() for s in stored]


def typed_containers() -> Tuple[List[int], Dict[str, List[float]], torch.Tensor]:
    return [1, 2], {"a": [0.5]}, torch.ones(2)


def saver(value, **options):
    return lambda path: torch.save(value, path, **options)


def main():
    FOLDER.mkdir(exist_ok=True)
    write_model(FOLDER / "values.pt", saver(values()))
    write_model(FOLDER / "values-protocol-5.pt", saver(values(), pickle_protocol=5))
    write_model(FOLDER / "values-legacy.pt", saver(values(), _use_new_zipfile_serialization=False))
    write_model(FOLDER / "special-tensors.pt", saver(special_tensors()))
    (FOLDER / "libtorch.pt").write_bytes(torch._C._pickle_save(typed_containers()))
    (FOLDER / "plain.pkl").write_bytes(pickle.dumps({"base": values()["base"]}, 4))

    grid = numpy.arange(6).reshape(2, 3)
    numpy.save(FOLDER / "fortran.npy", numpy.asfortranarray(grid, dtype=">f8"))
    numpy.savez_compressed(FOLDER / "arrays.npz", grid=grid.astype("i2"), flag=numpy.bool_(True))
    numpy.savez(FOLDER / "strings.npz", grid=grid, names=numpy.array(["a", "b"]))
    tensors = {name: values()[name] for name in ("base", "mask", "half")}
    safetensors.torch.save_file(tensors, FOLDER / "tensors.safetensors", {"step": "7"})

    write_model(FOLDER / "net.model", Net(1.0))
    write_model(FOLDER / "net-weights.pt", saver(Net(2.0).state_dict()))
    write_model(FOLDER / "objects.model", Objects())
    write_case("tensor-sparse", Sparse(), [call(torch.ones(2))])


main()
