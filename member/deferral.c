#include "member/deferral.h"

#include "base/array.h"
#include "base/cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static void mix_text(XXH3_state_t *state, const char *text)
{
    XXH3_128bits_update(state, text, strlen(text) + 1);
}

static XXH128_hash_t hash_of(const struct yk_member *member, const struct yk_build_order *order)
{
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    const uint64_t numbers[] = {member->identity, member->index, order->link_options != NULL};
    XXH3_128bits_update(&state, numbers, sizeof numbers);
    mix_text(&state, member->compiler_options);
    mix_text(&state, order->link_options ? order->link_options : "");
    for (size_t i = 0; i < order->source_count; i++) {
        mix_text(&state, order->sources[i].text);
        mix_text(&state, order->sources[i].options);
    }
    return XXH3_128bits_digest(&state);
}

void yk_deferral_free(struct yk_deferral *deferral)
{
    if (!deferral)
        return;
    for (size_t i = 0; i < deferral->order.source_count; i++) {
        free((void *)deferral->sources[i].text);
        free((void *)deferral->sources[i].options);
    }
    free((void *)deferral->order.link_options);
    free(deferral->kernel_names);
    free(deferral);
}

static bool copy_order(struct yk_deferral *deferral, const struct yk_build_order *order)
{
    deferral->order =
        (struct yk_build_order){order->goal, deferral->sources, order->source_count,
                                order->link_options ? strdup(order->link_options) : NULL};
    bool complete = !order->link_options || deferral->order.link_options;
    for (size_t i = 0; complete && i < order->source_count; i++) {
        deferral->sources[i].text = strdup(order->sources[i].text);
        deferral->sources[i].options = strdup(order->sources[i].options);
        complete = deferral->sources[i].text && deferral->sources[i].options;
    }
    return complete;
}

struct yk_deferral *yk_deferral_load(const struct yk_build *build,
                                     const struct yk_build_order *order)
{
    struct yk_deferral *deferral =
        calloc(1, sizeof *deferral + order->source_count * sizeof *deferral->sources);
    if (!deferral)
        return NULL;
    const XXH128_hash_t hash = hash_of(build->member, order);
    deferral->kernel_names =
        yk_cache_load((struct yk_cache_key){"built", &hash, sizeof hash}, &(size_t){0});
    if ((deferral->kernel_names || build->is_unwanted) && copy_order(deferral, order))
        return deferral;
    yk_deferral_free(deferral);
    return NULL;
}

void yk_deferral_store(const struct yk_build *build, const struct yk_build_order *order)
{
    const XXH128_hash_t hash = hash_of(build->member, order);
    yk_cache_store((struct yk_cache_key){"built", &hash, sizeof hash}, build->kernel_names,
                   strlen(build->kernel_names));
}
