#include "selection_file.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <yaml.h>

#include "value/dtype_list.h"

enum {
    LONGEST_NAME = 200,
    /* libyaml takes quadratic time over deep brackets, and an alias repeats a list at no cost. */
    DEEPEST_NESTING = 16,
    MOST_ITEMS_READ = 1 << 20
};

#define NAMES(code, name, scalar_type, ...) [code] = {scalar_type, name},
static const struct { const char *in_pytorch, *in_wick; } dtype_names[] = {WK_EACH_DTYPE(NAMES)};

span name_without_overload(span full_name) {
    const char *colons = span_find(full_name, span_of("::"));
    if (!colons) return full_name;
    span rest = span_before(span_between(colons, span_end(full_name)), ".");
    return span_between(full_name.start, span_end(rest));
}

static void make_printable(char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (text[i] < ' ' || text[i] > '~') text[i] = '?';
}

PRINTF(3) static bool refuse(selection_file *file, size_t line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(file->error, sizeof file->error, format, arguments);
    va_end(arguments);
    make_printable(file->error, strlen(file->error));
    file->error_line = line;
    return false;
}

static span trimmed(span text) {
    while (text.length && (*text.start == ' ' || *text.start == '\t'))
        text = span_between(text.start + 1, span_end(text));
    while (text.length && (span_end(text)[-1] == ' ' || span_end(text)[-1] == '\t')) text.length--;
    return text;
}

/* As PyTorch reads a plain list, a name without an overload stands for all of them. */
static entry *add_entry(entries *list, span name, size_t line) {
    name = trimmed(name);
    if (name.length > LONGEST_NAME) name.length = LONGEST_NAME;
    APPEND(*list, (entry){copy_of(name), line, .is_root = true,
                          .has_all_overloads = span_equals(name, name_without_overload(name))});
    entry *added = &list->items[list->count - 1];
    make_printable(added->name, name.length);
    return added;
}

/* ---- Bare names, one to a line or with commas between ---- */

static span take_content(span *text) { return trimmed(span_before(span_take_line(text), "#")); }

static bool has_bare_names(span text) {
    span first = {0};
    while (text.length && !first.length) first = take_content(&text);
    return span_find(first, span_of("::")) && !span_find(first, span_of(": ")) &&
           !strchr("-[{", *first.start) && !span_ends(first, span_of(":"));
}

static bool read_lines(selection_file *file, span text) {
    for (size_t line = 1; text.length; line++) {
        for (span rest = take_content(&text); rest.length;) {
            span name = span_before(rest, ",");
            if (trimmed(name).length) add_entry(&file->operators, name, line);
            rest = span_between(span_end(name) + (name.length < rest.length), span_end(rest));
        }
    }
    return true;
}

/* ---- YAML ---- */

typedef struct reader {
    selection_file *file;
    yaml_document_t document;
    size_t items_read;
} reader;

static yaml_node_t *node_at(reader *r, int index) {
    return yaml_document_get_node(&r->document, index);
}

static size_t line_of(const yaml_node_t *node) { return node->start_mark.line + 1; }

/* Empty for a list or a map. */
static const char *text_of(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static bool says(const yaml_node_t *node, const char *word) {
    return word && strcasecmp(text_of(node), word) == 0;
}

static bool is_null(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE &&
           (says(node, "") || says(node, "~") || says(node, "null"));
}

static bool read_truth(reader *r, const yaml_node_t *key, const yaml_node_t *value, bool *out) {
    *out = says(value, "true") || says(value, "yes");
    return *out || says(value, "false") || says(value, "no") ||
           refuse(r->file, line_of(key), "expected true or false for %s", text_of(key));
}

/* `value` is NULL for an item of a list. */
typedef bool item_reader(reader *r, void *target, const yaml_node_t *name,
                         const yaml_node_t *value);

static bool read_item(reader *r, item_reader *read, void *target, const yaml_node_t *name,
                      const yaml_node_t *value) {
    if (++r->items_read > MOST_ITEMS_READ)
        return refuse(r->file, line_of(name), "there are more than %d items", MOST_ITEMS_READ);
    if (name->type != YAML_SCALAR_NODE)
        return refuse(r->file, line_of(name), "expected a name, but found a list or a map");
    return (!value && is_null(name)) || read(r, target, name, value);
}

/* Goes through a map, a list, or a single name that stands for a list. */
static bool read_each(reader *r, const yaml_node_t *node, item_reader *read, void *target) {
    if (node->type == YAML_SCALAR_NODE) return read_item(r, read, target, node, NULL);
    if (node->type == YAML_SEQUENCE_NODE) {
        for (const int *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++)
            if (!read_item(r, read, target, node_at(r, *item), NULL)) return false;
        return true;
    }
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++)
        if (!read_item(r, read, target, node_at(r, pair->key), node_at(r, pair->value)))
            return false;
    return true;
}

static entry *add_named(entries *list, const yaml_node_t *name) {
    return add_entry(list, (span){text_of(name), name->data.scalar.length}, line_of(name));
}

static bool read_name(reader *r, void *list, const yaml_node_t *name, const yaml_node_t *value) {
    add_named(list, name);
    return !value || is_null(value) ||
           refuse(r->file, line_of(name), "expected a list of names, but '%s' has a value",
                  text_of(name));
}

static bool read_remark(reader *r, void *listed, const yaml_node_t *remark,
                        const yaml_node_t *value) {
    (void)r, (void)value;
    ((entry *)listed)->is_not_in_wick |= says(remark, "not in wick");
    return true;
}

static bool read_setting(reader *r, void *target, const yaml_node_t *key,
                         const yaml_node_t *value) {
    entry *listed = target;
    if (value && says(key, "is_root_operator")) return read_truth(r, key, value, &listed->is_root);
    if (value && says(key, "include_all_overloads"))
        return read_truth(r, key, value, &listed->has_all_overloads);
    if (value && says(key, "debug_info")) return read_each(r, value, read_remark, listed);
    return says(key, "is_used_for_training") || says(key, "name") ||
           refuse(r->file, line_of(key),
                  "'%s' is no setting of an operator, such as is_root_operator: true. If it is an "
                  "operator, indent it like the others",
                  text_of(key));
}

static bool read_operator(reader *r, void *list, const yaml_node_t *name,
                          const yaml_node_t *settings) {
    entry *listed = add_named(list, name);
    return !settings || read_each(r, settings, read_setting, listed);
}

static bool read_dtype(reader *r, void *target, const yaml_node_t *name, const yaml_node_t *value) {
    entry *kernel = target;
    for (size_t dtype = 0; !value && dtype < COUNT(dtype_names); dtype++) {
        if (!says(name, dtype_names[dtype].in_pytorch) && !says(name, dtype_names[dtype].in_wick))
            continue;
        kernel->dtypes |= 1u << dtype;
        return true;
    }
    return refuse(r->file, line_of(name), "'%s' is no dtype, such as Float, Long or float32",
                  text_of(name));
}

static bool lacks_no_dtype(dtype_set dtypes) {
    for (size_t dtype = 0; dtype < COUNT(dtype_names); dtype++)
        if (dtype_names[dtype].in_pytorch && !(dtypes >> dtype & 1)) return false;
    return true;
}

/* PyTorch's tracer names its own kernels, such as add_stub, which say nothing about wick's. */
static bool read_kernel(reader *r, void *list, const yaml_node_t *name, const yaml_node_t *dtypes) {
    if (!strstr(text_of(name), "::")) return true;
    entry *kernel = add_named(list, name);
    if (dtypes && !read_each(r, dtypes, read_dtype, kernel)) return false;
    if (!kernel->dtypes || lacks_no_dtype(kernel->dtypes)) kernel->dtypes = EVERY_DTYPE;
    return true;
}

static bool read_switch(reader *r, const yaml_node_t *key, const yaml_node_t *value, bool *out) {
    bool is_on;
    if (!read_truth(r, key, value, &is_on)) return false;
    *out |= is_on;
    return true;
}

static bool read_section(reader *r, void *target, const yaml_node_t *key,
                         const yaml_node_t *value) {
    selection_file *file = target;
    if (!value || strstr(text_of(key), "::")) return read_operator(r, &file->operators, key, value);
    if (says(key, "operators")) return read_each(r, value, read_operator, &file->operators);
    if (says(key, "kernel_metadata")) return read_each(r, value, read_kernel, &file->kernels);
    if (says(key, "custom_classes")) return read_each(r, value, read_name, &file->classes);
    if (says(key, "build_features")) return read_each(r, value, read_name, &file->features);
    if (says(key, "include_all_operators"))
        return read_switch(r, key, value, &file->has_all_operators);
    if (says(key, "include_all_non_op_selectives") || says(key, "include_all_kernel_dtypes"))
        return read_switch(r, key, value, &file->has_all_dtypes);
    return says(key, "debug_info") || says(key, "et_kernel_metadata") ||
           refuse(file, line_of(key),
                  "'%s' is none of operators, kernel_metadata, custom_classes and build_features, "
                  "which `wick trace -o` writes",
                  text_of(key));
}

static bool refuse_syntax(selection_file *file, const yaml_parser_t *parser, span text) {
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) /* which has only an offset */
        for (size_t at = 0; at < parser->problem_offset && at < text.length; at++)
            line += text.start[at] == '\n';
    return refuse(file, line, "this is no valid YAML: %s",
                  parser->problem ? parser->problem : "out of memory");
}

static void start_parser(yaml_parser_t *parser, span text) {
    if (!yaml_parser_initialize(parser)) give_up("out of memory");
    yaml_parser_set_input_string(parser, (const unsigned char *)text.start, text.length);
}

static bool check_nesting(selection_file *file, span text) {
    yaml_parser_t parser;
    yaml_event_t event;
    int depth = 0;
    start_parser(&parser, text);
    while (depth <= DEEPEST_NESTING && yaml_parser_parse(&parser, &event) && event.type) {
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        if (depth > DEEPEST_NESTING)
            refuse(file, event.start_mark.line + 1, "lists and maps are nested too deeply");
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return depth <= DEEPEST_NESTING;
}

static bool read_yaml(selection_file *file, span text) {
    reader r = {file};
    yaml_parser_t parser;
    bool is_sound = true, has_more = true;
    start_parser(&parser, text);
    while (is_sound && has_more) {
        is_sound = yaml_parser_load(&parser, &r.document) || refuse_syntax(file, &parser, text);
        if (!is_sound) break;
        const yaml_node_t *root = yaml_document_get_root_node(&r.document);
        has_more = root != NULL;
        is_sound = !root || read_each(&r, root, read_section, file);
        yaml_document_delete(&r.document);
    }
    yaml_parser_delete(&parser);
    return is_sound;
}

/* From UTF-8, a legacy code page, or the UTF-16 that Windows PowerShell's `>` writes. Names are
 * ASCII, so other characters needn't survive. The result is on the heap. */
static span to_ascii(span text) {
    span mark = span_of("\xef\xbb\xbf");
    bool is_big_endian = span_starts(text, span_of("\xfe\xff"));
    bool is_wide = is_big_endian || span_starts(text, span_of("\xff\xfe"));
    char *ascii = copy_of(text);
    size_t length = 0, at = is_wide ? 2 : span_starts(text, mark) ? mark.length : 0;
    for (; at + is_wide < text.length; at += 1 + is_wide) {
        /* Text that is copied from a web page has no-break spaces. */
        at +=
            !is_wide && span_starts((span){text.start + at, text.length - at}, span_of("\xc2\xa0"));
        char low = text.start[at + is_big_endian];
        bool is_beyond = low & 0x80 || (is_wide && text.start[at + !is_big_endian]);
        ascii[length++] = (char)(low == '\xa0' ? ' ' : is_beyond ? '?' : low);
    }
    return (span){ascii, length};
}

static bool read_text(selection_file *file, span text) {
    if (has_bare_names(text)) return read_lines(file, text);
    if (!check_nesting(file, text) || !read_yaml(file, text)) return false;
    return file->operators.count || file->features.count || file->has_all_operators ||
           refuse(file, 1, "it names no operator. `wick trace MODEL -o FILE` writes such a file");
}

bool selection_file_read(const void *bytes, size_t size, selection_file *out) {
    span text = to_ascii((span){bytes, size});
    *out = (selection_file){0};
    bool is_sound = read_text(out, text);
    free((char *)text.start);
    return is_sound;
}

void selection_file_free(selection_file *file) {
    entries *lists[] = {&file->operators, &file->kernels, &file->classes, &file->features};
    for (size_t i = 0; i < COUNT(lists); i++) {
        FOR_EACH (entry, item, *lists[i]) free(item->name);
        free(lists[i]->items);
        *lists[i] = (entries){0};
    }
}
