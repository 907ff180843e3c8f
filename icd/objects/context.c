#include "icd/objects/context.h"

static void clear_context(void *object)
{
    (void)object;
}

struct yk_context *yk_context_new(void)
{
    return yk_object_new(YK_OBJECT_CONTEXT, sizeof(struct yk_context), clear_context);
}
