/* The form of a fuzz input: files laid end to end, with no sizes or checksums for damage to break.
 *
 * Each record starts with "\n@@ NAME\n". Those named call/... are the entries of a torch.save
 * archive with a list of (method, args, kwargs). The others are the entries of the archive to open,
 * unless there are bytes before the first record: then those are the file to open. So any file is a
 * bundle of itself. */
#ifndef WK_FUZZ_BUNDLE_H
#define WK_FUZZ_BUNDLE_H

#include "base/text.h"

#define WK_BUNDLE_MARK "\n@@ "
#define WK_BUNDLE_CALLS "call/"

enum { WK_MOST_RECORDS = 256 };

typedef struct wk_fuzz_bytes {
    const char *data;
    size_t size;
} wk_fuzz_bytes;

typedef struct wk_bundle_record {
    char name[128];
    wk_fuzz_bytes content;
} wk_bundle_record;

typedef struct wk_bundle {
    wk_bundle_record records[WK_MOST_RECORDS]; /* the first has no name */
    size_t count;
} wk_bundle;

/* The records point into the input. */
void wk_bundle_split(wk_fuzz_bytes input, wk_bundle *out);
bool wk_bundle_is_call(const wk_bundle_record *record);

/* The file to open, or with `calls` the archive of calls, in a block from malloc. AddressSanitizer
 * reports a read past its end, or past the end of an entry. */
wk_fuzz_bytes wk_bundle_pack(const wk_bundle *bundle, bool calls);
/* Call before the file is read as a whole, as by a checksum or a copy. */
void wk_bundle_unfence(wk_fuzz_bytes file);
void wk_bundle_free(wk_fuzz_bytes file);

#endif
