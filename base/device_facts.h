/* What is known of a vendor's device before it is opened: enough to choose members by. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum yk_device_type {
    YK_DEVICE_CPU,
    YK_DEVICE_GPU,
    YK_DEVICE_ACCELERATOR,
    YK_DEVICE_OTHER,
};

enum yk_memory_mode {
    YK_MEMORY_AUTO,
    YK_MEMORY_PRIVATE,
    YK_MEMORY_SHARED,
};

/* See the table in member/quirks.c. Zeroes are a driver without any. */
struct yk_quirks {
    bool superseded;            /* so it joins only by name */
    bool misses_layers;         /* of an image array, when it reads at coordinates of floats */
    unsigned units_per_core;    /* compute units that together are like one of other GPUs */
    unsigned in_place_multiple; /* of the size of host memory that it works on in place */
    const char *kernel_prefix;  /* that it may put before a kernel's name */
};

struct yk_device_facts {
    char driver[256]; /* the library, as its .icd file names it */
    char platform[256];
    char name[256];
    char uuid[40];        /* in hexadecimal; empty when the driver gives none */
    char pci_address[24]; /* domain:bus:device.function; empty when the driver gives none */
    enum yk_device_type type;
    bool simulated;       /* a simulator or a software GPU */
    const char *unusable; /* a static reason that it cannot be a member, or NULL */
    unsigned compute_units, megahertz;
    uint64_t memory_bytes;
    unsigned vendor_id;
    bool integrated; /* a GPU that has the host's memory */
    struct yk_quirks quirks;
};

static inline unsigned yk_cores_of(const struct yk_device_facts *facts)
{
    unsigned units = facts->quirks.units_per_core ? facts->quirks.units_per_core : 1;
    return (facts->compute_units + units - 1) / units;
}
