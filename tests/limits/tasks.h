/* Things to do with each format, for the tests that make them fail. A task releases all
 * it makes. */
#ifndef WK_TEST_TASKS_H
#define WK_TEST_TASKS_H

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/context.h"

typedef struct task {
    wick_status (*run)(wick_ctx *cx, const struct task *);
    const char *input;
    const char *output; /* a name in the scratch folder, or NULL */
} task;

static char scratch_folder[] = "/tmp/wick-failures-XXXXXX";

static inline const char *output_of(const task *job) {
    static char path[sizeof scratch_folder + 32];
    snprintf(path, sizeof path, "%s/%s", scratch_folder, job->output);
    return path;
}

static inline size_t count_entries(const char *folder) {
    size_t count = 0;
    DIR *listing = opendir(folder);
    while (listing && readdir(listing)) count++;
    if (listing) closedir(listing);
    return count - 2;
}

static inline int make_scratch_folder(void **unused) {
    return (void)unused, !mkdtemp(scratch_folder);
}
static inline int remove_scratch_folder(void **unused) {
    return (void)unused, rmdir(scratch_folder);
}

static inline wick_status convert_values(wick_ctx *cx, const task *job) {
    wick_saving saving = {sizeof saving, .flags = WICK_SAVE_PARTIAL};
    return wick_values_convert(cx, job->input, output_of(job), &saving);
}

static inline wick_status convert_model(wick_ctx *cx, const task *job) {
    return wick_convert_model(cx, job->input, output_of(job), NULL);
}

static inline wick_status backport(wick_ctx *cx, const task *job) {
    return wick_backport(cx, job->input, output_of(job), 4, NULL);
}

static const task writing_tasks[] = {
    {convert_values, "checkpoints/values.pt", "out.pt"},
    {convert_values, "checkpoints/values-legacy.pt", "out.safetensors"},
    {convert_values, "checkpoints/special-tensors.pt", "out.pt"},
    {convert_values, "checkpoints/tensors.safetensors", "out.npz"},
    {convert_values, "checkpoints/arrays.npz", "out.pt"},
    {convert_values, "checkpoints/fortran.npy", "out.npy"},
    {convert_values, "checkpoints/plain.pkl", "out.pt"},
    {convert_model, "cases/mobile-steps-script.model", "out.ptl"},
    {convert_model, "cases/export-lstm.model", "out.ptl"},
    {backport, "cases/mobile-steps-v7.model", "out.ptl"},
    {backport, "cases/mobile-v9.model", "out.ptl"}};

#endif
