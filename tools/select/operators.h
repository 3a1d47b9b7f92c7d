/* wick's operators, and which of them a build keeps: those that the selection files list, and those
 * that the importers and the passes may put in their place. */
#ifndef SELECT_OPERATORS_H
#define SELECT_OPERATORS_H

#include "reach.h"

/* One WK_OP. */
typedef struct overload {
    definition *defined;
    span schema, full_name, name;
    dtype_set dtypes; /* that its code is kept for; 0 if it is left out */
    bool is_limited;  /* it refuses the others */
} overload;

typedef ARRAY(overload) overloads;

/* In the order of their declarations, with none kept. */
overloads operators_declared(const outline *sources);

/* Whether the entry of a selection file stands for the overload. */
bool operator_is_listed(const overloads *all, const entry *listed, const overload *candidate);

/* `with_similar` adds the overloads that an importer could choose in place of a listed one. */
void operators_keep_listed(overloads *all, const selection_file *file, bool with_similar);
/* Call it last, once reach_from_api has marked the code. */
void operators_keep_implied(overloads *all, const reach *code);

#endif
