"""The operators of optimize_for_mobile. Run it with a PyTorch that has XNNPACK, such as 1.13."""

import torch
from fixtures import call, write_case
from torch import nn
from torch.utils.mobile_optimizer import optimize_for_mobile

network = nn.Sequential(
    nn.Conv2d(2, 4, 3, 1, 1),
    nn.ReLU(),
    nn.Conv2d(4, 4, 3, 2, 1, groups=4),
    nn.Hardtanh(-0.1, 0.2),
    nn.ConvTranspose2d(4, 2, 3, 2, 1, 1),
    nn.Linear(4, 3),
    nn.ReLU(),
)
optimized = optimize_for_mobile(torch.jit.script(network.eval()))
write_case(
    "layers-prepacked",
    optimized._save_for_lite_interpreter,
    [call(torch.randn(2, 2, 3, 4))],
)
