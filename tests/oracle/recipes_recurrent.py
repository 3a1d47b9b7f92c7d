"""Recipes for the operators of src/ops/recurrent."""

import torch
from drawing import COMPLEXES, recipe
from recipes_layers import maybe

FULL_FLOATS = [torch.float32, torch.float32, torch.float64]


def _small(draw, shape):
    if draw.dtype.is_complex:  # away from the poles of tanh, which magnify any rounding
        return draw.tensor(shape).contiguous() / 25
    return draw.tensor(shape, element=lambda: draw.uniform(-0.5, 0.5)).contiguous()


def _gate_count(name):
    return 4 if "lstm" in name else 3 if "gru" in name else 1


def _each(draw, rank, low, high):
    return [draw.randint(low, high) for _ in range(rank)]


@recipe("(lstm|gru|rnn_tanh|rnn_relu)_cell")
def cells(draw):
    draw.prefer(FULL_FLOATS * 2 + COMPLEXES)
    batch, inputs, hidden = draw.randint(1, 3), draw.randint(1, 20), draw.randint(1, 20)
    rows, states = (
        _gate_count(draw.name) * hidden,
        [_small(draw, [batch, hidden]) for _ in range(2)],
    )
    return dict(
        input=draw.tensor([batch, inputs]),
        hx=states if "lstm" in draw.name else states[0],
        w_ih=_small(draw, [rows, inputs]),
        w_hh=_small(draw, [rows, hidden]),
        b_ih=maybe(draw, _small(draw, [rows])),
        b_hh=maybe(draw, _small(draw, [rows])),
        exactly=True,
    )


@recipe("lstm", "gru", "rnn_tanh", "rnn_relu")
def recurrences(draw):
    draw.edges, draw.dtype = False, draw.choice(FULL_FLOATS * 2 + COMPLEXES)
    layers, directions, has_biases = draw.randint(1, 2), draw.randint(1, 2), draw.chance(0.7)
    inputs, hidden, batch_first = draw.randint(1, 9), draw.randint(1, 18), draw.chance(0.5)
    rows, params = _gate_count(draw.name) * hidden, []
    for width in [inputs] * directions + [hidden * directions] * directions * (layers - 1):
        shapes = [[rows, width], [rows, hidden]] + [[rows]] * 2 * has_biases
        params += [_small(draw, shape) for shape in shapes]
    states = [_small(draw, [layers * directions, 3, hidden]) for _ in range(2)]
    return dict(
        input=draw.tensor([3, 4, inputs] if batch_first else [4, 3, inputs]),
        data=draw.tensor([8, inputs]),
        batch_sizes=torch.tensor([3, 2, 2, 1]),
        hx=states if draw.name == "lstm" else states[0],
        params=params,
        has_biases=has_biases,
        num_layers=layers,
        dropout=0.0,
        train=False,
        bidirectional=directions == 2,
        batch_first=batch_first,
        exactly=True,
    )


@recipe("_pack_padded_sequence", "_pad_packed_sequence")
def packing(draw):
    lengths = sorted(_each(draw, 3, 1, 3), reverse=True)
    return dict(
        input=draw.tensor([3, 3, 2]),
        lengths=torch.tensor(lengths),
        data=draw.tensor([sum(lengths), 2]),
        batch_sizes=torch.tensor(lengths),
        total_length=draw.choice([-1, 3, 5]),
        exactly=True,
    )


@recipe("_pack_padded_sequence_backward")
def unpacking(draw):
    counts = sorted(_each(draw, draw.randrange(4), 1, 3), reverse=True)
    return dict(
        grad=draw.tensor([sum(counts), 2]),
        input_size=[3, 3, 2],
        batch_sizes=torch.tensor(counts, dtype=torch.int64),
        exactly=True,
    )
