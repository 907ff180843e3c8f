#include "analysis/frontend/windows.h"

#include "analysis/frontend/clang.h"
#include "analysis/frontend/module.h"
#include "analysis/frontend/outline.h"
#include "analysis/frontend/pointers.h"

#include <stdlib.h>
#include <string.h>

#define TABLE "yokecl_windows"
#define TABLE_PARAMETER "__private const yokecl_window *" TABLE
#define TRANSLATION "translate"
#define OPENER "open"
#define SITE "YOKECL_SITE_"

/* As libclang numbers them. */
enum {
    CLANG_GLOBAL = 1,
    CLANG_CONSTANT = 3,
};

static bool is_kernel_cursor(const struct windowing *windowing, CXCursor function)
{
    return has_string(windowing->kernels, take_string(clang_getCursorSpelling(function)));
}

/* 0 if it is no pointer. */
static unsigned space_behind(CXType type)
{
    type = clang_getCanonicalType(type);
    return type.kind == CXType_Pointer ? clang_getAddressSpace(clang_getPointeeType(type)) : 0;
}

/* 0 unless that parameter is a buffer. */
static unsigned buffer_space(CXCursor function, unsigned index)
{
    unsigned space = space_behind(
        clang_getArgType(clang_getCanonicalType(clang_getCursorType(function)), index));
    return space == CLANG_GLOBAL || space == CLANG_CONSTANT ? space : 0;
}

const char *window_parameters(const struct windowing *windowing, CXCursor function)
{
    bool packs = windowing->kind == YK_PACKED_WINDOWS;
    if (!windowing->kind || !is_kernel_cursor(windowing, function))
        return packs ? ", " TABLE_PARAMETER : "";
    const char *text = "";
    for (int i = 0; i < clang_Cursor_getNumArguments(function); i++) {
        if (buffer_space(function, i))
            text = format("%s, %s yokecl_window_%d", text, packs ? "ulong4" : "ulong", i);
    }
    return text;
}

const char *window_argument(const struct windowing *windowing, CXCursor function)
{
    if (windowing->kind && is_kernel_cursor(windowing, function))
        refuse(YK_REPLY_UNSUPPORTED, "a kernel is called as a function");
    return windowing->kind == YK_PACKED_WINDOWS ? ", " TABLE : "";
}

/* The parameter itself may be const. */
static const char *prologue(const struct windowing *windowing, CXCursor function)
{
    bool packs = windowing->kind == YK_PACKED_WINDOWS;
    const char *text = "";
    unsigned count = 0;
    for (int i = 0; i < clang_Cursor_getNumArguments(function); i++) {
        unsigned space = buffer_space(function, i);
        const char *name =
            take_string(clang_getCursorSpelling(clang_Cursor_getArgument(function, i)));
        const char *pointer = format("*(%s char *__private *)&%s",
                                     space == CLANG_GLOBAL ? "__global" : "__constant", name);
        if (space == CLANG_GLOBAL && packs && *name)
            text = format("%s %s = %s" OPENER "(%s, yokecl_window_%d, " TABLE ", %u);", text,
                          pointer, windowing->prefix, pointer, i, count);
        else if (space && *name)
            text =
                format("%s %s += (long)yokecl_window_%d%s;", text, pointer, i, packs ? ".s0" : "");
        count += space != 0;
    }
    return packs ? format(" yokecl_window " TABLE "[%u];%s", count + 1, text) : text;
}

static enum CXChildVisitResult take_first(CXCursor cursor, CXCursor parent, CXClientData first)
{
    (void)parent;
    *(CXCursor *)first = cursor;
    return CXChildVisit_Break;
}

static CXCursor first_child(CXCursor cursor)
{
    CXCursor first = clang_getNullCursor();
    clang_visitChildren(cursor, take_first, &first);
    return first;
}

struct walk {
    struct windowing *windowing;
    struct edits *edits;
    CXCursor user; /* the nearest expression around, but for parentheses */
};

static bool is_operator(const struct walk *walk, CXCursor cursor, char sign)
{
    return clang_getCursorKind(cursor) == CXCursor_UnaryOperator &&
           *find_start(walk->edits, cursor) == sign;
}

/* Whether it is an object in global memory that is used as a whole, and not for its address. */
static bool is_accessed(const struct walk *walk, CXCursor cursor)
{
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    if (kind != CXCursor_ArraySubscriptExpr && kind != CXCursor_MemberRefExpr &&
        kind != CXCursor_UnaryOperator)
        return false;
    bool is_lane =
        clang_getCanonicalType(clang_getCursorType(first_child(cursor))).kind == CXType_ExtVector;
    return type.kind != CXType_Invalid && clang_getAddressSpace(type) == CLANG_GLOBAL && !is_lane &&
           clang_getArrayElementType(type).kind == CXType_Invalid &&
           (kind != CXCursor_UnaryOperator || is_operator(walk, cursor, '*')) &&
           clang_getCursorKind(walk->user) != CXCursor_MemberRefExpr &&
           !is_operator(walk, walk->user, '&');
}

static bool points_to_global(CXCursor argument)
{
    while (space_behind(clang_getCursorType(argument)) != CLANG_GLOBAL &&
           clang_getCursorKind(argument) == CXCursor_UnexposedExpr)
        argument = first_child(argument);
    return space_behind(clang_getCursorType(argument)) == CLANG_GLOBAL;
}

/* Each place that translates has a number, for which a macro later names its window. It must stay
 * the same if libclang visits the expression again. */
static const char *site_of(struct walk *walk, CXCursor expression)
{
    struct windowing *windowing = walk->windowing;
    if (!windowing->site_at)
        windowing->site_at = allocate(strlen(walk->edits->text) + 1, sizeof *windowing->site_at);
    size_t *site = &windowing->site_at[find_start(walk->edits, expression) - walk->edits->text];
    *site = *site ? *site : ++*windowing->sites;
    return format("%zu", *site - 1);
}

/* These touch one object at their pointer, or at an offset from it. Others fail the check. */
static void translate_built_in(struct walk *walk, CXCursor call)
{
    static const char *const transfers[] = {"vload", "vstore", NULL};
    static const char *const others[] = {"atom",  "sincos", "fract",    "modf",
                                         "frexp", "remquo", "lgamma_r", NULL};
    CXCursor function = clang_getCursorReferenced(call);
    const char *name = take_string(clang_getCursorSpelling(call));
    if (!clang_Cursor_isNull(clang_getCursorDefinition(function)))
        return;
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
        CXCursor argument = clang_Cursor_getArgument(call, i);
        if (!points_to_global(argument))
            continue;
        if (starts_with_any(name, others)) {
            enclose(walk->edits, argument, "YOKECL_REAL((",
                    format("), %s)", site_of(walk, argument)));
        } else if (starts_with_any(name, transfers)) {
            const char *at = find_start(walk->edits, call);
            add_edit(walk->edits, at, 0, "yokecl_", PREFIX);
            extend_list(walk->edits, at, name, site_of(walk, call));
            if (!has_string(&walk->windowing->transfers, name))
                append(&walk->windowing->transfers, name);
        }
    }
}

static enum CXChildVisitResult translate(CXCursor cursor, CXCursor parent, CXClientData context)
{
    (void)parent;
    struct walk *walk = context, inner = *walk;
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    if (is_accessed(walk, cursor))
        enclose(walk->edits, cursor, "(*YOKECL_REAL((&(",
                format(")), %s))", site_of(walk, cursor)));
    if (kind == CXCursor_CallExpr)
        translate_built_in(walk, cursor);
    inner.user = kind == CXCursor_ParenExpr ? walk->user : cursor;
    if (kind != CXCursor_UnaryExpr) /* sizeof and its like */
        clang_visitChildren(cursor, translate, &inner);
    return CXChildVisit_Continue;
}

void open_windows(struct windowing *windowing, struct edits *edits, CXCursor function,
                  CXCursor body)
{
    if (windowing->kind && is_kernel_cursor(windowing, function))
        add_edit(edits, find_start(edits, body) + 1, 0, prologue(windowing, function), PLAIN_EDIT);
    if (windowing->kind == YK_PACKED_WINDOWS)
        clang_visitChildren(body, translate, &(struct walk){windowing, edits, body});
}

static const char *transfer_macro(const char *name)
{
    const char *digits = name + strcspn(name, "0123456789");
    unsigned long lanes = *digits ? strtoul(digits, NULL, 10) : 1;
    lanes += lanes == 3 && strstr(name, "a_half");
    const char *data = starts_with(name, "vstore") ? "data, " : "";
    return format(
        "#define yokecl_%s(%sat, p, site) %s(%s0, YOKECL_REAL((p) + (size_t)(at) * %lu, site))\n",
        name, data, name, data, lanes);
}

/* A packed window's argument has a made-up address, its start, and the factor of
 * yk_window_divisor; then what each row saves, and in the low bits of that the divisor's shift. Any
 * other window's has only the distance by which to move the pointer. With a window's number for a
 * constant, a compiler keeps the table in registers. */
const char *window_preamble(const struct windowing *windowing, bool for_check)
{
    if (windowing->kind != YK_PACKED_WINDOWS)
        return "";
    const char *opening =
        format("\n{\n    " TABLE "[n].shape = shape;\n"
               "    " TABLE "[n].shape.s0 = (shape.s0 >> %1$d << %1$d) + shape.s1;\n"
               "    " TABLE "[n].first = p + shape.s1 %% %2$d;\n"
               "    return shape.s2 ? (__global char *)shape.s0 : p + (long)shape.s0;\n}\n",
               YK_WINDOW_TAG_SHIFT, YK_PACKED_ALIGNMENT);
    const char *translation =
        format("\n{\n    ulong tag = n < 0 ? ((ulong)p >> %1$d) - %2$d : (ulong)n;\n"
               "    if (n < 0 ? tag > 0xff : !" TABLE "[tag].shape.s2)\n"
               "        return (__global char *)p;\n    ulong4 shape = " TABLE "[tag].shape;\n"
               "    ulong distance = (ulong)p - shape.s0;\n"
               "    ulong row = (distance / %3$d + 1) * shape.s2 >> (shape.s3 & 63);\n"
               "    return " TABLE "[tag].first + (distance - row * (shape.s3 & ~(ulong)63));\n}\n",
               YK_WINDOW_TAG_SHIFT, YK_WINDOW_TAG, YK_PACKED_ALIGNMENT);
    const char *text =
        format("typedef struct { ulong4 shape; __global char *first; } yokecl_window;\n"
               "%1$s__global char *%2$s" OPENER "(__global char *p, ulong4 shape, "
               "__private yokecl_window *" TABLE ", int n)%3$s"
               "%1$s__global char *%2$s" TRANSLATION
               "(const volatile __global void *p, " TABLE_PARAMETER ", int n)%4$s"
               "#define YOKECL_REAL(p, site) ((__typeof__((p) + 0))%2$s" TRANSLATION "(p, " TABLE
               ", %5$s))\n",
               for_check ? "" : "__attribute__((always_inline)) ", windowing->prefix,
               for_check ? ";\n" : opening, for_check ? ";\n" : translation,
               for_check ? "site" : SITE "##site");
    for (size_t i = 0; i < windowing->transfers.count; i++)
        text = format("%s%s", text, transfer_macro(windowing->transfers.items[i]));
    return text;
}

static bool is_call_of(LLVMValueRef value, const char *helper)
{
    const char *name = LLVMIsACallInst(value) ? name_of(LLVMGetCalledValue(value)) : "";
    return starts_with(name, "yokecl_") && strstr(name, helper);
}

static bool is_translation(LLVMValueRef value)
{
    return is_call_of(value, TRANSLATION);
}

/* A buffer's parameter is never used as it came, so one that is must be an image. */
static bool is_real(LLVMValueRef pointer)
{
    if (LLVMIsAArgument(pointer) ||
        (space_of(pointer) != SPACE_GLOBAL && space_of(pointer) != SPACE_GENERIC))
        return true;
    struct origins origins = origins_of(pointer);
    bool is_elsewhere = !origins.others.count;
    for (size_t i = 0; i < origins.objects.count; i++)
        is_elsewhere &= space_of(origins.objects.items[i]) != SPACE_GLOBAL;
    while (derives_pointer(opcode_of(pointer)))
        pointer = LLVMGetOperand(pointer, 0);
    return is_elsewhere || is_translation(pointer);
}

void require_translation(LLVMModuleRef program)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(program); function;
         function = LLVMGetNextFunction(function)) {
        EACH_INSTRUCTION(access, function) {
            bool touches =
                LLVMIsALoadInst(access) || LLVMIsAStoreInst(access) ||
                LLVMIsAAtomicRMWInst(access) || LLVMIsAAtomicCmpXchgInst(access) ||
                (LLVMIsACallInst(access) && !is_translation(access) && !is_call_of(access, OPENER));
            int end = !touches ? 0 : LLVMGetNumOperands(access) - (LLVMIsACallInst(access) != NULL);
            for (int i = LLVMIsAStoreInst(access) != NULL; i < end; i++) {
                if (is_pointer(LLVMGetOperand(access, i)) && !is_real(LLVMGetOperand(access, i)))
                    refuse(YK_REPLY_UNSUPPORTED, "an access to a buffer cannot be translated");
            }
        }
    }
}

/* The last argument of an opening or a translation. */
static size_t number_in(LLVMValueRef call)
{
    return LLVMConstIntGetZExtValue(LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1));
}

/* `window` is one more than its number: 0 while none is known, and SIZE_MAX if it may be several.
 */
static void find_window(LLVMValueRef pointer, size_t *window)
{
    struct origins origins = origins_of(pointer);
    append_all(&origins.others, &origins.objects);
    for (size_t i = 0; i < origins.others.count; i++) {
        LLVMValueRef origin = origins.others.items[i];
        size_t own = is_call_of(origin, OPENER) ? number_in(origin) + 1 : SIZE_MAX;
        *window = !*window || *window == own ? own : SIZE_MAX;
    }
}

const char *name_windows(LLVMModuleRef program, size_t sites)
{
    size_t *windows = allocate(sites + 1, sizeof *windows);
    for (LLVMValueRef function = LLVMGetFirstFunction(program); function;
         function = LLVMGetNextFunction(function)) {
        EACH_INSTRUCTION(call, function) {
            if (is_translation(call))
                find_window(LLVMGetOperand(call, 0), &windows[number_in(call)]);
        }
    }
    struct yk_writer macros = {0};
    for (size_t site = 0; site < sites; site++)
        add_text(&macros, format("#define " SITE "%zu %d\n", site,
                                 windows[site] == SIZE_MAX ? -1 : (int)windows[site] - 1));
    return text_of(&macros);
}
