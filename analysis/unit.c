/* Translation units: copying them, and bundling them against changes on disk. */
#include "analysis/process.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void yk_unit_clear(struct yk_unit *unit)
{
    for (size_t i = 0; i < unit->header_count; i++) {
        free(unit->headers[i].name);
        free(unit->headers[i].text);
    }
    free(unit->headers);
    free(unit->source);
    free(unit->options);
    free(unit->predefined);
    *unit = (struct yk_unit){0};
}

bool yk_unit_copy(struct yk_unit *unit, const struct yk_unit *from)
{
    struct yk_unit copy = {
        .source = strdup(from->source),
        .options = strdup(from->options),
        .headers = calloc(from->header_count + 1, sizeof *copy.headers),
        .bundled = from->bundled,
        .predefined = from->predefined ? strdup(from->predefined) : NULL,
    };
    bool complete =
        copy.source && copy.options && copy.headers && !copy.predefined == !from->predefined;
    for (size_t i = 0; complete && i < from->header_count; i++) {
        copy.headers[i].name = strdup(from->headers[i].name);
        copy.headers[i].text = strdup(from->headers[i].text);
        copy.header_count++;
        complete = copy.headers[i].name && copy.headers[i].text;
    }
    if (complete)
        *unit = copy;
    else
        yk_unit_clear(&copy);
    return complete;
}

/* The frontend lists every path that its search tried, so that a file which now hides the one
 * found is noticed as well as an edit. */
static bool files_are_unchanged(struct yk_reader *result, bool check)
{
    for (uint64_t left = yk_get_number(result); left > 0; left--) {
        char *path = yk_get_string(result);
        uint64_t hash = yk_get_number(result);
        char *text = path && check ? yk_read_text(path) : NULL;
        bool same = !check || yk_text_hash(text) == hash;
        free(text);
        free(path);
        if (!same || result->failed)
            return false;
    }
    return true;
}

static bool take_headers(struct yk_reader *result, bool cached, void *context)
{
    struct yk_unit *unit = context, found = {0};
    bool repeatable = yk_get_number(result);
    if ((cached && !repeatable) || !files_are_unchanged(result, cached))
        return false;
    yk_get_headers(result, &found);
    if (!result->failed) {
        struct yk_unit old = {.headers = unit->headers, .header_count = unit->header_count};
        unit->headers = found.headers;
        unit->header_count = found.header_count;
        found = old;
    }
    yk_unit_clear(&found);
    return !result->failed;
}

/* Only saves a process. A directive that hides from it finds no file later, and fails to build. */
static bool may_include(const struct yk_unit *unit)
{
    static const char word[] = "include";
    for (const char *at = unit->source; (at = strstr(at, word)); at++) {
        const char *before = at;
        while (before > unit->source && isblank((unsigned char)before[-1]))
            before--;
        /* Otherwise it is prose, or a part of a name. */
        if (before > unit->source && !isalnum((unsigned char)before[-1]) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return true;
    }
    return strstr(unit->options, word);
}

const char *yk_frontend_bundle(struct yk_unit *unit, const struct yk_target *target,
                               char **complaint)
{
    const char *why = NULL;
    if (!unit->bundled && may_include(unit)) {
        struct yk_writer request = {0};
        yk_put_request(&request, YK_REQUEST_BUNDLE, target, unit, 1);
        why = yk_frontend_ask(&request, 1, take_headers, unit, complaint);
        free(request.bytes);
    }
    unit->bundled = !why;
    return why;
}

bool yk_unit_bundle(struct yk_unit *unit, const struct yk_target *target)
{
    return !yk_frontend_bundle(unit, target, NULL);
}
