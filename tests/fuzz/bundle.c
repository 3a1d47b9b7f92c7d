#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for memmem

#include "fuzz/bundle.h"

#include <stdlib.h>

#include "base/fences.h"
#include "format/bytes.h"
#include "format/zip.h"

/* What follows an entry: its data descriptor, which no reader needs. */
enum { DESCRIPTOR_SIZE = 16 };

void wk_bundle_split(wk_fuzz_bytes input, wk_bundle *out) {
    const char *at = input.data, *end = at + input.size;
    out->records[0].name[0] = '\0';
    for (out->count = 1;; out->count++) {
        const char *mark = memmem(at, (size_t)(end - at), WK_BUNDLE_MARK, strlen(WK_BUNDLE_MARK));
        const char *name = mark ? mark + strlen(WK_BUNDLE_MARK) : end;
        const char *name_end = memchr(name, '\n', (size_t)(end - name));
        bool is_last = !name_end || out->count == WK_MOST_RECORDS;
        out->records[out->count - 1].content =
            (wk_fuzz_bytes){at, (size_t)((is_last ? end : mark) - at)};
        if (is_last) return;
        char *copy = out->records[out->count].name;
        size_t length = WK_MIN((size_t)(name_end - name), sizeof out->records->name - 1);
        memcpy(copy, name, length);
        copy[length] = '\0';
        at = name_end + 1;
    }
}

bool wk_bundle_is_call(const wk_bundle_record *record) {
    return wk_starts_with(record->name, strlen(record->name), WK_BUNDLE_CALLS);
}

typedef struct packing {
    const wk_bundle *bundle;
    bool calls;
    size_t ends[WK_MOST_RECORDS], count;
} packing;

static wick_status add_entries(wick_ctx *cx, void *content, wk_zip_writer *writer) {
    packing *job = content;
    for (size_t i = 1; i < job->bundle->count; i++) {
        const wk_bundle_record *record = &job->bundle->records[i];
        if (wk_bundle_is_call(record) != job->calls) continue;
        WK_CHECK(wk_zip_add(cx, writer, record->name, record->content.data, record->content.size));
        job->ends[job->count++] = writer->written - DESCRIPTOR_SIZE;
    }
    return WICK_OK;
}

static wk_fuzz_bytes copy_of(const char *data, size_t size) {
    void *copy;
    if (posix_memalign(&copy, WK_ALIGNMENT, size)) abort();
    return (wk_fuzz_bytes){memcpy(copy, data, size), size};
}

wk_fuzz_bytes wk_bundle_pack(const wk_bundle *bundle, bool calls) {
    wk_fuzz_bytes file = bundle->records[0].content;
    if (!calls && (file.size || bundle->count == 1)) return copy_of(file.data, file.size);
    wick_ctx *cx = wick_ctx_new(NULL);
    wk_text archive = {0};
    packing job = {bundle, calls};
    if (!cx || wk_zip_write(cx, wk_sink_to_text(&archive), "", add_entries, &job)) abort();
    file = copy_of(archive.bytes, archive.length);
    wick_ctx_free(cx);
    for (size_t i = 0; i < job.count; i++) WK_FORBID(file.data + job.ends[i], DESCRIPTOR_SIZE);
    return file;
}

void wk_bundle_unfence(wk_fuzz_bytes file) { WK_ALLOW(file.data, file.size); }

void wk_bundle_free(wk_fuzz_bytes file) {
    wk_bundle_unfence(file);
    free((void *)file.data);
}
