#include "analysis/frontend/outline.h"

#include <string.h>

struct function {
    const char *name;
    size_t parameter_count;
    struct yk_parameter *parameters;
};

struct pragma {
    size_t offset;
    const char *function; /* that it stands in or before; NULL if none */
    const char *text, *file;
    unsigned line;
};

struct tour {
    struct outline *outline;
    size_t next_pragma; /* the first that has no declaration yet */
};

char *take_string(CXString string)
{
    const char *text = clang_getCString(string);
    char *copy = format("%s", text ? text : "");
    clang_disposeString(string);
    return copy;
}

static struct yk_parameter element_of(CXType type)
{
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Pointer)
        type = clang_getPointeeType(type);
    else if (type.kind == CXType_IncompleteArray || type.kind == CXType_ConstantArray)
        type = clang_getArrayElementType(type);
    long long size = clang_Type_getSizeOf(type);
    if (type.kind == CXType_Enum)
        type = clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    return (struct yk_parameter){
        .element_size = size > 0 ? (size_t)size : 1,
        .is_integer = type.kind >= CXType_Bool && type.kind <= CXType_LongLong && size <= 8,
        .is_signed = type.kind >= CXType_Char_S && type.kind <= CXType_LongLong};
}

static void add_function(struct outline *outline, CXCursor cursor)
{
    struct function *function = allocate(1, sizeof *function);
    int count = clang_Cursor_getNumArguments(cursor);
    function->name = take_string(clang_getCursorSpelling(cursor));
    function->parameter_count = count > 0 ? count : 0;
    function->parameters = allocate(function->parameter_count, sizeof *function->parameters);
    for (int i = 0; i < count; i++)
        function->parameters[i] =
            element_of(clang_getCursorType(clang_Cursor_getArgument(cursor, i)));
    append(&outline->functions, function);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData context)
{
    (void)parent;
    struct tour *tour = context;
    const struct list *pragmas = &tour->outline->pragmas;
    if (clang_getCursorKind(cursor) != CXCursor_FunctionDecl ||
        !clang_Location_isFromMainFile(clang_getCursorLocation(cursor)))
        return CXChildVisit_Continue;
    if (clang_isCursorDefinition(cursor))
        add_function(tour->outline, cursor);
    unsigned end;
    clang_getFileLocation(clang_getRangeEnd(clang_getCursorExtent(cursor)), NULL, NULL, NULL, &end);
    for (; tour->next_pragma < pragmas->count; tour->next_pragma++) {
        struct pragma *pragma = pragmas->items[tour->next_pragma];
        if (pragma->offset > end)
            break;
        pragma->function = take_string(clang_getCursorSpelling(cursor));
    }
    return CXChildVisit_Continue;
}

/* What follows `#pragma yokecl` in a line of the preprocessor's output, or NULL. */
static const char *pragma_in(const char *line)
{
    static const char *const words[] = {"#pragma", "yokecl"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        line += strspn(line, " \t");
        if (strncasecmp(line, words[i], strlen(words[i])) != 0)
            return NULL;
        line += strlen(words[i]);
    }
    return strchr(" \t\n", *line) ? line : NULL;
}

char *add_to_outline(struct outline *outline, CXTranslationUnit unit, const char *file_name,
                     const char *text)
{
    struct tour tour = {outline, outline->pragmas.count};
    char *blanked = format("%s", text);
    for (size_t at = 0, length; text[at]; at += length + (text[at + length] != '\0')) {
        length = strcspn(text + at, "\n");
        const char *rest = pragma_in(text + at);
        if (!rest)
            continue;
        struct pragma *pragma = allocate(1, sizeof *pragma);
        CXString file;
        clang_getPresumedLocation(
            clang_getLocationForOffset(unit, clang_getFile(unit, file_name), at), &file,
            &pragma->line, NULL);
        pragma->offset = at;
        pragma->file = take_string(file);
        pragma->text = copy_text(rest, strcspn(rest, "\n"));
        append(&outline->pragmas, pragma);
        memset(blanked + at, ' ', length);
    }
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, &tour);
    return blanked;
}

void add_element_types(const struct outline *outline, struct yk_kernel_facts *kernel)
{
    for (size_t i = 0; i < outline->functions.count; i++) {
        const struct function *function = outline->functions.items[i];
        if (strcmp(function->name, kernel->name) != 0 ||
            function->parameter_count != kernel->parameter_count)
            continue;
        for (size_t j = 0; j < kernel->parameter_count; j++) {
            kernel->parameters[j].element_size = function->parameters[j].element_size;
            kernel->parameters[j].is_integer = function->parameters[j].is_integer;
            kernel->parameters[j].is_signed = function->parameters[j].is_signed;
        }
    }
}

void write_pragmas(const struct outline *outline, struct yk_writer *result)
{
    yk_put_number(result, outline->pragmas.count);
    for (size_t i = 0; i < outline->pragmas.count; i++) {
        const struct pragma *pragma = outline->pragmas.items[i];
        yk_put_string(result, pragma->function ? pragma->function : "");
        yk_put_string(result, pragma->text);
        yk_put_string(result, pragma->file);
        yk_put_number(result, pragma->line);
    }
}
