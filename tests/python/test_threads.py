"""The GIL, signals, and models that threads share."""

import os
import signal
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import wick

FOREVER = 2**62
CHUNK = np.linspace(-1, 1, 16, dtype=np.float32)[None]


@contextmanager
def spinning(model):
    """Another thread is inside a call for all of the block, or for most of it."""
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(model.spin, FOREVER)
        time.sleep(0.1)
        try:
            yield
        finally:
            while not call.done():
                wick.cancel(model)
                time.sleep(0.01)
    assert isinstance(call.exception(), wick.CancelledError)


@contextmanager
def signalled(handler):
    """Another thread can only send the signal if a call has released the GIL."""
    previous = signal.signal(signal.SIGINT, handler)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        yield
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)


def test_ctrl_c_ends_a_call(tools):
    with signalled(signal.default_int_handler), pytest.raises(KeyboardInterrupt):
        tools.spin(FOREVER)
    assert tools.spin(4) == 6


def test_ctrl_c_ends_the_wait_for_another_thread(tools):
    with spinning(tools), signalled(signal.default_int_handler), pytest.raises(KeyboardInterrupt):
        while True:
            tools.spin(1)


def test_a_handler_that_does_not_raise_lets_the_call_go_on(tools):
    handled = []
    wick.set_options(tools, max_milliseconds=1000)
    with signalled(lambda *_: handled.append(True)), pytest.raises(wick.LimitError):
        tools.spin(FOREVER)
    assert handled


def test_a_handler_that_uses_the_running_model_is_refused(tools):
    with signalled(lambda *_: tools.spin(1)), pytest.raises(wick.Error, match="its own calls"):
        tools.spin(FOREVER)


def test_results_die_and_clones_run_during_a_call(tools):
    results, clone = [tools.draw() for _ in range(100)], wick.clone(tools)
    with spinning(tools):
        results.clear()
        assert clone.spin(4) == 6
    assert tools.draw().shape == (3,)


def test_threads_take_turns_on_one_model(keeper):
    def work(_):
        for _ in range(500):
            mailbox[0] = keeper.cast(keeper(np.ones(4, np.float32)), np.float64)  # frees another's

    mailbox = [None]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert list(keeper.total) == [2000] * 4


def test_clones_keep_their_streams_apart(streamer):
    def stream(gain):
        model = wick.clone(streamer)
        return [model(gain * CHUNK).item() for _ in range(100)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(stream, range(8))) == list(map(stream, range(8)))


def test_a_model_works_and_dies_in_a_forked_child(files):
    model = wick.load(files / "data/tools.pt", threads=2)
    square = np.ones((300, 300), np.float32)
    model.project(square, square)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if not child:
        status = 1
        try:
            signal.alarm(60)
            right = (model.project(square, square) == 300).all()
            del model
            status = int(not right)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
