"""Where the speech is in a recording, by Silero VAD, with wick and numpy alone.

`get_speech_timestamps` takes the arguments of the silero-vad package's function of that name, and
gives the same answers:

    model = wick.load("silero_vad.jit")
    get_speech_timestamps(samples, model, return_seconds=True)  # [{"start": 0.3, "end": 2.1}, ...]
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, Callable, Iterable, Iterator

import numpy as np

WINDOWS = {8000: 256, 16000: 512}  # the samples that the model takes at a time, by their rate


def speech_probabilities(audio: np.ndarray, model: Any, rate: int) -> Iterator[float]:
    """One for each window. The last window is filled up with silence."""
    window = WINDOWS[rate]
    model.reset_states()
    for start in range(0, len(audio), window):
        chunk = audio[start : start + window]
        if len(chunk) < window:
            chunk = np.pad(chunk, (0, window - len(chunk)))
        yield model(chunk, rate).item()


@dataclass
class Rules:
    """Speech begins at a probability of `rise`, and pauses below `fall`. Lengths are in samples."""

    rise: float
    fall: float
    shortest: float  # a segment must be longer, unless it was cut from a long one
    longest: float  # a segment that gets longer is cut
    ending_pause: float  # a pause of this length ends a segment
    cutting_pause: float  # a longer pause is a good place to cut
    cut_at_longest_pause: bool  # or else at the latest


@dataclass
class Segment:
    """Speech whose end is not known yet."""

    start: int
    quiet_since: int | None = None
    # Where it could be cut: the start of a pause, and its end once it has one.
    cuts: dict[int, int | None] = field(default_factory=dict)

    def resume(self, now: int, rules: Rules) -> None:
        since, self.quiet_since = self.quiet_since, None
        if since is None:
            return
        if since in self.cuts or (rules.cut_at_longest_pause and now - since > rules.cutting_pause):
            self.cuts[since] = now

    def pause(self, now: int, rules: Rules) -> int:
        """Returns where the pause began."""
        if self.quiet_since is None:
            self.quiet_since = now
        if not rules.cut_at_longest_pause and now - self.quiet_since > rules.cutting_pause:
            self.cuts = {self.quiet_since: None}
        return self.quiet_since

    def cut(self, now: int, is_quiet: bool) -> tuple[int, int | None]:
        """Where it ends, and where the next one starts if speech goes on."""
        if self.cuts:
            return max(self.cuts.items(), key=lambda pause: (pause[1] or now) - pause[0])
        return now, None if is_quiet or self.quiet_since is not None else now


def find_segments(
    probabilities: Iterable[float], window: int, length: int, rules: Rules
) -> Iterator[tuple[int, int]]:
    segment: Segment | None = None
    for index, probability in enumerate(probabilities):
        now, is_speech, is_quiet = (
            index * window,
            probability >= rules.rise,
            probability < rules.fall,
        )
        if segment is None:
            segment = Segment(now) if is_speech else None
            continue
        if is_speech:
            segment.resume(now, rules)
        if now - segment.start > rules.longest:
            end, following = segment.cut(now, is_quiet)
            yield segment.start, end
            segment = None if following is None else Segment(following)
        if segment and is_quiet and now - (end := segment.pause(now, rules)) >= rules.ending_pause:
            if end - segment.start > rules.shortest:
                yield segment.start, end
            segment = None
    if segment and length - segment.start > rules.shortest:
        yield segment.start, length


def widen(segments: list[tuple[int, int]], margin: float, length: int) -> list[tuple[int, int]]:
    """Adds a margin on each side. Neighbours that are too close for that share the gap."""
    gaps = [later[0] - earlier[1] for earlier, later in zip(segments, segments[1:])]
    margins = [margin, *(margin if gap >= 2 * margin else gap // 2 for gap in gaps), margin]
    return [
        (int(max(start - before, 0)), int(min(end + after, length)))
        for (start, end), before, after in zip(segments, margins, margins[1:])
    ]


def get_speech_timestamps(
    audio: Any,
    model: Any,
    threshold: float = 0.5,
    sampling_rate: int = 16000,
    min_speech_duration_ms: float = 250,
    max_speech_duration_s: float = math.inf,
    min_silence_duration_ms: float = 100,
    speech_pad_ms: float = 30,
    return_seconds: bool = False,
    time_resolution: int = 1,
    *,
    progress_tracking_callback: Callable[[float], None] | None = None,
    neg_threshold: float | None = None,
    min_silence_at_max_speech: float = 98,
    use_max_poss_sil_at_max_speech: bool = True,
) -> list[dict[str, float]]:
    """The start and end of each stretch of speech, in samples or in seconds.

    `audio` is one channel of floats from -1 to 1, at 8000 Hz or a multiple of 16000 Hz.
    """
    samples = np.asarray(audio)
    if samples.dtype.kind != "f":
        raise TypeError(f"expected floats from -1 to 1, but got {samples.dtype}; scale them first")
    if samples.ndim == 0 or samples.size != samples.shape[-1]:
        raise ValueError(f"expected one channel of samples, but got the shape {samples.shape}")
    step = sampling_rate // 16000 if sampling_rate > 0 and sampling_rate % 16000 == 0 else 1
    rate = sampling_rate // step
    if rate not in WINDOWS:
        raise ValueError(f"expected 8000 Hz or a multiple of 16000 Hz, but got {sampling_rate}")
    samples = samples.reshape(-1)[::step].astype(np.float32, copy=False)
    window, length, margin = WINDOWS[rate], len(samples), rate * speech_pad_ms / 1000

    probabilities = []
    for probability in speech_probabilities(samples, model, rate):
        probabilities.append(probability)
        if progress_tracking_callback:
            progress_tracking_callback(min(len(probabilities) * window / length, 1) * 100)

    rules = Rules(
        rise=threshold,
        fall=max(threshold - 0.15, 0.01) if neg_threshold is None else neg_threshold,
        shortest=rate * min_speech_duration_ms / 1000,
        longest=rate * max_speech_duration_s - window - 2 * margin,
        ending_pause=rate * min_silence_duration_ms / 1000,
        cutting_pause=rate * min_silence_at_max_speech / 1000,
        cut_at_longest_pause=use_max_poss_sil_at_max_speech,
    )
    segments = widen(list(find_segments(probabilities, window, length, rules)), margin, length)
    if not return_seconds:
        return [{"start": start * step, "end": end * step} for start, end in segments]
    return [
        {
            "start": round(start / rate, time_resolution),
            "end": min(round(end / rate, time_resolution), length / rate),
        }
        for start, end in segments
    ]
