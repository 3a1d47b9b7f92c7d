"""What a selection keeps, and what it leaves out."""

import json
import os
import re
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
BYTECODE = "build_features: [bytecode]\n"
INT64, FLOAT32, FLOAT64 = 1 << 4, 1 << 6, 1 << 7
LIBRARIES = {"zlib.h", "json-c/json.h", "kiss_fftr.h"}
SOME_CASES = ["mobile-upgraded-v8", "mobile-v9", "script-oldest", "layers-fused", "export-state"]
# The whole of .ci/checks/selective gives the other cases, and the corpus.
MODELS = os.environ.get("WICK_MODELS", "").split() or [
    TESTS / "cases" / f"{name}.model" for name in SOME_CASES
]


def test_the_planner_finds_the_operators_that_the_build_does(plan, wick):
    schemas = json.loads(wick("ops", "--json").stdout)
    assert plan("include_all_operators: true").operators == {s.split("(")[0] for s in schemas}


@pytest.mark.parametrize("model", MODELS, ids=lambda path: "/".join(Path(path).parts[-2:]))
def test_root_operators_bring_in_all_that_importers_and_passes_make_of_them(plan, wick, model):
    traced = json.loads(wick("trace", model, "--json").stdout)
    roots = set(traced["root_operators"]) - set(traced["missing_operators"])
    made = plan(
        json.dumps({"operators": sorted(roots), "build_features": traced["build_features"]})
    )
    report = json.loads(wick("inspect", model, "--json").stdout)
    compiled = re.findall(r"([\w.]+::[\w.]+)\(", wick("inspect", model, "--graph").stdout)
    needed = {*report["operators"], *compiled} - {*report["missing_operators"]}
    assert needed - made.operators == set()


@pytest.mark.parametrize(
    "listed, brought",
    [
        ("aten::conv2d", "wick::convolution"),
        ("aten::addmm", "wick::linear"),
        ("aten::max_pool2d_with_indices", "aten::max_pool2d"),
        ("prepacked::conv2d_clamp_run", "wick::conv2d_clamp_run"),
        ("aten::div.Tensor", "aten::div.Tensor_mode"),
        ("aten::mul", "aten::mul.int"),
        ("quantized::linear_prepack", "quantized.LinearPackedParamsBase::unpack"),
    ],
)
def test_an_operator_comes_only_with_its_cause(plan, listed, brought):
    assert brought in plan(f"{BYTECODE}operators: {listed}").operators
    assert brought not in plan(f"{BYTECODE}operators: aten::relu").operators


def test_torchscript_keeps_every_overload_that_could_be_chosen_instead(plan):
    listed = "operators: [aten::pow.int]\n"
    assert "aten::pow.float" not in plan(listed + BYTECODE).operators
    kept = plan(listed + "build_features: [torchscript]").operators
    assert "aten::pow.float" in kept and "aten::pow.Tensor_Scalar" not in kept


def selecting(operator, dtypes):
    return f"{BYTECODE}operators: [{operator}]\nkernel_metadata: {{{operator}: {dtypes}}}\n"


def test_dtypes_drop_loops_and_whole_files(plan):
    made = plan(selecting("aten::mul.Tensor", "[Float, int64]"))
    assert made.refused["aten::mul.Tensor"] == 0xFFFFFFFF & ~(FLOAT32 | INT64)
    assert made.keeps("mul_i64") and not made.keeps("mul_f64") and not made.keeps("mul_c128")
    assert "ops/static_int8/activations.c" not in made.words("library_sources")


def test_one_operator_with_every_dtype_leaves_the_others_limited(plan):
    made = plan(selecting("aten::mul.Tensor", "[Float]"), "- aten::sub.Tensor")
    assert made.keeps("sub_f64") and not made.keeps("mul_f64")


def test_files_add_up_their_dtypes(plan):
    floats, doubles = (selecting("aten::mul.Tensor", d) for d in ("[Float]", "[Double]"))
    assert plan(floats, doubles).refused["aten::mul.Tensor"] == 0xFFFFFFFF & ~(FLOAT32 | FLOAT64)
    assert plan(floats, "- aten::mul.Tensor").refused["aten::mul.Tensor"] == 0
    assert plan(floats + "include_all_non_op_selectives: true").refused["aten::mul.Tensor"] == 0


def test_what_an_operator_computes_inside_keeps_every_dtype(plan):
    made = plan(selecting("aten::conv2d", "[Float]"))
    assert made.keeps("add_f64") and made.keeps("wk_convolve_by_winograd")
    assert not plan(selecting("aten::conv1d", "[Float]")).keeps("wk_convolve_by_winograd")


@pytest.mark.parametrize(
    "features, operator, libraries",
    [
        ("bytecode, flatbuffer", "aten::lstm", set()),
        ("bytecode, inflate", "aten::conv2d", {"zlib.h"}),
        ("torchscript", "aten::linear", {"zlib.h"}),
        ("export", "aten::linear", {"json-c/json.h"}),
        ("bytecode", "aten::stft", {"kiss_fftr.h"}),
    ],
)
def test_a_library_is_needed_only_by_what_uses_it(plan, features, operator, libraries):
    made = plan(f"build_features: [{features}]\noperators: [{operator}]")
    assert made.words("library_headers") & LIBRARIES == libraries


def test_a_list_without_importers_gets_them_all(plan):
    features = plan("- aten::relu").words("library_features")
    assert features == {"bytecode", "flatbuffer", "torchscript", "export", "inflate"}


def test_a_feature_brings_those_that_it_is_built_on(plan):
    made = plan("build_features: [bytecode, checkpoint_writing]")
    assert made.words("library_features") == {
        "bytecode",
        "checkpoint_reading",
        "checkpoint_writing",
    }


def test_cmake_looks_for_no_library_that_is_not_needed(configure):
    assert not re.search(r"^(ZLIB|JSON_C|KISSFFT)_", configure.first_cache, re.MULTILINE)
