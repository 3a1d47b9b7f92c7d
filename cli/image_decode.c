#include "image.h"

#ifdef WICK_IMAGES

/* Only formats with a signature, so that nothing else is taken for an image. */
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_ONLY_PNM
#define STBI_NO_LINEAR
#define STBI_MAX_DIMENSIONS (1 << 15)
#define STB_IMAGE_IMPLEMENTATION
#include <stb_image.h>
#include <string.h>

/* stb_image can't tell a damaged file from one of another format. */
static bool has_image_signature(FILE *file) {
    static const char *const signatures[] = {"\xff\xd8\xff", "\x89PNG", "BM", "GIF8", "P5", "P6"};
    char start[8] = {0};
    size_t got = fread(start, 1, sizeof start - 1, file);
    rewind(file);
    for (size_t i = 0; got && i < sizeof signatures / sizeof *signatures; i++)
        if (strncmp(start, signatures[i], strlen(signatures[i])) == 0) return true;
    return false;
}

int cli_image_decode(const char *path, const char *name, cli_pixels *out) {
    FILE *file = fopen(path, "rb");
    bool is_image = file && has_image_signature(file);
    int stored_channels;
    out->channels = 3;
    if (is_image)
        out->bytes =
            stbi_load_from_file(file, &out->width, &out->height, &stored_channels, out->channels);
    if (file) fclose(file);
    if (!is_image || (out->bytes && out->width > 0 && out->height > 0)) return CLI_OK;
    const char *reason = out->bytes ? "it is empty" : stbi_failure_reason();
    return cli_failf("%s: can't decode the image (%s); save it again as PNG or JPEG", name,
                     reason ? reason : "it is damaged");
}

#else

int cli_image_decode(const char *path, const char *name, cli_pixels *out) {
    (void)path, (void)name, (void)out;
    return CLI_OK;
}

#endif
