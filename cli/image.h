/* Image files, through stb_image, prepared as torchvision's transforms would prepare them. */
#ifndef WICK_CLI_IMAGE_H
#define WICK_CLI_IMAGE_H

#include "cli.h"

/* Fails for a bad --size, --crop, --mean or --std. */
int cli_image_check(const cli *run);
/* Gives float32 [1, channels, height, width]. If the file is no image, it only clears `*is_image`.
 * `name` is for messages. */
int cli_image_read(const cli *run, const char *path, const char *name, bool *is_image,
                   wick_value *out);

/* Bytes [height][width][channels], from malloc (image_decode.c). */
typedef struct cli_pixels {
    unsigned char *bytes;
    int width, height, channels;
} cli_pixels;

/* As red, green and blue. `out->bytes` stays NULL, with no message, if the file is no image. */
int cli_image_decode(const char *path, const char *name, cli_pixels *out);

#endif
