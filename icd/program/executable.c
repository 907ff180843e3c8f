#include "icd/program/executable.h"

#include "base/array.h"
#include "base/log.h"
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
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        yk_build_clear(&executable->builds[m]);
    if (executable->analysis)
        yk_analysis_free(executable->analysis);
    executable->analysis = NULL;
}

static void clear_executable(void *object)
{
    struct yk_executable *executable = object;
    for (size_t i = 0; i < executable->entry_count; i++)
        clear_entry(&executable->entries[i]);
    free(executable->entries);
    yk_release(executable->variables);
    free(executable->kernel_names);
    clear_builds(executable);
}

static void free_sources(struct yk_source *sources, size_t count)
{
    for (size_t i = 0; sources && i < count; i++)
        free((void *)sources[i].header_names);
    free(sources);
}

static struct yk_source *original_sources(const struct yk_binary *binary, bool on_disk)
{
    struct yk_source *sources = calloc(binary->unit_count + 1, sizeof *sources);
    for (size_t i = 0; sources && i < binary->unit_count; i++) {
        const struct yk_unit *unit = &binary->units[i];
        size_t count = on_disk ? 0 : unit->header_count;
        const char **names = (const char **)calloc(2 * count + 1, sizeof *names);
        if (!names) {
            free_sources(sources, i);
            return NULL;
        }
        sources[i] = (struct yk_source){unit->source, unit->options, count, names, names + count};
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
        yk_build_all(&order, build, 1);
    }
    free_sources((struct yk_source *)order.sources, order.source_count);
}

cl_int yk_binary_check(const struct yk_binary *binary, bool on_disk, char **log)
{
    struct yk_build build;
    build_original(binary, on_disk, &build);
    cl_int status = build.status;
    *log = build.log;
    build.log = NULL;
    yk_build_clear(&build);
    return status;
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

/* Returns why the members cannot use the analysed text, or NULL. */
static const char *build_analysed(struct yk_executable *executable, const struct yk_binary *binary,
                                  bool on_disk)
{
    if (yk_toolchain.lead->limits.address_bits != 64)
        return "the lead's size_t does not have 64 bits";
    for (size_t i = 0; i < binary->unit_count; i++)
        if (!binary->units[i].bundled)
            return "the frontend could not read its source";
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

    struct yk_source *sources = calloc(binary->unit_count + 1, sizeof *sources);
    if (!sources)
        return "memory ran out";
    for (size_t i = 0; i < binary->unit_count; i++)
        sources[i] =
            (struct yk_source){.text = analysis->texts[i], .options = analysis->options[i]};
    const struct yk_build_order order = {YK_BUILD_EXECUTABLE, sources, binary->unit_count,
                                         binary->link_options};
    for (size_t m = 0; m < yk_toolchain.member_count; m++)
        executable->builds[m] = (struct yk_build){.member = &yk_toolchain.members[m],
                                                  .may_defer = m != yk_toolchain.lead->index};
    yk_build_all(&order, executable->builds, yk_toolchain.member_count);
    free(sources);

    for (size_t m = 0; m < yk_toolchain.member_count; m++) {
        const struct yk_build *build = &executable->builds[m];
        if (build->status)
            yk_info("%s cannot build a program (error %d): %s", build->member->name, build->status,
                    build->log ? build->log : "");
    }
    return NULL;
}

/* The lead's word on an argument: all there is to go by where the frontend failed. */
static cl_int ask_lead(const struct yk_native_kernel *lead, cl_uint index, struct yk_formal *formal)
{
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
    char type[16] = "";
    cl_int status = yk_native_kernel_query_argument(lead, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                                    sizeof space, &space, NULL);
    yk_native_kernel_query_argument(lead, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access,
                                    &access, NULL);
    yk_native_kernel_query_argument(lead, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type,
                                    NULL);
    if (access != CL_KERNEL_ARG_ACCESS_NONE && !strchr(type, '*'))
        formal->kind = YK_PARAMETER_IMAGE;
    else if (strcmp(type, "sampler_t") == 0)
        formal->kind = YK_PARAMETER_SAMPLER;
    else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        formal->kind = YK_PARAMETER_LOCAL;
    else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        formal->kind = YK_PARAMETER_BUFFER;
    formal->refused_flags = access == CL_KERNEL_ARG_ACCESS_READ_ONLY    ? CL_MEM_WRITE_ONLY
                            : access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? CL_MEM_READ_ONLY
                                                                        : 0;
    formal->constant = space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    formal->written = formal->kind == YK_PARAMETER_IMAGE
                          ? access != CL_KERNEL_ARG_ACCESS_READ_ONLY
                          : formal->kind == YK_PARAMETER_BUFFER && !formal->constant;
    return status;
}

static cl_int describe_entry(struct yk_entry *entry, const struct yk_native_kernel *lead)
{
    cl_uint count = 0;
    cl_int status = yk_native_kernel_query(lead, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (!status)
        status =
            yk_native_kernel_query_group(lead, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                         sizeof entry->required_local, entry->required_local, NULL);
    entry->formal_count = entry->facts ? entry->facts->parameter_count : count;
    entry->formals = calloc(entry->formal_count + 1, sizeof *entry->formals);
    if (!entry->formals)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < entry->formal_count && !status; i++) {
        struct yk_formal *formal = &entry->formals[i];
        cl_int answer = ask_lead(lead, i, formal);
        if (entry->facts) {
            formal->kind = entry->facts->parameters[i].kind;
            formal->size = entry->facts->parameters[i].size;
            formal->written = entry->facts->parameters[i].written;
        } else {
            status = answer;
        }
    }
    return status;
}

static cl_int open_entry(struct yk_executable *executable, struct yk_entry *entry, const char *name)
{
    entry->name = strdup(name);
    if (!entry->name)
        return CL_OUT_OF_HOST_MEMORY;
    cl_int status = CL_OUT_OF_RESOURCES;
    for (size_t turn = 0; turn < yk_toolchain.member_count; turn++) {
        size_t m = (yk_toolchain.lead->index + turn) % yk_toolchain.member_count;
        struct yk_build *build = &executable->builds[m];
        struct yk_native_kernel *native = &entry->natives[m];
        if (!build->program && !build->deferral)
            continue;
        status = yk_native_kernel_open(native, build, entry->name);
        if (status || entry->described)
            continue;
        status = yk_native_kernel_catch_up(native);
        entry->described = status ? NULL : native;
    }
    return entry->described ? describe_entry(entry, entry->described) : status;
}

static const struct yk_kernel_facts *facts_of(const struct yk_analysis *analysis, const char *name)
{
    for (size_t i = 0; analysis && i < analysis->kernel_count; i++)
        if (strcmp(analysis->kernels[i].name, name) == 0)
            return &analysis->kernels[i];
    return NULL;
}

static cl_int open_entries(struct yk_executable *executable, const struct yk_build *chosen)
{
    executable->kernel_names = yk_build_kernel_names(chosen);
    char *names = executable->kernel_names ? strdup(executable->kernel_names) : NULL, *rest = names;
    size_t count = 1;
    for (const char *c = names; c && *c; c++)
        count += *c == ';';
    executable->entries = calloc(count, sizeof *executable->entries);
    cl_int status = names && executable->entries ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (const char *name; !status && (name = strsep(&rest, ";"));) {
        if (!*name)
            continue;
        struct yk_entry *entry = &executable->entries[executable->entry_count++];
        entry->facts = facts_of(executable->analysis, name);
        status = executable->analysis && !entry->facts ? CL_BUILD_PROGRAM_FAILURE
                                                       : open_entry(executable, entry, name);
    }
    free(names);
    return status;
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

cl_int yk_executable_build(const struct yk_binary *binary, bool on_disk,
                           struct yk_executable **executable, char **log)
{
    struct yk_executable *made = yk_object_new(YK_OBJECT_INTERNAL, sizeof *made, clear_executable);
    *log = NULL;
    if (!made)
        return CL_OUT_OF_HOST_MEMORY;
    struct yk_build *lead = &made->builds[yk_toolchain.lead->index], *chosen = lead;
    made->unanalysed_because = build_analysed(made, binary, on_disk);
    if (made->unanalysed_because || lead->status)
        chosen = fall_back(made, binary, on_disk);
    yk_guard_exit();
    *log = chosen->log;
    chosen->log = NULL;
    cl_int status = chosen->status ? chosen->status : open_entries(made, chosen);
    if (status)
        yk_release(made);
    else
        *executable = made;
    return status;
}

struct yk_executable *yk_executable_build_reference(const struct yk_binary *binary, bool on_disk)
{
    struct yk_executable *made = yk_object_new(YK_OBJECT_INTERNAL, sizeof *made, clear_executable);
    if (!made)
        return NULL;
    made->is_reference = true;
    made->unanalysed_because = "it is the reference for verifying";
    struct yk_build *lead = &made->builds[yk_toolchain.lead->index];
    build_original(binary, on_disk, lead);
    if (!lead->status && !open_entries(made, lead))
        return made;
    yk_release(made);
    return NULL;
}
