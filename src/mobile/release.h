/* What the mobile runtime of each PyTorch release accepts, its operators aside. */
#ifndef WK_RELEASE_H
#define WK_RELEASE_H

#include "base/context.h"

/* The releases whose signatures are recorded. They can be compared. */
typedef enum wk_pytorch {
    WK_PYTORCH_1_8,
    WK_PYTORCH_1_9,
    WK_PYTORCH_1_10,
    WK_PYTORCH_1_11,
    WK_PYTORCH_1_12,
    WK_PYTORCH_1_13,
    WK_PYTORCH_2_4,
    WK_PYTORCH_NEWEST,
    WK_PYTORCH_COUNT
} wk_pytorch;

/* The first release that can do each. */
#define WK_PYTORCH_DATA_FOLDER WK_PYTORCH_1_9 /* read the file version in `.data/version` */
#define WK_PYTORCH_NONE_TYPE WK_PYTORCH_1_9   /* parse "NoneType", where earlier ones say "None" */
#define WK_PYTORCH_IS_INSTANCE WK_PYTORCH_1_9
#define WK_PYTORCH_DEBUG_HANDLES WK_PYTORCH_1_9   /* read debug records while loading */
#define WK_PYTORCH_NAMED_FRAMES WK_PYTORCH_1_10   /* read call stacks that name their functions */
#define WK_PYTORCH_STRING_TABLE WK_PYTORCH_1_12   /* read source ranges that share their strings */
#define WK_PYTORCH_LINEAR_BIAS WK_PYTORCH_1_10    /* call `bias` on packed linear weights */
#define WK_PYTORCH_FLOOR_DIVISION WK_PYTORCH_1_13 /* round down in floor_divide, not to zero */
#define WK_PYTORCH_NAMED_TUPLES WK_PYTORCH_1_11
#define WK_PYTORCH_INTERFACES WK_PYTORCH_1_11 /* call a method of the model's own classes */
#define WK_PYTORCH_UPGRADERS WK_PYTORCH_1_11

typedef struct wk_pytorch_facts {
    const char *name;
    int major, minor;
    int newest_bytecode, newest_file_version;
} wk_pytorch_facts;

extern const wk_pytorch_facts wk_pytorches[WK_PYTORCH_COUNT];

/* From "1.10" or "1.10.2". A release that isn't recorded counts as the last one before it that is,
 * with a warning. */
wick_status wk_pytorch_named(wick_ctx *cx, const char *name, wk_pytorch *out);
/* The oldest release that reads a version of bytecode. */
wk_pytorch wk_pytorch_reading(int64_t bytecode_version);

#endif
