#include "datamove/buffer.h"

#include <stdlib.h>

bool yk_buffer_start_on_host(struct yk_buffer *buffer)
{
    struct yk_band storage;
    const struct yk_region all = yk_region_view(&storage, 0, buffer->size);
    buffer->fresh = true;
    return yk_holders_gain(&buffer->planned, YK_HOST, &all) &&
           yk_holders_gain(&buffer->actual, YK_HOST, &all);
}

unsigned char *yk_buffer_scratch(struct yk_buffer *buffer, size_t place)
{
    if (!buffer->scratch[place])
        buffer->scratch[place] = malloc(buffer->size);
    return buffer->scratch[place];
}

void yk_buffer_clear(struct yk_buffer *buffer)
{
    yk_holders_clear(&buffer->planned);
    yk_holders_clear(&buffer->actual);
    for (size_t place = 0; place < YK_PLACES; place++)
        free(buffer->scratch[place]);
    if (buffer->usage)
        yk_usage_clear(buffer->usage);
    free(buffer->usage);
}
