"""A pickle carries a model's file and state, and every later release opens it."""

import pickle
import pickletools
import shutil
from pathlib import Path

import numpy as np
import pytest
import wick
from numpy.testing import assert_allclose, assert_array_equal

TESTS = Path(__file__).resolve().parents[1]
ONES = np.ones(4, np.float32)
CHUNK = np.linspace(-1, 1, 16, dtype=np.float32)[None]


def travel(value):
    return pickle.loads(pickle.dumps(value))


def test_a_stream_goes_on_without_its_file(tmp_path):
    path = shutil.copy(TESTS / "data/streamer.pt", tmp_path)
    model = wick.load(path, max_steps=10**4)
    model.gain = 3.0
    first = model(CHUNK)
    model.double_head()
    Path(path).unlink()
    copy = travel(model)
    assert (copy.calls, copy.history, copy(CHUNK)) == (1, [1], model(CHUNK))
    wick.reset(copy)
    assert copy(CHUNK) == first
    with pytest.raises(wick.LimitError):
        copy(np.zeros((10**6, 16), np.float32))


def test_loaded_weights_travel_and_unchanged_ones_go_once(streamer):
    size = (TESTS / "data/streamer.pt").stat().st_size
    streamer(CHUNK)
    assert len(pickle.dumps(streamer)) < size + 4000
    streamer.load_state_dict({key: 2 * value for key, value in streamer.state_dict().items()})
    copy = travel(streamer)
    for model in copy, streamer:
        wick.reset(model)
    assert copy(CHUNK) == streamer(CHUNK)


def test_parts_that_travel_together_still_share_their_model(keeper):
    model, forward, layer = travel((keeper, keeper.forward, keeper.layers[0]))
    forward(ONES)
    layer.bias = np.zeros(3, np.float32)
    assert (model.total[0], model.layers[0].bias[0], keeper.total[0]) == (1, 0, 0)


def test_named_tuples_and_errors_travel(tools):
    assert travel(tools.shift((1, ONES))).start == 2
    assert type(travel(wick.ShapeError("sizes"))) is wick.ShapeError


def remembering(keeper, hidden):
    """What data/first-release.pickle holds."""
    keeper.layers[2].bias = np.array([5], np.float32)
    keeper(np.arange(4, dtype=np.float32))
    keeper.remember("a")
    keeper.grow(3)
    hidden(np.array([1, 2], np.float32))
    return keeper, hidden, keeper.recall("a")[1]


@pytest.mark.parametrize("source", ["this release", "first-release.pickle"])
def test_state_of_every_kind_comes_back_with_its_aliases(keeper, source):
    data = TESTS / "python" / "data"
    if source == "this release":
        model, hidden, mark = travel(remembering(keeper, wick.load(data / "hidden.pt")))
    else:
        model, hidden, mark = pickle.loads((data / source).read_bytes())
    assert (mark.number, list(mark.values)) == (0, [0, 1, 2, 3])
    model(ONES)
    window, mark, *rest = model.recall("a")
    assert (list(window), list(mark.values), rest) == ([2, 3], [1, 2, 3, 4], [12, 1, True])
    assert list(model.log) == [3, 3, 3]
    assert_array_equal(hidden(np.zeros(2, np.float32)), [103, 205])
    wick.reset(model)
    assert (model.marks, list(model.total), model.layers[2].bias) == ([], [0] * 4, 5)


def test_a_pickle_names_only_what_is_kept_for_good(keeper):
    opcodes = pickletools.genops(pickle.dumps(keeper.layers, protocol=3))
    names = {argument for opcode, argument, _ in opcodes if opcode.name == "GLOBAL"}
    assert names == {"wick._stored model", "wick._stored part"}


def test_later_and_damaged_pickles_are_refused(keeper):
    restore, (version, content, options) = keeper._wick_loaded.__reduce__()
    with pytest.raises(wick.UnsupportedError, match="later release"):
        restore(version + 1, "other content")
    assert content.count(b"wick_serializedq\x00K\x01") == 1
    with pytest.raises(wick.UnsupportedError, match="version 2"):
        restore(version, content.replace(b"serializedq\x00K\x01", b"serializedq\x00K\x02"), options)
    with pytest.raises(wick.FormatError):
        restore(version, content[:-100], options)


def assert_close(got, expected, recorded):
    if isinstance(expected, (np.ndarray, wick.Tensor)):
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        got, expected = np.asarray(got), np.asarray(expected)
    if isinstance(expected, dict):
        assert_close(list(got.items()), list(expected.items()), recorded)
    elif isinstance(expected, (list, tuple)):
        assert len(got) == len(expected)
        for pair in zip(got, expected):
            assert_close(*pair, recorded)
    elif np.asarray(expected).dtype.kind in "fc":
        assert_allclose(got, expected, recorded["rtol"], recorded["atol"])
    else:
        assert_array_equal(got, expected)


@pytest.mark.filterwarnings("ignore::wick.WickWarning")
@pytest.mark.parametrize("calls", sorted(TESTS.glob("cases/*.calls")), ids=lambda path: path.stem)
def test_every_case_gives_pytorchs_answers_when_pickled_between_calls(calls):
    recorded, model = wick.load_checkpoint(calls), wick.load(calls.with_suffix(".model"))
    for number, call in enumerate(recorded["calls"]):
        model = travel(model) if number < 6 else model
        try:
            result = getattr(model, call["method"])(*call["args"], **call["kwargs"])
        except wick.Error:
            if not call["fails_with"]:
                raise
        else:
            assert not call["fails_with"]
            assert_close(result, call["result"], recorded)
