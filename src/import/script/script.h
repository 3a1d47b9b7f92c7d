/* The importer of TorchScript archives: Python-like source under code/, and pickled values. */
#ifndef WK_SCRIPT_H
#define WK_SCRIPT_H

#include "format/zip.h"
#include "import/import.h"

/* Sets the program's format and file version, adds every class and function, and sets the root.
 * A function that can't be imported records why, and doesn't fail the whole. */
wick_status wk_import_script(wick_ctx *cx, wk_zip *zip, wk_import *import);

#endif
