#include "analysis/frontend/blocks.h"

struct block *find_block(const struct shape *shape, LLVMBasicBlockRef key)
{
    struct block *block;
    HASH_FIND_PTR(shape->table, &key, block);
    return block;
}

static struct block *discover(struct shape *shape, LLVMBasicBlockRef key, struct list *finished)
{
    struct block *block = find_block(shape, key);
    if (block)
        return block;
    block = allocate(1, sizeof *block);
    block->key = key;
    HASH_ADD_PTR(shape->table, key, block);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(key);
    for (unsigned i = LLVMGetNumSuccessors(terminator); i-- > 0;)
        append(&discover(shape, LLVMGetSuccessor(terminator, i), finished)->predecessors, block);
    append(finished, block);
    return block;
}

static struct block *common_dominator(struct block *a, struct block *b)
{
    while (a != b) {
        if (a->order > b->order)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

/* Forward edges alone decide dominance if every loop has one entry, which find_loop() checks. */
static void find_dominator(struct block *block)
{
    for (size_t i = 0; i < block->predecessors.count; i++) {
        struct block *from = block->predecessors.items[i];
        if (from->order < block->order)
            block->dominator = block->dominator ? common_dominator(block->dominator, from) : from;
    }
}

/* Outer loops are found first, so a block ends up in its innermost one. */
static bool find_loop(struct block *header)
{
    struct list pending = {0};
    for (size_t i = 0; i < header->predecessors.count; i++) {
        struct block *from = header->predecessors.items[i];
        if (from->order >= header->order)
            append(&pending, from);
    }
    append(&header->loop->blocks, header);
    if (pending.count == 0)
        return true;

    struct loop *loop = allocate(1, sizeof *loop);
    *loop =
        (struct loop){.header = header, .parent = header->loop, .depth = header->loop->depth + 1};
    append(&loop->blocks, header);
    header->loop = loop;
    while (pending.count) {
        struct block *block = pending.items[--pending.count];
        if (block->loop == loop)
            continue;
        if (common_dominator(block, header) != header)
            return false;
        block->loop = loop;
        append_all(&pending, &block->predecessors);
    }
    return loop->depth <= MOST_LOOP_DEPTH;
}

struct shape find_shape(LLVMValueRef function)
{
    struct shape shape = {.body = allocate(1, sizeof *shape.body)};
    struct list finished = {0};
    shape.body->header = discover(&shape, LLVMGetEntryBasicBlock(function), &finished);
    while (finished.count) {
        struct block *block = finished.items[--finished.count];
        block->order = shape.order.count;
        block->loop = shape.body;
        append(&shape.order, block);
    }
    for (size_t i = 0; i < shape.order.count; i++)
        find_dominator(shape.order.items[i]);
    for (size_t i = 0; shape.body && i < shape.order.count; i++) {
        if (!find_loop(shape.order.items[i]))
            shape.body = NULL;
    }
    return shape;
}
