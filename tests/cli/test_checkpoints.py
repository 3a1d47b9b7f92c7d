"""wick inspect and wick convert on files of values."""

import contextlib
import json
import os
import pickle
import pty
import signal
import struct
import subprocess
import time
import zipfile

import pytest

VALUES = "checkpoints/values.pt"


def report_of(wick, path):
    return json.loads(wick("inspect", path, "--json").stdout)


def safetensors(header, data=b""):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(dtype="U8", shape=(4,), data_offsets=(0, 4)):
    return {"dtype": dtype, "shape": shape, "data_offsets": data_offsets}


def npy(header, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def test_inspect_shows_a_tree_with_totals_and_foreign_globals(wick):
    lines = [" ".join(line.split()) for line in wick("inspect", VALUES).stdout.splitlines()]
    for expected in [
        "format: torch.save",
        "column float32[3] 12 B, shares memory with base",
        "layer.weight float32[1, 2] 8 B, parameter",
        "4 __builtin__.set([3],)",
        "options argparse.Namespace, 2 items",
        "rate 0.5",
        "and 2 more",
        "tensors: 7, with 25 elements in 98 B (86 B as stored)",
    ]:
        assert expected in lines
    assert lines[-1] == "argparse.Namespace"


def test_inspect_as_json(wick):
    report = report_of(wick, "checkpoints/special-tensors.pt")
    assert report["tensors"][2] == {
        "name": "coo",
        "dtype": "float32",
        "sizes": [2, 2],
        "bytes": 40,
        "layout": "torch.sparse_coo",
    }
    assert (report["totals"]["tensors"], report["foreign_globals"]) == (5, [])


def test_a_call_is_listed_though_its_result_is_dropped_and_is_not_made(wick, tmp_path):
    proof = str(tmp_path / "made").encode()
    call = b"cos\nmkdir\nX" + struct.pack("<I", len(proof)) + proof + b"\x85R"
    (tmp_path / "in").write_bytes(b"\x80\2" + call + b"0K\1.")
    assert report_of(wick, tmp_path / "in")["foreign_globals"] == ["os.mkdir"]
    assert not os.path.exists(proof)


def test_names_stay_text(wick, tmp_path):
    name = '\x1b[2J"\n'
    (tmp_path / "in").write_bytes(safetensors({name: entry()}, b"abcd"))
    assert "\x1b" not in wick("inspect", tmp_path / "in").stdout
    wick("convert", tmp_path / "in", tmp_path / "out.safetensors")
    assert report_of(wick, tmp_path / "out.safetensors")["tensors"][0]["name"] == name


def test_what_is_shared_is_shown_once(wick, tmp_path):
    shared = {"a": "b"}
    (tmp_path / "in").write_bytes(pickle.dumps({"first": shared, "second": shared}))
    assert "dict, the same as first" in wick("inspect", tmp_path / "in").stdout


def test_a_checkpoint_from_a_pipe(wick):
    content = wick("convert", VALUES, "/dev/stdout", text=False).stdout
    assert b"tensors: 7" in wick("inspect", "/dev/stdin", input=content, text=False).stdout


def test_convert_names_what_it_leaves_out(wick, tmp_path):
    out = tmp_path / "out.safetensors"
    assert "'text' (list)" in wick("convert", VALUES, out, "--strict", status=1).stderr
    assert not list(tmp_path.iterdir())
    said = wick("convert", VALUES, out).stderr
    assert "'options' (argparse.Namespace) is left out" in said
    assert "'column' no longer shares memory with 'base'" in said
    assert len(report_of(wick, out)["tensors"]) == 7

    said = wick("convert", "checkpoints/special-tensors.pt", out).stderr
    assert "'per_tensor' (a tensor of quint8)" in said and "'csr' (a sparse tensor)" in said
    assert "'names.npy' is left out" in wick("convert", "checkpoints/strings.npz", out).stderr
    assert "'_metadata'" in wick("convert", "checkpoints/net-weights.pt", out).stderr
    said = wick("convert", "checkpoints/net-weights.pt", tmp_path / "out.npy", status=1).stderr
    assert "one array, and there are 4: offset, first.weight" in said


def test_npz_gets_dotted_names_numbers_and_widened_floats(wick, tmp_path):
    assert "'half' is widened from bfloat16" in wick("convert", VALUES, tmp_path / "o.NPZ").stderr
    with zipfile.ZipFile(tmp_path / "o.NPZ") as archive:
        assert archive.read("half.npy").endswith(struct.pack("<2f", 0.5, 2))
        assert archive.read("column.npy").endswith(struct.pack("<3f", 1, 5, 9))
        assert archive.read("conjugate.npy").endswith(struct.pack("<4f", 1, -2, 3, 4))
        assert archive.read("twice.1.npy").endswith(struct.pack("<2q", 1, 2))


def test_names_that_would_collide_are_refused(wick, tmp_path):
    (tmp_path / "in").write_bytes(pickle.dumps({"a.b": 1, "a": {"b": 2}}))
    assert "'a.b'" in wick("convert", tmp_path / "in", tmp_path / "out.npz", status=1).stderr


def test_the_format_to_write(wick, tmp_path):
    out = tmp_path / "out.onnx"
    assert "'onnx'" in wick("convert", VALUES, out, status=2).stderr
    wick("convert", "checkpoints/fortran.npy", out, "--to", "npy")
    assert out.read_bytes().endswith(struct.pack("<6d", *range(6)))
    wick("convert", out, out, "--to", "pt")
    assert report_of(wick, out)["format"] == "torch.save"


def test_a_models_weights(wick, tmp_path):
    out = tmp_path / "out.safetensors"
    assert "code is left out" in wick("convert", "checkpoints/net.model", out).stderr
    assert report_of(wick, out)["tensors"][1]["name"] == "first.weight"
    wick("convert", "checkpoints/net.model", out, "--strict", status=1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (safetensors({"a": entry()}, b"ab"), "truncated"),
        (safetensors({"a": entry()})[:20], "truncated"),
        (safetensors({"a": entry(shape=[5])}, b"abcde"), "5 bytes of uint8[5]"),
        (safetensors({"a": entry(shape=[2**62, 8])}, b"abcd"), "'a'"),
        (safetensors({"a": entry(shape=[-4])}, b"abcd"), "whole numbers"),
        (safetensors({"a": entry(dtype="F4")}, b"abcd"), "no dtype F4"),
        (safetensors({"a": entry(), "b": entry()}, b"abcd"), "overlap"),
        (safetensors({"a": None}), "no dtype"),
        (struct.pack("<Q", 3) + b"{,}", "not valid JSON"),
        (npy("{'descr': '<f4', 'fortran_order': False, 'shape': (9,)}", b"abcd"), "truncated"),
        (npy("{'descr': '|O', 'fortran_order': False, 'shape': ()}"), "Python objects"),
        (npy("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}"), "structured"),
        (npy("{'descr': '<f4', 'shape': (99999999999999999999,)}"), "a size"),
        (npy("{'descr': '<f4'}"), "'shape'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays(wick, tmp_path, content, words):
    (tmp_path / "in").write_bytes(content)
    assert words in wick("convert", tmp_path / "in", tmp_path / "out.pt", status=1).stderr
    assert not (tmp_path / "out.pt").exists()


def test_a_json_header_counts_against_the_memory_limit(wick, tmp_path):
    (tmp_path / "in").write_bytes(safetensors({"a": [{}] * 20000}))
    said = wick("inspect", tmp_path / "in", "--max-memory", "10M", status=1).stderr
    assert "--max-memory" in said


def write_large_npy(path, size):
    path.write_bytes(npy(f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({size},)}}"))
    os.truncate(path, path.stat().st_size + size)


def test_long_work_shows_a_bar_on_a_terminal(wick, tmp_path):
    write_large_npy(tmp_path / "in", 8_000_000)
    screen, terminal = pty.openpty()
    words = [wick.binary, "convert", tmp_path / "in", "/dev/stdout"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        process.stdout.read(1)
        time.sleep(0.5)  # the full pipe makes the work long
        process.stdout.read()
    shown = b""
    with contextlib.suppress(OSError):
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert b"[###" in shown and b"% of 8 MB" in shown and shown.endswith(b"\r\x1b[K")


def test_an_interrupted_conversion_leaves_nothing(wick, tmp_path):
    write_large_npy(tmp_path / "in", 4_000_000_000)
    with subprocess.Popen(
        [wick.binary, "convert", tmp_path / "in", tmp_path / "out.pt"]
    ) as process:
        while process.poll() is None and not any(f.stat().st_size for f in tmp_path.glob(".*")):
            time.sleep(0.001)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert [file.name for file in tmp_path.iterdir()] == ["in"]
