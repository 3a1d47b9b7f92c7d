"""Recipes for the operators of src/ops/quantized."""

import torch
from drawing import recipe

# PyTorch's numbers for them, which a ScalarType argument takes.
CODES = {torch.qint8: 12, torch.quint8: 13, torch.qint32: 14}


def _grids(draw, dtype):
    """The arguments of quantize_per_channel. Scales are exact, so that ties round alike."""
    draw.edges, draw.shape = False, draw.sizes(draw.randint(1, 3))
    axis = draw.randrange(len(draw.shape))
    channels = [draw.shape[axis]]
    scales = draw.tensor(channels, torch.float32, lambda: 2.0 ** -draw.randrange(7)).contiguous()
    zero_points = draw.indices(channels, 100).contiguous()
    if dtype != torch.qint32 and draw.chance(0.3):  # PyTorch crashes on that pair
        zero_points = zero_points / 4
    return draw.tensor(dtype=torch.float32), scales, zero_points, axis


def _quantized(draw):
    dtype = draw.choice(list(CODES))
    reals, *grids = _grids(draw, dtype)
    if draw.chance(0.5):
        return torch.quantize_per_tensor(reals, 0.03, draw.randrange(100), dtype)
    return torch.quantize_per_channel(reals, *grids, dtype)


@recipe("quantize_per_(tensor|channel)")
def grids(draw):
    dtype = draw.choice(list(CODES))
    reals, scales, zero_points, axis = _grids(draw, dtype)
    scale, zero_point = 2.0 ** -draw.randrange(7), draw.choice([0, 3, 100, 200, -5])
    if draw.overload == "tensor_qparams":
        scale, zero_point = torch.tensor(scale), torch.tensor(zero_point)
    return dict(
        self=reals,
        scale=scale,
        zero_point=zero_point,
        scales=scales,
        zero_points=zero_points,
        axis=axis,
        dtype=CODES[dtype],
        exactly=True,
    )


@recipe("dequantize", "q_.*", "qscheme", "int_repr")
def quantized_tensors(draw):
    tensors = [_quantized(draw) for _ in range(2)]
    return dict(self=tensors[0], qtensor=tensors[0], tensors=tensors, qtensors=tensors)


@recipe("_make_per_channel_quantized_tensor")
def levels_and_grids(draw):
    dtype = draw.choice(list(CODES))
    reals, scales, zero_points, axis = _grids(draw, dtype)
    levels = torch.quantize_per_tensor(reals, 0.03, 9, dtype).int_repr()
    return dict(self=levels, scale=scales, zero_point=zero_points, axis=axis, exactly=True)
