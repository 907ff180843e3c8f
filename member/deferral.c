#include "member/deferral.h"

#include <stdlib.h>
#include <string.h>

void yk_deferral_free(struct yk_deferral *deferral)
{
    if (!deferral)
        return;
    for (size_t i = 0; i < deferral->order.source_count; i++) {
        free((void *)deferral->sources[i].text);
        free((void *)deferral->sources[i].options);
    }
    free((void *)deferral->order.link_options);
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

struct yk_deferral *yk_deferral_new(const struct yk_build_order *order)
{
    struct yk_deferral *deferral =
        calloc(1, sizeof *deferral + order->source_count * sizeof *deferral->sources);
    if (deferral && copy_order(deferral, order))
        return deferral;
    yk_deferral_free(deferral);
    return NULL;
}
