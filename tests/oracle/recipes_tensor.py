"""Recipes for the operators of src/ops/tensor."""

import math

import torch
from drawing import recipe


def _axis(draw, least_rank=1):
    """Gives the main tensor enough dimensions, and picks one."""
    if len(draw.shape) < least_rank:
        draw.shape = draw.sizes(least_rank + draw.randrange(2))
    return draw.randrange(-len(draw.shape), len(draw.shape))


def _resized(shape, dim, size):
    return [size if axis == dim % len(shape) else own for axis, own in enumerate(shape)]


def _factors(draw, number):
    factors = [1] * draw.randint(1, 3)
    for prime in (2, 2, 2, 3, 3, 5):
        if number and number % prime == 0:
            factors[draw.randrange(len(factors))] *= prime
            number //= prime
    factors[-1] *= number
    if draw.chance(0.3):
        factors[draw.randrange(len(factors))] = -1
    return factors


# ---- Views ----


@recipe("(_unsafe_)?view(_copy)?", "_?reshape(_copy)?", "(view|reshape)_as")
def new_shape(draw):
    shape = _factors(draw, math.prod(draw.shape))
    return dict(size=shape, shape=shape, other=draw.tensor([abs(size) for size in shape]))


@recipe("unflatten")
def split_size(draw):
    dim = _axis(draw)
    return dict(dim=dim, sizes=_factors(draw, draw.shape[dim]))


@recipe(
    "as_strided(_copy|_scatter)?", "_reshape_alias", "set", "empty_strided", "new_empty_strided"
)
def layouts(draw):
    size = [draw.randint(0, 3) for _ in range(draw.randint(0, 3))]
    stride = [1, 3, 9][: len(size)]
    draw.shuffle(stride)
    return dict(
        self=draw.tensor([40]).contiguous(),
        size=size,
        stride=stride,
        storage_offset=draw.choice([None, 0, 2, 30]),
        src=draw.tensor(size),
        source=draw.tensor([50]).contiguous(),
        exactly=True,
    )


@recipe("permute(_copy)?", "empty_permuted")
def orders(draw):
    order = draw.dims(len(draw.shape))
    return dict(dims=order, size=draw.shape, physical_layout=[dim % len(order) for dim in order])


@recipe("movedim", "moveaxis")
def moves(draw):
    count = draw.randint(0, len(draw.shape))
    return dict(source=draw.dims(count), destination=draw.dims(count))


@recipe("expand(_copy|_as)?", "broadcast_to")
def expansions(draw):
    size = draw.sizes(draw.randrange(2)) + [draw.size() if own == 1 else own for own in draw.shape]
    return dict(size=size, other=draw.tensor(size))


@recipe("(unsafe_)?split(_with_sizes)?(_copy)?")
def pieces(draw):
    dim = _axis(draw)
    first = draw.randint(0, draw.shape[dim])
    sizes = [first, draw.shape[dim] - first]
    return dict(dim=dim, split_size=sizes, split_sizes=sizes)


@recipe("tensor_split")
def cuts(draw):
    return dict(tensor_indices_or_sections=draw.indices(draw.sizes(draw.randrange(2)), 5))


@recipe("narrow(_copy)?")
def spans(draw):
    return dict(start=draw.indices([], 2)) if draw.overload == "Tensor" else {}


@recipe("unfold(_copy)?")
def windows(draw):
    return dict(dimension=draw.dim())


@recipe("(select|slice|diagonal)_scatter")
def replacements(draw):
    dim = _axis(draw, 2)
    given = {
        "select_scatter": dict(dim=dim, index=draw.randint(-1, 0)),
        "slice_scatter": dict(
            dim=dim, start=draw.randint(-2, 2), end=draw.choice([None, 3]), step=2
        ),
        "diagonal_scatter": dict(offset=draw.randint(-1, 1), dim1=0, dim2=-1),
    }[draw.name]
    base = torch.empty([max(size, 1) for size in draw.shape])
    view = getattr(torch.ops.aten, draw.name[: -len("_scatter")])(base, *given.values())
    return dict(given, src=draw.tensor(list(view.shape)))


@recipe("view_as_complex(_copy)?")
def pairs(draw):
    draw.prefer()
    return dict(self=draw.tensor([*draw.shape, 2]))


@recipe("view_as_real(_copy)?", "imag")
def complex_numbers(draw):
    draw.prefer([torch.complex64, torch.complex128])
    return {}


@recipe(
    "item", "_local_scalar_dense", "is_nonzero", "Bool", "(Int|Float|Complex|Scalar)(Implicit)?"
)
def single(draw):
    draw.edges = False
    draw.shape = draw.choice([[], [], [1], [1, 1], [2]])
    return {}


# ---- Joining and rearranging ----


@recipe("cat", "concat(enate)?")
def parts(draw):
    dim = _axis(draw)
    shapes = [_resized(draw.shape, dim, draw.size()) for _ in range(draw.randint(1, 3))]
    dtypes = [draw.dtype, draw.dtype, draw.dtype, torch.float32, torch.int64]
    return dict(dim=dim, tensors=[draw.tensor(shape, draw.choice(dtypes)) for shape in shapes])


@recipe("meshgrid", "cartesian_prod")
def vectors(draw):
    draw.shape = draw.sizes(1)[:1]
    draw.shape[0] = min(draw.shape[0], 5)
    return dict(indexing=draw.choice(["ij", "xy"]))


@recipe("roll")
def shifts(draw):
    dims = draw.dims()
    return dict(dims=dims, shifts=[draw.randint(-6, 6) for _ in dims or [0]])


@recipe("rot90")
def planes(draw):
    _axis(draw, 2)
    return dict(dims=draw.dims(2))


@recipe("repeat", "tile")
def copies(draw):
    counts = [draw.choice([0, 1, 1, 2, 2, 3]) for _ in range(len(draw.shape) + draw.randint(-1, 1))]
    return dict(repeats=counts, dims=counts)


@recipe("repeat_interleave")
def repeats(draw):
    dim = _axis(draw)
    return dict(dim=dim, repeats=draw.indices([draw.shape[dim]], 4), output_size=None, exactly=True)


@recipe("pixel_(un)?shuffle", "(native_)?channel_shuffle")
def blocks(draw):
    draw.shape = [draw.size(), 4 * draw.randint(1, 2), 2 * draw.randint(1, 2), 2]
    return dict(upscale_factor=2, downscale_factor=2, groups=2, exactly="native" in draw.name)


@recipe("(constant_)?pad(_nd)?", "_pad_circular", "(reflection|replication)_pad[123]d")
def margins(draw):
    count = int(draw.name[-2]) if draw.name[-2].isdigit() else draw.randint(1, 3)
    draw.shape = draw.sizes(draw.randint(1, 2))[:2] + [draw.randint(2, 5) for _ in range(count)]
    amounts = [draw.choice([-1, 0, 1, 1, 2]) for _ in range(2 * count)]
    mode = draw.choice(["constant", "reflect", "replicate", "circular"])
    return dict(
        pad=amounts, padding=amounts, mode=mode, **({} if mode == "constant" else {"value": None})
    )


@recipe("fill_diagonal", "t", "t_copy")
def matrices(draw):
    draw.shape = draw.sizes(2)
    return {}


@recipe("detach")
def no_view(draw):
    return dict(self=draw.tensor().clone(), exactly=True)


@recipe("set_data")
def same_dtype(draw):
    return dict(new_data=draw.tensor(draw.sizes()), exactly=True)


@recipe("fill")
def fillings(draw):
    return dict(value=draw.tensor([]))


@recipe("(lin|log)space")
def ends(draw):
    return dict(start=draw.tensor([]), end=draw.tensor([]), steps=draw.randrange(8))


# ---- Indexing ----


def _key(draw):
    """Index tensors, masks and Nones for the first dimensions."""
    shape, key = draw.sizes(draw.randrange(3)), []
    takes_none = "hacked" not in draw.overload
    for size in draw.shape[: draw.randint(1, len(draw.shape))]:
        style = draw.random()
        if style < 0.25 and takes_none:
            key.append(None)
        elif style < 0.35 and "unsafe" not in draw.name:
            key.append(draw.tensor([size], torch.bool))
        else:
            own = shape[draw.randint(0, len(shape)) :]
            key.append(draw.indices(own, 2 * size) - size)
    return key if any(part is not None for part in key) else [draw.indices([2], draw.shape[0])]


@recipe("(_unsafe_)?index", "(_unsafe_)?index_put", "_index_put_impl")
def keys(draw):
    """A value is either added or the same everywhere, since the order of writes is open."""
    if draw.overload == "list_Tensor":
        items = [draw.tensor([], element=lambda: draw.randrange(3)) for _ in range(4)]
        return dict(self=items[1:], el=items[0])
    _axis(draw)
    key, adds = _key(draw), draw.chance(0.5)
    try:
        shape = list(torch.ops.aten.index(torch.empty(draw.shape), key).shape) if adds else []
    except (IndexError, RuntimeError):
        shape = []
    return dict(indices=key, values=draw.tensor(shape), accumulate=adds, unsafe=False, exactly=True)


@recipe("index_(select|add|copy|fill|reduce)")
def slices(draw):
    dim = _axis(draw)
    chosen = draw.sample(range(draw.shape[dim]), draw.randint(0, draw.shape[dim]))
    if draw.name.rstrip("_") != "index_copy":
        chosen += chosen[:1]
    return dict(
        dim=dim,
        index=torch.tensor(chosen, dtype=draw.choice([torch.int64] * 4 + [torch.int32])),
        source=draw.tensor(_resized(draw.shape, dim, len(chosen))),
        value=draw.tensor([]),
        reduce=draw.choice(["prod", "mean", "amax", "amin"]),
    )


@recipe("gather", "scatter(_add|_reduce)?", "take_along_dim")
def elements(draw):
    dim = _axis(draw)
    is_whole = draw.name == "take_along_dim"
    shape = [size if is_whole else draw.randint(min(size, 1), size) for size in draw.shape]
    index = draw.indices(shape, draw.shape[dim])
    kinds = (
        ["sum", "prod", "mean", "amax", "amin"] if "_reduce" in draw.name else ["add", "multiply"]
    )
    return dict(dim=dim, index=index, indices=index, src=draw.tensor(), reduce=draw.choice(kinds))


@recipe("take", "put")
def flat_places(draw):
    count = math.prod(draw.shape)
    places = draw.sample(range(count), min(count, 4))
    index = torch.tensor([place - count * draw.randrange(2) for place in places], dtype=torch.int64)
    return dict(index=index, source=draw.tensor([len(places)]))


@recipe("masked_(select|scatter)")
def masks(draw):
    return dict(mask=draw.tensor(draw.shape[draw.randrange(2) :], torch.bool), source=draw.tensor())


@recipe("one_hot")
def classes(draw):
    return dict(self=draw.indices(draw.shape, 4), num_classes=draw.choice([-1, 3, 4, 6]))
