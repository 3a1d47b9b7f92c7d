"""Views, creation, joining, padding and indexing, on seeded random shapes, strides and dtypes.

Where PyTorch raises, wick must. Tensors are made and described inside the model, which keeps the
recorded calls small.
"""

import random
import re

import torch
from fixtures import call, write_case

# Each line is the body of one method; DRAWN says what its variables stand for. A result's strides
# are compared too, unless the line starts with "~".
RECIPES = """
x.select(d, n)
torch.ops.aten.slice(x, d, n, m, k)
x.narrow(d, n, k)
x.transpose(d, e)
x.clone().transpose_(d, e)
x.t()
x.mT
x.permute(order)
x.movedim(d, e)
x.movedim(dims, dims[::-1])
x.squeeze()
x.squeeze(d)
x.squeeze(dims)
x.unsqueeze(n)
x.clone().unsqueeze_(d)
x.expand(wider)
x.expand(sizes)
x.view(refolded)
x.reshape(refolded)
x.reshape(sizes)
x.flatten(d, e)
x.ravel()
x.unflatten(d, [k, -1])
x.diagonal(n, d, e)
x.unfold(d, k, m)
x.as_strided([k, 2], [abs(n), 1], abs(m))
torch.ops.aten.view(x.contiguous(), dtype).view(x.dtype)
torch.view_as_real(x)
torch.view_as_complex(torch.stack([x, y], -1))
x.imag
torch.atleast_3d(x)
torch.permute_copy(x, order)
torch.select_copy(x, d, n)
*x.split(k, d)
*x.split([k, x.size(d) - k], d)
*x.chunk(k, d)
*x.tensor_split(k, d)
*x.tensor_split([n, m], d)
*x.hsplit(k)
*x.unbind(d)
*torch.unbind_copy(x, d)
*torch.broadcast_tensors(x, y)
*torch.meshgrid([index, index + 1, index[:1]], indexing="xy")
torch.cartesian_prod([index, index + 1])
x.clone()
torch.arange(720).view(9, 8, 10).to(dtype).movedim(d, e).contiguous()[::4, 1::3, ::4]
torch.zeros(9, 9, 9).movedim(d, e).copy_(torch.arange(729.0).view(9, 9, 9))[::4, 1::3, ::4]
x.clone(memory_format=form)
x.contiguous(memory_format=form)
x.to(dtype)
x.to(dtype, False, False, form)
x.type_as(y)
x.clone().copy_(y)
x.clone().fill_(n * 100)
x.clone().fill_(n * 99.5)
x.clone().fill_diagonal_(7, k > 1)
x.clone().resize_([k]).zero_()
x.clone().set_(y.to(x.dtype))
torch.ones_like(x, memory_format=form)
torch.full_like(x, n, dtype=dtype)
x.new_full(sizes, 2.5)
torch.zeros(sizes, dtype=dtype)
torch.full(sizes, n)
torch.empty_permuted(x.size(), order).zero_()
torch.eye(k, n, dtype=dtype)
torch.arange(n, m * 3, k, dtype=dtype)
torch.arange(n / 4, m / 2, k / 8)
torch.arange(n, m, -k, out=torch.zeros(0))
torch.linspace(n / 3, m, k * 2)
torch.linspace(n * 3, m * 5, k + 1, dtype=torch.int64)
torch.logspace(n, m, k, 2.0)
torch.tensor([dims, sizes])
torch.tensor([[n / 2], [m / 2]], dtype=dtype)
torch.as_tensor([n / 3], dtype=torch.float64) * 1e9 % 1e3
torch.tensor(n / 3, dtype=torch.float64) * 1e9 % 1e3
torch.tril_indices(k, m, n)
torch.triu_indices(k, m, n)
torch.cat([x, y], d)
torch.cat([x, torch.zeros(0), x], d)
torch.stack([x, y, x], n)
torch.hstack([x, y])
torch.vstack([x, y])
torch.dstack([x, y])
torch.column_stack([x, y])
torch.block_diag(x, y)
x.repeat(sizes)
x.tile(sizes)
x.repeat_interleave(k, d)
~x.repeat_interleave(index.abs(), d)
x.flip(dims)
x.roll([n], [d])
~x.roll([n])
~x.rot90(n, [d, e])
~x.tril(n)
x.clone().triu_(n)
x.diag(n)
x.diag_embed(n, d, e)
torch.pixel_shuffle(x.repeat_interleave(4, -3), k)
torch.pixel_unshuffle(x.repeat_interleave(2, -1).repeat_interleave(2, -2), k)
torch.channel_shuffle(x, k)
torch.constant_pad_nd(x, pads, 3)
~torch.nn.functional.pad(x, pads, "reflect")
~torch.nn.functional.pad(x, pads, "replicate")
~torch.nn.functional.pad(x, [abs(p) for p in pads], "circular")
~x[index]
~x[:, index]
~x[index, :, index]
~x[index[:, None], index]
~x[mask]
~x[:, mask[0]]
x.index_select(d, index)
x.gather(d, grid)
x.take(grid)
x.take_along_dim(grid % x.size(d), d)
x.masked_select(mask)
x.nonzero()
~*torch.where(mask)
x.index_put([index], y.to(x.dtype).flatten()[0])
x.index_put([index], x[index], True)
x.index_put([mask], torch.tensor(1))
x.masked_scatter(mask, y)
x.scatter(d, grid, y)
x.scatter(d, grid, 1)
x.scatter_add(d, grid, y)
x.scatter_reduce(d, grid, y, ["sum", "prod", "amax", "amin"][k], include_self=n > 0)
x.scatter_reduce(d, grid, y, "mean", include_self=n > 0)
x.index_add(d, index, y.index_select(d, index), alpha=k)
x.index_copy(d, index, y.index_select(d, index))
x.index_fill(d, index, 1)
x.index_reduce(d, index, y.index_select(d, index), "amax", include_self=n > 0)
x.put(index, y.take(index), n > 0)
~x.select_scatter(y.select(d, 0), d, n)
~x.slice_scatter(y.narrow(d, 0, 1), d, n, n + 1)
~x.diagonal_scatter(y.diagonal(n, d, e), n, d, e)
torch.nn.functional.one_hot(grid, n)
"""

HELPERS = """
def made(self, recipe: List[int]) -> Tensor:
    dtype, style, sizes = recipe[0], recipe[1], recipe[2:]
    rank = len(sizes)
    order = list(range(rank))
    if style % 4 == 1:
        order.reverse()
    elif style % 4 == 2 and rank > 2:
        order = [0] + order[2:] + [1]
    stored = [sizes[axis] for axis in order]
    count = 2
    for size in stored:
        count *= size
    numbers = (torch.arange(count) * 5 + style) % 7
    if dtype == 9:
        numbers = torch.complex(numbers.float(), numbers.flip(0).float())
    numbers = numbers.to(dtype)
    flat = numbers[1::2] if style // 4 == 1 else numbers[count // 2 :]
    return flat.view(stored).permute([order.index(axis) for axis in range(rank)])

def described(self, tensor: Tensor, with_strides: bool) -> Tuple[List[int], List[float]]:
    layout = [tensor.dtype] + tensor.size()
    for axis in range(tensor.dim()):
        if with_strides and tensor.size(axis) > 1 and tensor.numel() > 0:
            layout.append(tensor.stride(axis))
    real = torch.view_as_real(tensor) if tensor.is_complex() else tensor
    numbers: List[float] = real.double().flatten().tolist()
    return layout, numbers
"""

DTYPES = [6, 6, 6, 0, 1, 2, 3, 4, 5, 7, 9, 11, 15]


def usually(usual, other):
    return usual if random.random() < 0.9 else other


def some_sizes(rank):
    return [usually(random.choice([1, 2, 2, 3]), 0) for _ in range(rank)]


def some_dim(shape):
    return usually(random.randrange(-len(shape), len(shape)) if shape else 0, random.randint(-5, 4))


def refolded(shape):
    factors = [*shape, 1]
    if len(factors) > 2 and random.random() < 0.7:
        at = random.randrange(len(factors) - 1)
        factors[at : at + 2] = [factors[at] * factors[at + 1]]
    if random.random() < 0.3:
        random.shuffle(factors)
    if random.random() < 0.4:
        factors[random.randrange(len(factors))] = -1
    return factors


def indices(sizes):
    """Their sizes, their number, and themselves."""
    highest = usually(random.randint(0, 1), 3)
    values = [
        random.randint(usually(0, -1), highest) for _ in range(int(torch.tensor(sizes).prod()))
    ]
    return [len(sizes), *sizes, *values]


def draw(names):
    shape = some_sizes(random.choice([0, 1, 2, 2, 3, 3, 4]))
    dtype = random.choice(DTYPES)
    other = usually(shape, some_sizes(len(shape)))
    rank = len(shape)
    drawn = {
        "x": [dtype, random.randrange(8), *shape],
        "y": [usually(dtype, random.choice(DTYPES)), random.randrange(8), *other],
        "mask": [11, random.randrange(8), *usually(shape, shape[1:])],
        "index": indices(some_sizes(1)),
        "grid": indices([usually(random.randint(min(size, 1), size), 2) for size in shape]),
        "d": some_dim(shape),
        "e": some_dim(shape),
        "n": random.randint(-2, 3),
        "m": random.randint(-2, 3),
        "k": usually(random.randint(1, 3), 0),
        "dtype": random.choice(DTYPES),
        "form": random.randint(0, 2),
        "sizes": some_sizes(random.randint(rank, 4)),
        "dims": [some_dim(shape) for _ in range(random.randint(1, 2))],
        "order": usually(random.sample(range(rank), rank), [0, 0]),
        "wider": [2] + [random.choice([-1, 3] if size == 1 else [-1, size]) for size in shape],
        "refolded": refolded(shape),
        "pads": [
            usually(random.randint(0, 2), -1)
            for _ in range(2 * random.randint(1, max(rank - 1, 1)))
        ],
    }
    return [drawn[name] for name in names]


TENSOR, INDICES = "self.made({0}_)", "torch.tensor({0}_[1 + {0}_[0] :]).view({0}_[1 : 1 + {0}_[0]])"
DRAWN = {
    **dict.fromkeys(["x", "y", "mask"], ("List[int]", TENSOR)),
    **dict.fromkeys(["index", "grid"], ("List[int]", INDICES)),
    **dict.fromkeys(["d", "e", "n", "m", "k", "dtype", "form"], ("int", "{0}_")),
    **dict.fromkeys(["sizes", "dims", "order", "wider", "refolded", "pads"], ("List[int]", "{0}_")),
}


def method_source(name, recipe, variables):
    expression = recipe.lstrip("~*")
    results = expression if "*" in recipe[:2] else f"[{expression}]"
    return "\n    ".join(
        [
            f"def {name}(self, {', '.join(f'{v}_: {DRAWN[v][0]}' for v in variables)}):",
            *(f"{v} = {DRAWN[v][1].format(v)}" for v in variables),
            f"return [self.described(result, {recipe[0] != '~'}) for result in {results}]\n",
        ]
    )


def outcome(method, arguments):
    """Whether PyTorch raises, or None where it only lacks a kernel for the dtype."""
    try:
        method(*arguments)
    except Exception as error:
        return None if "not implemented for" in str(error) else True
    return False


def write(accepted, refused):
    module = torch.jit.script(torch.nn.Module())
    module.define(HELPERS)
    calls = []
    for number, recipe in enumerate(RECIPES.strip().splitlines()):
        name = re.sub(r"\W+", "_", f"r{number}_{recipe}")[:28]
        variables = [v for v in DRAWN if re.search(rf"(?<![.\w]){v}\b(?!=)", recipe)]
        module.define(method_source(name, recipe, variables))
        wanted = {False: accepted, True: refused, None: 0}
        for _ in range(400):
            arguments = draw(variables)
            raises = outcome(getattr(module, name), arguments)
            if wanted[raises] > 0:
                wanted[raises] -= 1
                calls.append(call(*arguments, method=name, fails_with=[":"] if raises else []))
            if wanted[False] == wanted[True] == 0:
                break
        assert wanted[False] < accepted, f"PyTorch never accepts {recipe}"
    write_case("tensor-operators", module.save, calls, atol=1e-6, rtol=1e-6)


torch._C._set_graph_executor_optimize(False)
random.seed(0)
write(accepted=6, refused=2)
