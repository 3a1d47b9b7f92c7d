"""The operators of src/ops/math: each family, in a few dtypes and layouts, and their errors."""

import math

import torch
from fixtures import call, write_case

F = torch.nn.functional

TENSORS = {
    "x": torch.randn(3, 4),
    "y": torch.randn(4, 3).t(),
    "p": torch.rand(3, 4) * 0.8 + 0.1,
    "v": torch.tensor([math.nan, math.inf, -math.inf, -0.0, 0.5, -2.5, 1.5, 40.0]),
    "n": torch.tensor([[7, -7, 0, 3], [3, 3, -1, 100], [2, -8, 2, 2]]),
    "m": torch.tensor([2, -2, 5, -1], dtype=torch.int8),
    "u": torch.tensor([0, 3, 200, 255], dtype=torch.uint8),
    "b": torch.tensor([[True], [False], [True]]),
    "z": torch.randn(3, 4, dtype=torch.complex64),
    "w": torch.randn(600),
    "labels": torch.tensor([3, 0, 1]),
}


def each(template, names):
    return "; ".join(template.format(name) for name in names.split())


def stacked(template, names):
    return f"torch.stack([{each(template, names)}])"


# Each line is a method that returns its expressions, which semicolons separate.
RESULTS = [
    "x + y; x - x[0]; x * x[:, :1]; 2 - x; torch.sub(n, m, alpha=3); u * u + 9; b + b; z * z / x",
    "x.half() * 0.1 + y.half(); x.to(torch.bfloat16) / 3; n + x.double()",
    "u + m; x[0, 0] * n; n / m",
    "(w.half() + w.to(torch.bfloat16).flip(0)).sum(); x + x[:0, :1].unsqueeze(2)",
    "(x.t() + 1).stride()",
    each(
        "torch.div(n, m, rounding_mode='{0}'); torch.div(x, p, rounding_mode='{0}')", "floor trunc"
    ),
    "n % m; n.fmod(m); x % -0.4; v.fmod(2); torch.gcd(n, m); torch.lcm(n, m); v.reciprocal()",
    each("p.pow({})", "2 3 0.5 -0.5 -1 -2 1.3") + "; n.pow(m); torch.pow(2, x); z.square()",
    "x.addcmul(y, p, value=2); x.addcdiv(y, p); x.lerp(y, p); torch.float_power(n, 2)",
    stacked("p.{}()", "sqrt rsqrt log log2 log10 log1p asin acos atanh logit erfinv"),
    stacked("v.{}()", "exp exp2 expm1 sin cos atan sinh cosh asinh tanh sigmoid erf erfc"),
    stacked("v.{}()", "floor ceil trunc round frac abs neg sign nan_to_num angle"),
    stacked("z.{}()", "exp log sqrt sin tanh sgn conj_physical"),
    "z.abs(); z.angle()",
    each(
        "torch.{}(v, v.flip(0))", "atan2 hypot copysign logaddexp maximum minimum fmax fmin xlogy"
    ),
    stacked("F.{}(x * 4)", "relu relu6 elu selu celu gelu silu mish softplus hardtanh"),
    each(
        "F.{}(x.double() * 4)", "hardswish hardsigmoid hardshrink softshrink logsigmoid leaky_relu"
    ),
    "F.gelu(x, approximate='tanh'); F.glu(x); F.prelu(x, p[0])",
    "F.threshold(n, 2.0, -9.0); n.relu()",
    "x.round(decimals=1); torch.fake_quantize_per_tensor_affine(x, 0.25, 1, -3, 4)",
    "torch.polar(p, x)",
    "v.clamp(-1, 1); n.clamp(0.5); x.clamp(y, p); torch.where(b, n, 0.5); y.masked_fill(b, 7)",
    each("torch.{}(n, m)", "eq ne lt le gt ge logical_and logical_xor")
    + "; v.isnan(); v.isfinite()",
    "n & m; n | 8; n ^ m; ~u; ~b; n << m; n >> m; torch.isclose(x, x + 1e-3, 1e-2); x.equal(y)",
    "x.clone().add_(y).mul_(p[0]).tanh_(); n.clone().lt_(m); torch.mul(n, m, out=torch.empty(0))",
    "x[:1].clone().expand(3, 4).masked_fill_(n > 3, 9); x.clone()[:, ::2].masked_fill_(b, 2)",
    "x.sum(); y.sum(0); x.mean(0, True); u.sum()",
    "z.sum(1); n.prod(1); v[3:].log().nansum(); x[:0].sum(0)",
    "w.view(4, 5, 30).sum([0, 2]); w.view(2, 100, 3).mean(1); x.trace()",
    "n.all(1); u.any(); n.count_nonzero(0)",
    "v.max(); v[1:].min(); n.max(1); n.min(0)",
    "w.argmin(); x.half().argmax(0); x.aminmax(); y.amax(1)",
    "x.var(); (x + 1e3).std(1, False); torch.var_mean(z, 0); x.logsumexp(1); v[2:3].logsumexp(0)",
    each("torch.linalg.vector_norm(x, {}, 1)", "0 1 2 3 float('inf')") + "; x.renorm(2, 0, 1)",
    each("torch.linalg.matrix_norm(z, {})", "1 -2 'fro' 'nuc'")
    + "; torch.linalg.cross(x, y, dim=0)",
    "torch.cdist(x, p); torch.pdist(x, 1.0); F.cosine_similarity(x, y); F.pairwise_distance(x, y)",
    "x.cumsum(0); u.cumsum(0); z.cumprod(1); x.logcumsumexp(1)",
    "n.cummax(1); v.flip(0).cummin(0); n.diff(2)",
    "v.sort(); n.sort(stable=True, dim=0, descending=True); w.topk(4)",
    "w.kthvalue(9); w.argsort()[::100]",
    "x.median(1); v.nanmedian(); n.mode()",
    "w.quantile(p[0]); x.quantile(0.4, 1, interpolation='higher')",
    "torch.bucketize(x, w[:40].sort()[0]); torch.searchsorted(n.sort()[0], n, right=True)",
    "torch.isin(n, m)",
    "torch._unique2(n, True, True, True); torch.ops.aten.unique_dim(n > 1, 1)",
    "u.bincount(x[0])[:5]",
    each(
        "F.{}(p, p.flip(0))",
        "mse_loss l1_loss smooth_l1_loss huber_loss kl_div binary_cross_entropy",
    ),
    "F.cross_entropy(x, labels, p[0], label_smoothing=0.1); F.cross_entropy(x, p)",
    "F.nll_loss(x, labels)",
    each("torch.fft.rfft(w, {})[-3:]", "1 2 7 30 67 134 512")
    + "; torch.fft.irfft(z, 7); torch.fft.hfft(z)",
    "torch.fft.ifft2(z, norm='ortho'); torch.fft.irfftn(z)",
    "torch.fft.fftshift(x); torch.fft.fftfreq(5)",
    "torch.stft(w[:24], 8, 6, 6, torch.hann_window(6), return_complex=True)",
    "torch.kaiser_window(5)",
    "torch.istft(z, 4, 2, window=torch.hamming_window(4), length=7)",
    "torch.blackman_window(5, False)",
    "(x * 9).lgamma(); (x * 9).digamma(); v[:5].lgamma(); n.digamma()",
    "w.histc(7); w.histc(4, -1, 1); x.ldexp(m); v[3:].frexp(); v.nextafter(v.flip(0)) > v",
    "torch.linalg.solve(x[:, :3], y); torch.linalg.solve(z[:, :3], z[:, 3]); x[:, 1:].inverse()",
    "x[:, :3].det(); z[:, :3].slogdet(); (x @ x.t()).logdet(); w[:12].view(3, 2, 2).det()",
    "torch.linalg.cholesky(x @ x.t()); torch.linalg.cholesky_ex(-x @ x.t())[1]",
    "y.cholesky_solve(p[:, :3]); torch.linalg.solve_triangular(p[:, :3], y, upper=True)",
    "torch.cdist(w[:190].view(5, 38), w[:266].flip(0).view(7, 38)); torch.cdist(x, y, 1.0)",
    "w[:41].half().float(); w[:41].to(torch.bfloat16); (v * 4e3).half(); y.half().t().double()",
]

ERRORS = {
    "x + labels": ["[3, 4]", "[3]"],
    "n % (m * 0)": ["division by zero"],
    "b - b": ["bools"],
    "torch.add(n, m, alpha=0.5)": ["alpha", "int64"],
    "n.pow(-1)": ["negative"],
    "x & x": ["float32"],
    "x.half().masked_fill(b, 1e9)": ["float16", "overflow"],
    "n.clone().add_(x)": ["float32", "int64"],
    "x[0].clone().add_(x)": ["[3, 4]", "[4]"],
    "x[:1].clone().expand(3, 4).relu_()": ["expanded"],
    "w[1:].add_(w[:-1])": ["shares memory"],
    "n.mean()": ["floating point", "int64"],
    "x.sum([0, -2])": ["twice", "[0, -2]"],
    "x[:0].max()": ["at least one element"],
    "x.topk(5)": ["5", "4"],
    "F.nll_loss(x, labels + 1)": ["target 4", "4 classes"],
    "torch.linalg.solve(x[:, :3] * 0, x)": ["singular"],
    "torch.linalg.cholesky(-x @ x.t())": ["positive"],
    "x.det()": ["square", "[3, 4]"],
    "v.histc()": ["finite"],
    "torch.fft.rfft(z)": ["real", "complex64"],
    "torch.istft(z, 4, 4, window=torch.hann_window(4))": ["zero"],
}


class Operators(torch.nn.Module):
    pass


def main():
    module, calls = torch.jit.script(Operators()), []
    for number, line in enumerate([*RESULTS, *ERRORS]):
        expression = line.replace(";", ",")
        names = [name for name in compile(expression, "", "eval").co_names if name in TENSORS]
        module.define(f"def case{number}(self, {', '.join(names)}):\n    return {expression}\n")
        arguments = [TENSORS[name] for name in names]
        calls.append(call(*arguments, method=f"case{number}", fails_with=ERRORS.get(line, ())))
    write_case("math-operators", module.save, calls)


main()
