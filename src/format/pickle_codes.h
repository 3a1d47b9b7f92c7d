/* What the pickle reader and writer share: opcodes, and the names of PyTorch's globals. */
#ifndef WK_PICKLE_CODES_H
#define WK_PICKLE_CODES_H

#include "format/pickle.h"

/* As Python's pickletools names them. */
enum {
    PICKLE_MARK = '(',
    PICKLE_EMPTY_TUPLE = ')',
    PICKLE_STOP = '.',
    PICKLE_POP = '0',
    PICKLE_POP_MARK = '1',
    PICKLE_BINBYTES = 'B',
    PICKLE_SHORT_BINBYTES = 'C',
    PICKLE_BINFLOAT = 'G',
    PICKLE_INT = 'I',
    PICKLE_BININT = 'J',
    PICKLE_BININT1 = 'K',
    PICKLE_BININT2 = 'M',
    PICKLE_NONE = 'N',
    PICKLE_BINPERSID = 'Q',
    PICKLE_REDUCE = 'R',
    PICKLE_BINSTRING = 'T',
    PICKLE_SHORT_BINSTRING = 'U',
    PICKLE_BINUNICODE = 'X',
    PICKLE_EMPTY_LIST = ']',
    PICKLE_APPEND = 'a',
    PICKLE_BUILD = 'b',
    PICKLE_GLOBAL = 'c',
    PICKLE_APPENDS = 'e',
    PICKLE_BINGET = 'h',
    PICKLE_LONG_BINGET = 'j',
    PICKLE_BINPUT = 'q',
    PICKLE_LONG_BINPUT = 'r',
    PICKLE_SETITEM = 's',
    PICKLE_TUPLE = 't',
    PICKLE_SETITEMS = 'u',
    PICKLE_EMPTY_DICT = '}',
    PICKLE_PROTO = 0x80,
    PICKLE_NEWOBJ = 0x81,
    PICKLE_TUPLE1 = 0x85,
    PICKLE_TUPLE2 = 0x86,
    PICKLE_TUPLE3 = 0x87,
    PICKLE_NEWTRUE = 0x88,
    PICKLE_NEWFALSE = 0x89,
    PICKLE_LONG1 = 0x8a,
    PICKLE_LONG4 = 0x8b,
    PICKLE_SHORT_BINUNICODE = 0x8c,
    PICKLE_BINUNICODE8 = 0x8d,
    PICKLE_BINBYTES8 = 0x8e,
    PICKLE_EMPTY_SET = 0x8f,
    PICKLE_ADDITEMS = 0x90,
    PICKLE_FROZENSET = 0x91,
    PICKLE_NEWOBJ_EX = 0x92,
    PICKLE_STACK_GLOBAL = 0x93,
    PICKLE_MEMOIZE = 0x94,
    PICKLE_FRAME = 0x95,
    PICKLE_BYTEARRAY8 = 0x96
};

/* "torch.FloatStorage" and so on; NULL for a dtype that is saved over an untyped storage. */
const char *wk_storage_class(wick_dtype dtype);
#define WK_UNTYPED_STORAGE_CLASS "torch.storage.UntypedStorage"

/* The dtype that a file declared a storage with, so that a bare one is written back the same. */
enum { WK_UNTYPED = -1 };
static inline int wk_declared_dtype(const wk_storage *storage) { return storage->cell.spare - 1; }
static inline void wk_declare_dtype(wk_storage *storage, int dtype) {
    storage->cell.spare = (uint16_t)(dtype + 1);
}
static inline size_t wk_declared_size(int dtype) {
    return dtype == WK_UNTYPED ? 1 : wk_dtype_size(dtype);
}

/* The lists that have a function of their own in place of a type tag. */
typedef struct wk_list_builder {
    const char *global, *type;
} wk_list_builder;

enum { WK_LIST_BUILDERS = 4 };
extern const wk_list_builder wk_list_builders[WK_LIST_BUILDERS];

/* Whether the global is one that PyTorch spells tensors and plain data with, so that Python would
 * run nobody else's code for it. */
bool wk_global_is_plain_data(const char *name);

#endif
