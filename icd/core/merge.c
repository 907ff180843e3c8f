#include "icd/core/merge.h"

#include "icd/core/moves.h"

/* A snapshot and a comparison, on one core. */
#define SECONDS_PER_MERGED_BYTE 0.3e-9

/* Untouched pages cost nothing, so this is as large as the root. It stays for the next launch. */
static unsigned char *scratch_for(struct yk_memory *root, size_t place)
{
    unsigned char **scratch = &root->contents->scratch[place];
    if (!*scratch)
        *scratch = malloc(root->storage.size);
    return *scratch;
}

static bool download_to_scratch(struct yk_event *event, struct yk_memory *root, size_t place,
                                const struct yk_region *region)
{
    unsigned char *scratch = scratch_for(root, place);
    return scratch &&
           yk_transfer(event, root, region,
                       (struct yk_transfer){
                           YK_STEP_DOWNLOAD, place, {scratch, 0}, yk_scratch_place(place)});
}

/* Bytes without a holder would differ between members, and look like writes. */
bool yk_merge_prepare(struct yk_launch *launch, const struct yk_layout *layout)
{
    struct yk_event *event = launch->command.event;
    bool good = true;
    for (size_t r = 0; r < layout->root_count; r++) {
        struct yk_memory *root = launch->roots[r];
        for (size_t i = 0; good && i < layout->verdicts[r].overlap_count; i++) {
            const struct yk_region *contested = &layout->verdicts[r].overlaps[i].region;
            good = yk_define(event, root, contested) && yk_fetch(event, root, YK_HOST, contested) &&
                   download_to_scratch(event, root, YK_HOST, contested);
        }
    }
    return good;
}

static bool combine(struct yk_event *event, struct yk_memory *root, size_t place,
                    const struct yk_combined *how, const struct yk_region *part)
{
    if (!download_to_scratch(event, root, place, part))
        return false;
    struct yk_task *task = yk_task_new(event, YK_NO_MEMBER, YK_STEP_COMBINE);
    if (!task)
        return false;
    task->step.target = &root->storage;
    task->step.changes = (struct yk_changes){how->combination, how->width,
                                             scratch_for(root, YK_HOST), scratch_for(root, place)};
    return yk_task_submit(task, yk_task_writes(task, root, YK_HOST, part) &&
                                    yk_task_reads(task, root, YK_HOST, part) &&
                                    yk_task_reads(task, root, yk_scratch_place(YK_HOST), part) &&
                                    yk_task_reads(task, root, yk_scratch_place(place), part) &&
                                    yk_region_copy(&task->step.region, part));
}

static bool merge(struct yk_launch *launch, const struct yk_layout *layout, size_t r,
                  const struct yk_combined *overlap)
{
    struct yk_event *event = launch->command.event;
    struct yk_memory *root = launch->roots[r];
    const struct yk_cut *cut = &layout->cut;
    bool host_changed = false, good = true;
    for (size_t s = 0; s < cut->count; s++)
        host_changed |= yk_memory_place(root, cut->slices[s].member) == YK_HOST;

    struct yk_region part = {0};
    for (size_t s = 0; good && s < cut->count; s++) {
        size_t place = yk_memory_place(root, cut->slices[s].member);
        good = yk_region_copy(&part, &overlap->region) &&
               yk_region_keep(&part, &yk_layout_touch(layout, s, r)->changed);
        if (!good || place == YK_HOST || yk_region_is_empty(&part))
            continue;
        /* The first has nothing to be compared with. */
        good = host_changed
                   ? combine(event, root, place, overlap, &part)
                   : yk_transfer(event, root, &part,
                                 (struct yk_transfer){
                                     YK_STEP_DOWNLOAD, place, {root->storage.host, 0}, YK_HOST});
        host_changed = true;
    }
    yk_region_clear(&part);
    return good && yk_holders_write(&root->contents->holders, YK_HOST, &overlap->region);
}

bool yk_merge_finish(struct yk_launch *launch, const struct yk_layout *layout)
{
    bool good = true;
    for (size_t r = 0; r < layout->root_count; r++)
        for (size_t i = 0; good && i < layout->verdicts[r].overlap_count; i++)
            good = merge(launch, layout, r, &layout->verdicts[r].overlaps[i]);
    return good;
}

/* The bytes go back to the members as well, if they are used again. */
double yk_merge_seconds(const struct yk_launch *launch, const struct yk_layout *layout,
                        const struct yk_link *links)
{
    struct yk_traffic traffic = {0};
    double bytes = 0;
    for (size_t r = 0; r < layout->root_count; r++) {
        for (size_t i = 0; i < layout->verdicts[r].overlap_count; i++) {
            const struct yk_region *contested = &layout->verdicts[r].overlaps[i].region;
            bytes += (double)(yk_region_bytes(contested) * (layout->cut.count - 1));
            for (size_t s = 0; s < layout->cut.count; s++) {
                size_t m = layout->cut.slices[s].member;
                if (yk_memory_place(launch->roots[r], m) == YK_HOST)
                    continue;
                yk_load_add(&traffic.out[m], contested);
                yk_load_add(&traffic.in[m], contested);
            }
        }
    }
    return yk_traffic_seconds(links, &traffic) + bytes * SECONDS_PER_MERGED_BYTE;
}
