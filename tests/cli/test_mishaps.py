"""What people have in place of a model gets a plain message, from every command."""

import gzip
import struct
import zipfile

import pytest
from conftest import TESTS

TOOLS, BYTECODE = "data/tools.pt", "cases/mobile-v8.model"
TAKING_MODELS = [
    ("run", "{file}"),
    ("bench", "{file}"),
    ("trace", "{file}", "-o", "{out}.yaml"),
    ("check", "{file}"),
    ("check", "{file}", "--for-pytorch", "1.10"),
    ("convert", "{file}", "{out}.ptl"),
    ("backport", "{file}", "{out}.ptl", "--to", "5"),
]
TAKING_VALUES = [
    ("inspect", "{file}"),
    ("convert", "{file}", "{out}.safetensors"),
    ("run", TOOLS, "{file}", "-o", "{out}.pt"),
    ("run", TOOLS, "--calls", "{file}"),
    ("trace", TOOLS, "--calls", "{file}"),
]
ARCHIVES = [TOOLS, BYTECODE, "cases/export-call.model", "cases/export-state-2.4.model"]
ARCHIVES += ["checkpoints/values.pt", "checkpoints/arrays.npz"]
OTHER_FORMATS = ["cases/mobile-v9.model", "checkpoints/values-legacy.pt", "checkpoints/plain.pkl"]
OTHER_FORMATS += ["checkpoints/fortran.npy", "checkpoints/tensors.safetensors"]
MODEL = (TESTS / TOOLS).read_bytes()
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 9\n" % (b"5e" * 32)
IMPOSTORS = {
    "empty": (b"", "empty", "again"),
    "truncated": (MODEL[:4000], "truncated", "again"),
    "unfinished": (bytes(4000), "zeros", "again"),
    "page": (b"\xef\xbb\xbf\n\n<!DOCTYPE html>\n<html lang=en>", "HTML", "raw or download link"),
    "pointer": (LFS_POINTER, "Git LFS", "git lfs pull"),
    "refusal": (b"Invalid username or password.\r\n", "'Invalid username or password.'"),
    "powershell": ("\ufeffPK\3\4".encode("utf-16-le"), "UTF-16", "curl.exe -o"),
    "onnx": (b"\x08\x0a\x12\x07pytorch\x1a\x032.5:\x00", "ONNX", "torch.export.save"),
    "ort": (b"\x14\0\0\0ORTM\0\0\0\0", "ONNX", "torch.export.save"),
    "executorch": (b"\x1c\0\0\0ET12eh00\x18\0\0\0", "ExecuTorch", "torch.export.save"),
    "gzip": (gzip.compress(MODEL), "gzip", "Unpack"),
}


def assert_refused(wick, commands, file, *words):
    """Each command names the file, says the words, and writes nothing."""
    for command in commands:
        done = wick(
            *(word.format(file=file, out=file.parent / "out") for word in command), status=1
        )
        assert done.stderr.startswith(f"wick: {file}: ") and not done.stdout, command
        assert all(word in done.stderr for word in words), (command, done.stderr)
        assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize("impostor", IMPOSTORS)
def test_what_is_no_model_is_named(wick, tmp_path, impostor):
    content, *words = IMPOSTORS[impostor]
    (tmp_path / "model.pt").write_bytes(content)
    assert_refused(wick, TAKING_MODELS + TAKING_VALUES, tmp_path / "model.pt", *words)


def test_a_folder(wick, tmp_path):
    (tmp_path / "model.pt").mkdir()
    assert_refused(wick, TAKING_MODELS + TAKING_VALUES, tmp_path / "model.pt", "a folder")


def test_a_model_inside_a_zip_archive(wick, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("model.pt", MODEL)
    assert_refused(wick, TAKING_MODELS, tmp_path / "model.zip", "'model.pt'", "Unpack")


@pytest.mark.parametrize("name", ["net-weights.pt", "values-legacy.pt", "tensors.safetensors"])
def test_a_checkpoint_in_place_of_a_model_says_how_to_export(wick, tmp_path, name):
    (tmp_path / name).write_bytes((TESTS / "checkpoints" / name).read_bytes())
    words = ("weights", "no code", "torch.jit.script", "torch.export.save")
    assert_refused(wick, TAKING_MODELS, tmp_path / name, *words)


@pytest.mark.parametrize("source", ARCHIVES + OTHER_FORMATS)
def test_a_download_cut_anywhere_is_called_truncated(wick, tmp_path, source):
    content = (TESTS / source).read_bytes()
    for length in (1, 3, 8, 20, len(content) // 3, len(content) * 9 // 10, len(content) - 1):
        (tmp_path / "part").write_bytes(content[:length])
        assert_refused(wick, [("inspect", "{file}")], tmp_path / "part", "truncated", "again")


def test_a_piped_impostor_goes_by_the_name_it_was_given(wick):
    for words in [("run", "-"), ("run", TOOLS, "-")]:
        done = wick(*words, input="<html>", status=1)
        assert done.stderr.startswith("wick: /dev/stdin: the file is an HTML page")


@pytest.mark.parametrize("source", ARCHIVES)
def test_check_finds_a_flipped_bit_in_any_entry(wick, tmp_path, source):
    content = (TESTS / source).read_bytes()
    with zipfile.ZipFile(TESTS / source) as archive:
        entries = [entry for entry in archive.infolist() if entry.file_size]
    for entry in entries:
        lengths = struct.unpack_from("<2H", content, entry.header_offset + 26)
        damaged = bytearray(content)
        damaged[entry.header_offset + 30 + sum(lengths) + entry.compress_size // 2] ^= 4
        (tmp_path / "copy").write_bytes(damaged)
        checks = [command for command in TAKING_MODELS if command[0] == "check"]
        end_of_name = entry.filename.rpartition("/")[2][-5:]
        assert_refused(wick, checks, tmp_path / "copy", "damaged", f"{end_of_name}'")
