/* Imports mobile bytecode of every version. It needs no source in the file. */
#ifndef WK_LITE_H
#define WK_LITE_H

#include "format/zip.h"
#include "import/import.h"

/* Versions 4 to 8. The caller reads the archive's extra files. */
wick_status wk_import_lite(wick_ctx *cx, wk_zip *zip, wk_import *import);
/* Version 9, with its extra files. `file` is a shared storage. */
wick_status wk_import_flatbuffer(wick_ctx *cx, wick_value file, wk_import *import);

/* How many of an operator's last arguments are outs. Bytecode pushes them even where it leaves out
 * defaults before them. */
size_t wk_out_count(const wk_schema *schema);

#endif
