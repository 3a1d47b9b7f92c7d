"""Trains the demo's speech finder, and makes the noisy clip that the demo plays to it.

Run it with PyTorch and espeak-ng installed; it takes about a minute. Every sound is synthetic:
espeak-ng speaks, and beeps, knocks and hiss are there to be told from speech. The clip's voice and
words are not among those of the training set.
"""

from __future__ import annotations

import io
import math
import subprocess
import sys
import wave
from pathlib import Path
from typing import Callable

import numpy as np
import torch
from torch import Tensor, nn

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests" / "make"))
from fixtures import write_model  # noqa: E402

RATE, CHUNK, BANDS, HIDDEN = 16000, 512, 24, 32
SCENE_CHUNKS = 250
VOICES = [
    f"{tongue}+{kind}" for tongue in ("en", "de", "es", "fr") for kind in ("m1", "m4", "f2", "f4")
]
TRAINING_TEXT = """
    please open the kitchen window before seven trains leave from platform nine every morning
    green apples taste sharp we should measure twice and cut once a heavy storm moved across
    northern hills
"""
random = np.random.default_rng(0)


class SpeechFinder(nn.Module):
    """Takes [1, 512] samples at 16 kHz, and gives the probability that somebody is speaking."""

    def __init__(self) -> None:
        super().__init__()
        taps = torch.arange(128.0)
        phases = (
            torch.logspace(math.log10(120), math.log10(7000), BANDS)[:, None]
            * taps
            * (2 * math.pi / RATE)
        )
        self.register_buffer(
            "filters", (torch.cat([phases.cos(), phases.sin()]) * torch.hann_window(128))[:, None]
        )
        self.memory = nn.LSTM(BANDS, HIDDEN, batch_first=True)
        self.verdict = nn.Linear(HIDDEN, 1)
        self.h = torch.zeros(1, 1, HIDDEN)
        self.c = torch.zeros(1, 1, HIDDEN)

    def loudness_by_band(self, chunks: Tensor) -> Tensor:
        power = nn.functional.conv1d(chunks[:, None], self.filters, stride=64).pow(2).mean(2)
        cosines, sines = power.chunk(2, 1)
        return torch.log(cosines + sines + 1e-4) / 4

    def forward(self, chunk: Tensor) -> Tensor:
        heard, (h, c) = self.memory(self.loudness_by_band(chunk)[:, None], (self.h, self.c))
        self.h, self.c = h, c
        return torch.sigmoid(self.verdict(heard[:, 0]))


def speak(text: str, voice: str, pace: int = 160, pitch: int = 50) -> np.ndarray:
    command = ["espeak-ng", "--stdout", "-v", voice, "-s", str(pace), "-p", str(pitch), text]
    with wave.open(io.BytesIO(subprocess.check_output(command))) as file:
        samples = np.frombuffer(file.readframes(10 * file.getframerate()), np.int16)
        length = len(samples) * RATE // file.getframerate()
    sound = np.fft.irfft(np.fft.rfft(samples), length)
    audible = np.flatnonzero(abs(sound) > 0.02 * abs(sound).max())
    return sound[audible[0] : audible[-1]]


def hiss(length: int) -> np.ndarray:
    spectrum = np.fft.rfft(random.standard_normal(length))
    return np.fft.irfft(
        spectrum / (np.fft.rfftfreq(length) + 0.003) ** random.uniform(0, 1), length
    )


def beeps(length: int) -> np.ndarray:
    seconds = np.arange(length) / RATE
    sounding = np.sin(2 * np.pi * random.uniform(1, 6) * seconds) > -0.3
    return np.sin(2 * np.pi * random.uniform(200, 3000) * seconds) * sounding


def knocks(length: int) -> np.ndarray:
    since_last = np.arange(length) % int(random.uniform(0.1, 0.4) * RATE)
    return hiss(length) * np.exp(-since_last / (random.uniform(0.005, 0.03) * RATE))


def at_level(sound: np.ndarray, level: float) -> np.ndarray:
    return sound * (level / sound.std())


def random_scene(phrases: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Samples, and for each chunk whether it is speech."""
    length, level = SCENE_CHUNKS * CHUNK, 10 ** random.uniform(-1.8, -0.8)
    scene, spoken = at_level(hiss(length), level * random.uniform(0.02, 0.6)), np.zeros(length)
    noises: list[Callable[[int], np.ndarray]] = [hiss, beeps, knocks]
    at = 0
    while (at := at + int(random.uniform(0.1, 1) * RATE)) < length:
        is_speech = random.random() < 0.45
        if is_speech:
            sound = phrases[random.integers(len(phrases))]
        else:
            sound = noises[random.integers(len(noises))](int(random.uniform(0.3, 1.2) * RATE))
        sound = at_level(sound, level * random.uniform(0.7, 1.5))[: length - at]
        scene[at : at + len(sound)] += sound
        spoken[at : at + len(sound)] = is_speech
        at += len(sound)
    return scene, spoken.reshape(-1, CHUNK).mean(1) > 0.5


def train(model: SpeechFinder) -> None:
    phrases = [
        speak(
            " ".join(random.choice(TRAINING_TEXT.split(), random.integers(1, 6))),
            random.choice(VOICES),
            int(random.integers(130, 200)),
            int(random.integers(25, 75)),
        )
        for _ in range(200)
    ]
    scenes = [random_scene(phrases) for _ in range(400)]
    features = torch.stack(
        [model.loudness_by_band(torch.tensor(s).float().view(-1, CHUNK)) for s, _ in scenes]
    )
    labels = torch.tensor(np.stack([spoken for _, spoken in scenes])).float()
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for step in range(600):
        batch = torch.randint(len(scenes), (16,))
        logits = model.verdict(model.memory(features[batch])[0])[..., 0]
        loss = nn.functional.binary_cross_entropy_with_logits(logits, labels[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 100 == 0:
            print(f"step {step}: loss {loss.item():.3f}")


def write_clip() -> None:
    """Writes clip.wav, and in clip.txt the start, end and name of each sound."""
    scene, lines = at_level(hiss(SCENE_CHUNKS * CHUNK), 0.02), []
    first, second = "Hello, can you hear me?", "This runs without Python."
    for start, name, sound in (
        (0.32, "beeps", beeps(15360)),
        (1.92, f'a voice: "{first}"', speak(first.replace(",", ""), "en-us+f3")),
        (4.16, "knocking", knocks(15360)),
        (5.76, f'a voice: "{second}"', speak(second, "en-us+m3")),
    ):
        at = int(start * RATE)
        scene[at : at + len(sound)] += at_level(sound, 0.08)
        lines.append(f"{start:.2f}\t{start + len(sound) / RATE:.2f}\t{name}\n")
    (HERE / "clip.txt").write_text("".join(lines))
    with wave.open(str(HERE / "clip.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((scene.clip(-1, 1) * 32767).astype(np.int16).tobytes())


if __name__ == "__main__":
    finder = SpeechFinder()
    train(finder)
    write_model(HERE / "speech_finder.pt", finder.eval())
    write_clip()
