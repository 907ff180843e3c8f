#include "analysis/frontend/support.h"

#include "base/io.h"

#include <ctype.h>
#include <errno.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uthash.h>

enum {
    POOL_BYTES = 1 << 20,
    POOL_ALIGNMENT = 16,
};

static char *scratch_root;

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void reply(enum yk_reply verdict, const struct yk_writer *result)
{
    if (scratch_root)
        nftw(scratch_root, remove_file, 16, FTW_DEPTH | FTW_PHYS);
    uint64_t head[] = {sizeof(uint64_t) + result->size, verdict};
    bool sent = !result->failed && yk_write_all(STDOUT_FILENO, head, sizeof head) &&
                yk_write_all(STDOUT_FILENO, result->bytes, result->size);
    _exit(sent ? EXIT_SUCCESS : EXIT_FAILURE);
}

void refuse(enum yk_reply verdict, const char *pattern, ...)
{
    char message[8192];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(message, sizeof message, pattern, arguments);
    va_end(arguments);
    struct yk_writer result = {0};
    yk_put_string(&result, message);
    reply(verdict, &result);
}

void *allocate(size_t count, size_t size)
{
    static char *pool;
    static size_t left;
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        refuse(YK_REPLY_BROKEN, "out of memory");
    bytes = (bytes / POOL_ALIGNMENT + 1) * POOL_ALIGNMENT;
    if (bytes > left) {
        left = bytes > POOL_BYTES ? bytes : POOL_BYTES;
        pool = calloc(left, 1);
        if (!pool)
            refuse(YK_REPLY_BROKEN, "out of memory");
    }
    left -= bytes;
    return pool + left;
}

char *format(const char *pattern, ...)
{
    char *made;
    va_list arguments;
    va_start(arguments, pattern);
    int size = vasprintf(&made, pattern, arguments);
    va_end(arguments);
    if (size < 0)
        refuse(YK_REPLY_BROKEN, "out of memory");
    char *text = copy_text(made, (size_t)size);
    free(made);
    return text;
}

char *copy_text(const char *text, size_t size)
{
    char *copy = allocate(size + 1, 1);
    return size ? memcpy(copy, text, size) : copy;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

void append(struct list *list, const void *item)
{
    if (list->count + 1 >= list->capacity) {
        list->capacity = 2 * list->capacity + 4;
        void **items = allocate(list->capacity, sizeof *items);
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
    }
    list->items[list->count++] = (void *)item;
    list->items[list->count] = NULL;
}

void append_all(struct list *list, const struct list *other)
{
    for (size_t i = 0; i < other->count; i++)
        append(list, other->items[i]);
}

bool has_string(const struct list *list, const char *string)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], string) == 0)
            return true;
    }
    return false;
}

struct entry {
    const void *key, *value;
    UT_hash_handle hh;
};

void *look_up(const struct set *set, const void *key)
{
    const struct entry *entry;
    HASH_FIND_PTR(set->entries, &key, entry);
    return entry ? (void *)entry->value : NULL;
}

bool insert_with(struct set *set, const void *key, const void *value)
{
    if (contains(set, key))
        return false;
    struct entry *entry = allocate(1, sizeof *entry);
    *entry = (struct entry){.key = key, .value = value};
    HASH_ADD_PTR(set->entries, key, entry);
    return true;
}

void clear_set(struct set *set)
{
    HASH_CLEAR(hh, set->entries);
}

void add_text(struct yk_writer *writer, const char *text)
{
    yk_put_bytes(writer, text, strlen(text));
}

char *text_of(struct yk_writer *writer)
{
    add_text(writer, "");
    if (writer->failed)
        refuse(YK_REPLY_BROKEN, "out of memory");
    return writer->bytes;
}

char *next_line(const char **cursor)
{
    if (!**cursor)
        return NULL;
    size_t size = strcspn(*cursor, "\n");
    char *line = copy_text(*cursor, size);
    *cursor += size + ((*cursor)[size] == '\n');
    return line;
}

struct yk_writer read_to_end(int file)
{
    struct yk_writer contents = {0};
    char chunk[65536];
    for (ssize_t count; (count = read(file, chunk, sizeof chunk)) != 0;) {
        if (count > 0)
            yk_put_bytes(&contents, chunk, (size_t)count);
        else if (errno != EINTR)
            refuse(YK_REPLY_BROKEN, "cannot read: %s", strerror(errno));
    }
    text_of(&contents);
    return contents;
}

void write_fully(int file, const char *bytes, size_t size)
{
    if (!yk_write_all(file, bytes, size))
        refuse(YK_REPLY_BROKEN, "cannot write a temporary file: %s", strerror(errno));
}

char *scratch_folder(void)
{
    static unsigned serial;
    const char *places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; !scratch_root && i < sizeof places / sizeof *places; i++) {
        if (places[i] && places[i][0] == '/')
            scratch_root = mkdtemp(format("%s/yokecl-XXXXXX", places[i]));
    }
    char *folder = scratch_root ? format("%s/%u", scratch_root, serial++) : NULL;
    if (!folder || mkdir(folder, 0700) != 0)
        refuse(YK_REPLY_BROKEN, "cannot make a temporary folder: %s", strerror(errno));
    return folder;
}

const char *skip_space(const char *at)
{
    while (isspace((unsigned char)*at) || *at == '#')
        at += *at == '#' ? strcspn(at, "\n") : 1;
    return at;
}
