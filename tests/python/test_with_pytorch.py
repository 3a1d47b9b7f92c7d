"""Torch's tensors through DLPack, and sharing as torch.jit.load's modules have it."""

import numpy as np
import pytest
import wick

torch = pytest.importorskip("torch")

LACKING = ["bfloat16", "float8_e5m2", "float8_e4m3fn", "float8_e5m2fnuz", "float8_e4m3fnuz"]


@pytest.mark.parametrize("name", ["bool", "uint8", "int64", "float16", "complex64", *LACKING])
def test_tensors_go_in_and_out_without_a_copy(tools, name):
    given = torch.arange(6).view(2, 3).to(getattr(torch, name)).t()[1:]
    result = tools.echo(given)
    back = torch.from_dlpack(result)
    assert str(result.dtype) == name
    assert (back.data_ptr(), back.dtype, back.stride()) == (given.data_ptr(), given.dtype, (1, 3))
    if name in LACKING:
        np.testing.assert_array_equal(result.numpy(), given.float())


def test_what_dlpack_refuses_is_resolved_or_explained(tools, keeper):
    assert tools.echo(torch.nn.Parameter(torch.ones(1))) == 1
    assert tools.echo(torch.tensor([1j]).conj()) == -1j
    assert keeper.cast(torch.ones(1), torch.int16).dtype == np.int16
    assert keeper.where(torch.ones(1), torch.device("cpu")) == ("cpu", "cpu")
    for tensor in torch.ones(1, device="meta"), torch.ones(1).to_sparse():
        with pytest.raises(wick.ArgumentError):
            tools.echo(tensor)


def test_memory_is_shared_where_pytorch_shares_it(files):
    def story(load):
        keeper, streamer = load(files / "python/data/keeper.pt"), load(files / "data/streamer.pt")
        ones, wide = torch.ones(4), torch.zeros(1, 6)
        buffer, first = keeper.total, keeper(ones)
        keeper.remember("a")
        window, mark = keeper.recall("a")[:2]
        keeper(keeper.increment(ones))
        window[0] = 50
        streamer.keep(wide)
        wide += 3
        seen = [buffer, first, window, mark.values, ones, keeper(ones), streamer.tail]
        return [each.tolist() for each in seen], type(mark).__name__, mark._fields

    assert story(wick.load) == story(torch.jit.load)


def test_pytorch_reads_a_saved_checkpoint(tmp_path):
    weights = {"a": torch.arange(4.0).bfloat16(), "b": torch.ones(2, 3).t()}
    wick.save_checkpoint(weights, tmp_path / "weights.pt")
    torch.testing.assert_close(torch.load(tmp_path / "weights.pt", weights_only=True), weights)
