"""Where wick differs from PyTorch on purpose. Each entry gives its reason."""

from judging import allow, skip

EMPTY = r"\w\[(\d+, )*0[],]"
REFUSES = "PyTorch accepts it, but wick says: "
ACCEPTS = "wick accepts it, but PyTorch says: "

skip(
    "_thnn_.*|mkldnn_rnn_layer|fbgemm_.*",
    "no recipe, and PyTorch crashes on arguments that don't fit",
)
skip("quantized_.*|q_.*|qscheme|int_repr", "no quantized tensors or packed weights are drawn")
skip(r"to\.prim_\w+", "called from Python, PyTorch runs another overload")
skip("cuda|pin_memory", "wick keeps the tensor on the CPU, so that models made on a GPU run")

allow(".*", f"{EMPTY}.*{REFUSES}not implemented", "PyTorch skips its checks where there is no work")
allow(".*", f"{ACCEPTS}.*INTERNAL ASSERT FAILED", "a fault of PyTorch's, and no rule")
allow(".*", f"{ACCEPTS}MKL FFT error", "its library can't do a batch of no transforms")
allow("_?conj|mH|adjoint", "complex.*a copy", "wick conjugates at once, and has no lazy views")
allow(
    "cum(max|min|sum|prod)",
    rf"\[\w+\[\], .*{REFUSES}not implemented",
    "PyTorch skips its checks for a single element",
)
allow("abs|absolute", f"complex.*{REFUSES}.*to have dtype", "`out` must be real")
allow("(std|var)_mean", "is -?inf, not nan", "PyTorch's running mean makes NaN of an infinity")
allow("isin|kron", f"{ACCEPTS}view size", "PyTorch can't flatten every layout")
allow(
    "stft",
    f"True]: {ACCEPTS}setStorage",
    "with align_to_window, PyTorch may count a frame too many",
)
allow("frobenius_norm", "no such overload", "files from before PyTorch 2.0 call it")
allow("norm", f"complex.*{ACCEPTS}Expected out tensor", "it makes its own `out` of the wrong dtype")
allow(
    "mode|nansum|blackman_window",
    f"{REFUSES}not implemented for complex",
    "complex only by accident",
)
allow(
    "pow|lerp", f"{REFUSES}.*(to hold it|to be written)", "PyTorch checks `out` only on some paths"
)
allow(".*", f"{ACCEPTS}.*BComplex32", "PyTorch promotes to a dtype that it can't compute in")
allow(
    "fft_r?fftfreq", f"{REFUSES}n must not be negative", "PyTorch checks the result's size instead"
)
allow("angle", "the strides are", "it is always row-major here, and in PyTorch only for complex")
allow("dequantize", "a copy|Could not run", "a plain tensor is converted, also in a list")
allow("_choose_qparams_per_tensor", "to have dtype float32", "only float32 is ever quantized")
allow("_assert_tensor_metadata", "strides mismatch", "wick may choose other strides than PyTorch")
allow("diff", rf", 0, .*{ACCEPTS}diff expects", "with n=0, wick looks at neither end")
allow("prod", "not nan", "PyTorch's float16 products overflow on the way; wick's are in float64")
allow("_?pdist(_forward)?", f"{REFUSES}not implemented", "PyTorch skips its checks for one point")
allow("randn?", rf"\b0[],].*{REFUSES}not implemented", "PyTorch skips its checks for no elements")
