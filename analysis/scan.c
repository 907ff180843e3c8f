#include "analysis/scan.h"

#include "analysis/wire.h"
#include "base/array.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <uthash.h>

/* Folders that link to themselves would give names without end. */
#define MOST_HEADERS 4096
#define LONGEST_NAME 256

struct scanner {
    const char *at;
    char directive[16];      /* of the line, or empty */
    char word[LONGEST_NAME]; /* the identifier just read */
    bool after_hash;
};

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

/* Past one comment, literal, joined line or other character. */
static const char *skip_other(const char *at)
{
    if (at[0] == '\\')
        return at + 1 + (at[1] == '\r') + (at[1 + (at[1] == '\r')] == '\n');
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (*at != '"' && *at != '\'')
        return at + 1;
    const char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += 1 + (*at == '\\' && at[1]);
    return at + (*at == quote);
}

static bool is_reserved(const char *word)
{
    return strncmp(word, "__", 2) == 0 || strncmp(word, "cl_", 3) == 0;
}

/* Reads the next identifier that is in a directive, its name included, or is kept for compilers.
 * False at the end. */
static bool next_word(struct scanner *self)
{
    while (*self->at) {
        const char *start = self->at;
        if (!is_in_word(*start)) {
            if (*start == '\n')
                *self->directive = '\0';
            self->after_hash =
                *start != '\n' && (self->after_hash || (*start == '#' && !*self->directive));
            self->at = skip_other(start);
            continue;
        }
        while (is_in_word(*self->at))
            self->at++;
        if (!self->after_hash && !*self->directive && !is_reserved(start))
            continue;
        size_t length = YK_MIN((size_t)(self->at - start), sizeof self->word - 1);
        *(char *)mempcpy(self->word, start, length) = '\0';
        if (self->after_hash)
            snprintf(self->directive, sizeof self->directive, "%.15s", self->word);
        self->after_hash = false;
        if (!isdigit((unsigned char)*start))
            return true;
    }
    return false;
}

/* Copies the value of the next option that starts with a dash and one of `letters`. */
static bool next_option(const char **options, const char *letters, char value[PATH_MAX])
{
    for (const char *at = *options; *(at += strspn(at, " \t\n"));) {
        bool wanted = at[0] == '-' && at[1] && strchr(letters, at[1]), quoted = false;
        size_t length = 0;
        for (at = wanted ? skip_blanks(at + 2) : at;
             *at && (quoted || !isspace((unsigned char)*at)); at++) {
            at += at[0] == '\\' && at[1] == ' ';
            quoted ^= *at == '"';
            if (*at != '"' && length + 1 < PATH_MAX)
                value[length++] = *at;
        }
        value[length] = '\0';
        *options = at;
        if (wanted)
            return true;
    }
    return false;
}

struct gathering {
    struct yk_unit *unit;
    char **paths; /* per header: where it was found, or NULL */
    size_t path_capacity, header_capacity;
    bool failed;
};

/* Returns whether the header is there now. */
static bool try_file(struct gathering *self, const char *name, const char *path)
{
    struct yk_unit *unit = self->unit;
    for (size_t i = 0; i < unit->header_count; i++)
        if (strcmp(unit->headers[i].name, name) == 0)
            return true;
    char *text = path && unit->header_count < MOST_HEADERS ? yk_read_text(path) : NULL;
    if (!text)
        return false;
    char *own_name = strdup(name), *own_path = strdup(path);
    if (own_name && own_path &&
        YK_RESERVE(unit->headers, self->header_capacity, unit->header_count + 1) &&
        YK_RESERVE(self->paths, self->path_capacity, unit->header_count + 1)) {
        self->paths[unit->header_count] = own_path;
        unit->headers[unit->header_count++] = (struct yk_header){own_name, text};
        return true;
    }
    free(own_name);
    free(own_path);
    free(text);
    return self->failed = true;
}

static size_t folder_length(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash - path + 1) : 0;
}

/* Leading dots are resolved, or files that include each other would get ever longer names. */
static const char *beside(const char *path, const char *spelling, char room[PATH_MAX])
{
    size_t length = folder_length(path, strlen(path));
    for (;;) {
        size_t above = length > 1 ? folder_length(path, length - 1) : length;
        if (strncmp(spelling, "./", 2) == 0) {
            spelling += 2;
        } else if (strncmp(spelling, "../", 3) == 0 && above < length && path[above] != '.') {
            spelling += 3;
            length = above;
        } else {
            return snprintf(room, PATH_MAX, "%.*s%s", (int)length, path, spelling) < PATH_MAX ? room
                                                                                              : "";
        }
    }
}

/* `includer` is a header's index, or SIZE_MAX for the source. */
static void find_file(struct gathering *self, size_t includer, const char *spelling, bool quoted)
{
    char name[PATH_MAX], path[2 * PATH_MAX], folder[PATH_MAX];
    if (*spelling != '/' && quoted && includer != SIZE_MAX &&
        try_file(self, beside(self->unit->headers[includer].name, spelling, name),
                 self->paths[includer] ? beside(self->paths[includer], spelling, path) : NULL))
        return;
    for (const char *options = self->unit->options;
         *spelling != '/' && next_option(&options, "I", folder);) {
        snprintf(path, sizeof path, "%s/%s", folder, spelling);
        if (try_file(self, spelling, path))
            return;
    }
    try_file(self, spelling, spelling);
}

static void gather_from(struct gathering *self, const char *text, size_t includer)
{
    for (struct scanner scanner = {.at = text}; next_word(&scanner);) {
        const char *operand = skip_blanks(scanner.at);
        if (strcmp(scanner.directive, "include") != 0 || (*operand != '"' && *operand != '<'))
            continue;
        char spelling[PATH_MAX];
        snprintf(spelling, sizeof spelling, "%.*s", (int)strcspn(operand + 1, "\">\n"),
                 operand + 1);
        find_file(self, includer, spelling, *operand == '"');
    }
}

bool yk_unit_gather(struct yk_unit *unit)
{
    struct gathering self = {unit, (char **)calloc(unit->header_count + 1, sizeof(char *)),
                             unit->header_count, unit->header_count, false};
    if (!self.paths)
        return false;
    gather_from(&self, unit->source, SIZE_MAX);
    for (size_t i = 0; i < unit->header_count; i++)
        gather_from(&self, unit->headers[i].text, i);
    for (size_t i = 0; i < unit->header_count; i++)
        free(self.paths[i]);
    free((void *)self.paths);
    return !self.failed;
}

enum use {
    DEFINED = 1,
    VALUE = 2,
    GIVEN = 4,    /* by an option */
    EXPANDED = 8, /* in a condition, as are the names in its own definition */
};

struct name {
    unsigned uses;
    UT_hash_handle hh;
    char text[];
};

static bool note(struct name **names, const char *text, unsigned use)
{
    struct name *name;
    size_t length = strlen(text);
    HASH_FIND(hh, *names, text, length, name);
    if (!name) {
        name = calloc(1, sizeof *name + length + 1);
        if (!name)
            return false;
        memcpy(name->text, text, length);
        HASH_ADD_KEYPTR(hh, *names, name->text, length, name);
        if (!name->hh.tbl) {
            free(name);
            return false;
        }
    }
    name->uses |= use;
    return true;
}

static bool matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

/* Outside conditions, only a name that is kept for compilers counts. */
static unsigned use_of(const struct scanner *scanner, bool after_defined, bool in_condition)
{
    const char *word = scanner->word, *directive = scanner->directive;
    bool is_shouted = is_reserved(word) && strpbrk(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (strcmp(word, directive) == 0 || strcmp(word, "defined") == 0 ||
        (is_shouted && matches("__@(FILE|LINE|DATE|TIME|COUNTER|VA_ARGS|*FUNCTION)__", word)))
        return 0;
    if (after_defined || strcmp(directive, "ifdef") == 0 || strcmp(directive, "ifndef") == 0)
        return DEFINED;
    bool is_called = *skip_blanks(scanner->at) == '(';
    if (in_condition || strcmp(directive, "if") == 0 || strcmp(directive, "elif") == 0)
        return is_called ? EXPANDED : EXPANDED | VALUE;
    return is_reserved(word) && !is_called && strcmp(directive, "pragma") != 0 &&
                   (is_shouted || matches("cl_*_*", word) || matches("__opencl_*", word) ||
                    matches("__clang_m*", word))
               ? VALUE
               : 0;
}

static bool is_expanded(struct name *names, const char *word)
{
    const struct name *name;
    HASH_FIND_STR(names, word, name);
    return name && name->uses & EXPANDED;
}

static bool note_all(struct name **names, const char *text)
{
    bool good = true, after_defined = false, in_condition = false;
    for (struct scanner scanner = {.at = text}; good && next_word(&scanner);) {
        bool defines = strcmp(scanner.directive, "define") == 0;
        if (defines && strcmp(scanner.word, "define") == 0) {
            in_condition = next_word(&scanner) && is_expanded(*names, scanner.word);
            continue;
        }
        unsigned use = use_of(&scanner, after_defined, defines && in_condition);
        good = !use || note(names, scanner.word, use);
        after_defined = *scanner.directive && strcmp(scanner.word, "defined") == 0;
        /* What __has_builtin and its like ask about is no macro. */
        if (*scanner.directive && strncmp(scanner.word, "__has_", strlen("__has_")) == 0)
            scanner.at += strcspn(scanner.at, ")\n");
    }
    return good;
}

char *yk_unit_tested_names(const struct yk_unit *unit)
{
    struct name *names = NULL;
    bool good = note_all(&names, unit->options);
    for (size_t known = SIZE_MAX; good && known != HASH_COUNT(names);) {
        known = HASH_COUNT(names);
        good = note_all(&names, unit->source);
        for (size_t i = 0; good && i < unit->header_count; i++)
            good = note_all(&names, unit->headers[i].text);
    }
    char given[PATH_MAX];
    for (const char *options = unit->options; good && next_option(&options, "DU", given);) {
        given[strcspn(given, "=(")] = '\0';
        good = note(&names, given, GIVEN);
    }
    struct yk_writer text = {.failed = !good};
    yk_put_bytes(&text, "", 0);
    struct name *name = names;
    HASH_CLEAR(hh, names);
    for (struct name *next; name; name = next) {
        next = name->hh.next;
        if (name->uses & (DEFINED | VALUE) && !(name->uses & GIVEN)) {
            yk_put_bytes(&text, name->text, strlen(name->text));
            yk_put_bytes(&text, name->uses & VALUE ? "= " : " ", name->uses & VALUE ? 2 : 1);
        }
        free(name);
    }
    if (!text.failed)
        return text.bytes;
    free(text.bytes);
    return NULL;
}
