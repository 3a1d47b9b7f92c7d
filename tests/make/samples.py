"""Writes tests/docs/samples/, the files that the manual's commands and the examples are run on.

It needs Pillow too, and prints PyTorch's answers for tests/examples/test_examples.py.
"""

import argparse

import numpy as np
import torch
from fixtures import TESTS, write_model
from PIL import Image
from torch import Tensor, nn

SAMPLES = TESTS / "docs" / "samples"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(2, 4)
        self.head = nn.Linear(4, 3)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(torch.relu(self.body(x)))

    @torch.jit.export
    def predict(self, x: Tensor, scale: float = 1.0) -> Tensor:
        return torch.softmax(self.forward(x) * scale, 1)


class Policy(nn.Module):
    """Holds a pendulum upright. It sees the angle alone, so it has to remember the motion."""

    def __init__(self):
        super().__init__()
        self.memory = nn.GRUCell(1, 8)
        self.torque = nn.Linear(8, 1)
        self.hidden = torch.zeros(1, 8)

    def forward(self, angle: Tensor) -> Tensor:
        self.hidden = self.memory(angle * 4, self.hidden)
        return self.torque(self.hidden) * 20


def swing(policy, angle, steps):
    """The angles of the pendulum that examples/robot_policy.cpp simulates."""
    policy.hidden, speed, angles = torch.zeros(len(angle), 8), 0, []
    for _ in range(steps):
        speed = speed + (9.81 * torch.sin(angle) + policy(angle)) * 0.02
        angle = angle + speed * 0.02
        angles.append(angle)
    return torch.stack(angles)


def trained_policy():
    policy = Policy()
    optimizer = torch.optim.Adam(policy.parameters(), 0.02)
    for turn in range(300):
        optimizer.zero_grad()
        swing(policy, torch.rand(32, 1) - 0.5, 20 + turn // 5).square().mean().backward()
        nn.utils.clip_grad_norm_(policy.parameters(), 0.1)
        optimizer.step()
    with torch.no_grad():
        for start in (0.3, -0.4):
            angles = swing(policy, torch.tensor([[start]]), 100).flatten()
            print(start, angles[9].item(), angles[-1].item())
    policy.hidden = torch.zeros(1, 8)
    return policy.eval()


def write_exported(name, module, example):
    program = torch.export.export(module.eval(), (example,))
    program.example_inputs = None
    write_model(SAMPLES / name, lambda path: torch.export.save(program, path))


net, x = Net().eval(), torch.tensor([[0.5, 1.0]])
classifier = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 5))
write_model(SAMPLES / "model.pt", net)
write_model(SAMPLES / "model.ptl", torch.jit.script(net)._save_for_lite_interpreter)
write_exported("model.pt2", net, x)
write_exported("classifier.pt2", classifier, torch.zeros(1, 3, 224, 224))
write_model(SAMPLES / "policy.pt", trained_policy())
np.save(SAMPLES / "input.npy", x.numpy())
np.save(SAMPLES / "observation.npy", np.float32([[0.3]]))
Image.radial_gradient("L").resize((40, 30)).convert("RGB").save(SAMPLES / "photo.jpg")
(SAMPLES / "classes.txt").write_text("cat\ndog\nfox\nhen\nowl\n")
torch.save([{"method": "forward", "args": (x,), "kwargs": {}}], SAMPLES / "calls.pt")
torch.save({"epoch": 87, "rate": 0.5, "model": net.state_dict()}, SAMPLES / "checkpoint.pt")
tied = nn.ModuleDict({"embed": nn.Embedding(40, 8), "head": nn.Linear(8, 40, bias=False)})
tied.head.weight = tied.embed.weight
torch.save(
    {"epoch": 87, "options": argparse.Namespace(rate=0.5), "model": tied.state_dict()},
    SAMPLES / "training.pt",
)
print({name: tensor.abs().max().item() for name, tensor in net.state_dict().items()})
