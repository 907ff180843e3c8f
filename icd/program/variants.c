#include "icd/program/variants.h"

#include "base/log.h"

struct yk_variant {
    struct yk_build builds[YK_MAX_MEMBERS];
    size_t entry_count; /* 0 if there is no such variant */
    struct yk_native_kernel natives[][YK_MAX_MEMBERS];
};

void yk_variant_free(struct yk_variant *variant)
{
    for (size_t m = 0; variant && variant->entry_count && m < yk_toolchain.member_count; m++) {
        for (size_t i = 0; i < variant->entry_count; i++)
            yk_native_kernel_close(&variant->natives[i][m]);
        yk_build_clear(&variant->builds[m]);
    }
    free(variant);
}

static struct yk_variant *new_variant(const struct yk_executable *executable,
                                      const struct yk_binary *binary, enum yk_window_kind kind)
{
    struct yk_variant *variant =
        calloc(1, sizeof *variant + executable->entry_count * sizeof *variant->natives);
    if (!variant)
        return NULL;
    const char *why = "memory ran out";
    struct yk_analysis *texts =
        yk_rewrite_for_windows(binary->units, binary->unit_count, &yk_toolchain.target, kind, &why);
    struct yk_source *sources = texts ? yk_sources_of(texts) : NULL;
    if (!sources)
        yk_info("a program cannot take %s windows: %s", kind == YK_PLAIN_WINDOWS ? "any" : "packed",
                why ? why : "memory ran out");
    const struct yk_build_order order = yk_order_for(binary, sources);
    variant->entry_count = sources ? executable->entry_count : 0;
    for (size_t m = 0; variant->entry_count && m < yk_toolchain.member_count; m++) {
        variant->builds[m].member = &yk_toolchain.members[m];
        yk_build_later(&variant->builds[m], &order);
        for (size_t i = 0; i < variant->entry_count; i++)
            yk_native_kernel_open(&variant->natives[i][m], &variant->builds[m],
                                  executable->entries[i].name);
    }
    free(sources);
    yk_analysis_free(texts);
    return variant;
}

struct yk_native_kernel *yk_kernel_variant(const struct yk_kernel *kernel, enum yk_window_kind kind)
{
    struct yk_executable *executable = kernel->executable;
    pthread_mutex_lock(&executable->opening);
    if (!executable->variants[kind])
        executable->variants[kind] = new_variant(executable, &kernel->program->binary, kind);
    struct yk_variant *variant = executable->variants[kind];
    pthread_mutex_unlock(&executable->opening);
    return variant && variant->entry_count ? variant->natives[kernel->entry - executable->entries]
                                           : NULL;
}
