/* Says what a file is when it is in none of wick's formats, and what to do about it. */
#ifndef WK_FOREIGN_H
#define WK_FOREIGN_H

#include "format/bytes.h"
#include "value/storage.h"

#define WK_USE_THE_ORIGINAL                                                                        \
    "Save the original PyTorch model with torch.jit.save or torch.export.save, and use that file"

static inline bool wk_has_at(const wk_storage *file, size_t offset, const char *magic) {
    return file->size > offset &&
           wk_starts_with((const char *)file->data + offset, file->size - offset, magic);
}

/* Always gives WICK_EFORMAT. */
wick_status wk_refuse_foreign(wick_ctx *cx, const wk_storage *file);

#endif
