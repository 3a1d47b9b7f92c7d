"""Writes each workload once in every runtime's format, with its inputs and PyTorch's answer."""

from __future__ import annotations

import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from workloads import HEADLINE, Workload


class Lstm(nn.Module):
    def __init__(self, rnn: nn.Module) -> None:
        super().__init__()
        self.rnn = rnn

    def forward(self, x: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        y, (h, c) = self.rnn(x, (h, c))
        return y, h, c


class Gru(nn.Module):
    def __init__(self, rnn: nn.Module) -> None:
        super().__init__()
        self.rnn = rnn

    def forward(self, x: Tensor, h: Tensor) -> tuple[Tensor, Tensor]:
        y, h = self.rnn(x, h)
        return y, h


def build(w: Workload) -> tuple[nn.Module, tuple[Tensor, ...]]:
    torch.manual_seed(0)
    rnn = getattr(nn, w.cell)(w.features, w.hidden, w.layers, bidirectional=w.directions == 2)
    model, states = (Lstm(rnn), 2) if w.cell == "LSTM" else (Gru(rnn), 1)
    state_sizes = (w.layers * w.directions, w.batch, w.hidden)
    x = torch.randn(w.steps, w.batch, w.features)
    inputs = (x, *(torch.randn(state_sizes).tanh() for _ in range(states)))
    return model.eval().requires_grad_(False), inputs


def with_its_weights(w: Workload, model: nn.Module) -> nn.Module:
    """`build` gives float32 weights, whatever the workload's."""
    if w.weights == "fp32":
        return model
    dtype = torch.qint8 if w.weights == "int8" else torch.float16
    return torch.ao.quantization.quantize_dynamic(model, dtype=dtype)


def write_script(w: Workload, model: nn.Module, inputs: tuple[Tensor, ...], folder: Path) -> None:
    model = with_its_weights(w, model)
    torch.jit.trace(model, inputs).save(str(folder / "model.pt"))
    np.savez(folder / "inputs.npz", *(tensor.numpy() for tensor in inputs))
    np.savez(folder / "expected.npz", *(tensor.numpy() for tensor in model(*inputs)))


def write_onnx(w: Workload, model: nn.Module, inputs: tuple[Tensor, ...], folder: Path) -> None:
    torch.onnx.export(model, inputs, str(folder / "fp32.onnx"), dynamo=False)
    if w.weights == "int8":
        from onnxruntime.quantization import quantize_dynamic

        # As in PyTorch's file: the full range would saturate on processors without VNNI.
        quantize_dynamic(folder / "fp32.onnx", folder / "int8.onnx", reduce_range=True)


def write_executorch(model: nn.Module, inputs: tuple[Tensor, ...], path: Path) -> None:
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower

    program = torch.export.export(model, inputs)
    lowered = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()])
    path.write_bytes(lowered.to_executorch().buffer)


def prepare(w: Workload, folder: Path, with_executorch: bool) -> None:
    warnings.simplefilter("ignore")
    folder.mkdir(parents=True, exist_ok=True)
    stamp, program = folder / "workload.txt", folder / "model.pte"
    if not stamp.exists() or stamp.read_text() != repr(w):
        print(f"writing {w.name}", file=sys.stderr)
        program.unlink(missing_ok=True)
        write_script(w, *build(w), folder)
        write_onnx(w, *build(w), folder)
        stamp.write_text(repr(w))
    # ExecuTorch can't export PyTorch's dynamically quantized modules.
    if with_executorch and w in HEADLINE and w.weights == "fp32" and not program.exists():
        print(f"exporting {w.name} for ExecuTorch, step by step: minutes", file=sys.stderr)
        write_executorch(*build(w), program)
