"""The operators behind torch.nn's layers, and the passes that fuse them.

Run it with torchvision, and a PyTorch that still has static quantization. Each line of a table is
one method. Its inputs are made inside the model, by wave(sizes), which keeps the calls small.
"""

from typing import Optional

import torch
import torchvision  # noqa: F401 (it registers its operators)
from fixtures import call, write_case
from torch import nn
from torch.ao import quantization

# What follows " ! " are words of the error. A result's strides are compared too.
OPERATORS = """
F.linear(wave([2, 3, 19]), wave([17, 19]), wave([17]))
F.linear(wave([4]), wave([1, 4]), wave([1]))
F.linear(wave([3, 4]).half(), wave([2, 4]).half()).float().round(decimals=2)
F.linear(wave([2, 5]), wave([3, 4])) ! [2, 5]; [3, 4]
F.linear(wave([2, 4]).double(), wave([3, 4])) ! float64; float32
wave([2, 1, 3, 4]) @ wave([3, 5, 4]).mT
wave([4]) @ wave([2, 4, 3]).double()[:, :, :2].float()
(wave([3, 4]) * 100).long() @ (wave([4, 18]) * 100).long()
torch.complex(wave([2, 3]), wave([3])) @ torch.complex(wave([3, 2]), wave([2]))
wave([2, 0]) @ wave([0, 3])
torch.bmm(wave([2, 3, 4]), wave([3, 4, 2])) ! [2, 3, 4]; [3, 4, 2]
torch.addmm(wave([3, 1]), wave([3, 4]), wave([4, 2]), beta=2, alpha=-0.5)
torch.addmv(wave([3]) / 0, wave([3, 4]), wave([4]), beta=0)
torch.addbmm(wave([2]), wave([3, 2, 4]), wave([3, 4, 2]))
torch.einsum("...qd,...kd->...kq", wave([2, 3, 4]), wave([1, 2, 4]))
torch.einsum("iij,jk,k", wave([3, 3, 2]), wave([2, 4]), wave([4]))
torch.einsum("ij,jk->iz", wave([3, 2]), wave([2, 4])) ! subscript
torch.tensordot(wave([2, 3, 4]), wave([4, 2, 2]), [[0, 2], [1, 0]])
torch.kron(wave([2, 2]), wave([3]))
F.bilinear(wave([2, 3]), wave([2, 4]), wave([2, 3, 4]), wave([2]))
torch.linalg.inv(wave([2, 3, 3]) + 3 * torch.eye(3).flip(0))
torch.linalg.inv(torch.ones(2, 2)) ! singular
F.conv1d(wave([1, 1, 40]), wave([18, 1, 16]), None, 8)
F.conv1d(wave([2, 5, 1]), wave([3, 5, 3]), wave([3]), 1, 1)
F.conv1d(wave([5, 2]), wave([3, 5, 3]), wave([3]), 2, 1)
F.conv1d(wave([1, 3, 6]), wave([2, 3, 2]), padding="same", dilation=3)
F.conv1d(wave([1, 9, 4]), wave([9, 1, 5]), wave([9]), 1, 2, 1, 9)
F.conv1d(wave([1, 4, 6]), wave([2, 3, 2])) ! 3 channels; has 4
F.conv1d(wave([1, 3, 2]), wave([2, 3, 4])) ! too small
F.conv2d(wave([2, 4, 5, 4]), wave([4, 2, 3, 2]), wave([4]), [2, 1], [1, 0], [1, 2], 2)
F.conv2d(wave([1, 4, 4, 3]).permute(0, 3, 1, 2), wave([2, 3, 3, 3]), None, 1, 1)
F.conv2d(wave([1, 2, 3, 4]).double(), wave([3, 2, 2, 2]).double(), wave([3]).double(), 2, 1)
F.conv3d(wave([1, 2, 3, 2, 4]), wave([2, 2, 2, 3, 2]), None, [1, 1, 2], [1, 1, 0])
F.conv_transpose1d(wave([1, 3, 4]), wave([3, 1, 7]), wave([1]), 3, 2, 1)
F.conv_transpose2d(wave([1, 4, 2, 3]).double(), wave([4, 1, 2, 2]).double(), None, 2, 1, 1, 2, 2)
F.batch_norm(wave([2, 3, 4]), wave([3]), wave([3]).exp(), wave([3]).cos(), wave([3]))
F.batch_norm(wave([2, 3, 2, 2]), None, None, training=True)
F.batch_norm(wave([2, 3]), wave([4]), wave([4]).exp()) ! 3 elements; has 4
F.instance_norm(wave([2, 2, 5]), None, None, wave([2]), wave([2]))
F.layer_norm(wave([2, 3, 4]) + 10, [3, 4], wave([3, 4]), wave([3, 4]))
F.layer_norm(wave([2, 5]).double(), [5])
F.layer_norm(wave([2, 5]), [4]) ! [4]; [2, 5]
F.group_norm(wave([2, 4, 3]).double(), 2, wave([4]).double())
torch.rms_norm(wave([2, 9]), [9], wave([9]))
torch._weight_norm(wave([2, 3, 2]), wave([1, 3, 1]), 1)
(wave([2, 11]) * 50).softmax(-1)
wave([2, 3, 2]).double().log_softmax(1)
torch.full([2], -float("inf")).softmax(0)
F.max_pool2d(wave([1, 5, 5, 4]), [3, 3], [2, 2], [1, 1], ceil_mode=True)
F.max_pool1d_with_indices(wave([2, 7]), [2], [2], [1], [2])[1]
F.max_pool2d(wave([1, 4, 4]), [2, 2], None, [2, 2]) ! half of the kernel
F.avg_pool2d(wave([1, 4, 3, 5]), [3, 3], [2, 2], [1, 1], True, False)
F.avg_pool3d(wave([1, 3, 3, 3]).double(), [2, 2, 2], [2, 2, 2], [1, 1, 1])
F.adaptive_avg_pool2d(wave([1, 2, 5, 3]).double(), [3, 4])
F.max_unpool2d(wave([1, 1, 2]), torch.tensor([[[1, 8]]]), [2, 2]) ! index 8
F.interpolate(wave([1, 2, 3, 3]), scale_factor=1.7)
F.interpolate(wave([1, 1, 3, 4]).double(), [4, 9], mode="bilinear")
F.interpolate(wave([1, 1, 3, 4]), [5, 3], mode="bicubic", align_corners=True)
F.interpolate(wave([1, 1, 7, 9]), [3, 4], mode="bilinear", antialias=True)
F.interpolate((wave([1, 1, 4, 5]) * 99 + 99).to(torch.uint8), [7, 3], mode="bicubic")
F.grid_sample(wave([1, 2, 3, 4]), wave([1, 2, 3, 2]) * 2, "bilinear", "zeros", False)
F.grid_sample(wave([1, 1, 3, 4]), wave([1, 2, 3, 2]) * 3, "bicubic", "reflection", True)
F.affine_grid(wave([1, 2, 3]), [1, 1, 2, 3], False)
F.fold(F.unfold(wave([1, 2, 3, 4]), [2, 2], [1, 1], [1, 0]), [3, 4], [2, 2], [1, 1], [1, 0])
F.embedding(torch.tensor([[2, 0], [1, 2]]), wave([3, 3]).t())
F.embedding(torch.tensor([3]), wave([3, 2])) ! index 3; 3 rows
F.embedding_bag(torch.tensor([2, 0, 1]), wave([3, 2]), torch.tensor([0, 2, 2]), mode="max")
torch.dropout(wave([2, 3]), 1.0, True)
attention(wave([1, 3, 4, 2]).transpose(1, 2), keys(), keys().cos(), enable_gqa=True)
attention(wave([3, 2]).double(), wave([4, 2]).double(), wave([4, 3]).double(), is_causal=True)
attention(wave([2, 2]), wave([2, 2]), wave([2, 3]), torch.tensor([[True], [False]]))
vision.nms(torch.cat([wave([30, 2]), wave([30, 2]) + 1.5], 1), wave([30]).round(decimals=1), 0.4)
vision.roi_align(wave([2, 2, 5, 6]), regions(), 0.5, 2, 3, -1, True)
vision.roi_align(wave([2, 1, 5, 6]), regions(), 1.0, 2, 2, 2, False)
"""

# Whole steps must agree, so the scales keep the results away from ties.
QUANTIZED = """
int8.linear_relu(steps([2, 3, 9]), int8.linear_prepack(weights([17, 9]), wave([17])), 0.031, 9)
int8.conv2d(steps([1, 3, 4, 5]), packed([4, 3, 3, 2], wave([4]), 2, 1), 0.053, 120)
int8.conv2d_relu(steps([1, 4, 3, 3]), packed([4, 1, 3, 3], None, 1, 4), 0.037, 3)
int8.conv1d(steps([2, 2, 6]), packed_line([3, 2, 3]), 0.041, 99)
int8.conv2d(steps([1, 2, 3, 3]), packed([4, 3, 1, 1], None, 1, 1), 0.1, 0) ! 3 channels
int8.add_relu(steps([2, 5]), steps([2, 5]).flip(0), 0.0271, 7)
int8.mul(steps([2, 5]), steps([5]), 0.0133, 128)
int8.add_scalar(steps([7]), 0.4)
int8.add_scalar(steps([7]), 3.0)
int8.mul_scalar(steps([7]), -1.5)
int8.cat([steps([1, 3]), steps([2, 3])], 0, 0.0313, 50)
int8.hardswish(steps([9]), 0.0071, 60)
int8.leaky_relu(steps([9]), 0.1, False, 0.0071, 60)
int8.batch_norm2d(steps([1, 2, 2, 2]), wave([2]), wave([2]), wave([2]), wave([2]), 2.0, 0.0171, 99)
F.hardtanh(steps([9]), -0.31, 0.52, True)
F.hardsigmoid(steps([9]))
steps([9]).relu().tanh()
F.max_pool2d(steps([1, 2, 4, 4]), [3, 3], [2, 2], [1, 1])
F.avg_pool2d(steps([1, 4, 3, 3]), [3, 3], [2, 2], [1, 1])
F.adaptive_avg_pool2d(steps([1, 2, 3, 5]), [1, 1])
F.interpolate(steps([1, 1, 2, 2]), scale_factor=2.0)
"""

F = nn.functional
attention, vision, int8 = F.scaled_dot_product_attention, torch.ops.torchvision, torch.ops.quantized


def wave(sizes: list[int]) -> torch.Tensor:
    count = torch.empty(sizes).numel()
    return (torch.arange(count).double() * 2.4 + len(sizes)).sin().float().view(sizes)


def keys() -> torch.Tensor:
    return wave([1, 2, 5, 2])


def regions() -> torch.Tensor:
    return torch.tensor([[10, 5, 10, 90, 75], [0, -40, 20, 30, 140], [10, 20, 20, 22, 20]]) / 10


def steps(sizes: list[int]) -> torch.Tensor:
    return torch.quantize_per_tensor(wave(sizes), 0.02, 60, torch.quint8)


def weights(sizes: list[int]) -> torch.Tensor:
    scales = 0.011 + 0.001 * torch.arange(sizes[0]).double()
    zeros = torch.zeros(sizes[0], dtype=torch.int64)
    return torch.quantize_per_channel(wave(sizes), scales, zeros, 0, torch.qint8)


def packed(sizes: list[int], bias: Optional[torch.Tensor], stride: int, groups: int):
    return int8.conv2d_prepack(weights(sizes), bias, [stride, 1], [1, 1], [1, 1], groups)


def packed_line(sizes: list[int]):
    return int8.conv1d_prepack(weights(sizes), wave(sizes[:1]), [2], [1], [2], 1)


def with_strides(x: torch.Tensor) -> tuple[torch.Tensor, list[int]]:
    return x, [stride if size > 1 else 0 for size, stride in zip(x.size(), x.stride())]


def with_grid(x: torch.Tensor) -> tuple[torch.Tensor, float, int]:
    return x.int_repr(), x.q_scale(), x.q_zero_point()


def write_table(name, table, report):
    class Table(nn.Module):
        pass

    module, calls = torch.jit.script(Table()), []
    for number, line in enumerate(table.strip().splitlines()):
        expression, _, words = line.partition(" ! ")
        source = f"def m{number}(self):\n    return {report}({expression})\n"
        module._c._define(module._concrete_type, source, resolver)
        calls.append(call(method=f"m{number}", fails_with=words.split("; ") if words else ()))
    write_case(name, module.save, calls)


resolver = torch._jit_internal.createResolutionCallbackFromFrame(0)


def with_statistics(norm):
    for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(tensor, 0.5, 1.5)
    return norm


class Fused(nn.Module):
    """Chains that the passes fuse, with inputs for which a step can't be folded in."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv2d(3, 4, 3, 1, 1), nn.Conv2d(4, 4, 1, bias=False)
        self.depthwise = nn.Conv2d(4, 4, 3, 1, 1, groups=4)
        self.line, self.linear = nn.Conv1d(2, 3, 1), nn.Linear(4, 3)
        self.norm, self.line_norm = map(with_statistics, (nn.BatchNorm2d(4), nn.BatchNorm1d(3)))

    def forward(self, x):
        x = self.norm(self.first(x)).relu_()
        x = F.hardtanh(self.norm(self.depthwise(x)) + x, -1.0, 2.0)
        return with_strides(self.second(F.max_pool2d(x, 2, 1) * 2))

    @torch.jit.export
    def classify(self, x):
        x = self.first(x)
        x = F.adaptive_avg_pool2d(self.norm(self.second(x)).add_(x).relu(), [1, 1])
        return F.relu6(self.linear(x.flatten(1)) * 9), self.linear(x.flatten(1)).relu()

    @torch.jit.export
    def add(self, x, residual):
        return with_strides((residual + self.line(x)).relu()), self.line(x).add_(residual)

    @torch.jit.export
    def normalize(self, x):
        return self.line_norm(self.line(x)).relu()

    @torch.jit.export
    def write_between(self, x):
        y = self.first(x)
        x.zero_()
        return y.relu()

    @torch.jit.export
    def view_between(self, x):
        y = self.first(x)
        row = y.view(-1)[:4]
        y.relu_()
        return row, self.second(y)

    @torch.jit.export
    def change_statistics(self) -> None:
        self.norm.running_var.mul_(3)


def fused_calls():
    image, line = torch.randn(1, 3, 3, 4), torch.randn(2, 2, 3)
    residuals = torch.randn(2, 3, 3), torch.randn(3, 1), torch.randn(2, 3, 3).mT
    return [
        call(image),
        call(image.contiguous(memory_format=torch.channels_last)),
        call(image[:0]),
        call(image, method="classify"),
        *(call(line, other, method="add") for other in (*residuals, residuals[0].double())),
        call(line, torch.randn(4, 2, 3, 3), method="add", fails_with=["[4, 2, 3, 3]"]),
        call(line, method="normalize"),
        call(line[0], method="normalize"),
        call(image.clone(), method="write_between"),
        call(image, method="view_between"),
        call(method="change_statistics"),
        call(image),
    ]


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.after = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 6, batch_first=True), 1)
        self.before = nn.TransformerEncoderLayer(4, 2, 6, 0.0, "gelu", 1e-3, True, True)

    def forward(self, x, padding):
        heads = self.before.self_attn(x, x, x, key_padding_mask=padding)
        return self.after(x, src_key_padding_mask=padding), self.before(x, None, padding), heads


def static_network(path):
    layers = nn.Conv2d(2, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8, 3)
    model = quantization.QuantWrapper(nn.Sequential(*layers)).eval()
    model.qconfig = quantization.get_default_qconfig("x86")
    observed = quantization.prepare(model)
    observed(torch.randn(8, 2, 3, 4))
    torch.jit.script(quantization.convert(observed)).save(path)


write_table("layers-operators", OPERATORS, "with_strides")
write_table("layers-int8-operators", QUANTIZED, "with_grid")
write_case("layers-int8-network", static_network, [call(torch.randn(2, 2, 3, 4))])
write_case("layers-fused", Fused().eval(), fused_calls())
paddings = [[0, 0, 0], [0, 0, 1]], [[0, 1, 0], [0, 0, 0]]
write_case(
    "layers-encoder",
    Encoder().eval(),
    [call(torch.randn(2, 3, 4), torch.tensor(padding).bool()) for padding in paddings],
)
