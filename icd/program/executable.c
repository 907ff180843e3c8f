#include "icd/program/executable.h"

#include "base/array.h"
#include "base/cache.h"
#include "base/key.h"
#include "base/log.h"
#include "icd/program/macros.h"
#include "icd/program/variants.h"
#include "member/exit.h"

struct yk_toolchain yk_toolchain;

static void clear_entry(struct yk_entry *entry)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        yk_native_kernel_close(&entry->natives[m]);
    yk_release(entry->state);
    free(entry->formals);
    free(entry->name);
}

static void clear_builds(struct yk_executable *executable)
{
    for (size_t i = 0; i < executable->entry_count; i++)
        clear_entry(&executable->entries[i]);
    free(executable->entries);
    executable->entries = NULL;
    executable->entry_count = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        yk_build_clear(&executable->builds[m]);
    if (executable->analysis)
        yk_analysis_free(executable->analysis);
    executable->analysis = NULL;
}

static void clear_executable(void *object)
{
    struct yk_executable *executable = object;
    yk_release(executable->variables);
    yk_release(executable->history);
    for (size_t kind = 0; kind < YK_WINDOW_KINDS; kind++)
        yk_variant_free(executable->variants[kind]);
    clear_builds(executable);
    pthread_mutex_destroy(&executable->opening);
}

static struct yk_executable *new_executable(void)
{
    struct yk_executable *made = yk_object_new(YK_OBJECT_INTERNAL, sizeof *made, clear_executable);
    if (!made)
        return NULL;
    pthread_mutex_init(&made->opening, NULL);
    for (size_t m = 0; m < yk_toolchain.member_count; m++)
        made->builds[m].member = &yk_toolchain.members[m];
    return made;
}

static void free_sources(struct yk_source *sources, size_t count)
{
    for (size_t i = 0; sources && i < count; i++) {
        free((void *)sources[i].text);
        free((void *)sources[i].header_names);
    }
    free(sources);
}

static struct yk_source *original_sources(const struct yk_binary *binary, bool on_disk)
{
    struct yk_source *sources = calloc(binary->unit_count + 1, sizeof *sources);
    for (size_t i = 0; sources && i < binary->unit_count; i++) {
        const struct yk_unit *unit = &binary->units[i];
        size_t count = on_disk ? 0 : unit->header_count;
        const char **names = (const char **)calloc(2 * count + 1, sizeof *names);
        sources[i] = (struct yk_source){yk_unit_text_for_lead(unit), unit->options, count, names,
                                        names ? names + count : NULL};
        if (!names || !sources[i].text) {
            free_sources(sources, i + 1);
            return NULL;
        }
        for (size_t h = 0; h < count; h++) {
            names[h] = unit->headers[h].name;
            names[count + h] = unit->headers[h].text;
        }
    }
    return sources;
}

static void build_original(const struct yk_binary *binary, bool on_disk, struct yk_build *build)
{
    *build = (struct yk_build){.member = yk_toolchain.lead, .status = CL_OUT_OF_HOST_MEMORY};
    const struct yk_build_order order = {
        .goal = binary->type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ? YK_BUILD_OBJECT
                : binary->type == CL_PROGRAM_BINARY_TYPE_LIBRARY       ? YK_BUILD_LIBRARY
                                                                       : YK_BUILD_EXECUTABLE,
        .sources = original_sources(binary, on_disk),
        .source_count = binary->unit_count,
        .link_options = binary->link_options,
    };
    if (order.sources) {
        build->status = CL_SUCCESS;
        yk_build_now(build, &order);
    }
    free_sources((struct yk_source *)order.sources, order.source_count);
}

static cl_int check_original(const struct yk_binary *binary, bool on_disk, char **log)
{
    struct yk_build build;
    build_original(binary, on_disk, &build);
    cl_int status = build.status;
    *log = build.log;
    build.log = NULL;
    yk_build_clear(&build);
    return status;
}

static struct yk_source analysed_source(const struct yk_analysis *analysis, size_t unit)
{
    return (struct yk_source){.text = analysis->guarded[unit] ? analysis->guarded[unit]
                                                              : analysis->texts[unit],
                              .options = analysis->options[unit]};
}

static bool apply_directives(struct yk_analysis *analysis)
{
    for (size_t k = 0; k < analysis->kernel_count; k++) {
        size_t count;
        const struct yk_directive_source *sources =
            yk_toolchain.directives_for(analysis->kernels[k].name, &count);
        for (size_t i = 0; i < count; i++)
            if (!yk_kernel_direct(&analysis->kernels[k], &sources[i]))
                return false;
    }
    return true;
}

struct yk_source *yk_sources_of(const struct yk_analysis *analysis)
{
    struct yk_source *sources = calloc(analysis->unit_count + 1, sizeof *sources);
    for (size_t i = 0; sources && i < analysis->unit_count; i++)
        sources[i] = analysed_source(analysis, i);
    return sources;
}

/* Drivers keep in their caches what they build in one go, but PoCL links anew in every process. */
struct yk_build_order yk_order_for(const struct yk_binary *binary, const struct yk_source *sources)
{
    bool links = binary->link_options && (binary->unit_count > 1 || *binary->link_options);
    return (struct yk_build_order){YK_BUILD_EXECUTABLE, sources, binary->unit_count,
                                   links ? binary->link_options : NULL};
}

/* Returns why the members cannot use the analysed text, or NULL. */
static const char *build_analysed(struct yk_executable *executable, const struct yk_binary *binary,
                                  bool on_disk)
{
    if (yk_toolchain.lead->limits.address_bits != 64)
        return "the lead's size_t does not have 64 bits";
    for (size_t i = 0; i < binary->unit_count; i++) {
        if (!binary->units[i].predefined)
            return "the lead did not tell the values of its macros";
        if (!binary->units[i].bundled)
            return "the frontend could not read its source";
    }
    const char *why = NULL;
    const struct yk_analysis *analysis = executable->analysis =
        yk_analyse(binary->units, binary->unit_count, &yk_toolchain.target, &why);
    if (!analysis)
        return why;
    if (!apply_directives(executable->analysis))
        return "memory ran out";
    if (yk_toolchain.never_cuts) {
        build_original(binary, on_disk, executable->builds);
        return NULL;
    }

    struct yk_source *sources = yk_sources_of(analysis);
    if (!sources)
        return "memory ran out";
    const struct yk_build_order order = yk_order_for(binary, sources);
    for (size_t m = 0; m < yk_toolchain.member_count; m++)
        (m == yk_toolchain.lead->index ? yk_build_now : yk_build_later)(&executable->builds[m],
                                                                        &order);
    free(sources);
    const struct yk_build *lead = &executable->builds[yk_toolchain.lead->index];
    if (lead->status)
        yk_info("%s cannot build a program (error %d): %s", lead->member->name, lead->status,
                lead->log ? lead->log : "");
    return NULL;
}

static const struct yk_kernel_facts *facts_of(const struct yk_analysis *analysis, const char *name,
                                              const struct yk_member *member)
{
    for (size_t i = 0; analysis && i < analysis->kernel_count; i++)
        if (strcmp(analysis->kernels[i].name, name) == 0)
            return &analysis->kernels[i];
    const char *prefix = member->facts.quirks.kernel_prefix;
    return prefix && strncmp(name, prefix, strlen(prefix)) == 0
               ? facts_of(analysis, name + strlen(prefix), member)
               : NULL;
}

/* Returns CL_INVALID_KERNEL_NAME if the build has a kernel that the analysis lacks. */
static cl_int list_entries(struct yk_executable *executable, struct yk_build *chosen)
{
    executable->chosen = chosen;
    size_t count = 1;
    for (const char *c = chosen->kernel_names; *c; c++)
        count += *c == ';';
    executable->entries = calloc(count, sizeof *executable->entries);
    if (!executable->entries)
        return CL_OUT_OF_HOST_MEMORY;
    size_t length;
    for (const char *name = chosen->kernel_names;
         (length = strcspn(name += strspn(name, ";"), ";")); name += length) {
        struct yk_entry *entry = &executable->entries[executable->entry_count++];
        entry->name = strndup(name, length);
        if (!entry->name)
            return CL_OUT_OF_HOST_MEMORY;
        entry->facts = facts_of(executable->analysis, entry->name, chosen->member);
        if (executable->analysis && !entry->facts)
            return CL_INVALID_KERNEL_NAME;
        for (size_t m = 0; m < yk_toolchain.member_count; m++)
            yk_native_kernel_open(&entry->natives[m], &executable->builds[m], entry->name);
    }
    return CL_SUCCESS;
}

/* Another member's build of the analysed text, or NULL. */
static struct yk_build *stand_in_for_lead(struct yk_executable *executable, cl_int lead_status)
{
    if (lead_status == CL_INVALID_BUILD_OPTIONS || lead_status == CL_INVALID_COMPILER_OPTIONS ||
        lead_status == CL_INVALID_LINKER_OPTIONS)
        return NULL;
    for (size_t m = 0; m < yk_toolchain.member_count; m++) {
        if (yk_build_catch_up(&executable->builds[m])) {
            yk_warn("%s cannot build a program (error %d), which therefore runs without it",
                    yk_toolchain.lead->name, lead_status);
            return &executable->builds[m];
        }
    }
    return NULL;
}

/* The lead has no build of the analysed text. Returns the build whose verdict counts. */
static struct yk_build *fall_back(struct yk_executable *executable, const struct yk_binary *binary,
                                  bool on_disk)
{
    struct yk_build original, *lead = &executable->builds[yk_toolchain.lead->index];
    build_original(binary, on_disk, &original);
    struct yk_build *other =
        original.status ? stand_in_for_lead(executable, original.status) : NULL;
    if (other) {
        yk_build_clear(&original);
        return other;
    }
    if (!executable->unanalysed_because)
        executable->unanalysed_because = "the lead could not build the rewritten source";
    clear_builds(executable);
    *lead = original;
    return lead;
}

static bool is_blank(const char *log)
{
    return !log || !log[strspn(log, " \t\r\n")];
}

/* Whether the lead compiles the analysed text of a unit without a word. A link will ask for that
 * text again, which the driver then has in its cache: so a unit that could be a program by itself
 * is built as one. */
static bool compiles_as_analysed(const struct yk_binary *binary)
{
    if (binary->type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT || binary->unit_count != 1 ||
        yk_toolchain.never_cuts || !binary->units[0].predefined)
        return false;
    const char *why;
    struct yk_analysis *analysis = yk_analyse(binary->units, 1, &yk_toolchain.target, &why);
    if (!analysis)
        return false;
    struct yk_build build = {.member = yk_toolchain.lead};
    const struct yk_source source = analysed_source(analysis, 0);
    enum yk_build_goal goal =
        analysis->is_complete && analysis->kernel_count ? YK_BUILD_EXECUTABLE : YK_BUILD_OBJECT;
    if (!analysis->warns)
        yk_build_now(&build, &(struct yk_build_order){goal, &source, 1, NULL});
    bool is_silent = build.program && is_blank(build.log);
    yk_build_clear(&build);
    yk_analysis_free(analysis);
    return is_silent;
}

cl_int yk_binary_check(const struct yk_binary *binary, bool on_disk, char **log)
{
    *log = NULL;
    return compiles_as_analysed(binary) ? CL_SUCCESS : check_original(binary, on_disk, log);
}

cl_int yk_executable_build(const struct yk_binary *binary, bool on_disk,
                           struct yk_executable **executable, char **log)
{
    struct yk_executable *made = new_executable();
    *log = NULL;
    if (!made)
        return CL_OUT_OF_HOST_MEMORY;
    struct yk_build *lead = &made->builds[yk_toolchain.lead->index], *chosen = lead;
    made->unanalysed_because = build_analysed(made, binary, on_disk);
    if (made->unanalysed_because || lead->status)
        chosen = fall_back(made, binary, on_disk);
    cl_int status = chosen->status ? chosen->status : list_entries(made, chosen);
    if (status == CL_INVALID_KERNEL_NAME) {
        made->unanalysed_because = "the lead and the frontend see different kernels in it";
        clear_builds(made);
        build_original(binary, on_disk, chosen = lead);
        status = lead->status ? lead->status : list_entries(made, lead);
    }
    yk_guard_exit();
    bool is_rewritten = made->analysis && !yk_toolchain.never_cuts && !binary->link_options;
    made->log_differs = is_rewritten && (made->analysis->warns || !is_blank(chosen->log));
    if (!made->log_differs) {
        *log = chosen->log;
        chosen->log = NULL;
    }
    if (status) {
        yk_release(made);
        return status;
    }
    yk_toolchain.foresee(made);
    *executable = made;
    return CL_SUCCESS;
}

char *yk_binary_log(const struct yk_binary *binary)
{
    const struct yk_unit *unit = binary->units;
    struct yk_key hash = {yk_toolchain.lead->identity, 0};
    yk_key_mix(&hash, unit->source, strlen(unit->source));
    yk_key_mix(&hash, unit->options, strlen(unit->options));
    for (size_t i = 0; i < unit->header_count; i++)
        yk_key_mix(&hash, unit->headers[i].text, strlen(unit->headers[i].text));
    const struct yk_cache_key key = {"log", &hash, sizeof hash};
    char *log = yk_cache_load(key, &(size_t){0});
    if (log)
        return log;
    cl_int status = check_original(binary, true, &log);
    /* Its headers may have left the disk since. */
    if (status && unit->header_count) {
        free(log);
        status = check_original(binary, false, &log);
    }
    if (!status && log)
        yk_cache_store(key, log, strlen(log));
    return log;
}

struct yk_executable *yk_executable_build_reference(const struct yk_binary *binary, bool on_disk)
{
    struct yk_executable *made = new_executable();
    if (!made)
        return NULL;
    made->is_reference = true;
    made->unanalysed_because = "it is the reference for verifying";
    struct yk_build *lead = &made->builds[yk_toolchain.lead->index];
    build_original(binary, on_disk, lead);
    if (!lead->status && !list_entries(made, lead))
        return made;
    yk_release(made);
    return NULL;
}
