/* Which code the API and the chosen operators can get to, by the names that it mentions.
 *
 * A feature is a file in src/without/, whose functions take the place of the real ones while the
 * feature is left out. A gate is a WK_IF_KEPT, which only some dtypes pass. */
#ifndef SELECT_REACH_H
#define SELECT_REACH_H

#include "outline.h"

/* No dtypes, but they pass gates as those do. Nothing has the second. */
#define PLANES (1u << 31)
#define FOR_OTHERS (1u << 30)

typedef struct feature {
    span name;
    const unit *stand_in;
    bool is_kept;
} feature;

typedef struct reach {
    outline sources;
    ARRAY(feature) features;
} reach;

/* With every feature left out. */
reach reach_new(outline sources);
/* NULL for an unknown name. */
feature *reach_feature(const reach *code, span name);
/* What the linker would find by that name, or NULL. */
definition *reach_global(const reach *code, span name);

/* These mark definitions as `is_reached`, and add to what earlier calls marked. */
void reach_from(const reach *code, definition *start, dtype_set dtypes);
void reach_from_api(const reach *code);

/* Marks as `is_compiled` the units that hold the API and `roots`, and all that it takes to link
 * those whole. A feature that they can't do without becomes kept. */
void reach_units(reach *code, definition *const *roots, size_t root_count);

typedef void gate_visitor(void *user, span name, bool is_open);
/* A gate is open if anything has reached what is behind it. */
void reach_visit_gates(const reach *code, const unit *source, gate_visitor *visit, void *user);

#endif
