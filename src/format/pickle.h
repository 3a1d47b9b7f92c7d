/* Pickles, as PyTorch's Python and C++ write them. Reading executes nothing.
 *
 * Tensors, devices, complex numbers, bytes, torch.Size (a tuple) and OrderedDict become values of
 * their own kinds, and a type tag becomes the `tag` of its list or dict. Whatever else a global
 * makes is a WICK_RECORD: sets, dtypes and sparse tensors too. What is read has no cycles. */
#ifndef WK_PICKLE_H
#define WK_PICKLE_H

#include "format/detect.h"
#include "value/sequence.h"
#include "value/tensor.h"

/* In a tuple's `cell.flags`: it was a torch.Size. */
enum { WK_TUPLE_IS_SIZE = 1 };

/* Two records have no module, and names that no global has. The first is a call of something other
 * than a global, with the arguments (callee, its arguments). The second stands where a record
 * refers to one that encloses it, and is also the `tag` of that one. */
#define WK_RECORD_INDIRECT_CALL "<call>"
#define WK_RECORD_BACK_REFERENCE "<back reference>"

/* A tensor, also if Python attributes made it a record (whose `extra` it is). Otherwise NULL. */
static inline wk_tensor *wk_tensor_in(wick_value value) {
    if (value.tag == WICK_RECORD) value = wk_as_seq(value)->extra;
    return value.tag == WICK_TENSOR ? wk_as_tensor(value) : NULL;
}

/* ---- Reading ---- */

/* All zeros reads a checkpoint. */
typedef struct wk_unpickling {
    /* Where the storages are, such as "constants/"; NULL for "data/". */
    const char *folder;
    /* Applies conj and neg bits to the elements, as operators need. */
    bool resolve_signs;
    /* Storages get their sizes and no bytes, so nothing may look at a tensor's elements. */
    bool skip_elements;
    /* Leaves misaligned storages in the file, so their elements may only be copied as bytes. */
    bool unaligned;
    /* None, or the list that `build_tensor_from_id` indexes. */
    wick_value tensor_table;
    /* None, or a dict that gets the name of each global as a key, even if its use leaves no trace
     * in the result. */
    wick_value globals;

    /* Asked about each use of a global under `__torch__.`, by its full name. `called` is true for
     * REDUCE, where `arguments` is an enum's bare value or a named tuple's fields, and false for
     * NEWOBJ. Leaving `*out` None declines, and the result is then a record. May be NULL. */
    wick_status (*instantiate)(wick_ctx *cx, void *user, const char *name, bool called,
                               wick_value arguments, wick_value *out);
    /* BUILD on a WICK_OBJECT that `instantiate` made; inner objects come first. `state` is a dict
     * of attributes, or what `__getstate__` returned. It is called at most once for an object. */
    wick_status (*build)(wick_ctx *cx, void *user, wick_value object, wick_value state);
    void *user;
} wk_unpickling;

/* Reads the entry `name`, such as "data.pkl". Pickles of one open archive share their storages.
 * `options` may be NULL, here and below. */
wick_status wk_pickle_read(wick_ctx *cx, wk_zip *zip, const char *name,
                           const wk_unpickling *options, wick_value *out);
/* Reads a whole file that torch.save wrote: a zip, the format from before 1.6, or a bare pickle. */
wick_status wk_torch_load(wick_ctx *cx, wick_value file, const wk_unpickling *options,
                          wick_value *out);

/* The same for an open file of one of those formats. */
wick_status wk_torch_read(wick_ctx *cx, wk_source *source, const wk_unpickling *options,
                          wick_value *out);

/* A tensor over `storage` as a pickle describes one: `argument[1]` is an int, its offset, and the
 * next two are tuples, its sizes and strides. */
wick_status wk_lay_out(wick_ctx *cx, const wick_value *argument, wick_value storage,
                       wick_dtype dtype, wk_tensor **out);
/* Whether these values can be the items of the tensor's `quantizer`. */
bool wk_quantizer_fits(size_t count, const wick_value *part, const wk_tensor *tensor);

/* ---- Writing, in protocol 2 ---- */

/* All zeros writes for Python's torch.load. */
typedef struct wk_pickling {
    /* Keeps to what PyTorch's C++ reader takes, from 1.8 on: no Parameter, no OrderedDict. */
    bool for_torchscript;
    /* Wraps each list and dict that has a `tag` in `restore_type_tag` or `build_intlist`. */
    bool type_tags;
    /* A dict from storage to key (a string). Each storage that it lacks is added, keyed by the
     * dict's count followed by `key_suffix`. Pickles that share a folder share one dict. */
    wick_value storages;
    const char *key_suffix; /* such as ".storage"; may be NULL */
    /* None, or a list: tensors are appended to it, and written as their index. */
    wick_value tensor_table;

    /* Asked once about each WICK_OBJECT but an enum's member. If its class has `__getstate__`, it
     * sets `*found` and gives the result; otherwise the attributes are written. May be NULL. */
    wick_status (*get_state)(wick_ctx *cx, void *user, wick_value object, bool *found,
                             wick_value *out);
    /* Told once of each class of an object or record that is written. It may return another full
     * name to write, which must last until its next call, or NULL. May be NULL. */
    const char *(*rename)(void *user, const char *name);
    void *user;
} wk_pickling;

/* Appends the pickle of `value` to `pickle`. A named tuple is written as a plain one. Strings with
 * equal text are written once, as are the same container, tensor, global or storage. */
wick_status wk_pickle_write(wick_ctx *cx, wick_value value, const wk_pickling *options,
                            wk_text *pickle);
/* Adds an entry FOLDER KEY for each storage in the dict that wk_pickle_write filled. */
wick_status wk_zip_add_storages(wick_ctx *cx, wk_zip_writer *writer, const char *folder,
                                wick_value storages);
/* Writes a whole file as torch.save does. It ignores `options->storages`. */
wick_status wk_torch_save(wick_ctx *cx, wick_value value, const wk_pickling *options, wk_sink sink);

#endif
