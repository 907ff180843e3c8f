#include "report/reasons.h"

#include "base/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *cause, *remedy;
} absences[] = {
    [YK_ABSENT_UNBUILT] = {"its driver cannot build the kernel", "YOKECL_LOG=info shows its log"},
    [YK_ABSENT_LEAD_ONLY] = {"only the lead may run this kernel", "`yokecl explain` says why"},
    [YK_ABSENT_DOUBLE] = {"it has no double", "compute in float"},
    [YK_ABSENT_ADDRESS_BITS] = {"its size_t is not as wide as the lead's",
                                "use another driver for it"},
    [YK_ABSENT_ARCHITECTURE] = {"the kernel depends on the lead's architecture",
                                "do without sub-groups, vendors' built-ins and lock step"},
    [YK_ABSENT_VENDOR] = {"the kernel has local memory, and may be tuned for the lead's vendor",
                          "set `identity: own`"},
    [YK_ABSENT_UNEVEN_GROUPS] = {"the work-groups differ in size",
                                 "make the global size a multiple of the local size"},
    [YK_ABSENT_IMAGE] = {"it does not take an image of that format, size or pitch, or a sampler",
                         "use a buffer or another format"},
    [YK_ABSENT_LAYERS] = {"its driver may read the wrong layer of an image array",
                          "use a 3D image or a buffer"},
    [YK_ABSENT_ALIGNMENT] = {"a sub-buffer is not aligned for it",
                             "align it to CL_DEVICE_MEM_BASE_ADDR_ALIGN"},
    [YK_ABSENT_REFUSED_GROUP] = {"its driver refused to build it, or to launch such work-groups",
                                 "YOKECL_LOG=info shows the error; try a smaller local size"},
    [YK_ABSENT_REFUSED_DATA] = {"its driver refused a buffer or a sub-buffer",
                                "free some of its memory, or use smaller buffers"},
    [YK_ABSENT_OVERRUN] = {"another member has written past the end of one of its buffers",
                           "make that buffer larger"},
    [YK_ABSENT_FAILED] = {"it has failed before", "see the warning, and check its driver"},
    [YK_ABSENT_GROUP_SIZE] = {"work-items in a work-group", "use a smaller local size"},
    [YK_ABSENT_GROUP_SIDE] = {"work-items along one side of a work-group",
                              "use a smaller local size"},
    [YK_ABSENT_LOCAL_BYTES] = {"bytes of local memory", "use smaller tiles or work-groups"},
    [YK_ABSENT_CONSTANT_BYTES] = {"bytes in a constant argument", "declare it `global const`"},
    [YK_ABSENT_BUFFER_BYTES] = {"bytes in one buffer", "divide the buffer"},
    [YK_ABSENT_MEMORY_BYTES] = {"bytes in all arguments", "work on less data at once"},
};

void yk_describe_absence(const struct yk_absence *absence, char *text, size_t size)
{
    const char *cause = absences[absence->kind].cause, *remedy = absences[absence->kind].remedy;
    if (absence->kind < YK_ABSENT_GROUP_SIZE)
        snprintf(text, size, "%s; %s", cause, remedy);
    else
        snprintf(text, size, "it takes at most %" PRIu64 " %s, not %" PRIu64 "; %s", absence->limit,
                 cause, absence->wanted, remedy);
}

static const char launch_more[] = "launch more work at once";
static const char be_patient[] = "nothing: a loop, or a later run, splits it if that pays";
static const char see_members[] = "see why each other member sat out";
static const char declare[] =
    "`yokecl explain` names the line; an access directive can show that the writes are apart";
static const char two_launches[] =
    "`yokecl explain` names the line; only a second launch can safely read other groups' results";

/* By how a reason begins, as some end with an argument's name. */
static const struct {
    const char *start, *advice;
} remedies[] = {
    {"too small to gain", launch_more},
    {"it has only one work-group", "launch more work at once, or use a smaller local size"},
    {"too few work-groups", launch_more},
    {"it has too many work-groups", "use a larger local size"},
    {"it writes past the end", "make the buffer larger, or guard the write"},
    {"it has not been timed", be_patient},
    {"moving its data", be_patient},
    {"the others are building it", be_patient},
    {"building it for", be_patient},
    {"one member was timed alone", "nothing: it is one launch in many"},
    {"the other members would add", "nothing; `split: always` overrides it"},
    {"the ratios leave it", "give a second member a ratio"},
    {"the configuration says", "remove that from the configuration"},
    {"there is only one member", "`yokecl devices` says why other devices are not members"},
    {"only one member can run it", see_members},
    {"it depends on the lead's", see_members},
    {"a member refused", "YOKECL_LOG=info shows the driver's error"},
    {"its work-groups differ", "make the global size a multiple of the local size"},
    {"slices may write", declare},
    {"work-groups may talk", two_launches},
    {"atomics may meet", two_launches},
    {"a GPU with shared memory", "give that member `memory: private`"},
    {"it calls printf", "build it without printf"},
    {"the kernel frontend is missing", "install yokecl-frontend with the library"},
    {"the kernel frontend", "see the warning; `yokecl explain` shows what it says"},
    {"the lead", "YOKECL_LOG=info shows its build log"},
    {"memory ran out", "free some of the host's memory"},
};

const char *yk_advice_for(const char *reason)
{
    for (size_t i = 0; i < YK_COUNT(remedies); i++)
        if (strncmp(reason, remedies[i].start, strlen(remedies[i].start)) == 0)
            return remedies[i].advice;
    return "`yokecl explain` on the kernel's source names the line";
}
