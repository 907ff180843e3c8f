/* Clang says which directives it obeyed. Their search is repeated here, to learn which paths it
 * tried and to name each file so that one folder of headers answers every directive alike. */
#include "analysis/frontend/bundle.h"

#include "analysis/frontend/preprocess.h"

#include <stdlib.h>
#include <string.h>

struct file {
    const char *path; /* as it was found */
    const char *identity;
    char *text;
    bool embedded;
    const char *name; /* in the bundled unit, once it has one */
};

struct directive {
    struct file *includer; /* NULL for the source */
    struct file *file;
    const char *spelling;
    bool beside; /* it was found beside its includer */
};

struct search {
    const struct yk_unit *unit;
    const char *embedded_folder;
    struct list folders, tried, hashes, files, directives;
};

static char *beside(const char *path, const char *spelling)
{
    const char *slash = strrchr(path, '/');
    return format("%.*s%s", slash ? (int)(slash - path + 1) : 0, path, spelling);
}

static struct file *try_path(struct search *search, const char *path, bool embedded)
{
    char *text = yk_read_text(path);
    if (!embedded && !has_string(&search->tried, path)) {
        uint64_t *hash = allocate(1, sizeof *hash);
        *hash = yk_text_hash(text);
        append(&search->tried, path);
        append(&search->hashes, hash);
    }
    const char *identity = text ? realpath(path, NULL) : NULL;
    if (!identity)
        return NULL;
    for (size_t i = 0; i < search->files.count; i++) {
        struct file *file = search->files.items[i];
        if (strcmp(file->identity, identity) == 0)
            return file;
    }
    struct file *file = allocate(1, sizeof *file);
    *file = (struct file){path, identity, text, embedded, NULL};
    append(&search->files, file);
    return file;
}

static struct file *resolve(struct search *search, struct file *includer, const char *operand)
{
    bool quoted = *operand == '"';
    const char *spelling = copy_text(operand + 1, strcspn(operand + 1, quoted ? "\"" : ">"));
    struct directive *directive = allocate(1, sizeof *directive);
    struct file *file = NULL;
    if (spelling[0] == '/') {
        file = try_path(search, spelling, false);
    } else {
        if (quoted && includer)
            file = try_path(search, beside(includer->path, spelling), includer->embedded);
        directive->beside = file;
        for (size_t i = 0; !file && i < search->folders.count; i++) {
            const char *folder = search->folders.items[i];
            file = try_path(search, format("%s/%s", folder, spelling),
                            folder == search->embedded_folder);
        }
    }
    if (!file)
        refuse(YK_REPLY_UNSUPPORTED, "it includes %s, which belongs to Clang", spelling);
    directive->includer = includer;
    directive->file = file;
    directive->spelling = spelling;
    append(&search->directives, directive);
    return file;
}

/* A line marker ends in 1 on entering a file and in 2 on returning to one. */
static void follow_directives(struct search *search, const char *output)
{
    struct list open = {0};
    struct file *latest = NULL;
    output = strstr(output, "\"" SOURCE_NAME "\"");
    for (const char *line; output && (line = next_line(&output));) {
        const char *flags = starts_with(line, "# ") ? strrchr(line, '"') : NULL;
        if (starts_with(line, "#include ") || starts_with(line, "#import "))
            latest = resolve(search, open.count ? open.items[open.count - 1] : NULL,
                             strchr(line, ' ') + 1);
        else if (flags && starts_with(flags, "\" 1"))
            append(&open, latest);
        else if (flags && starts_with(flags, "\" 2") && open.count)
            open.count--;
    }
}

static char *normalise(const char *path)
{
    struct list parts = {0};
    char *rest = format("%s", path);
    for (char *part; (part = strsep(&rest, "/"));) {
        if (strcmp(part, "..") == 0 && parts.count &&
            strcmp(parts.items[parts.count - 1], "..") != 0)
            parts.count--;
        else if (*part && strcmp(part, ".") != 0)
            append(&parts, part);
    }
    char *result = "";
    for (size_t i = 0; i < parts.count; i++)
        result = format("%s%s%s", result, i || path[0] == '/' ? "/" : "", (char *)parts.items[i]);
    return result;
}

struct naming {
    struct yk_header *headers;
    const struct file **files; /* per header; NULL for those that the application gave */
    size_t count;
};

/* The first name of a file holds its text. Others include that one, so `#pragma once` holds. */
static bool give_name(struct naming *naming, struct file *file, char *name)
{
    for (size_t i = 0; i < naming->count; i++) {
        if (strcmp(normalise(naming->headers[i].name), name) != 0)
            continue;
        if (!naming->files[i] && file->embedded && !file->name)
            file->name = name;
        return naming->files[i] ? naming->files[i] == file : file->embedded;
    }
    char *text = file->name ? format("#include <%s>\n", file->name) : file->text;
    naming->files[naming->count] = file;
    naming->headers[naming->count++] = (struct yk_header){name, text};
    if (!file->name)
        file->name = name;
    return true;
}

/* Plain names can clash, when two include folders each hold a file of one name. With `apart`,
 * files keep their whole paths instead, and the plain names only lead there. */
static bool name_files(const struct search *search, bool apart, struct yk_unit *bundled)
{
    const struct yk_unit *unit = search->unit;
    size_t most = unit->header_count + search->files.count + search->directives.count;
    struct naming naming = {allocate(most, sizeof(struct yk_header)),
                            allocate(most, sizeof(struct file *)), unit->header_count};
    for (size_t i = 0; i < unit->header_count; i++)
        naming.headers[i] = unit->headers[i];
    for (size_t i = 0; i < search->files.count; i++) {
        struct file *file = search->files.items[i];
        file->name = NULL;
        if (apart && !file->embedded)
            give_name(&naming, file, format("yokecl.files%s", file->identity));
    }
    for (size_t i = 0; i < search->directives.count; i++) {
        const struct directive *directive = search->directives.items[i];
        const char *name = directive->beside
                               ? beside(directive->includer->name, directive->spelling)
                               : directive->spelling;
        /* Clang looks up an absolute path by its very spelling. */
        if (name[0] == '/' && !directive->file->name)
            give_name(&naming, directive->file,
                      format("yokecl.files%s", directive->file->identity));
        if (!give_name(&naming, directive->file,
                       name[0] == '/' ? format("%s", name) : normalise(name)))
            return false;
    }
    bundled->headers = naming.headers;
    bundled->header_count = naming.count;
    return true;
}

static bool mentions(const struct yk_unit *unit, const char *word)
{
    bool found = strstr(unit->source, word) || strstr(unit->options, word);
    for (size_t i = 0; i < unit->header_count; i++)
        found |= strstr(unit->headers[i].text, word) != NULL;
    return found;
}

static const char *preprocess_in_place(struct search *search, const struct options *options)
{
    /* Standard input would search the working folder first; a file of its own does not. */
    struct yk_header source = {SOURCE_NAME, named_source(search->unit)};
    const char *path = format("%s/" SOURCE_NAME, lay_out_headers(&source, 1));
    struct clang_run run = {
        clang_arguments(options, (const char *[]){"-E", "-w", "-dI", "-fdirectives-only", NULL}),
        NULL};
    append_all(&run.arguments, &options->macros);
    for (size_t i = 0; i < search->folders.count; i++)
        append(&run.arguments, format("-I%s", (char *)search->folders.items[i]));
    append(&run.arguments, path);
    return run_clang(&run, "", YK_REPLY_INVALID).bytes;
}

/* The directives' own text is no part of same_code(), but a #define is part of the meaning. */
static char *with_definitions_as_code(const char *output)
{
    struct yk_writer result = {0};
    output = strstr(output, "\"" SOURCE_NAME "\"");
    for (const char *line; output && (line = next_line(&output));) {
        add_text(&result, line + (starts_with(line, "#define") || starts_with(line, "#undef")));
        add_text(&result, "\n");
    }
    return text_of(&result);
}

static bool means_the_same(const struct yk_unit *bundled, const struct options *options,
                           const char *expected)
{
    struct clang_run run = bundled_run(bundled, options);
    append(&run.arguments, "-E");
    append(&run.arguments, "-w");
    append(&run.arguments, "-fdirectives-only");
    const char *output = run_clang(&run, named_source(bundled), YK_REPLY_UNSUPPORTED).bytes;
    return same_code(with_definitions_as_code(output), with_definitions_as_code(expected));
}

void bundle(const struct yk_unit *unit, const struct yk_target *target, struct yk_writer *result)
{
    struct options options = read_options(unit->options, target, QUICK);
    struct search search = {.unit = unit,
                            .embedded_folder = lay_out_headers(unit->headers, unit->header_count)};
    append(&search.folders, search.embedded_folder);
    append_all(&search.folders, &options.folders);
    append(&search.folders, ".");
    const char *output = preprocess_in_place(&search, &options);
    follow_directives(&search, output);

    struct yk_unit bundled = *unit;
    if (!(name_files(&search, false, &bundled) && means_the_same(&bundled, &options, output)) &&
        !(name_files(&search, true, &bundled) && means_the_same(&bundled, &options, output)))
        refuse(YK_REPLY_UNSUPPORTED, "its includes depend on where the files lie");

    /* Clang does not say which paths __has_include tried. */
    yk_put_number(result, !mentions(&bundled, "__has_include"));
    yk_put_number(result, search.tried.count);
    for (size_t i = 0; i < search.tried.count; i++) {
        yk_put_string(result, search.tried.items[i]);
        yk_put_number(result, *(uint64_t *)search.hashes.items[i]);
    }
    yk_put_headers(result, bundled.headers, bundled.header_count);
}
