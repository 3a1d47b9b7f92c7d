"""Checkpoints, and the tools for model files."""

import copy
import io
import os
import shutil
import warnings

import numpy as np
import pytest
import wick
from numpy.testing import assert_array_equal


def assert_values(values):
    assert_array_equal(values["column"], [1, 5, 9])
    assert_array_equal(values["conjugate"], [1 - 2j, 3 + 4j])
    assert_array_equal(values["labelled"], [7, 8])
    assert_array_equal(values["half"].numpy(), [0.5, 2])
    assert values["text"][:3] == ["", "né\0e", b"\x00\xff"]
    assert values["options"].name == "argparse.Namespace"
    assert values["options"].state["rate"] == 0.5


@pytest.mark.parametrize("mmap", [False, True])
def test_a_checkpoint_is_read_without_running_it(files, tmp_path, mmap):
    path = shutil.copy(files / "checkpoints/values.pt", tmp_path)
    values = wick.load_checkpoint(path, mmap=mmap)
    assert_values(values)
    assert values["numbers"] == (None, True, 255, 65535, -1, 2**31, -(2**63), 2**70, 0.25, 1 - 2j)
    assert values["torch"][:2] == ["cuda:1", (2, 3)]
    base, column = values["base"], values["column"]
    del values
    base[1, 1] = -1
    assert_array_equal(column, [1, -1, 9])
    assert_values(wick.load_checkpoint(path))


def test_a_checkpoint_is_written_back_with_its_records(files, tmp_path):
    path = shutil.copy(files / "checkpoints/values.pt", tmp_path)
    values = wick.load_checkpoint(path, mmap=True)
    assert_values(copy.deepcopy(values))
    values["numbers"] = 1
    wick.save_checkpoint(values, path)
    assert_values(wick.load_checkpoint(path))


def test_quantized_tensors_widen(files):
    tensors = wick.load_checkpoint(files / "checkpoints/special-tensors.pt")
    for name in "per_tensor", "per_channel":
        assert_array_equal(tensors[name].numpy(), [[0, 1], [2, 0]])


@pytest.mark.parametrize("format", ["torch", "safetensors", "npz"])
def test_arrays_are_saved_in_each_format(tmp_path, format):
    arrays, file = {"a": np.arange(6).reshape(2, 3).T, "b": np.ones(2, ">f4")}, io.BytesIO()
    wick.save_checkpoint(arrays, file, format=format)
    wick.save_checkpoint(arrays, tmp_path / f"arrays.{format}")
    for source in file.getvalue(), tmp_path / f"arrays.{format}":
        np.testing.assert_equal(wick.load_checkpoint(source), arrays)


def test_a_failed_save_leaves_nothing(tmp_path):
    class Full:
        def write(self, _):
            raise OSError("full")

    mixed, path = {"a": np.ones(2), "note": "text"}, tmp_path / "a.safetensors"
    with pytest.raises(OSError, match="full"):
        wick.save_checkpoint(mixed, Full())
    with pytest.raises(wick.Error, match="note"):
        wick.save_checkpoint(mixed, path)
    with warnings.catch_warnings(), pytest.raises(wick.WickWarning):
        warnings.simplefilter("error")
        wick.save_checkpoint(mixed, path, strict=False)
    assert not os.listdir(tmp_path)
    with pytest.warns(wick.WickWarning, match="note") as caught:
        wick.save_checkpoint(mixed, path, strict=False)
    assert (caught[0].filename, list(wick.load_checkpoint(path))) == (__file__, ["a"])


@pytest.mark.filterwarnings("ignore::wick.WickWarning")
def test_backport_convert_and_check(files, tmp_path):
    recent, old = files / "cases/mobile-recent.model", tmp_path / "old.ptl"
    assert wick.check(recent) == []
    assert "version" in [reason["kind"] for reason in wick.check(recent, for_pytorch="1.8")]
    with pytest.raises(wick.Error, match="approximate"):
        wick.backport(recent, old, for_pytorch="1.10")
    with pytest.raises(wick.ArgumentError, match="either"):
        wick.backport(recent, old)
    with pytest.raises(wick.FileError):
        wick.check(old)
    wick.convert(files / "data/streamer.pt", old)
    wick.backport(old, old, 6)
    assert wick.describe(wick.load(old))["versions"]["bytecode"] == 6


def test_trace(files, tmp_path):
    calls = [{"method": "level", "args": (np.ones((1, 2)), 1)}]
    report = wick.trace(files / "data/tools.pt", calls=calls, output=tmp_path / "ops.yaml")
    assert report["inputs"] == 1 and "aten::abs" in report["traced_operators"]
    assert (tmp_path / "ops.yaml").read_text() == report["yaml"]
