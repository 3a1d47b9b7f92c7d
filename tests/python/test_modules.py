"""Loading, calling, attributes and errors."""

import collections
import copy
import io
import shutil
import types

import numpy as np
import pytest
import wick
from numpy.testing import assert_array_equal

X = np.array([[1, 0, 0]], np.float32)
CHUNK = np.linspace(-1, 1, 16, dtype=np.float32)[None]


@pytest.mark.parametrize(
    "form", [str, lambda p: p, lambda p: p.read_bytes(), lambda p: io.BytesIO(p.read_bytes())]
)
def test_a_model_loads_from_a_path_bytes_or_a_file(files, form):
    assert_array_equal(wick.load(form(files / "data/tools.pt"))(X), [[2, 8]])


def test_the_file_may_be_overwritten_unless_it_is_mapped(files, tmp_path):
    path = shutil.copy(files / "data/tools.pt", tmp_path)
    assert_array_equal(wick.load(path, mmap=True)(X), [[2, 8]])
    model = wick.load(path)
    open(path, "wb").close()
    assert_array_equal(model(X), [[2, 8]])


def test_extra_files_are_read_as_pytorch_reads_them(files):
    extra = {"labels.txt": "", "absent": "kept"}
    wick.load(files / "data/tools.pt", "cpu", extra)
    assert extra == {"labels.txt": b"cat\ndog\n", "absent": "kept"}


def test_what_cannot_be_loaded_says_why(files, tmp_path):
    (tmp_path / "empty.pt").touch()
    with pytest.raises(wick.FormatError, match="empty.pt: .*empty"):
        wick.load(tmp_path / "empty.pt")
    with pytest.raises(FileNotFoundError):
        wick.load(tmp_path / "absent.pt")
    with pytest.raises(wick.ArgumentError, match="binary file"):
        wick.load(io.StringIO("text"))
    with pytest.raises(wick.UnsupportedError, match="CPU"):
        wick.load(files / "data/tools.pt", map_location="cuda")
    with pytest.raises(wick.ArgumentError, match="no option 'thread'.*threads"):
        wick.load(files / "data/tools.pt", thread=2)
    with pytest.raises(wick.RangeError, match="WICK_THREADS"):
        wick.load(files / "data/tools.pt", threads=0)


def test_options_have_the_numbers_of_the_header(files):
    header = (files.parent / "include/wick.h").read_text()
    options = header.split("enum wick_option {")[1].split("}")[0]
    assert options.count(" = ") == len(wick.Options.__annotations__)
    for number, name in enumerate(wick.Options.__annotations__):
        assert f"WICK_{name.upper()} = {number}" in options


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -(2**63),
        0.25,
        1 - 2j,
        "né\0e",
        "\udcff",
        b"\xff",
        [],
        (),
        {},
        [1, ("a", {2: 3})],
    ],
)
def test_values_come_back_as_they_went(tools, value):
    echoed = tools.echo(value)
    assert echoed == value and type(echoed) is type(value)


def test_other_forms_of_those_values_convert(tools):
    given = [np.float32(0.5), np.int8(3), np.bool_(True), range(2), types.MappingProxyType({1: 2})]
    assert repr(tools.echo(given)) == "[0.5, 3, True, [0, 1], {1: 2}]"


def test_keywords_and_defaults(tools):
    numbers = [0.5]
    assert tools.mix(numbers, {"a": 1}) == ([0.5, 2.0], {"a": 1, "count": 2}, "none")
    assert tools.mix(count=7, table={}, numbers=(1,), label="x") == ([1, 7], {"count": 7}, "x")
    assert numbers == [0.5]
    assert tools.mix.signature.startswith("mix(numbers: List[float], ")


def test_named_tuples_keep_their_names(tools):
    span = tools.shift(collections.namedtuple("Mine", "start values")(1, X))
    assert (type(span).__name__, span._fields, span.start) == ("Span", ("start", "values"), 2)
    assert type(tools.shift(span)) is type(span)


def test_dtypes_and_devices(keeper):
    assert keeper.cast(X, np.float16).dtype == keeper.cast(X, np.dtype("f2")).dtype == np.float16
    assert keeper.where(X, "cuda:1") == ("cpu", "cuda:1")


def test_an_object_goes_back_to_its_own_model_alone(keeper):
    counter = keeper.count(None)
    keeper.count(counter)
    assert (counter.count, dir(counter), hasattr(counter, "other")) == (1, ["count"], False)
    with pytest.raises(wick.ArgumentError, match="came from"):
        wick.clone(keeper).count(counter)


def test_an_attribute_that_is_an_object_can_be_an_argument(tools):
    assert tools.echo(tools.lstm).weight_hh_l0.shape == (20, 5)
    with pytest.raises(wick.ArgumentError, match="no value for a Module"):
        tools.echo(tools)


def endless_list():
    endless = []
    endless.append(endless)
    return endless


@pytest.mark.parametrize(
    ("call", "error", "builtin", "words"),
    [
        (lambda m: m(), wick.ArgumentError, TypeError, "'x' is missing"),
        (lambda m: m(X, y=1), wick.ArgumentError, TypeError, "unknown keyword argument 'y'"),
        (lambda m: m(*range(40)), wick.ArgumentError, TypeError, "expected Tensor"),
        (lambda m: m({1}), wick.ArgumentError, TypeError, "no value for a set"),
        (lambda m: m(np.array(["a"])), wick.ArgumentError, TypeError, "<U1"),
        (lambda m: m(X.astype(float)), wick.ArgumentError, TypeError, "float64"),
        (lambda m: m(X[:, :2]), wick.ShapeError, ValueError, r"\[1, 2\]"),
        (lambda m: m.spin(2**63), wick.RangeError, ValueError, "64 bits"),
        (lambda m: m.allocate(2**58), wick.OutOfMemoryError, MemoryError, "out of memory"),
        (lambda m: m.complain("\x1b[2Jé"), wick.ModelError, RuntimeError, r"\\x1b\[2Jé"),
        (lambda m: m.echo(endless_list()), RecursionError, RuntimeError, "converting"),
        (lambda m: m.absent, AttributeError, AttributeError, "no attribute 'absent'.*weight"),
    ],
)
def test_errors_are_exceptions_and_leave_the_model_usable(tools, call, error, builtin, words):
    with pytest.raises(error, match=words) as caught:
        call(tools)
    assert isinstance(caught.value, builtin)
    assert_array_equal(tools(X), [[2, 8]])


def test_limits_and_missing_operators(files, tools):
    wick.set_options(tools, max_steps=100)
    with pytest.raises(wick.LimitError, match="WICK_MAX_STEPS"):
        tools.spin(10**6)
    with pytest.raises(wick.UnsupportedError, match="acme::warp"):
        wick.load(files / "data/custom.pt")(X)


def test_attributes_are_read_and_assigned(tools, capsys):
    assert (tools.offsets, tools.lstm.weight_hh_l0.shape) == ([1, 2], (20, 5))
    assert {"offsets", "lstm", "mix", "eval"} <= set(dir(tools))
    tools.offsets, tools.verbose = [1, 2, 3], True
    assert_array_equal(tools(X), [[3, 9]])
    assert capsys.readouterr().out == "shape [1, 3]\n"
    with pytest.raises(wick.ArgumentError, match="verbose"):
        tools.verbose = "yes"
    with pytest.raises(AttributeError, match="verbos"):
        tools.verbos = True


def test_submodules_are_called_and_listed(keeper):
    x = np.ones((1, 2), np.float32)
    first, dropout, last = keeper.layers
    assert_array_equal(last(first.forward(input=x)), keeper.predict(x))
    assert keeper.layers["2"] is keeper.layers[-1] is last and len(keeper.layers) == 3
    names = [name for name, _ in keeper.named_modules()]
    assert names == ["", "layers", "layers.0", "layers.1", "layers.2"]
    assert keeper.train() is keeper and dropout.training
    assert keeper.eval() is keeper and not dropout.training
    assert (keeper.mode.name, keeper.reset()) == ("FAST", "the model's own")


def test_a_state_dict_is_a_copy_that_loads_back(tools):
    weights = tools.state_dict()
    assert list(tools.lstm.state_dict())[0] == "weight_ih_l0"
    weights["weight"] *= 2
    assert_array_equal(tools(X), [[2, 8]])
    assert tools.load_state_dict(weights) == ([], [], [])
    assert_array_equal(tools(X), [[2, 14]])
    with pytest.raises(wick.NotFoundError, match='unexpected: "other"'):
        tools.load_state_dict({**weights, "other": X})
    assert tools.load_state_dict({**weights, "other": X}, strict=False).unexpected_keys == ["other"]


def test_state_is_saved_restored_reset_and_cloned(streamer):
    wick.prepare(streamer, CHUNK, scale=1.0)
    first = streamer(CHUNK)
    state, clones = wick.save_state(streamer), [wick.clone(streamer), copy.deepcopy(streamer)]
    second = streamer(CHUNK)
    assert first != second
    wick.restore_state(streamer, state)
    assert [model(CHUNK) for model in [streamer, *clones]] == [second] * 3
    wick.reset(streamer)
    assert (streamer.calls, streamer(CHUNK), clones[0].calls) == (0, first, 2)


def test_a_model_describes_itself(tools):
    assert wick.describe(tools)["format"] == "torchscript"
    assert wick.bundled_inputs(tools) == []
