"""The recurrent layers that are timed."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    name: str
    cell: str  # LSTM or GRU
    features: int
    hidden: int
    steps: int
    batch: int = 1
    layers: int = 1
    directions: int = 1
    weights: str = "fp32"  # or int8, fp16

    @property
    def columns(self) -> int:
        return self.hidden * (4 if self.cell == "LSTM" else 3)

    @property
    def weight_bytes(self) -> int:
        return {"fp32": 4, "fp16": 2, "int8": 1}[self.weights]

    def input_widths(self) -> list[int]:
        """The features that each layer reads, once for each direction."""
        widths = [self.features] + [self.directions * self.hidden] * (self.layers - 1)
        return widths * self.directions

    def describe(self) -> str:
        parts = [f"{self.cell} {self.features}→{self.hidden}"]
        if self.layers > 1:
            parts.append(f"{self.layers} layers")
        if self.directions > 1:
            parts.append("both directions")
        if self.weights != "fp32":
            parts.append(self.weights)
        return ", ".join(parts)


HEADLINE = [
    Workload("amp-lstm40", "LSTM", 1, 40, 128),
    Workload("step-gru256", "GRU", 256, 256, 1, layers=2),
    Workload("seq-gru128", "GRU", 64, 128, 100),
    Workload("seq-lstm256", "LSTM", 256, 256, 100),
    Workload("ocr-bilstm256", "LSTM", 256, 256, 64, layers=2, directions=2),
    Workload("batch-lstm512", "LSTM", 512, 512, 50, batch=16),
    Workload("int8-lstm512", "LSTM", 512, 512, 100, weights="int8"),
    Workload("fp16-lstm512", "LSTM", 512, 512, 100, weights="fp16"),
]

# Sizes that suit no vector width or tile, and a sequence ten times as long.
NEIGHBOURS = [
    *(Workload(f"hidden-{size}", "LSTM", size, size, 100) for size in (100, 200, 300)),
    *(Workload(f"batch-{size}", "LSTM", 256, 256, 50, batch=size) for size in (2, 3, 4, 5, 7, 8)),
    Workload("steps-1000", "LSTM", 256, 256, 1000),
]

BY_NAME = {workload.name: workload for workload in HEADLINE + NEIGHBOURS}
