#include "analysis/frontend/rewrite.h"

#include "analysis/frontend/clang.h"
#include "analysis/frontend/guards.h"

#include <stdlib.h>
#include <string.h>

#define HIDDEN "yokecl_slice"
#define PICK(first, second, third)                                                                 \
    "(size_t)(d == 0 ? s." first " : d == 1 ? s." second " : d == 2 ? s." third " : 0u)"
#define BEFORE PICK("s0", "s1", "s2")
#define ELSEWHERE PICK("s4", "s5", "s6")
#define LINEAR_ID(d, before)                                                                       \
    "(get_global_id(" d ") - get_global_offset(" d ") + s." before " * get_local_size(" d "))"
#define LINEAR_SIZE(d, elsewhere)                                                                  \
    "(get_global_size(" d ") + s." elsewhere " * get_local_size(" d "))"

/* Clang keeps these warnings quiet inside macros, which drivers get to see expanded. */
#define MACRO_WARNINGS_OFF                                                                         \
    "#pragma clang diagnostic ignored \"-Wparentheses-equality\"\n"                                \
    "#pragma clang diagnostic ignored \"-Wtautological-compare\"\n"

/* Functions rather than macros, since a dimension may have side effects. They cannot be static in
 * OpenCL C 1.1, so each unit's get names of their own. */
static const struct replacement {
    const char *name, *parameters, *value;
} replacements[] = {
    {"get_global_id", "uint d, uint8 s", "get_global_id(d) + " BEFORE " * get_local_size(d)"},
    {"get_group_id", "uint d, uint8 s", "get_group_id(d) + " BEFORE},
    {"get_num_groups", "uint d, uint8 s", "get_num_groups(d) + " ELSEWHERE},
    {"get_global_size", "uint d, uint8 s",
     "get_global_size(d) + " ELSEWHERE " * get_local_size(d)"},
    {"get_global_linear_id", "uint8 s",
     "(" LINEAR_ID("2", "s2") " * " LINEAR_SIZE("1", "s5") " + " LINEAR_ID(
         "1", "s1") ") * " LINEAR_SIZE("0", "s4") " + " LINEAR_ID("0", "s0")},
};

enum {
    REPLACEMENTS = sizeof replacements / sizeof *replacements
};

struct rewriter {
    struct edits edits;
    const char *prefix;
    const struct list *defined;
    struct windowing windowing;
    bool *visited; /* per byte of the text: a declaration or a reference starts there */
    bool used[REPLACEMENTS];
    bool in_function, has_blocks;
};

static bool is_users(const struct rewriter *rewriter, CXCursor function)
{
    return !clang_Cursor_isNull(clang_getCursorDefinition(function)) ||
           has_string(rewriter->defined, take_string(clang_Cursor_getMangling(function)));
}

/* OpenCL C has no function pointers, so every mention of a function is a call. */
static void rewrite_call(struct rewriter *rewriter, CXCursor mention)
{
    CXCursor function = clang_getCursorReferenced(mention);
    if (clang_getCursorKind(function) != CXCursor_FunctionDecl)
        return;
    const char *name = take_string(clang_getCursorSpelling(function));
    /* Outside a function a call is not evaluated, as under sizeof. */
    const char *argument = rewriter->in_function ? HIDDEN : "(uint8)(0u)";
    if (is_users(rewriter, function)) {
        extend_list(&rewriter->edits, find_name(&rewriter->edits, mention, name), name,
                    format("%s%s", argument, window_argument(&rewriter->windowing, function)));
        return;
    }
    for (size_t i = 0; i < REPLACEMENTS; i++) {
        if (strcmp(name, replacements[i].name) == 0) {
            const char *at = find_name(&rewriter->edits, mention, name);
            add_edit(&rewriter->edits, at, 0, rewriter->prefix, PREFIX);
            extend_list(&rewriter->edits, at, name, argument);
            rewriter->used[i] = true;
        }
    }
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData context)
{
    struct rewriter *rewriter = context;
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    unsigned offset;
    if ((clang_isDeclaration(kind) || kind == CXCursor_DeclRefExpr ||
         kind == CXCursor_MemberRefExpr) &&
        find_offset(clang_getCursorLocation(cursor), &offset))
        rewriter->visited[offset] = true;
    if (kind == CXCursor_FunctionDecl && is_users(rewriter, cursor)) {
        const char *name = take_string(clang_getCursorSpelling(cursor));
        extend_list(&rewriter->edits, find_name(&rewriter->edits, cursor, name), name,
                    format("uint8 " HIDDEN "%s", window_parameters(&rewriter->windowing, cursor)));
    } else if (kind == CXCursor_DeclRefExpr) {
        rewrite_call(rewriter, cursor);
    } else if (kind == CXCursor_BlockExpr) {
        rewriter->has_blocks = true;
    } else if (kind == CXCursor_CompoundStmt &&
               clang_getCursorKind(parent) == CXCursor_FunctionDecl) {
        open_windows(&rewriter->windowing, &rewriter->edits, parent, cursor);
        rewriter->in_function = true;
        clang_visitChildren(cursor, visit, rewriter);
        rewriter->in_function = false;
        return CXChildVisit_Continue;
    }
    return CXChildVisit_Recurse;
}

static CXTranslationUnit parse(const char *text, const struct options *options)
{
    struct list arguments = {0};
    static const char *const start[] = {"-target", YK_TRIPLE, "-x", "cl", "-cl-no-stdinc", "-w"};
    for (size_t i = 0; i < sizeof start / sizeof *start; i++)
        append(&arguments, start[i]);
    struct list own = clang_arguments(options, (const char *[]){NULL});
    for (size_t i = 0; i < own.count; i++) {
        append(&arguments, "-Xclang");
        append(&arguments, own.items[i]);
    }
    struct CXUnsavedFile file = {FILE_NAME, text, strlen(text)};
    CXTranslationUnit unit = clang_parseTranslationUnit(
        clang_createIndex(0, 0), file.Filename, (const char *const *)arguments.items,
        (int)arguments.count, &file, 1, CXTranslationUnit_None);
    if (!unit)
        refuse(YK_REPLY_BROKEN, "libclang failed");
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            refuse(YK_REPLY_UNSUPPORTED, "%s",
                   take_string(clang_getDiagnosticSpelling(diagnostic)));
    }
    return unit;
}

/* A missed call of a helper would not compile, but one of these would give a slice wrong ids. */
static void require_all_visited(const struct rewriter *rewriter, CXTranslationUnit unit)
{
    CXFile file = clang_getFile(unit, FILE_NAME);
    CXToken *tokens;
    unsigned count, offset;
    clang_tokenize(
        unit,
        clang_getRange(clang_getLocationForOffset(unit, file, 0),
                       clang_getLocationForOffset(unit, file, strlen(rewriter->edits.text))),
        &tokens, &count);
    for (unsigned i = 0; i < count; i++) {
        if (clang_getTokenKind(tokens[i]) != CXToken_Identifier ||
            !find_offset(clang_getTokenLocation(unit, tokens[i]), &offset) ||
            rewriter->visited[offset] || rewriter->edits.text[offset] == ' ') /* in our pragmas */
            continue;
        const char *name = take_string(clang_getTokenSpelling(unit, tokens[i]));
        for (size_t j = 0; j < REPLACEMENTS; j++) {
            if (strcmp(name, replacements[j].name) == 0)
                refuse(YK_REPLY_UNSUPPORTED, "%s is used in an unusual place", name);
        }
    }
    clang_disposeTokens(unit, tokens, count);
}

struct rewritten rewrite(const char *text, const struct options *options, size_t unit_index,
                         const struct list *defined, struct windowing windowing, bool *has_blocks,
                         struct outline *outline)
{
    struct rewriter rewriter = {.prefix = format("yokecl_%zu_", unit_index),
                                .defined = defined,
                                .visited = allocate(strlen(text) + 1, sizeof(bool))};
    rewriter.windowing = windowing;
    rewriter.windowing.prefix = rewriter.prefix;
    CXTranslationUnit unit = parse(text, options);
    rewriter.edits.text = add_to_outline(outline, unit, FILE_NAME, text);
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, &rewriter);
    require_all_visited(&rewriter, unit);
    struct list guards = find_guards(unit, FILE_NAME, rewriter.edits.text);
    clang_disposeTranslationUnit(unit);
    *has_blocks |= rewriter.has_blocks;

    struct yk_writer result = {0};
    add_text(&result, MACRO_WARNINGS_OFF);
    for (size_t i = 0; i < REPLACEMENTS; i++) {
        if (rewriter.used[i])
            add_text(&result, format("__attribute__((always_inline)) size_t %s%s(%s)\n"
                                     "{\n    return %s;\n}\n",
                                     rewriter.prefix, replacements[i].name,
                                     replacements[i].parameters, replacements[i].value));
    }
    const char *start = text_of(&result);
    const char *built = format("%s%s", start, window_preamble(&rewriter.windowing, false));
    const char *checked = format("%s%s", start, window_preamble(&rewriter.windowing, true));
    return (struct rewritten){
        apply_edits(&rewriter.edits, built, &(struct list){0}),
        guards.count ? apply_edits(&rewriter.edits, built, &guards) : "",
        windowing.kind ? apply_edits(&rewriter.edits, checked, &(struct list){0}) : NULL};
}
