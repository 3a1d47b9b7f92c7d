/* Reads a selection file: what `wick trace` or PyTorch's tracer wrote, or a list of operators, in
 * YAML or one to a line. It knows the layout and the dtypes, and takes other names as they come. */
#ifndef SELECT_SELECTION_FILE_H
#define SELECT_SELECTION_FILE_H

#include <stdint.h>

#include "support.h"

/* A bit for each wick_dtype. */
typedef uint32_t dtype_set;
#define EVERY_DTYPE UINT32_MAX

typedef struct entry {
    char *name;                      /* printable ASCII: any other byte has become a '?' */
    size_t line;                     /* from 1 */
    bool is_root, has_all_overloads; /* of an operator */
    bool is_not_in_wick;             /* of an operator: the wick that traced had none by its name */
    dtype_set dtypes;                /* of a kernel */
} entry;

typedef ARRAY(entry) entries;

typedef struct selection_file {
    entries operators, kernels, classes, features;
    bool has_all_operators, has_all_dtypes;
    size_t error_line;
    char error[256];
} selection_file;

/* On failure it sets `error` and `error_line`. Either way, free the result. */
bool selection_file_read(const void *bytes, size_t size, selection_file *out);
void selection_file_free(selection_file *file);

/* "aten::add" of "aten::add.Tensor". A class before the :: may hold dots. */
span name_without_overload(span full_name);

#endif
