#include "member/quirks.h"

#include "base/array.h"

#include <fnmatch.h>

#define INTEL 0x8086

/* A field that is left out matches every device. Every row that matches applies. */
static const struct row {
    const char *platform, *device; /* globs that ignore case */
    struct yk_quirks quirks;
    unsigned gpu_vendor;
    bool simulated;
} rows[] = {
    {.device = "*@(llvmpipe|softpipe|swiftshader|simulator|emulation)*", .simulated = true},
    /* It stopped at OpenCL 1.1, and offers cards that Rusticl and ROCm drive better. */
    {.platform = "Clover", .quirks.superseded = true},
    /* Its compute units are execution units of 8 lanes, and it caches the host's memory by lines.
     */
    {.gpu_vendor = INTEL, .quirks = {.units_per_core = 8, .in_place_multiple = 64}},
    /* Its header renames the built-ins by macros, and so a kernel that is called like one. It
     * rounds a layer's number the wrong way, and scales it for a normalised sampler. */
    {.platform = "Portable Computing Language",
     .quirks = {.misses_layers = true, .kernel_prefix = "_cl_"}},
};

static bool matches(const char *pattern, const char *text)
{
    return !pattern || fnmatch(pattern, text, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

void yk_find_quirks(struct yk_device_facts *facts)
{
    struct yk_quirks *quirks = &facts->quirks;
    for (const struct row *row = rows; row < rows + YK_COUNT(rows); row++) {
        if ((row->gpu_vendor &&
             (facts->type != YK_DEVICE_GPU || facts->vendor_id != row->gpu_vendor)) ||
            !matches(row->platform, facts->platform) || !matches(row->device, facts->name))
            continue;
        facts->simulated |= row->simulated;
        quirks->superseded |= row->quirks.superseded;
        quirks->misses_layers |= row->quirks.misses_layers;
        if (row->quirks.units_per_core)
            quirks->units_per_core = row->quirks.units_per_core;
        if (row->quirks.in_place_multiple)
            quirks->in_place_multiple = row->quirks.in_place_multiple;
        if (row->quirks.kernel_prefix)
            quirks->kernel_prefix = row->quirks.kernel_prefix;
    }
}
