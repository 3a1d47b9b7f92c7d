"""wick backport, wick check, and wick convert to .ptl."""

import json
import resource
import shutil
import zipfile

import pytest
from conftest import TESTS

V8, V9 = "cases/mobile-v8.model", "cases/mobile-v9.model"
RECENT, UNSAVEABLE = "cases/mobile-recent.model", "cases/mobile-unsaveable.model"
CUSTOM, DEBUG = "mobile/files/custom.ptl", "mobile/files/debug.ptl"


def entries(path):
    with zipfile.ZipFile(TESTS / path) as archive:
        assert archive.testzip() is None
        return {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}


def version_of(path):
    pickle = entries(path)["bytecode.pkl"]
    return pickle[pickle.index(b"K") + 1]


def reasons(wick, *words):
    report = json.loads(wick("check", *words, "--json", status=1).stdout)
    assert report["runs"] is False
    return [(reason["kind"], reason["message"]) for reason in report["reasons"]]


@pytest.mark.parametrize("source", [V8, V9])
def test_source_and_extra_files_survive(wick, tmp_path, source):
    wick("backport", source, tmp_path / "old.ptl", "--to", 4)
    written, original = entries(tmp_path / "old.ptl"), entries(V8)
    kept = [name for name in original if name.startswith(("code/", "extra/"))]
    assert "extra/labels.txt" in kept and len(kept) > 1
    assert all(written[name] == original[name] for name in kept)
    assert "constants.pkl" in written and written["version"] == b"5\n"


@pytest.mark.parametrize(
    ("release", "version"), [("1.8", 4), ("1.9.1", 5), ("1.10", 7), ("1.11", 8), ("2.14", 8)]
)
def test_a_release_picks_the_version(wick, tmp_path, release, version):
    wick("backport", V9, tmp_path / "old.ptl", "--for-pytorch", release)
    assert version_of(tmp_path / "old.ptl") == version
    assert "can run" in wick("check", tmp_path / "old.ptl", "--for-pytorch", release).stdout


@pytest.mark.parametrize("target", [3, 8, 9, 0])
def test_an_impossible_target_is_refused_with_the_range(wick, tmp_path, target):
    done = wick("backport", V8, tmp_path / "old.ptl", "--to", target, status=1)
    assert "from 4 to 7" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--to", 5, "--for-pytorch", "1.9"],
        ["--to", "five"],
        ["--for-pytorch", "one"],
        ["--for-pytorch", "1.7"],
    ],
)
def test_wrong_calls(wick, tmp_path, options):
    wick("backport", V8, tmp_path / "old.ptl", *options, status=2)


def test_an_unrecorded_release_counts_as_an_earlier_one(wick):
    assert "operators of 1.13" in wick("check", RECENT, "--for-pytorch", "2.1").stderr


def test_torchscript_is_sent_to_convert(wick, tmp_path):
    done = wick("backport", UNSAVEABLE, tmp_path / "old.ptl", "--to", 5, status=1)
    assert "wick convert" in done.stderr
    assert [kind for kind, _ in reasons(wick, UNSAVEABLE, "--for-pytorch", "2.4")] == ["format"]


def test_a_version_warns_where_a_release_refuses(wick, tmp_path):
    refused = wick("backport", RECENT, tmp_path / "old.ptl", "--for-pytorch", "1.10", status=1)
    assert not list(tmp_path.iterdir())
    warned = wick("backport", RECENT, tmp_path / "old.ptl", "--to", 7)
    for done in refused, warned:
        assert "approximate" in done.stderr and "INTERFACE_CALL" in done.stderr
        assert "NamedTuple" not in done.stderr


def test_an_argument_that_a_version_cannot_record_is_refused(wick, tmp_path):
    assert "aten::gelu" in wick("backport", RECENT, tmp_path / "x.ptl", "--to", 5, status=1).stderr


def test_check_gives_every_reason_at_once(wick):
    found = reasons(wick, RECENT, "--for-pytorch", "1.8")
    for kind, word in [
        ("version", "bytecode is version 8"),
        ("version", "file format is version 10"),
        ("operator", "aten::mish"),
        ("argument", "approximate"),
        ("type", "NamedTuple"),
        ("instruction", "ISINSTANCE"),
        ("instruction", "INTERFACE_CALL"),
    ]:
        assert any(kind == own and word in message for own, message in found), (kind, word)


def test_check_of_this_build(wick):
    assert json.loads(wick("check", V9, "--json").stdout) == {"runs": True, "reasons": []}
    assert "acme::sharpen" in wick("check", CUSTOM, status=1).stdout
    assert [kind for kind, _ in reasons(wick, CUSTOM)] == ["operator", "operator"]


def test_operators_that_wick_lacks_pass_until_a_signature_is_needed(wick, tmp_path):
    out = tmp_path / "old.ptl"
    assert "acme::sharpen" in wick("backport", CUSTOM, out, "--for-pytorch", "1.10").stderr
    wick("backport", CUSTOM, out, "--to", 6)
    assert b"aten::special_zeta" in entries(out)["bytecode.pkl"]
    assert [kind for kind, _ in reasons(wick, out, "--for-pytorch", "1.10")] == ["custom operator"]
    assert "signature of acme::sharpen" in wick("backport", CUSTOM, out, "--to", 5, status=1).stderr


def test_debug_records_stay_where_they_are_read(wick, tmp_path):
    def debug_records(release):
        done = wick("backport", DEBUG, tmp_path / "old.ptl", "--for-pytorch", release)
        return {name for name in entries(tmp_path / "old.ptl") if "debug" in name}, done.stderr

    assert debug_records("1.13") == ({name for name in entries(DEBUG) if "debug" in name}, "")
    kept, notice = debug_records("1.10")
    assert kept == {"mobile_debug_handles.pkl"} and "callstack_debug_map.pkl" in notice
    kept, notice = debug_records("1.8")
    assert not kept and "mobile_debug_handles.pkl" in notice
    assert [kind for kind, _ in reasons(wick, DEBUG, "--for-pytorch", "1.11")] == ["debug records"]


def test_what_bytecode_cannot_express_is_refused_with_its_place(wick, tmp_path):
    done = wick("convert", "mobile/files/printing.pt", tmp_path / "out.ptl", status=1)
    assert "enum" in done.stderr and "Printing.forward" in done.stderr and "str(" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_converted_export_checks_its_inputs(wick, tmp_path):
    wick("convert", "cases/export-lstm.model", tmp_path / "out.ptl", "--for-pytorch", "1.10")
    code = entries(tmp_path / "out.ptl")["bytecode.pkl"]
    assert b"must have dtype float32" in code and b"wick::" not in code


def test_the_output_may_be_the_input(wick, tmp_path):
    model = shutil.copy(TESTS / V9, tmp_path / "model.ptl")
    wick("backport", model, model, "--to", 6)
    assert version_of(model) == 6 and list(tmp_path.iterdir()) == [model]


@pytest.mark.parametrize(
    ("command", "source", "options"), [("backport", V8, ["--to", 6]), ("convert", UNSAVEABLE, [])]
)
def test_a_failed_write_leaves_the_input_and_nothing_else(wick, tmp_path, command, source, options):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    model = shutil.copy(TESTS / source, tmp_path / "model.ptl")
    for output in model, tmp_path / "other.ptl":
        done = wick(command, model, output, *options, status=1, preexec_fn=limit_file_size)
        assert output.name in done.stderr
    assert list(tmp_path.iterdir()) == [model]
    assert model.read_bytes() == (TESTS / source).read_bytes()
