/* Why a member sits out a launch, and what a user can do about a launch that ran whole. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum yk_absence_kind {
    YK_PRESENT,
    YK_ABSENT_UNBUILT,
    YK_ABSENT_LEAD_ONLY,
    YK_ABSENT_DOUBLE,
    YK_ABSENT_ADDRESS_BITS,
    YK_ABSENT_ARCHITECTURE,
    YK_ABSENT_VENDOR,
    YK_ABSENT_UNEVEN_GROUPS,
    YK_ABSENT_IMAGE,
    YK_ABSENT_LAYERS,
    YK_ABSENT_ALIGNMENT,
    YK_ABSENT_REFUSED_GROUP,
    YK_ABSENT_REFUSED_DATA,
    YK_ABSENT_OVERRUN,
    YK_ABSENT_FAILED,
    /* These have a limit, and what the launch wants. */
    YK_ABSENT_GROUP_SIZE,
    YK_ABSENT_GROUP_SIDE,
    YK_ABSENT_LOCAL_BYTES,
    YK_ABSENT_CONSTANT_BYTES,
    YK_ABSENT_BUFFER_BYTES,
    YK_ABSENT_MEMORY_BYTES,
};

struct yk_absence {
    enum yk_absence_kind kind;
    uint64_t limit, wanted;
};

/* The cause and then the remedy, as one line whose subject is the member. */
void yk_describe_absence(const struct yk_absence *absence, char *text, size_t size);

/* For a reason in `whole_because`. Never NULL. */
const char *yk_advice_for(const char *reason);
