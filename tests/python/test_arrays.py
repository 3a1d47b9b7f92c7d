"""Arrays cross without a copy, and live as long as anything uses them."""

import array
import gc
import pickle
import sys
import weakref

import numpy as np
import pytest
import wick
from numpy.testing import assert_array_equal

ONES = np.ones(4, np.float32)


def grid():
    return np.arange(24, dtype=np.float32).reshape(4, 6)


@pytest.mark.parametrize("dtype", list("?bBhHiIlLqQefdFD"))
def test_every_dtype_is_shared(tools, dtype):
    given = np.arange(3).astype(dtype)
    echoed = tools.echo(given)
    assert echoed.dtype == given.dtype and np.shares_memory(echoed, given)


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a,
        lambda a: a.T,
        lambda a: a[1:, ::2],
        lambda a: a[2, 3, ...],
        lambda a: a.view(np.recarray),
        lambda a: a.data,
    ],
)
def test_a_model_writes_to_its_argument(keeper, view):
    given, expected = grid(), grid()
    result = keeper.increment(view(given))
    np.asarray(view(expected))[...] += 1
    assert_array_equal(given, expected)
    assert_array_equal(result, view(expected))
    assert np.shares_memory(result, given)


def test_other_buffers_and_dlpack_are_shared(keeper):
    class Foreign:
        def __dlpack__(self):
            return numbers.__dlpack__()

    plain, numbers = array.array("f", [1, 2]), np.zeros(2)
    keeper.increment(plain)
    keeper.increment(Foreign())
    assert (list(plain), list(numbers)) == ([2, 3], [1, 1])
    assert np.shares_memory(np.from_dlpack(result := keeper(ONES)), result)


def misaligned():
    shifted = np.zeros(97, np.uint8)[1:].view(np.float32).reshape(4, 6)
    shifted[...] = grid()
    return shifted


@pytest.mark.parametrize("make", [lambda: grid()[::-1], lambda: grid().astype(">f4"), misaligned])
def test_what_needs_a_copy_still_sees_the_writes(keeper, make):
    given = make()
    assert_array_equal(keeper.increment(given), make() + 1)
    assert_array_equal(given, make() + 1)


def test_a_read_only_array_is_never_written(keeper, tools):
    content = ONES.tobytes()
    for given in np.frombuffer(content, np.float32), np.broadcast_to(ONES[:1], 1):
        assert_array_equal(keeper.increment(given), given + 1)
        tools.echo(given)[0] = 5
    assert content == np.ones(4, np.float32).tobytes() == ONES.tobytes()


def test_empty_arrays(tools):
    assert tools.echo(np.zeros((0, 3), np.int16)).shape == (0, 3)


def test_an_argument_lives_while_the_model_keeps_a_view(streamer):
    given = grid().copy()
    alive = weakref.ref(given)
    streamer.keep(given)
    given[0, -1] = -1
    del given
    assert_array_equal(streamer.tail[0], [2, 3, 4, -1])
    assert alive() is not None
    wick.reset(streamer)
    assert alive() is None


def test_a_result_shows_what_the_model_writes_later_and_the_reverse(keeper):
    first = keeper(ONES)
    keeper(ONES)
    assert_array_equal(first, 2 * ONES)
    first[:] = 10
    assert_array_equal(keeper(first), 20 * ONES)


def test_a_fresh_result_is_not_reused(tools):
    results = [tools(np.full((1, 3), i, np.float32)) for i in range(20)]
    assert [result[0, 0] for result in results] == [6 * i + 2 for i in range(20)]


def test_a_weight_is_changed_in_place(tools):
    x, steps = np.array([[1, 0, 0]], np.float32), np.ones((2, 1, 3), np.float32)
    before, weight = (tools(x), tools.recur(steps)), tools.weight
    for value in 1, 2:
        weight[0, 0] = value
        assert tools(x)[0, 0] == 2 + 2 * value
    tools.lstm.weight_hh_l0[...] = 0
    assert not np.array_equal(tools.recur(steps), before[1])
    wick.reset(tools)
    assert weight[0, 0] == 0
    assert_array_equal(tools.recur(steps), before[1])


def test_a_result_survives_the_growth_of_its_tensor(keeper):
    small = keeper.grow(2)
    others = [keeper.grow(1000), keeper.cast(np.zeros(2), np.float32)]
    assert_array_equal(small, [2, 2])
    assert_array_equal(others[0], np.full(1000, 1000))


def test_results_outlive_their_model_which_dies_at_once(files):
    model = wick.load(files / "data/streamer.pt", threads=2)
    given = grid().copy()
    alive, weight, expected = weakref.ref(given), model.head.weight, model.head.weight.copy()
    model.keep(given)
    gc.disable()
    try:
        del model, given
        assert alive() is None
    finally:
        gc.enable()
    assert_array_equal(weight, expected)


@pytest.mark.parametrize("method", ["increment", "forward"])
def test_feeding_results_back_keeps_nothing(keeper, method):
    state = np.zeros(4, np.float32)
    for turn in range(20000):
        if turn == 100:
            blocks = sys.getallocatedblocks()
        state = getattr(keeper, method)(state[:])
    assert sys.getallocatedblocks() - blocks < 100


def test_failures_and_containers_leak_nothing(tools):
    given, text = grid(), "".join(["some ", "text"])
    counts = sys.getrefcount(given), sys.getrefcount(text)
    for _ in range(10):
        tools.echo(value={text: [given, (given[::-1],)]})
        with pytest.raises(wick.Error):
            tools.echo([given, text, {1}])
        with pytest.raises(wick.Error):
            tools(given, x=text)
    gc.collect()
    assert (sys.getrefcount(given), sys.getrefcount(text)) == counts


def test_a_dtype_that_numpy_lacks(keeper):
    half = keeper.cast(np.array([0.5, -3], np.float32), 15)
    assert (half.dtype, half.shape, list(half.stored)) == ("bfloat16", (2,), [0x3F00, 0xC040])
    wick.clone(keeper).increment(half)
    assert_array_equal(np.asarray(pickle.loads(pickle.dumps(half))), [1.5, -2])
    with pytest.raises(wick.ArgumentError, match="can't hold"):
        wick.Tensor(ONES, "bfloat16")


def test_a_quantized_tensor(keeper):
    quantized = keeper.quantize(np.array([1, -1], np.float32))
    assert (quantized.dtype, quantized.quantizer) == ("quint8", (0.5, 3))
    assert (list(quantized.stored), list(quantized.numpy())) == ([5, 1], [1, -1])
