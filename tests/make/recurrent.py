"""Cases for the float recurrent layers, their cells, packing and the fused-cell operators."""

from typing import List, Optional

import torch
from fixtures import TESTS, call, write_case, write_model
from torch import Tensor, nn, randn, tensor

aten = torch.ops.aten


class Layers(nn.Module):
    @torch.jit.export
    def lstm(self, x: Tensor, state: List[Tensor], weights: List[Tensor], options: List[int]):
        bias, layers, both, batch_first = options
        return torch.lstm(
            x, state, weights, bias > 0, layers, 0.5, False, both > 0, batch_first > 0
        )

    @torch.jit.export
    def others(self, kind: str, x: Tensor, h: Tensor, weights: List[Tensor], options: List[int]):
        bias, layers, both, first = options
        if kind == "gru":
            return torch.gru(x, h, weights, bias > 0, layers, 0.0, True, both > 0, first > 0)
        if kind == "tanh":
            return torch.rnn_tanh(x, h, weights, bias > 0, layers, 0.0, True, both > 0, first > 0)
        return torch.rnn_relu(x, h, weights, bias > 0, layers, 0.0, True, both > 0, first > 0)

    @torch.jit.export
    def all_dropped(self, x: Tensor, h: Tensor, weights: List[Tensor]):
        return torch.gru(x, h, weights, True, 2, 1.0, True, False, False)

    @torch.jit.export
    def packed(self, x: Tensor, lengths: Tensor, state: List[Tensor], weights: List[Tensor]):
        data, sizes = aten._pack_padded_sequence(x, lengths, True)
        y, h, c = torch.lstm(data, sizes, state, weights, True, 2, 0.0, False, True)
        return aten._pad_packed_sequence(y, sizes, True, -1, 6), h, c

    @torch.jit.export
    def unpack(self, data: Tensor, sizes: Tensor, length: int):
        padded, lengths = aten._pad_packed_sequence(data, sizes, False, 7, length)
        return padded, lengths, aten._pack_padded_sequence_backward(data, [4, 5, 2], sizes, True)

    @torch.jit.export
    def pad(self, sequences: List[Tensor], batch_first: bool, side: str):
        return aten.pad_sequence(sequences, batch_first, 2.0, side)

    @torch.jit.export
    def cells(self, x: Tensor, h: Tensor, w_ih: Tensor, w_hh: Tensor, bias: Optional[Tensor]):
        n = h.size(1)
        return (
            torch.lstm_cell(x, [h, -h], w_ih, w_hh, None, bias),
            torch.gru_cell(x, h, w_ih[n:], w_hh[n:], None, None if bias is None else bias[n:]),
            torch.rnn_tanh_cell(x, h, w_ih[:n], w_hh[:n], None if bias is None else bias[:n]),
            torch.rnn_relu_cell(x, h, w_ih[:n], w_hh[:n]),
        )

    @torch.jit.export
    def one_dnn(self, x: Tensor, w: List[Tensor], h: Tensor, c: Tensor, back: bool, bias: bool):
        y, h, c, _ = aten.mkldnn_rnn_layer(
            x, w[0], w[1], w[2], w[3], h, c, back, [], 2, h.size(-1), 1, bias, False, True, False
        )
        return y, h, c, aten._use_cudnn_rnn_flatten_weight()


def weights_of(rnn):
    return [2 * weight.detach() for weight in rnn.parameters()]


def layer_call(kind, steps=4, batch=3, dtype=torch.float32, fails_with=(), **options):
    rnn = {"lstm": nn.LSTM, "gru": nn.GRU}.get(kind, nn.RNN)(3, 5, dtype=dtype, **options)
    x = randn(steps, batch, 3, dtype=dtype)
    x = x.transpose(0, 1).contiguous() if rnn.batch_first else x
    sets = rnn.num_layers * (1 + rnn.bidirectional)
    h, c = (randn(sets, batch, width, dtype=dtype) for width in (rnn.proj_size or 5, 5))
    settings = [int(rnn.bias), rnn.num_layers, int(rnn.bidirectional), int(rnn.batch_first)]
    if kind == "lstm":
        return call(x, [h, c], weights_of(rnn), settings, method="lstm", fails_with=fails_with)
    return call(kind, x, h, weights_of(rnn), settings, method="others", fails_with=fails_with)


def layer_calls(dtype):
    both = {"bidirectional": True}
    return [
        layer_call("lstm", dtype=dtype, num_layers=2, proj_size=2, batch_first=True, **both),
        layer_call("gru", dtype=dtype, num_layers=3, **both),
        layer_call("tanh", dtype=dtype, num_layers=2, bias=False),
        layer_call("relu", dtype=dtype, batch_first=True),
    ]


def other_calls():
    stacked = weights_of(nn.LSTM(3, 5, 2, bidirectional=True))
    plain, h = weights_of(nn.LSTM(3, 5)), randn(2, 5)
    state, x = [randn(4, 3, 5), randn(4, 3, 5)], randn(3, 5, 3)
    numbers, sizes = torch.arange(12).view(6, 2), tensor([3, 2, 1])
    return [
        layer_call("lstm", steps=70, num_layers=2),  # more rows than a chunk
        layer_call("gru", steps=70, bidirectional=True),
        layer_call("lstm", batch=0),
        call(x, randn(2, 5, 5), weights_of(nn.GRU(3, 5, 2)), method="all_dropped"),
        call(x, tensor([5, 2, 2]), state, stacked, method="packed"),
        call(numbers, sizes, 4, method="unpack"),
        call([numbers, numbers[:2], numbers[:0]], True, "left", method="pad"),
        call([h[0], h[1, :2]], False, "right", method="pad"),
        call(randn(3, 2).t(), h, *plain[:3], method="cells"),
        call(randn(2, 3), h, *plain[:2], None, method="cells"),
        call(randn(4, 2, 3), plain, h, -h, True, True, method="one_dnn"),
        call(randn(4, 2, 3), plain, h[None], -h[None], False, False, method="one_dnn"),
        call(x, tensor([2, 4, 1]), state, stacked, method="packed", fails_with=["sorted", "4"]),
        call(x, tensor([2, 1, 0]), state, stacked, method="packed", fails_with=["length", "0"]),
        call(numbers, tensor([3, 3, 1]), 0, method="unpack", fails_with=["7", "6 rows"]),
        call(numbers, sizes, 2, method="unpack", fails_with=["2", "3 steps"]),
        call([numbers], True, "up", method="pad", fails_with=["'up'"]),
        layer_call("gru", steps=0, fails_with=["length"]),
    ]


def refusals():
    x, h, weights = randn(2, 3, 7), randn(1, 3, 5), weights_of(nn.GRU(7, 5))

    def gru(words, x=x, h=h, weights=weights, layers=1):
        return call("gru", x, h, weights, [1, layers, 0, 0], method="others", fails_with=words)

    return [
        gru(["9 features", "7"], x=randn(2, 3, 9)),
        gru(["float32", "float64"], x=x.double()),
        gru(["[1, 3, 5]", "[1, 3, 4]"], h=h[..., :4]),
        gru(["4 parameters", "3"], weights=weights[:3]),
        gru(["2 layers", "make 1"], layers=2),
        gru(["bias_hh", "[15]", "[14]"], weights=[*weights[:3], weights[3][1:]]),
        gru(["weight_hh", "[12, 4]", "[15, 4]"], weights=[weights[0], randn(15, 4), *weights[2:]]),
    ]


class Fused(nn.Module):
    """Operators that PyTorch has only for CUDA."""

    @torch.jit.export
    def lstm(self, gates: List[Tensor], biases: List[Tensor], c: Tensor, grads: List[Tensor]):
        h, next_c, kept = aten._thnn_fused_lstm_cell(gates[0], gates[1], c, biases[0], biases[1])
        a, b, d, e, f = aten._thnn_fused_lstm_cell_backward(
            grads[0], grads[1], c, next_c, kept, True
        )
        short = aten._thnn_fused_lstm_cell_backward_impl(grads[0], grads[1], c, next_c, kept, True)
        return h, next_c, [a, b, d, e, f], list(short)

    @torch.jit.export
    def gru(self, gates: List[Tensor], biases: List[Tensor], h: Tensor, grad: Tensor):
        next_h, kept = aten._thnn_fused_gru_cell(gates[0], gates[1], h, biases[0], biases[1])
        return next_h, list(aten._thnn_fused_gru_cell_backward(grad, kept, True))


class Unfused(nn.Module):
    """What Fused must give."""

    @torch.jit.export
    def lstm(self, gates: List[Tensor], biases: List[Tensor], c: Tensor, grads: List[Tensor]):
        i, f, g, o = (gates[0] + gates[1] + biases[0] + biases[1]).chunk(4, 1)
        next_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        found = list(
            aten._thnn_differentiable_lstm_cell_backward(
                grads[0], grads[1], gates[0], gates[1], biases[0], biases[1], c, next_c
            )
        )
        return o.sigmoid() * next_c.tanh(), next_c, found, found[::2]

    @torch.jit.export
    def gru(self, gates: List[Tensor], biases: List[Tensor], h: Tensor, grad: Tensor):
        a, b = (gates[0] + biases[0]).chunk(3, 1), (gates[1] + biases[1]).chunk(3, 1)
        update = (a[1] + b[1]).sigmoid()
        candidate = (a[2] + (a[0] + b[0]).sigmoid() * b[2]).tanh()
        found = aten._thnn_differentiable_gru_cell_backward(
            grad, gates[0], gates[1], h, biases[0], biases[1]
        )
        return (1 - update) * candidate + update * h, list(found)


def pair(*sizes):
    return [randn(sizes), randn(sizes)]


write_case("recurrent", Layers(), layer_calls(torch.float32) + other_calls() + refusals())
write_case("recurrent_float64", Layers(), layer_calls(torch.float64), atol=1e-13, rtol=1e-12)
# PyTorch rounds after every operation, and wick once: a few of bfloat16's steps of 1/128 apart.
write_case("recurrent_bfloat16", Layers(), layer_calls(torch.bfloat16), atol=0.02, rtol=0.02)

fused_calls = [
    call(pair(2, 12), pair(12), randn(2, 3), pair(2, 3), method="lstm"),
    call(pair(2, 9), pair(9), randn(2, 3), randn(2, 3), method="gru"),
    call(pair(2, 12), pair(12), randn(2, 3), randn(2, 3), method="gru", fails_with=["9", "12"]),
]
write_case("recurrent_unfused", Unfused(), fused_calls)
write_case("recurrent_fused", Unfused(), fused_calls)
write_model(TESTS / "cases" / "recurrent_fused.model", Fused())
