/* Imports what torch.export.save writes, in the layouts of PyTorch 2.4 to the newest. */
#ifndef WK_EXPORT_H
#define WK_EXPORT_H

#include "format/zip.h"
#include "import/import.h"

/* The root is a module with the program's weights under their dotted names, and a `forward` that
 * takes the arguments of the original call. */
wick_status wk_import_export(wick_ctx *cx, wk_zip *zip, wk_import *import);
/* The inputs that it was exported with, from the whole file, as a temporary: a tuple of the
 * arguments and a dict of the keywords, or None if it has none (samples.c). */
wick_status wk_export_read_samples(wick_ctx *cx, wick_value file, wick_value *out);

#endif
