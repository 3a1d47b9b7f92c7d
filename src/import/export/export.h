/* Imports what torch.export.save writes, in the layouts of PyTorch 2.4 to the newest. */
#ifndef WK_EXPORT_H
#define WK_EXPORT_H

#include "format/zip.h"
#include "import/import.h"

/* The root is a module with the program's weights under their dotted names, and a `forward` that
 * takes the arguments of the original call. */
wick_status wk_import_export(wick_ctx *cx, wk_zip *zip, wk_import *import);

#endif
