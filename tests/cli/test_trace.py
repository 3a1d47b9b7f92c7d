"""wick trace, and wick run --bundled. tests/make/tracing.py has the models."""

import json
import zipfile

import pytest
import yaml
from conftest import ROOT

DATA = ROOT / "tests" / "data" / "trace"
PYTORCH = json.loads((DATA / "pytorch.json").read_text())
DTYPE_COUNT = 23
FOREIGN = b"foreign_library::some_operator"


@pytest.fixture
def trace(wick):
    def run(*words):
        return json.loads(wick("trace", *words, "--json").stdout)

    return run


def keeps_every_dtype(report, operator):
    return len(report["kernel_dtypes"][operator]) == DTYPE_COUNT


def rewritten(source, target, change):
    """A copy of an archive in which each entry is `change(name, content)`, or gone for None."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            if (content := change(name, old.read(name))) is not None:
                new.writestr(name, content)
    return target


def with_operator(folder, name):
    """foreign.ptl with another name for its operator, which is a string of its pickle."""
    old, new = (len(text).to_bytes(4, "little") + text for text in (FOREIGN, name))
    return rewritten(DATA / "foreign.ptl", folder / "renamed.ptl", lambda _, c: c.replace(old, new))


@pytest.mark.parametrize("name", PYTORCH)
def test_root_operators_and_classes_are_pytorchs(trace, name):
    report = trace(DATA / name)
    assert {key: report[key] for key in PYTORCH[name]} == PYTORCH[name]


def test_an_untaken_branch_opens_what_it_contains_and_feeds(wick, trace):
    report = trace(DATA / "branch.ptl")
    assert report["unreached_operators"] == ["aten::to.dtype"]
    assert keeps_every_dtype(report, "aten::to.dtype") and keeps_every_dtype(report, "aten::exp")
    assert report["kernel_dtypes"]["aten::cos"] == report["kernel_dtypes"]["aten::sin"] == ["Float"]
    assert (report["backends"], report["build_features"]) == (["CPU"], ["bytecode"])
    assert (
        "no input reached 1 operator: aten::to.dtype" in wick("trace", DATA / "branch.ptl").stderr
    )


def test_calls_add_to_the_bundled_inputs(trace):
    report = trace(DATA / "branch.ptl", "--calls", DATA / "branch_calls.pt")
    assert (report["inputs"], report["unreached_operators"]) == (2, [])
    assert report["kernel_dtypes"]["aten::to.dtype"] == ["Float", "Double"]


@pytest.mark.parametrize(
    "operator, fed_by",
    [
        ("aten::cosh", "an attribute that an untaken branch assigns"),
        ("aten::sinh", "an attribute whose dtype the next call sees"),
        ("aten::tanh", "an attribute that an untaken branch appends to"),
        ("aten::square", "an attribute that an uncalled method assigns"),
        ("aten::ceil", "a list that an untaken branch appends to"),
        ("aten::floor", "a loop that made no turn"),
        ("aten::sigmoid", "a loop whose second turn has another dtype"),
        ("aten::trunc", "a branch that an attribute decides"),
        ("aten::sign", "a dtype that an untaken branch chooses"),
        ("aten::erfc", "an untaken call through an interface"),
        ("aten::round", "branches that give different dtypes"),
    ],
)
def test_other_dtypes_can_come_by(trace, operator, fed_by):
    report = trace(DATA / "paths.pt", "--calls", DATA / "paths_calls.pt")
    assert operator in report["traced_operators"]
    assert keeps_every_dtype(report, operator), fed_by


def test_what_cannot_change_keeps_its_dtypes(trace):
    dtypes = trace(DATA / "paths.pt", "--calls", DATA / "paths_calls.pt")["kernel_dtypes"]
    assert dtypes["aten::atan"] == dtypes["aten::asinh"] == dtypes["aten::expm1"] == ["Float"]
    assert dtypes["aten::neg"] == ["Long"]  # only loading runs it


@pytest.mark.parametrize(
    "name, importer",
    [
        ("several.ptl", ["bytecode"]),
        ("several_flatbuffer.ptl", ["flatbuffer"]),
        ("several.pt", ["inflate", "torchscript"]),
    ],
)
def test_every_method_gets_its_inflated_inputs(wick, trace, name, importer):
    report = trace(DATA / name)
    assert (report["inputs"], report["build_features"]) == (3, importer)
    assert report["unreached_operators"] == ["aten::cumsum"]
    assert keeps_every_dtype(report, "aten::cumsum")
    assert report["kernel_dtypes"]["aten::amax"] == report["kernel_dtypes"]["aten::arange"]
    assert report["kernel_dtypes"]["aten::amax"] == ["Long"]
    results = wick("run", DATA / name, "--bundled", "--json").stdout.splitlines()
    assert [json.loads(line) for line in results] == [[3.0], [2500.0, 2500.0], 3]
    assert wick("run", DATA / name, "--bundled", "-m", "largest", "--json").stdout == "3\n"


def test_old_style_inputs_and_operators_that_others_call(trace):
    report = trace(DATA / "old_style.ptl")
    assert report["inputs"] == 2
    assert "aten::tril" in set(report["traced_operators"]) - set(report["root_operators"])
    assert report["kernel_dtypes"]["aten::tril"] == ["Float", "Double"]


def test_an_exported_program_runs_its_samples(wick, trace):
    report = trace(DATA / "exported.pt2")
    assert report["root_operators"] == [
        f"aten::{name}"
        for name in ("abs", "add.Tensor", "conv1d", "fft_rfft", "mul.Tensor", "relu", "view")
    ]
    assert (report["inputs"], report["unreached_operators"]) == (1, [])
    brought_in = {"wick::convolution", "wick::check_tensor", "aten::add.Scalar", "aten::reshape"}
    assert brought_in <= set(report["traced_operators"])
    assert report["kernel_dtypes"]["aten::abs"] == ["Float", "ComplexFloat"]
    assert report["kernel_dtypes"]["wick::convolution"] == ["Float"]
    assert {"export", "fft"} <= set(report["build_features"])
    results = json.loads(wick("run", DATA / "exported.pt2", "--bundled", "--json").stdout)
    assert results == [[1, 3, 1, 3], [2, 0]]


def test_without_inputs_every_dtype_is_kept(wick, trace, tmp_path):
    def drop_samples(name, content):
        return b"" if "sample_inputs" in name else content

    model = rewritten(DATA / "exported.pt2", tmp_path / "bare.pt2", drop_samples)
    done = wick("trace", model)
    assert "has no inputs to run, so it keeps every dtype" in done.stderr
    assert yaml.safe_load(done.stdout)["include_all_non_op_selectives"] is True
    report = trace(model)
    assert report["unreached_operators"] == report["root_operators"]
    assert "wick::convolution" in report["kernel_dtypes"]
    assert all(keeps_every_dtype(report, name) for name in report["kernel_dtypes"])
    assert "has no bundled inputs" in wick("run", model, "--bundled", status=1).stderr


def test_calls_are_the_way_past_inputs_that_fail(wick, tmp_path):
    def spoil(name, content):
        return content.replace(b"get_inputs_function_name", b"get_inputs_function_nome")

    model = rewritten(DATA / "branch.ptl", tmp_path / "spoilt.ptl", spoil)
    assert "get_inputs_function_name" in wick("trace", model, status=1).stderr
    done = wick("trace", model, "--calls", DATA / "branch_calls.pt")
    assert "only the calls are traced" in done.stderr


def test_a_path_on_which_an_input_failed_counts_as_untaken(trace):
    report = trace(DATA / "halfway.ptl", "--calls", DATA / "branch_calls.pt")
    assert report["inputs"] == 1 and keeps_every_dtype(report, "aten::exp")
    assert report["kernel_dtypes"]["aten::cos"] == ["Float"]


def test_several_models_give_the_union(trace):
    models = [DATA / name for name in ("branch.ptl", "quantized.ptl", "exported.pt2", "paths.pt")]
    together, alone = trace(*models), [trace(model) for model in models]
    for key in ("root_operators", "traced_operators", "custom_classes", "build_features"):
        assert set(together[key]) == set().union(*(report[key] for report in alone))
    for name, dtypes in together["kernel_dtypes"].items():
        assert set(dtypes) == set().union(*(one["kernel_dtypes"].get(name, ()) for one in alone))


def test_training_models_bring_in_the_training_forms(wick):
    operators = yaml.safe_load(wick("trace", DATA / "training.ptl").stdout)["operators"]
    training = {name for name, entry in operators.items() if entry["is_used_for_training"]}
    assert {"aten::native_batch_norm", "aten::native_dropout", "aten::bernoulli_.float"} < training
    assert "is_used_for_training: true" not in wick("trace", DATA / "quantized.ptl").stdout


@pytest.mark.parametrize(
    "operator, backend",
    [("metal_prepack::linear_run", "Metal GPU"), ("vulkan_prepack::run_linear", "Vulkan GPU")],
)
def test_a_model_for_a_gpu_is_reported_and_not_run(wick, tmp_path, operator, backend):
    done = wick("trace", with_operator(tmp_path, operator.encode()), "--json")
    report = json.loads(done.stdout)
    assert (report["backends"], report["inputs"], report["traced_operators"]) == ([backend], 0, [])
    assert operator in report["root_operators"] and backend in done.stderr


def test_a_model_with_an_operator_of_its_own_is_still_reported(wick, trace):
    report = trace(DATA / "foreign.ptl")
    assert report["missing_operators"] == [FOREIGN.decode()]
    assert keeps_every_dtype(report, "aten::relu")
    done = wick("trace", DATA / "foreign.ptl")
    assert "can't be run" in done.stderr
    assert yaml.safe_load(done.stdout)["operators"][FOREIGN.decode()]["debug_info"]


@pytest.mark.parametrize(
    "name",
    [
        "a: b # c",
        'q"\\\n- x',
        "null",
        "1e3",
        "*star",
        "ends::",
        "é\u2028\x85\x1b[0m😀",
        "a::b" * 400,
    ],
)
def test_names_stay_text(wick, trace, tmp_path, name):
    model = with_operator(tmp_path, name.encode())
    done = wick("trace", model)
    assert name in yaml.safe_load(done.stdout)["operators"]
    assert name in trace(model)["root_operators"]
    assert "\x1b" not in done.stdout + done.stderr


def test_the_file_has_the_layout_of_pytorchs_tracer(wick, tmp_path):
    output = tmp_path / "ops.yaml"
    done = wick("trace", DATA / "quantized.ptl", DATA / "branch.ptl", "-o", output, "--json")
    report, written = json.loads(done.stdout), yaml.safe_load(output.read_text())
    assert written == {
        "include_all_non_op_selectives": False,
        "build_features": report["build_features"],
        "operators": written["operators"],
        "kernel_metadata": report["kernel_dtypes"],
        "custom_classes": ["CellParamsBase", "LinearPackedParamsBase"],
    }
    operators = written["operators"]
    assert set(operators) == {*report["root_operators"], *report["traced_operators"]}
    assert [name for name in operators if operators[name]["is_root_operator"]] == (
        report["root_operators"]
    )
    assert not any(entry["include_all_overloads"] for entry in operators.values())


def test_a_failure_leaves_the_output_as_it_was(wick, tmp_path):
    output, model = tmp_path / "ops.yaml", tmp_path / "model.ptl"
    output.write_text("earlier")
    model.write_bytes((DATA / "branch.ptl").read_bytes())
    calls = "--calls", DATA / "paths_calls.pt"
    assert "model.ptl: call 1: " in wick("trace", model, *calls, "-o", output, status=1).stderr
    assert "absent.ptl" in wick("trace", model, "absent.ptl", "-o", output, status=1).stderr
    for command in (("trace", model), ("run", model, "--bundled")):
        assert "would replace the model" in wick(*command, "-o", model, status=2).stderr
    assert output.read_text() == "earlier" and sorted(tmp_path.iterdir()) == [model, output]


def test_bundled_goes_without_other_inputs(wick):
    assert "goes without" in wick("run", DATA / "branch.ptl", "1", "--bundled", status=2).stderr
    done = wick("run", DATA / "several.ptl", "--bundled", "-m", "unbundled", status=1)
    assert "no bundled inputs for unbundled" in done.stderr
