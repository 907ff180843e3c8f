/* How much the device states and its members hold. */
#pragma once

#include "icd/queue/device.h"
#include "icd/queue/memory.h"

struct yk_capacity {
    uint64_t memory, buffer; /* in all, and in one */
};

struct yk_capacity yk_capacity_of(const struct yk_device *device);

/* Whether the device takes a buffer of that size. If not, the log says what would. */
bool yk_capacity_takes(const struct yk_device *device, uint64_t size);

/* Once the members are open, and before the dispatcher is. */
void yk_capacity_open_rooms(struct yk_device *device);

/* Under the lock: enters the rooms' figures in the report. */
void yk_capacity_count(const struct yk_device *device, size_t member);

/* Before a root goes. */
void yk_capacity_withdraw(struct yk_buffer *buffer);
