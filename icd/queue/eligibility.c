#include "icd/queue/eligibility.h"

#include "base/array.h"

static bool reads_format(const struct yk_member *member, const cl_image_format *format)
{
    for (cl_uint i = 0; i < member->format_count; i++)
        if (member->formats[i].image_channel_order == format->image_channel_order &&
            member->formats[i].image_channel_data_type == format->image_channel_data_type)
            return true;
    return false;
}

static struct yk_absence because(enum yk_absence_kind kind)
{
    return (struct yk_absence){.kind = kind};
}

static struct yk_absence beyond(enum yk_absence_kind kind, uint64_t limit, uint64_t wanted)
{
    return (struct yk_absence){wanted > limit ? kind : YK_PRESENT, limit, wanted};
}

static struct yk_absence weigh_storage(const struct yk_storage *storage, bool constant,
                                       const struct yk_member *member)
{
    bool fits = yk_storage_fits(storage, member);
    if (storage->image.type)
        return because(fits && reads_format(member, &storage->image.format) ? YK_PRESENT
                                                                            : YK_ABSENT_IMAGE);
    return fits ? beyond(YK_ABSENT_CONSTANT_BYTES, member->limits.constant_bytes,
                         constant ? storage->size : 0)
                : because(YK_ABSENT_ALIGNMENT);
}

bool yk_member_takes(const struct yk_member *member, const struct yk_storage *storage)
{
    return member == yk_device()->lead || !weigh_storage(storage, false, member).kind;
}

static bool reads_layers_unlike_lead(const struct yk_image_layout *image,
                                     const struct yk_member *member)
{
    return (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ||
            image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY) &&
           member->facts.quirks.misses_layers && !yk_device()->lead->facts.quirks.misses_layers;
}

/* For a member other than the lead, whose limits the application has been held to. */
static struct yk_absence weigh_data(const struct yk_launch *launch, const struct yk_member *member)
{
    for (size_t i = 0; i < launch->entry->formal_count; i++) {
        const struct yk_binding *binding = &launch->bindings[i];
        struct yk_absence absence =
            binding->storage
                ? weigh_storage(binding->storage, launch->entry->formals[i].constant, member)
                : because(binding->sampling && !member->limits.images ? YK_ABSENT_IMAGE
                                                                      : YK_PRESENT);
        if (absence.kind)
            return absence;
        if (binding->storage && !launch->entry->formals[i].written &&
            reads_layers_unlike_lead(&binding->storage->image, member))
            return because(YK_ABSENT_LAYERS);
    }
    return because(YK_PRESENT);
}

/* A program that takes the device for its lead may count on work-items running in lock step, which
 * it needs local memory for. */
static enum yk_absence_kind weigh_computing(const struct yk_kernel *kernel,
                                            const struct yk_member *member)
{
    const struct yk_device *device = yk_device();
    const struct yk_kernel_facts *facts = kernel->entry->facts;
    if (!facts || facts->lead_only)
        return YK_ABSENT_LEAD_ONLY;
    if (facts->uses_double && !member->limits.doubles)
        return YK_ABSENT_DOUBLE;
    if (member->limits.address_bits != device->lead->limits.address_bits)
        return YK_ABSENT_ADDRESS_BITS;
    if (member->unlike_lead && facts->needs_architecture)
        return YK_ABSENT_ARCHITECTURE;
    return member->unlike_lead && device->shows_leads_vendor && yk_kernel_local_bytes(kernel)
               ? YK_ABSENT_VENDOR
               : YK_PRESENT;
}

static struct yk_absence weigh_kernel(const struct yk_launch *launch,
                                      const struct yk_kernel *kernel,
                                      const struct yk_member *member)
{
    bool is_lead = member == yk_device()->lead;
    struct yk_absence absence = because(is_lead ? YK_PRESENT : weigh_computing(kernel, member));
    const struct yk_build *build = launch->entry->natives[member->index].build;
    if (!absence.kind && (!build || build->is_refused))
        absence.kind = YK_ABSENT_UNBUILT;
    if (!absence.kind)
        absence = beyond(YK_ABSENT_LOCAL_BYTES, member->limits.local_bytes,
                         yk_kernel_local_bytes(kernel));
    return absence.kind || is_lead ? absence : weigh_data(launch, member);
}

void yk_launch_weigh_arguments(struct yk_launch *launch, const struct yk_kernel *kernel)
{
    const struct yk_device *device = yk_device();
    for (size_t m = 0; m < device->member_count; m++) {
        launch->absences[m] = weigh_kernel(launch, kernel, &device->members[m]);
        launch->willing |= (uint32_t)!launch->absences[m].kind << m;
    }
}

/* The limit that a driver gives for a kernel is not asked: some run far larger groups than they
 * say, and applications rely on it. Such a launch is tried, and a refusal is remembered. */
static bool has_refused(const struct yk_launch *launch, size_t member)
{
    uint64_t refused = launch->state->refused_group[member];
    return refused && yk_grid_group_size(&launch->task.shape.grid) >= refused;
}

/* AMD's driver states 256, and runs more for a kernel that requires it. */
uint64_t yk_group_limit(const struct yk_entry *entry, const struct yk_member *member)
{
    bool is_stated =
        entry->required_local[0] && entry->described->member->architecture == member->architecture;
    return YK_MAX(member->limits.group_size, is_stated ? entry->described->group_size : 0);
}

static struct yk_absence weigh_groups(const struct yk_launch *launch,
                                      const struct yk_member *member)
{
    const struct yk_grid *grid = &launch->task.shape.grid;
    uint64_t size = yk_grid_group_size(grid);
    struct yk_absence absence =
        beyond(YK_ABSENT_GROUP_SIZE, yk_group_limit(launch->entry, member), size);
    for (size_t d = 0; !absence.kind && d < 3; d++)
        absence = beyond(YK_ABSENT_GROUP_SIDE, member->limits.item_sizes[d], grid->local[d]);
    if (absence.kind)
        return absence;
    if (!yk_run_is_uniform(&launch->run) && member->unlike_lead)
        return because(YK_ABSENT_UNEVEN_GROUPS);
    return because(size > launch->entry->natives[member->index].group_size &&
                           has_refused(launch, member->index)
                       ? YK_ABSENT_REFUSED_GROUP
                       : YK_PRESENT);
}

void yk_launch_weigh_groups(struct yk_launch *launch)
{
    YK_EACH_BIT(m, launch->willing) {
        launch->absences[m] = weigh_groups(launch, &yk_device()->members[m]);
        if (launch->absences[m].kind)
            launch->willing &= ~(1U << m);
    }
}

static uint32_t members_without_overruns(const struct yk_launch *launch)
{
    uint32_t members = 0;
    for (size_t i = 0; i < launch->task.shape.buffer_count; i++) {
        uint32_t keeper = yk_tracked(launch->task.shape.buffers[i])->overrun_by;
        members |= keeper ? ~keeper : 0;
    }
    return members;
}

uint32_t yk_launch_able_members(const struct yk_launch *launch, uint32_t failing)
{
    if (!yk_are_several(launch->willing))
        return launch->willing;
    const struct yk_device *device = yk_device();
    uint32_t unfit = members_without_overruns(launch), without_views = 0;
    for (size_t m = 0; m < device->member_count; m++) {
        without_views |= (uint32_t)(device->members[m].views == YK_BROKEN) << m;
        unfit |= (uint32_t)has_refused(launch, m) << m;
    }
    for (size_t i = 0; i < launch->entry->formal_count; i++)
        for (const struct yk_storage *view = launch->bindings[i].storage; view; view = view->parent)
            unfit |= view->refused_by | (yk_storage_is_on_view(view) ? without_views : 0);
    for (size_t i = 0; i < launch->task.shape.buffer_count; i++)
        unfit |= launch->task.shape.buffers[i]->refused_by;
    uint32_t able = launch->willing & ~failing ? launch->willing & ~failing : launch->willing;
    return able & ~unfit ? able & ~unfit : able;
}

struct yk_absence yk_launch_absence(const struct yk_launch *launch, size_t member, uint32_t failing)
{
    if (!yk_has_member(launch->willing, member))
        return launch->absences[member];
    if (yk_has_member(members_without_overruns(launch) & ~failing, member))
        return because(YK_ABSENT_OVERRUN);
    return because(yk_has_member(failing, member) ? YK_ABSENT_FAILED
                   : has_refused(launch, member)  ? YK_ABSENT_REFUSED_GROUP
                                                  : YK_ABSENT_REFUSED_DATA);
}
