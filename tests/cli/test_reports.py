import json
import re

TOOLS = "data/tools.pt"


def test_every_command_has_help_with_examples(wick):
    commands = re.findall(r"^  (\w+)  ", wick("--help").stdout, re.MULTILINE)
    assert {"run", "inspect", "bench"} <= set(commands)
    for command in commands:
        assert f"Examples:\n  wick {command}" in wick(command, "--help").stdout
    assert "no command 'walk'" in wick("walk", status=2).stderr


def test_inspect_describes_a_model(wick):
    report = json.loads(wick("inspect", TOOLS, "--json", "--graph").stdout)
    assert (report["format"], report["versions"]) == ("torchscript", {"file_format": 3})
    assert report["methods"][0]["signature"] == "forward(x: Tensor) -> Tensor"
    assert "aten::matmul" in report["methods"][0]["graph"]
    assert {"name": "weight", "dtype": "float32", "sizes": [2, 3], "bytes": 24} in report["tensors"]
    assert "aten::lstm.input" in report["operators"] and not report["missing_operators"]
    assert report["extra_files"] == {"labels.txt": 8, 'odd\x1b[31m"name': 1}
    text = wick("inspect", TOOLS).stdout
    assert "lstm.weight_hh_l0: float32[20, 5]" in text and "\x1b" not in text
    assert wick("inspect", TOOLS, "--extra", "labels.txt").stdout == "cat\ndog\n"


def test_inspect_says_which_methods_cannot_run(wick):
    report = json.loads(wick("inspect", "data/custom.pt", "--json").stdout)
    assert report["missing_operators"] == ["acme::fold", "acme::warp"]
    assert {method["name"] for method in report["methods"] if "error" in method} == {"forward"}


def test_bench_counts_passes_calls_and_operators(wick):
    words = ("bench", TOOLS, "--calls", "data/tools_calls.pt", "--passes", 5, "--profile")
    report = json.loads(wick(*words, "--json", "--threads", 2).stdout)
    assert (report["passes"], report["calls"], report["threads"]) == (5, 2, 2)
    assert 0 < report["min_us"] <= report["median_us"] <= report["p99_us"]
    assert {row["operator"]: row["calls"] for row in report["profile"]}["aten::add.int"] == 4
    assert "5 passes of 2 calls" in wick(*words).stdout


def test_ops_lists_names_or_schemas(wick):
    assert " lstm(2) " in wick("ops").stdout.replace("\n", " ")
    assert wick("ops", "aten::lstm_cell").stdout.startswith("aten::lstm_cell(Tensor input, ")
    assert "aten::relu(Tensor self) -> Tensor" in json.loads(wick("ops", "--json").stdout)
    assert "'warp'" in wick("ops", "warp", status=1).stderr
