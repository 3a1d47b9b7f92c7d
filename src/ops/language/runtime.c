/* Exceptions, warnings, casts, modes, enums, module containers and devices. */
#include <stdio.h>

#include "ops/language/language.h"

WK_OP_WITH(raise_exception, "prim::RaiseException(str msg, str? cls=None) -> ()", WK_OP_RAISES) {
    const char *message = wk_as_string(arg[0])->bytes;
    if (wk_is_none(arg[1])) return wk_errorf(cx, WICK_ERAISED, "%s", message);
    return wk_errorf(cx, WICK_ERAISED, "%s%s%s", wk_last_name(wk_as_string(arg[1])->bytes),
                     message[0] ? ": " : "", message);
}

/* Each place in a model warns once, as in PyTorch. */
WK_OP(warn_once, "aten::warn(str message, int stacklevel=2) -> ()") {
    if (!wk_is_none(site->cache) || !wk_listening(cx, WICK_EVENT_WARNING)) return WICK_OK;
    site->cache = wk_bool(true);
    wk_notify(cx, WICK_EVENT_WARNING, wk_as_string(arg[0])->bytes, wk_as_string(arg[0])->length);
    return WICK_OK;
}

WK_OP(ignored_python, "prim::IgnoredPythonOp(...) -> NoneType") {
    return wk_errorf(cx, WICK_EUNSUPPORTED,
                     "the model calls a Python function that was marked to be ignored, so the file "
                     "does not hold it");
}

/* ---- Casts ---- */

WK_OP(uninitialized, "prim::Uninitialized() -> Any") { return WICK_OK; }

static wick_status identity(WK_OP_PARAMETERS) { return wk_return_value(out, arg[0]); }
WK_OP_AS(cast_unchecked, "prim::unchecked_cast(t x) -> t", identity);
WK_OP_AS(cast_unwrap_unchecked, "prim::unchecked_unwrap_optional(t(a)? optional) -> t(a)",
         identity);
/* A fork runs at once, so a future is its result. */
WK_OP_AS(future_wait, "aten::wait(Future(t) self) -> t", identity);

WK_OP(cast_unwrap, "aten::_unwrap_optional(t(a)? optional) -> t(a)") {
    WK_REQUIRE(!wk_is_none(arg[0]), WICK_EVALUE, "unwrapping an optional that is None");
    return wk_return_value(out, arg[0]);
}

WK_OP(choose_value, "prim::IfThenElse(bool cond, Any(a) x, Any(b) y) -> Any(b|a)") {
    return wk_return_value(out, arg[arg[0].as.i ? 1 : 2]);
}

/* ---- Modes ---- */

WK_OP_WITH(mode_grad_get, "aten::is_grad_enabled() -> bool", WK_OP_EFFECT) {
    return wk_return_value(out, wk_bool(cx->grad_enabled));
}

WK_OP(mode_grad_set, "aten::set_grad_enabled(bool val) -> ()") {
    cx->grad_enabled = arg[0].as.i;
    return WICK_OK;
}

static wick_status fixed_answer(WK_OP_PARAMETERS) {
    return wk_return_value(out, wk_bool(site->op->variant));
}
WK_OP_AS(mode_scripting, "aten::is_scripting() -> bool", fixed_answer, .variant = true);
WK_OP_AS(mode_tracing, "aten::_get_tracing_state() -> bool", fixed_answer);
WK_OP_AS(mode_overridden, "aten::has_torch_function(...) -> bool", fixed_answer);
WK_OP_AS(mode_autocast, "aten::is_autocast_enabled() -> bool", fixed_answer);
WK_OP_AS(mode_autocast_cpu, "aten::is_autocast_cpu_enabled() -> bool", fixed_answer);
WK_OP_AS(mode_vulkan, "aten::is_vulkan_available() -> bool", fixed_answer);

/* A `with torch.autocast` block asks for it. */
WK_OP(mode_autocast_dtype, "aten::get_autocast_dtype(str device_type) -> ScalarType") {
    return wk_return_value(out, wk_int(wk_string_is(arg[0], "cpu") ? WICK_BF16 : WICK_F16));
}

/* ---- torch.autograd.profiler.record_function, which has no profiler to tell ---- */

#define RECORD_CLASS "__torch__.torch.classes.profiler._RecordFunction"

WK_OP(profiler_enter,
      "profiler::_record_function_enter_new(str name, str? args=None) -> " RECORD_CLASS) {
    return wk_record_new(cx, RECORD_CLASS, wk_none(), out);
}

WK_OP(profiler_enter_old, "profiler::_record_function_enter(str name, str? args=None) -> Tensor") {
    wk_tensor *handle;
    WK_CHECK(wk_scalar_tensor(cx, WICK_U8, wk_int(0), &handle));
    return wk_return(out, handle);
}

static wick_status leave_record(WK_OP_PARAMETERS) { return WICK_OK; }
WK_OP_AS(profiler_exit,
         "profiler::_record_function_exit._RecordFunction(" RECORD_CLASS " record) -> ()",
         leave_record);
WK_OP_AS(profiler_exit_old, "profiler::_record_function_exit(Tensor handle) -> ()", leave_record);

/* ---- Enums and module containers ---- */

wick_status wk_enum_field(wick_ctx *cx, wick_value member, size_t slot, wick_value *out) {
    WK_REQUIRE(wk_is_enum_member(member), WICK_ETYPE, "expected a member of an enum, not %s",
               wk_kind_name(member));
    *out = wk_items(member)[slot];
    return WICK_OK;
}

static wick_status enum_field(WK_OP_PARAMETERS) {
    wick_value field;
    WK_CHECK(wk_enum_field(cx, arg[0], (size_t)site->op->variant, &field));
    return wk_return_value(out, field);
}

#define ENUM_VALUE_OP(type)                                                                        \
    WK_OP_AS(enum_value_##type, "prim::EnumValue." #type "(AnyEnumType enum) -> " #type,           \
             enum_field, .variant = WK_ENUM_VALUE)
WK_OP_AS(enum_name, "prim::EnumName(AnyEnumType enum) -> str", enum_field, .variant = WK_ENUM_NAME);
ENUM_VALUE_OP(int);
ENUM_VALUE_OP(float);
ENUM_VALUE_OP(str);

static wick_status submodule(wick_ctx *cx, wick_value container, const char *name, size_t length,
                             wick_value *out) {
    WK_REQUIRE(container.tag == WICK_OBJECT && wk_as_seq(container)->cls, WICK_ETYPE,
               "expected a ModuleList or ModuleDict, not %s", wk_kind_name(container));
    int64_t slot = wk_class_slot(wk_as_seq(container)->cls, name, length);
    WK_REQUIRE(slot >= 0 && (size_t)slot < wk_count(container), WICK_ENOTFOUND,
               "%s has no module '%.200s'", wk_kind_name(container), name);
    return wk_return_value(out, wk_items(container)[slot]);
}

WK_OP(module_list_item, "prim::ModuleContainerIndex.list(Any self, int ind) -> Any") {
    char name[24];
    int length = snprintf(name, sizeof name, "%" PRId64, arg[1].as.i);
    return submodule(cx, arg[0], name, (size_t)length, out);
}

WK_OP(module_dict_item, "prim::ModuleContainerIndex.dict(Any self, str ind) -> Any") {
    return submodule(cx, arg[0], wk_as_string(arg[1])->bytes, wk_as_string(arg[1])->length, out);
}

/* ---- Devices ---- */

WK_OP(device_from_name, "aten::device(str a) -> Device") {
    return wk_device_parse(cx, wk_as_string(arg[0])->bytes, wk_as_string(arg[0])->length, out);
}

WK_OP(device_with_index, "aten::device.with_index(str type, int index) -> Device") {
    char name[64];
    snprintf(name, sizeof name, "%.40s:%" PRId64, wk_as_string(arg[0])->bytes, arg[1].as.i);
    return wk_device_parse(cx, name, strlen(name), out);
}

WK_OP(device_type_name, "prim::type(Device self) -> str") {
    return wk_string_from(cx, wk_device_type(arg[0]), out);
}

WK_OP(device_index_of, "prim::index(Device self) -> int?") {
    int index = wk_device_index(arg[0]);
    return index < 0 ? WICK_OK : wk_return_value(out, wk_int(index));
}
