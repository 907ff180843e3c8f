#include "base/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void yk_key_mix(struct yk_key *key, const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size, key->low);
    *key = (struct yk_key){hash.low64, hash.high64 ^ key->high};
}
