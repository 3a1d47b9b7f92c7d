import json
import struct
import zlib

import pytest

TOOLS = "data/tools.pt"


def write_png(path, rows):
    """`rows` holds a (red, green, blue, alpha) for each pixel."""

    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 6, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + bytes(sum(row, ())) for row in rows))
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )
    return path


@pytest.fixture
def ramp(tmp_path):
    """4 by 2 pixels: red rises to the right, green downwards, and blue is full."""
    return write_png(
        tmp_path / "ramp.dat", [[(85 * x, 255 * y, 255, 9) for x in range(4)] for y in range(2)]
    )


def planes(wick, *words):
    (image,) = json.loads(wick("run", TOOLS, "-m", "echo", "--json", *words).stdout)
    return [[[round(level, 4) for level in row] for row in plane] for plane in image]


def test_an_image_becomes_planes_of_levels(wick, ramp):
    assert planes(wick, ramp) == [[[0, 0.3333, 0.6667, 1]] * 2, [[0] * 4, [1] * 4], [[1] * 4] * 2]
    assert planes(wick, ramp, "--gray", "--crop", "2x1") == [[[0.2137, 0.3133]]]
    assert planes(wick, ramp, "--mean", "0.5", "--std", "1,2,0.25")[2][0][0] == 2
    assert planes(wick, ramp, "--mean", "imagenet", "--std", "imagenet")[2][0][0] == 2.64


def test_resizing_is_antialiased_bilinear(wick, ramp):
    assert planes(wick, ramp, "--size", 1) == [[[0.2381, 0.7619]], [[0.5, 0.5]], [[1, 1]]]
    assert planes(wick, ramp, "--size", "1x4")[1] == [[0], [0.25], [0.75], [1]]


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--size", "3x"], 2, "640x480"),
        (["--mean", "1,2"], 2, "3 channels"),
        (["--mean", "1,"], 2, "3 channels"),
        (["--std", "0"], 2, "positive"),
        (["--crop", "3"], 1, "3x3 pixels from 4x2"),
        (["--softmax"], 2, "--top"),
        (["--top", "1", "--labels", "labels.txt"], 1, "2 labels"),
        (["--top", "1", "--labels", "absent"], 1, "no extra file"),
    ],
)
def test_mistakes(wick, ramp, words, status, said):
    assert said in wick("run", TOOLS, "-m", "echo", ramp, *words, status=status).stderr


def test_a_damaged_image_is_called_one(wick, ramp):
    ramp.write_bytes(ramp.read_bytes()[:40])
    assert "can't decode the image" in wick("run", TOOLS, ramp, status=1).stderr


@pytest.mark.parametrize(
    "text",
    [b"red\ngreen\nblue", b"\xef\xbb\xbfred\r\ngreen\r\nblue\r\n\r\n", b"red\rgreen\rblue\r"],
)
def test_top_names_the_best_classes(wick, ramp, tmp_path, text):
    (tmp_path / "labels").write_bytes(text)
    words = ("run", TOOLS, "-m", "channel_means", ramp, "--labels", tmp_path / "labels", "--top")
    assert wick(*words, 2).stdout == "    1.0000      2  blue\n    0.5000      0  red\n"
    best = json.loads(wick(*words, 9, "--softmax", "--json").stdout)
    assert [entry["label"] for entry in best] == ["blue", "red", "green"]
    assert best[0]["score"] == pytest.approx(0.45186276)


def test_labels_may_come_with_the_model(wick):
    assert wick(
        "run", TOOLS, "[[1.0, 0, 1]]", "--top", 1, "--labels", "labels.txt"
    ).stdout.split() == ["18.0000", "1", "dog"]
