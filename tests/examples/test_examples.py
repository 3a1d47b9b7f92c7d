"""The examples give PyTorch's answers. tests/make/samples.py prints those for its models."""

import re
import subprocess
import wave

import pytest
from conftest import ROOT

FINDER, CLIP = "demo/speech_finder.pt", "demo/clip.wav"
# PyTorch's count of chunks above 0.5, none of which is within 0.05 of that.
SPEECH_IN_CLIP, SPEECH_IN_SECOND_HALF = 84, 45


@pytest.fixture
def example(build):
    def run(name, *words, status=0):
        command = [build / "examples" / name, *words]
        done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=120)
        assert done.returncode == status, done.stderr
        return done

    return run


def test_the_audio_callback_allocates_nothing(example):
    printed = example("audio_callback", FINDER, CLIP).stdout
    speech, at_start, in_callback = map(int, re.findall(r"\d+", printed))
    assert (speech, in_callback) == (SPEECH_IN_CLIP, 0)
    assert at_start > 0


def test_each_of_many_streams_has_its_own_answer(example, tmp_path):
    half = str(tmp_path / "half.wav")
    with wave.open(str(ROOT / CLIP)) as whole, wave.open(half, "wb") as cut:
        cut.setparams(whole.getparams())
        whole.setpos(whole.getnframes() // 2)
        cut.writeframes(whole.readframes(whole.getnframes()))
    printed = example("many_streams", FINDER, *[CLIP, half] * 4).stdout
    counts = list(map(int, re.findall(r": (\d+) chunks", printed)))
    assert counts == [SPEECH_IN_CLIP, SPEECH_IN_SECOND_HALF] * 4


def test_an_unreadable_recording_costs_only_its_stream(example):
    done = example("many_streams", FINDER, "LICENSE", CLIP, status=1)
    assert done.stderr.startswith("LICENSE: expected a recording")
    assert done.stdout == f"{CLIP}: {SPEECH_IN_CLIP} chunks of speech\n"


def test_the_policy_balances_the_pendulum(example):
    _, *episodes = example("robot_policy", "tests/docs/samples/policy.pt").stdout.splitlines()
    angles = [float(episode.split()[at]) for episode in episodes for at in (0, 1, -1)]
    assert angles == pytest.approx([0.3, 0.00307, -0.00046, -0.4, -0.01486, -0.00052], abs=1e-4)


def test_a_checkpoint_is_listed(example):
    assert example("read_checkpoint", "tests/docs/samples/checkpoint.pt").stdout.splitlines() == [
        "3 entries",
        '  "epoch": 87',
        '  "rate": 0.5',
        '  "model": 4 entries',
        '    "body.weight": float32[4, 2], up to 0.5820',
        '    "body.bias": float32[4], up to 0.2137',
        '    "head.weight": float32[3, 4], up to 0.4777',
        '    "head.bias": float32[3], up to 0.4527',
    ]
    special = example("read_checkpoint", "tests/checkpoints/special-tensors.pt").stdout
    assert '"per_tensor": quint8[2, 2]\n' in special


def test_custom_operators_are_called(example):
    assert example("custom_operator", "tests/data/custom.pt").stdout == "12\n-1\n"


@pytest.mark.parametrize(
    "words",
    [
        ("audio_callback", "absent.pt", CLIP),
        ("many_streams", "absent.pt", CLIP),
        ("silero_vad", "absent.pt", CLIP),
        ("robot_policy", "absent.pt"),
        ("read_checkpoint", "absent.pt"),
        ("custom_operator", "absent.pt"),
    ],
)
def test_a_missing_file_is_named(example, words):
    assert "absent.pt" in example(*words, status=1).stderr
