/* Reports are dicts with strings for keys. */
#include <string.h>

#include "cli.h"

const char *cli_text_of(const cli *run, wick_value string) {
    const char *text = "";
    if (wick_kind_of(string) == WICK_STRING) wick_read_string(run->cx, string, &text, NULL);
    return text;
}

int64_t cli_int_of(const cli *run, wick_value value) {
    int64_t number = 0;
    wick_read_int(run->cx, value, &number);
    return number;
}

wick_value cli_field(const cli *run, wick_value dict, const char *key) {
    for (size_t i = 0; i < wick_length(dict); i++)
        if (strcmp(cli_text_of(run, wick_key(dict, i)), key) == 0) return wick_item(dict, i);
    return wick_none();
}

int cli_set_field(const cli *run, wick_value dict, const char *key, wick_value value) {
    wick_value name;
    CLI_CALL(run, wick_string(run->cx, key, strlen(key), &name));
    CLI_CALL(run, wick_dict_set(run->cx, dict, name, value));
    return CLI_OK;
}
