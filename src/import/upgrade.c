#include "import/upgrade.h"

#include <inttypes.h>
#include <string.h>

enum { FILL_ARGUMENT = 1, DTYPE_ARGUMENT = 2, STEPS_ARGUMENT = 2, OLD_STEPS = 100 };
enum { MOST_ARGUMENTS = 8 }; /* of the operators below */

typedef struct call {
    const wk_schema *schema;
    const struct upgrader *upgrader;
    wk_var *inputs[MOST_ARGUMENTS]; /* NULL for a default */
} call;

typedef wick_status upgrade_fn(wk_builder *builder, call *old, wk_node **out);

typedef struct upgrader {
    const char *name;
    int64_t changed_in; /* the first file version with the present meaning */
    upgrade_fn *emit;
    const char *with_mode; /* of a division: its overload that takes a rounding mode */
} upgrader;

/* ---- Branches with one result ---- */

typedef struct branch {
    wk_node *node;
    wk_builder taken, other;
} branch;

static wick_status open_branch(wk_builder *builder, wk_var *condition, branch *out) {
    WK_CHECK(wk_emit(builder, WK_NODE_IF, 1, &condition, 1, &out->node));
    out->taken = out->other = *builder;
    out->taken.block = out->node->blocks[0];
    out->other.block = out->node->blocks[1];
    out->taken.before = out->other.before = NULL;
    return WICK_OK;
}

static wick_status close_branch(branch *choice, wk_var *taken, wk_var *other) {
    if (wk_type_equal(taken->type, other->type)) wk_result(choice->node, 0)->type = taken->type;
    WK_CHECK(wk_set_vars(&choice->taken, &choice->taken.block->results, 1, &taken));
    return wk_set_vars(&choice->other, &choice->other.block->results, 1, &other);
}

/* Makes `*value` be `replacement` in the calls where `optional` is None or left out. */
static wick_status replace_if_none(wk_builder *builder, wk_var *optional, wk_var *replacement,
                                   wk_var **value) {
    wk_var *compared[] = {optional, NULL}, *is_none;
    branch choice;
    if (!optional || optional->type->kind == WK_TYPE_NONE) {
        *value = replacement;
        return WICK_OK;
    }
    if (optional->type->kind == WK_TYPE_INT) return WICK_OK;
    WK_CHECK(wk_emit_constant(builder, wk_none(), NULL, &compared[1]));
    WK_CHECK(wk_emit_named(builder, "aten::__is__", 2, compared, &is_none));
    WK_CHECK(open_branch(builder, is_none, &choice));
    WK_CHECK(close_branch(&choice, replacement, *value));
    *value = wk_result(choice.node, 0);
    return WICK_OK;
}

/* ---- The upgraders ---- */

static wick_status emit_present(wk_builder *builder, const call *old, wk_node **out) {
    return wk_emit_op(builder, old->schema, old->schema->argument_count, old->inputs, out);
}

static wick_status emit_any_floating(wk_builder *builder, const call *old, wk_var **out) {
    wk_var *both[2] = {NULL};
    for (size_t i = 0; i < old->schema->argument_count; i++) {
        wk_var *tensor = old->inputs[i];
        if (old->schema->arguments[i].type->kind == WK_TYPE_NUMBER)
            WK_CHECK(wk_emit_named(builder, "prim::NumToTensor.Scalar", 1, &tensor, &tensor));
        WK_CHECK(wk_emit_named(builder, "aten::is_floating_point", 1, &tensor, &both[i > 0]));
        if (i > 0) WK_CHECK(wk_emit_named(builder, "aten::__or__.bool", 2, both, &both[0]));
    }
    *out = both[0];
    return WICK_OK;
}

static wick_status upgrade_division(wk_builder *builder, call *old, wk_node **out) {
    wk_var *is_floating, *truncated;
    wk_var *with_mode[] = {old->inputs[0], old->inputs[1], NULL, old->inputs[2]};
    wk_node *exact;
    branch choice;
    wick_value mode;
    if (old->inputs[1]->type->kind == WK_TYPE_FLOAT) return emit_present(builder, old, out);
    WK_CHECK(emit_any_floating(builder, old, &is_floating));
    WK_CHECK(open_branch(builder, is_floating, &choice));
    WK_CHECK(emit_present(&choice.taken, old, &exact));
    WK_CHECK(wk_string_from(builder->cx, "trunc", &mode));
    wick_status st = wk_emit_constant(&choice.other, mode, NULL, &with_mode[2]);
    wk_release(builder->cx, mode);
    WK_CHECK(st);
    WK_CHECK(wk_emit_named(&choice.other, old->upgrader->with_mode, old->schema->argument_count + 1,
                           with_mode, &truncated));
    *out = choice.node;
    return close_branch(&choice, wk_result(exact, 0), truncated);
}

static wick_status upgrade_full(wk_builder *builder, call *old, wk_node **out) {
    wk_var **fill = &old->inputs[FILL_ARGUMENT], *as_float;
    WK_CHECK(wk_emit_named(builder, "aten::Float.Scalar", 1, fill, &as_float));
    WK_CHECK(replace_if_none(builder, old->inputs[DTYPE_ARGUMENT], as_float, fill));
    return emit_present(builder, old, out);
}

static wick_status upgrade_steps(wk_builder *builder, call *old, wk_node **out) {
    wk_var **steps = &old->inputs[STEPS_ARGUMENT], *usual;
    WK_CHECK(wk_emit_constant(builder, wk_int(OLD_STEPS), NULL, &usual));
    WK_CHECK(replace_if_none(builder, *steps, usual, steps));
    return emit_present(builder, old, out);
}

static const upgrader upgraders[] = {
    {"aten::div.Tensor", 4, upgrade_division, "aten::div.Tensor_mode"},
    {"aten::div.Scalar", 4, upgrade_division, "aten::div.Scalar_mode"},
    {"aten::div.out", 4, upgrade_division, "aten::div.out_mode"},
    {"aten::div_.Tensor", 4, upgrade_division, "aten::div_.Tensor_mode"},
    {"aten::div_.Scalar", 4, upgrade_division, "aten::div_.Scalar_mode"},
    {"aten::full", 5, upgrade_full},
    {"aten::linspace", 8, upgrade_steps},
    {"aten::linspace.out", 8, upgrade_steps},
    {"aten::logspace", 9, upgrade_steps},
    {"aten::logspace.out", 9, upgrade_steps},
};

static const upgrader *find_upgrader(int64_t file_version, const char *full_name) {
    for (size_t i = 0; i < WK_COUNT(upgraders); i++)
        if (file_version < upgraders[i].changed_in && strcmp(full_name, upgraders[i].name) == 0)
            return &upgraders[i];
    return NULL;
}

wick_status wk_check_file_version(wick_ctx *cx, int64_t file_version) {
    WK_REQUIRE(file_version <= WK_NEWEST_FILE_VERSION, WICK_EUNSUPPORTED,
               "file-format version %" PRId64 " is newer than this wick, which reads up to %d; "
               "update wick, or save the model with an older PyTorch",
               file_version, WK_NEWEST_FILE_VERSION);
    return WICK_OK;
}

bool wk_is_upgraded(int64_t file_version, const char *full_name) {
    return find_upgrader(file_version, full_name) != NULL;
}

wick_status wk_schema_as_saved(wk_builder *builder, int64_t file_version, const wk_schema *schema,
                               const wk_schema **out) {
    wick_ctx *cx = builder->cx;
    const upgrader *found = find_upgrader(file_version, schema->full_name);
    wk_schema *copy;
    wk_param *arguments;
    *out = schema;
    if (!found || found->emit != upgrade_steps) return WICK_OK;
    WK_CHECK(wk_arena_copy(cx, builder->arena, schema, 1, sizeof *schema, &copy));
    WK_CHECK(wk_arena_copy(cx, builder->arena, schema->arguments, schema->argument_count,
                           sizeof *arguments, &arguments));
    wk_param *steps = &arguments[STEPS_ARGUMENT];
    const wk_type *number = steps->type;
    WK_CHECK(wk_type_new(cx, builder->arena, WK_TYPE_OPTIONAL, 1, &number, &steps->type));
    steps->kinds = wk_type_kinds(steps->type);
    steps->default_text = "None";
    copy->arguments = arguments;
    *out = copy;
    return WICK_OK;
}

/* Whether a call has every argument that its upgrader reads. If not, wk_emit_op says what
 * is wrong. */
static bool is_complete(const wk_schema *schema, const upgrader *found, size_t input_count,
                        wk_var *const *inputs) {
    size_t needed = found->with_mode ? schema->argument_count : 2;
    for (size_t i = 0; i < needed; i++)
        if (i >= input_count || !inputs[i]) return false;
    return input_count <= schema->argument_count && schema->argument_count <= MOST_ARGUMENTS;
}

wick_status wk_emit_as_saved(wk_builder *builder, int64_t file_version, const wk_schema *schema,
                             size_t input_count, wk_var *const *inputs, wk_node **out) {
    call old = {.upgrader = find_upgrader(file_version, schema->full_name)};
    if (!old.upgrader || !is_complete(schema, old.upgrader, input_count, inputs))
        return wk_emit_op(builder, schema, input_count, inputs, out);
    WK_CHECK(wk_schemas_find(builder->cx, builder->schemas, schema->full_name, &old.schema));
    memcpy(old.inputs, inputs, input_count * sizeof *inputs);
    return old.upgrader->emit(builder, &old, out);
}
