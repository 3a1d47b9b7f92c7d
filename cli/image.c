#include "image.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COLOURS = 3, LONGEST_SIDE = 1 << 15 };

typedef struct extent {
    int width, height; /* a height of 0 means that one number was given; all zeros, none */
} extent;

typedef struct recipe {
    extent size, crop;
    int channels;
    double mean[COLOURS], deviation[COLOURS];
} recipe;

static int read_extent(const cli *run, const char *option, extent *out) {
    const char *text = cli_option_text(run, option);
    char *end;
    if (!text) return CLI_OK;
    long width = strtol(text, &end, 10), height = 0;
    bool is_pair = *end == 'x' || *end == 'X';
    if (is_pair) height = strtol(end + 1, &end, 10);
    if (*end || width < 1 || width > LONGEST_SIDE || height < is_pair || height > LONGEST_SIDE)
        return cli_misusedf(
            run, "expected pixels after --%s, as in 224 or 640x480, at most %d; but got '%s'",
            option, LONGEST_SIDE, text);
    *out = (extent){(int)width, (int)height};
    return CLI_OK;
}

static int read_levels(const cli *run, const char *option, const char *for_imagenet, int channels,
                       double *out) {
    const char *text = cli_option_text(run, option);
    char *end = NULL;
    int count = 0;
    if (!text) return CLI_OK;
    for (const char *at = strcmp(text, "imagenet") == 0 ? for_imagenet : text; count < channels;
         at = end + 1) {
        out[count] = strtod(at, &end);
        if (end == at || !isfinite(out[count++]) || *end != ',') break;
    }
    if (!end || *end || end[-1] == ',' || (count != 1 && count != channels) ||
        !isfinite(out[count - 1]))
        return cli_misusedf(
            run, "expected one number after --%s, or one for each of the %d channels; but got '%s'",
            option, channels, text);
    for (; count < channels; count++) out[count] = out[0];
    return CLI_OK;
}

static int read_recipe(const cli *run, recipe *out) {
    *out = (recipe){.channels = cli_has_option(run, "gray") ? 1 : COLOURS, .deviation = {1, 1, 1}};
    CLI_CHECK(read_extent(run, "size", &out->size));
    CLI_CHECK(read_extent(run, "crop", &out->crop));
    CLI_CHECK(read_levels(run, "mean", "0.485,0.456,0.406", out->channels, out->mean));
    CLI_CHECK(read_levels(run, "std", "0.229,0.224,0.225", out->channels, out->deviation));
    for (int channel = 0; channel < out->channels; channel++)
        if (out->deviation[channel] <= 0)
            return cli_misusedf(run, "expected positive numbers after --std");
    return CLI_OK;
}

int cli_image_check(const cli *run) { return read_recipe(run, &(recipe){0}); }

/* One axis: `stored` pixels become `resized`, of which `kept` are kept, from `skipped` on. */
typedef struct axis {
    int64_t stored, resized, kept, skipped;
} axis;

static axis plan_axis(int stored, int other_stored, int size, int shorter_side, int crop) {
    int64_t resized = size                     ? size
                      : !shorter_side          ? stored
                      : stored <= other_stored ? shorter_side
                                               : (int64_t)shorter_side * stored / other_stored;
    int64_t kept = crop ? crop : resized;
    return (axis){stored, resized, kept, (int64_t)nearbyint((double)(resized - kept) / 2)};
}

/* A triangle filter, widened when shrinking so that every pixel counts: antialiased bilinear. */
static float sample(const axis *along, int64_t at, const float *line, size_t step) {
    double scale = (double)along->stored / (double)along->resized, reach = fmax(scale, 1);
    double centre = ((double)(along->skipped + at) + 0.5) * scale, sum = 0, weights = 0;
    int64_t end = (int64_t)fmin(centre + reach + 0.5, (double)along->stored);
    for (int64_t i = (int64_t)fmax(centre - reach + 0.5, 0); i < end; i++) {
        double weight = fmax(1 - fabs((double)i + 0.5 - centre) / reach, 0);
        sum += weight * line[(size_t)i * step];
        weights += weight;
    }
    return (float)(sum / weights);
}

static float level_of(const unsigned char *pixel, int channel, int channels) {
    return (channels == 1
                ? 0.299f * (float)pixel[0] + 0.587f * (float)pixel[1] + 0.114f * (float)pixel[2]
                : (float)pixel[channel]) /
           255;
}

/* `scratch` holds one stored row, and then every row at its new width. */
static void fill_plane(const cli_pixels *pixels, const recipe *how, int channel, axis x, axis y,
                       float *scratch, float *plane) {
    float *rows = scratch + x.stored;
    for (int64_t row = 0; row < y.stored; row++) {
        for (int64_t column = 0; column < x.stored; column++)
            scratch[column] = level_of(pixels->bytes + (row * x.stored + column) * COLOURS, channel,
                                       how->channels);
        for (int64_t column = 0; column < x.kept; column++)
            rows[row * x.kept + column] = sample(&x, column, scratch, 1);
    }
    for (int64_t row = 0; row < y.kept; row++)
        for (int64_t column = 0; column < x.kept; column++)
            *plane++ =
                (float)((sample(&y, row, rows + column, (size_t)x.kept) - how->mean[channel]) /
                        how->deviation[channel]);
}

static int make_tensor(const cli *run, const char *name, const cli_pixels *pixels,
                       wick_value *out) {
    recipe how;
    void *data;
    CLI_CHECK(read_recipe(run, &how));
    int shorter_side = how.size.height ? 0 : how.size.width;
    axis x = plan_axis(pixels->width, pixels->height, shorter_side ? 0 : how.size.width,
                       shorter_side, how.crop.width);
    axis y = plan_axis(pixels->height, pixels->width, how.size.height, shorter_side,
                       how.crop.height ? how.crop.height : how.crop.width);
    if (x.kept > x.resized || y.kept > y.resized)
        return cli_failf("%s: can't crop %ldx%ld pixels from %ldx%ld; enlarge it with --size", name,
                         (long)x.kept, (long)y.kept, (long)x.resized, (long)y.resized);
    CLI_CALL(run, wick_tensor_new(run->cx, NULL, WICK_F32, 4,
                                  (int64_t[]){1, how.channels, y.kept, x.kept}, out));
    CLI_CALL(run, wick_tensor_write(run->cx, *out, WICK_F32, &data));
    float *scratch = calloc((size_t)(x.stored + y.stored * x.kept), sizeof *scratch);
    if (!scratch) return cli_failf("%s", wick_error(NULL));
    for (int channel = 0; channel < how.channels; channel++)
        fill_plane(pixels, &how, channel, x, y, scratch, (float *)data + channel * y.kept * x.kept);
    free(scratch);
    cli_notef("%s: %dx%d pixels, given as float32[1, %d, %ld, %ld]", name, pixels->width,
              pixels->height, how.channels, (long)y.kept, (long)x.kept);
    return CLI_OK;
}

int cli_image_read(const cli *run, const char *path, const char *name, bool *is_image,
                   wick_value *out) {
    cli_pixels pixels = {0};
    int status = cli_image_decode(path, name, &pixels);
    *is_image = pixels.bytes != NULL;
    if (!status && *is_image) status = make_tensor(run, name, &pixels, out);
    free(pixels.bytes);
    return status;
}
