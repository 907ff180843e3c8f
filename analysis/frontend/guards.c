/* A mistake here costs a member only kernels: the lead compiles all of the text. */
#include "analysis/frontend/guards.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <uthash.h>

enum need {
    DOUBLE,
    HALF,
    ARCHITECTURE,
    NEEDS
};

/* A declaration at file scope, or several that end with one semicolon. */
struct part {
    size_t begin, end;
    struct list declared, used; /* of struct name */
    unsigned needs;
};

struct name {
    const char *text;
    unsigned needs;
    bool is_declared;
    UT_hash_handle hh;
};

struct survey {
    const char *text;
    struct list parts;
    struct name *names;
};

static struct name *name_for(struct survey *survey, const char *text, size_t length)
{
    struct name *name;
    HASH_FIND(hh, survey->names, text, length, name);
    if (!name) {
        name = allocate(1, sizeof *name);
        name->text = copy_text(text, length);
        HASH_ADD_KEYPTR(hh, survey->names, name->text, length, name);
    }
    return name;
}

static const char *skip_literal(const char *at)
{
    for (char quote = *at++; *at && *at != quote; at++)
        at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

/* Reads up to a semicolon outside all brackets, or with `end` up to there. */
static size_t read_part(struct survey *survey, struct part *part, size_t end)
{
    const char *at = survey->text + part->begin;
    for (int depth = 0; *at && (size_t)(at - survey->text) < end;) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]) || at[length] == '_')
            length++;
        if (length) {
            append(&part->used, name_for(survey, at, length));
            at += length;
            continue;
        }
        if (*at == ';' && depth == 0)
            return (size_t)(at + 1 - survey->text);
        depth += (*at == '{') - (*at == '}');
        at = *at == '"' || *at == '\'' ? skip_literal(at)
             : *at == '#'              ? at + strcspn(at, "\n")
                                       : at + 1;
    }
    return (size_t)(at - survey->text);
}

static size_t offset_of(CXSourceLocation location)
{
    unsigned offset;
    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData context)
{
    (void)parent;
    struct survey *survey = context;
    if (!clang_Location_isFromMainFile(clang_getCursorLocation(cursor)) ||
        !clang_isDeclaration(clang_getCursorKind(cursor)))
        return CXChildVisit_Continue;
    bool has_body =
        clang_getCursorKind(cursor) == CXCursor_FunctionDecl && clang_isCursorDefinition(cursor);
    size_t end = offset_of(clang_getRangeEnd(clang_getCursorExtent(cursor)));
    struct list *parts = &survey->parts;
    struct part *part = parts->count ? parts->items[parts->count - 1] : NULL;
    while (!part || (part->end < end && survey->text[part->end])) {
        size_t begin = (size_t)(skip_space(survey->text + (part ? part->end : 0)) - survey->text);
        append(parts, part = allocate(1, sizeof *part));
        part->begin = begin;
        part->end = read_part(survey, part, has_body ? end : SIZE_MAX);
    }
    const char *spelling = take_string(clang_getCursorSpelling(cursor));
    struct name *name = name_for(survey, spelling, strlen(spelling));
    name->is_declared = true;
    append(&part->declared, name);
    return CXChildVisit_Continue;
}

static void mark_built_ins(const struct survey *survey)
{
    static const char *const patterns[NEEDS] = {
        [DOUBLE] = "?(as_|convert_|atomic_)double?(2|3|4|8|16)?(_*)",
        [HALF] = "?(as_|convert_)half?(2|3|4|8|16)?(_rt?)",
        [ARCHITECTURE] = "@(?(__)asm?(__)|sub_group_*|get_*sub_group*|intel_*|amd_*)",
    };
    /* Without its extension, `half` is only a format in memory, which every device has. */
    bool computes_in_half = strstr(survey->text, "cl_khr_fp16");
    for (struct name *name = survey->names; name; name = name->hh.next)
        for (enum need need = 0; need < NEEDS && !name->is_declared; need++)
            if ((need != HALF || computes_in_half) &&
                fnmatch(patterns[need], name->text, FNM_EXTMATCH) == 0)
                name->needs |= 1U << need;
}

static bool spread_needs(const struct survey *survey)
{
    bool changed = false;
    for (size_t p = 0; p < survey->parts.count; p++) {
        struct part *part = survey->parts.items[p];
        unsigned before = part->needs;
        for (size_t i = 0; i < part->used.count; i++)
            part->needs |= ((struct name *)part->used.items[i])->needs;
        for (size_t i = 0; i < part->declared.count; i++)
            ((struct name *)part->declared.items[i])->needs |= part->needs;
        changed |= part->needs != before;
    }
    return changed;
}

static void add_guard(struct list *guards, CXTranslationUnit unit, const char *file_name,
                      size_t offset, const char *directive)
{
    unsigned line;
    clang_getPresumedLocation(
        clang_getLocationForOffset(unit, clang_getFile(unit, file_name), offset), NULL, &line,
        NULL);
    struct guard *guard = allocate(1, sizeof *guard);
    *guard = (struct guard){offset, format("\n%s\n#line %u\n", directive, line)};
    append(guards, guard);
}

struct list find_guards(CXTranslationUnit unit, const char *file_name, const char *text)
{
    static const char *const lacks[NEEDS] = {"YOKECL_NO_DOUBLE", "YOKECL_NO_HALF",
                                             "YOKECL_UNLIKE_LEAD"};
    struct survey survey = {.text = text};
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, &survey);
    mark_built_ins(&survey);
    while (spread_needs(&survey))
        continue;
    struct list guards = {0};
    for (size_t p = 0; p < survey.parts.count; p++) {
        const struct part *part = survey.parts.items[p];
        const char *condition = "#if 1";
        for (enum need need = 0; need < NEEDS; need++)
            if (part->needs >> need & 1)
                condition = format("%s && !defined %s", condition, lacks[need]);
        if (part->needs) {
            add_guard(&guards, unit, file_name, part->begin, condition);
            add_guard(&guards, unit, file_name, part->end, "#endif");
        }
    }
    return guards;
}
