/* wick runs PyTorch's model files without PyTorch. This header is its whole API, for C and C++.
 *
 * Contexts. Everything happens in a wick_ctx, which one thread uses at a time. A value belongs to
 * the context that made it; only wick_clone crosses from one context to another.
 *
 * Ownership. Arguments are borrowed. A value written to `*out` is yours, to give back with
 * wick_release or by freeing the context, and is written only on success. A value that a function
 * returns directly is borrowed from the function's argument, or holds no memory.
 *
 * Errors. A function that can fail returns a wick_status, and wick_error then gives the message.
 * There is nothing to clean up, and the context and its models stay usable.
 *
 * Later releases add enumerators, so give every `switch` over one a default. */
#ifndef WICK_H
#define WICK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(WICK_BUILDING) && defined(__GNUC__)
#define WICK_API __attribute__((visibility("default")))
#else
#define WICK_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define WICK_VERSION "0.1.0"

/* The version of the linked library, which may be later than WICK_VERSION. */
WICK_API const char *wick_version(void);

/* ---- Contexts ---- */

typedef struct wick_ctx wick_ctx;

typedef enum wick_status {
    WICK_OK = 0,
    WICK_ENOMEM = 1,       /* the allocator refused */
    WICK_EIO = 2,          /* a file could not be read or written */
    WICK_EFORMAT = 3,      /* a file is damaged, or is not what the function takes */
    WICK_EUNSUPPORTED = 4, /* valid, but beyond this build: an operator, a dtype, a version */
    WICK_ETYPE = 5,        /* a wrong kind of value, dtype or number of arguments */
    WICK_ESHAPE = 6,       /* sizes that don't fit */
    WICK_EVALUE = 7,       /* a value or an index out of range */
    WICK_ENOTFOUND = 8,    /* no such method, attribute or key */
    WICK_ERAISED = 9,      /* the model's own code raised an exception */
    WICK_ELIMIT = 10,      /* one of the WICK_MAX_ options was reached */
    WICK_ECANCELLED = 11   /* wick_cancel */
} wick_status;

/* `alignment` is a power of two, at most 64, and `release` is told the size that was asked for.
 * What clones share is released by whichever context lets go of it last, so the allocator must
 * outlive them all and, if they run on other threads, be safe to call from those. */
typedef struct wick_allocator {
    void *(*allocate)(void *user, size_t size, size_t alignment);
    void (*release)(void *user, void *memory, size_t size);
    void *user;
} wick_allocator;

/* NULL takes the C library's allocator. Returns NULL when out of memory. The environment variable
 * WICK_ISA, if it names an instruction set, caps the one that the context uses. */
WICK_API wick_ctx *wick_ctx_new(const wick_allocator *allocator);
/* Frees the context with all its values. Clones in other contexts live on. Accepts NULL. */
WICK_API void wick_ctx_free(wick_ctx *cx);

/* The message of the last failure, valid until the next one. It may quote the model file, so
 * escape it before showing it in a terminal. For a NULL context: "out of memory". */
WICK_API const char *wick_error(const wick_ctx *cx);

typedef enum wick_option {
    WICK_THREADS = 0,      /* threads that one call may use; 1. Results don't depend on it */
    WICK_SEED = 1,         /* setting it restarts the random numbers that models draw; 0 */
    WICK_OPTIMIZE = 2,     /* 0 compiles methods without the optimising passes; 1 */
    WICK_CHECK_SIZES = 3,  /* 0 skips an exported program's checks of its input sizes; 1 */
    WICK_MAX_MEMORY = 4,   /* bytes that the context may hold, mapped files aside; no limit */
    WICK_MAX_NESTING = 5,  /* depth of containers, expressions, blocks and calls; 200 */
    WICK_MAX_NODES = 6,    /* nodes in one method after inlining; 5,000,000 */
    WICK_MAX_INFLATED = 7, /* bytes of a compressed entry or expanded tensor, in full; 16 GiB */
    WICK_MAX_STEPS = 8,    /* work of a model's code in one call, of about 1 us each; no limit */
    WICK_MAX_MILLISECONDS = 9, /* time of one call, be it to run, load or save; no limit */
    WICK_MAX_RANK = 10         /* dimensions of a tensor; 32, which is also the most */
} wick_option;

/* The list above ends each line with the default. "No limit" is INT64_MAX. docs/security.md says
 * what each limit covers. */
WICK_API wick_status wick_set_option(wick_ctx *cx, wick_option option, int64_t value);
/* -1 for an option that this library doesn't know. */
WICK_API int64_t wick_get_option(const wick_ctx *cx, wick_option option);
/* The instruction set that the context's kernels use, such as "avx2". */
WICK_API const char *wick_isa(const wick_ctx *cx);

/* Soon ends whatever is running in `cx`: a method, loading, saving or converting. Any thread, or a
 * signal handler, may call this. It has no effect on calls that start later. */
WICK_API void wick_cancel(wick_ctx *cx);

typedef enum wick_event {
    WICK_EVENT_PRINT = 0,          /* the model printed `text` */
    WICK_EVENT_WARNING = 1,        /* from the model, or from wick about what it left out */
    WICK_EVENT_OPERATOR_BEGIN = 2, /* `text` names the operator, as in "aten::add.Tensor" */
    WICK_EVENT_OPERATOR_END = 3,
    WICK_EVENT_TICK = 4 /* about ten times a second during long work, with no text */
} wick_event;

/* `text` lasts for the call and may lack a terminating NUL. A listener must not use the context,
 * except to wick_cancel. */
typedef void wick_listener(void *user, wick_event event, const char *text, size_t length);

/* Sends `listener` the events whose bits (1u << event) are set in `events`, in place of any earlier
 * listener. Without one they are dropped: the library never prints. */
WICK_API void wick_listen(wick_ctx *cx, unsigned events, wick_listener *listener, void *user);

/* ---- Values ---- */

/* Copy and pass it by value; its fields are private. All zeros is None. */
typedef struct wick_value {
    int64_t tag;
    union {
        int64_t i;
        double f;
        void *p;
    } as;
} wick_value;

typedef enum wick_kind {
    WICK_NONE = 0,
    WICK_BOOL = 1,
    WICK_INT = 2,
    WICK_FLOAT = 3,
    WICK_DEVICE = 4,
    WICK_COMPLEX = 5,
    WICK_STRING = 6,
    WICK_BYTES = 7,
    WICK_BIGINT = 8, /* an integer beyond 64 bits, from a checkpoint */
    WICK_TENSOR = 9,
    WICK_STORAGE = 10, /* bytes that a checkpoint holds outside any tensor */
    WICK_LIST = 11,
    WICK_TUPLE = 12,
    WICK_DICT = 13,
    WICK_OBJECT = 14, /* a submodule, an instance of a model's class, or a member of its enum */
    WICK_RECORD = 15, /* a Python or C++ object, kept as the inert data that its pickle holds */
    WICK_MODEL = 16,
    WICK_STATE = 17
} wick_kind;

WICK_API wick_kind wick_kind_of(wick_value value);
/* "int", "Tensor" and so on; for an object, named tuple or record, its class's name. */
WICK_API const char *wick_type_name(wick_value value);

/* Makes a borrowed value yours, and returns it. */
WICK_API wick_value wick_retain(wick_value value);
WICK_API void wick_release(wick_ctx *cx, wick_value value);
/* A deep copy, which later changes to `value` don't reach. What is shared inside it
 * stays shared. */
WICK_API wick_status wick_copy(wick_ctx *cx, wick_value value, wick_value *out);

/* These hold no memory, so releasing them is optional. */
WICK_API wick_value wick_none(void);
WICK_API wick_value wick_bool(bool value);
WICK_API wick_value wick_int(int64_t value);
WICK_API wick_value wick_float(double value);

WICK_API wick_status wick_complex(wick_ctx *cx, double real, double imaginary, wick_value *out);
WICK_API wick_status wick_string(wick_ctx *cx, const char *text, size_t length, wick_value *out);
WICK_API wick_status wick_bytes(wick_ctx *cx, const void *data, size_t size, wick_value *out);
/* "cpu", "cuda:1" and so on. A device is only a name: everything runs on the CPU. */
WICK_API wick_status wick_device(wick_ctx *cx, const char *name, wick_value *out);
WICK_API wick_status wick_list(wick_ctx *cx, size_t count, const wick_value *items,
                               wick_value *out);
WICK_API wick_status wick_tuple(wick_ctx *cx, size_t count, const wick_value *items,
                                wick_value *out);
WICK_API wick_status wick_dict(wick_ctx *cx, wick_value *out);
WICK_API wick_status wick_list_append(wick_ctx *cx, wick_value list, wick_value item);
WICK_API wick_status wick_dict_set(wick_ctx *cx, wick_value dict, wick_value key, wick_value item);

/* Each fails for another kind, except that an int reads as a float, and either as a complex. */
WICK_API wick_status wick_read_bool(wick_ctx *cx, wick_value value, bool *out);
WICK_API wick_status wick_read_int(wick_ctx *cx, wick_value value, int64_t *out);
WICK_API wick_status wick_read_float(wick_ctx *cx, wick_value value, double *out);
WICK_API wick_status wick_read_complex(wick_ctx *cx, wick_value value, double *real,
                                       double *imaginary);
/* The content of a string, bytes, storage or big integer (two's complement, low byte first),
 * borrowed from `value`. A string is followed by a NUL. `length` may be NULL. */
WICK_API wick_status wick_read_string(wick_ctx *cx, wick_value value, const char **out,
                                      size_t *length);
/* Any value as a string, as Python would write it; a tensor as its dtype and sizes. */
WICK_API wick_status wick_repr(wick_ctx *cx, wick_value value, wick_value *out);

/* The items of a list or tuple, the entries of a dict, or the attributes of an object or model;
 * 0 for other kinds. */
WICK_API size_t wick_length(wick_value container);
/* Item `index` of those, borrowed from the container; None past the end. */
WICK_API wick_value wick_item(wick_value container, size_t index);
/* The key of a dict's entry `index`, borrowed; None for other kinds and past the end. */
WICK_API wick_value wick_key(wick_value dict, size_t index);
/* The name of an attribute, or of a named tuple's field; NULL where there is none. */
WICK_API const char *wick_item_name(wick_value container, size_t index);
WICK_API wick_status wick_dict_get(wick_ctx *cx, wick_value dict, wick_value key, wick_value *out);

/* ---- Tensors ---- */

/* The numbers are those of PyTorch's ScalarType, which is what a model means by a dtype. */
typedef enum wick_dtype {
    WICK_U8 = 0,
    WICK_I8 = 1,
    WICK_I16 = 2,
    WICK_I32 = 3,
    WICK_I64 = 4,
    WICK_F16 = 5,
    WICK_F32 = 6,
    WICK_F64 = 7,
    WICK_C32 = 8,
    WICK_C64 = 9,
    WICK_C128 = 10,
    WICK_B8 = 11, /* bool: one byte, 0 or 1 */
    WICK_QI8 = 12,
    WICK_QU8 = 13,
    WICK_QI32 = 14,
    WICK_BF16 = 15,
    WICK_F8_E5M2 = 23,
    WICK_F8_E4M3FN = 24,
    WICK_F8_E5M2FNUZ = 25,
    WICK_F8_E4M3FNUZ = 26,
    WICK_U16 = 27,
    WICK_U32 = 28,
    WICK_U64 = 29
} wick_dtype;

/* "float32" and so on, as PyTorch spells it; NULL for a number that is no dtype. */
WICK_API const char *wick_dtype_name(wick_dtype dtype);
/* Bytes in one element; 0 for a number that is no dtype. */
WICK_API size_t wick_dtype_size(wick_dtype dtype);

/* A tensor's elements, borrowed until the tensor is released or something writes to it. */
typedef struct wick_view {
    const void *data;
    size_t count;
    wick_dtype dtype;
    size_t rank;
    const int64_t *sizes;
    const int64_t *strides; /* in elements */
} wick_view;

/* A row-major tensor over the caller's buffer, which is never copied. You may refill the buffer
 * between calls. It must outlive the tensor and, as a model may keep a view of its input, the
 * models that were given it. A model that changes its input in place writes to the buffer. */
WICK_API wick_status wick_tensor_wrap(wick_ctx *cx, void *data, wick_dtype dtype, size_t rank,
                                      const int64_t *sizes, wick_value *out);
/* The same with strides, in elements and not negative. */
WICK_API wick_status wick_tensor_wrap_strided(wick_ctx *cx, void *data, wick_dtype dtype,
                                              size_t rank, const int64_t *sizes,
                                              const int64_t *strides, wick_value *out);

/* A model that changes the tensor in place gets a copy first, and the buffer is left alone. */
enum { WICK_LEND_READ_ONLY = 1 };

/* The same for a buffer whose owner must know when it is free. Once no tensor or model uses it,
 * `release` is called, from within whichever function lets go of it; after a failure, never. It
 * must not use the context, and may be NULL, as may `strides`. */
WICK_API wick_status wick_tensor_lend(wick_ctx *cx, void *data, wick_dtype dtype, size_t rank,
                                      const int64_t *sizes, const int64_t *strides, unsigned flags,
                                      void (*release)(void *user), void *user, wick_value *out);
/* A row-major tensor with its own copy of `data`, or of zeros if that is NULL. */
WICK_API wick_status wick_tensor_new(wick_ctx *cx, const void *data, wick_dtype dtype, size_t rank,
                                     const int64_t *sizes, wick_value *out);
/* The tensor itself if it is row-major and of that dtype, and otherwise such a copy of it. */
WICK_API wick_status wick_tensor_convert(wick_ctx *cx, wick_value tensor, wick_dtype dtype,
                                         wick_value *out);
/* Fails unless the tensor is row-major and of that dtype, so that `data` is a plain array. */
WICK_API wick_status wick_tensor_read(wick_ctx *cx, wick_value tensor, wick_dtype dtype,
                                      wick_view *out);
/* Describes any tensor, whatever its dtype and strides. `data` is NULL for one that a checkpoint
 * marks as conjugated or negated: wick_tensor_convert gives its elements. */
WICK_API wick_status wick_tensor_view(wick_ctx *cx, wick_value tensor, wick_view *out);

/* The elements of a row-major tensor of that dtype, for writing. Finish before the tensor is next
 * used, and ask again for each change, so that nothing derived from it goes stale. */
WICK_API wick_status wick_tensor_write(wick_ctx *cx, wick_value tensor, wick_dtype dtype,
                                       void **out);

typedef struct wick_pin wick_pin;

/* Shares any tensor's elements with you, to read and write between calls until wick_unpin or the
 * end of the context, whatever becomes of the tensor. `*data` is its first element. What a model
 * writes to it shows there, unless it has to grow. A weight is copied out of its file for this,
 * and is neither folded nor kept packed meanwhile. */
WICK_API wick_status wick_tensor_pin(wick_ctx *cx, wick_value tensor, void **data, wick_pin **out);
/* Accepts NULL. */
WICK_API void wick_unpin(wick_ctx *cx, wick_pin *pin);

/* ---- Operators ---- */

/* A list of the schemas of this build's operators, and then of those registered in the context. */
WICK_API wick_status wick_operators(wick_ctx *cx, wick_value *out);

/* `arguments` are those of the schema, defaults filled in and kinds checked. `results` has a None
 * for each of its results, and wick takes over what is stored there, also on failure. It may use
 * `cx`, which is the context of the call. */
typedef wick_status wick_operator(wick_ctx *cx, void *user, size_t count,
                                  const wick_value *arguments, wick_value *results);

/* Adds an operator by its schema, such as "acme::scale(Tensor x, float by=2.0) -> Tensor", for the
 * models that the context loads from now on, and their clones; `user` must outlive those. A tensor
 * that it changes must be marked as in "Tensor(a!) x". Calls of it are never folded or removed. */
WICK_API wick_status wick_register_operator(wick_ctx *cx, const char *schema, wick_operator *run,
                                            void *user);
/* Sets the context's message and returns `status`, for an operator that fails. */
WICK_API wick_status wick_fail(wick_ctx *cx, wick_status status, const char *message);

/* ---- Models ---- */

/* The format is recognised by content. A regular file is mapped, and must not be changed while the
 * model, a clone or one of its tensors is in use; a pipe is read to its end. */
WICK_API wick_status wick_load(wick_ctx *cx, const char *path, wick_value *out);
/* The memory is not copied, and must likewise stay as it is while anything uses it. */
WICK_API wick_status wick_load_memory(wick_ctx *cx, const void *data, size_t size, wick_value *out);
/* Maps `size` bytes at `offset` of an open file, such as an Android asset. The descriptor may be
 * closed afterwards, and its position is left alone. */
WICK_API wick_status wick_load_range(wick_ctx *cx, int descriptor, uint64_t offset, uint64_t size,
                                     wick_value *out);

/* A list with a dict for each method: "name", "signature", "returns" and "arguments", which is a
 * list of dicts with "name", "type" and, where there is one, "default". */
WICK_API wick_status wick_methods(wick_ctx *cx, wick_value model, wick_value *out);
/* The same for the submodule or object at a path, such as "encoder.layers.0". */
WICK_API wick_status wick_submodule_methods(wick_ctx *cx, wick_value model, const char *path,
                                            wick_value *out);
/* A dict with "format", "versions", "class", "methods", "tensors", "operators",
 * "missing_operators" and "extra_files"; docs/cli.md has the details. Later releases add keys. */
WICK_API wick_status wick_describe(wick_ctx *cx, wick_value model, wick_value *out);
/* A string with the program of a method as it will run. It is for reading: its layout
 * may change. */
WICK_API wick_status wick_listing(wick_ctx *cx, wick_value model, const char *method,
                                  wick_value *out);
/* The bytes of a file that was saved with the model (PyTorch's `_extra_files`). */
WICK_API wick_status wick_extra_file(wick_ctx *cx, wick_value model, const char *name,
                                     wick_value *out);

/* Calls a method, or a submodule's by a path such as "encoder.forward". The first call compiles it.
 * Once a few calls with the same shapes have been made, a call allocates no memory and, on one
 * thread, takes no lock and makes no system call. If a call fails, what it had already changed in
 * the model stays changed, as in PyTorch. */
WICK_API wick_status wick_call(wick_ctx *cx, wick_value model, const char *method, size_t count,
                               const wick_value *arguments, wick_value *out);
/* The same with keywords: `names[i]` is the name of argument i, or NULL if it goes by position. */
WICK_API wick_status wick_call_named(wick_ctx *cx, wick_value model, const char *method,
                                     size_t count, const wick_value *arguments,
                                     const char *const *names, wick_value *out);
/* Makes the first call with arguments like these as quick as later ones: it compiles the method,
 * packs weights and reserves memory, and leaves the model's state and the arguments as they were.
 * `names` may be NULL. With NULL `arguments` it only compiles. */
WICK_API wick_status wick_prepare(wick_ctx *cx, wick_value model, const char *method, size_t count,
                                  const wick_value *arguments, const char *const *names);

/* An attribute of a model or object, by a path such as "lstm.weight_hh_l0". */
WICK_API wick_status wick_get_attribute(wick_ctx *cx, wick_value owner, const char *path,
                                        wick_value *out);
/* The value must have the attribute's type. It is copied, and becomes part of what wick_reset
 * returns to. A parameter is replaced wherever the model holds it, so tied weights stay tied. */
WICK_API wick_status wick_set_attribute(wick_ctx *cx, wick_value model, const char *path,
                                        wick_value value);

/* Records everything about the model that calls can change. Unchanged weights are not copied. */
WICK_API wick_status wick_state_save(wick_ctx *cx, wick_value model, wick_value *out);
/* Returns the model to a state that was saved from it, any number of times. */
WICK_API wick_status wick_state_restore(wick_ctx *cx, wick_value model, wick_value state);
/* Undoes everything that calls have changed since loading. */
WICK_API wick_status wick_reset(wick_ctx *cx, wick_value model);

/* Makes in `cx` a model with its own copy of the present state of `model`, which belongs to `from`.
 * The two share code and weights, packed ones included, until one writes to them. The contexts may
 * be the same. No other thread may use either during this call. Any other value but a state is
 * copied as by wick_copy. */
WICK_API wick_status wick_clone(wick_ctx *cx, wick_ctx *from, wick_value model, wick_value *out);

/* Writes a model's file, its present state and what wick_reset returns to, in a form that every
 * later release reads. `write` must not use the context, and fails the call by returning false. */
WICK_API wick_status wick_serialize(wick_ctx *cx, wick_value model,
                                    bool (*write)(void *user, const void *bytes, size_t size),
                                    void *user);
/* A model from those bytes, which must stay as they are, as for wick_load_memory. */
WICK_API wick_status wick_deserialize(wick_ctx *cx, const void *data, size_t size, wick_value *out);

/* ---- Checkpoints ---- */

/* Reads what torch.save, safetensors or NumPy wrote, recognised by content. Nothing in the file is
 * executed: what Python would have built by calling something becomes a WICK_RECORD. As with
 * wick_load, the file is mapped and must not be changed while its tensors are in use. */
WICK_API wick_status wick_values_load(wick_ctx *cx, const char *path, wick_value *out);
/* The memory is not copied. `tensor_table` is None, or the list that wick_saving's became. */
WICK_API wick_status wick_values_load_memory(wick_ctx *cx, const void *data, size_t size,
                                             wick_value tensor_table, wick_value *out);
/* A dict about a file of values, made without reading its tensors' elements: "format", "tree",
 * "tensors", "totals" and "foreign_globals". docs/checkpoints.md has the details. So that any file
 * need only be opened once, a model's gives "format" and "model", which is what wick_load gives. */
WICK_API wick_status wick_values_describe(wick_ctx *cx, const char *path, wick_value *out);
/* A part of a value, by the name that wick_values_describe gives it: keys and indices joined by
 * dots, as in "model.encoder.0.weight". A tensor with Python attributes comes as a plain one. */
WICK_API wick_status wick_values_find(wick_ctx *cx, wick_value value, const char *name,
                                      wick_value *out);

typedef enum wick_part {
    WICK_PART_ARGUMENTS = 0,  /* of a record: what its class or function was given */
    WICK_PART_STATE = 1,      /* of a record: its attributes, or what `__getstate__` gave */
    WICK_PART_ITEMS = 2,      /* of a record: a list of what was appended to it */
    WICK_PART_ENTRIES = 3,    /* of a record: a dict of what was set in it */
    WICK_PART_ATTRIBUTES = 4, /* of an OrderedDict: a dict, with a state_dict's "_metadata" */
    WICK_PART_QUANTIZER = 5   /* of a tensor: (scale, zero point) or (scales, zero points, axis) */
} wick_part;

/* What wick_item doesn't reach, borrowed from the value; None if it has no such part. */
WICK_API wick_value wick_part_of(wick_value value, wick_part part);

typedef enum wick_file_format {
    WICK_FILE_BY_SUFFIX = 0, /* .safetensors, .npy or .npz; anything else is WICK_FILE_TORCH */
    WICK_FILE_TORCH = 1,     /* as torch.save writes */
    WICK_FILE_PICKLE = 2,    /* a pickle alone, whose tensors need a `tensor_table` */
    WICK_FILE_SAFETENSORS = 3,
    WICK_FILE_NPY = 4,
    WICK_FILE_NPZ = 5
} wick_file_format;

enum {
    /* Leaves out what the format can't hold, with a WICK_EVENT_WARNING for each, and goes on. */
    WICK_SAVE_PARTIAL = 1,
    /* Keeps the types of lists and dicts. libtorch wants them; `weights_only=True` refuses them. */
    WICK_SAVE_TYPE_TAGS = 2,
    /* Writes for libtorch's pickle_load, which knows no Parameter and no OrderedDict. */
    WICK_SAVE_FOR_LIBTORCH = 4
};

/* Start from `wick_saving saving = {sizeof saving}`: zero is the default of every other field. */
typedef struct wick_saving {
    size_t size;
    wick_file_format format;
    unsigned flags;
    /* The model whose `__getstate__` methods to run for its objects among the values. */
    wick_value model;
    /* A list: the pickle's tensors are appended to it, and are written as their indices. */
    wick_value tensor_table;
    /* The callbacks must not use the context. With `write`, the bytes go there and the path may be
     * NULL. It and `progress` stop the saving by returning false. `total` is 0 at first. */
    bool (*write)(void *user, const void *bytes, size_t size);
    bool (*progress)(void *user, uint64_t written, uint64_t total);
    /* Told once of each class that the pickle names. It may return another name to write, such as
     * "package.module.Class", which must last until its next call; or NULL. */
    const char *(*rename)(void *user, const char *name);
    void *user;
} wick_saving;

/* The path's suffix gives the format. The file appears whole or not at all, and it is an error if
 * the format can't hold some part of the value. */
WICK_API wick_status wick_values_save(wick_ctx *cx, wick_value value, const char *path);
WICK_API wick_status wick_values_save_with(wick_ctx *cx, wick_value value, const char *path,
                                           const wick_saving *saving);
/* Loads and saves in one, which needs little memory even for a file whose tensors are misaligned.
 * Of a model, WICK_SAVE_PARTIAL saves the state_dict. `saving` may be NULL. */
WICK_API wick_status wick_values_convert(wick_ctx *cx, const char *from, const char *to,
                                         const wick_saving *saving);

/* A dict from name to tensor of the model's parameters and buffers, as they are now. */
WICK_API wick_status wick_state_dict(wick_ctx *cx, wick_value model, wick_value *out);
/* Copies the tensors of a dict into the model, converting dtypes; wick_reset then returns to them.
 * With a NULL `report`, any key that is missing, unexpected or of other sizes is an error that
 * names them all, and nothing changes. Otherwise what fits is loaded, and the report is a dict of
 * three lists of keys: "missing", "unexpected" and "mismatched". */
WICK_API wick_status wick_load_state_dict(wick_ctx *cx, wick_value model, wick_value state_dict,
                                          wick_value *report);

/* ---- Mobile bytecode ----
 *
 * These need no PyTorch and no source in the file, and work for operators that wick can't run.
 * `pytorch` names a release, as in "1.10". What they leave out of a file is reported as a
 * WICK_EVENT_WARNING. An output file appears whole or not at all, and may replace the input. */

/* Writes a .ptl file as an older version of bytecode. Give `version`, from 4 to 8, and a NULL
 * `pytorch`: it is written for the oldest release that reads that version, with a warning for each
 * thing that the release lacks. Or give 0 and `pytorch`: that picks the version, and the call fails
 * if the release couldn't run the result. */
WICK_API wick_status wick_backport(wick_ctx *cx, const char *input, const char *output, int version,
                                   const char *pytorch);
/* The same from memory, to a value of bytes. */
WICK_API wick_status wick_backport_memory(wick_ctx *cx, const void *data, size_t size, int version,
                                          const char *pytorch, wick_value *out);
/* Writes a model of any format as a .ptl file that `pytorch` can run, or fails. With NULL, that is
 * the newest release. */
WICK_API wick_status wick_convert_model(wick_ctx *cx, const char *input, const char *output,
                                        const char *pytorch);
/* A list of every reason why that release's mobile runtime, or with NULL this build of wick, can't
 * run a model file. Each is a dict with "kind" and "message"; docs/mobile.md has the kinds. */
WICK_API wick_status wick_check(wick_ctx *cx, const char *path, const char *pytorch,
                                wick_value *out);

/* ---- Tracing ----
 *
 * A call is a dict with "method", a tuple "args" and a dict "kwargs". */

/* A list of the calls that a model carries: the bundled inputs of every method, or the sample
 * inputs of an exported program. The model's own code inflates them, so they may be random. */
WICK_API wick_status wick_bundled_inputs(wick_ctx *cx, wick_value model, wick_value *out);
/* Finds what some model files need of a selective build. Each is given the calls that it carries,
 * and then `calls`, which is None or a list; their keys are optional. The report is a dict, whose
 * "yaml" is the text for `cmake -DWICK_SELECT`; docs/selective-builds.md has the other keys. Unless
 * `output` is NULL, that text is also written there, whole or not at all. A model that could not be
 * run, or had no inputs, keeps every dtype, with a WICK_EVENT_WARNING. */
WICK_API wick_status wick_trace(wick_ctx *cx, size_t count, const char *const *paths,
                                wick_value calls, const char *output, wick_value *out);

#ifdef __cplusplus
}
#endif

#endif
