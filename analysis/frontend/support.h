/* Memory, text and failure in the frontend. The process serves one request, so nothing is freed,
 * and any failure ends it with a reply. */
#pragma once

#include "analysis/wire.h"

/* Removes the scratch folder, sends the reply and ends the process. */
_Noreturn void reply(enum yk_reply verdict, const struct yk_writer *result);
_Noreturn void refuse(enum yk_reply verdict, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));

/* Zeroed. */
void *allocate(size_t count, size_t size);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
char *copy_text(const char *text, size_t size);
bool starts_with(const char *text, const char *prefix);
bool starts_with_any(const char *text, const char *const *prefixes);

/* A growing array of pointers, followed by NULL. All zeroes is the empty list. */
struct list {
    void **items;
    size_t count, capacity;
};

void append(struct list *list, const void *item);
void append_all(struct list *list, const struct list *other);
bool has_string(const struct list *list, const char *string);

/* A map from pointers to pointers. All zeroes is the empty one. */
struct set {
    struct entry *entries;
};

/* Returns false, and changes nothing, if it has the key already. */
bool insert_with(struct set *set, const void *key, const void *value);
void *look_up(const struct set *set, const void *key); /* NULL if it is not there */
void clear_set(struct set *set);

static inline bool insert(struct set *set, const void *key)
{
    return insert_with(set, key, key);
}

static inline bool contains(const struct set *set, const void *key)
{
    return look_up(set, key);
}

/* A yk_writer also builds text. */
void add_text(struct yk_writer *writer, const char *text);
char *text_of(struct yk_writer *writer);

/* In preprocessed text, which has no comments, and a # only where a directive starts. */
const char *skip_space(const char *at);

/* The next line without its end, or NULL after the last. */
char *next_line(const char **cursor);

struct yk_writer read_to_end(int file);
void write_fully(int file, const char *bytes, size_t size);

/* A new, empty folder that lasts until the reply. */
char *scratch_folder(void);
