/* The parts of the pickle reader: the machine, the globals that it knows, and the storages. */
#ifndef WK_UNPICKLER_H
#define WK_UNPICKLER_H

#include "format/pickle_codes.h"

typedef struct wk_unpickler wk_unpickler;

/* Finds the bytes of the storage `key`, which the pickle says are `size` bytes of `dtype`. */
typedef wick_status wk_storage_finder(wick_ctx *cx, wk_unpickler *reader, wick_value key, int dtype,
                                      size_t size, wick_value *out);

struct wk_unpickler {
    const unsigned char *start, *at, *end;
    const wk_unpickling *options;
    wk_storage_finder *find_storage;
    void *container;     /* for `find_storage` */
    wick_value *decoded; /* the cache of wk_decode_elements */
    bool big_endian;
    bool nested; /* in the bytes of another pickle */
    uint64_t spent;
};

/* Reads the pickle at `reader->at`, and moves past it. */
wick_status wk_unpickle(wick_ctx *cx, wk_unpickler *reader, wick_value *out);
/* Counts work on bytes that the memo could make the reader repeat without end. */
wick_status wk_unpickler_spend(wick_ctx *cx, wk_unpickler *reader, uint64_t bytes);

/* A record for the bare global. `module` may be empty. */
wick_status wk_global_new(wick_ctx *cx, const char *module, const char *name, wick_value *out);
/* The record of applying a global, with WK_RECORD_CALLED or WK_RECORD_INSTANCE as `how`. */
wick_status wk_record_apply(wick_ctx *cx, wick_value global, int how, wick_value arguments,
                            wick_value *out);
static inline bool wk_is_global(wick_value value) {
    return value.tag == WICK_RECORD &&
           !(wk_as_cell(value)->flags & (WK_RECORD_CALLED | WK_RECORD_INSTANCE));
}

/* REDUCE and NEWOBJ. `*fresh` says whether nothing else can refer to the result yet. */
wick_status wk_unpickle_call(wick_ctx *cx, wk_unpickler *reader, wick_value callee, int how,
                             wick_value arguments, bool *fresh, wick_value *out);
/* BINPERSID. */
wick_status wk_unpickle_persistent(wick_ctx *cx, wk_unpickler *reader, wick_value id,
                                   wick_value *out);
/* Leaves `*out` None unless `name` is one of the functions that rebuild a dense tensor. */
wick_status wk_unpickle_tensor(wick_ctx *cx, wk_unpickler *reader, const char *name,
                               wick_value arguments, wick_value *out);
/* torch.storage._load_from_bytes, which is how plain `pickle.dump` saves a storage. */
wick_status wk_unpickle_nested(wick_ctx *cx, const wk_unpickler *outer, const wk_string *bytes,
                               wick_value *out);

/* Whether `arguments` is a tuple that starts with these kinds, one letter each: b bool, i int,
 * f float, s string, y bytes, T tensor, S storage, l list, t tuple, d dict, r record, . any. */
bool wk_arguments_match(wick_value arguments, const char *kinds);

#endif
