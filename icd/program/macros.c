/* No query lists a compiler's macros. So the lead builds a kernel for each name that it has
 * defined, with the value pasted into the kernel's name. Nothing runs, and the disk cache keeps the
 * answer.
 */
#include "icd/program/macros.h"

#include "analysis/scan.h"
#include "analysis/wire.h"
#include "base/array.h"
#include "base/cache.h"
#include "base/extensions.h"
#include "base/key.h"
#include "icd/program/executable.h"

#include <ctype.h>

/* Each may find headers that test further names. */
#define MOST_BUNDLINGS 4

static void put(struct yk_writer *text, const char *const *parts)
{
    for (; *parts; parts++)
        yk_put_bytes(text, *parts, strlen(*parts));
}

#define PUT(text, ...) put(text, (const char *const[]){__VA_ARGS__, NULL})

/* NULL if memory ran out. */
static char *finish(struct yk_writer *text)
{
    if (!text->failed)
        return text->bytes;
    free(text->bytes);
    return NULL;
}

/* Copies the next of yk_unit_tested_names. */
static bool next_name(const char **names, char name[static 256], bool *with_value)
{
    size_t length = YK_MIN(strcspn(*names, "= "), 255);
    memcpy(name, *names, length);
    name[length] = '\0';
    /* Vendors number these differently, so each member must expand them itself. */
    *with_value = (*names)[length] == '=' && strncmp(name, "CLK_", strlen("CLK_")) != 0;
    *names += length + strspn(*names + length, "= ");
    return length > 0;
}

static struct yk_writer probe_for(const char *names)
{
    struct yk_writer text = {0};
    PUT(&text, "#define YOKECL_PASTE(a, b) a##b\n#define YOKECL_JOIN(a, b) YOKECL_PASTE(a, b)\n"
               "kernel void probe(global int *unused) {}\n");
    char name[256];
    for (bool with_value; next_name(&names, name, &with_value);)
        PUT(&text, "#ifdef ", name, "\nkernel void YOKECL_JOIN(is_", name, "_as_, ",
            with_value ? name : "x", ")(global int *unused) {}\n#endif\n");
    return text;
}

/* Only these change what is defined. */
static struct yk_writer language_options(const char *options)
{
    struct yk_writer text = {0};
    PUT(&text, "");
    for (size_t length; (length = strcspn(options += strspn(options, " \t\n"), " \t\n"));
         options += length) {
        if (strncmp(options, "-cl-", strlen("-cl-")) == 0) {
            yk_put_bytes(&text, options, length);
            PUT(&text, " ");
        }
    }
    return text;
}

/* The probe's kernels, from malloc; or NULL. */
static char *ask_lead(const char *probe, const char *options)
{
    struct yk_key hash = {yk_toolchain.lead->identity, 0};
    yk_key_mix(&hash, probe, strlen(probe));
    yk_key_mix(&hash, options, strlen(options));
    const struct yk_cache_key key = {"macros", &hash, sizeof hash};
    char *kernels = yk_cache_load(key, &(size_t){0});
    if (kernels)
        return kernels;
    struct yk_build build = {.member = yk_toolchain.lead};
    const struct yk_source source = {.text = probe, .options = options};
    yk_build_now(&build, &(struct yk_build_order){YK_BUILD_EXECUTABLE, &source, 1, NULL});
    kernels = build.kernel_names;
    build.kernel_names = NULL;
    yk_build_clear(&build);
    if (kernels)
        yk_cache_store(key, kernels, strlen(kernels));
    return kernels;
}

/* What the device states of itself goes before the lead's word. */
static void put_definition(struct yk_writer *text, const char *name, const char *kernels,
                           const char *options)
{
    struct yk_writer prefix = {0};
    PUT(&prefix, "is_", name, "_as_");
    text->failed |= prefix.failed;
    const char *value = prefix.failed ? NULL : strstr(kernels, prefix.bytes);
    while (value && value != kernels && value[-1] != ';')
        value = strstr(value + 1, prefix.bytes);
    value = value ? value + prefix.size : NULL;
    free(prefix.bytes);
    if (strcmp(name, "__OPENCL_VERSION__") == 0 ||
        (!value && strstr(options, "CL3.0") && yk_has_word(yk_toolchain.target.extensions, name)))
        return;
    if (!value || yk_has_word(yk_toolchain.hidden_features, name)) {
        PUT(text, "#undef ", name, "\n");
    } else if (isdigit((unsigned char)*value)) {
        PUT(text, "#undef ", name, "\n#define ", name, " ");
        yk_put_bytes(text, value, strcspn(value, ";"));
        PUT(text, "\n");
    } else {
        PUT(text, "#ifndef ", name, "\n#define ", name, " ", name, "\n#endif\n");
    }
}

static char *definitions_of(const char *names, const char *all_options)
{
    struct yk_writer probe = probe_for(names), options = language_options(all_options), text = {0};
    char *kernels = probe.failed || options.failed ? NULL : ask_lead(probe.bytes, options.bytes);
    text.failed = !kernels;
    PUT(&text, "");
    char name[256];
    for (bool with_value; kernels && next_name(&names, name, &with_value);)
        put_definition(&text, name, kernels, options.bytes);
    free(kernels);
    free(probe.bytes);
    free(options.bytes);
    return finish(&text);
}

/* Takes NULL for the names. */
static void predefine(struct yk_unit *unit, const char *names)
{
    free(unit->predefined);
    unit->predefined = !names ? NULL : *names ? definitions_of(names, unit->options) : strdup("");
}

void yk_unit_learn_macros(struct yk_unit *unit)
{
    char *names = yk_unit_tested_names(unit);
    predefine(unit, names);
    free(names);
}

/* Bundles `given` with what `known` predefines. */
static bool bundle_as(struct yk_unit *bundled, struct yk_unit given, const struct yk_unit *known)
{
    given.predefined = known->predefined;
    if (!known->predefined || !yk_unit_copy(bundled, &given))
        return false;
    if (yk_unit_bundle(bundled, &yk_toolchain.target))
        return true;
    yk_unit_clear(bundled);
    return false;
}

/* Headers that a macro names may test what was not asked about. */
static bool are_among(const char *names, const char *asked)
{
    char name[256 + 1];
    for (bool with_value; next_name(&names, name, &with_value);) {
        bool is_asked = !with_value && yk_has_word(asked, name);
        memcpy(name + strlen(name), "=", sizeof "=");
        if (!is_asked && !yk_has_word(asked, name))
            return false;
    }
    return true;
}

bool yk_unit_prepare(struct yk_unit *unit)
{
    struct yk_unit best, next;
    if (!yk_unit_copy(&best, unit))
        return false;
    bool good = yk_unit_gather(&best), settled = false;
    char *asked = good ? yk_unit_tested_names(&best) : NULL;
    for (int turn = 0; asked && !settled && turn < MOST_BUNDLINGS; turn++) {
        predefine(&best, asked);
        if (!bundle_as(&next, *unit, &best))
            break;
        char *names = next.header_count ? yk_unit_tested_names(&next) : strdup("");
        settled = names && are_among(names, asked);
        free(asked);
        asked = names;
        yk_unit_clear(&best);
        best = next;
    }
    free(asked);
    best.bundled = settled;
    yk_unit_clear(unit);
    *unit = best;
    return good;
}

static bool mentions(const struct yk_unit *unit, const char *name)
{
    bool found = strstr(unit->source, name);
    for (size_t i = 0; !found && i < unit->header_count; i++)
        found = strstr(unit->headers[i].text, name);
    return found;
}

char *yk_unit_text_for_lead(const struct yk_unit *unit)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct yk_writer text = {0};
    const char *hidden = yk_toolchain.hidden_features ? yk_toolchain.hidden_features : "";
    char name[256];
    for (bool unused; next_name(&hidden, name, &unused);)
        if (strchr(name, '_') && mentions(unit, name))
            PUT(&text, "#undef ", name, "\n#line 1\n");
    bool skips = text.size && strncmp(unit->source, byte_order_mark, strlen(byte_order_mark)) == 0;
    PUT(&text, unit->source + (skips ? strlen(byte_order_mark) : 0));
    return finish(&text);
}
