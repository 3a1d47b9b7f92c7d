/* The flat form of a mobile model: its tables as a .ptl file holds them, whatever the container.
 *
 * Nothing here needs to know an operator, so a model that wick can't run can still be read, changed
 * and written. Instances of the model's classes are records. */
#ifndef WK_BYTECODE_H
#define WK_BYTECODE_H

#include "format/detect.h"
#include "value/sequence.h"

enum {
    WK_OLDEST_BYTECODE = 4,
    WK_FIRST_COUNTING_BYTECODE = 6, /* records how many arguments OP pushes */
    WK_FIRST_PROMOTING_BYTECODE = 8,
    WK_NEWEST_ZIP_BYTECODE = 8,
    WK_NEWEST_BYTECODE = 9 /* a flatbuffer */
};

/* The numbers are those of version 9. */
typedef enum wk_opcode {
    WK_BC_OP = 0,                     /* call operator X */
    WK_BC_OPN = 1,                    /* the same with N arguments */
    WK_BC_LOAD = 2,                   /* push register X; registers count from 1 */
    WK_BC_MOVE = 3,                   /* push it and clear it */
    WK_BC_STOREN = 4,                 /* pop N values into the registers from X, the top one last */
    WK_BC_STORE = 5,                  /* pop into register X */
    WK_BC_DROP = 6,                   /* pop */
    WK_BC_DROPR = 7,                  /* clear register X */
    WK_BC_LOADC = 8,                  /* push constant X */
    WK_BC_JF = 9,                     /* pop, and jump by X if that is false */
    WK_BC_JMP = 10,                   /* jump by X */
    WK_BC_LOOP = 11,                  /* on turn, most turns, condition and N-2 carried values */
    WK_BC_RET = 12,                   /* return the one value on the stack */
    WK_BC_INTERFACE_CALL = 20,        /* call the method named by constant X, with N values */
    WK_BC_GET_ATTR = 21,              /* of slot X */
    WK_BC_SET_ATTR = 22,              /* pops the value, then the object */
    WK_BC_LIST_UNPACK = 23,           /* into X items */
    WK_BC_TUPLE_CONSTRUCT = 24,       /* from X items */
    WK_BC_NAMED_TUPLE_CONSTRUCT = 25, /* this and the next two: type X, from N values */
    WK_BC_LIST_CONSTRUCT = 26,
    WK_BC_DICT_CONSTRUCT = 27,
    WK_BC_CREATE_OBJECT = 28, /* of type X */
    WK_BC_ISINSTANCE = 29,    /* of any of the N types from X */
    WK_BC_TUPLE_SLICE = 30,   /* the N items from X */
    WK_BC_TUPLE_INDEX = 31,   /* from here on, each stands for an operator */
    WK_BC_RAISE_EXCEPTION = 32,
    WK_BC_DICT_INDEX = 33,
    WK_BC_IS = 35,
    WK_BC_UNINITIALIZED = 36,
    WK_BC_IS_NOT = 37,
    WK_BC_FORMAT = 38, /* of X values */
    WK_BC_DEVICE = 39,
    WK_BC_DTYPE = 40,
    WK_BC_DIM = 41,
    WK_BC_NOT = 42,
    WK_BC_TO_LIST = 43,
    WK_BC_NUM_TO_TENSOR = 44,
    WK_BC_IS_CUDA = 45,
    WK_BC_WARN = 47,
    WK_OPCODE_COUNT
} wk_opcode;

/* In place of a number of values: the instruction's X, its N, or what only its context shows. */
enum { WK_BY_X = -1, WK_BY_N = -2, WK_BY_CONTEXT = -3 };

typedef struct wk_opcode_facts {
    const char *name; /* NULL for a number that is no opcode */
    int8_t pops, pushes;
    const char *promoted_from; /* the operator that it replaced in version 8, or NULL */
} wk_opcode_facts;

extern const wk_opcode_facts wk_opcodes[WK_OPCODE_COUNT];

typedef struct wk_instruction {
    wk_opcode opcode;
    int32_t x, n;
    int64_t debug_handle; /* its key in the debug records, or -1 */
} wk_instruction;

typedef struct wk_flat_operator {
    const char *name; /* in full: "aten::add.Tensor" */
    int32_t count;    /* of the arguments that OP pushes; -1 for OPN, and before version 6 */
} wk_flat_operator;

typedef struct wk_flat_argument {
    const char *name, *type;
    wick_value default_value; /* borrowed from the model's `kept`; None also means no default */
} wk_flat_argument;

typedef WK_VECTOR(wk_flat_argument) wk_flat_arguments;
typedef WK_VECTOR(wk_instruction) wk_instructions;

typedef struct wk_flat_function {
    const char *name; /* in full: "__torch__.Net.forward" */
    wk_instructions instructions;
    WK_VECTOR(wk_flat_operator) operators;
    wk_values constants;
    WK_VECTOR(const char *) types;
    int32_t register_count;
    bool has_schema; /* the files of PyTorch 1.7 have none */
    wk_flat_arguments arguments, results;
} wk_flat_function;

/* All zeros is empty. */
typedef struct wk_bytecode {
    int64_t version;
    int64_t file_version; /* the number that selects upgraders */
    WK_VECTOR(wk_flat_function *) functions;
    wick_value root;             /* the module */
    wick_value source_constants; /* None, or the tuple that the embedded source refers to */
    /* None, or a dict of what else the archive holds, from names such as "extra/labels.txt" and
     * "code/__torch__.py" to storages. */
    wick_value entries;
    bool has_debug_handles;
    bool has_recent_writer;      /* its version or its records show a release later than 1.11 */
    bool version_in_data_folder; /* the file version is in `.data/version`, and not in `version` */
    wk_values kept;
    wk_arena arena; /* of the functions and all names */
} wk_bytecode;

void wk_flat_function_free(wick_ctx *cx, wk_flat_function *function);
void wk_bytecode_free(wick_ctx *cx, wk_bytecode *model);

/* ---- Building. Names are copied and values borrowed ---- */

wick_status wk_bytecode_add_function(wick_ctx *cx, wk_bytecode *model, const char *name,
                                     size_t length, wk_flat_function **out);
/* Adds an entry to the operator table, whether or not an equal one is there. */
wick_status wk_flat_add_operator(wick_ctx *cx, wk_bytecode *model, wk_flat_function *function,
                                 const char *name, const char *overload, int64_t count);
wick_status wk_flat_add_argument(wick_ctx *cx, wk_bytecode *model, wk_flat_arguments *arguments,
                                 const char *name, const char *type, wick_value default_value);
wick_status wk_flat_add_constant(wick_ctx *cx, wk_flat_function *function, wick_value value);
wick_status wk_flat_add_type(wick_ctx *cx, wk_bytecode *model, wk_flat_function *function,
                             const char *type);
/* `content` is a storage. */
wick_status wk_bytecode_add_entry(wick_ctx *cx, wk_bytecode *model, const char *name,
                                  wick_value content);

/* ---- Reading. On failure the caller still frees `model` ---- */

typedef enum wk_bytecode_parts {
    WK_PARTS_TO_RUN, /* a zip's entries, source constants and debug handles stay unread */
    WK_ALL_PARTS
} wk_bytecode_parts;

/* Versions 4 to 8 (bytecode_read.c). */
wick_status wk_bytecode_from_zip(wick_ctx *cx, wk_zip *zip, wk_bytecode_parts parts,
                                 wk_bytecode *model);
/* Version 9, from a shared storage (flatbuffer_module.c). */
wick_status wk_bytecode_from_flatbuffer(wick_ctx *cx, wick_value file, wk_bytecode *model);
/* Refuses, with the way out, a version that wick can't read. */
wick_status wk_bytecode_check_version(wick_ctx *cx, int64_t version);
/* Checks every index of a table or register, and every jump. Both readers end with this. */
wick_status wk_bytecode_check_ranges(wick_ctx *cx, const wk_bytecode *model);
/* Adds the function and instruction to the context's message, and gives `status`. */
wick_status wk_flat_blame(wick_ctx *cx, const wk_flat_function *function, size_t at,
                          wick_status status);

/* ---- Writing versions 4 to 8 (bytecode_write.c) ---- */

/* A wk_producer, for a wk_bytecode. */
wick_status wk_bytecode_write(wick_ctx *cx, void *model, wk_sink sink);

/* ---- Names ---- */

#define WK_EXTRA_FOLDER "extra/"
#define WK_DEBUG_HANDLES "mobile_debug_handles.pkl"

static inline const char *wk_version_record(const wk_bytecode *model) {
    return model->version_in_data_folder ? ".data/version" : "version";
}
static inline bool wk_format_is_mobile(wk_format format) {
    return format == WK_FORMAT_BYTECODE || format == WK_FORMAT_FLATBUFFER;
}
static inline bool wk_is_jump(wk_opcode opcode) {
    return opcode == WK_BC_JF || opcode == WK_BC_JMP || opcode == WK_BC_LOOP;
}
static inline bool wk_calls_operator(wk_opcode opcode) {
    return opcode == WK_BC_OP || opcode == WK_BC_OPN;
}
/* Whether a name starts as that of one of PyTorch's C++ classes, or of one of the model's own. */
bool wk_is_native_class(const char *name);
bool wk_is_script_class(const char *name);
static inline bool wk_uses_type(wk_opcode opcode) {
    return opcode >= WK_BC_NAMED_TUPLE_CONSTRUCT && opcode <= WK_BC_ISINSTANCE;
}

#endif
