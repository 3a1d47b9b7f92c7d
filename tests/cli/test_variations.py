"""Ordinary variations of a file give the same results as the file itself."""

import io
import json
import os
import shutil
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest
from conftest import TESTS

TOOLS = "data/tools.pt"
CHECKPOINT = "checkpoints/net-weights.pt"
GPU_MODELS = ["script.pt", "bytecode.ptl", "flatbuffer.ptl", "exported.pt2"]
COMMANDS_FOR = {
    TOOLS: [("run", "[[1.0, 0, 1]]"), ("inspect", "--json"), ("check", "--json")],
    "data/gpu/bytecode.ptl": [("run", "[1.0, 2]"), ("backport", "/dev/stdout", "--to", "5")],
    "data/gpu/exported.pt2": [("run", "[1.0, 2]"), ("convert", "/dev/stdout", "--to", "ptl")],
    "cases/export-state-2.4.model": [("inspect", "--json", "--graph")],
    CHECKPOINT: [("inspect", "--json"), ("convert", "/dev/stdout", "--to", "safetensors")],
}


def comparable(output):
    """What doesn't depend on the order of an archive's entries."""
    if output.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(output)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    return json.loads(output) if output.startswith(b'{"') else output


def assert_same_results(wick, source, variant, **options):
    for command, *words in COMMANDS_FOR[source]:
        expected = wick(command, source, *words, text=False).stdout
        got = wick(command, variant, *words, text=False, **options).stdout
        assert expected and comparable(got) == comparable(expected), command


# ---- Names and pipes ----


@pytest.mark.parametrize("source", COMMANDS_FOR)
def test_any_name(wick, tmp_path, source):
    names = ["no suffix", "MODEL.NPY", "modèle (1).pt.txt", "%s%n\n\"a=b'.onnx", "x" * 255]
    for name in [*names, os.fsdecode(b"latin-\xe9.zip")]:
        assert_same_results(wick, source, shutil.copy(TESTS / source, tmp_path / name))


def test_an_argument_or_an_output_of_any_name(wick, tmp_path):
    for name in ["a=b", "modèle (1).wav", "x" * 255]:
        wick("run", TOOLS, "[[1.0, 0, 1]]", "-o", tmp_path / name)
        assert wick("run", TOOLS, "-m", "echo", tmp_path / name).stdout == "[[6.0, 18.0]]\n"


@pytest.mark.parametrize("source", COMMANDS_FOR)
@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_from_a_pipe(wick, source, name):
    assert_same_results(wick, source, name, input=(TESTS / source).read_bytes())


def test_calls_and_a_benchmark_from_a_pipe(wick):
    calls, model = ((TESTS / path).read_bytes() for path in ("data/tools_calls.pt", TOOLS))
    done = wick("run", TOOLS, "--calls", "/dev/stdin", input=calls, text=False)
    assert done.stdout.startswith(b"6\n")
    done = wick("bench", "-", "-m", "spin", 3, "--passes", 2, "--json", input=model, text=False)
    assert json.loads(done.stdout)["passes"] == 2


# ---- Archives that were unpacked, and packed again ----


def with_info_zip(*options, streamed=False):
    def pack(folder):
        target = "-" if streamed else folder.with_suffix(".zip")
        command = ["zip", "-qr", *options, target, "."]
        done = subprocess.run(command, cwd=folder, check=True, input=b"note", capture_output=True)
        return done.stdout if streamed else target.read_bytes()

    return pack


def as_on_a_mac(folder):
    """Finder's attributes, apart and beside the files, and one more folder around it all."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*"), reverse=True):
            name = Path("Modèle copy", path.relative_to(folder))
            archive.write(path, name)
            for clutter in (f"._{name.name}", ".DS_Store")[: 1 + (path.name == "version")]:
                archive.writestr(str(name.with_name(clutter)), b"\0\5\26\7")
                archive.writestr(str("__MACOSX" / name.with_name(clutter)), b"\0\5\26\7")
    return packed.getvalue()


def as_on_windows(folder):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            name = "\\".join(path.relative_to(folder).parts)
            if path.is_dir():
                archive.writestr(f"{name}\\desktop.ini", "[.ShellClassInfo]")
            else:
                archive.writestr(name, path.read_bytes())
    return packed.getvalue()


def without_the_top_folder(folder):
    inside = list(folder.iterdir())
    return with_info_zip()(inside[0] if len(inside) == 1 else folder)


PACKERS = {
    "zip": with_info_zip("-9"),
    "stored": with_info_zip("-0"),
    "zip64": with_info_zip("-fz"),
    "comment": with_info_zip("-z"),
    "data descriptors": with_info_zip(streamed=True),
    "split in one": with_info_zip("-s", "10m"),
    "macOS": as_on_a_mac,
    "Windows": as_on_windows,
    "no top folder": without_the_top_folder,
}


def repacked(source, pack, tmp_path):
    with zipfile.ZipFile(TESTS / source) as archive:
        archive.extractall(tmp_path / "unpacked")
    (tmp_path / "repacked").write_bytes(pack(tmp_path / "unpacked"))
    return tmp_path / "repacked"


@pytest.mark.parametrize("source", COMMANDS_FOR)
@pytest.mark.parametrize("packer", PACKERS)
def test_a_repacked_archive(wick, tmp_path, source, packer):
    assert_same_results(wick, source, repacked(source, PACKERS[packer], tmp_path))


@pytest.mark.parametrize(
    ("options", "said"), [(["-P", "secret"], "without a password"), (["-Z", "bzip2"], "deflate")]
)
def test_packing_that_wick_cannot_undo_says_how_to_pack(wick, tmp_path, options, said):
    assert said in wick("run", repacked(TOOLS, with_info_zip(*options), tmp_path), status=1).stderr


@pytest.mark.parametrize("pack", [as_on_a_mac, without_the_top_folder])
def test_check_knows_that_pytorch_wants_one_top_folder(wick, tmp_path, pack):
    model, release = repacked("data/gpu/bytecode.ptl", pack, tmp_path), ("--for-pytorch", "2.4")
    assert "one top folder" in wick("check", model, *release, status=1).stdout
    wick("convert", model, tmp_path / "mended.ptl")
    assert "can run" in wick("check", tmp_path / "mended.ptl", *release).stdout


# ---- Made on a GPU ----


@pytest.mark.parametrize("name", GPU_MODELS)
def test_a_model_that_names_cuda_runs_on_the_cpu(wick, tmp_path, name):
    model = TESTS / "data" / "gpu" / name
    wick("convert", model, tmp_path / "converted.ptl")
    for file in (model, tmp_path / "converted.ptl"):
        assert wick("run", file, "[1.0, 2.0]").stdout == "[3.0, 7.0]\n"
        assert "can run" in wick("check", file).stdout


def test_weights_that_were_saved_on_a_gpu(wick):
    done = wick("run", TOOLS, "-m", "echo", "data/gpu/weights.pt", "--json")
    assert json.loads(done.stdout) == {"scale": [2.0, 3.0]}


# ---- Audio ----


def square_wave(*options):
    """Half a second at 8 kHz whose level is 0.5, as sox writes it to a pipe: with no length."""
    samples = struct.pack("<4000h", *([16384] * 40 + [-16384] * 40) * 50)
    source = ["-t", "raw", "-r", "8000", "-e", "signed", "-b", "16", "-c", "1", "-"]
    command = ["sox", "-D", *source, *map(str, options)]
    return subprocess.run(command, input=samples, capture_output=True, check=True).stdout


def levels_of(wick, sound, **options):
    done = wick("run", TOOLS, "-m", "level", sound, 8000, "--json", text=False, **options)
    return json.loads(done.stdout), done.stderr.decode()


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ("-e unsigned -b 8", 0),
        ("-e signed -b 16", 0),
        ("-e signed -b 24", 0),
        ("-e signed -b 32", 0),
        ("-e float -b 32", 0),
        ("-e float -b 64", 0),
        ("-e signed -b 24 -t wavpcm", 0),
        ("-e signed -b 16 -B", 0),
        ("-e signed -b 24 -c 6", 0),
        ("-e a-law", 0.02),  # its step at this level is 1/32
        ("-e u-law", 0.02),
        ("-e ima-adpcm", 0.05),
        ("-e ms-adpcm", 0.05),
    ],
)
def test_a_wav_file_of_any_sample_format(wick, tmp_path, options, tolerance):
    square_wave(*options.split(), tmp_path / "sound.wav")
    levels, said = levels_of(wick, tmp_path / "sound.wav")
    assert levels == pytest.approx([0.5] * (6 if "-c 6" in options else 1), abs=tolerance)
    assert "8000 Hz" in said and "warning" not in said


@pytest.mark.parametrize("kind", ["wav", "flac", "au"])
def test_audio_that_does_not_know_its_length(wick, kind):
    levels, said = levels_of(wick, "-", input=square_wave("-t", kind, "-"))
    assert levels == [0.5] and "0.50 s" in said and "warning" not in said


def test_a_truncated_wav_file_gives_what_it_has_with_a_warning(wick, tmp_path):
    square_wave(tmp_path / "sound.wav")
    os.truncate(tmp_path / "sound.wav", 4044)
    levels, said = levels_of(wick, tmp_path / "sound.wav")
    assert levels == [0.5] and "0.25 s" in said and "truncated" in said
