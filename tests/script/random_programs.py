"""Seeded random TorchScript modules, written to mislead an optimiser.

Values are reached by many routes (views, containers, attributes, objects, calls, branches) and are
changed through any of them. Every program is total and exact: tensors are 3 by 3 and hold small
whole numbers, lists are never empty, dicts keep the key "a", and only `raise` can fail.

In a template, <Type> is any expression of that type, <@Type> is a variable or an attribute, and
<#> is a small number. A digit, as in <@Type1>, makes the same choice each time.
"""

import random
import re
from typing import Dict, List, NamedTuple, Optional, Tuple

TYPES = {
    "Int": "int",
    "Float": "float",
    "Bool": "bool",
    "Str": "str",
    "Tensor": "Tensor",
    "Ints": "List[int]",
    "Tensors": "List[Tensor]",
    "Grid": "List[List[int]]",
    "Counts": "Dict[str, int]",
    "Table": "Dict[str, Tensor]",
    "Pair": "Tuple[int, Tensor]",
    "Bundle": "Tuple[List[int], Tuple[int, Tensor]]",
    "MaybeTensor": "Optional[Tensor]",
    "MaybeInt": "Optional[int]",
    "Box": "Box",
}

LITERALS = {
    "Int": ["<#>", "(-<#>)"],
    "Float": ["<#>.5", "(-<#>.0)"],
    "Bool": ["True", "False"],
    "Str": ['"a"', '"b"', '"cd"'],
    "Tensor": [
        "torch.zeros(3, 3)",
        "torch.full([3, 3], <#>.0)",
        "(torch.arange(9.0) - <#>).view(3, 3)",
    ],
    "Ints": ["[<Int>]", "[<Int>, <Int>, <#>]"],
    "Tensors": ["[<Tensor>]", "[<Tensor>, <Tensor>]"],
    "Grid": ["[<Ints>, <Ints>]"],
    "Counts": ['{"a": <Int>}', '{"b": <Int>, "a": <#>}'],
    "Table": ['{"a": <Tensor>}', '{"a": <Tensor>, "cd": <Tensor>}'],
    "Pair": ["(<Int>, <Tensor>)"],
    "Bundle": ["(<Ints>, <Pair>)"],
    "MaybeTensor": ["None", "<Tensor>"],
    "MaybeInt": ["None", "<Int>"],
    "Box": ["Box(<Int>, <Tensor>, <Ints>)"],
}

EXPRESSIONS = {
    "Int": [
        "(<Int> + <Int>)",
        "(<Int> - <#>)",
        "(<Int> * <Int> % 97)",
        "(<Int> // 2)",
        "max(<Int>, <Int>)",
        "len(<Ints>)",
        "len(<Tensors>)",
        "len(<Counts>)",
        "len(<Str>)",
        "sum(<Ints>)",
        "<Ints>[0]",
        "<Ints>[-1]",
        "<@Ints1>[<@Int> % len(<@Ints1>)]",
        '<Counts>["a"]',
        "<Counts>.get(<Str>, <#>)",
        "<Pair>[0]",
        "<Box>.count",
        "<Box>.bump()",
        "int(<Tensor>.sum())",
        "int(<Tensor>[1, 2].item())",
        "<Tensor>.size(0)",
        "or_number(<MaybeInt>, <Int>)",
    ],
    "Float": ["(<Float> + <Float>)", "(<Float> * 0.5)", "float(<Int>)", "float(<Tensor>[0, 0])"],
    "Bool": [
        "(<Int> < <Int>)",
        "(<Int> % 2 == 0)",
        "(<Float> > <Float>)",
        "(not <Bool>)",
        "(<Bool> and <Bool>)",
        "(<Bool> or <Bool>)",
        "(<Int> in <Ints>)",
        "(<Str> in <Counts>)",
        "(<Ints> == <Ints>)",
        "(<@Ints> is <@Ints>)",
        "(<Str> == <Str>)",
        "(<@MaybeTensor> is None)",
        "bool(<Tensor>.sum() > <#>)",
        "torch.equal(<Tensor>, <Tensor>)",
    ],
    "Str": ["(<Str> + <Str>)[:3]", "str(<Int> % 3)", '"{}{}".format(<Bool>, <Ints>)[-5:]'],
    "Tensor": [
        "<Tensor>.t()",
        "<Tensor>[:]",
        "<Tensor>.detach()",
        "<Tensor>.clone()",
        "<Tensor>.float()",
        "<Tensor>.double().float()",
        "<Tensor>.contiguous()",
        "<Tensor>.reshape(9).view(3, 3)",
        "<Tensor>.unsqueeze(0).squeeze(0)",
        "<Tensor>.unsqueeze(0).unbind(0)[0]",
        "<Tensor>.split(3)[0]",
        "<Tensor>.flip(0)",
        "torch.dropout(<Tensor>, 0.5, False)",
        "(<Tensor> + <#>)",
        "(<Tensor> + 0)",
        "(<Tensor> * 1)",
        "(-<Tensor>)",
        "torch.relu(<Tensor>)",
        "(<Tensor> + <Tensor>).clamp(-40, 40)",
        "torch.relu(<Tensor> + <Tensor>).clamp(-40, 40)",
        "(<Tensor> * <Tensor>.clamp(-3, 3)).remainder(11)",
        "torch.cat([<Tensor>, <Tensor>])[2:5]",
        "torch.cat(<Tensors>)[:3]",
        "torch.stack(<Tensors>)[-1]",
        "F.linear(<Tensor>.clamp(-3, 3), <@Tensor>).remainder(13)",
        "F.linear(<Tensor>.clamp(-3, 3), <Tensor>, <Tensor>[0]).relu().remainder(13)",
        "(<Tensor>.clamp(-3, 3) @ <@Tensor>.t()).remainder(13)",
        "F.conv1d(<Tensor>.clamp(-3, 3)[None], <@Tensor>[:, :, None])[0].remainder(13)",
        "<Tensor>.add_(1)",
        "<Tensors>[0]",
        "<Tensors>[-1]",
        "<@Tensors1>[<@Int> % len(<@Tensors1>)]",
        '<Table>["a"]',
        "<Table>.get(<Str>, <Tensor>)",
        "<Table>.setdefault(<Str>, <Tensor>)",
        "<Pair>[1]",
        "<Box>.tensor",
        "or_tensor(<MaybeTensor>, <Tensor>)",
        "torch.jit.wait(torch.jit.fork(or_tensor, <MaybeTensor>, <Tensor>))",
    ],
    "Ints": [
        "<Ints>.copy()",
        "<Ints>[:2]",
        "(<Ints> + <Ints>)[-4:]",
        "([<#>] * 2)",
        "sorted(<Ints>)",
        "[item + <#> for item in <Ints>]",
        "list(<Counts>.values())",
        "<Tensor>.size()",
        "<Grid>[0]",
        "<Grid>[-1]",
        "<Bundle>[0]",
        "<Box>.items",
    ],
    "Tensors": [
        "<Tensors>.copy()",
        "<Tensors>[:2]",
        "(<Tensors> + <Tensors>)[-3:]",
        "([<Tensor>] * 2)",
        "[item.t() for item in <Tensors>]",
        "list(<Table>.values())",
        "list(<Tensor>.chunk(1))",
    ],
    "Grid": ["<Grid>.copy()", "([<Ints>] * 2)"],
    "Counts": ["<Counts>.copy()"],
    "Table": ["<Table>.copy()"],
    "Pair": ["<Bundle>[1]", "(<#>, <Int>, <Tensor>)[1:]"],
    "MaybeTensor": ["<Table>.get(<Str>)"],
    "MaybeInt": ["<Counts>.get(<Str>)"],
}

WRITES = [
    "<Tensor>.add_(<#>)",
    "<@Tensor>.mul_(-1)",
    "<@Tensor>.sub_(<Tensor>.clamp(-3, 3))",
    "<Tensor>.relu_()",
    "<Tensor>.fill_(<Int> % 5)",
    "<@Tensor>.copy_(<Tensor>.clone())",
    "<Tensor>[<Int> % 3].zero_()",
    "<@Tensor>[:, 1] = <#>.0",
    "<@Tensor>[0, <@Int> % 3] += 1",
    "<@Tensor>.t_()",
    "<Tensor>.masked_fill_(<Tensor> > 2, 1.0)",
    "torch.neg(<Tensor>.clone(), out=<@Tensor>)",
    "<Ints>.append(<Int>)",
    "<@Ints>[0] = <Int>",
    "<@Ints>[-1] += <#>",
    "<Ints>.insert(0, <Int>)",
    "<Ints>.reverse()",
    "<Ints>.sort()",
    "<Ints>.extend(<Ints>[:2])",
    "if len(<@Ints1>) > 1:\n    <@Ints1>.pop()",
    "if len(<@Tensors1>) > 1:\n    del <@Tensors1>[0]",
    "<Tensors>.append(<Tensor>)",
    "<@Tensors>[0] = <Tensor>",
    "<Tensors>.reverse()",
    "<@Grid>[0] = <Ints>",
    "<Grid>.append(<Ints>)",
    "<@Counts>[<Str>] = <Int>",
    '<Counts>.pop("b", 0)',
    "<Counts>.update(<Counts>.copy())",
    "<@Table>[<Str>] = <Tensor>",
    "<@Box>.count = <Int>",
    "<@Box>.tensor = <Tensor>",
    "<@Box>.items = <Ints>",
    "<Box>.bump()",
]

# Ints that show what a value holds, without letting the value itself escape.
DIGESTS = {
    "Int": "{0}",
    "Tensor": "int({0}.sum() + 3 * {0}[0].sum())",
    "Ints": "sum({0}) + 7 * {0}[0] + len({0})",
    "Tensors": "int({0}[0].sum() + 3 * {0}[-1].sum()) + len({0})",
    "Grid": "sum({0}[0]) + 3 * sum({0}[-1]) + len({0})",
    "Counts": "sum(list({0}.values())) + len({0})",
    "Table": 'int({0}["a"].sum()) + len({0})',
    "Pair": "{0}[0] + int({0}[1].sum())",
    "Bundle": "sum({0}[0]) + int({0}[1][1].sum())",
    "MaybeTensor": "int(or_tensor({0}, torch.ones(1)).sum())",
    "Box": "{0}.count + int({0}.tensor.sum()) + sum({0}.items)",
}

# A header, and the variables that it defines for its block.
LOOPS = [
    ("for {0} in range(<#> % 3):", ["Int"]),
    ("for {0} in range(<Int> % 4):", ["Int"]),
    ("for {0} in <Ints>[:3]:", ["Int"]),
    ("for {0}, {1} in enumerate(<Tensors>[:2]):", ["Int", "Tensor"]),
    ("for {0}, {1} in list(<Table>.items())[:2]:", ["Str", "Tensor"]),
    ("{0}_left = <Int> % 4\nwhile {0}_left > 0:\n    {0}_left -= 1\n    {0} = {0}_left", ["Int"]),
]

PRELUDE = """\
from typing import Any, Dict, List, Optional, Tuple
import torch
import torch.nn.functional as F
from torch import Tensor

def or_tensor(value: Optional[Tensor], otherwise: Tensor) -> Tensor:
    if value is None:
        return otherwise
    return value

def or_number(value: Optional[int], otherwise: int) -> int:
    return value if value is not None else otherwise

@torch.jit.script
class Box:
    def __init__(self, count: int, tensor: Tensor, items: List[int]):
        self.count = count
        self.tensor = tensor
        self.items = items

    def bump(self) -> int:
        self.count += 1
        return self.count

    def __enter__(self) -> Tensor:
        self.items.append(1)
        return self.tensor

    def __exit__(self, kind: Any, value: Any, trace: Any) -> None:
        self.tensor.add_(1)
"""

WRITING_EXPRESSION = re.compile("add_|bump|setdefault")
NOT_FOR_MOBILE = re.compile("Box|fork")


class Signature(NamedTuple):
    name: str
    arguments: List[str]
    result: str


class Program(NamedTuple):
    source: str  # defines the class Model, and `calls`
    for_mobile: bool  # whether PyTorch can save it as bytecode
    methods: List[str]
    frozen: bool  # whether to freeze it before saving


def indented(text: str) -> str:
    return "\n".join("    " + line for line in text.split("\n"))


class Writer:
    """Each program uses its own few types and templates, so that they meet each other often."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.for_mobile = self.chance(0.6)
        self.types = ["Int", "Tensor", *self.some(list(TYPES))]
        self.expressions = {kind: self.some(forms) for kind, forms in EXPRESSIONS.items()}
        self.writes = self.some(WRITES)
        self.write_rate = self.attribute_rate = 0.0
        self.names_made = 0
        self.variables: Dict[str, str] = {}
        self.attributes: Dict[str, str] = {}
        self.callable: List[Signature] = []
        self.result: List[str] = []
        self.in_loop = False

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def some(self, choices: List[str]) -> List[str]:
        allowed = [
            each for each in choices if not (self.for_mobile and NOT_FOR_MOBILE.search(each))
        ]
        share = self.random.choice([0.25, 0.5, 1.0])
        return [each for each in allowed if self.chance(share)] or allowed

    def name(self, prefix: str) -> str:
        self.names_made += 1
        return f"{prefix}{self.names_made}"

    # ---- Expressions ----

    def place(self, kind: str) -> Optional[str]:
        places = [name for name, of in {**self.variables, **self.attributes}.items() if of == kind]
        return self.random.choice(places) if places else None

    def fill(self, template: str, depth: int) -> Optional[str]:
        """None if the template needs a variable of a type that has none."""
        chosen: Dict[str, Optional[str]] = {}
        for hole in re.findall(r"<@\w+>", template):
            chosen[hole] = self.place(hole.strip("<@1>"))
        if None in chosen.values():
            return None

        def replacement(match: "re.Match[str]") -> str:
            hole, kind = match.group(), match.group().strip("<@1>")
            if kind == "#":
                return str(self.random.randrange(6))
            if "@" not in hole:
                return self.expression(kind, depth)
            return str(chosen[hole] if "1" in hole else self.place(kind))

        return re.sub(r"<(#|@?[A-Z]\w+)>", replacement, template)

    def expression(self, kind: str, depth: int) -> str:
        place = self.place(kind)
        if place and self.chance(0.45 if depth > 0 else 0.85):
            return place
        calls = [each for each in self.callable if each.result == kind]
        if depth > 0 and calls and self.chance(0.25):
            return self.call(self.random.choice(calls), depth - 1)
        if depth > 0 and self.chance(0.06) and not kind.startswith("Maybe"):
            return str(self.fill(f"(<{kind}> if <Bool> else <{kind}>)", depth - 1))
        if depth > 0 and kind in self.expressions and self.chance(0.75):
            template = self.random.choice(self.expressions[kind])
            compound = self.fill(template, depth - 1)
            if compound and (self.write_rate or not WRITING_EXPRESSION.search(template)):
                return compound
        return str(self.fill(self.random.choice(LITERALS[kind]), depth - 1))

    def call(self, callee: Signature, depth: int) -> str:
        arguments = ", ".join(self.expression(kind, depth) for kind in callee.arguments)
        return f"{callee.name}({arguments})"

    # ---- Statements ----

    def define(self) -> str:
        kind, name = self.random.choice(self.types), self.name("v")
        value = self.expression(kind, 2)
        self.variables[name] = kind
        return f"{name}: {TYPES[kind]} = {value}"

    def assign(self, places: Dict[str, str]) -> Optional[str]:
        if not places:
            return None
        names = self.random.sample(list(places), min(len(places), self.random.choice([1, 1, 2])))
        return ", ".join(names) + " = " + ", ".join(self.expression(places[n], 2) for n in names)

    def unpack(self) -> str:
        names = self.name("v"), self.name("v")
        if self.chance(0.3):  # a list that changes between its making and its unpacking
            made, change = self.name("v"), self.random.choice([".reverse()", "[0] = <Ints>"])
            lines = f"{made} = [<Ints>, <Ints>]\n{made}{change}\n{names[0]}, {names[1]} = {made}"
            filled = str(self.fill(lines, 0))
            self.variables.update({names[0]: "Ints", names[1]: "Ints"})
            return filled
        value, kinds = self.random.choice(
            [
                ("<Pair>", ("Int", "Tensor")),
                ("<Bundle>", ("Ints", "Pair")),
                ("(<Tensors> * 2)[:2]", ("Tensor", "Tensor")),
                ("[<Ints>, <Ints>]", ("Ints", "Ints")),
            ]
        )
        line = f"{names[0]}, {names[1]} = {self.fill(value, 1)}"
        self.variables.update(zip(names, kinds))
        return line

    def rebind(self) -> str:
        """A write to a variable that may, or may not, have come to stand for something else."""
        kind, write = self.random.choice([("Tensor", ".add_(1)"), ("Ints", ".append(1)")])
        header = self.random.choice(["if <Bool>:", f"for {self.name('v')} in range(<Int> % 3):"])
        name, first = self.name("v"), self.random.choice(LITERALS[kind])
        inner = self.random.choice(["", f"    {name}{write}\n"])
        lines = f"{name} = {first}\n{header}\n{inner}    {name} = <{kind}>"
        filled = str(self.fill(lines if inner else f"{lines}\n{name}{write}", 0))
        self.variables[name] = kind
        return filled

    def digests(self) -> str:
        places = {**self.variables, **self.attributes}.items()
        shown = [DIGESTS[kind].format(name) for name, kind in places if kind in DIGESTS]
        return "[" + ", ".join(self.random.sample(shown, min(len(shown), 8))) + "]"

    def returned(self) -> str:
        values = [self.expression(kind, 1) for kind in self.result]
        if len(values) > 1:
            values[-1] = self.digests()
        return "return " + ", ".join(values)

    def leave(self) -> str:
        ways = ["break", "continue"] if self.in_loop and self.chance(0.7) else [self.returned()]
        if self.chance(0.05):
            ways = ['raise ValueError("refused")']
        return f"if {self.fill('<@Int> % 3 == 1', 0)}:\n    {self.random.choice(ways)}"

    def block(self, depth: int, defined: Dict[str, str], is_loop: bool = False) -> str:
        outer = dict(self.variables), self.in_loop
        self.variables.update(defined)
        self.in_loop |= is_loop
        body = self.statements(self.random.randint(1, 3), depth - 1)
        self.variables, self.in_loop = outer
        return "\n" + indented(body)

    def compound(self, depth: int) -> str:
        names = self.name("v"), self.name("v")
        if self.chance(0.5):
            branch = f"if {self.expression('Bool', 2)}:{self.block(depth, {})}"
            return branch + (f"\nelse:{self.block(depth, {})}" if self.chance(0.5) else "")
        if not self.for_mobile and self.chance(0.25):
            header = f"with {self.expression('Box', 1)} as {names[0]}:"
            return header + self.block(depth, {names[0]: "Tensor"})
        header, kinds = self.random.choice(LOOPS)
        opening = str(self.fill(header.format(*names), 1))
        return opening + self.block(depth, dict(zip(names, kinds)), is_loop=True)

    def statement(self, depth: int) -> Optional[str]:
        if self.chance(self.write_rate):
            return self.fill(self.random.choice(self.writes), 1)
        if self.chance(self.attribute_rate):
            return self.assign(self.attributes)
        if depth > 0 and self.chance(0.3):
            return self.compound(depth)
        if self.callable and self.chance(0.12):
            return self.call(self.random.choice(self.callable), 1)
        if self.chance(0.06):
            return self.rebind()
        if self.chance(0.07):
            return self.leave()
        if self.chance(0.12):
            return self.unpack()
        return self.assign(self.variables) if self.chance(0.4) else None

    def statements(self, count: int, depth: int) -> str:
        return "\n".join(self.statement(depth) or self.define() for _ in range(count))

    # ---- Modules ----

    def method(self, name: str, kinds: List[str], result: List[str]) -> Tuple[str, Signature]:
        arguments = ["Int", *self.random.choices(kinds, k=self.random.randint(0, 3))]
        self.variables = {self.name("p"): kind for kind in arguments}
        self.result = result
        # What a method that only reads has folded must go stale when another one writes.
        self.write_rate = self.random.choice([0.0, 0.0, 0.1, 0.3, 0.6])
        self.attribute_rate = self.random.choice([0.0, 0.0, 0.05, 0.25])
        declared = "".join(f", {each}: {TYPES[kind]}" for each, kind in self.variables.items())
        annotation = ", ".join(TYPES[kind] for kind in result)
        annotation = annotation if len(result) == 1 else f"Tuple[{annotation}]"
        body = self.statements(self.random.randint(1, 7), 2) + "\n" + self.returned()
        text = f"@torch.jit.export\ndef {name}(self{declared}) -> {annotation}:\n{indented(body)}"
        return text, Signature(name, arguments, result[0])

    def constructor(self, parts: List[str]) -> List[str]:
        """Attributes are made of each other, so they start out sharing their tensors."""
        self.variables, self.attributes, self.callable = {}, {}, []
        annotations, lines = [], ["super().__init__()", *parts]
        for kind in self.random.choices(self.types, k=self.random.randint(1, 5)):
            name = self.name("a")
            value = self.expression(kind, 0)
            if kind == "Tensor" and self.place(kind) and self.chance(0.4):
                value = f"{self.place(kind)}.t()"
            annotations.append(f"{name}: {TYPES[kind]}")
            lines.append(f"self.{name} = {value}")
            self.attributes[f"self.{name}"] = kind
        return [*annotations, "def __init__(self):\n" + indented("\n".join(lines))]

    def helpers(self) -> List[str]:
        texts = []
        for _ in range(self.random.randint(0, 2)):
            text, made = self.method(
                self.name("help"), self.types, self.random.sample(self.types, 1)
            )
            texts.append(text)
            self.callable.append(made._replace(name=f"self.{made.name}"))
        return texts

    def adopt_parts(self, attributes: Dict[str, str], methods: List[Signature]) -> None:
        for part in self.random.sample(["self.left", "self.right"], self.random.randint(0, 2)):
            self.attributes.update({n.replace("self", part): k for n, k in attributes.items()})
            self.callable += [m._replace(name=m.name.replace("self", part)) for m in methods]

    def calls(self, methods: List[Signature]) -> str:
        """Two tensors are given again and again, so that a model may keep and change them."""
        self.variables, self.attributes, self.callable = {}, {}, []
        shared = self.fill("first, second = <Tensor>, <Tensor>", 0)
        self.variables = {"first": "Tensor", "second": "Tensor"}
        made = []
        for method in self.random.choices(methods, k=self.random.randint(5, 12)):
            arguments = "".join(self.expression(kind, 0) + ", " for kind in method.arguments)
            made.append(f'{{"method": "{method.name}", "args": ({arguments}), "kwargs": {{}}}},')
        return f"{shared}\ncalls = [\n" + indented("\n".join(made)) + "\n]"

    def program(self) -> Program:
        part = self.constructor([]) + self.helpers()
        inner = self.attributes, self.callable
        model = self.constructor(["self.left, self.right = Part(), Part()"])
        self.adopt_parts(*inner)
        model += self.helpers()
        plain = [kind for kind in self.types if kind != "Box"]
        methods = []
        for name in ["forward", "second", "third"][: self.random.choice([1, 2, 3, 3])]:
            result = [*self.random.choices(plain, k=self.random.randint(1, 3)), "Ints"]
            text, made = self.method(name, plain, result)
            model.append(text)
            methods.append(made)
        pieces = [PRELUDE]
        for name, members in ("Part", part), ("Model", model):
            pieces.append(f"class {name}(torch.nn.Module):\n" + indented("\n\n".join(members)))
        pieces.append(self.calls(methods))
        frozen = self.for_mobile and self.chance(0.15)  # freezing loses writes to objects
        names = [method.name for method in methods]
        return Program("\n\n".join(pieces) + "\n", self.for_mobile, names, frozen)


def generate(seed: int) -> Program:
    return Writer(seed).program()
