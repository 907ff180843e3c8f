#include "report/json.h"

#include "base/log.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The length of the UTF-8 character that starts here, or 0 if it is malformed. */
static size_t character_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    size_t length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

static char *valid_copy(const char *text)
{
    char *copy = strdup(text);
    for (char *at = copy; at && *at;) {
        size_t length = character_length((const unsigned char *)at);
        if (length)
            at += length;
        else
            *at++ = '?';
    }
    return copy;
}

bool yk_json_add_text(cJSON *object, const char *key, const char *text)
{
    char *valid_key = valid_copy(key), *valid = valid_copy(text);
    bool added = valid_key && valid && cJSON_AddStringToObject(object, valid_key, valid);
    free(valid_key);
    free(valid);
    return added;
}

bool yk_json_add_count(cJSON *object, const char *key, uint64_t count)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *valid = valid_copy(key);
    bool added = valid && cJSON_AddRawToObject(object, valid, digits);
    free(valid);
    return added;
}

bool yk_json_add_seconds(cJSON *object, const char *key, uint64_t nanoseconds)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%" PRIu64 ".%09" PRIu64, nanoseconds / 1000000000,
             nanoseconds % 1000000000);
    return cJSON_AddRawToObject(object, key, digits) != NULL;
}

cJSON *yk_json_add_object(cJSON *object, const char *key)
{
    char *valid = valid_copy(key);
    cJSON *added = valid ? cJSON_AddObjectToObject(object, valid) : NULL;
    free(valid);
    return added;
}

cJSON *yk_json_append_object(cJSON *array)
{
    cJSON *object = array ? cJSON_CreateObject() : NULL;
    cJSON_AddItemToArray(array, object);
    return object;
}

bool yk_expand_path(const char *pattern, long process, char *path, size_t size)
{
    size_t used = 0;
    for (; *pattern && used < size; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'p') {
            used += (size_t)snprintf(path + used, size - used, "%ld", process);
            pattern++;
        } else {
            path[used++] = *pattern;
        }
    }
    if (used >= size) {
        errno = ENAMETOOLONG;
        return false;
    }
    path[used] = 0;
    return true;
}

/* Written in place, not renamed into it, because the path may be a pipe or /dev/stderr. */
static bool write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    bool written = fprintf(file, "%s\n", text) >= 0;
    return fclose(file) == 0 && written;
}

bool yk_json_save(const cJSON *root, const char *pattern, long process)
{
    char path[PATH_MAX];
    char *text = cJSON_Print(root);
    bool written =
        text && yk_expand_path(pattern, process, path, sizeof path) && write_text(path, text);
    if (!written)
        yk_error("cannot write the report to %s: %s", pattern, strerror(text ? errno : ENOMEM));
    cJSON_free(text);
    return written;
}
