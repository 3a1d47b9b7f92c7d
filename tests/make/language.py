"""The operators of the TorchScript language, at their edges."""

import cmath
import enum
import math
import warnings
from math import inf, nan
from typing import Dict, List, Optional, Tuple

import torch
from fixtures import call, write_case
from torch import Tensor, nn
from torch.jit import export

BIG = 2**63 - 1


def each(method, *argument_lists, fails_with=()):
    return [call(*arguments, method=method, fails_with=fails_with) for arguments in argument_lists]


class Numbers(nn.Module):
    @export
    def ints(self, a: int, b: int):
        arithmetic = [a + b, a - b, a * b, a // b, a % b, -a, abs(a), min(a, b), max(a, b)]
        bits = [a & b, a | b, a ^ b, a << b, a >> b, math.gcd(a, b), hash(a)]
        order = [a < b, a <= b, a == b, a != b, a >= b, a > b, bool(a)]
        return arithmetic, bits, order, divmod(a, b), a / b, float(a), hex(a), oct(a), bin(a)

    @export
    def floats(self, a: float, b: float):
        arithmetic = [a + b, a - b, a * b, a / b, a // b, a % b, -a, abs(a), min(a, b), max(a, b)]
        functions = [math.atan2(a, b), math.copysign(a, b), math.fmod(a, b), math.remainder(a, b)]
        order = [a < b, a <= b, a == b, a != b, a >= b, a > b, bool(a)]
        return arithmetic, functions, order, math.isnan(a), math.isinf(a), math.isfinite(a)

    @export
    def mixed(self, a: int, b: float):
        arithmetic = [a + b, b - a, a * b, a // b, b // a, a % b, b % a, min(a, b), max(b, a)]
        return arithmetic, a < b, b == a, divmod(a, b), divmod(b, a), divmod(b, b / 3), b**a

    @export
    def functions(self, a: float):
        circle = [math.sin(a), math.cos(a), math.tan(a), math.asin(a), math.acos(a), math.atan(a)]
        hyperbola = [math.sinh(a), math.cosh(a), math.tanh(a), math.asinh(a), math.acosh(a)]
        growth = [math.exp(a), math.expm1(a), math.log(a), math.log(a, 3), math.log1p(a)]
        special = [math.erf(a), math.erfc(a), math.gamma(a), math.lgamma(a), math.atanh(a)]
        other = [math.log10(a), math.sqrt(a), math.degrees(a), math.radians(a), math.ldexp(a, 3)]
        return circle, hyperbola, growth, special, other, math.modf(a), math.frexp(a)

    @export
    def rounding(self, a: float):
        return round(a), math.floor(a), math.ceil(a), int(a), hash(a)

    @export
    def power(self, a: int, b: int):
        return a**b, math.factorial(abs(b))

    @export
    def complexes(self, x: float, y: int):
        a, b = complex(x, y), complex(y, 0.5)
        arithmetic = [a + b, a - y, x * b, a / b, -a, a**b, a**x, sum([a, b]), cmath.rect(x, x)]
        functions = [cmath.exp(a), cmath.log(a), cmath.log10(a), cmath.sqrt(a), cmath.atanh(b)]
        return arithmetic, functions, abs(a), cmath.phase(a), a == b, a != x, cmath.isnan(a), str(a)

    @export
    def scalars(self, x: Tensor, y: Tensor):
        a, b = x.item(), y.item()
        return a + b, a * b, a / b, a // b, a % b, -a, abs(a), max(a, b), a < b, int(a), float(a)

    @export
    def of_tensor(self, x: Tensor):
        return bool(x), float(x), int(x)

    @export
    def implicit(self, x: Tensor):
        return torch.ones(3, 4).select(0, x), torch.ones(2).add(1, alpha=x)

    @export
    def parse_int(self, text: str):
        return int(text)

    @export
    def parse_float(self, text: str):
        return float(text)

    @export
    def ranges(self, start: int, end: int, step: int):
        return [i for i in range(start, end, step)]


def numbers():
    whole = [(7, 2), (-7, 2), (7, -2), (-6, -3), (0, 5), (5, -1), (BIG, 3), (-BIG, 62)]
    reals = [(7.5, 2.0), (-7.5, 2.0), (1.0, 0.1), (1.0, 0.0), (nan, 1.0), (1.0, nan), (inf, -inf)]
    spans = [(0, 5, 1), (5, 0, -2), (3, 3, 1), (0, 5, -1), (BIG - 5, BIG, 3)]
    pairs = [(7, 2), (-7, 2.5), (1.5, 2), (-0.5, -0.25)]
    return [
        *each("ints", *whole),
        *each("ints", (1, 0), fails_with=["zero"]),
        *each("floats", *reals),
        *each("mixed", (7, 2.0), (-7, 2.5), (3, -0.7)),
        *each("mixed", (7, 0.0), fails_with=["ZeroDivisionError"]),
        *each("functions", (0.3,), (2.5,), (-0.75,), (0.0,)),
        *each("rounding", (0.5,), (1.5,), (2.5,), (-2.5,), (-0.2,), (1e15 + 0.5,)),
        *each("rounding", (inf,), (nan,), (1e30,), fails_with=["convert"]),
        *each("power", (2, 10), (-3, 3), (2, -2), (0, 0), (1, 20)),
        *each("power", (0, -1), fails_with=["negative power"]),
        *each("complexes", (1.5, -2), (-0.25, 0)),
        *each("scalars", *[(torch.tensor(a), torch.tensor(b)) for a, b in pairs]),
        *each("of_tensor", *[(torch.tensor(x),) for x in ([[-2.7]], 0, True, 2**40)]),
        *each("of_tensor", (torch.ones(2),), fails_with=["2 elements", "ambiguous"]),
        *each("of_tensor", (torch.tensor(nan),), fails_with=["nan"]),
        *each("implicit", (torch.tensor(2),)),
        *each("implicit", (torch.tensor([2]),), fails_with=["[1]"]),
        *each("implicit", (torch.tensor(2.0),), fails_with=["float32"]),
        *each("parse_int", ("12",), (" -007",), ("+3",), (str(-BIG - 1),)),
        *each("parse_int", ("",), ("1.5",), ("3 ",), ("-",), fails_with=["invalid literal"]),
        *each("parse_int", (str(BIG + 1),), fails_with=["64-bit"]),
        *each("parse_float", ("1.5",), (" -2e-3",), ("inf",), (".5",)),
        *each("parse_float", ("",), ("1,5",), fails_with=["could not convert"]),
        *each("ranges", *spans),
        *each("ranges", (0, 1, 0), fails_with=["zero"]),
    ]


class Strings(nn.Module):
    @export
    def classes(self, s: str):
        cases = [s.lower(), s.upper(), s.title(), s.capitalize(), s.swapcase()]
        kinds = [s.isalpha(), s.isalnum(), s.isdigit(), s.isdecimal(), s.isnumeric(), s.isspace()]
        more = [s.islower(), s.isupper(), s.istitle(), s.isprintable(), s.isidentifier()]
        return cases, kinds, more, len(s), hash(s), hash((s, 2, None)), [s < "b", s == "", s >= "A"]

    @export
    def search(self, s: str, part: str, start: int, end: int):
        places = [s.find(part, start, end), s.rfind(part, start, end), s.count(part, start, end)]
        return places, s.startswith(part, start, end), s.endswith(part, start, end), s.find(part)

    @export
    def index(self, s: str, part: str):
        return s.index(part), s.rindex(part), s[len(part)], s[-1], ord(s[0]), chr(ord(s[0]) + 1)

    @export
    def cut(self, s: str, mark: str, limit: int):
        pieces = [s.split(mark, limit), s.rsplit(mark, limit), list(mark)]
        stripped = [s.strip(mark), s.lstrip(mark), s.rstrip(mark), s.replace(mark, "<>", limit)]
        return pieces, stripped, s.partition(mark), s.rpartition(mark), "+".join(pieces[0]) + mark

    @export
    def lines(self, s: str, tab: int):
        return s.split(), s.splitlines(), s.splitlines(True), s.strip(), s.expandtabs(tab)

    @export
    def pad(self, s: str, width: int, fill: str):
        return s.center(width, fill), s.ljust(width, fill), s.rjust(width), s.zfill(width)

    @export
    def slice(self, s: str, start: Optional[int], end: Optional[int], step: int):
        return s[start:end:step], list(s)[start:end:step]

    @export
    def show(self, x: float, n: int):
        nested = str({"a": [(n,)], "b": [(1,)]}), str((x, "s", None, [True])), str(())
        braces, percents = "{} {{}} {0}", "%d%% %s %e %E %f %c"
        return nested, braces.format(x, n, n), percents % (n, x, x, x, x, 65)

    @export
    def braces(self, text: str):
        return text.format(1)

    @export
    def percent(self, text: str):
        return text % 1

    @export
    def tensor(self, x: Tensor):
        return str(x)


def strings():
    words = ["", "abc", "Hello World", "they'RE 2nd", "123", " \t\n", "a_b", "A1", "é", "x" * 17]
    windows = [(0, -1), (1, 4), (-3, -1), (2, -2), (4, 2), (0, 100), (-100, 3), (7, -1)]
    bounds = [(None, None, -1), (1, None, 2), (-2, 0, -1), (4, 1, 1), (-99, 99, BIG), (99, -99, -3)]
    tensors = [
        torch.tensor(1.5),
        torch.tensor([1, -200]),
        torch.tensor([1.0, -200.5, 3]),
        torch.tensor([1e-3, 2e-3]),
        torch.tensor([1e-6, 20], dtype=torch.float64),
        torch.tensor([nan, inf, 1234567]),
        torch.tensor([1e12, 1]),
        torch.tensor([True]),
        torch.tensor([[1e6 + 0.5, 2e6], [3e6, 4e6]]),
        torch.zeros(0, 2),
        torch.rand(12, 2).t(),
        torch.rand(2, 2, 11),
        torch.rand(2, 2, 2, 2) * 1e-3,
        torch.rand(1, 2, 11) * 1e-3,
    ]
    return [
        *each("classes", *[(word,) for word in words]),
        *each("search", *[("abaabab", "ab", *window) for window in windows], ("", "a", 0, -1)),
        *each("index", ("banana", "an")),
        *each("index", ("banana", "x"), fails_with=["not found"]),
        *each("index", ("ab", "ab"), fails_with=["index out of range"]),
        *each("cut", *[(",a,,b,", ",", limit) for limit in (-1, 0, 2)]),
        *each("cut", ("aaabaaa", "aa", -1), ("", "x", -1), ("abc", "x", 1)),
        *each("cut", ("abc", "", 1), fails_with=["empty separator"]),
        *each("lines", (" a\tbc\t\r\nd  e\n", 4), ("", 8), ("\n\tx", 0)),
        *each("pad", ("ab", 5, "*"), ("abc", 6, "*"), ("-1", 4, "0"), ("abc", 2, " ")),
        *each("pad", ("ab", 5, "**"), fails_with=["one character"]),
        *each("slice", *[("abcdef", *bound) for bound in bounds], ("", None, None, -1)),
        *each("slice", ("abc", None, None, 0), fails_with=["zero"]),
        *each("show", *[(x, -3) for x in (2.0, 0.1, 1e-7, 123456789012.0, 1e30, inf, nan)]),
        *each("braces", ("{} {}",), fails_with=["too few"]),
        *each("percent", ("%i",), ("%F",)),
        *each("percent", ("%d %d",), ("none",), ("%",), ("%.2f",), fails_with=["format"]),
        *each("tensor", *[(x,) for x in tensors]),
    ]


class Side(enum.Enum):
    LEFT = 1
    RIGHT = 2


class Containers(nn.Module):
    def __init__(self):
        super().__init__()
        self.side = Side.RIGHT

    @export
    def edit(self, items: List[int], at: int):
        before = items.copy()
        items.insert(at, 9)
        items.extend(before)
        items[-1] = 4
        del items[0]
        last = items.pop()
        items += [5]
        items.reverse()
        before *= 2
        return items, last, before, before + items, 2 * items, items * 0

    @export
    def item(self, items: List[int], at: int):
        return items[at], (10, 20, 30)[at], items.pop(at), items

    @export
    def find(self, items: List[float], item: float):
        found = item in items, items.count(item), items.index(item)
        items.remove(item)
        return found, items

    @export
    def order(self, a: List[float], b: List[float]):
        totals = sum(a), any(a), all(a), sum([int(x > 1) for x in b]), sum([x > 1 for x in b])
        return a == b, a != b, min(a, b), max(a, b), min(a), max(a), totals

    @export
    def sort(self, pairs: List[Tuple[str, int]], reverse: bool):
        names = sorted([name for name, _ in pairs])
        tensors = [torch.tensor([count]) for _, count in pairs]
        tensors.sort(reverse=reverse)
        pairs.sort(reverse=reverse)
        return pairs, names, tensors, tensors.count(torch.tensor(1)), "b" in names, any(names)

    @export
    def table(self, table: Dict[str, int], key: str):
        read = table.get(key), table.get(key, -1), key in table, len(table)
        other = dict(table.items())
        other.setdefault(key, 7)
        other.update({"z": 0, "a": 100})
        popped = table.pop(key, 5), other.popitem()
        del other["z"]
        return read, popped, table.copy(), other.keys(), other.values(), other

    @export
    def lookup(self, table: Dict[int, float], key: int):
        return table[key], table.pop(key), table

    @export
    def kinds(self, table: Dict[str, int], text: str):
        table.clear()
        values = torch.jit.annotate(List[Optional[List[int]]], [table.values(), None])
        return values, text.split(), isinstance(values[0], List[int]), values[1] is None

    @export
    def enums(self):
        return self.side.name, self.side.value, self.side == Side.RIGHT, self.side != Side.LEFT

    @export
    def devices(self, name: str):
        device = torch.device(name)
        return device.type, device.index, device == torch.device("cuda", 1), str(device)

    @export
    def modes(self, x: Tensor):
        warnings.warn("a warning", stacklevel=1)
        with torch.no_grad():
            inside = torch.is_grad_enabled()
        return inside, torch.jit.is_scripting(), x is x, x is not x + 1

    @export
    def refuse(self, count: int):
        assert count >= 0, "negative"
        if count > 3:
            raise ValueError(f"{count} is too many")
        return count


def containers():
    lists = [([1.0, 2.0], [1.0, 2.0]), ([1.0, 0.0], [1.0, 0.0, -1.0]), ([3.0, nan], [2.0, nan])]
    pairs = [(name, i * 7 % 5) for i, name in enumerate("banana bread and butter")]
    return [
        *each("edit", *[([1, 2, 3], at) for at in (0, 2, -1, 99, -99)]),
        *each("item", ([1, 2, 3], -3), ([1, 2, 3], 2)),
        *each("item", ([1, 2, 3], 3), ([1], -2), ([1] * 5, 4), fails_with=["index out of range"]),
        *each("find", ([1.0, 2.5, 2.5], 2.5)),
        *each("find", ([1.0, nan], nan), ([], 3.0), fails_with=["not in list"]),
        *each("order", *lists),
        *each("order", ([], []), fails_with=["empty"]),
        *each("sort", (pairs, False), (pairs[:7], True), ([], False)),
        *each("table", ({"a": 1, "b": 2}, "b"), ({name: 1 for name in "abcdefghijklm"}, "y")),
        *each("lookup", ({1: 0.5, -1: 2.0}, -1)),
        *each("lookup", ({1: 0.5}, 12), fails_with=["KeyError: 12"]),
        *each("kinds", ({"a": 1}, "")),
        *each("enums", ()),
        *each("devices", ("cpu",), ("cuda:1",)),
        *each("devices", ("abacus",), fails_with=["abacus"]),
        *each("modes", (torch.ones(1),)),
        *each("refuse", (2,)),
        *each("refuse", (-1,), fails_with=["AssertionError: negative"]),
        *each("refuse", (4,), fails_with=["ValueError: 4 is too many"]),
    ]


write_case("language-numbers", Numbers(), numbers(), atol=1e-15, rtol=1e-13)
write_case("language-strings", Strings(), strings(), atol=0, rtol=0)
write_case("language-containers", Containers(), containers(), atol=0, rtol=0)
