#include "analysis/load.h"

#include "analysis/program.h"

/* Choices nest, and share their arms. */
#define MOST_DEPTH 6

static bool is_aligned(const struct yk_world *world, const struct yk_form *address, unsigned width,
                       int depth)
{
    bool aligned = address->constant % width == 0;
    for (uint32_t i = 0; aligned && i < address->count; i++) {
        const struct yk_symbol *symbol = &world->symbols[address->symbols[i]];
        aligned = address->factors[i] % width == 0;
        if (!aligned && symbol->kind == YK_SYMBOL_CHOICE && depth < MOST_DEPTH) {
            const struct yk_form *arms = world->definitions[symbol->definition].forms;
            aligned = is_aligned(world, &arms[0], width, depth + 1) &&
                      is_aligned(world, &arms[1], width, depth + 1);
        }
    }
    return aligned;
}

/* Returns false if the values cannot be told. */
static bool find_values(struct yk_loader *loader, struct yk_type type,
                        const struct yk_argument *argument, const struct yk_form *address,
                        yk_condition condition, struct yk_intervals *values)
{
    unsigned width = type.width / 8;
    if (!argument->table || type.width % 8 || width & (width - 1) ||
        !is_aligned(type.world, address, width, 0))
        return false;
    loader->cases = loader->cases ? loader->cases : yk_cases_new();
    struct yk_footprint loaded = {0};
    struct yk_sink sink = {.footprint = &loaded,
                           .effects = YK_READS,
                           .access_size = width,
                           .buffer_size = argument->size / width * width,
                           .fuel = loader->fuel,
                           .failed = !loader->cases};
    if (!sink.failed)
        yk_cases_solve(loader->cases, type.world, address, condition, &sink);
    loader->fuel = sink.fuel;
    sink.failed |= !yk_region_shift(&loaded.read, (int64_t)argument->table_offset);
    bool is_known = !sink.failed && yk_region_is_aligned(&loaded.read, width, width);
    sink.failed |= is_known && !yk_table_values(argument->table, &loaded.read, width, values);
    loader->has_gaps = is_known && yk_region_runs(&loaded.read) > 1;
    yk_footprint_clear(&loaded);
    type.world->failed |= sink.failed;
    return is_known && !sink.failed;
}

struct yk_form yk_load(struct yk_loader *loader, struct yk_type type,
                       const struct yk_argument *argument, const struct yk_form *address,
                       yk_condition condition)
{
    struct yk_intervals values;
    if (!find_values(loader, type, argument, address, condition, &values))
        return yk_form_unknown(type.world, type.width);
    /* A load that never happens may have any value. */
    struct yk_form result = yk_form_constant(0);
    for (size_t i = 0; i < values.count; i++) {
        struct yk_form one = yk_form_within(
            type.world, (struct yk_range){values.items[i].low, values.items[i].high}, type.width);
        result = i ? yk_choose(type, YK_PERHAPS, one, result) : one;
    }
    return result;
}
