/* The inputs that a program was exported with, which torch.export.save stores beside it. */
#include "import/export/archive.h"
#include "import/export/export.h"

enum { MOST_PARTS = 1 << 20 }; /* a small pickle can hold one container many times over */

static wick_status simplify(wick_ctx *cx, wick_value value, size_t *parts_left, wick_value *out);

/* With `skips_none`, a dict leaves out the entries that are None. */
static wick_status simplify_items(wick_ctx *cx, wick_value seq, bool skips_none, size_t *parts_left,
                                  wick_value *out) {
    size_t width = seq.tag == WICK_DICT ? 2 : 1;
    WK_CHECK(wk_seq_new(cx, seq.tag, seq.tag == WICK_DICT ? 0 : wk_count(seq), NULL, out));
    WK_CHECK(wk_temporary(cx, *out));
    for (size_t i = width - 1; i < wk_count(seq); i += width) {
        wick_value item;
        WK_CHECK(simplify(cx, wk_items(seq)[i], parts_left, &item));
        if (seq.tag != WICK_DICT)
            wk_items(*out)[i] = wk_retain(item);
        else if (!skips_none || !wk_is_none(item))
            WK_CHECK(wk_dict_set(cx, *out, wk_items(seq)[i - 1], item));
    }
    return WICK_OK;
}

/* A pickle keeps a dict's subclass as its entries, a dataclass as its state, and a named tuple as
 * the arguments of its class. */
static wick_value content_of(wick_value record) {
    const wick_value *fields = wk_items(record);
    if (fields[WK_RECORD_ENTRIES].tag == WICK_DICT) return fields[WK_RECORD_ENTRIES];
    if (fields[WK_RECORD_STATE].tag == WICK_DICT) return fields[WK_RECORD_STATE];
    bool is_instance = wk_as_cell(record)->flags == WK_RECORD_INSTANCE;
    return is_instance && fields[WK_RECORD_ARGUMENTS].tag == WICK_TUPLE
               ? fields[WK_RECORD_ARGUMENTS]
               : record;
}

/* Gives, as a temporary, the plain tuples, lists, dicts and tensors that `forward` takes. */
static wick_status simplify(wick_ctx *cx, wick_value value, size_t *parts_left, wick_value *out) {
    const wk_tensor *tensor = wk_tensor_in(value);
    bool is_record = !tensor && value.tag == WICK_RECORD;
    *out = tensor ? wk_value_of(tensor) : is_record ? content_of(value) : value;
    if (out->tag != WICK_LIST && out->tag != WICK_TUPLE && out->tag != WICK_DICT) return WICK_OK;
    WK_EXPORT_REQUIRE(wk_count(*out) < *parts_left, "the sample inputs have too many parts");
    *parts_left -= wk_count(*out);
    WK_CHECK(wk_descend(cx, "sample inputs"));
    wick_status st = simplify_items(cx, *out, is_record, parts_left, out);
    wk_ascend(cx);
    return st;
}

static wick_status read_samples(wick_ctx *cx, wk_zip *zip, wick_value *out) {
    wk_export_archive archive;
    wick_value saved;
    WK_CHECK(wk_export_archive_open(cx, zip, &archive));
    WK_CHECK(wk_export_read_sample_entry(cx, &archive, &saved));
    WK_CHECK(simplify(cx, saved, &(size_t){MOST_PARTS}, out));
    WK_EXPORT_REQUIRE(wk_is_none(*out) || (out->tag == WICK_TUPLE && wk_count(*out) == 2 &&
                                           wk_items(*out)[0].tag == WICK_TUPLE &&
                                           wk_items(*out)[1].tag == WICK_DICT),
                      "the sample inputs are no pair of a tuple and a dict");
    return WICK_OK;
}

wick_status wk_export_read_samples(wick_ctx *cx, wick_value file, wick_value *out) {
    wk_zip zip;
    WK_CHECK(wk_zip_open(cx, file, &zip));
    wick_status st = read_samples(cx, &zip, out);
    wk_zip_close(cx, &zip);
    return st;
}
