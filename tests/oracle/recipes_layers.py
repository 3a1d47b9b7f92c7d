"""Recipes for the operators of src/ops/layers."""

import math

import torch
from drawing import COMPLEXES, FLOATS, INTEGERS, recipe

ARITHMETIC = FLOATS * 2 + INTEGERS + COMPLEXES


def width(draw):
    """Of a matrix, or in channels: often more than a vector or a panel holds."""
    return draw.randint(6, 40) if draw.chance(0.3) else draw.size()


def spatial_rank(draw):
    return next((rank for rank in (1, 2, 3) if f"{rank}d" in draw.name), draw.randint(1, 3))


def image(draw, rank, channels, batched=None):
    batch = [draw.choice([1, 1, 2, 3])] if batched or draw.chance(0.85) else []
    return [*batch, channels, *(draw.randint(1, [20, 9, 5][rank - 1]) for _ in range(rank))]


def each(draw, rank, *choices):
    return [draw.choice(choices) for _ in range(rank)]


def maybe(draw, value):
    return value if draw.chance(0.7) else None


def positive(draw, shape):
    return draw.tensor(shape, element=lambda: draw.uniform(0.5, 2))


@recipe("linear")
def linear(draw):
    draw.prefer(ARITHMETIC)
    inputs, outputs = width(draw), width(draw)
    return dict(
        input=draw.tensor([*draw.sizes(draw.randrange(3)), inputs]),
        weight=draw.tensor([outputs, inputs]),
        bias=maybe(draw, draw.tensor([outputs])),
    )


@recipe("(linalg_)?matmul")
def broadcast_product(draw):
    draw.prefer(ARITHMETIC)
    batch, depth = [draw.size(), draw.size()], width(draw)

    def factor(matrix):
        own = [size if draw.chance(0.7) else 1 for size in batch[draw.randint(0, 2) :]]
        return draw.tensor([depth] if draw.chance(0.2) else own + matrix)

    return dict(self=factor([width(draw), depth]), other=factor([depth, width(draw)]))


@recipe("b?mm", "mv", "v?dot", "add(b?mm|mv|r)", "baddbmm", "outer", "ger")
def product(draw):
    draw.prefer(ARITHMETIC)
    name = draw.name.rstrip("_")
    batch, rows, depth, columns = draw.size(), width(draw), width(draw), width(draw)
    if name.endswith("bmm"):
        shapes = (
            [batch, rows, depth],
            [batch, depth, columns],
            [batch] * (name != "addbmm") + [rows, columns],
        )
    elif name.endswith("mm"):
        shapes = [rows, depth], [depth, columns], [rows, columns]
    elif name.endswith("mv"):
        shapes = [rows, depth], [depth], [rows]
    else:
        shapes = ([depth], [depth], []) if "dot" in name else ([rows], [columns], [rows, columns])
    left, right = draw.tensor(shapes[0]), draw.tensor(shapes[1])
    if "add" not in name:
        return dict(zip(draw.types, (left, right)))
    addend = draw.tensor(shapes[2][0 if name != draw.name else draw.randrange(3) :])
    return dict(
        zip(draw.types, (addend, left, right)),
        beta=draw.choice([1, 1, 0, 2]),
        alpha=draw.choice([1, 1, -2]),
    )


@recipe("einsum")
def equation(draw):
    draw.prefer(ARITHMETIC)
    sizes, batch = {letter: draw.size() for letter in "abcXY"}, draw.sizes(draw.randrange(3))[:2]
    terms, tensors = [], []
    for _ in range(draw.randint(1, 3)):
        letters = draw.choices(sorted(sizes), k=draw.randint(0, 3))
        covered = batch[draw.randint(0, len(batch)) :] if draw.chance(0.3) else None
        terms.append("..." * (covered is not None) + "".join(letters))
        tensors.append(draw.tensor((covered or []) + [sizes[letter] for letter in letters]))
    used = sorted(set("".join(terms)) - {"."})
    result = (
        "->" + draw.choice(["", "..."]) + "".join(draw.sample(used, draw.randint(0, len(used))))
    )
    return dict(
        equation=",".join(terms) + result * draw.chance(0.7),
        tensors=tensors,
        path=None,
        exactly=True,
    )


@recipe("tensordot", "inner")
def contraction(draw):
    draw.prefer(ARITHMETIC)
    dims = draw.dims() if draw.name == "tensordot" else [-1] * bool(draw.shape)
    own = draw.sizes(draw.randrange(2))
    other = draw.tensor(own + [draw.shape[dim] for dim in dims])
    return dict(other=other, dims_self=dims, dims_other=list(range(len(own), other.dim())))


@recipe("linalg_multi_dot")
def chain(draw):
    draw.prefer()
    sizes = [draw.size() for _ in range(draw.randint(3, 5))]
    return dict(tensors=[draw.tensor(list(pair)) for pair in zip(sizes, sizes[1:])])


@recipe("bilinear", "_trilinear")
def bilinear(draw):
    draw.prefer([torch.float32, torch.float64])
    rows, outputs, first, second = (draw.size() for _ in range(4))
    left, weight, right = (
        draw.tensor(shape) for shape in ([rows, first], [outputs, first, second], [rows, second])
    )
    given = dict(input1=left, input2=right, weight=weight, bias=maybe(draw, draw.tensor([outputs])))
    given.update(i1=left, i2=weight, i3=right, expand1=[1, 3], expand2=[0], expand3=[1, 2])
    return dict(given, sumdim=[2, 3], unroll_dim=1, exactly=True)


@recipe("conv(_transpose)?[123]d", "_?convolution", "_convolution_mode")
def convolution(draw):
    draw.prefer(FLOATS * 3 + [torch.int64])
    rank, groups = spatial_rank(draw), draw.choice([1, 1, 1, 2, 3])
    transposed = "transpose" in draw.name or ("transposed" in draw.types and draw.chance(0.4))
    inputs, outputs = (max(width(draw) // groups, 1) for _ in range(2))
    if draw.chance(0.2):
        groups, inputs, outputs = draw.randint(2, 40), 1, draw.choice([1, 1, 2])
    channels = [inputs * groups, outputs] if transposed else [outputs * groups, inputs]
    by_mode = draw.types["padding"] == "str"
    stride = [1] * rank if by_mode and draw.chance(0.8) else each(draw, rank, 1, 1, 2, 3)
    return dict(
        input=draw.tensor(image(draw, rank, inputs * groups, "olution" in draw.name)),
        weight=draw.tensor(channels + each(draw, rank, 1, 2, 3, 3, 4 - rank)),
        bias=maybe(draw, draw.tensor([outputs * groups])),
        stride=stride,
        padding=draw.choice(["same", "valid"]) if by_mode else each(draw, rank, 0, 1, 1, 3),
        dilation=each(draw, rank, 1, 1, 1, 2),
        output_padding=[draw.randrange(step) * transposed for step in stride],
        transposed=transposed,
        groups=groups,
    )


@recipe(r"\w*batch_norm\w*", "instance_norm", r"\w*group_norm")
def channel_norm(draw):
    draw.prefer()
    groups, rank = draw.randint(1, 3), draw.randint("instance" in draw.name, 3)
    channels = groups * draw.randint(1, 7)
    shape = [draw.randint(2, 3), channels, *each(draw, rank, 3, 4, 5)]
    given = dict(input=draw.tensor(shape), momentum=0.1, eps=1e-3, num_groups=groups, group=groups)
    given.update(
        weight=maybe(draw, draw.tensor([channels])), bias=maybe(draw, draw.tensor([channels]))
    )
    given.update(running_mean=draw.tensor([channels]), running_var=positive(draw, [channels]))
    if draw.overload == "no_stats":
        given["training"] = True
    # PyTorch's native forms read past parameters of a wrong size.
    return dict(
        given, N=shape[0], C=channels, HxW=math.prod(shape[2:]), exactly=draw.name[0] in "_n"
    )


@recipe(r"\w*(layer|rms)_norm")
def layer_norm(draw):
    draw.prefer()
    shape = [*draw.sizes(draw.randrange(2)), width(draw)]
    given = dict(
        input=draw.tensor(draw.sizes(draw.randrange(2)) + shape), normalized_shape=shape, eps=1e-2
    )
    return dict(given, weight=maybe(draw, draw.tensor(shape)), bias=maybe(draw, draw.tensor(shape)))


@recipe("_weight_norm(_interface)?")
def weight_norm(draw):
    draw.dtype = draw.choice(FLOATS)
    shape, dim = (
        each(draw, 3, 2, 3, 5),
        draw.choice([0, 2] if "interface" in draw.name else [0, 1, 2]),
    )
    gains = positive(draw, [size if at == dim else 1 for at, size in enumerate(shape)])
    return dict(v=draw.tensor(shape).contiguous(), g=gains.contiguous(), dim=dim, exactly=True)


@recipe("_(log_)?softmax")
def softmax(draw):
    return dict(half_to_float=False, exactly=True)


@recipe(r"\w*dropout")
def dropout(draw):
    """Only where the result is certain."""
    draw.dtype, draw.shape = draw.choice(FLOATS), each(draw, draw.randint(2, 4), 1, 2, 3)
    train = draw.chance(0.5)
    return dict(
        p=float(draw.randrange(2)) if train else draw.choice([0.5, 0.5, 1.5]),
        train=train,
        exactly=True,
    )


@recipe(r"(adaptive_|_adaptive_)?(max|avg)_pool\w+")
def pooling(draw):
    """A window of three dimensions keeps a tap inside, or PyTorch's index depends on the layout."""
    if draw.chance(0.9):
        draw.dtype = draw.choice(FLOATS)
    rank = spatial_rank(draw)
    kernel = each(draw, rank, 1, 2, 3, 3)
    return dict(
        self=draw.tensor(image(draw, rank, width(draw))),
        kernel_size=kernel,
        stride=each(draw, rank * draw.chance(0.8), 1, 2, 3),
        padding=[draw.randint(0, size // 2) for size in kernel],
        dilation=each(draw, rank, 1, 1, 2 if rank < 3 else 1),
        output_size=[1] * rank if draw.chance(0.3) else each(draw, rank, 1, 2, 3, 7),
    )


@recipe("max_unpool[23]d")
def unpooling(draw):
    draw.prefer([torch.float32, torch.float64])
    rank = spatial_rank(draw)
    shape = image(draw, rank, draw.randint(1, 3))
    pool = getattr(torch.nn.functional, f"max_pool{rank}d")
    values, indices = pool(
        draw.tensor(shape).float().flatten().view(shape), 2, ceil_mode=True, return_indices=True
    )
    given = dict(self=values.to(draw.dtype), indices=indices, output_size=shape[-rank:])
    return dict(given, stride=[2] * rank, padding=[0] * rank, exactly=True)


@recipe(r"_?upsample_\w+")
def resizing(draw):
    rank = spatial_rank(draw)
    draw.dtype, draw.edges = draw.choice([torch.float32, torch.float64, torch.uint8]), False
    shape, factors = (
        image(draw, rank, draw.randint(1, 9), True),
        each(draw, rank, 0.5, 1.0, 1.3, 2.0, 2.1, 3.0),
    )
    if draw.dtype == torch.uint8:
        shape[-1] += 1  # PyTorch reads past an image of bytes that is one pixel wide
    by_factor = draw.chance(0.5)
    sizes = [
        int(size * factor) if by_factor else draw.randint(1, 12)
        for size, factor in zip(shape[2:], factors)
    ]
    if ("_aa" in draw.name or draw.dtype == torch.uint8) and sizes[-1] < 2:
        # PyTorch repeats one row's weights where the result is one pixel wide.
        by_factor, sizes[-1] = False, 2
    if rank == 2 and not by_factor and draw.chance(0.1):
        sizes[1] = 131
    given = dict(
        zip(
            [name for name in draw.types if name.startswith("scales")],
            factors if by_factor else [None] * 3,
        )
    )
    given.update(
        self=draw.tensor(shape),
        input=draw.tensor(shape),
        scale_factors=factors if by_factor else None,
    )
    return dict(
        given, output_size=None if by_factor and draw.overload == "vec" else sizes, exactly=True
    )


@recipe("grid_sampler(_[23]d)?")
def sampling(draw):
    draw.dtype, draw.edges = draw.choice([torch.float32, torch.float64]), False
    rank = max(spatial_rank(draw), 2)
    shape = image(draw, rank, draw.randint(1, 3), True)
    grid = draw.tensor(
        [shape[0], *each(draw, rank, 1, 2, 3), rank], element=lambda: draw.uniform(-2.5, 2.5)
    )
    given = dict(interpolation_mode=draw.randrange(5 - rank), padding_mode=draw.randrange(3))
    return dict(given, input=draw.tensor(shape), grid=grid, exactly=True)


@recipe("affine_grid_generator")
def affine(draw):
    draw.dtype = draw.choice([torch.float32, torch.float64])
    rank = draw.randint(2, 3)
    shape = image(draw, rank, 2, True)
    return dict(theta=draw.tensor([shape[0], rank, rank + 1]), size=shape)


@recipe("im2col", "col2im")
def columns(draw):
    draw.prefer(FLOATS + COMPLEXES)
    shape = image(draw, 2, draw.randint(1, 3))
    window = dict(kernel_size=each(draw, 2, 1, 2, 3), dilation=each(draw, 2, 1, 2))
    window.update(padding=each(draw, 2, 2, 3), stride=each(draw, 2, 1, 2))
    unfolded = torch.nn.functional.unfold(torch.empty(shape), **window).shape
    return dict(
        window,
        self=draw.tensor(shape if draw.name == "im2col" else list(unfolded)),
        output_size=shape[-2:],
    )


@recipe("embedding(_renorm)?", r"_?embedding_bag\w*")
def embedding(draw):
    draw.prefer([torch.float32, torch.float64])
    rows, count, mode = draw.randint(1, 6), draw.randint(1, 8), draw.randrange(3)
    table = draw.tensor([rows, draw.randint(1, 20)])
    offsets = torch.tensor([0, *sorted(draw.choices(range(count), k=draw.randrange(3))), count])
    indices = draw.indices(
        [count] if "bag" in draw.name else draw.shape, rows + draw.chance(0.05)
    ).contiguous()
    given = dict(
        weight=table,
        self=table,
        indices=indices,
        offsets=offsets,
        mode=mode,
        max_norm=2.0,
        norm_type=2.0,
    )
    factors = None if mode else maybe(draw, draw.tensor([count]))
    return dict(given, per_sample_weights=factors, padding_idx=draw.choice([-1, 0]), exactly=True)


@recipe("scaled_dot_product_attention")
def attention(draw):
    draw.prefer()
    batch, queries, keys, depth = (
        draw.sizes(draw.randrange(3))[:2],
        width(draw),
        width(draw),
        draw.randint(1, 20),
    )
    batch = [min(size, 4) for size in batch]
    grouped = bool(batch) and draw.chance(0.3)
    heads = [*batch[:-1], 2 * batch[-1]] if grouped else batch
    mask = draw.tensor(
        draw.choice([[], heads]) + draw.choice([[queries, keys], [1, keys]]),
        draw.choice([None, torch.bool]),
    )
    mask = mask if draw.chance(0.5) else None
    return dict(
        query=draw.tensor([*heads, queries, depth]),
        key=draw.tensor([*batch, keys, depth]),
        value=draw.tensor([*batch, keys, depth if draw.chance(0.7) else width(draw)]),
        attn_mask=mask,
        dropout_p=0.0,
        is_causal=mask is None and draw.chance(0.5),
        scale=maybe(draw, 0.3),
        enable_gqa=grouped,
        exactly=True,
    )


@recipe(r"_nested_tensor_from_mask_left_aligned")
def padding_mask(draw):
    shape = each(draw, 3, 1, 2, 3)
    return dict(t=draw.tensor(shape), mask=draw.tensor(shape[:2], torch.bool))


@recipe("_native_multi_head_attention", "_transformer_encoder_layer_fwd")
def transformer(draw):
    draw.dtype, draw.edges = draw.choice([torch.float32, torch.float64]), False
    batch, length, heads = draw.randint(1, 3), draw.randint(1, 30), draw.randint(1, 3)
    size, kind = heads * draw.randint(3, 6), draw.choice([None, 0, 1, 2])

    def small(*shape):
        return draw.tensor(shape, element=lambda: draw.uniform(-0.5, 0.5)).contiguous()

    given = {name: small(size) for name in draw.types if "bias" in name or "norm_weight" in name}
    given.update(
        {name: draw.tensor([batch, length, size]) for name in ("src", "query", "key", "value")}
    )
    given.update(
        qkv_weight=small(3 * size, size), qkv_bias=small(3 * size), proj_weight=small(size, size)
    )
    given.update(
        ffn_weight_1=small(7, size), ffn_bias_1=small(7), ffn_weight_2=small(size, 7), mask=None
    )
    if kind is not None:
        given["mask"] = draw.tensor(
            [[length], [batch], [batch, heads, length]][kind] + [length], torch.bool
        ).contiguous()
        given["mask"][..., 0] = False
    return dict(
        given,
        embed_dim=size,
        num_head=heads,
        num_heads=heads,
        eps=1e-3,
        mask_type=kind,
        exactly=True,
    )
