import json
import os
import shutil
import struct
import subprocess
import wave
from pathlib import Path

import pytest
from conftest import ROOT, TESTS

TOOLS = "data/tools.pt"
DEMO = ROOT / "demo"


def write_wav(path, frames, rate=8000, width=2):
    """`frames` holds a tuple of levels, from -1 to 1, for each frame."""
    with wave.open(str(path), "wb") as file:
        file.setparams((len(frames[0]), width, rate, 0, "NONE", ""))
        bias = 128 if width == 1 else 0
        levels = (int(level * 2 ** (8 * width - 1)) + bias for frame in frames for level in frame)
        file.writeframes(b"".join(x.to_bytes(width, "little", signed=width > 1) for x in levels))
    return path


def test_the_demo_finds_the_speech_and_nothing_else(wick):
    done = wick("run", DEMO / "speech_finder.pt", DEMO / "clip.wav", "--chunk", 512)
    chances = [float(line) for line in done.stdout.splitlines()]
    assert len(chances) == 250
    assert "16000 Hz, 1 channel" in done.stderr
    for line in (DEMO / "clip.txt").read_text().splitlines():
        start, end, name = line.split("\t")
        heard = chances[int(float(start) / 0.032) : int(float(end) / 0.032)]
        mean = sum(heard) / len(heard)
        assert mean > 0.8 if "voice" in name else mean < 0.1


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        (["[[1.0, 0, 1], [0, 0, 0]]"], "[[6.0, 18.0],\n [2.0, 2.0]]"),
        (["-m", "spin", "turns=5"], "10"),
        (["--method=echo", "-0.5"], "-0.5"),
        (["-m", "echo", "({'a': None}, [True], 'b')"], '({"a": None}, [True], "b")'),
        (["-m", "echo", "(-inf, nan, {1: 2})", "--json"], '["-Infinity", "NaN", {"1": 2}]'),
        (["-m", "mix", "[1]", "{}", "count=3", "label=42"], '([1.0, 3.0], {"count": 3}, "42")'),
        (["--calls", "data/tools_calls.pt"], '6\n([0.5, 7.0], {"a": 1, "count": 7}, "none")'),
        (["-m", "level", "[[1.0, 3, 5]]", "1", "--chunk", "2"], "2.0\n2.5"),
    ],
)
def test_literals_and_results(wick, words, printed):
    assert wick("run", TOOLS, *words).stdout == printed + "\n"


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_audio_keeps_its_channels_and_scale(wick, tmp_path, width):
    sound = write_wav(tmp_path / "sound.bin", [(0.5, -0.25)] * 6, width=width)
    level = ("run", TOOLS, "-m", "level", sound, 8000)
    whole = wick(*level)
    assert whole.stdout == "[0.5, 0.25]\n"
    assert "8000 Hz, 2 channels" in whole.stderr and "warning" not in whole.stderr
    assert wick(*level, "--mono").stdout == "[0.125]\n"
    chunked = wick(*level, "--chunk", 4)
    assert chunked.stdout == "0.5 0.25\n0.25 0.125\n"
    assert "2 of 4 samples" in chunked.stderr


def test_another_sample_rate_is_pointed_out(wick, tmp_path):
    done = wick("run", TOOLS, "-m", "level", write_wav(tmp_path / "a.wav", [(0.5,)]), 16000)
    assert "16000" in done.stderr and "8000 Hz" in done.stderr and "resample" in done.stderr


def test_files_are_known_by_content_and_may_be_pipes(wick, tmp_path):
    model = shutil.copy(TESTS / TOOLS, tmp_path / "model.wav")
    sound = write_wav(tmp_path / "a.wav", [(0.5,)]).read_bytes()
    assert (
        wick("run", model, "-m", "level", "-", 8000, input=sound, text=False).stdout == b"[0.5]\n"
    )
    piped = wick("run", "/dev/stdin", "-m", "spin", 3, input=Path(model).read_bytes(), text=False)
    assert piped.stdout == b"3\n"


def test_chunks_are_saved_as_one_array_that_reads_back(wick, tmp_path):
    out = tmp_path / "levels.npy"
    wick("run", TOOLS, "-m", "level", "[[1.0, 3, 5, 7]]", 1, "--chunk", 2, "-o", out)
    assert out.read_bytes().endswith(struct.pack("<2f", 2, 6))
    assert wick("run", TOOLS, "-m", "echo", out, "--json").stdout == "[[2.0], [6.0]]\n"


def test_a_failed_run_leaves_the_output_alone(wick, tmp_path):
    out = tmp_path / "out.pt"
    out.write_text("older")
    assert "[1, 2]" in wick("run", TOOLS, "[[1.0, 2.0]]", "-o", out, status=1).stderr
    assert out.read_text() == "older" and list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ([], 2, "MODEL"),
        ([TOOLS, "--chunks", "4"], 2, "no option --chunks"),
        ([TOOLS, "x", "--chunk", "0"], 2, "from 1"),
        ([TOOLS, "--threads"], 2, "N after --threads"),
        ([TOOLS, "1", "--calls", "data/tools_calls.pt"], 2, "--calls"),
        (["absent.pt"], 1, "absent.pt"),
        (["data/tools_calls.pt"], 1, "torch.jit"),
        ([TOOLS, "absent.npy"], 1, "'absent.npy' is neither"),
        ([TOOLS, "CMakeLists.txt"], 1, "audio, .npy"),
        ([TOOLS, "[[1.0], [2.0, 3.0]]"], 1, "equal lengths"),
        ([TOOLS, "-m", "spin", "1", "--chunk", "2"], 1, "single int"),
        ([TOOLS, "-m", "spin", "99999", "--max-steps", "1K"], 1, "1024 steps"),
        (["data/custom.pt", "[1.0]"], 1, "acme::warp, acme::fold"),
    ],
)
def test_mistakes(wick, words, status, said):
    done = wick("run", *words, status=status)
    assert said in done.stderr and not done.stdout


def test_a_scripted_autocast_block_is_not_ignored_silently(wick):
    assert "torch.autocast" in wick("run", "data/autocast.pt", "[[2.0]]").stderr


def test_an_unknown_instruction_set_is_refused(wick):
    assert "avx2" in wick("run", TOOLS, status=2, env={**os.environ, "WICK_ISA": "avx"}).stderr


def test_text_from_a_model_cannot_steer_the_terminal(wick):
    hostile = "a\x1b[2J\u202e\u00e9"
    message = wick("run", TOOLS, "-m", "complain", hostile, status=1, encoding="utf-8").stderr
    assert "a\\x1b[2J\\u202e\u00e9" in message
    done = wick("run", TOOLS, "-m", "mix", "[]", "{}", hostile, "--json", encoding="utf-8")
    assert "\x1b" not in done.stdout and json.loads(done.stdout)[2] == hostile


def test_a_full_standard_output_is_a_failure(wick):
    with open("/dev/full", "w") as full:
        done = subprocess.run([wick.binary, "--help"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"No space" in done.stderr
