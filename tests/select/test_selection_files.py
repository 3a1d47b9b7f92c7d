"""The forms of a selection file, and what a mistake in one says."""

import pytest

LISTED = "# for the app\n- aten::relu6\n- aten::mul.Tensor\n"
LINES = "# for the app\naten::relu6\n\n# and\naten::mul.Tensor  # this\n"
MAPPED = """\
operators:
  aten::relu6:
    is_root_operator: true
  "aten::mul.Tensor":
"""
FROM_PYTORCHS_TRACER = """\
include_all_non_op_selectives: false
build_features: []
operators:
  aten::conv2d:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
  aten::_slow_conv2d_forward:
    is_used_for_training: false
    is_root_operator: false
    include_all_overloads: false
  prim::TupleUnpack:
    is_root_operator: true
kernel_metadata:
  slow_conv2d_cpu:
  - Float
  copy_kernel:
  - QUInt4x2
custom_classes:
- LinearPackedParamsBase
"""


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        MAPPED.replace(" ", "\u00a0"),
        MAPPED,
        '["aten::relu6", "aten::mul.Tensor"]',
        "operators: [aten::relu6, aten::mul.Tensor]",
        "---\n- aten::relu6\n---\n- aten::mul.Tensor\n",
        "aten::relu6, aten::mul.Tensor",
        LISTED.replace("\n", "\r\n"),
        LINES.replace("\n", "\r\n"),
        LINES.replace("\n", "\r"),
        "\ufeff" + MAPPED.replace("\n", "\r\n"),
        "\ufeff" + LINES,
        ("\ufeff" + MAPPED).encode("utf-16-le"),
        ("\ufeff" + LINES).encode("utf-16-be"),
        ("# für die App\n" + LISTED).encode("latin-1"),
    ],
)
def test_every_form_of_a_list_is_read(plan, content):
    made = plan(content)
    assert {"aten::relu6", "aten::mul.Tensor"} <= made.operators and not made.remarks
    assert "aten::mul.out" not in made.operators


@pytest.mark.parametrize(
    "content, line, words",
    [
        ("- aten::relu\n- aten::sigmod\n", 2, "'aten::sigmod'; did you mean aten::sigmoid?"),
        ("aten::relu\r\n\r\naten::add.Tenser\r\n", 3, "did you mean aten::add.Tensor?"),
        ("- atan::relu\n", 1, "did you mean aten::relu?"),
        ("- aten:relu\n", 1, "did you mean aten::relu?"),
        ("- relu\n", 1, "did you mean aten::relu?"),
        ("- aten::nothing_like_any_of_them\n", 1, "`wick ops` lists them"),
        ("operators:\n  aten::relux:\n    is_root_operator: false\n", 2, "'aten::relux'"),
        ("operators: aten::relu\nkernel_metadata:\n  aten::rellu: [Float]\n", 3, "'aten::rellu'"),
        ("operators: aten::relu\nkernel_metadata:\n  aten::relu:\n  - Flaot\n", 4, "no dtype"),
        ("operators: aten::relu\nbuild_features:\n- torchscrip\n", 3, "torchscript"),
        ("\noperator:\n- aten::relu\n", 2, "'operator' is none of operators"),
        ("operators:\n  aten::relu:\n    aten::add:\n", 3, "indent it like the others"),
        ("operators:\n  aten::relu:\n    is_root_operator: 2\n", 3, "true or false"),
        ("operators:\n\t- aten::relu\n", 2, "no valid YAML"),
        ('- "aten::\\e[2J"\n', 1, "'aten::?[2J'"),
        ("[" * 100_000, 1, "nested too deeply"),
        ("# nothing yet\n", 1, "names no operator"),
        (b"PK\3\4\0\0", 1, "no valid YAML"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_mistake_is_named_with_its_line(plan, content, line, words):
    remarks = plan(content, status=1).remarks
    assert remarks.startswith(f"ops.yaml:{line}: error: ") and words in remarks


def test_every_misspelling_is_reported_with_its_file(plan):
    remarks = plan("- aten::rellu\n", "- aten::relu\n- aten::tahn\n", status=1).remarks
    assert [line.split(": ")[0] for line in remarks.splitlines()] == ["ops.yaml:1", "ops1.yaml:2"]


def test_pytorchs_tracer_names_much_that_wick_has_no_need_of(plan):
    made = plan(FROM_PYTORCHS_TRACER)
    assert not made.remarks
    assert made.refused["aten::conv2d"] == 0
    assert {"wick::convolution", "quantized.LinearPackedParamsBase::bias"} <= made.operators


def test_operators_that_wick_lacks_only_warn(plan):
    remarks = plan("- aten::relu\n- aten::linalg_eig\n- acme::scale\n").remarks.splitlines()
    assert remarks[0].startswith("ops.yaml:2: warning: wick lacks aten::linalg_eig")
    assert remarks[1].startswith("ops.yaml:3: warning:") and "wick_register_operator" in remarks[1]


def test_a_misspelling_stops_cmake(configure):
    (configure.folder / "typed by hand.yaml").write_text("- aten::tanh\n- aten::sigmod\n")
    done = configure("-DWICK_SELECT=least.yaml;typed by hand.yaml")
    assert done.returncode != 0
    assert f"{configure.folder}/typed by hand.yaml:2: error: " in done.stderr


@pytest.mark.parametrize(
    "options, words",
    [
        (["-DWICK_SELECT=absent.yaml"], "absent.yaml"),
        (["-DWICK_SELECT=least.yaml", "-DWICK_ISAS=avx2,sse"], "no instruction set 'sse'"),
    ],
)
def test_a_wrong_option_stops_cmake(configure, options, words):
    done = configure(*options)
    assert done.returncode != 0 and words in " ".join(done.stderr.split())
