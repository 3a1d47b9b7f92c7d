"""Each limit has a flag on every command, and its refusal names that and the option."""

import zipfile

import pytest

SCRIPT, BYTECODE = "cases/layers-fused.model", "cases/mobile-v8.model"
EXPORT, VALUES = "cases/export-lstm.model", "checkpoints/values.pt"
TIGHT = {"memory": "1K", "nesting": 1, "nodes": 1, "inflated": 1, "milliseconds": 0, "rank": 1}


def assert_names(done, limit):
    assert f"WICK_MAX_{limit.upper()} (--max-{limit})" in done.stdout + done.stderr


@pytest.mark.parametrize("limit", TIGHT)
@pytest.mark.parametrize("command", ["run", "bench", "inspect", "check", "trace", "convert"])
def test_a_model_is_refused(wick, tmp_path, command, limit):
    output = [tmp_path / "out.ptl"] if command == "convert" else []
    for model in SCRIPT, EXPORT:
        assert_names(wick(command, model, *output, f"--max-{limit}", TIGHT[limit], status=1), limit)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("limit", ["memory", "nesting", "milliseconds", "rank"])
def test_backporting_and_checkpoints_are_refused(wick, tmp_path, limit):
    output = tmp_path / "out"
    for words in ["backport", BYTECODE, output, "--to", 5], ["convert", VALUES, output]:
        assert_names(wick(*words, f"--max-{limit}", TIGHT[limit], status=1), limit)
    assert not output.exists()


def test_an_endless_stream_is_refused(wick):
    assert_names(wick("inspect", "/dev/zero", "--max-inflated", "1M", status=1), "inflated")


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        ("a : Any = 1\n    for i in range(60):\n      a = (a, a)", "nodes"),
        ("a = annotate(List[Any], [])\n    _0 = torch.append(a, a)", "nesting"),
        ("a = torch.expand(torch.ones([1]), [100000000])", "steps"),
    ],
)
def test_a_result_that_stands_for_too_much_is_not_printed(wick, tmp_path, body, limit):
    path = tmp_path / "model.pt"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("m/data.pkl", b"\x80\x02c__torch__\nM\n)\x81}b.")
        archive.writestr("m/constants.pkl", b"\x80\x02).")
        archive.writestr("m/version", "3\n")
        source = f"class M(Module):\n  def forward(self) -> Any:\n    {body}\n    return a\n"
        archive.writestr("m/code/__torch__.py", source)
    done = wick("run", path, "--max-steps", "1K", status=1)
    assert_names(done, limit)
    assert not done.stdout
