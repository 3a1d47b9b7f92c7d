"""examples/python, with a model that takes anything loud for speech."""

import json
import os
import subprocess
import sys
import time
import wave
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples" / "python"
sys.path.insert(0, str(EXAMPLES))
from wav_files import read_wav, resample  # noqa: E402

# The tone lasts from 1 s to 2 s. That is windows 31 to 62, and a margin of 30 ms.
SPEECH = [{"start": 0.962, "end": 2.046}]
ENVIRONMENT = {
    **os.environ,
    "PYTHONPATH": os.pathsep.join(
        os.path.abspath(folder)
        for folder in (HERE / "loopback", *os.environ.get("PYTHONPATH", "").split(os.pathsep))
        if folder
    ),
}


def tone(rate, hertz=440):
    seconds = np.arange(3 * rate) / rate
    return np.sin(2 * np.pi * hertz * seconds) * 0.5 * (abs(seconds - 1.5) < 0.5)


def write_tone(path, rate=16000):
    path.parent.mkdir(exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((tone(rate) * 32768).round().astype("<i2").tobytes())
    return path


def sox(source, *options):
    target = source.with_name("converted.wav")
    subprocess.run(["sox", "-V1", "-D", source, *options, target], check=True)
    return target.read_bytes()


@pytest.mark.parametrize(
    "options",
    ["-b 8", "-b 24", "-b 32", "-B -b 16", "-c 2", "-c 6 -b 24", "-e a-law", "-e mu-law"]
    + ["-e float -b 32", "-e float -b 64"],
)
def test_samples_are_those_that_sox_reads(tmp_path, options):
    recording = read_wav(sox(write_tone(tmp_path / "tone.wav"), *options.split()))
    command = ["sox", "-V1", tmp_path / "converted.wav", "-t", "f32", "-L", "-", "remix", "1"]
    expected = np.frombuffer(subprocess.check_output(command), "<f4")
    assert recording[1:] == (16000, False) and abs(expected).max() > 0.4
    np.testing.assert_allclose(recording[0], expected, atol=1e-6)


def test_headers_as_recorders_leave_them(tmp_path):
    plain = write_tone(tmp_path / "tone.wav").read_bytes()
    head, samples = plain[:36], plain[44:]
    sizes = b"ds64\x1c\0\0\0" + bytes(8) + len(samples).to_bytes(8, "little") + bytes(12)
    for content in [
        head + b"LIST\3\0\0\0odd\0" + plain[36:] + b"id3 \2\0\0\0xx",
        head + b"data\0\0\0\0" + samples,
        head + b"data\xff\xff\xff\xff" + samples,
        b"RF64" + head[4:12] + sizes + head[12:] + b"data\xff\xff\xff\xff" + samples + b"tail",
    ]:
        np.testing.assert_equal(read_wav(content), read_wav(plain))
    assert read_wav(plain[:-1001])[2]


def test_what_cannot_be_read_says_why(tmp_path):
    path = write_tone(tmp_path / "tone.wav")
    plain = path.read_bytes()
    for content, words in [
        (b"", "empty"),
        (b"ID3 and so on", "not a WAV file.*ffmpeg"),
        (sox(path, "-e", "ima-adpcm"), "compressed.*ffmpeg"),
        (plain[:30], "damaged"),
        (plain[:22] + b"\0\0" + plain[24:], "0 channels"),
    ]:
        with pytest.raises(ValueError, match=words):
            read_wav(content)


@pytest.mark.parametrize("rate", [11025, 22050, 44100, 48000])
def test_resampling_keeps_speech_and_drops_what_would_alias(rate):
    steady = slice(17000, 31000)
    kept = resample(tone(rate, 3000).astype(np.float32), rate, 16000)
    assert len(kept) == 48000
    np.testing.assert_allclose(kept[steady], tone(16000, 3000)[steady], atol=1e-3)
    if rate > 20000:
        assert abs(resample(tone(rate, 10000).astype(np.float32), rate, 16000)[steady]).max() < 1e-3


def find_speech(*arguments, status):
    done = subprocess.run(
        [sys.executable, EXAMPLES / "find_speech.py", HERE / "data/loudness.pt", *arguments],
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == status and "beyond loopback" not in done.stderr, done.stderr
    lines = map(json.loads, done.stdout.splitlines())
    return {Path(line["file"]).name: line for line in lines}, done.stderr


def test_one_file(tmp_path):
    found, _ = find_speech(write_tone(tmp_path / "a.wav", 44100), status=0)
    assert (found["a.wav"]["seconds"], found["a.wav"]["speech"]) == (3, SPEECH)
    assert "No such file" in find_speech(tmp_path / "b.wav", status=1)[1]
    (tmp_path / "a.wav").unlink()
    assert "no WAV files" in find_speech(tmp_path, status=1)[1]


def assert_folder_is_handled(folder, *options):
    good = {f"{rate + copy}.WAV": rate for rate in (8000, 16000, 48000) for copy in range(4)}
    for name, rate in good.items():
        write_tone(folder / "inner" / name, rate)
    (folder / "bad.wav").write_text("no audio")
    (folder / "gone.wav").symlink_to("nowhere")
    (folder / "notes.txt").write_text("no audio")
    (folder / "._16000.WAV").write_text("what macOS adds")
    found, messages = find_speech(folder, *options, status=1)
    assert "not a WAV file" in found.pop("bad.wav")["error"]
    assert "No such file" in found.pop("gone.wav")["error"]
    assert {name: line["speech"] for name, line in found.items()} == dict.fromkeys(good, SPEECH)
    assert "1 of 14 files" in messages and "14 of 14 files, 2 failed" in messages
    assert "bad.wav': this is not" in messages


def test_a_folder_on_the_local_cluster(tmp_path):
    assert_folder_is_handled(tmp_path)


def start(stack, folder, program, *arguments):
    """Outside the examples' folder, so that the workers can't import them."""
    command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *map(str, arguments)]
    command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=ENVIRONMENT))
    stack.callback(process.kill)
    return process


def test_a_folder_on_a_given_scheduler(tmp_path):
    known = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        scheduler = start(stack, tmp_path, "scheduler", "--port", 0, "--scheduler-file", known)
        while not known.exists() or not known.read_text().rstrip().endswith("}"):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(known.read_text())["address"]
        start(stack, tmp_path, "worker", address, "--no-nanny", "--nthreads", 2)
        for name, options in ("shared", []), ("sent", ["--send"]):
            (tmp_path / name).mkdir()
            assert_folder_is_handled(tmp_path / name, "--scheduler", address, *options)
