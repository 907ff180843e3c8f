/* From the YAML tree to settings, led by the option table. Runs in the C locale. */
#include "settings/options.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_WORD = 32
};

static const struct yk_node nothing = {.kind = YK_NODE_EMPTY};

/* Edits that turn one word into the other, whatever their case; swapping neighbours is one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, MAX_WORD), columns = strnlen(b, MAX_WORD);
    size_t cost[MAX_WORD + 1][MAX_WORD + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
            if (cost[i - 1][j] + 1 < best)
                best = cost[i - 1][j] + 1;
            if (cost[i][j - 1] + 1 < best)
                best = cost[i][j - 1] + 1;
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] &&
                cost[i - 2][j - 2] + 1 < best)
                best = cost[i - 2][j - 2] + 1;
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

static void add_word(char *list, size_t size, const char *word)
{
    size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", word);
}

static bool refuse_key(const struct yk_complaint *complaint, const struct yk_option *section,
                       const struct yk_node *key)
{
    if (strchr(key->text, ':'))
        return YK_REFUSE(complaint, key->at, "\"%.60s\" needs a space after the colon", key->text);
    const char *nearest = "";
    size_t least = SIZE_MAX;
    char keys[128] = "";
    for (const struct yk_option *option = section; option->key; option++) {
        add_word(keys, sizeof keys, option->key);
        size_t distance = edit_distance(key->text, option->key);
        if (distance < least) {
            least = distance;
            nearest = option->key;
        }
    }
    if (least > (strlen(nearest) + 1) / 2)
        return YK_REFUSE(complaint, key->at, "unknown key \"%.60s\"; the keys here are %s",
                         key->text, keys);
    return YK_REFUSE(complaint, key->at,
                     "unknown key \"%.60s\"; did you mean \"%s\"? The keys here are %s", key->text,
                     nearest, keys);
}

static bool refuse_repeat(const struct yk_complaint *complaint, const struct yk_node *key,
                          const struct yk_node *first)
{
    return YK_REFUSE(complaint, key->at, "\"%.60s\" is given twice; the first is on line %zu",
                     key->text, first->at.line);
}

static bool expect_text(const struct yk_complaint *complaint, const char *key,
                        const struct yk_node *node)
{
    if (node->kind != YK_NODE_TEXT)
        return YK_REFUSE(complaint, node->at, "\"%.60s\" takes a single value", key);
    for (const char *letter = node->text; *letter; letter++) {
        if (iscntrl((unsigned char)*letter))
            return YK_REFUSE(complaint, node->at,
                             "\"%.60s\" may not hold a line break or a control character", key);
    }
    return true;
}

static bool read_keyword(const struct yk_complaint *complaint, const struct yk_option *option,
                         const struct yk_node *node, int *value)
{
    char keywords[128] = "";
    for (int i = 0; option->keywords[i]; i++) {
        if (strcasecmp(node->text, option->keywords[i]) == 0) {
            *value = i;
            return true;
        }
        add_word(keywords, sizeof keywords, option->keywords[i]);
    }
    return YK_REFUSE(complaint, node->at, "\"%s\" cannot be \"%.60s\"; use one of %s", option->key,
                     node->text, keywords);
}

static bool read_index(const struct yk_complaint *complaint, const struct yk_node *node, int *value)
{
    char *end = NULL;
    double index = strtod(node->text, &end);
    if (*end || !(index >= 0 && index <= INT_MAX) || index != floor(index))
        return YK_REFUSE(complaint, node->at, "an index is a whole number from 0, not \"%.60s\"",
                         node->text);
    *value = (int)index;
    return true;
}

static bool read_size(const struct yk_complaint *complaint, const struct yk_option *option,
                      const struct yk_node *node, struct yk_size *size)
{
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"", 1},         {"B", 1},    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
                 {"TiB", 0x1p40}, {"kB", 1e3}, {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12}};
    char words[128] = "";
    for (int i = 0; option->keywords && option->keywords[i]; i++) {
        size->keyword = i;
        if (strcasecmp(node->text, option->keywords[i]) == 0)
            return true;
        add_word(words, sizeof words, option->keywords[i]);
    }
    char *end = NULL;
    double number = strtod(node->text, &end);
    if (*end == ',' && isdigit((unsigned char)end[1]))
        return YK_REFUSE(complaint, node->at, "\"%.60s\" has a comma; write 1.5 GiB or 1500 MB",
                         node->text);
    const char *unit = end + strspn(end, " \u00a0\u202f");
    for (size_t i = 0; end != node->text && i < sizeof units / sizeof *units; i++) {
        if (strcasecmp(unit, units[i].name) != 0)
            continue;
        number = round(number * units[i].bytes);
        if (!(number >= 1 && number <= 0x1p50))
            return YK_REFUSE(complaint, node->at,
                             "\"%s\" must be from 1 byte to 1024 TiB, not \"%.60s\"", option->key,
                             node->text);
        *size = (struct yk_size){YK_UNSET, (uint64_t)number};
        return true;
    }
    return YK_REFUSE(
        complaint, node->at,
        "\"%s\" cannot be \"%.60s\"; use %s%sa size in bytes, KiB, MiB, GiB, TiB, kB, MB, GB or TB",
        option->key, node->text, words, *words ? ", or " : "");
}

static bool read_ratio(const struct yk_complaint *complaint, const struct yk_node *node,
                       struct yk_ratio *ratio)
{
    char *end = NULL;
    double weight = strtod(node->text, &end);
    bool has_digits = end != node->text;
    if (*end == ',' && isdigit((unsigned char)end[1]))
        return YK_REFUSE(complaint, node->at, "\"%.60s\" has a decimal comma; write a point",
                         node->text);
    /* Word processors put a no-break space, wide or narrow, before the sign. */
    end += strspn(end, " \u00a0\u202f");
    ratio->percentage = *end == '%';
    if (!has_digits || end[ratio->percentage] || !isfinite(weight))
        return YK_REFUSE(complaint, node->at,
                         "ratio \"%.60s\" is not a number such as 70, 0.7 or 70%%", node->text);
    if (weight < 0)
        return YK_REFUSE(complaint, node->at, "ratio \"%.60s\" is negative", node->text);
    if (weight > 1e15)
        return YK_REFUSE(complaint, node->at, "ratio \"%.60s\" is too large", node->text);
    ratio->node = node;
    ratio->weight = fabs(weight);
    return true;
}

static bool allocate(const struct yk_complaint *complaint, const struct yk_node *node,
                     struct yk_list *list, size_t count, size_t item_size)
{
    *list = (struct yk_list){.items = calloc(count + 1, item_size)};
    return list->items || YK_REFUSE(complaint, node->at, "out of memory");
}

static bool read_ratios(const struct yk_complaint *complaint, const struct yk_node *map,
                        struct yk_list *list)
{
    if (map->kind != YK_NODE_MAP)
        return YK_REFUSE(complaint, map->at,
                         "\"ratios\" takes members with their ratios, such as {gpu: 9, cpu: 1}");
    if (!allocate(complaint, map, list, YK_MAX_MEMBERS, sizeof(struct yk_ratio)))
        return false;
    struct yk_ratio *ratios = list->items;
    for (size_t i = 0; i < map->count; i += 2) {
        const struct yk_node *member = map->children[i], *value = map->children[i + 1];
        size_t place = 0;
        while (place < list->count && strcasecmp(ratios[place].member->text, member->text) != 0)
            place++;
        if (place < list->count) {
            if (i < map->own_count)
                return refuse_repeat(complaint, member, ratios[place].member);
            continue;
        }
        if (place == YK_MAX_MEMBERS)
            return YK_REFUSE(complaint, member->at, "more than %d members", YK_MAX_MEMBERS);
        if (value->kind == YK_NODE_EMPTY)
            return YK_REFUSE(complaint, member->at, "\"%.60s\" has no ratio; write it as gpu: 9",
                             member->text);
        if (!expect_text(complaint, member->text, value) ||
            !read_ratio(complaint, value, &ratios[place]))
            return false;
        ratios[list->count++].member = member;
    }
    return true;
}

/* A single value may stand in place of a list. */
static size_t item_count(const struct yk_node *node)
{
    return node->kind == YK_NODE_LIST ? node->count : 1;
}

static const struct yk_node *item_at(const struct yk_node *node, size_t index)
{
    return node->kind == YK_NODE_LIST ? node->children[index] : node;
}

static char *join(const char *folder, size_t length, const char *rest)
{
    char *path = NULL;
    return asprintf(&path, "%.*s/%s", (int)length, folder, rest) < 0 ? NULL : path;
}

/* Applications start in any folder, so a relative path starts at the file that holds it. */
static char *resolve_path(const char *file, const char *path)
{
    const char *home = secure_getenv("HOME");
    if (home && strncmp(path, "~/", 2) == 0)
        return join(home, strlen(home), path + 2);
    if (path[0] == '/')
        return strdup(path);
    const char *slash = strrchr(file, '/');
    char *beside = slash ? join(file, (size_t)(slash - file), path) : join(".", 1, path);
    if (!beside || strchr(path, '/') || access(beside, F_OK) == 0)
        return beside;
    free(beside);
    return strdup(path); /* a library, for the dynamic linker to find */
}

static bool read_paths(const struct yk_complaint *complaint, const struct yk_option *option,
                       const struct yk_node *node, struct yk_list *list)
{
    if (!allocate(complaint, node, list, item_count(node), sizeof(char *)))
        return false;
    char **paths = list->items;
    for (size_t i = 0; i < item_count(node); i++) {
        const struct yk_node *item = item_at(node, i);
        if (item->kind == YK_NODE_EMPTY)
            continue;
        if (item->kind != YK_NODE_TEXT)
            return YK_REFUSE(complaint, item->at, "\"%s\" takes a list of paths", option->key);
        if (!expect_text(complaint, option->key, item))
            return false;
        paths[list->count] = resolve_path(complaint->path, item->text);
        if (!paths[list->count++])
            return YK_REFUSE(complaint, item->at, "out of memory");
    }
    return true;
}

static bool read_section(const struct yk_complaint *complaint, const struct yk_option *section,
                         const struct yk_node *map, void *owner);

static bool read_entries(const struct yk_complaint *complaint, const struct yk_option *option,
                         const struct yk_node *node, struct yk_list *list)
{
    if (!allocate(complaint, node, list, item_count(node), option->entry_size))
        return false;
    for (size_t i = 0; i < item_count(node); i++) {
        const struct yk_node *item = item_at(node, i);
        /* "devices: {}" is an empty section, whereas "- {}" is an entry that matches anything. */
        if (item->kind == YK_NODE_EMPTY || (node->kind == YK_NODE_MAP && !node->count))
            continue;
        void *entry = (char *)list->items + list->count++ * option->entry_size;
        *(struct yk_position *)entry = item->at;
        if (!read_section(complaint, option->section, item, entry))
            return false;
    }
    return true;
}

static bool read_option(const struct yk_complaint *complaint, const struct yk_option *option,
                        const struct yk_node *node, void *field)
{
    bool absent = node->kind == YK_NODE_EMPTY;
    switch (option->kind) {
    case YK_OPTION_KEYWORD:
        *(int *)field = option->fallback;
        return absent || (expect_text(complaint, option->key, node) &&
                          read_keyword(complaint, option, node, field));
    case YK_OPTION_INDEX:
        *(int *)field = YK_UNSET;
        return absent ||
               (expect_text(complaint, option->key, node) && read_index(complaint, node, field));
    case YK_OPTION_SIZE:
        *(struct yk_size *)field = (struct yk_size){option->fallback, 0};
        return absent || (expect_text(complaint, option->key, node) &&
                          read_size(complaint, option, node, field));
    case YK_OPTION_TEXT:
        *(const struct yk_node **)field = absent ? NULL : node;
        return absent || expect_text(complaint, option->key, node);
    case YK_OPTION_RATIO:
        ((struct yk_ratio *)field)->weight = -1;
        return absent ||
               (expect_text(complaint, option->key, node) && read_ratio(complaint, node, field));
    case YK_OPTION_RATIOS:
        return absent || read_ratios(complaint, node, field);
    case YK_OPTION_PATHS:
        return read_paths(complaint, option, node, field);
    case YK_OPTION_DIRECTIVES:
        return yk_access_read(complaint, node, field);
    case YK_OPTION_SECTION:
        return read_section(complaint, option->section, node, field);
    case YK_OPTION_ENTRIES:
        return read_entries(complaint, option, node, field);
    }
    return false;
}

/* Where the key first stands among the map's children, or their count. */
static size_t find_key(const struct yk_node *map, const char *key)
{
    size_t i = 0;
    while (i < map->count && strcasecmp(map->children[i]->text, key) != 0)
        i += 2;
    return i;
}

static bool read_section(const struct yk_complaint *complaint, const struct yk_option *section,
                         const struct yk_node *map, void *owner)
{
    if (map->kind == YK_NODE_TEXT || (map->kind == YK_NODE_LIST && map->count))
        return YK_REFUSE(complaint, map->at, "expected keys with values, such as \"%s: ...\"",
                         section->key);
    for (size_t i = 0; i < map->count; i += 2) {
        const struct yk_node *key = map->children[i];
        if (section == yk_options && strncasecmp(key->text, "x-", 2) == 0)
            continue; /* a place for anchors */
        const struct yk_option *option = section;
        while (option->key && strcasecmp(option->key, key->text) != 0)
            option++;
        if (!option->key)
            return refuse_key(complaint, section, key);
        if (i < map->own_count && find_key(map, key->text) < i)
            return refuse_repeat(complaint, key, map->children[find_key(map, key->text)]);
    }
    for (const struct yk_option *option = section; option->key; option++) {
        size_t place = find_key(map, option->key);
        const struct yk_node *value = place < map->count ? map->children[place + 1] : &nothing;
        if (!read_option(complaint, option, value, (char *)owner + option->offset))
            return false;
    }
    return true;
}

bool yk_options_read(struct yk_settings *settings, const struct yk_node *root,
                     const struct yk_complaint *complaint)
{
    if (!read_section(complaint, yk_options, root, settings))
        return false;
    if (settings->drivers.count)
        return true;
    free(settings->drivers.items);
    /* Where the Khronos loader looks, too. */
    const char *named = secure_getenv("OCL_ICD_FILENAMES");
    named = named ? named : "";
    size_t most = 2;
    for (const char *at = named; (at = strchr(at, ':')); at++)
        most++;
    if (!allocate(complaint, root, &settings->drivers, most, sizeof(char *)))
        return false;
    char **paths = settings->drivers.items;
    bool good = (paths[settings->drivers.count++] = strdup("/etc/OpenCL/vendors"));
    for (size_t length; good && (length = strcspn(named += strspn(named, ":"), ":"));
         named += length)
        good = (paths[settings->drivers.count++] = strndup(named, length));
    return good || YK_REFUSE(complaint, root->at, "out of memory");
}
