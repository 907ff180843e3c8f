#include "member/rescue.h"

#include "base/log.h"

#include <stdlib.h>
#include <utlist.h>

/* Enough for a stand-in on the CPU to work in place. */
#define SPARE_ALIGNMENT 4096

/* Waits for the part that the driver took. False if that failed, which may have changed bytes. */
static bool settle(struct yk_step *step, const struct yk_member *member)
{
    bool sound = !step->last_event || yk_step_await(step->last_event, member);
    step->last_event = NULL;
    if (!sound)
        step->status = CL_OUT_OF_RESOURCES;
    return sound;
}

static bool carry_out(struct yk_step *step, struct yk_lane *lane)
{
    step->status = CL_SUCCESS;
    yk_step_enqueue(step, lane);
    return settle(step, lane->member);
}

static bool transfer(enum yk_step_kind kind, struct yk_storage *root,
                     const struct yk_region *region, struct yk_window window, struct yk_lane *lane)
{
    struct yk_step step = {.kind = kind, .target = root, .region = *region, .window = window};
    carry_out(&step, lane);
    if (step.status != CL_SUCCESS)
        carry_out(&step, lane);
    return step.status == CL_SUCCESS;
}

static bool transfer_all(enum yk_step_kind kind, struct yk_storage *root, void *spare,
                         struct yk_lane *lane)
{
    struct yk_band storage;
    const struct yk_region all = yk_region_view(&storage, 0, root->size);
    return transfer(kind, root, &all, (struct yk_window){spare, 0}, lane);
}

static bool evacuate(struct yk_storage *root, struct yk_lane *lane)
{
    struct yk_member *member = lane->member;
    void *spare;
    if (root->spares[member->index] || yk_storage_is_shared(root, member))
        return true;
    if (posix_memalign(&spare, SPARE_ALIGNMENT, root->size) != 0)
        return false;
    if (!(root->written_on >> member->index & 1)) {
        root->refused_by |= 1U << member->index;
    } else if (!transfer_all(YK_STEP_DOWNLOAD, root, spare, lane)) {
        if (!atomic_exchange(&member->failing, true))
            yk_warn("%s does not give its bytes back, and gets no more work", member->name);
        free(spare);
        return false;
    }
    root->spares[member->index] = spare;
    return true;
}

static bool move_back(struct yk_storage *root, struct yk_lane *lane)
{
    size_t index = lane->member->index;
    if (!root->spares[index])
        return true;
    if (!transfer_all(YK_STEP_UPLOAD, root, root->spares[index], lane)) {
        root->refused_by |= 1U << index;
        return false;
    }
    root->written_on |= 1U << index;
    root->refused_by &= ~(1U << index);
    free(root->spares[index]);
    root->spares[index] = NULL;
    return true;
}

static bool for_each_root(const struct yk_step *step, struct yk_lane *lane,
                          bool (*move)(struct yk_storage *, struct yk_lane *))
{
    const struct yk_use *use;
    LL_FOREACH(step->uses, use)
        if (!move(use->root, lane))
            return false;
    return true;
}

/* The bytes that serve as the member's copy. */
static unsigned char *bytes_of(const struct yk_storage *root, const struct yk_member *member)
{
    if (!root)
        return NULL;
    return root->spares[member->index] ? root->spares[member->index] : root->host;
}

/* A stand-in has copies of its own, which hold other bytes. So it runs on twins: new objects that
 * have the refusing member's bytes as their host copy. */
struct twins {
    const struct yk_member *absent;
    const struct yk_storage **originals;
    struct yk_storage *copies;
    size_t count;
};

/* An image, on a sub-buffer, of a buffer. */
#define MOST_NESTING 3

static struct yk_storage *twin_of(struct twins *twins, const struct yk_storage *original)
{
    const struct yk_storage *chain[MOST_NESTING];
    size_t depth = 0;
    for (; original && depth < MOST_NESTING; original = original->parent)
        chain[depth++] = original;
    struct yk_storage *twin = NULL;
    while (depth > 0) {
        original = chain[--depth];
        size_t at = 0;
        while (at < twins->count && twins->originals[at] != original)
            at++;
        if (at == twins->count) {
            twins->originals[twins->count++] = original;
            twins->copies[at] = (struct yk_storage){
                .parent = twin,
                .offset = original->offset,
                .size = original->size,
                .host = twin ? NULL : bytes_of(original, twins->absent),
                .image = original->image,
            };
        }
        twin = &twins->copies[at];
    }
    return twin;
}

static bool transfer_uses(const struct yk_step *step, enum yk_step_kind kind, struct twins *twins,
                          struct yk_lane *lane)
{
    const struct yk_use *use;
    LL_FOREACH(step->uses, use) {
        struct yk_storage *twin = twin_of(twins, use->root);
        if ((kind == YK_STEP_UPLOAD || use->writes) && !yk_storage_is_shared(twin, lane->member) &&
            !transfer(kind, twin, &use->region, (struct yk_window){twin->host, 0}, lane))
            return false;
    }
    return true;
}

/* Returns false if bytes may have changed in part, so that nobody else can try. */
static bool run_on_twins(struct yk_step *step, struct twins *twins, struct yk_binding *bindings,
                         struct yk_member *other)
{
    for (size_t i = 0; i < step->run.binding_count; i++) {
        bindings[i] = step->run.bindings[i];
        bindings[i].storage = twin_of(twins, bindings[i].storage);
    }
    struct yk_step again = {.kind = YK_STEP_RUN, .run = step->run};
    again.run.bindings = bindings;
    if (!transfer_uses(step, YK_STEP_UPLOAD, twins, &other->lane))
        return true;
    if (!carry_out(&again, &other->lane) || (again.status && !carry_out(&again, &other->lane)))
        return false;
    if (again.run.boxes_taken == step->run.boxes_taken)
        return true;
    if (!transfer_uses(step, YK_STEP_DOWNLOAD, twins, &other->lane))
        return false;
    step->run.boxes_taken = again.run.boxes_taken;
    step->cold |= again.cold;
    step->status = again.status;
    step->stand_in = other;
    return true;
}

static bool stand_in(struct yk_step *step, const struct yk_member *absent, struct yk_member *other)
{
    size_t room = MOST_NESTING * step->run.binding_count + 1;
    struct twins twins = {
        .absent = absent,
        .originals = (const struct yk_storage **)calloc(room, sizeof(struct yk_storage *)),
        .copies = calloc(room, sizeof *twins.copies),
    };
    struct yk_binding *bindings = calloc(room, sizeof *bindings);
    bool sound =
        twins.originals && twins.copies && bindings && run_on_twins(step, &twins, bindings, other);
    while (twins.count > 0)
        yk_storage_release(&twins.copies[--twins.count], other);
    free(bindings);
    free(twins.copies);
    free((void *)twins.originals);
    return sound;
}

static void rescue_run(struct yk_step *step, struct yk_lane *lane)
{
    if (for_each_root(step, lane, move_back)) {
        if (!carry_out(step, lane) || step->status == CL_SUCCESS)
            return;
        step->refused = step->status != CL_MEM_OBJECT_ALLOCATION_FAILURE;
    } else {
        step->status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    if (!step->run.stand_ins || !for_each_root(step, lane, evacuate))
        return;
    yk_info("%s refuses a launch (error %d)", lane->member->name, step->status);
    for (size_t m = 0; step->status != CL_SUCCESS && step->run.stand_ins >> m; m++) {
        struct yk_member *other = (struct yk_member *)step->run.kernels[m].member;
        if (step->run.stand_ins >> m & 1 && !other->failing && !stand_in(step, lane->member, other))
            return;
    }
}

bool yk_step_needs_rescue(const struct yk_step *step, const struct yk_member *member)
{
    const struct yk_use *use;
    LL_FOREACH(step->uses, use)
        if (use->root->spares[member->index])
            return true;
    return false;
}

void yk_step_rescue(struct yk_step *step, struct yk_lane *lane)
{
    const struct yk_member *member = lane->member;
    step->untimed = true;
    /* Anything but a run can simply be done over. */
    bool sound = settle(step, member);
    if (step->kind == YK_STEP_RUN) {
        if (sound)
            rescue_run(step, lane);
        return;
    }
    if (!yk_step_needs_rescue(step, member) && carry_out(step, lane) && step->status == CL_SUCCESS)
        return;
    step->status = for_each_root(step, lane, evacuate) ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
    yk_step_run_in(step, bytes_of(step->source, member), bytes_of(step->target, member));
}
