/* The parts of the bytecode importer. */
#ifndef WK_LITE_PARTS_H
#define WK_LITE_PARTS_H

#include "format/bytecode.h"
#include "import/import.h"

/* Makes a program of the flat model, whichever container it came in (lite.c). */
wick_status wk_lite_import(wick_ctx *cx, wk_bytecode *model, wk_import *import);

/* Finds the class of that name, or adds it. */
wick_status wk_lite_class(wick_ctx *cx, wk_program *program, wk_class_kind kind, const char *name,
                          size_t length, wk_class **out);

/* Turns the records in the flat model's values into instances of the program's classes, and sets
 * the import's root. The methods must have been declared (instances.c). */
wick_status wk_lite_make_instances(wick_ctx *cx, wk_bytecode *model, wk_import *import);
/* Once all is lifted: forgets the classes of attributes if a method may store another
 * (instances.c).
 */
wick_status wk_lite_confirm_attribute_classes(wick_ctx *cx, wk_program *program);

/* From text such as "Dict[str, List[int]]". A name that means nothing here gives Any (types.c). */
wick_status wk_lite_parse_type(wick_ctx *cx, wk_program *program, const char *text,
                               const wk_type **out);

/* Gives a declared function its signature and graph (lift.c). */
wick_status wk_lite_lift(wick_ctx *cx, const wk_bytecode *model, const wk_flat_function *flat,
                         wk_import *import, wk_function *function);

#endif
