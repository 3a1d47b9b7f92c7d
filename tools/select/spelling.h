/* Tells a misspelt name in a selection file from one that wick merely has no use for. */
#ifndef SELECT_SPELLING_H
#define SELECT_SPELLING_H

#include "operators.h"

typedef struct dictionary {
    const reach *code;
    const overloads *operators;
    span signatures; /* PyTorch's operators, one to a line */
} dictionary;

/* Prints each error and warning as "PATH:LINE: ...". False if there was an error. */
bool check_spelling(const dictionary *known, const char *path, const selection_file *file);

#endif
