/* The archive that torch.save writes. */
#include <string.h>

#include "format/elements.h"
#include "format/pickle.h"

static wick_status produce_storage(wick_ctx *cx, void *content, wk_sink sink) {
    const wk_storage *storage = content;
    return wk_write_stored(cx, storage, 0, storage->size, sink);
}

wick_status wk_zip_add_storages(wick_ctx *cx, wk_zip_writer *writer, const char *folder,
                                wick_value storages) {
    wick_status st = WICK_OK;
    for (size_t i = 0; i < wk_dict_count(storages) && !st; i++) {
        wk_storage *storage = wk_as_storage(wk_dict_key(storages, i));
        wk_text name = {0};
        wk_text_printf(cx, &name, "%s%s", folder, wk_as_string(wk_dict_value(storages, i))->bytes);
        st = name.status;
        if (!st)
            st = wk_zip_add_stream(cx, writer, name.bytes, storage->size, produce_storage, storage);
        wk_text_free(cx, &name);
    }
    return st;
}

typedef struct checkpoint {
    wk_text pickle;
    wick_value storages;
} checkpoint;

static wick_status add_entries(wick_ctx *cx, void *content, wk_zip_writer *writer) {
    const checkpoint *saved = content;
    WK_CHECK(wk_zip_add(cx, writer, "data.pkl", saved->pickle.bytes, saved->pickle.length));
    WK_CHECK(wk_zip_add(cx, writer, "byteorder", "little", strlen("little")));
    WK_CHECK(wk_zip_add_storages(cx, writer, "data/", saved->storages));
    return wk_zip_add(cx, writer, "version", "3\n", strlen("3\n"));
}

wick_status wk_torch_save(wick_ctx *cx, wick_value value, const wk_pickling *options,
                          wk_sink sink) {
    wick_status st = WICK_OK;
    checkpoint saved = {0};
    wk_pickling pickling = options ? *options : (wk_pickling){0};
    WK_TRY(wk_dict_new(cx, &saved.storages));
    pickling.storages = saved.storages;
    WK_TRY(wk_pickle_write(cx, value, &pickling, &saved.pickle));
    uint64_t size = saved.pickle.length;
    for (size_t i = 0; i < wk_dict_count(saved.storages); i++)
        size += wk_as_storage(wk_dict_key(saved.storages, i))->size;
    wk_sink_expect(sink, size);
    WK_TRY(wk_zip_write(cx, sink, "archive/", add_entries, &saved));
done:
    wk_text_free(cx, &saved.pickle);
    wk_release(cx, saved.storages);
    return st;
}
