"""Recipes for the operators of src/ops/layers and src/ops/recurrent."""

import math
import re

import torch
from drawing import COMPLEXES, FLOATS, INTEGERS, recipe

FULL_FLOATS = [torch.float32, torch.float32, torch.float64]


def _maybe(draw, value):
    return value if draw.chance(0.7) else None


def _extent(draw):
    return draw.choice([1, 2, 3, 5, 8, 17, 33]) if draw.chance(0.97) else 0


def _spatial_rank(draw):
    stated = re.search(r"([123])d", draw.name)
    return int(stated[1]) if stated else draw.randint(1, 3)


def _each(draw, rank, low, high):
    return [draw.randint(low, high) for _ in range(rank)]


def _image(draw, rank, channels=None, may_lack_batch=True):
    batch = [] if may_lack_batch and draw.chance(0.2) else [draw.randint(1, 2)]
    return [*batch, channels or draw.randint(1, 5), *_each(draw, rank, 3, 11 - 2 * rank + 2)]


# ---- Products ----


@recipe("b?mm", "mv", "v?dot", "(linalg_)?matmul", "add(b?mm|mv|r)", "baddbmm", "outer", "ger")
def products(draw):
    draw.prefer(FLOATS + COMPLEXES + INTEGERS[:3])
    rows, depth, columns, count = _extent(draw), _extent(draw), _extent(draw), draw.size()
    name = draw.name.rstrip("_")
    first, second, result = [rows, depth], [depth, columns], [rows, columns]
    if name.endswith("bmm"):
        first, second = [count, *first], [count, *second]
        result = result if name == "addbmm" else [count, *result]
    elif name.endswith("matmul"):
        first = draw.choice([[depth], first, [count, *first], [2, 1, *first]])
        second = draw.choice([[depth], second, [count, *second], [1, *second]])
    elif name.endswith("mv"):
        second, result = [depth], [rows]
    elif name.endswith("dot"):
        first = second = [depth]
    elif name in ("addr", "outer", "ger"):
        first, second = [rows], [columns]
    first, second = draw.tensor(first), draw.tensor(second)
    given = dict.fromkeys(["self", "mat1", "mat", "batch1", "vec1"], first)
    given.update(dict.fromkeys(["mat2", "vec", "batch2", "vec2", "other", "tensor"], second))
    if "add" in name:
        given["self"] = draw.tensor(result[draw.choice([0, 0, 1]) :])
    return given


@recipe("linear", "bilinear")
def affine_maps(draw):
    draw.prefer()
    batch, inputs, outputs = draw.sizes(draw.randrange(3)), _extent(draw), _extent(draw)
    weight = [outputs, inputs, 3] if draw.name == "bilinear" else [outputs, inputs]
    first = draw.tensor([*batch, inputs])
    return dict(
        input=first,
        input1=first,
        input2=draw.tensor([*batch, 3]),
        weight=draw.tensor(weight),
        bias=_maybe(draw, draw.tensor([outputs])),
    )


@recipe("_trilinear")
def bilinear_in_parts(draw):
    draw.prefer(FULL_FLOATS)
    shapes = dict(i1=[2, 3], i2=[4, 3, 5], i3=[2, 5])
    tensors = {name: draw.tensor(shape) for name, shape in shapes.items()}
    return dict(
        tensors,
        expand1=[1, 3],
        expand2=[0],
        expand3=[1, 2],
        sumdim=[2, 3],
        unroll_dim=1,
        exactly=True,
    )


@recipe("einsum")
def equations(draw):
    draw.prefer()
    sizes = {letter: draw.size() for letter in "ijkl"}
    terms = ["".join(draw.choices("ijkl", k=draw.randint(0, 3))) for _ in range(draw.randint(1, 3))]
    letters = sorted(set("".join(terms)))
    batch, dots = ([2], "...") if draw.chance(0.3) else ([], "")
    result = "->" + dots + "".join(draw.sample(letters, draw.randint(0, len(letters))))
    return dict(
        equation=",".join(dots + term for term in terms) + draw.choice(["", result, result]),
        tensors=[draw.tensor(batch + [sizes[letter] for letter in term]) for term in terms],
        path=None,
        exactly=True,
    )


@recipe("tensordot")
def contractions(draw):
    draw.prefer()
    dims = draw.dims()
    other = draw.tensor([draw.shape[dim] for dim in dims] + draw.sizes(draw.randrange(2)))
    return dict(other=other, dims_self=dims, dims_other=list(range(len(dims))))


@recipe("linalg_multi_dot")
def chains(draw):
    draw.prefer()
    sizes = [draw.size() for _ in range(draw.randint(3, 5))]
    return dict(tensors=[draw.tensor(sizes[i : i + 2]) for i in range(len(sizes) - 1)])


@recipe("(linalg_)?(inv|inverse|inv_ex|det)")
def square_matrices(draw):
    draw.prefer(FULL_FLOATS + COMPLEXES)
    size = draw.size()
    matrices = draw.tensor([*draw.sizes(draw.randrange(2)), size, size])
    matrices = matrices + 9 * torch.eye(size).flip(0).to(draw.dtype)
    return dict(self=matrices, A=matrices)


# ---- Windows ----


@recipe("conv(_transpose)?[123]d", "_?convolution(_mode)?")
def convolutions(draw):
    draw.prefer()
    rank, groups = _spatial_rank(draw), draw.choice([1, 1, 2, 4])
    is_transposed = "transpose" in draw.name or ("transposed" in draw.types and draw.chance(0.3))
    inputs, outputs = draw.choice([1, 1, 2, 5]), draw.choice([1, 1, 3, 9])
    channels = [groups * inputs, outputs] if is_transposed else [groups * outputs, inputs]
    is_named = draw.types["padding"] == "str"
    stride = [1] * rank if is_named else _each(draw, rank, 1, 2)
    return dict(
        input=draw.tensor(_image(draw, rank, groups * inputs, "convolution" not in draw.name)),
        weight=draw.tensor(channels + _each(draw, rank, 1, 3)),
        bias=_maybe(draw, draw.tensor([groups * outputs])),
        stride=stride,
        padding=draw.choice(["same", "valid"]) if is_named else _each(draw, rank, 0, 2),
        dilation=[draw.choice([1, 1, 2]) for _ in range(rank)],
        transposed=is_transposed,
        output_padding=[draw.randrange(step) * is_transposed for step in stride],
        groups=groups,
    )


@recipe("_?(adaptive_)?(avg|max)_pool[123]d(_with_indices)?")
def pools(draw):
    draw.prefer()
    draw.edges = draw.chance(0.15)
    rank = _spatial_rank(draw)
    kernel = _each(draw, rank, 1, 3)
    return dict(
        self=draw.tensor(_image(draw, rank)),
        kernel_size=kernel,
        stride=draw.choice([[], _each(draw, rank, 1, 3)]),
        padding=[draw.randint(0, size // 2) for size in kernel],
        dilation=[draw.choice([1, 1, 2]) for _ in range(rank)],
        divisor_override=draw.choice([None, None, 2]),
        output_size=_each(draw, rank, 1, 6),
    )


@recipe("max_unpool[23]d")
def unpools(draw):
    draw.prefer()
    rank = _spatial_rank(draw)
    image = torch.tensor([draw.random() for _ in range(2 * 3 * 4**rank)]).view(2, 3, *[4] * rank)
    pool = getattr(torch.nn.functional, f"max_pool{rank}d")
    _, indices = pool(image, 2, return_indices=True)
    sizes = dict(
        output_size=[draw.choice([3, 4, 4, 5])] * rank, stride=[2] * rank, padding=[0] * rank
    )
    return dict(sizes, self=draw.tensor(list(indices.shape)), indices=indices, exactly=True)


@recipe("im2col", "col2im")
def patches(draw):
    draw.prefer()
    image = _image(draw, 2)
    given = dict(
        kernel_size=_each(draw, 2, 1, 2),
        dilation=_each(draw, 2, 1, 2),
        padding=_each(draw, 2, 0, 1),
        stride=_each(draw, 2, 1, 2),
    )
    columns = list(torch.ops.aten.im2col(torch.empty(image), **given).shape)
    return dict(
        given, self=draw.tensor(image if draw.name == "im2col" else columns), output_size=image[-2:]
    )


# ---- Normalizing ----


@recipe(".*batch_norm.*", "instance_norm", "(native_)?group_norm")
def channel_norms(draw):
    draw.prefer()
    groups = draw.randint(1, 3)
    channels = groups * draw.randint(1, 3)
    draw.shape = [draw.randint(2, 3), channels, *_each(draw, draw.randint(1, 2), 2, 5)]
    has_statistics = (
        draw.chance(0.8) or draw.types.get("running_mean") == "Tensor" or "no_update" in draw.name
    )
    return dict(
        input=draw.tensor().contiguous() if draw.name == "native_group_norm" else draw.tensor(),
        weight=_maybe(draw, draw.tensor([channels])),
        bias=_maybe(draw, draw.tensor([channels])),
        running_mean=draw.tensor([channels]) if has_statistics else None,
        running_var=draw.tensor([channels], element=lambda: 1 + draw.random())
        if has_statistics
        else None,
        training=draw.chance(0.3) or not has_statistics or draw.overload == "no_stats",
        momentum=0.1,
        eps=draw.choice([1e-5, 0.1]),
        num_groups=groups,
        group=groups,
        N=draw.shape[0],
        C=channels,
        HxW=math.prod(draw.shape[2:]),
        exactly=draw.name not in ("batch_norm", "instance_norm", "group_norm"),
    )


@recipe("(native_)?layer_norm", "(_fused_)?rms_norm")
def row_norms(draw):
    draw.prefer()
    row = [*draw.sizes(draw.randrange(2)), draw.randint(3, 20)]
    return dict(
        input=draw.tensor(draw.sizes(draw.randrange(3))[:2] + row),
        normalized_shape=row,
        weight=_maybe(draw, draw.tensor(row)),
        bias=_maybe(draw, draw.tensor(row)),
        eps=draw.choice([1e-5, 0.1]),
    )


@recipe("_weight_norm(_interface)?")
def directions(draw):
    draw.prefer()
    shape = _each(draw, draw.randint(2, 3), 2, 4)
    dim = draw.choice([0, len(shape) - 1])
    lengths = [size if axis == dim else 1 for axis, size in enumerate(shape)]
    return dict(
        v=draw.tensor(shape).contiguous(),
        g=draw.tensor(lengths).contiguous(),
        dim=dim,
        exactly=True,
    )


@recipe(".*softmax")
def scores(draw):
    return dict(half_to_float=False, exactly=True)


@recipe(".*dropout")
def evaluating(draw):
    return dict(train=False, exactly=True)


# ---- Resampling ----


@recipe("_?upsample_.*")
def scales(draw):
    draw.prefer(FLOATS + [torch.uint8])
    rank = _spatial_rank(draw)
    by_factor = draw.overload == "vec" and draw.chance(0.5)
    image = draw.tensor(_image(draw, rank, may_lack_batch=False))
    return dict(
        dict.fromkeys(["scales", "scales_d", "scales_h", "scales_w"]),
        self=image,
        input=image,
        output_size=None if by_factor else _each(draw, rank, 1, 12),
        scale_factors=[draw.choice([0.5, 0.7, 1.0, 1.5, 2.0]) for _ in range(rank)]
        if by_factor
        else None,
        exactly=True,
    )


@recipe("grid_sampler(_[23]d)?")
def grids(draw):
    draw.prefer(FULL_FLOATS)
    rank = max(_spatial_rank(draw), 2)
    image = _image(draw, rank, may_lack_batch=False)
    return dict(
        input=draw.tensor(image),
        grid=draw.tensor(
            [image[0], *_each(draw, rank, 1, 4), rank], element=lambda: draw.uniform(-1.5, 1.5)
        ),
        interpolation_mode=draw.randrange(3 if rank == 2 else 2),
        padding_mode=draw.randrange(3),
        exactly=True,
    )


@recipe("affine_grid_generator")
def transforms(draw):
    draw.prefer()
    rank, batch = draw.randint(2, 3), draw.randint(1, 2)
    return dict(
        theta=draw.tensor([batch, rank, rank + 1]), size=[batch, 2, *_each(draw, rank, 1, 4)]
    )


# ---- Sequences ----


@recipe("embedding", "embedding_renorm")
def lookups(draw):
    draw.prefer()
    table = draw.tensor([6, draw.size()])
    return dict(
        weight=table,
        self=table,
        indices=draw.indices(draw.shape, draw.choice([6, 6, 6, 7])),
        max_norm=1.5,
        norm_type=draw.choice([1, 2]),
    )


@recipe("_?embedding_bag(_forward_only)?")
def bags(draw):
    draw.prefer()
    count, mode, has_end = draw.randint(1, 7), draw.randrange(3), draw.chance(0.3)
    starts = sorted([0] + _each(draw, draw.randrange(3), 0, count)) + [count] * has_end
    return dict(
        weight=draw.tensor([6, draw.randint(1, 20)]),
        indices=draw.indices([count], 6).contiguous(),
        offsets=torch.tensor(starts),
        scale_grad_by_freq=False,
        mode=mode,
        sparse=False,
        per_sample_weights=draw.tensor([count]) if mode == 0 and draw.chance(0.4) else None,
        include_last_offset=has_end,
        padding_idx=draw.choice([-1, 2]),
        exactly=True,
    )


@recipe("scaled_dot_product_attention")
def attention(draw):
    draw.prefer()
    queries, keys, depth, is_grouped = _extent(draw), _extent(draw), _extent(draw), draw.chance(0.2)
    batch = [2, 2] if is_grouped else _each(draw, draw.randrange(3), 1, 3)
    mask = draw.tensor([queries, keys], draw.choice([torch.bool, draw.dtype]))
    is_causal = draw.chance(0.3)
    return dict(
        query=draw.tensor([*([2, 4] if is_grouped else batch), queries, depth]),
        key=draw.tensor([*batch, keys, depth]),
        value=draw.tensor([*batch, keys, draw.choice([depth, 3])]),
        attn_mask=None if is_causal else _maybe(draw, mask),
        dropout_p=0.0,
        is_causal=is_causal,
        scale=draw.choice([None, 0.1]),
        enable_gqa=is_grouped,
        exactly=True,
    )


def _small(draw, shape):
    return draw.tensor(shape, element=lambda: draw.uniform(-0.5, 0.5)).contiguous()


@recipe("_native_multi_head_attention", "_transformer_encoder_layer_fwd")
def encoders(draw):
    draw.dtype = draw.choice(FULL_FLOATS)
    heads, batch, steps = draw.randint(1, 3), draw.randint(1, 2), draw.randint(1, 6)
    width, mask_type = 4 * heads, draw.choice([None, 0, 1])
    source = _small(draw, [batch, steps, width])
    mask = draw.tensor([steps if mask_type == 0 else batch, steps], torch.bool).contiguous()
    mask[:, 0] = False
    shapes = dict(qkv_weight=[3 * width, width], qkv_bias=[3 * width], proj_weight=[width, width])
    shapes.update(ffn_weight_1=[7, width], ffn_bias_1=[7], ffn_weight_2=[width, 7])
    vectors = "proj_bias norm_weight_1 norm_bias_1 norm_weight_2 norm_bias_2 ffn_bias_2"
    shapes.update(dict.fromkeys(vectors.split(), [width]))
    return dict(
        {name: _small(draw, shape) for name, shape in shapes.items()},
        **dict.fromkeys(["src", "query", "key", "value"], source),
        embed_dim=width,
        num_head=heads,
        num_heads=heads,
        eps=1e-5,
        mask=None if mask_type is None else mask,
        mask_type=mask_type,
        exactly=True,
    )


def _gate_count(name):
    return 4 if "lstm" in name else 3 if "gru" in name else 1


@recipe("(lstm|gru|rnn_tanh|rnn_relu)_cell")
def cells(draw):
    draw.prefer(FULL_FLOATS)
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
        b_ih=_maybe(draw, _small(draw, [rows])),
        b_hh=_maybe(draw, _small(draw, [rows])),
        exactly=True,
    )


@recipe("lstm", "gru", "rnn_tanh", "rnn_relu")
def recurrences(draw):
    draw.edges, draw.dtype = False, draw.choice(FULL_FLOATS)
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
