/* Finds the branches on which a block's threads may disagree, and the convoys that follow. */
#include "analysis/frontend/cuda/translator.h"

/* Blocks go by their order, and `end`, which is their count, stands for the kernel's end. */
struct flow {
    struct kernel *kernel;
    size_t end;
    size_t *meeting; /* the first block that every way on from each one passes */
    bool *is_spread; /* a branch that is known to be divergent */
    bool *in_convoy;
};

static struct block *block_at(const struct flow *flow, size_t order)
{
    return flow->kernel->shape.order.items[order];
}

static unsigned successor_count(const struct flow *flow, size_t order)
{
    unsigned count = LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block_at(flow, order)->key));
    return count ? count : 1;
}

static size_t successor(const struct flow *flow, size_t order, unsigned index)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block_at(flow, order)->key);
    return LLVMGetNumSuccessors(terminator)
               ? find_block(&flow->kernel->shape, LLVMGetSuccessor(terminator, index))->order
               : flow->end;
}

static void rank_backwards(const struct flow *flow, size_t order, size_t *ranks, size_t *count)
{
    if (ranks[order])
        return;
    ranks[order] = SIZE_MAX;
    const struct list *earlier = &block_at(flow, order)->predecessors;
    for (size_t i = 0; i < earlier->count; i++)
        rank_backwards(flow, ((struct block *)earlier->items[i])->order, ranks, count);
    ranks[order] = ++*count;
}

/* Post-dominators, by Cooper, Harvey and Kennedy's iteration. */
static void find_meetings(struct flow *flow)
{
    size_t *ranks = allocate(flow->end + 1, sizeof *ranks), count = 0;
    bool *is_last = allocate(flow->end, sizeof *is_last);
    /* A loop that nothing leaves counts as a way to the end, once the true ways are ranked. */
    for (int endless = 0; endless < 2; endless++) {
        for (size_t i = flow->end; i-- > 0;) {
            is_last[i] |= endless ? !ranks[i] : successor(flow, i, 0) == flow->end;
            if (is_last[i])
                rank_backwards(flow, i, ranks, &count);
            flow->meeting[i] = is_last[i] ? flow->end : SIZE_MAX;
        }
    }
    ranks[flow->end] = ++count;
    flow->meeting[flow->end] = flow->end;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = flow->end; i-- > 0;) {
            size_t common = is_last[i] ? flow->end : SIZE_MAX;
            for (unsigned j = 0; j < successor_count(flow, i); j++) {
                size_t other = successor(flow, i, j);
                if (flow->meeting[other] == SIZE_MAX)
                    continue;
                for (common = common == SIZE_MAX ? other : common; common != other;) {
                    if (ranks[common] < ranks[other])
                        common = flow->meeting[common];
                    else
                        other = flow->meeting[other];
                }
            }
            changed |= common != flow->meeting[i];
            flow->meeting[i] = common;
        }
    }
}

static void mark_until(const struct flow *flow, size_t order, size_t stop, bool *marks)
{
    for (unsigned i = 0; i < successor_count(flow, order); i++) {
        size_t next = successor(flow, order, i);
        if (next != stop && next != flow->end && !marks[next]) {
            marks[next] = true;
            mark_until(flow, next, stop, marks);
        }
    }
}

static bool is_divergent(struct kernel *kernel, LLVMValueRef instruction)
{
    const char *callee = callee_of(instruction);
    if (starts_with(callee, "collective."))
        return strcmp(callee, "collective.count") != 0;
    if (strstr(callee, "sreg.tid") || LLVMIsAAtomicRMWInst(instruction) ||
        LLVMIsAAtomicCmpXchgInst(instruction))
        return true;
    if (LLVMIsALoadInst(instruction)) {
        const struct list *origins = origins_for(kernel, LLVMGetOperand(instruction, 0));
        for (size_t i = 0; i < origins->count; i++) {
            const struct origin *origin = origins->items[i];
            if (origin->kind == ORIGIN_ARRAY && origin->space == SPACE_PRIVATE)
                return true;
        }
        if (LLVMGetVolatile(instruction) ||
            LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic)
            return true;
    }
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        if (value_for(kernel, LLVMGetOperand(instruction, i))->is_divergent)
            return true;
    }
    return false;
}

/* Threads part at this branch: what lies before their meeting is computed apart. */
static void spread(struct flow *flow, size_t branch)
{
    bool *apart = allocate(flow->end, sizeof *apart), has_collective = false;
    flow->is_spread[branch] = true;
    mark_until(flow, branch, flow->meeting[branch], apart);
    for (size_t i = 0; i < flow->end; i++) {
        if (!apart[i] && i != flow->meeting[branch])
            continue;
        for (LLVMValueRef each = LLVMGetFirstInstruction(block_at(flow, i)->key);
             each && (apart[i] || LLVMIsAPHINode(each)); each = LLVMGetNextInstruction(each)) {
            value_for(flow->kernel, each)->is_divergent = true;
            has_collective |= is_collective(flow->kernel, each);
        }
    }
    flow->in_convoy[branch] |= has_collective;
}

static void find_divergence(struct flow *flow)
{
    struct kernel *kernel = flow->kernel;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < kernel->instructions.count; i++) {
            LLVMValueRef instruction = kernel->instructions.items[i];
            struct value *value = value_for(kernel, instruction);
            if (!value->is_divergent && is_divergent(kernel, instruction))
                changed = value->is_divergent = true;
            size_t order = find_block(&kernel->shape, LLVMGetInstructionParent(instruction))->order;
            if (LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction) &&
                value->is_divergent && !flow->is_spread[order]) {
                spread(flow, order);
                changed = true;
            }
        }
    }
}

/* Whether a way leads from the block's end to `stop` without a collective. */
static bool leads_quietly(const struct flow *flow, size_t order, size_t stop, bool *seen)
{
    for (unsigned i = 0; i < successor_count(flow, order); i++) {
        size_t next = successor(flow, order, i);
        if (next == stop)
            return true;
        if (next == flow->end || seen[next] || meets_in(flow->kernel, block_at(flow, next)))
            continue;
        seen[next] = true;
        if (leads_quietly(flow, next, stop, seen))
            return true;
    }
    return false;
}

static bool only_returns(const struct flow *flow, size_t order)
{
    return order == flow->end ||
           LLVMIsAReturnInst(LLVMGetFirstInstruction(block_at(flow, order)->key));
}

/* If threads part after a barrier in one arm of a branch, and meet only in code that the arms
 * share, PoCL 3.1 sends all of them the first one's way. An optimiser makes arms share their like
 * ends, too. So such arms become a convoy, even though all threads take the same one. A loop's own
 * test and an early return are safe. */
static bool has_fragile_arms(const struct flow *flow, size_t branch)
{
    if (successor_count(flow, branch) < 2)
        return false;
    size_t meeting = flow->meeting[branch];
    bool *within = allocate(flow->end, sizeof *within), *seen = allocate(flow->end, sizeof *seen);
    bool meets = false, parts = false;
    mark_until(flow, branch, meeting, within);
    bool has_one_arm =
        successor(flow, branch, 0) == meeting || successor(flow, branch, 1) == meeting;
    if (has_one_arm && (within[branch] || only_returns(flow, meeting)))
        return false;
    for (size_t i = 0; i < flow->end; i++) {
        meets |= within[i] && meets_in(flow->kernel, block_at(flow, i));
        parts = parts || (within[i] && flow->is_spread[i] && leads_quietly(flow, i, meeting, seen));
    }
    return meets && parts;
}

/* A convoy takes in all up to the meeting of each of its blocks, and a loop with its header. */
static void close_convoys(struct flow *flow)
{
    bool *is_closed = allocate(flow->end, sizeof *is_closed);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < flow->end; i++) {
            for (struct loop *loop = block_at(flow, i)->loop; loop->parent; loop = loop->parent)
                flow->in_convoy[i] |= flow->in_convoy[loop->header->order];
            if (!flow->in_convoy[i] || is_closed[i])
                continue;
            changed = is_closed[i] = true;
            bool *apart = allocate(flow->end, sizeof *apart);
            mark_until(flow, i, flow->meeting[i], apart);
            for (size_t j = 0; j < flow->end; j++)
                flow->in_convoy[j] |= apart[j];
        }
    }
}

size_t *find_convoys(struct kernel *kernel)
{
    size_t count = kernel->shape.order.count, *ends = allocate(count, sizeof *ends);
    struct flow flow = {kernel, count, allocate(count + 1, sizeof(size_t)),
                        allocate(count, sizeof(bool)), allocate(count + 1, sizeof(bool))};
    bool has_collective = false;
    for (size_t i = 0; i < kernel->instructions.count; i++)
        has_collective |= is_collective(kernel, kernel->instructions.items[i]);
    if (has_collective) {
        find_meetings(&flow);
        find_divergence(&flow);
        for (size_t i = 0; i < count; i++)
            flow.in_convoy[i] |= has_fragile_arms(&flow, i);
        close_convoys(&flow);
    }
    for (size_t i = 0; i < count; i++) {
        for (ends[i] = i; flow.in_convoy[ends[i]];)
            ends[i] = flow.meeting[ends[i]];
        ends[i] = flow.in_convoy[i] ? ends[i] : NO_CONVOY;
    }
    return ends;
}
