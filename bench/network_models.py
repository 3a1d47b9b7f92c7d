"""Writes a full-size network traced, exported and as ONNX, with real inputs and PyTorch's answers.

    python network_models.py NAME FOLDER

The pretrained weights come from huggingface.co.
"""

from __future__ import annotations

import sys
import warnings
import wave
from pathlib import Path
from typing import Callable

import numpy as np
import skimage.data
import timm
import torch
import torchvision
import transformers
from torch import Tensor, nn

SPEECH = Path(__file__).resolve().parents[1] / "demo" / "clip.wav"
SENTENCE = "The ferry leaves the harbour at dawn, and reaches the island before the market opens. "
TOKENS = (128, 23)  # the first is timed; the second tries the dynamic length

# A model, and its input for each call.
Network = tuple[nn.Module, list[Tensor]]


class FirstOutput(nn.Module):
    """A transformers model with one tensor in and one out."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        is_text = not x.is_floating_point()
        output: Tensor = self.model(x, attention_mask=torch.ones_like(x) if is_text else None)[0]
        return output


def photograph() -> Tensor:
    preset = torchvision.models.ResNet18_Weights.DEFAULT.transforms()
    image: Tensor = preset(torch.from_numpy(skimage.data.astronaut()).permute(2, 0, 1))
    return image[None].contiguous()


def resnet() -> Network:
    return timm.create_model("resnet18.a1_in1k", pretrained=True), [photograph()]


def mobilenet() -> Network:
    """With random weights, and statistics that keep the activations from dying out."""
    model = torchvision.models.mobilenet_v3_large()
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    model.train()(photograph())
    return model, [photograph()]


def text_model(name: str, kind: str, **options: bool) -> Network:
    model = getattr(transformers, kind).from_pretrained(name, **options)
    tokens = transformers.AutoTokenizer.from_pretrained(name)(SENTENCE * 10)["input_ids"]
    return FirstOutput(model), [torch.tensor([tokens[:count]]) for count in TOKENS]


def whisper() -> Network:
    name = "openai/whisper-tiny"
    with wave.open(str(SPEECH)) as clip:
        rate = clip.getframerate()
        samples = np.frombuffer(clip.readframes(clip.getnframes()), np.int16) / 32768
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
    features = extractor(samples, sampling_rate=rate, return_tensors="pt").input_features
    return FirstOutput(transformers.AutoModel.from_pretrained(name).encoder), [features]


NETWORKS: dict[str, Callable[[], Network]] = {
    "resnet18": resnet,
    "mobilenet-v3": mobilenet,
    "minilm": lambda: text_model("sentence-transformers/all-MiniLM-L6-v2", "AutoModel"),
    "whisper-encoder": whisper,
    "distilgpt2": lambda: text_model(
        "distilbert/distilgpt2", "AutoModelForCausalLM", use_cache=False
    ),
}


def write(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    model, inputs = NETWORKS[name]()
    model.eval().requires_grad_(False)
    example = (inputs[0],)
    lengths = ({1: torch.export.Dim("length", min=2, max=512)},) if len(inputs) > 1 else None
    folder.mkdir(parents=True, exist_ok=True)
    torch.jit.trace(model, example, check_trace=False).save(str(folder / "traced.pt"))
    exported = torch.export.export(model, example, dynamic_shapes=lengths)
    torch.export.save(exported, folder / "exported.pt2")
    torch.onnx.export(model, example, str(folder / "model.onnx"), dynamo=False)
    for number, x in reversed(list(enumerate(inputs))):
        np.save(folder / f"input{number}.npy", x.numpy())
        np.save(folder / f"expected{number}.npy", model(x).numpy())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with torch.no_grad():
        write(sys.argv[1], Path(sys.argv[2]))
