/* What the translator's files share.
 *
 * Every call is inlined, and each SSA value of a kernel becomes a variable. OpenCL C 1.2 has no
 * pointer that can reach every memory, so a pointer is an offset into its **origin**: a parameter's
 * buffer, a variable or an array. One that may have several origins has a tag beside it, and one
 * that has none is an address. Every origin has a base, which turns offsets into the addresses that
 * the program sees. */
#pragma once

#include "analysis/cuda_image.h"
#include "analysis/frontend/blocks.h"
#include "analysis/frontend/module.h"

#include <inttypes.h>
#include <llvm-c/Target.h>

enum space {
    SPACE_PRIVATE,
    SPACE_LOCAL,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_UNKNOWN, /* that of a pointer that was found in device memory */
};

enum origin_kind {
    ORIGIN_UNKNOWN,
    ORIGIN_POINTER,  /* a parameter, or a field of one */
    ORIGIN_STRUCT,   /* a parameter that is passed by value */
    ORIGIN_ARRAY,    /* private or shared */
    ORIGIN_DYNAMIC,  /* all that is `extern __shared__` */
    ORIGIN_VARIABLE, /* `__device__` or `__constant__` */
    ORIGIN_TABLE,    /* a true constant */
};

struct origin {
    enum origin_kind kind;
    enum space space;
    unsigned tag;
    const char *name;
    uint64_t index, field; /* as in yk_cuda_argument */
    uint64_t size, alignment;
    const char *shift; /* from a buffer's start to a parameter that points into it, or NULL */
    struct list slots; /* the pointers that may be stored in it; see origins.c */
    bool is_accessed, is_written, needs_base;
};

struct value {
    LLVMValueRef key;
    const char *name;
    struct list origins; /* of a pointer, or of the pointers that an integer was made from */
    bool is_signed;      /* arithmetic that never overflows as signed */
    bool is_divergent;   /* threads of one block may disagree on it */
    UT_hash_handle hh;
};

struct unit {
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    enum yk_cuda_purpose purpose;
    struct yk_cuda_image image;
    struct list variables; /* LLVM's, in the image's order */
    struct list failures;
    struct list names;        /* of the kernels and tables */
    struct list declarations; /* of types, tables and helpers, as text */
};

struct kernel {
    struct unit *unit;
    LLVMValueRef function;
    struct shape shape;
    struct list instructions; /* in the order of the blocks */
    struct value *values;
    struct list origins;
    struct list names; /* of the parameters and arrays */

    struct yk_writer body;
    LLVMValueRef current; /* the instruction that is being translated */
    const char *place;    /* its #line directive */
    const char *written_place;
    struct list variables, shared; /* declarations that the body needs */
    uint64_t shared_bytes;
    bool prints, may_fail, uses_double, searches_origins;
};

/* simplify.c: leaves kernels without calls, switches, or values that are structs. */
void simplify_kernels(LLVMModuleRef module, const struct list *kernels);
struct list instructions_in(LLVMValueRef function);
void prepare_for_inlining(LLVMValueRef function, bool is_entry);

/* dispatch.c */

void make_calls_direct(LLVMBuilderRef builder, LLVMValueRef function);
/* What stands for its address, the same in every file. */
uint64_t function_number(LLVMValueRef function);

/* aggregates.c: leaves no use of a value that is a struct or an array. */
void split_aggregates(LLVMBuilderRef builder, LLVMTargetDataRef layout, LLVMValueRef function);

/* kernel.c: adds the kernel to the source, and describes its arguments. */
void translate_kernel(struct unit *unit, LLVMValueRef function, struct yk_writer *source,
                      struct yk_cuda_kernel *description);

/* writing.c */

/* Ends the request with an error at the current instruction's line. */
_Noreturn void unsupported(const struct kernel *kernel, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));
/* FILE:LINE, or the kernel's if the instruction has none. */
const char *place_of_instruction(const struct kernel *kernel, LLVMValueRef instruction);
void move_to(struct kernel *kernel, LLVMValueRef instruction);
/* Adds a line to the body. */
void emit(struct kernel *kernel, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
/* Adds a text to a list of declarations, unless it is there. */
void declare(struct list *declarations, const char *text);
struct value *value_for(struct kernel *kernel, LLVMValueRef key);
/* Of an instruction or a constant expression; otherwise 0. */
LLVMOpcode opcode_in(LLVMValueRef value);
bool has_kind(LLVMValueRef value, LLVMTypeKind kind);
/* The name of the function that an instruction calls, or "". */
const char *callee_of(LLVMValueRef instruction);

/* names.c */

/* The last part of a C++ symbol's name, as the source has it. */
const char *plain_name(const char *symbol);
/* A name like the wanted one that OpenCL C leaves free, and that is added to `taken`. */
const char *free_name(struct list *taken, const char *wanted);
/* OpenCL's name for a function of C's maths library, or NULL. */
const char *maths_name(const char *name);

/* constants.c */

/* The bytes of a constant, or NULL if it holds a variable's address. */
char *constant_bytes(LLVMTargetDataRef layout, LLVMValueRef constant);
/* The text that a pointer surely points to, or NULL. */
const char *constant_text(const struct kernel *kernel, LLVMValueRef pointer);
const char *literal(struct kernel *kernel, LLVMValueRef constant);
/* Declares the variable as a table of the source, and returns its name. */
const char *declare_table(struct kernel *kernel, size_t variable);
/* The declarator of an array that has at least the size and the alignment. */
const char *array_declarator(const char *name, uint64_t size, uint64_t alignment);

/* origins.c */

/* Names the parameters, and finds every value's origins. */
void find_origins(struct kernel *kernel);
const struct list *origins_for(struct kernel *kernel, LLVMValueRef key);
/* Adds what a `getelementptr` adds by constants to `*offset`, and gives `take`, which may be NULL,
 * each other index and its stride. Returns whether there was none. */
typedef void index_taker(LLVMValueRef index, uint64_t stride, void *context);
bool walk_indices(LLVMTargetDataRef layout, LLVMValueRef element, int64_t *offset,
                  index_taker *take, void *context);
/* The origins of all that may be stored where the pointer points. */
struct list origins_within(struct kernel *kernel, LLVMValueRef pointer);

/* expressions.c */

/* Integers are held as unsigned, and pointers as offsets. */
const char *type_text(struct kernel *kernel, LLVMTypeRef type);
const char *unsigned_type(unsigned bits);
const char *text_for(struct kernel *kernel, LLVMValueRef value);
const char *signed_text(struct kernel *kernel, LLVMValueRef value);
/* Drops what the text has beyond the type's width. */
const char *narrowed(struct kernel *kernel, LLVMTypeRef type, const char *text);
/* For an instruction without effects. */
void emit_computation(struct kernel *kernel, LLVMValueRef instruction);

/* pointers.c */

const char *base_of(struct kernel *kernel, struct origin *origin);
const char *tag_of(struct kernel *kernel, LLVMValueRef pointer);
const char *address_of(struct kernel *kernel, LLVMValueRef pointer);
/* The offset and tag that `target` must get to equal `pointer`, whose origins are among its own. */
const char *offset_within(struct kernel *kernel, LLVMValueRef pointer, LLVMValueRef target);
const char *tag_within(struct kernel *kernel, LLVMValueRef pointer, LLVMValueRef target);
bool has_tag(struct kernel *kernel, LLVMValueRef value);
/* Sets a value from the text of its bits, which for a pointer are an address. */
void emit_assignment(struct kernel *kernel, LLVMValueRef value, const char *bits);

/* One memory that a pointer may lead into. */
struct route {
    const char *condition; /* "if (...) ", or "" */
    const char *space;     /* the qualifier */
    const char *bytes;     /* a pointer to char */
    bool is_private;
};

/* The routes of an access. Exactly one applies, and there are none through a null pointer. */
struct list routes_of(struct kernel *kernel, LLVMValueRef pointer, bool writes);
bool may_lie_in(struct kernel *kernel, LLVMValueRef pointer, enum space space);

/* accesses.c */

void emit_load(struct kernel *kernel, LLVMValueRef load);
void emit_store(struct kernel *kernel, LLVMValueRef store);
void emit_atomic(struct kernel *kernel, LLVMValueRef atomic);
/* For memcpy, memmove and memset. */
void emit_block_transfer(struct kernel *kernel, LLVMValueRef call);

/* builtins.c */

void emit_call(struct kernel *kernel, LLVMValueRef call);

/* collectives.c: instructions at which a block's threads meet. */

bool is_collective(struct kernel *kernel, LLVMValueRef instruction);
/* Whether the block has one. */
bool meets_in(struct kernel *kernel, const struct block *block);
/* Every thread of the block runs the lines, and those for which `active` holds take part. */
void emit_collective(struct kernel *kernel, LLVMValueRef instruction, const char *active);
/* Likewise. Returns a text for the number of threads for which the condition holds. */
const char *emit_count(struct kernel *kernel, const char *condition);

/* divergence.c */

/* OpenCL's barriers need all threads, where CUDA's need only those that are still there, or one
 * warp. A **convoy** is the blocks between a branch on which threads disagree and the place where
 * they meet again, if a collective lies among them. All threads walk through all of it.
 *
 * Returns, by each block's order, the order of the block at which its convoy ends (the count of
 * blocks for the kernel's end), or NO_CONVOY. */
size_t *find_convoys(struct kernel *kernel);
#define NO_CONVOY SIZE_MAX

/* control.c */

void emit_body(struct kernel *kernel);
