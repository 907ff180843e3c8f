/* A call of a built-in function, as calls.c and images.c see it. */
#pragma once

#include "analysis/frontend/translation.h"

struct call {
    struct translation *translation;
    LLVMValueRef instruction;
    unsigned argument_count;
    const char *name;
    const char *signature; /* the mangled parameter types */
    struct value *result;
};

/* The first parameter's type, or what it points to. */
struct element {
    uint64_t size, lanes; /* the size of a lane; 0 if it is no number */
    bool is_signed, is_integer;
};

struct call read_call(struct translation *translation, LLVMValueRef instruction,
                      struct value *result);
struct element first_element(const char *signature);

/* Returns false if the call has nothing to do with images or samplers. */
bool translate_image_call(const struct call *call);

static inline bool is_named(const struct call *call, const char *name)
{
    return strcmp(call->name, name) == 0;
}

static inline LLVMValueRef argument(const struct call *call, unsigned index)
{
    return LLVMGetOperand(call->instruction, index);
}

static inline bool is_pointer_argument(const struct call *call, unsigned index)
{
    return index < call->argument_count && is_pointer(argument(call, index));
}

static inline uint64_t lanes_of(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

static inline uint64_t lane_size(const struct translation *translation, LLVMTypeRef type)
{
    return LLVMStoreSizeOfType(translation->layout, type) / lanes_of(type);
}
