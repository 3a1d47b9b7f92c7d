"""Draws the arguments of an operator: from a recipe where it has one, and else from its schema.

A recipe is a function in a recipes_*.py file that returns some of the arguments by name:

    @recipe("glu")
    def halves(draw):
        return dict(self=draw.tensor([draw.size(), 2 * draw.size()]), dim=-1)

It serves every overload of the names that it matches, and their in-place forms. Arguments that an
overload lacks are ignored. Now and then one argument is drawn without it, to try a wrong call.
"""

import math
import random
import re

import torch

FLOATS = [torch.float32] * 6 + [torch.float64] * 2 + [torch.float16, torch.bfloat16]
INTEGERS = [torch.int64, torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8]
COMPLEXES = [torch.complex64, torch.complex128]
DTYPES = FLOATS + [torch.float32] * 4 + INTEGERS + COMPLEXES + [torch.bool] * 2
EDGES = [math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0, -1.0, 30.0, -30.0]
RECIPES = []


def recipe(*patterns):
    """Each pattern is a regular expression for whole names, such as "conv[123]d"."""

    def register(function):
        RECIPES.append((re.compile(f"({'|'.join(patterns)})_?"), function))
        return function

    return register


class Draw(random.Random):
    """One call's source of arguments. `shape` and `dtype` are those of its main tensor."""

    def start(self, schema):
        self.name, self.overload = schema.name.split("::")[1], schema.overload_name
        self.types = {argument.name: str(argument.real_type) for argument in schema.arguments}
        self.shape = self.sizes()
        self.dtype = self.choice(DTYPES)
        self.edges = self.chance(0.25)

    def chance(self, probability):
        return self.random() < probability

    def size(self):
        return 0 if self.chance(0.03) else self.choice([1, 2, 2, 3, 3, 4, 5])

    def sizes(self, rank=None):
        rank = self.choice([0, 1, 1, 2, 2, 2, 3, 3, 4]) if rank is None else rank
        sizes = [self.size() for _ in range(rank)]
        if 0 < rank < 3 and self.chance(0.2):
            sizes[self.randrange(rank)] = self.randint(15, 40)
        return sizes

    def dim(self):
        """Of the main tensor; seldom out of range."""
        rank = max(len(self.shape), 1)
        return self.randint(-rank - 1, rank) if self.chance(0.1) else self.randrange(-rank, rank)

    def dims(self, count=None):
        rank = len(self.shape)
        chosen = self.sample(
            range(rank), self.randint(0, rank) if count is None else min(count, rank)
        )
        return [dim - rank * self.randrange(2) for dim in chosen]

    def prefer(self, dtypes=FLOATS):
        """Makes the main dtype one of those, most of the time, and leaves out NaN and infinity."""
        self.edges = False
        if self.chance(0.93):
            self.dtype = self.choice(dtypes)

    def real(self):
        if self.edges and self.chance(0.3):
            return self.choice(EDGES)
        return self.randint(-8, 8) / 4 if self.chance(0.3) else self.uniform(-3, 3)

    def number(self):
        if self.chance(0.04):
            return self.choice([True, False, 300, -200, 1e5, 1 - 2j])
        return self.choice([-2, -1, 0, 1, 2, 3, 5, -1.5, -0.5, 0.0, 0.25, 0.5, 2.0, 2.5])

    def element(self, dtype):
        if dtype == torch.bool:
            return self.chance(0.6)
        if dtype.is_complex:
            return complex(self.uniform(-2, 2), self.uniform(-2, 2))
        if dtype.is_floating_point:
            return self.real()
        limit = 120 if self.edges else 6
        return self.randint(-limit if dtype.is_signed else 0, limit)

    def tensor(self, shape=None, dtype=None, element=None):
        """By default like the main one. `element` makes each element."""
        shape, dtype = self.shape if shape is None else shape, dtype or self.dtype
        items = [element() if element else self.element(dtype) for _ in range(math.prod(shape))]
        return self.lay_out(
            torch.tensor(items).to(dtype) if element else torch.tensor(items, dtype=dtype), shape
        )

    def indices(self, shape, bound):
        return self.tensor(shape, torch.int64, lambda: self.randrange(max(bound, 1)))

    def distinct(self, shape=None):
        """Without ties, whose order PyTorch leaves open."""
        count = math.prod(self.shape if shape is None else shape)
        items = self.sample(range(count), count)
        if count > 120 or self.dtype == torch.bool:
            self.dtype = torch.float32
        return self.tensor(shape, element=items.pop)

    def lay_out(self, flat, shape):
        """Row-major, with its dimensions permuted, or with gaps and an offset."""
        rank, style = len(shape), self.random()
        if rank == 0 or style < 0.55:
            return flat.view(shape)
        if style < 0.85:
            order = (
                [0, *range(2, rank), 1]
                if rank > 3 and style < 0.7
                else self.sample(range(rank), rank)
            )
            return flat.view([shape[dim] for dim in order]).permute(
                [order.index(dim) for dim in range(rank)]
            )
        spaced = flat.new_zeros([*shape, 2]).select(-1, 1)
        return spaced.copy_(flat.view(shape))

    def operand(self):
        """Usually one that broadcasts with the main tensor."""
        style, shape = self.random(), self.shape
        if style < 0.05:
            shape = self.sizes()
        elif style < 0.4:
            shape = [
                size if self.chance(0.6) else 1 for size in shape[self.randint(0, len(shape)) :]
            ]
        return self.tensor(shape, self.dtype if self.chance(0.75) else self.choice(DTYPES))

    def target(self, name):
        """An out= tensor."""
        dtype = torch.int64 if name in ("indices", "max_values", "min_indices") else self.dtype
        if self.chance(0.3):
            dtype = self.choice([torch.float32, torch.float64, torch.int64, torch.bool])
        return torch.zeros(self.shape if self.chance(0.3) else [0], dtype=dtype)


def _is_dimension(name):
    return re.fullmatch(r"(\w+_)?(dim|axis)s?\d?|source|destination", name)


def _int_list(draw, argument):
    if _is_dimension(argument.name):
        return draw.dims()
    return draw.sizes(argument.N if argument.N and argument.N > 1 else None)


def _by_type(draw, argument, kind):
    if argument.name == "reduction":
        return draw.randrange(3)
    if kind.startswith("Optional["):
        if kind in ("Optional[Layout]", "Optional[Device]", "Optional[Generator]"):
            return None
        if argument.name == "pin_memory" or draw.chance(0.75 if "ScalarType" in kind else 0.4):
            return None
        return _by_type(draw, argument, kind[len("Optional[") : -1])
    kind = kind.replace("SymInt", "int")
    makers = {
        "Tensor": draw.operand,
        "List[Tensor]": lambda: [draw.tensor() for _ in range(draw.randint(1, 3))],
        "int": draw.dim
        if _is_dimension(argument.name)
        else lambda: draw.choice([-1, 0, 1, 1, 2, 2, 3]),
        "List[int]": lambda: _int_list(draw, argument),
        "float": lambda: draw.choice([-1.0, 0.0, 0.1, 0.5, 0.5, 1.0, 2.0]),
        "List[float]": lambda: [draw.choice([0.5, 1.5, 2.0]) for _ in draw.shape[2:]],
        "bool": lambda: argument.name != "requires_grad" and draw.chance(0.5),
        "complex": lambda: draw.element(torch.complex128),
        "List[t]": lambda: draw.tensor(draw.sizes(draw.randint(1, 2)), torch.float32).tolist(),
        "number": draw.number,
        "ScalarType": lambda: dtype_code(draw.choice(DTYPES)),
        "MemoryFormat": lambda: draw.choice([0, 0, 1, 1, 2]),
        "Layout": lambda: 0,
        "Device": lambda: torch.device("cpu"),
        "str": lambda: argument.default_value or "wrong",
    }
    if kind not in makers:
        raise NotImplementedError(f"{argument.name} is a {kind}")
    return makers[kind]()


_CODES = "uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool"


def dtype_code(dtype):
    """The number that stands for a ScalarType in a model."""
    return 15 if dtype == torch.bfloat16 else _CODES.split().index(str(dtype)[len("torch.") :])


def _from_schema(draw, argument, is_first):
    kind = str(argument.real_type)
    if argument.is_out:
        return draw.target(argument.name)
    if is_first and kind == "Tensor":
        return draw.tensor()
    if argument.has_default_value() and draw.chance(0.35):
        return argument.default_value
    return _by_type(draw, argument, kind)


def _suits(value, kind):
    """Whether a recipe's value is for this overload, which may want a Scalar for a Tensor."""
    if value is None:
        return kind.startswith("Optional")
    kind = re.sub(r"^Optional\[(.*)\]$", r"\1", kind)
    if isinstance(value, (list, str, torch.Tensor)):
        return kind.startswith({list: "List", str: "str"}.get(type(value), "Tensor"))
    return not kind.startswith(("List", "str", "Tensor")) and not (
        isinstance(value, float) and kind in ("int", "SymInt")
    )


def arguments_for(schema, seed):
    """All of them, in the schema's order. Raises NotImplementedError for a type it can't draw."""
    draw = Draw(f"{schema.name}.{schema.overload_name} {seed}")
    draw.start(schema)
    given = {}
    for pattern, function in RECIPES:
        if pattern.fullmatch(draw.name):
            given = function(draw)
    if given and not given.pop("exactly", False) and draw.chance(0.08):
        del given[draw.choice(sorted(given))]
    values = []
    for place, argument in enumerate(schema.arguments):
        kind = draw.types[argument.name]
        if argument.name in given and _suits(given[argument.name], kind):
            value = given[argument.name]
        else:
            value = _from_schema(draw, argument, place == 0)
        values.append(float(value) if "float" in kind and type(value) is int else value)
    return values


FAR_INTEGERS = [2**63 - 1, -(2**63), 2**62, 2**32 + 1, 2**31, -(2**31) - 1, 2**40, -1, 0, 33]
FAR_FLOATS = [math.nan, math.inf, -math.inf, 1e300, -1e19, 5e-324]
RARE_DTYPES = [torch.uint16, torch.uint64, torch.float8_e4m3fn, torch.complex32]


def _spoiled_tensor(draw, tensor):
    if tensor.is_quantized:
        spoiled = _spoiled_tensor(draw, tensor.dequantize())
        if spoiled.dtype != torch.float32:
            return spoiled
        return torch.quantize_per_tensor(spoiled, 0.5, 3, tensor.dtype)
    style = draw.randrange(5)
    if style == 0:
        return torch.zeros(tensor.shape, dtype=draw.choice(RARE_DTYPES))
    if style == 1:
        return torch.quantize_per_tensor(torch.ones(tensor.shape), 0.5, 3, torch.quint8)
    if style == 2:
        sizes = [draw.choice([size, 2**19]) for size in tensor.shape[:3]]
        sizes.insert(draw.randint(0, len(sizes)), 0)
        return tensor.new_empty(sizes)
    if style == 3:
        return tensor.new_zeros(draw.choice([[], [0], [1] * 32, [*tensor.shape, 2]]))
    far = draw.choice(FAR_INTEGERS if tensor.dtype == torch.int64 else FAR_FLOATS)
    return torch.tensor(far).to(tensor.dtype).expand(tensor.shape).clone()


def _spoiled(draw, value):
    if isinstance(value, torch.Tensor):
        return _spoiled_tensor(draw, value)
    if isinstance(value, list) and draw.chance(0.2):
        return draw.choice([[], value[1:], value * 2, value[:1] * 40])
    if isinstance(value, list):
        return [_spoiled(draw, item) if draw.chance(0.6) else item for item in value]
    if type(value) in (int, float):
        return draw.choice(FAR_INTEGERS if type(value) is int else FAR_FLOATS)
    return value


def extreme_arguments_for(schema, seed):
    """Ordinary ones, with one or two at the limits of their types."""
    values, draw = arguments_for(schema, seed), Draw(f"{schema} {seed}")
    places = [
        place
        for place, value in enumerate(values)
        if not isinstance(value, (bool, str, type(None)))
    ]
    for place in draw.sample(places, min(len(places), draw.choice([1, 1, 2]))):
        values[place] = _spoiled(draw, values[place])
    return values
