"""Overloads, dtypes and options that common models seldom reach, from every family."""

import math

import torch
from fixtures import call, write_case

F = torch.nn.functional

TENSORS = {
    "x": torch.randn(3, 4),
    "y": torch.randn(4, 3).t(),
    "p": torch.rand(3, 4) * 0.8 + 0.1,
    "d": torch.randn(3, 4, dtype=torch.float64),
    "v": torch.tensor([math.nan, math.inf, -math.inf, -0.0, 0.5, -2.5]),
    "n": torch.tensor([[7, -7, 0, 3], [3, 3, -1, 100], [2, -8, 2, 2]]),
    "z": torch.randn(3, 4, dtype=torch.complex64),
    "w": torch.randn(40),
    "image": torch.randn(2, 3, 4, 5),
    "rows": torch.tensor([2, 0, 1, 2, 2]),
    "bags": torch.tensor([0, 2, 2]),
}

# Each line is a method that returns its expressions.
RESULTS = [
    # Products
    "torch.inner(x, y), torch.inner(x[0, 0], y), torch.outer(x[0], y[1]), torch.vdot(z[0], z[1])",
    "torch.linalg.vecdot(z, z * 2, dim=0), torch.linalg.multi_dot([x[0], y.t(), p, x[1]])",
    "torch._trilinear(x, image[:, :, 0, :4].transpose(1, 2), "
    "y[:, :3], [1, 3], [0], [1, 2], [2, 3])",
    "torch.addr(x, x[:, 0], y[0], beta=0.5, alpha=2), torch.einsum('ij,kl->lk', [x, y])",
    # Elements, in the dtypes that have loops of their own
    "z + z, z - z * 2, z.add(z, alpha=2), z.addcmul(z, z, value=2), z.addcdiv(z, z + 3), z.pow(z)",
    "z.lerp(z * z, z), x.lerp(y, 0.25), d - d * d, torch.rsub(x, y, alpha=2), -n, -d, -z, d.abs()",
    "torch._add_relu(x, y), torch._add_relu(x, y, alpha=2), torch._add_relu(d, d), n.addcmul(n, n)",
    "n.sign(), n.signbit(), v.signbit(), n.heaviside(n), d.heaviside(d), x.positive(), z.adjoint()",
    "z == z, z != z, z.isnan(), z.isinf(), z.isfinite(), z.isreal(), z.isclose(z + 1e-9)",
    "v.isinf(), v.isposinf(), v.isneginf(), n.isnan(), n.isfinite(), x.allclose(x), x.allclose(y)",
    "z.expm1(), z.log1p(), z.tan(), z.acosh(), z.sinc(), d.erf(), d.sinc(), d.atan2(d + 1)",
    "d.deg2rad(), d.rad2deg(), torch.special.ndtr(d), torch.special.entr(d), d.logaddexp2(-d)",
    "F.elu(d), F.softplus(d), F.glu(d), torch.threshold(d, 0.1, 9.0), torch.rrelu(x), n.round()",
    # Fake quantization
    "torch.ops.aten.fake_quantize_per_tensor_affine_cachemask(x, 0.1, 3, 0, 15)",
    "torch.fake_quantize_per_tensor_affine(x, p[0, 0], n[0, 3].int(), 0, 7)",
    "torch.fake_quantize_per_channel_affine(x, p[0], n[2].abs().int(), 1, 0, 15)",
    # Reductions and scans
    "torch.ops.aten.norm(x, 3), torch.ops.aten.norm(x, 1, [1]), torch.frobenius_norm(x, [0, 1])",
    "torch.ops.aten.norm(x, 2, dtype=torch.float64), torch.linalg.norm(x, 1), torch.linalg.norm(w)",
    "torch.nuclear_norm(x), torch.nuclear_norm(image, [1, 3]), z.prod(1), v[3:].nanmean()",
    "z.cumsum(1), n.cumprod(0), d.cumprod(1), x.clone().cumsum_(1), x.diff(prepend=y[:, :2])",
    "torch.sum(n, [1], out=torch.empty(3)), torch.cumsum(n, 0, out=torch.empty(3, 4))",
    "F.binary_cross_entropy_with_logits(x, p, p[0], pos_weight=p[1]), F.l1_loss(z, z * z)",
    # Transforms
    "torch._fft_c2c(z, [1], 1, True), "
    "torch._fft_c2r(torch._fft_r2c(x, [0, 1], 0, True), [1], 2, 4)",
    "torch.fft.fft(x), torch.fft.hfft(z)",
    "torch.ops.aten.stft(w, 8, 4, 6, None, True, 'reflect', False, True, True)",
    # Layers
    "torch.native_batch_norm(image, None, None, x[:, 0], p[:, 0], False, 0.1, 1e-5)",
    "torch.native_batch_norm(image, x[:, 1], None, None, None, True, 0.1, 1e-5)",
    "torch._native_batch_norm_legit_no_training(image, None, None, x[:, 0], p[:, 0], 0.1, 1e-5)",
    "torch.ops.aten._native_batch_norm_legit_functional("
    "image, None, None, x[:, 0], p[:, 0], True, 0.1, 1e-5)",
    "torch.embedding_renorm_(x.clone(), rows, 1.0, 2.0), F.embedding_bag(rows, d, bags)",
    "F.embedding_bag(rows, x, bags, mode='sum', per_sample_weights=w[:5], padding_idx=-1)",
    "torch.ops.aten.upsample_bilinear2d(image, [5, 7], True), "
    "torch.ops.aten.upsample_nearest2d(image, [6, 10], 1.5, 2.0)",
    "torch.ops.aten.__interpolate(image, [2, 3], None, 'area'), "
    "torch.ops.aten.__interpolate(image, None, 1.5, 'bicubic', False)",
    "F.avg_pool2d(image, 2, divisor_override=3), torch._adaptive_avg_pool3d(image, [2, 2, 3])",
    # What tensors say of themselves, and their storage
    "x.element_size(), x.is_signed(), x.is_quantized, x.requires_grad, y.is_contiguous(), len(x)",
    "torch._shape_as_tensor(x), x.is_same_size(y), x.is_set_to(x), x.is_set_to(x.t())",
    "image.is_contiguous(memory_format=torch.channels_last), n[0, 2].is_nonzero()",
    "torch.promote_types(n.dtype, z.dtype) == z.dtype, torch.can_cast(x.dtype, n.dtype)",
    "w.clone().resize_as_(x), x.clone().set_(), x.clone().set_(w, 2, [2, 3], [1, 5])",
    "x.to(n), x.to(dtype=torch.float64, layout=torch.strided), torch.ops.aten._to_copy(y).stride()",
    "x.clone().fill_(p[0, 0]), torch.quantize_per_tensor(x, 0.1, 3, 13).fill_(0.74).dequantize()",
    "torch._dim_arange(x, 1), torch.linspace(p[0, 0], p[0, 1], 3), torch.meshgrid([x[0], y[:, 0]])",
    "torch.ops.aten._infer_size(image[:, :, :1].shape, [4, 1]), torch.ops.prim.rangelist(x.dim())",
    # Tensors as text
    "str(n.to(27)), str(x.to(23)), str(torch.quantize_per_tensor(x, 0.0123456789, 3, 12))",
    "str(torch.quantize_per_tensor(x * 9, 2.0, 100, 13))",
    "str(torch.quantize_per_channel(x, d[0].abs(), n[2].abs(), 1, 13))",
    "str(torch.quantize_per_channel(x, p[0], n[2].abs().float(), 1, 13))",
]

ERRORS = {
    "torch.inner(x, y.t())": ["4", "3"],
    "torch.linalg.multi_dot([x])": ["at least 2"],
    "torch.ops.aten.__interpolate(image, [2, 3], None, 'linear')": ["no mode 'linear'"],
    "F.avg_pool2d(image, 2, divisor_override=0)": ["must not be 0"],
    "F.embedding_bag(rows, x, bags, padding_idx=3)": ["padding_idx"],
    "x.is_nonzero()": ["ambiguous"],
    "len(x[0, 0])": ["no dimensions"],
    "torch.ops.aten._infer_size(x.shape, [5])": ["4 and 5", "broadcast"],
}


class Operators(torch.nn.Module):
    pass


module, calls = torch.jit.script(Operators()), []
for number, line in enumerate([*RESULTS, *ERRORS]):
    names = [name for name in compile(line, "", "eval").co_names if name in TENSORS]
    module.define(f"def case{number}(self, {', '.join(names)}):\n    return {line}\n")
    arguments = [TENSORS[name] for name in names]
    calls.append(call(*arguments, method=f"case{number}", fails_with=ERRORS.get(line, ())))
write_case("rarer-operators", module.save, calls)
