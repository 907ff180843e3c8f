/* JSON values that are valid whatever the locale and whatever bytes a name holds. Each function
 * returns false if memory ran out, or if the object is NULL because it did earlier. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stdint.h>

/* Bytes of the key or the text that are not UTF-8 become question marks. */
bool yk_json_add_text(cJSON *object, const char *key, const char *text);

/* Exact, where a double is not. The key may be a name, and is made valid like a text. */
bool yk_json_add_count(cJSON *object, const char *key, uint64_t count);
bool yk_json_add_seconds(cJSON *object, const char *key, uint64_t nanoseconds);

/* A new object under a key that may be a name, or at the end of the array; or NULL. */
cJSON *yk_json_add_object(cJSON *object, const char *key);
cJSON *yk_json_append_object(cJSON *array);

/* Replaces each %p by `process`. Sets errno and returns false if the path has no room. */
bool yk_expand_path(const char *pattern, long process, char *path, size_t size);

/* Writes a report to `pattern`, in which %p stands for `process`. Logs a failure. */
bool yk_json_save(const cJSON *root, const char *pattern, long process);
