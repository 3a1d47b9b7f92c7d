"""How each runtime loads and calls a workload. A process imports only the one that it times."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

import numpy as np
from workloads import Workload


@dataclass
class Loaded:
    call: Callable[[], object]
    outputs: Callable[[], Sequence[np.ndarray]]
    weights: str  # fp32, where the runtime lacks the workload's own format


class Runtime(ABC):
    version: str

    @abstractmethod
    def load(self, w: Workload, folder: Path, inputs: list[np.ndarray]) -> Loaded | None:
        """None if it can't run this workload."""


class Wick(Runtime):
    def __init__(self, threads: int) -> None:
        import wick

        self.threads = threads
        self.version = f"{wick.__version__} ({wick.isa()})"

    def load(self, w: Workload, folder: Path, inputs: list[np.ndarray]) -> Loaded:
        import wick

        model = wick.load(folder / "model.pt", mmap=True, threads=self.threads)
        return Loaded(lambda: model(*inputs), lambda: model(*inputs), w.weights)


class PyTorch(Runtime):
    def __init__(self, threads: int) -> None:
        import torch

        torch.set_num_threads(threads)
        self.inference = torch.inference_mode()
        self.inference.__enter__()
        self.version = str(torch.__version__)

    def load(self, w: Workload, folder: Path, inputs: list[np.ndarray]) -> Loaded:
        import torch

        forward = torch.jit.freeze(torch.jit.load(folder / "model.pt").eval()).forward
        tensors = [torch.from_numpy(array).clone() for array in inputs]
        return Loaded(
            lambda: forward(*tensors), lambda: [t.numpy() for t in forward(*tensors)], w.weights
        )


class OnnxRuntime(Runtime):
    def __init__(self, threads: int) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        # One pool for all sessions, or an idle session's threads would spin beside a busy one's.
        onnxruntime.set_global_thread_pool_sizes(threads, 1)
        self.options = onnxruntime.SessionOptions()
        self.options.use_per_session_threads = False
        self.version = onnxruntime.__version__

    def load(self, w: Workload, folder: Path, inputs: list[np.ndarray]) -> Loaded:
        import onnxruntime

        weights = "int8" if w.weights == "int8" else "fp32"
        session = onnxruntime.InferenceSession(
            folder / f"{weights}.onnx", self.options, ["CPUExecutionProvider"]
        )
        feed = {port.name: array for port, array in zip(session.get_inputs(), inputs)}
        names = [port.name for port in session.get_outputs()]
        return Loaded(lambda: session.run(names, feed), lambda: session.run(names, feed), weights)


class OpenVino(Runtime):
    def __init__(self, threads: int) -> None:
        import openvino

        self.core = openvino.Core()
        self.settings = {
            "INFERENCE_NUM_THREADS": threads,
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,
        }
        self.version = openvino.__version__.split("-")[0]

    def load(self, w: Workload, folder: Path, inputs: list[np.ndarray]) -> Loaded:
        model = self.core.compile_model(folder / "fp32.onnx", "CPU", self.settings)
        request = model.create_infer_request()
        request.infer(inputs)  # later calls keep these inputs
        return Loaded(
            lambda: request.infer(share_outputs=True), lambda: request.infer().to_tuple(), "fp32"
        )


class ExecuTorch(Runtime):
    def __init__(self, threads: int) -> None:
        from importlib.metadata import version

        from executorch.extension.pybindings import portable_lib

        portable_lib._unsafe_reset_threadpool(threads)
        self.version = version("executorch")

    def load(self, w: Workload, folder: Path, inputs: list[np.ndarray]) -> Loaded | None:
        import torch
        from executorch.extension.pybindings import portable_lib

        if not (folder / "model.pte").exists():
            return None
        forward = portable_lib._load_for_executorch(str(folder / "model.pte")).forward
        tensors = [torch.from_numpy(array) for array in inputs]
        return Loaded(
            lambda: forward(tensors), lambda: [t.numpy() for t in forward(tensors)], "fp32"
        )


RUNTIMES: dict[str, Callable[[int], Runtime]] = {
    "wick": Wick,
    "PyTorch": PyTorch,
    "ONNX Runtime": OnnxRuntime,
    "OpenVINO": OpenVino,
    "ExecuTorch": ExecuTorch,
}
