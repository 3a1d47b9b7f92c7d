"""The example against the silero-vad package. WICK_SILERO names the model file inside that package,
and WICK_SPEECH a recording at 16 kHz."""

import functools
import importlib
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import wick

if "WICK_SILERO" not in os.environ:
    pytest.skip("it needs the silero-vad package", allow_module_level=True)
MODEL = Path(os.environ["WICK_SILERO"])
sys.path += [str(MODEL.parents[2]), str(Path(__file__).resolve().parents[2] / "examples/python")]
torch, theirs, ours, wav_files = map(
    importlib.import_module, ["torch", "silero_vad", "speech_timestamps", "wav_files"]
)

SETTINGS = [
    {},
    {"return_seconds": True, "time_resolution": 2},
    {"threshold": 0.9, "min_speech_duration_ms": 600, "speech_pad_ms": 200},
    {"threshold": 0.2, "neg_threshold": 0.18, "min_silence_duration_ms": 0, "speech_pad_ms": 0},
    {"max_speech_duration_s": 1.5},
    {"max_speech_duration_s": 4, "min_silence_duration_ms": 1000},
    {
        "max_speech_duration_s": 4,
        "min_silence_duration_ms": 1000,
        "use_max_poss_sil_at_max_speech": False,
    },
]


class Replay:
    """A model that gives these probabilities."""

    def __init__(self, probabilities):
        self.probabilities = probabilities

    def reset_states(self):
        self.rest = iter(self.probabilities)

    def __call__(self, chunk, rate):
        return np.float64(next(self.rest))


@functools.lru_cache
def speech_at(rate):
    """Also PyTorch's probabilities, which take too long to get again for each setting."""
    recording = wav_files.read_wav(Path(os.environ["WICK_SPEECH"]).read_bytes())
    samples = wav_files.resample(*recording[:2], rate)[:-100]
    model, probabilities = theirs.load_silero_vad(), []

    def recorded(chunk, model_rate):
        probabilities.append(model(chunk, model_rate).item())
        return np.float64(probabilities[-1])

    recorded.reset_states = model.reset_states
    theirs.get_speech_timestamps(torch.from_numpy(samples), recorded, sampling_rate=rate)
    return samples, Replay(probabilities)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_real_speech_gets_the_same_timestamps(rate, settings):
    samples, pytorch = speech_at(rate)
    settings = {"sampling_rate": rate, **settings}
    expected = theirs.get_speech_timestamps(torch.from_numpy(samples), pytorch, **settings)
    assert len(expected) > 3
    assert ours.get_speech_timestamps(samples, wick.load(MODEL), **settings) == expected


def test_random_probabilities_and_settings_get_the_same_timestamps():
    random = np.random.default_rng(0)
    for _ in range(1500):
        runs = random.integers(0, 25)
        model = Replay(np.repeat(random.random(runs), random.integers(1, 9, runs)))
        samples = np.zeros(max(len(model.probabilities) * 512 - random.integers(512), 0), "f")
        settings = {
            "threshold": random.uniform(0.1, 0.8),
            "neg_threshold": random.choice([None, random.uniform(0.05, 0.7)]),
            "min_speech_duration_ms": random.choice([0, 64, 250]),
            "max_speech_duration_s": random.choice([np.inf, random.uniform(0, 1.5)]),
            "min_silence_duration_ms": random.choice([0, 96, 100, 500]),
            "min_silence_at_max_speech": random.choice([0, 64, 98]),
            "use_max_poss_sil_at_max_speech": random.random() < 0.5,
            "speech_pad_ms": random.choice([0, 30, 32, 100.1]).item(),
            "return_seconds": random.random() < 0.3,
        }
        expected = theirs.get_speech_timestamps(torch.from_numpy(samples), model, **settings)
        assert ours.get_speech_timestamps(samples, model, **settings) == expected, settings
