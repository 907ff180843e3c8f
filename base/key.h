/* A 128-bit hash that is built up piece by piece. Stored profiles are found by it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct yk_key {
    uint64_t low, high;
};

void yk_key_mix(struct yk_key *key, const void *bytes, size_t size);
