/* Text, files and child processes for the compiler driver. It runs once, so what these return lasts
 * until the process ends, and a failure ends the process with a message. */
#pragma once

#include "analysis/cuda_image.h"

_Noreturn void yk_cc_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Takes over memory from malloc, which must not be NULL. */
void *yk_cc_keep(void *memory);
char *yk_cc_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool yk_cc_ends_with(const char *text, const char *end);

/* Followed by NULL. All zeroes is the empty list. */
struct yk_words {
    const char **items;
    size_t count, capacity;
};

/* Adds words up to a NULL. */
void yk_words_add_each(struct yk_words *words, const char *const *more);
#define YK_ADD_WORDS(words, ...) yk_words_add_each(words, (const char *[]){__VA_ARGS__, NULL})

/* A new path in a folder that is removed at exit. */
const char *yk_cc_scratch_path(const char *suffix);
/* A zero follows the bytes. */
struct yk_blob yk_cc_read(const char *path);
void yk_cc_write(const char *path, struct yk_blob contents);

/* Returns the program's exit status. Its standard error goes to `errors`, unless that is NULL. */
int yk_cc_run(const struct yk_words *command, const char *errors, bool is_shown);
bool yk_cc_is_on_path(const char *program);

/* Whichever of two folders holds the file `witness`. Their paths start at the command's folder. */
const char *yk_cc_own_folder(const char *built, const char *installed, const char *witness);
