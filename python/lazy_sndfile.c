/* The functions of libsndfile that the wick command uses, for a wheel: they open the library on
 * first use, so the command starts, and reads everything but audio, on a machine that lacks it. */
#include <dlfcn.h>
#include <sndfile.h>
#include <stddef.h>

/* NULL if there is no libsndfile. */
static void *find(const char *function) {
    static const char *const names[] = {"libsndfile.so.1", "libsndfile.1.dylib"};
    static void *library;
    for (size_t i = 0; !library && i < sizeof names / sizeof *names; i++)
        library = dlopen(names[i], RTLD_NOW);
    return library ? dlsym(library, function) : NULL;
}

#define FORWARD(function, otherwise, ...)                                                          \
    __typeof__(function) *real = (__typeof__(function) *)find(#function);                          \
    return real ? real(__VA_ARGS__) : (otherwise)

SNDFILE *sf_open_fd(int fd, int mode, SF_INFO *sfinfo, int close_desc) {
    FORWARD(sf_open_fd, NULL, fd, mode, sfinfo, close_desc);
}

int sf_error(SNDFILE *sndfile) { FORWARD(sf_error, SF_ERR_SYSTEM, sndfile); }

const char *sf_strerror(SNDFILE *sndfile) {
    FORWARD(sf_strerror, "that needs libsndfile, which is not installed (Debian: libsndfile1)",
            sndfile);
}

int sf_close(SNDFILE *sndfile) { FORWARD(sf_close, SF_ERR_SYSTEM, sndfile); }

sf_count_t sf_readf_float(SNDFILE *sndfile, float *ptr, sf_count_t frames) {
    FORWARD(sf_readf_float, 0, sndfile, ptr, frames);
}

sf_count_t sf_seek(SNDFILE *sndfile, sf_count_t frames, int whence) {
    FORWARD(sf_seek, -1, sndfile, frames, whence);
}

SF_CHUNK_ITERATOR *sf_get_chunk_iterator(SNDFILE *sndfile, const SF_CHUNK_INFO *chunk_info) {
    FORWARD(sf_get_chunk_iterator, NULL, sndfile, chunk_info);
}

int sf_get_chunk_size(const SF_CHUNK_ITERATOR *it, SF_CHUNK_INFO *chunk_info) {
    FORWARD(sf_get_chunk_size, SF_ERR_SYSTEM, it, chunk_info);
}
