/* A YAML file as a tree of bounded size, with aliases and merge keys resolved. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum yk_node_kind {
    YK_NODE_EMPTY,
    YK_NODE_TEXT,
    YK_NODE_LIST,
    YK_NODE_MAP,
};

struct yk_position {
    size_t line, column; /* from 1; a line of 0 stands for the whole file */
};

struct yk_node {
    enum yk_node_kind kind;
    struct yk_position at;
    struct yk_position text_at; /* of its first character, or 0 if its lines were folded */
    char *text;                 /* without spaces around it; NULL for a list or a map */
    struct yk_node **children;  /* a map's keys, all of which are text, alternate with its values */
    size_t count;
    size_t own_count; /* the children after these came in through "<<", and may be overridden */
};

/* Where the first mistake found in a file goes. */
struct yk_complaint {
    const char *path;
    char *text;
    size_t size;
};

/* Writes "FILE:LINE:COLUMN: message". */
void yk_complain(const struct yk_complaint *complaint, struct yk_position at, const char *format,
                 ...) __attribute__((format(printf, 3, 4)));

/* The same as an expression that is false, for a reader to return. */
#define YK_REFUSE(...) (yk_complain(__VA_ARGS__), false)

struct yk_document;

/* Reads the complaint's file. Returns NULL after complaining. */
struct yk_document *yk_document_read(const struct yk_complaint *complaint);
const struct yk_node *yk_document_root(const struct yk_document *document);
void yk_document_free(struct yk_document *document);
