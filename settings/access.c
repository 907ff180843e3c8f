/* The directives under a kernel's `access`. */
#include "base/array.h"
#include "settings/options.h"

struct reader {
    const struct yk_complaint *complaint;
    struct yk_list *list;
    size_t capacity;
    struct yk_directive directive;
};

static struct yk_position position_in(const struct yk_node *node, size_t offset)
{
    struct yk_position at = node->text_at;
    if (!at.line)
        return node->at;
    const char *line_end = memrchr(node->text, '\n', offset);
    at.line += yk_lines_before(node->text, offset);
    at.column += line_end ? (size_t)(node->text + offset - line_end) - 1 : offset;
    return at;
}

/* `key` is NULL, or what YAML took for one: the start of `read a[0 : n]`, or the `read` of
 * `read: a[0:n]`. Either way the colon goes back between the two. */
static bool add_directive(struct reader *reader, const struct yk_node *key,
                          const struct yk_node *value)
{
    struct yk_list *list = reader->list;
    struct yk_directive_source *sources = list->items;
    const struct yk_node *first = key ? key : value;
    char *text;
    bool has_room = YK_RESERVE(sources, reader->capacity, list->count + 1);
    list->items = sources;
    if (!has_room ||
        asprintf(&text, "%s%s%s", key ? key->text : "", key ? " : " : "", value->text) < 0)
        return YK_REFUSE(reader->complaint, value->at, "out of memory");
    sources[list->count++] =
        (struct yk_directive_source){text, reader->complaint->path, position_in(first, 0).line};
    if (yk_directive_read(&reader->directive, text))
        return true;
    size_t at = reader->directive.mistake_at, before = strlen(text) - strlen(value->text);
    return YK_REFUSE(reader->complaint,
                     at < before ? position_in(first, YK_MIN(at, strlen(first->text)))
                                 : position_in(value, at - before),
                     "%s", reader->directive.mistake);
}

static bool add_node(struct reader *reader, const struct yk_node *key, const struct yk_node *node)
{
    if (node->kind == YK_NODE_EMPTY && !key)
        return true;
    if (node->text)
        return add_directive(reader, key, node);
    if (node->kind == YK_NODE_MAP && key)
        return YK_REFUSE(reader->complaint, node->at, "this directive needs quotes around it");
    bool is_map = node->kind == YK_NODE_MAP;
    for (size_t i = 0; i < node->count; i += 1 + is_map) {
        if (!add_node(reader, is_map ? node->children[i] : key, node->children[i + is_map]))
            return false;
    }
    return true;
}

bool yk_access_read(const struct yk_complaint *complaint, const struct yk_node *node,
                    struct yk_list *list)
{
    struct reader reader = {.complaint = complaint, .list = list};
    return add_node(&reader, NULL, node);
}

void yk_access_clear(struct yk_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(((struct yk_directive_source *)list->items)[i].text);
    free(list->items);
}
