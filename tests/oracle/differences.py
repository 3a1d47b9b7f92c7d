"""Where wick differs from PyTorch on purpose. Each entry gives its reason."""

from judging import allow, skip

EMPTY = r"\w\[(\d+, )*0[],]"
REFUSES = "PyTorch accepts it, but wick says: "
ACCEPTS = "wick accepts it, but PyTorch says: "

skip(
    "_thnn_.*|mkldnn_rnn_layer|fbgemm_.*",
    "no recipe, and PyTorch crashes on arguments that don't fit",
)
skip("quantized_.*", "no packed weights are drawn")
skip(r"to\.prim_\w+", "called from Python, PyTorch runs another overload")
skip("cuda|pin_memory", "wick keeps the tensor on the CPU, so that models made on a GPU run")

allow(".*", f"{EMPTY}.*{REFUSES}not implemented", "PyTorch skips its checks where there is no work")
allow(".*", f"{ACCEPTS}.*INTERNAL ASSERT FAILED", "a fault of PyTorch's, and no rule")
allow(".*", f"{ACCEPTS}MKL FFT error", "its library can't do a batch of no transforms")
allow("_?conj|mH|adjoint", "complex.*a copy", "wick conjugates at once, and has no lazy views")
allow(
    "cum(max|min|sum|prod)|kthvalue",
    rf"\[\w+\[\], .*{REFUSES}not implemented",
    "PyTorch skips its checks for a single element",
)
allow("abs|absolute", f"complex.*{REFUSES}.*to have dtype", "`out` must be real")
allow("(std|var)_mean", "is -?inf, not nan", "PyTorch's running mean makes NaN of an infinity")
allow("gelu", "'none'.*is inf, not nan", "only PyTorch's AVX-512 kernel makes NaN of an infinity")
allow("isin|kron|take_along_dim", f"{ACCEPTS}view size", "PyTorch can't flatten every layout")
allow(
    "stft",
    f"True]: {ACCEPTS}setStorage",
    "with align_to_window, PyTorch may count a frame too many",
)
allow("(lin|log)space", rf", 0, .*{REFUSES}a range with", "`out` goes unchecked for no steps")
allow(
    "uniform",
    rf"complex\d*{EMPTY}.*{REFUSES}expected a finite",
    "only empty complex goes unchecked",
)
allow("l1_loss", f"{REFUSES}not implemented for u?int", "a loss is of floats")
allow("i?stft", f"{ACCEPTS}.*(return_complex|complex-valued)", "old files use pairs of reals")
allow("frobenius_norm", "no such overload", "files from before PyTorch 2.0 call it")
allow("norm", f"complex.*{ACCEPTS}Expected out tensor", "it makes its own `out` of the wrong dtype")
allow(
    "mode|nansum|.*_window",
    f"{REFUSES}not implemented for complex",
    "complex only by accident",
)
allow(
    "pow|lerp", f"{REFUSES}.*(to hold it|to be written)", "PyTorch checks `out` only on some paths"
)
allow(".*", f"{ACCEPTS}.*BComplex32", "PyTorch promotes to a dtype that it can't compute in")
allow("result_type", "bfloat16.*is 9, not 46", "the same, BComplex32, for which wick has complex64")
allow(
    "fft_r?fftfreq", f"{REFUSES}n must not be negative", "PyTorch checks the result's size instead"
)
allow("angle", "the strides are", "it is always row-major here, and in PyTorch only for complex")
allow("dequantize", "a copy", "a plain tensor is made row-major")
allow(
    "_choose_qparams_per_tensor",
    "to have dtype float32|no scale fits",
    "only finite float32 is ever quantized",
)
allow("_assert_tensor_metadata", "strides mismatch", "wick may choose other strides than PyTorch")
allow("prod", "not nan", "PyTorch's float16 products overflow on the way; wick's are in float64")
allow("prod", r"\[float16.*not -?inf$", "the same, where its order of multiplying decides")
allow(
    "fill_diagonal", f"True]: {ACCEPTS}setStorage", "with wrap, PyTorch assumes row-major strides"
)
allow(
    "masked_(scatter|select)",
    f"uint8.*{ACCEPTS}.*(boolean masks|BoolTensor)",
    "old files use uint8",
)
allow("pdist", f"{REFUSES}not implemented", "PyTorch skips its checks for one point")
allow("_pdist_forward", f"{REFUSES}expected self to have 2", "PyTorch misreads it as a matrix")
allow("randn?", rf"\b0[],].*{REFUSES}not implemented", "PyTorch skips its checks for no elements")

CONVOLUTIONS = r"_?conv\w+"
allow(
    CONVOLUTIONS,
    r"\[\d+, \d+, \d+\], .*the strides are",
    "in 3d, PyTorch's layout depends on its backend",
)
allow(CONVOLUTIONS, f"{REFUSES}.*output of size 0", "only one of PyTorch's backends allows it")
allow("bilinear", f"{ACCEPTS}cannot reshape", "PyTorch can't reshape an empty operand")
allow(r"\w*max_pool3d\w*", f"{ACCEPTS}Unsupported memory format", "it misreads a missing batch")
allow(
    "max_pool3d_with_indices",
    r"by \[\d+, 1, .*element.* is \d+, not \d+$",
    "its channels-last kernel drops the depth from some indices",
)
allow(r"add(mv|bmm)", EMPTY, "PyTorch skips its checks and its broadcast where there is no work")
allow(
    "addr|embedding_renorm|tensordot|(_fused_)?rms_norm|adaptive_avg_pool.d",
    f"{REFUSES}not implemented for (bool|complex)",
    "no use in a model",
)
allow("_fused_rms_norm", f"{REFUSES}expected", "PyTorch checks the shape only in rms_norm")
allow(
    r"\w*batch_norm\w*",
    r"\[b?float16\[\d+, \d+\].*True.*element",
    "PyTorch rounds a 16-bit mean first",
)
allow(
    r"conv_transpose\w+|_?convolution", r"\[b?float16.*element", "PyTorch rounds each partial sum"
)
allow("addbmm", f"{REFUSES}.*in place", "PyTorch resizes its target")
allow("scaled_dot_product_attention", f"{EMPTY}.*{REFUSES}the heads", "it has no heads to group")
allow(
    "_nested_tensor_from_mask|to_padded_tensor", "", "nested tensors exist only within an encoder"
)

skip(r"tensor|as_tensor\.list", "called from Python, PyTorch can't tell the type of the list")
allow("_pad_circular|pad", f"{REFUSES}circular padding", "PyTorch wraps into what it has cropped")
allow(
    "(reflection_|replication_)?pad(.d)?",
    f"{REFUSES}re.* padding of .*-",
    "PyTorch lets some dimensions, but not all, be cropped to nothing",
)
allow("binary_cross_entropy_with_logits", "uint8.*element", "PyTorch wraps pos_weight - 1 around")
allow(r"rnn_\w+_cell", f"{REFUSES}not implemented for u?int", "a recurrence is of floats")
allow("quantized_(gru|lstm)", "it needs a recipe", "packed weights are not drawn")
