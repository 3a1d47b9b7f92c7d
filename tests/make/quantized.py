"""Dynamic int8 and float16 layers, the legacy operators, and quantized tensors.

Without VNNI, PyTorch's sums saturate when activations take all 8 bits. Those cases use weights
small enough that they can't, so that PyTorch's answer is the exact one on any machine.
"""

from typing import List, Optional

import torch
from fixtures import call, write_case
from torch import Tensor, nn, randn
from torch.ao import quantization
from torch.ao.nn.intrinsic import quantized as fused
from torch.jit import export
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

ops = torch.ops.quantized


class Layers(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(5, 7, num_layers=2, bidirectional=True)
        self.gru = nn.GRU(5, 19, batch_first=True)
        self.lstm_cell = nn.LSTMCell(5, 6)
        self.gru_cell = nn.GRUCell(5, 6)
        self.tanh_cell = nn.RNNCell(5, 6)
        self.relu_cell = nn.RNNCell(5, 6, nonlinearity="relu")
        self.linear = nn.Linear(5, 18)
        self.unbiased = nn.Linear(18, 3, bias=False)

    def forward(self, x: Tensor):
        return self.unbiased(self.linear(x))

    @export
    def layers(self, x: Tensor):
        return self.lstm(x), self.gru(x)

    @export
    def packed(self, x: Tensor, lengths: Tensor):
        sequences = pack_padded_sequence(x, lengths)
        output, state = self.lstm(sequences)
        return pad_packed_sequence(output)[0], state, self.gru(sequences)[1]

    @export
    def cells(self, x: Tensor, h: Tensor):
        plain = self.tanh_cell(x, h), self.relu_cell(x, h)
        return self.lstm_cell(x, (h, -h)), self.gru_cell(x, h), plain


def write_layers(name, qconfig, cell_qconfig):
    qconfigs = dict.fromkeys((nn.LSTM, nn.GRU, nn.Linear), qconfig)
    qconfigs.update(dict.fromkeys((nn.LSTMCell, nn.GRUCell, nn.RNNCell), cell_qconfig))
    calls = [
        call(randn(2, 3, 5)),
        call(randn(5, 4).t()),
        call(torch.zeros(1, 5)),
        call(randn(1, 5).abs() * 1e-4),
        call(torch.tensor([[-1.0, 1.0, 0.3, 1.0, 1.0]])),
        call(randn(0, 5)),
        call(randn(2, 6), fails_with=["6", "5"]),
        call(randn(2, 5).double(), fails_with=["float32", "float64"]),
        call(randn(3, 2, 5), method="layers"),
        call(randn(3, 3, 5), torch.tensor([3, 2, 1]), method="packed"),
        call(randn(2, 5), randn(2, 6), method="cells"),
    ]
    write_case(name, quantization.quantize_dynamic(Layers().eval(), qconfigs), calls)


class Operators(nn.Module):
    @export
    def linear(self, x: Tensor, weight: Tensor, bias: Optional[Tensor], reduce_range: bool):
        packed = ops.linear_prepack(weight, bias)
        unpacked, same_bias = ops.linear_unpack(packed)
        rectified = ops.linear_relu_dynamic(x, packed, reduce_range)
        return (
            ops.linear_dynamic(x, packed, reduce_range),
            rectified,
            unpacked.int_repr(),
            same_bias,
        )

    @export
    def linear_fp16(self, x: Tensor, weight: Tensor, bias: Tensor):
        source = weight.clone()
        packed = ops.linear_prepack_fp16(source, bias)
        source.zero_()
        legacy = torch.fbgemm_pack_gemm_matrix_fp16(weight.clone())
        results = ops.linear_dynamic_fp16(x, packed), ops.linear_relu_dynamic_fp16(x, packed)
        return results, torch.fbgemm_linear_fp16_weight(x, legacy, bias), packed.unpack()

    @export
    def legacy(self, x: Tensor, h: Tensor, weight: Tensor, bias: Tensor):
        w, sums, scale, zero = torch.fbgemm_linear_quantize_weight(weight)
        p = torch.fbgemm_pack_quantized_matrix(w)
        linear = torch.fbgemm_linear_int8_weight_fp32_activation(x, w, p, sums, scale, zero, bias)
        cell = torch.quantized_gru_cell(
            x, h, w, w, bias, -bias, p, p, sums, sums, scale, scale, zero, zero
        )
        params = [ops.make_quantized_cell_params(weight, weight, bias, -bias)]
        layer = torch.quantized_gru(
            x[:, None], h[None, :1], params, True, 1, 0.0, False, False, False
        )
        return w, sums, scale, zero, linear, cell, layer

    @export
    def lstm(self, x: Tensor, state: List[Tensor], weight: Tensor, biased: bool, dtype: int):
        packed = ops.linear_prepack(weight, None)
        params = [ops.make_quantized_cell_params_dynamic(packed, packed, x, x, False)]
        return torch.quantized_lstm(
            x, state, params, biased, 1, 0.0, False, False, False, dtype=dtype
        )

    @export
    def withdrawn(self, x: Tensor):
        return torch.quantized_gru(x, x, [x], True, 1, 0.0, False, False, False)

    @export
    def per_tensor(self, x: Tensor, scale: float, zero_point: int, dtype: int):
        q = torch.quantize_per_tensor(x, scale, zero_point, dtype)
        again = torch._make_per_tensor_quantized_tensor(q.int_repr(), 2.0, 1)
        return q.int_repr(), q.q_scale(), q.q_zero_point(), torch.dequantize([q, again])

    @export
    def per_channel(self, x: Tensor, scales: Tensor, zero_points: Tensor, axis: int):
        q = torch.quantize_per_channel(x, scales, zero_points, axis, torch.qint8)
        parameters = q.q_per_channel_scales(), q.q_per_channel_zero_points(), q.q_per_channel_axis()
        return q.int_repr(), q.dequantize(), parameters

    @export
    def dynamic(self, x: Tensor, dtype: int, reduce_range: bool):
        q = torch.quantize_per_tensor_dynamic(x, dtype, reduce_range)
        return q.int_repr(), q.q_zero_point(), torch._choose_qparams_per_tensor(x, reduce_range)


def small_weight(rows, columns):
    return torch.rand(rows, columns) * 0.8 - 0.4


def operator_calls():
    qint8, quint8, qint32 = 12, 13, 14
    per_tensor = torch.quantize_per_tensor(small_weight(20, 5), 0.01, 9, torch.qint8)
    per_channel = torch.quantize_per_channel(
        small_weight(3, 5),
        torch.tensor([0.01, 0.02, 0.5]),
        torch.tensor([-9, 0, 7]),
        0,
        torch.qint8,
    )
    huge = randn(17, 5)
    huge[0, :2] = torch.tensor([1e6, -1e-7])
    legacy = small_weight(15, 5)
    legacy[:2, :2] = torch.tensor([[1.0, -0.2], [-0.9, 0.2]])
    steps, state = randn(3, 2, 5), randn(1, 2, 5)
    channels = randn(2, 3, 2), torch.tensor([0.1, 0.01, 1.0]), torch.tensor([0, -5, 100])
    halves = torch.tensor([[0.25, 0.75, -0.25], [-1e9, 1e3, 0.0]]).t()

    def lstm(states, biased=True, dtype=qint8, **options):
        return call(steps, states, per_tensor, biased, dtype, method="lstm", **options)

    return [
        call(randn(2, 5), per_tensor, randn(20), False, method="linear"),
        call(randn(2, 5), per_channel, None, True, method="linear"),
        call(randn(200, 5), per_channel, randn(3), False, method="linear"),
        call(randn(5), per_channel, None, True, method="linear", fails_with=["2 dimensions"]),
        call(randn(2, 5), per_channel, randn(4), True, method="linear", fails_with=["3", "4"]),
        call(randn(2, 5), randn(3, 5), None, True, method="linear", fails_with=["qint8"]),
        call(randn(2, 5), huge, randn(17), method="linear_fp16"),
        call(randn(2, 5), randn(2, 5), legacy, randn(15), method="legacy"),
        lstm([state, -state]),
        lstm([state], fails_with=["2 hidden states"]),
        lstm([state, randn(1, 2, 6)], fails_with=["projection", "5", "6"]),
        lstm([state, state], biased=False, fails_with=["biases"]),
        lstm([state, state], dtype=7, fails_with=["dtype", "float64"]),
        call(steps, method="withdrawn", fails_with=["quantized_gru", "export"]),
        *[call(halves, 0.5, 3, dtype, method="per_tensor") for dtype in (qint8, quint8)],
        call(randn(4), 1e-3, -7, qint32, method="per_tensor"),
        call(halves, 0.5, 300, quint8, method="per_tensor", fails_with=["300", "quint8"]),
        call(halves, 0.5, 0, 6, method="per_tensor", fails_with=["float32"]),
        call(*channels, 1, method="per_channel"),
        call(*channels, 0, method="per_channel", fails_with=["2", "3"]),
        call(*channels, 3, method="per_channel", fails_with=["axis"]),
        *[
            call(x, dtype, reduce_range, method="dynamic")
            for x in (randn(9), torch.tensor([-1.0, 1.0]), randn(3) * 1e-5, -torch.rand(2) * 1e-4)
            for dtype, reduce_range in ((qint8, False), (quint8, True))
        ],
    ]


class Embeddings(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(9, 5)
        self.bags = nn.EmbeddingBag(9, 8, mode="sum", include_last_offset=True)

    def forward(self, indices: Tensor):
        return self.words(indices)

    @export
    def sums(self, indices: Tensor, offsets: Optional[Tensor], weights: Optional[Tensor]):
        return self.bags(indices, offsets, weights)

    @export
    def repacked(self, weight: Tensor, indices: Tensor):
        packed = ops.embedding_bag_prepack(weight)
        unpacked = ops.embedding_bag_unpack(packed).dequantize()  # it borrows from `packed`
        return unpacked, ops.embedding_byte(packed, indices)

    @export
    def rowwise(self, tables: List[Tensor], at: Tensor, starts: Tensor, moved: Optional[Tensor]):
        pruned = moved is not None
        return (
            ops.embedding_bag_byte_rowwise_offsets(
                tables[0], at, starts, False, 0, pruned, None, moved
            ),
            ops.embedding_bag_4bit_rowwise_offsets(
                tables[1], at, starts, False, 0, pruned, None, moved
            ),
            ops.embedding_bag_2bit_rowwise_offsets(
                tables[2], at, starts, False, 0, pruned, None, moved
            ),
        )


def write_embeddings():
    by_rows = quantization.float_qparams_weight_only_qconfig
    qconfigs = dict.fromkeys((nn.Embedding, nn.EmbeddingBag), by_rows)
    model = quantization.quantize_dynamic(Embeddings().eval(), qconfigs)
    indices, offsets = torch.tensor([8, 0, 3, 3, 5, 1]), torch.tensor([0, 2, 2, 6])
    weight = torch.quantize_per_channel(
        randn(9, 4), torch.rand(9) * 0.1, torch.rand(9) * 200, 0, torch.quint8
    )
    tables = [
        pack(randn(9, 8))
        for pack in (
            ops.embedding_bag_byte_prepack,
            ops.embedding_bag_4bit_prepack,
            ops.embedding_bag_2bit_prepack,
        )
    ]
    moved = torch.tensor([2, 1, 0, -1, 4, 8, 6, 7, 5], dtype=torch.int32)
    calls = [
        call(indices),
        call(indices.int().view(2, 3)),
        call(indices + 1, fails_with=["index 9", "9 rows"]),
        call(indices.float(), fails_with=["float32"]),
        call(indices, offsets, None, method="sums"),
        call(indices.int(), offsets.int(), randn(6), method="sums"),
        call(indices, None, None, method="sums", fails_with=["offsets"]),
        call(indices, offsets * 2, None, method="sums", fails_with=["offsets", "12"]),
        call(weight, indices, method="repacked"),
        call(randn(9, 4), indices, method="repacked", fails_with=["quint8"]),
        call(tables, indices, offsets[:3], None, method="rowwise"),
        call(tables, indices, offsets[:3], moved, method="rowwise"),
    ]
    write_case("quantized-embeddings", model, calls)


class Residual(nn.Module):
    def __init__(self, groups):
        super().__init__()
        self.plain = fused.ConvAdd2d(4, 6, 3, padding=1, groups=groups)
        self.rectified = fused.ConvAddReLU2d(4, 6, 3, padding=1, groups=groups)
        for layer in (self.plain, self.rectified):
            weight = small_weight(6, 36 // groups).view(6, -1, 3, 3)
            layer.set_weight_bias(torch.quantize_per_tensor(weight, 0.01, 0, torch.qint8), randn(6))
        self.plain.scale, self.plain.zero_point, self.rectified.scale = 0.07, 120, 0.04

    def forward(self, x: Tensor, skipped: Tensor):
        x = torch.quantize_per_tensor(x, 0.05, 64, torch.quint8)
        skipped = torch.quantize_per_tensor(skipped, 0.03, 100, torch.quint8)
        return self.plain(x, skipped.clone()).int_repr(), self.rectified(x, skipped).int_repr()


def write_residuals():
    torch.backends.quantized.engine = "onednn"  # the only one that has these
    for groups in (1, 2):
        calls = [call(randn(2, 4, 6, 5), randn(2, 6, 6, 5))]
        write_case(f"quantized-residual-{groups}", Residual(groups), calls)


int8, fp16 = quantization.default_dynamic_qconfig, quantization.float16_dynamic_qconfig
write_layers("quantized-int8", int8, int8)
write_layers("quantized-per-channel", quantization.per_channel_dynamic_qconfig, int8)
write_layers("quantized-fp16", fp16, fp16)
write_case("quantized-operators", Operators(), operator_calls())
write_embeddings()
write_residuals()
