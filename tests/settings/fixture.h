/* Loads settings from text, by way of a real file. */
#pragma once

#include "settings/settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum {
    ERROR_SIZE = 1024
};

/* On failure `error` gets what follows the file's name: ":LINE:COLUMN: what is wrong". */
struct yk_settings *load_bytes(const void *bytes, size_t size, char error[ERROR_SIZE]);

/* Fails the test unless the text is accepted. */
struct yk_settings *load_text(const char *text);
