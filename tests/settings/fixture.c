#include "tests/settings/fixture.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct yk_settings *load_bytes(const void *bytes, size_t size, char error[ERROR_SIZE])
{
    char path[] = "/tmp/yokecl-settings-XXXXXX", message[ERROR_SIZE];
    int file = mkstemp(path);
    assert_true(file >= 0);
    assert_int_equal(write(file, bytes, size), size);
    close(file);
    struct yk_settings *settings = yk_settings_load(path, message, sizeof message);
    unlink(path);
    if (!settings)
        assert_memory_equal(message, path, strlen(path));
    snprintf(error, ERROR_SIZE, "%s", settings ? "" : message + strlen(path));
    return settings;
}

struct yk_settings *load_text(const char *text)
{
    char error[ERROR_SIZE];
    struct yk_settings *settings = load_bytes(text, strlen(text), error);
    if (!settings)
        fail_msg("refused with %s:\n%s", error, text);
    return settings;
}
