#include "cuda/compiler/chevrons.h"

#include <regex.h>
#include <string.h>
#include <unistd.h>

/* Moves the spaces behind the brackets, so that all else keeps its line and column. */
static void join(char *text, regmatch_t brackets)
{
    char *start = text + brackets.rm_so;
    memset(start + 1, ' ', (size_t)(brackets.rm_eo - brackets.rm_so - 1));
    memset(start, *start, 3);
}

static bool mend(char *text)
{
    regex_t opening, closing;
    if (regcomp(&opening, "(operator *)?(<[ \t]*<[ \t]*<)", REG_EXTENDED) ||
        regcomp(&closing, "(>[ \t]*>[ \t]*>)[[:space:]\\]*[(]", REG_EXTENDED))
        yk_cc_fail("out of memory");
    bool has_changed = false;
    for (regmatch_t open[3], close[2]; regexec(&opening, text, 3, open, 0) == 0;) {
        char *inside = text + open[0].rm_eo;
        if (open[1].rm_so < 0 && regexec(&closing, inside, 2, close, 0) == 0) {
            has_changed |= open[2].rm_eo - open[2].rm_so + close[1].rm_eo - close[1].rm_so > 6;
            join(text, open[2]);
            join(inside, close[1]);
        }
        text = inside;
    }
    regfree(&opening);
    regfree(&closing);
    return has_changed;
}

static bool is_remapped(const struct yk_words *options, const char *path)
{
    const char *start = yk_cc_text("%s;", path);
    for (size_t i = 0; i < options->count; i++) {
        if (strncmp(options->items[i], start, strlen(start)) == 0)
            return true;
    }
    return false;
}

bool yk_cc_mend_launches(const char *errors, struct yk_words *options)
{
    bool has_mended = false;
    char *lines = yk_cc_text("%s", errors);
    for (char *path; (path = strsep(&lines, "\n"));) {
        char *end = strstr(path, ": error: ") ?: strstr(path, ": note: expanded from");
        for (int numbers = 0; end && numbers < 2; numbers++) /* the column and the line */
            end = memrchr(path, ':', (size_t)(end - path));
        if (!end)
            continue;
        *end = '\0';
        if (is_remapped(options, path) || access(path, R_OK) != 0)
            continue;
        struct yk_blob text = yk_cc_read(path);
        if (mend((char *)text.bytes)) {
            const char *copy = yk_cc_scratch_path(".cu");
            yk_cc_write(copy, text);
            YK_ADD_WORDS(options, "-Xclang", "-remap-file", "-Xclang",
                         yk_cc_text("%s;%s", path, copy));
            has_mended = true;
        }
    }
    return has_mended;
}
