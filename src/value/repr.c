#include "value/repr.h"

#include <inttypes.h>
#include <math.h>

#include "value/sequence.h"
#include "value/tensor.h"
#include "value/type.h"

enum { DEEPEST_SHOWN = 24 };

typedef struct writer {
    wick_ctx *cx;
    wk_text *text;
    size_t end; /* the length at which to stop */
    int depth;
} writer;

static void put(writer *w, const char *string) { wk_text_puts(w->cx, w->text, string); }
static void put_value(writer *w, wick_value value);

static void put_items(writer *w, wick_value seq, const char *opening, const char *closing) {
    const wk_class *cls = wk_as_seq(seq)->cls;
    put(w, opening);
    w->depth++;
    for (size_t i = 0; i < wk_count(seq) && !w->text->status; i++) {
        if (i) put(w, seq.tag == WICK_DICT && i % 2 ? ": " : ", ");
        if (w->text->length >= w->end || w->depth > DEEPEST_SHOWN) {
            put(w, "...");
            break;
        }
        if (cls && i < cls->attribute_count && cls->attributes[i].name)
            wk_text_printf(w->cx, w->text, "%s=", cls->attributes[i].name);
        put_value(w, wk_items(seq)[i]);
    }
    w->depth--;
    put(w, closing);
}

static void put_string(writer *w, const wk_string *string) {
    size_t room = w->end > w->text->length ? w->end - w->text->length : 0;
    wk_text_quoted(w->cx, w->text, string->bytes, WK_MIN(string->length, room));
    if (string->length > room) put(w, "...");
}

static void put_complex(writer *w, const wk_complex *number) {
    put(w, "(");
    wk_text_double(w->cx, w->text, number->real);
    if (!signbit(number->imaginary) || isnan(number->imaginary)) put(w, "+");
    wk_text_double(w->cx, w->text, number->imaginary);
    put(w, "j)");
}

static void put_object(writer *w, wick_value object) {
    const wk_class *cls = wk_as_seq(object)->cls;
    put(w, wk_kind_name(object));
    if (!cls || cls->kind != WK_CLASS_MODULE) put_items(w, object, "(", ")");
}

static void put_record(writer *w, wick_value record) {
    put(w, wk_record_name(record));
    if (wk_as_cell(record)->flags & (WK_RECORD_CALLED | WK_RECORD_INSTANCE)) put(w, "(...)");
}

static void put_value(writer *w, wick_value value) {
    wick_ctx *cx = w->cx;
    switch (value.tag) {
    case WICK_NONE: put(w, "None"); break;
    case WICK_BOOL: put(w, value.as.i ? "True" : "False"); break;
    case WICK_INT: wk_text_printf(cx, w->text, "%" PRId64, value.as.i); break;
    case WICK_FLOAT: wk_text_double(cx, w->text, value.as.f); break;
    case WICK_DEVICE: wk_text_device(cx, w->text, value); break;
    case WICK_COMPLEX: put_complex(w, wk_as_complex(value)); break;
    case WICK_STRING: put_string(w, wk_as_string(value)); break;
    case WICK_BYTES: put(w, "b"), put_string(w, wk_as_string(value)); break;
    case WICK_TENSOR:
        put(w, wk_dtype_name(wk_as_tensor(value)->dtype)),
            put(w, wk_shape(wk_as_tensor(value)).text);
        break;
    case WICK_LIST: put_items(w, value, "[", "]"); break;
    case WICK_TUPLE: put_items(w, value, "(", wk_count(value) == 1 ? ",)" : ")"); break;
    case WICK_DICT: put_items(w, value, "{", "}"); break;
    case WICK_OBJECT: put_object(w, value); break;
    case WICK_RECORD: put_record(w, value); break;
    default: wk_text_printf(cx, w->text, "<%s>", wk_kind_name(value));
    }
}

void wk_text_repr(wick_ctx *cx, wk_text *text, wick_value value, size_t limit) {
    put_value(&(writer){cx, text, text->length + limit, 0}, value);
}
