"""One model in each format, whose code and weights name cuda:0 as if it had been saved on a GPU."""

import io
import re
import zipfile
from pathlib import Path

import torch
from fixtures import TESTS, write_model
from torch import Tensor, nn


class Scripted(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.tensor([2.0, 3.0]))

    def forward(self, x: Tensor) -> Tensor:
        ones = torch.ones(2, device=torch.device("cuda:0"))
        return (x.to("cuda:0") * self.scale.cuda() + ones.to(x.device)).cpu()


class Exported(Scripted):
    def forward(self, x: Tensor) -> Tensor:
        return x.to("cpu", torch.float32) * self.scale + torch.ones(2, device="cpu")


def moved_to_gpu(content):
    """Rewrites the location of each storage, and each device of an exported program."""
    if not content.startswith(b"PK"):
        content = content.replace(b"X\3\0\0\0cpu", b"X\6\0\0\0cuda:0")
        return re.sub(rb'"type": "cpu", "index": null', b'"type": "cuda", "index": 0', content)
    moved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(moved, "w") as target:
        for name in source.namelist():
            target.writestr(name, moved_to_gpu(source.read(name)))
    assert b"cuda" in moved.getvalue()
    return moved.getvalue()


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


scripted = torch.jit.script(Scripted().eval())
exported = torch.export.export(Exported(), (torch.ones(2),))
files = {
    "script.pt": scripted.save_to_buffer(),
    "bytecode.ptl": scripted._save_to_buffer_for_lite_interpreter(),
    "flatbuffer.ptl": scripted._save_to_buffer_for_lite_interpreter(_use_flatbuffer=True),
    "exported.pt2": saved(lambda buffer: torch.export.save(exported, buffer)),
    "weights.pt": saved(lambda buffer: torch.save(Scripted().state_dict(), buffer)),
}
(TESTS / "data" / "gpu").mkdir(exist_ok=True)
for name, content in files.items():
    moved = moved_to_gpu(content)
    write_model(TESTS / "data" / "gpu" / name, lambda path, x=moved: Path(path).write_bytes(x))
