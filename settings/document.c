#include "settings/document.h"

#include "base/directive.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <yaml.h>

enum {
    MAX_BYTES = 1 << 20,
    MAX_DEPTH = 16,
    MAX_NODES = 100000,
};

struct owned_node {
    struct yk_node node;
    struct owned_node *older;
    size_t capacity;
    size_t weight; /* nodes in it, with every alias spelt out */
    size_t end_column;
    char *anchor;
    UT_hash_handle hh;
};

struct yk_document {
    struct owned_node *newest;
    struct owned_node *anchors;
    const struct yk_node *root;
};

struct builder {
    const struct yk_complaint *complaint;
    struct yk_document *document;
    const unsigned char *bytes;
    const char *rest; /* of the bytes, after some lines */
    size_t lines_passed;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t weight;
};

void yk_complain(const struct yk_complaint *complaint, struct yk_position at, const char *format,
                 ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (at.line)
        snprintf(complaint->text, complaint->size, "%s:%zu:%zu: %s", complaint->path, at.line,
                 at.column, message);
    else
        snprintf(complaint->text, complaint->size, "%s: %s", complaint->path, message);
}

static struct yk_position position_of(yaml_mark_t mark)
{
    return (struct yk_position){mark.line + 1, mark.column + 1};
}

static bool refuse_here(const struct builder *builder, const char *message)
{
    return YK_REFUSE(builder->complaint, position_of(builder->event.start_mark), "%s", message);
}

/* libyaml gives only a byte offset for text that it cannot decode. */
static struct yk_position position_of_bad_byte(const struct builder *builder)
{
    yaml_encoding_t encoding = builder->parser.encoding;
    size_t width = encoding == YAML_UTF16LE_ENCODING || encoding == YAML_UTF16BE_ENCODING ? 2 : 1;
    size_t first = encoding == YAML_UTF16BE_ENCODING ? 1 : 0;
    struct yk_position at = {1, 1};
    for (size_t i = first; i < builder->parser.problem_offset; i += width) {
        if (builder->bytes[i] == '\n')
            at = (struct yk_position){at.line + 1, 1};
        else if (width == 2 || (builder->bytes[i] & 0xc0) != 0x80)
            at.column++;
    }
    return at;
}

static bool refuse_syntax(const struct builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    const struct yk_complaint *complaint = builder->complaint;
    struct yk_position at = position_of(parser->problem_mark);
    if (!parser->problem)
        return YK_REFUSE(complaint, at, "out of memory");
    if (parser->error == YAML_READER_ERROR)
        return YK_REFUSE(complaint, position_of_bad_byte(builder), "%s; save the file as UTF-8",
                         parser->problem);
    if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t')
        return YK_REFUSE(complaint, at, "a tab; YAML is indented with spaces only");
    if (strstr(parser->problem, "cannot start any token"))
        return YK_REFUSE(complaint, at, "a key or value cannot start with %c; remove or quote it",
                         *parser->buffer.pointer);
    if (!parser->context)
        return YK_REFUSE(complaint, at, "%s; check the indentation, and quote text that has \": \"",
                         parser->problem);
    if (strstr(parser->context, "alias"))
        return YK_REFUSE(complaint, position_of(parser->context_mark),
                         "a pattern that starts with * needs quotes");
    return YK_REFUSE(complaint, at, "%s %s that starts on line %zu", parser->problem,
                     parser->context, parser->context_mark.line + 1);
}

static bool advance(struct builder *builder)
{
    yaml_event_delete(&builder->event);
    return yaml_parser_parse(&builder->parser, &builder->event) || refuse_syntax(builder);
}

static bool add_weight(struct builder *builder, size_t weight)
{
    builder->weight += weight;
    return builder->weight <= MAX_NODES ||
           refuse_here(builder, "too many values, counting those that aliases repeat");
}

static bool append(struct builder *builder, struct owned_node *parent, struct yk_node *child)
{
    struct yk_node *node = &parent->node;
    if (node->count == parent->capacity) {
        size_t capacity = parent->capacity ? 2 * parent->capacity : 4;
        struct yk_node **grown = reallocarray(node->children, capacity, sizeof(struct yk_node *));
        if (!grown)
            return refuse_here(builder, "out of memory");
        node->children = grown;
        parent->capacity = capacity;
    }
    node->children[node->count++] = child;
    return true;
}

/* libyaml does not say how far a block is indented. */
static size_t indentation_of(struct builder *builder, size_t line)
{
    for (; builder->lines_passed + 1 < line && *builder->rest; builder->rest++)
        builder->lines_passed += *builder->rest == '\n';
    return strspn(builder->rest, " ");
}

static struct yk_position position_of_text(struct builder *builder, const char *trimmed)
{
    const yaml_event_t *event = &builder->event;
    const char *text = (const char *)event->data.scalar.value;
    struct yk_position at = position_of(event->start_mark);
    if (event->data.scalar.style == YAML_LITERAL_SCALAR_STYLE) {
        at.line += 1 + yk_lines_before(text, (size_t)(trimmed - text));
        return (struct yk_position){at.line, 1 + indentation_of(builder, at.line)};
    }
    if (event->start_mark.line != event->end_mark.line || strchr(text, '\n'))
        return (struct yk_position){0};
    at.column += (size_t)(trimmed - text) + (event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE);
    return at;
}

static bool fill_text(struct builder *builder, struct yk_node *node)
{
    const char *text = (const char *)builder->event.data.scalar.value;
    size_t length = builder->event.data.scalar.length;
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (memchr(text, 0, length))
        return refuse_here(builder, "text may not hold a zero byte");
    node->text_at = position_of_text(builder, text);
    node->text = strndup(text, length);
    if (!node->text)
        return refuse_here(builder, "out of memory");
    bool plain = builder->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    bool null = plain && (strcmp(node->text, "~") == 0 || strcasecmp(node->text, "null") == 0);
    node->kind = length && !null ? YK_NODE_TEXT : YK_NODE_EMPTY;
    return true;
}

/* In braces YAML reads "{gpu: 0,7}" as gpu: 0, followed by a key 7 that has no value. */
static bool is_decimal_comma(const struct yk_node *before, const struct yk_node *key,
                             const struct yk_node *value)
{
    return before->kind == YK_NODE_TEXT && isdigit((unsigned char)before->text[0]) &&
           isdigit((unsigned char)key->text[0]) && value->kind == YK_NODE_EMPTY &&
           key->at.line == before->at.line &&
           key->at.column == ((const struct owned_node *)before)->end_column + 1;
}

static bool inherit(struct builder *builder, struct owned_node *map, const struct yk_node *from)
{
    if (from->kind != YK_NODE_MAP)
        return YK_REFUSE(builder->complaint, from->at, "<< takes keys with values, or an alias");
    for (size_t i = 0; i < from->count; i++) {
        if (!append(builder, map, from->children[i]))
            return false;
    }
    return true;
}

static bool finish_map(struct builder *builder, struct owned_node *map)
{
    struct yk_node *node = &map->node;
    const struct yk_node *merged = NULL;
    size_t kept = 0;
    for (size_t i = 0; i + 1 < node->count; i += 2) {
        struct yk_node *key = node->children[i], *value = node->children[i + 1];
        if (key->kind != YK_NODE_TEXT)
            return YK_REFUSE(builder->complaint, key->at, "a key must be a word");
        if (kept && is_decimal_comma(node->children[kept - 1], key, value))
            return YK_REFUSE(builder->complaint, node->children[kept - 1]->at,
                             "\"%.20s,%.20s\" has a decimal comma; write a point",
                             node->children[kept - 1]->text, key->text);
        if (strcmp(key->text, "<<") != 0) {
            node->children[kept++] = key;
            node->children[kept++] = value;
        } else if (merged) {
            return YK_REFUSE(builder->complaint, key->at, "<< is given twice; give it a list");
        } else {
            merged = value;
        }
    }
    node->count = node->own_count = kept;
    if (!merged || merged->kind != YK_NODE_LIST)
        return !merged || inherit(builder, map, merged);
    for (size_t i = 0; i < merged->count; i++) {
        if (!inherit(builder, map, merged->children[i]))
            return false;
    }
    return true;
}

static bool build(struct builder *builder, size_t depth, struct yk_node **result);

static bool fill_children(struct builder *builder, struct owned_node *parent, size_t depth)
{
    if (depth == MAX_DEPTH)
        return refuse_here(builder, "nested too deeply");
    bool map = builder->event.type == YAML_MAPPING_START_EVENT;
    parent->node.kind = map ? YK_NODE_MAP : YK_NODE_LIST;
    while (advance(builder)) {
        if (builder->event.type == (map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT))
            return !map || finish_map(builder, parent);
        struct yk_node *child = NULL;
        if (!build(builder, depth + 1, &child) || !append(builder, parent, child))
            return false;
    }
    return false;
}

static bool follow_alias(struct builder *builder, struct yk_node **result)
{
    const char *name = (const char *)builder->event.data.alias.anchor;
    struct owned_node *target = NULL;
    HASH_FIND_STR(builder->document->anchors, name, target);
    if (!target)
        return YK_REFUSE(builder->complaint, position_of(builder->event.start_mark),
                         "no anchor &%.60s ends before this alias; a pattern that starts with * "
                         "needs quotes",
                         name);
    *result = &target->node;
    return add_weight(builder, target->weight);
}

/* An anchor is known only once its node is complete, so no node can contain itself. */
static bool remember_anchor(struct builder *builder, struct owned_node *owned)
{
    struct yk_document *document = builder->document;
    struct owned_node *earlier = NULL;
    HASH_FIND_STR(document->anchors, owned->anchor, earlier);
    if (earlier)
        HASH_DEL(document->anchors, earlier);
    HASH_ADD_KEYPTR(hh, document->anchors, owned->anchor, strlen(owned->anchor), owned);
    return owned->hh.tbl || refuse_here(builder, "out of memory");
}

static const char *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    if (event->type == YAML_MAPPING_START_EVENT)
        return (const char *)event->data.mapping_start.anchor;
    return (const char *)event->data.sequence_start.anchor;
}

/* Builds the node that starts at the current event, and stops at its last one. */
static bool build(struct builder *builder, size_t depth, struct yk_node **result)
{
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT)
        return follow_alias(builder, result);

    struct owned_node *owned = calloc(1, sizeof *owned);
    if (!owned)
        return refuse_here(builder, "out of memory");
    owned->older = builder->document->newest;
    builder->document->newest = owned;
    owned->node.at = position_of(event->start_mark);
    owned->end_column = position_of(event->end_mark).column;
    *result = &owned->node;
    if (anchor_of(event)) {
        owned->anchor = strdup(anchor_of(event));
        if (!owned->anchor)
            return refuse_here(builder, "out of memory");
    }

    size_t weight_before = builder->weight;
    bool filled = event->type == YAML_SCALAR_EVENT ? fill_text(builder, &owned->node)
                                                   : fill_children(builder, owned, depth);
    if (!filled || !add_weight(builder, 1))
        return false;
    owned->weight = builder->weight - weight_before;
    return !owned->anchor || remember_anchor(builder, owned);
}

static bool build_stream(struct builder *builder)
{
    struct yk_document *document = builder->document;
    while (advance(builder)) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct yk_position start = position_of(builder->event.start_mark);
        struct yk_node *root = NULL;
        if (!advance(builder) || !build(builder, 0, &root))
            return false;
        if (root->kind == YK_NODE_EMPTY)
            continue;
        if (document->root)
            return YK_REFUSE(builder->complaint, start,
                             "a second document starts here; the file may hold only one");
        document->root = root;
    }
    return false;
}

/* `bytes` has room for one byte more than a file may have. */
static bool read_file(const struct yk_complaint *complaint, unsigned char *bytes, size_t *size)
{
    FILE *file = fopen(complaint->path, "rbe");
    if (!file)
        return YK_REFUSE(complaint, (struct yk_position){0}, "cannot be read: %s", strerror(errno));
    *size = fread(bytes, 1, MAX_BYTES + 1, file);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        return YK_REFUSE(complaint, (struct yk_position){0}, "cannot be read: %s", strerror(error));
    return *size <= MAX_BYTES ||
           YK_REFUSE(complaint, (struct yk_position){1, 1}, "the file is larger than 1 MiB");
}

/* Text pasted from a web page has no-break spaces, which look like spaces but are letters to YAML.
 * Returns the new size. */
static size_t replace_no_break_spaces(unsigned char *bytes, size_t size)
{
    if (size && bytes[0] >= 0xfe)
        return size; /* UTF-16 */
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        bool no_break = bytes[i] == 0xc2 && i + 1 < size && bytes[i + 1] == 0xa0;
        bytes[kept++] = no_break ? ' ' : bytes[i];
        i += no_break;
    }
    return kept;
}

struct yk_document *yk_document_read(const struct yk_complaint *complaint)
{
    struct yk_document *document = calloc(1, sizeof *document);
    unsigned char *bytes = malloc(MAX_BYTES + 1);
    struct builder builder = {.complaint = complaint, .document = document, .bytes = bytes};
    size_t size = 0;
    bool built = false;
    if (!document || !bytes || !yaml_parser_initialize(&builder.parser)) {
        yk_complain(complaint, (struct yk_position){0}, "out of memory");
    } else if (read_file(complaint, bytes, &size)) {
        size = replace_no_break_spaces(bytes, size);
        bytes[size] = 0;
        builder.rest = (const char *)bytes;
        yaml_parser_set_input_string(&builder.parser, bytes, size);
        built = build_stream(&builder);
    }
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    free(bytes);
    if (built)
        return document;
    yk_document_free(document);
    return NULL;
}

const struct yk_node *yk_document_root(const struct yk_document *document)
{
    static const struct yk_node empty = {.kind = YK_NODE_EMPTY, .at = {1, 1}};
    return document->root ? document->root : &empty;
}

void yk_document_free(struct yk_document *document)
{
    if (!document)
        return;
    HASH_CLEAR(hh, document->anchors);
    while (document->newest) {
        struct owned_node *owned = document->newest;
        document->newest = owned->older;
        free(owned->node.text);
        free(owned->node.children);
        free(owned->anchor);
        free(owned);
    }
    free(document);
}
