"""Compares wick's answer to a call with PyTorch's."""

import re

import torch

TOLERANCES = {torch.bfloat16: 4e-2, torch.float16: 5e-3, torch.float32: 5e-5, torch.float64: 1e-10}
UNPREDICTABLE = re.compile(r"(new_)?empty(_\w+)?|resize(_as)?_?")
ALLOWED, SKIPPED = [], []


def allow(names, fault, reason):
    """Accepts a difference. `names` matches whole overloads, and `fault` a part of the report."""
    ALLOWED.append((re.compile(rf"({names})_?(\.\w+)?"), re.compile(fault, re.S), reason))


def skip(names, reason):
    """Only the schemas of these are compared."""
    SKIPPED.append((re.compile(rf"({names})_?(\.\w+)?"), reason))


def is_skipped(overload):
    return any(names.fullmatch(overload) for names, _ in SKIPPED)


def is_allowed(overload, report):
    return any(names.fullmatch(overload) and fault.search(report) for names, fault, _ in ALLOWED)


def tensors_in(value):
    if isinstance(value, torch.Tensor):
        return [value]
    is_sequence = isinstance(value, (list, tuple))
    return [tensor for item in value for tensor in tensors_in(item)] if is_sequence else []


def describe(value):
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(describe(item) for item in value)}]"
    if not isinstance(value, torch.Tensor):
        return repr(value)
    strides = "" if value.is_contiguous() else f" by {list(value.stride())}"
    return f"{str(value.dtype)[len('torch.') :]}{list(value.shape)}{strides}"


def _tolerance(tensors):
    """That of the least precise dtype that took part. Functions of integers work in float32."""
    return max(
        TOLERANCES.get(tensor.dtype.to_real(), TOLERANCES[torch.float32]) for tensor in tensors
    )


def _grid(tensor):
    if tensor.qscheme() == torch.per_tensor_affine:
        return tensor.q_scale(), tensor.q_zero_point()
    parts = tensor.q_per_channel_scales(), tensor.q_per_channel_zero_points()
    return tensor.q_per_channel_axis(), [(part.dtype, part.tolist()) for part in parts]


def _element_fault(got, expected, tolerance):
    if expected.is_quantized:
        if _grid(got) != _grid(expected):
            return f"the scale and zero point are {_grid(got)}, not {_grid(expected)}"
        got, expected = got.int_repr(), expected.int_repr()
    if expected.dtype != torch.complex32 and torch.equal(got, expected):
        return None
    if expected.is_complex():
        got, expected = (
            torch.where(part.isfinite(), part, torch.nan)
            for part in (got.cdouble(), expected.cdouble())
        )
    if expected.is_floating_point() or expected.is_complex():
        got, expected = (part if part.is_complex() else part.double() for part in (got, expected))
        sizes = expected.abs().nan_to_num(0, 0, 0)
        # Sums cancel, so an element is only as exact as the typical one beside it.
        slack = tolerance * (1 + float(sizes.median()))
        right = torch.isclose(got, expected, tolerance, slack, equal_nan=True)
    else:
        right = got == expected
    if right.all():
        return None
    place = tuple(torch.nonzero(~right)[0].tolist())
    return f"element {list(place)} is {got[place].item()}, not {expected[place].item()}"


def _layout(tensor):
    return [stride for size, stride in zip(tensor.shape, tensor.stride()) if size > 1]


class Comparison:
    """For the results of one call."""

    def __init__(self, operator, arguments):
        name = operator._schema.name.split("::")[1]
        is_random = torch.Tag.nondeterministic_seeded in operator.tags and re.search(
            "rand|normal|uniform|exponential|bernoulli|multinomial", name
        )
        self.checks_elements = not (is_random or UNPREDICTABLE.fullmatch(name))
        self.has_out = any(argument.is_out for argument in operator._schema.arguments)
        self.is_pointwise = torch.Tag.pointwise in operator.tags and not self.has_out
        self.inputs = tensors_in(arguments)

    def is_view(self, tensor):
        storage = tensor.untyped_storage()._cdata
        return any(other.untyped_storage()._cdata == storage for other in self.inputs)

    def tensor_fault(self, got, expected):
        if (got.dtype, got.shape) != (expected.dtype, expected.shape):
            return f"the result is {describe(got)}, not {describe(expected)}"
        # Other results may be row-major where PyTorch's are not, since every view of those works.
        strides_matter = (
            self.is_pointwise
            or expected.is_contiguous()
            or (self.is_view(expected) and not self.has_out)
        )
        if expected.numel() and strides_matter and _layout(got) != _layout(expected):
            return f"the strides are {list(got.stride())}, not {list(expected.stride())}"
        if not self.checks_elements or not expected.numel():
            return None
        expected = expected.resolve_conj().resolve_neg()
        return _element_fault(got, expected, _tolerance([expected, *self.inputs]))

    def fault(self, got, expected):
        if isinstance(expected, torch.Tensor) and isinstance(got, torch.Tensor):
            return self.tensor_fault(got, expected)
        if isinstance(expected, (list, tuple)) and isinstance(got, (list, tuple)):
            if len(got) != len(expected):
                return f"there are {len(got)} results, not {len(expected)}"
            return next(filter(None, map(self.fault, got, expected)), None)
        if type(got) is type(expected) and (got == expected or repr(got) == repr(expected)):
            return None
        return f"the result is {describe(got)}, not {describe(expected)}"


def call_pytorch(operator, arguments):
    """A tuple of the results, or the error's message."""
    schema = operator._schema
    count = sum(not argument.kwarg_only for argument in schema.arguments)
    keywords = {
        argument.name: value
        for argument, value in zip(schema.arguments, arguments)
        if argument.kwarg_only
    }
    try:
        result = operator(*arguments[:count], **keywords)
    except Exception as error:
        return str(error).strip().split("\n")[0] or repr(error)
    return (result,) if len(schema.returns) == 1 else result or ()


def fault_of(operator, own_schema, arguments, answer, expected):
    """What is wrong with an answer from call_operators, or None."""
    if isinstance(expected, str):
        return None if isinstance(answer, str) else f"wick accepts it, but PyTorch says: {expected}"
    if isinstance(answer, str):
        return f"PyTorch accepts it, but wick says: {answer}"
    results, written, shares_memory = answer
    if shares_memory and "(" not in own_schema.rsplit(") -> ", 1)[1].strip(" ("):
        return "a result shares memory with an argument, which the schema doesn't say"
    comparison = Comparison(operator, arguments)
    views = [
        tensor for tensor in tensors_in(expected) if tensor.numel() and comparison.is_view(tensor)
    ]
    if any(tensor.numel() for tensor in tensors_in(expected)) and bool(views) != shares_memory:
        return f"the result is {'a view' if shares_memory else 'a copy'}, unlike PyTorch's"
    changed = [
        value
        for argument, value in zip(operator._schema.arguments, arguments)
        if argument.alias_info and argument.alias_info.is_write
    ]
    return (
        comparison.fault(results, expected)
        or (changed and comparison.fault(written, changed))
        or None
    )
