"""Reads WAV files with numpy alone: integers, floats, A-law and mu-law, at any rate.

Python's own `wave` reads integers only. For MP3, FLAC and the like, use the soundfile package.
"""

from __future__ import annotations

import math
import struct

import numpy as np

INTEGERS, FLOATS, A_LAW, MU_LAW, EXTENSIBLE = 1, 3, 6, 7, 0xFFFE
UNKNOWN_LENGTH = 0x7FFF0000  # a program that writes to a pipe declares this much, or more
RATES = range(1000, 768001)
ADVICE = "convert it first, as with: ffmpeg -i FILE FILE.wav"


def _companded_levels(encoding: int) -> np.ndarray:
    """What each byte stands for in G.711."""
    code = np.arange(256) ^ (0x55 if encoding == A_LAW else 0xFF)
    exponent, fraction = code >> 4 & 7, code & 15
    if encoding == A_LAW:
        level = np.where(exponent, (2 * fraction + 33) << exponent, (2 * fraction + 1) * 2) * 4
        return (np.where(code & 128, level, -level) / 32768).astype(np.float32)
    level = (((2 * fraction + 33) << exponent) - 33) * 4
    return (np.where(code & 128, -level, level) / 32768).astype(np.float32)


def _decode(samples: np.ndarray, encoding: int) -> np.ndarray:
    """From a row of bytes for each sample, low byte first."""
    count, width = samples.shape
    if encoding in (A_LAW, MU_LAW) and width == 1:
        return _companded_levels(encoding)[samples[:, 0]]
    if encoding == FLOATS and width in (4, 8):
        return samples.copy().view(f"<f{width}")[:, 0]
    if encoding != INTEGERS or width > 4:
        raise ValueError(
            f"its samples are in the encoding {encoding:#x}, of {width} bytes; {ADVICE}"
        )
    if width == 1:
        return samples[:, 0] / np.float32(128) - 1
    wide = np.zeros((count, 4), np.uint8)
    wide[:, -width:] = samples
    return wide.view("<i4")[:, 0].astype(np.float32) / np.float32(2**31)


def _find_chunks(content: memoryview, order: str) -> tuple[memoryview, memoryview, bool]:
    """The format, the samples, and whether some of those are missing."""
    found: dict[bytes, memoryview] = {}
    at, is_cut_short = 12, False
    while at + 8 <= len(content) and not (b"fmt " in found and b"data" in found):
        name, size = struct.unpack_from(order + "4sI", content, at)
        at += 8
        if name == b"data":
            if size == 0xFFFFFFFF and len(found.get(b"ds64", b"")) >= 16:
                size = struct.unpack_from("<Q", found[b"ds64"], 8)[0]
            elif not size or (size >= UNKNOWN_LENGTH and at + size > len(content)):
                size = len(content) - at  # the recorder never went back to fill it in
            is_cut_short = at + size > len(content)
        found.setdefault(name, content[at : at + size])
        at += size + size % 2
    if len(found.get(b"fmt ", b"")) < 16 or b"data" not in found:
        raise ValueError("the WAV file is damaged: it lacks its format or its samples")
    return found[b"fmt "], found[b"data"], is_cut_short


def read_wav(content: bytes) -> tuple[np.ndarray, int, bool]:
    """The mean of the channels as floats from -1 to 1, its rate, and whether the file is cut short.

    Raises ValueError, with the reason, for what it can't read.
    """
    if content[:4] not in (b"RIFF", b"RIFX", b"RF64", b"BW64") or content[8:12] != b"WAVE":
        raise ValueError(f"this is not a WAV file; {ADVICE}" if content else "the file is empty")
    order = ">" if content[:4] == b"RIFX" else "<"
    layout, data, is_cut_short = _find_chunks(memoryview(content), order)
    encoding, channels, rate, _, frame_size = struct.unpack_from(order + "HHIIH", layout)
    if encoding == EXTENSIBLE and len(layout) >= 28:
        encoding = struct.unpack_from(order + "H", layout, 24)[0]
    if encoding not in (INTEGERS, FLOATS, A_LAW, MU_LAW):
        raise ValueError(f"its samples are compressed (encoding {encoding:#x}); {ADVICE}")
    if not channels or not frame_size or frame_size % channels or rate not in RATES:
        raise ValueError(
            f"the WAV file is damaged: it states {channels} channels in {frame_size} bytes, "
            f"at {rate} Hz"
        )
    count = len(data) // frame_size
    frames = np.frombuffer(data, np.uint8, count * frame_size)
    frames = frames.reshape(count, channels, frame_size // channels)
    mean = np.zeros(count, np.float32)
    for channel in range(channels):
        mean += _decode(frames[:, channel, :: -1 if order == ">" else 1], encoding) / channels
    if not np.isfinite(mean).all():
        raise ValueError("some of its samples are infinite or not a number")
    return mean, rate, is_cut_short


def resample(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    """By a windowed sinc, which keeps what both rates can hold."""
    if rate == new_rate or not len(samples):
        return samples
    common = math.gcd(rate, new_rate)
    inputs, outputs = rate // common, new_rate // common  # after these, the pattern repeats
    bandwidth = 0.95 * min(1, new_rate / rate)
    reach = math.ceil(16 / bandwidth)
    neighbours = np.lib.stride_tricks.sliding_window_view(np.pad(samples, reach), 2 * reach + 1)
    result = np.empty(-(-len(samples) * outputs // inputs), np.float32)
    for phase in range(min(outputs, len(result))):
        nearest, remainder = divmod(phase * inputs, outputs)
        distance = np.arange(-reach, reach + 1) - remainder / outputs
        weights = np.sinc(bandwidth * distance) * np.cos(np.pi / 2 * distance / (reach + 1)) ** 2
        weights = (weights / weights.sum()).astype(np.float32)
        result[phase::outputs] = neighbours[nearest::inputs] @ weights
    return result
