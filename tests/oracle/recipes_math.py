"""Recipes for the operators of src/ops/math."""

import math

import torch
from drawing import COMPLEXES, FLOATS, INTEGERS, recipe

FULL_FLOATS = [torch.float32, torch.float64]


@recipe("bitwise_.*", "__i?(and|or|xor|[lr]shift)__", "gcd", "lcm")
def bits(draw):
    draw.prefer([*INTEGERS, torch.bool])
    return {}


@recipe("div", "divide")
def rounding(draw):
    return dict(rounding_mode=draw.choice([None, "floor", "trunc"]))


@recipe("gelu")
def approximation(draw):
    return dict(approximate=draw.choice(["none", "tanh"]))


@recipe("rrelu")
def evaluating(draw):
    return dict(training=False, exactly=True)


@recipe("prelu")
def slopes(draw):
    return dict(weight=draw.tensor(draw.choice([[], [1], draw.shape[1:2]])))


@recipe("where", "masked_fill")
def masks(draw):
    shape = [size if draw.chance(0.7) else 1 for size in draw.shape]
    mask = draw.tensor(shape, torch.bool)
    return dict(condition=mask, mask=mask, value=draw.tensor([]))


@recipe("isclose", "allclose", "equal")
def near(draw):
    first = draw.tensor()
    return dict(self=first, other=first + first.new_tensor(draw.choice([0, 0, 1])))


@recipe("fake_quantize_.*")
def grid(draw):
    draw.prefer()
    given = dict(scale=draw.choice([0.25, 0.1]), zero_point=2, quant_min=-4, quant_max=9, axis=0)
    if draw.types["scale"] == "Tensor":
        draw.dtype, draw.shape = torch.float32, [draw.randint(1, 4), *draw.shape]
        shape = draw.shape[:1] if "channel" in draw.name else [1]
        given["scale"] = draw.tensor(shape, element=lambda: draw.choice([0.25, 0.5]))
        given.update(zero_point=draw.indices(shape, 4).int(), exactly=True)
    return given


@recipe("(nan)?quantile")
def fractions(draw):
    draw.prefer(FULL_FLOATS)
    kinds = ["linear", "lower", "higher", "midpoint", "nearest"]
    shape = draw.sizes(draw.randrange(2))
    q = draw.random() if draw.overload else draw.tensor(shape, element=draw.random)
    return dict(q=q, interpolation=draw.choice(kinds))


@recipe("(linalg_(vector_|matrix_)?|nuclear_|frobenius_)?norm", "dist")
def norms(draw):
    draw.prefer(FLOATS + COMPLEXES)
    is_matrix = "matrix" in draw.name or "nuclear" in draw.name or "str" in draw.overload
    if is_matrix:
        draw.shape = draw.sizes(draw.choice([2, 2, 3]))
    orders = [1, -1, 2, -2, math.inf, -math.inf] + ([] if is_matrix else [0, 3, 0.5])
    order = draw.choice(["fro", "nuc"] if "str" in draw.overload else orders)
    return dict(ord=order, p=order, dim=draw.dims(2 if is_matrix else None))


@recipe("_?[cp]dist(_forward)?")
def points(draw):
    draw.prefer(FULL_FLOATS)
    batch, width = draw.sizes(draw.randrange(2)), draw.size()
    return dict(
        self=draw.tensor([draw.size(), width]).contiguous(),
        x1=draw.tensor([*batch, draw.size(), width]),
        x2=draw.tensor([*batch[: draw.randrange(2)], draw.size(), width]),
        p=draw.choice([0, 1, 2, 2, 3, math.inf]),
        compute_mode=None,
    )


@recipe("(linalg_)?cross")
def triples(draw):
    draw.shape = draw.sizes(draw.randint(1, 3))
    dim = draw.randrange(len(draw.shape))
    draw.shape[dim] = 3
    return dict(dim=dim)


@recipe("trace")
def matrix(draw):
    return dict(self=draw.tensor(draw.sizes(2)))


@recipe("topk", "kthvalue", "(arg)?sort")
def without_ties(draw):
    if "stable" in draw.overload:
        return dict(stable=True, exactly=True)
    return dict(self=draw.distinct(), sorted=True, exactly=True)


@recipe("mode")
def short_lines(draw):
    """In longer ones, PyTorch's index is that of any of the equal elements."""
    draw.shape, draw.edges = [min(size, 12) for size in draw.shape], False
    return {}


@recipe("_add_relu")
def residuals(draw):
    draw.edges, draw.dtype = False, draw.choice([*FULL_FLOATS, torch.int32, torch.int64])
    return dict(other=draw.tensor(), exactly=True)


@recipe("searchsorted", "bucketize")
def boundaries(draw):
    draw.edges = False
    draw.dtype = draw.choice(FLOATS + INTEGERS)
    batch = draw.shape[:-1] if draw.name == "searchsorted" and draw.chance(0.5) else []
    shuffled = draw.tensor([*batch, draw.size()])
    ordered, order = shuffled.sort()
    use_order = draw.chance(0.3)
    return dict(
        boundaries=ordered,
        sorted_sequence=shuffled if use_order else ordered,
        sorter=order if use_order else None,
        side=draw.choice([None, None, "left", "right"]),
        exactly=True,
    )


@recipe("isin")
def not_unique(draw):
    return dict(assume_unique=False, exactly=True)


@recipe("_?unique.*")
def repeats(draw):
    return dict(self=draw.tensor(element=lambda: draw.randrange(3)), sorted=True, exactly=True)


@recipe("histc")
def ranges(draw):
    draw.prefer()
    draw.edges = draw.chance(0.1)
    low, high = draw.choice([(0, 0), (0, 0), (-2, 2), (-0.3, 1.1), (1, 1), (2, 1)])
    return dict(bins=draw.choice([0, 1, 3, 8, 100]), min=low, max=high)


@recipe("bincount")
def bins(draw):
    draw.shape = draw.sizes(1)
    return dict(self=draw.tensor(None, draw.choice(INTEGERS), lambda: draw.randrange(6)))


@recipe("(mse|l1|smooth_l1|huber)_loss", "kl_div", "binary_cross_entropy(_with_logits)?")
def pairs(draw):
    draw.prefer()
    chances = draw.tensor(element=draw.random), draw.tensor(element=draw.random)
    return dict(self=chances[0], target=chances[1], reduction=draw.randrange(3))


@recipe("nll_loss.*", "cross_entropy_loss")
def classes(draw):
    draw.prefer()
    ranks = [4] if "2d" in draw.name else [1, 2, 2] if draw.name[-1] in "ds" else [1, 2, 3]
    if draw.name in ("nll_loss_nd", "cross_entropy_loss"):
        ranks = [1, 2, 2, 3, 4]
    draw.shape = [max(size, 1) for size in draw.sizes(draw.choice(ranks))]
    samples = list(draw.shape)
    count = samples.pop(min(1, len(samples) - 1))
    by_chance = draw.name == "cross_entropy_loss" and draw.chance(0.3)
    return dict(
        target=draw.tensor(element=draw.random) if by_chance else draw.indices(samples, count),
        weight=draw.choice([None, draw.tensor([count], element=lambda: 0.5 + draw.random())]),
        reduction=draw.randrange(3),
        ignore_index=draw.choice([-100, -100, 1]),
        label_smoothing=draw.choice([0, 0, 0.1]),
    )


@recipe("bernoulli", "multinomial", "normal")
def chances(draw):
    draw.prefer()
    return {name: draw.tensor(element=draw.random) for name in ("self", "p", "std")}


@recipe("randint(_like)?")
def bounds(draw):
    return dict(low=draw.randint(-1, 2), high=draw.choice([2, 5, 300]))


@recipe(".*_window", "fft_r?fftfreq")
def lengths(draw):
    return dict(window_length=draw.randrange(12), n=draw.randint(1, 12))


def _fourier_length(draw):
    return draw.choice([1, 2, 3, 4, 5, 6, 7, 8, 12, 15, 16, 30, 49, 64, 67, 134])


@recipe("fft_i?[rh]?fft[2n]?", "_fft_.*")
def transforms(draw):
    from_real = any(part in draw.name for part in ("_rfft", "ihfft", "r2c"))
    draw.prefer(FULL_FLOATS if from_real else COMPLEXES + FULL_FLOATS[:1])
    draw.shape = draw.sizes(draw.randint(1, 3))
    dims = draw.dims(draw.randint(1, 3))
    if draw.name.startswith("_"):
        dims = [dim % len(draw.shape) for dim in dims]
    given = dict(
        n=draw.choice([None, _fourier_length(draw)]),
        s=draw.choice([None, [draw.randint(1, 9) for _ in dims]]),
        dim=dims,
        norm=draw.choice([None, "forward", "backward", "ortho"]),
        normalization=draw.randrange(3),
        last_dim_size=max(2 * draw.shape[dims[-1]] - draw.randint(1, 2), 1),
    )
    return dict(given, exactly=draw.name.startswith("_"))


@recipe("i?stft")
def frames(draw):
    draw.prefer(FULL_FLOATS)
    length = draw.choice([4, 7, 8, 12, 16])
    window_length = draw.choice([length, length, length - 1])
    window = draw.tensor([window_length], element=lambda: 0.5 + draw.random())
    batch = draw.sizes(draw.randrange(2))
    if draw.name == "stft":
        signal = draw.tensor([*batch, draw.randint(length, 40)])
    else:
        frequencies = draw.choice([length, length // 2 + 1])
        signal = draw.tensor(
            [*batch, frequencies, draw.randint(1, 5)],
            draw.dtype.to_complex() if draw.dtype in FULL_FLOATS else None,
        )
    return dict(
        self=signal,
        n_fft=length,
        hop_length=draw.choice([None, 1, 2, 3]),
        win_length=window_length,
        window=draw.choice([None, window, window]),
        pad_mode=draw.choice(["reflect", "constant", "replicate"]),
        length=draw.choice([None, draw.randint(1, 30)]),
        return_complex=draw.chance(0.8 if draw.name == "stft" else 0.2),
        align_to_window=draw.choice([None, None, None, True]),
    )
