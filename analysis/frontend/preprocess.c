#include "analysis/frontend/preprocess.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Hides a pragma whose words are not macros from the pass that expands pragmas. */
#define VERBATIM "#pragma __yokecl_verbatim \""

#define DIVIDER "\n#pragma __yokecl_divider\n"

static void write_file(char *path, const char *text)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    /* Of two headers with one name, the first counts. */
    if (access(path, F_OK) == 0)
        return;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        refuse(YK_REPLY_UNSUPPORTED, "cannot store a header as %s", path);
    write_fully(file, text, strlen(text));
    close(file);
}

char *lay_out_headers(const struct yk_header *headers, size_t count)
{
    /* The folder lies so deep that no name climbs out of the scratch folder. */
    char *folder = scratch_folder();
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) {
        size_t climbs = 0;
        for (const char *dots = headers[i].name; (dots = strstr(dots, "..")); dots += 2)
            climbs++;
        for (; depth < climbs; depth++) {
            folder = format("%s/yokecl.deeper", folder);
            mkdir(folder, 0700);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = headers[i].name;
        write_file(name[0] == '/' ? format("%s/yokecl.absolute%zu", folder, i)
                                  : format("%s/%s", folder, name),
                   headers[i].text);
    }
    return folder;
}

struct clang_run bundled_run(const struct yk_unit *unit, const struct options *options)
{
    struct clang_run run = {clang_arguments(options, (const char *[]){"-I.", NULL}),
                            unit->header_count ? lay_out_headers(unit->headers, unit->header_count)
                                               : "/"};
    append_all(&run.arguments, &options->macros);
    for (size_t i = 0; i < unit->header_count; i++) {
        if (unit->headers[i].name[0] == '/') {
            append(&run.arguments, "-remap-file");
            append(&run.arguments, format("%s;yokecl.absolute%zu", unit->headers[i].name, i));
        }
    }
    return run;
}

char *named_source(const struct yk_unit *unit)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t skipped = starts_with(unit->source, byte_order_mark) ? strlen(byte_order_mark) : 0;
    return format("%s#line 1 \"" SOURCE_NAME "\"\n%s\n", unit->predefined, unit->source + skipped);
}

static const char *skip_layout(const char *text, bool at_line_start)
{
    for (;; text++) {
        if (at_line_start && *text == '#')
            text += strcspn(text, "\n");
        if (!isspace((unsigned char)*text))
            return text;
        at_line_start |= *text == '\n';
    }
}

bool same_code(const char *a, const char *b)
{
    a = skip_layout(a, true);
    b = skip_layout(b, true);
    while (*a && *a == *b) {
        a = skip_layout(a + 1, false);
        b = skip_layout(b + 1, false);
    }
    return *a == *b;
}

static char *run_with(struct clang_run run, const char *const *more, const char *input,
                      enum yk_reply verdict)
{
    struct list arguments = {0};
    append_all(&arguments, &run.arguments);
    while (*more)
        append(&arguments, *more++);
    run.arguments = arguments;
    return run_clang(&run, input, verdict).bytes;
}

/* Clang announces its return from the built-in header to the input with this line marker. */
static const char *after_header(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    if (!found)
        refuse(YK_REPLY_BROKEN, "Clang's preprocessor wrote something unexpected");
    return found + strlen(marker);
}

static char *hide_pragmas(const char *text)
{
    struct yk_writer result = {0};
    for (const char *line; (line = next_line(&text));) {
        bool hide = starts_with(line, "#pragma OPENCL ") && !strpbrk(line, "\"\\");
        add_text(&result, hide ? format(VERBATIM "%s\"", line) : line);
        add_text(&result, "\n");
    }
    return text_of(&result);
}

static char *restore_pragmas(const char *text)
{
    struct yk_writer result = {0};
    for (char *line; (line = next_line(&text));) {
        if (starts_with(line, VERBATIM)) {
            line += strlen(VERBATIM);
            line[strcspn(line, "\"")] = '\0';
        }
        add_text(&result, line);
        add_text(&result, "\n");
    }
    return text_of(&result);
}

/* Without -fms-extensions, the macro in `#pragma unroll MACRO` would stay unexpanded. */
static char *expand_own_macros(const char *text, const struct options *options)
{
    struct clang_run run = {.folder = "/"};
    append_all(&run.arguments, &options->language);
    append_all(&run.arguments, &options->macros);
    const char *expanded =
        run_with(run,
                 (const char *[]){"-E", "-Wno-macro-redefined", "-undef", "-fms-extensions",
                                  "-fuse-line-directives", NULL},
                 hide_pragmas(text), YK_REPLY_INVALID);
    const char *marker = "#line 1 \"" SOURCE_NAME "\"\n";
    return restore_pragmas(after_header(expanded, marker) - strlen(marker));
}

void check_warnings(const struct yk_unit *unit, const struct options *options)
{
    if (options->warnings_are_errors)
        run_with(bundled_run(unit, options), (const char *[]){"-fsyntax-only", "-Werror", NULL},
                 named_source(unit), YK_REPLY_INVALID);
}

/* Two passes differ from one if, say, a header macro is pasted or turned into a string. Starting
 * Clang costs more than a pass, so one run reads both: first the text, as a driver would. */
static bool equals_one_pass(const char *text, const char *source, struct clang_run run,
                            const struct options *options)
{
    struct yk_writer hiding = {0}, restoring = {0};
    for (size_t i = 0; i < options->macros.count; i++) {
        const char *option = options->macros.items[i];
        const char *name = copy_text(option + 2, strcspn(option + 2, "=( "));
        add_text(&hiding, format("#pragma push_macro(\"%s\")\n#undef %s\n", name, name));
        add_text(&restoring, format("#pragma pop_macro(\"%s\")\n", name));
    }
    char *both = run_with(run, (const char *[]){"-E", NULL},
                          format("%s" DIVIDER "%s" DIVIDER "%s%s", text_of(&hiding), text,
                                 text_of(&restoring), source),
                          YK_REPLY_INVALID);
    const char *first = after_header(both, DIVIDER), *second = after_header(first, DIVIDER);
    return same_code(copy_text(first, (size_t)(second - first)), second);
}

char *preprocess(const struct yk_unit *unit, const struct options *options)
{
    struct clang_run run = bundled_run(unit, options);
    const char *source = named_source(unit);
    /* Without a macro or a directive, in any spelling, there is nothing to decide or to paste. */
    if (!options->macros.count && !*unit->predefined && !strchr(unit->source, '#') &&
        !strstr(unit->source, "%:") &&
        !strstr(unit->source, "?"
                              "?="))
        return expand_own_macros(source, options);

    /* The first pass decides every #if with the header's macros in place. */
    const char *decided = run_with(run, (const char *[]){"-E", "-w", "-fdirectives-only", NULL},
                                   source, YK_REPLY_INVALID);
    char *text = expand_own_macros(after_header(decided, "\n# 1 \"<stdin>\" 2\n"), options);
    if (!equals_one_pass(text, source, run, options))
        refuse(YK_REPLY_UNSUPPORTED, "it pastes one of OpenCL's own macros, or uses push_macro");
    return text;
}
