#include "analysis/frontend/edits.h"

#include "analysis/frontend/clang.h"
#include "analysis/frontend/guards.h"

#include <stdlib.h>
#include <string.h>

struct edit {
    size_t offset, removed;
    const char *inserted;
    enum edit_rank rank;
    size_t other_end; /* of what it encloses */
};

static void add(struct edits *edits, struct edit edit)
{
    append(&edits->list, memcpy(allocate(1, sizeof edit), &edit, sizeof edit));
}

void add_edit(struct edits *edits, const char *at, size_t removed, const char *inserted,
              enum edit_rank rank)
{
    add(edits, (struct edit){(size_t)(at - edits->text), removed, inserted, rank, 0});
}

static size_t offset_of(CXSourceLocation location)
{
    unsigned offset;
    if (!find_offset(location, &offset))
        refuse(YK_REPLY_UNSUPPORTED, "an expression is hidden in a macro");
    return offset;
}

const char *find_start(const struct edits *edits, CXCursor cursor)
{
    return edits->text + offset_of(clang_getRangeStart(clang_getCursorExtent(cursor)));
}

void enclose(struct edits *edits, CXCursor expression, const char *before, const char *after)
{
    size_t begin = (size_t)(find_start(edits, expression) - edits->text);
    size_t end = offset_of(clang_getRangeEnd(clang_getCursorExtent(expression)));
    add(edits, (struct edit){begin, 0, before, OPENING, end});
    add(edits, (struct edit){end, 0, after, CLOSING, begin});
}

static const char *closing_parenthesis(const char *at)
{
    for (int depth = 0; *(at = skip_space(at)); at++) {
        if (*at == '"' || *at == '\'') {
            for (char quote = *at++; *at && *at != quote; at++)
                at += *at == '\\' && at[1];
            if (!*at)
                break;
        }
        depth += (*at == '(') - (*at == ')');
        if (depth == 0)
            return at;
    }
    refuse(YK_REPLY_UNSUPPORTED, "a parenthesis is not closed");
}

bool find_offset(CXSourceLocation location, unsigned *offset)
{
    CXFile file;
    clang_getFileLocation(location, &file, NULL, NULL, offset);
    return file && strcmp(take_string(clang_getFileName(file)), FILE_NAME) == 0;
}

const char *find_name(const struct edits *edits, CXCursor cursor, const char *name)
{
    unsigned offset;
    if (!find_offset(clang_getCursorLocation(cursor), &offset) ||
        !starts_with(edits->text + offset, name))
        refuse(YK_REPLY_UNSUPPORTED, "a use of %s is hidden in a macro", name);
    return edits->text + offset;
}

void extend_list(struct edits *edits, const char *at, const char *name, const char *addition)
{
    const char *open = skip_space(at + strlen(name));
    while (*open == ')')
        open = skip_space(open + 1);
    if (*open != '(')
        refuse(YK_REPLY_UNSUPPORTED, "%s is used without a list of arguments", name);
    const char *close = closing_parenthesis(open), *first = skip_space(open + 1);
    if (first == close)
        add_edit(edits, close, 0, addition, PLAIN_EDIT);
    else if (starts_with(first, "void") && skip_space(first + strlen("void")) == close)
        add_edit(edits, first, strlen("void"), addition, PLAIN_EDIT);
    else
        add_edit(edits, close, 0, format(", %s", addition), PLAIN_EDIT);
}

/* What encloses more opens earlier, and closes later. */
static int compare_edits(const void *a, const void *b)
{
    const struct edit *left = *(void *const *)a, *right = *(void *const *)b;
    if (left->offset != right->offset)
        return left->offset < right->offset ? -1 : 1;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    if (left->other_end != right->other_end)
        return left->other_end > right->other_end ? -1 : 1;
    return strcmp(left->inserted, right->inserted);
}

static void copy_up_to(const char *text, size_t *done, size_t end, struct yk_writer *result)
{
    yk_put_bytes(result, text + *done, end - *done);
    *done = end;
}

char *apply_edits(struct edits *edits, const char *start, const struct list *guards)
{
    void **items = edits->list.items;
    if (edits->list.count)
        qsort(items, edits->list.count, sizeof *items, compare_edits);
    struct yk_writer result = {0};
    add_text(&result, start);
    const struct edit end = {.offset = strlen(edits->text), .inserted = ""};
    size_t done = 0, g = 0;
    for (size_t i = 0; i <= edits->list.count; i++) {
        const struct edit *edit = i < edits->list.count ? items[i] : &end;
        if (i > 0 && edit != &end && compare_edits(&items[i - 1], &items[i]) == 0)
            continue;
        for (const struct guard *guard;
             g < guards->count && (guard = guards->items[g])->offset <= edit->offset; g++) {
            copy_up_to(edits->text, &done, guard->offset, &result);
            add_text(&result, guard->text);
        }
        copy_up_to(edits->text, &done, edit->offset, &result);
        add_text(&result, edit->inserted);
        done += edit->removed;
    }
    return text_of(&result);
}
