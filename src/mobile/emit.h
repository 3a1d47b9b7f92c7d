/* Turns a program of any format into bytecode. */
#ifndef WK_EMIT_H
#define WK_EMIT_H

#include "format/bytecode.h"
#include "ir/program.h"

/* Fills an empty flat model, of the newest zip version, with the module's methods. `constants` is
 * the program's list of those. The values are changed in place to what a mobile runtime can hold,
 * so the program can't run on them afterwards. */
wick_status wk_emit_bytecode(wick_ctx *cx, const wk_program *program, wick_value constants,
                             wick_value root, wk_bytecode *model);

#endif
