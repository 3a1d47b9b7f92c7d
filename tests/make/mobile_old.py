"""Mobile bytecode as an old release writes it. Run this with PyTorch 1.8, 1.9, 1.10 and 1.11.

Versions 4 and 5 push all of their writer's arguments, which are fewer than today's for the
operators here, and each release raises in its own way.
"""

import torch
from fixtures import call, write_case
from torch import Tensor, nn
from torch.nn import functional


class Old(nn.Module):
    def forward(self, x: Tensor):
        if x.dim() != 1:
            raise ValueError("expected a vector")
        rows = torch.tensor([0, 2])
        doubled = torch.add(x, x, out=torch.empty(0))
        return (
            functional.gelu(x),
            x.repeat_interleave(2),
            doubled.index_add(0, rows, x[:2]),
            torch.ops.aten.unflatten(x, 0, [2, 2]),
        )


class Steps(nn.Module):
    """Up to 1.10, `steps` could be left out."""

    def forward(self):
        return torch.linspace(0, 1), torch.logspace(0, 1)


def lite(module):
    return torch.jit.script(module)._save_for_lite_interpreter


release = ".".join(torch.__version__.split(".")[:2])
calls = [call(torch.randn(4)), call(torch.ones(1, 4), fails_with=["expected a vector"])]
write_case(f"mobile-by-{release}", lite(Old()), calls)
if release == "1.10":
    write_case("mobile-steps-script", Steps(), [call()])
    write_case("mobile-steps-v7", lite(Steps()), [call()])
