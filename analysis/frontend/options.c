#include "analysis/frontend/options.h"

#include <ctype.h>
#include <string.h>

/* Double quotes group, and go, as in a shell; a backslash protects a quote or a space. */
static struct list split_words(const char *text)
{
    struct list words = {0};
    char *word = allocate(strlen(text) + 1, 1);
    for (;;) {
        while (isspace((unsigned char)*text))
            text++;
        if (!*text)
            return words;
        append(&words, word);
        for (bool quoted = false; *text && (quoted || !isspace((unsigned char)*text)); text++) {
            if (*text == '\\' && (text[1] == '"' || text[1] == ' '))
                *word++ = *++text;
            else if (*text == '"')
                quoted = !quoted;
            else
                *word++ = *text;
        }
        word++;
    }
}

/* Clang refuses OpenCL C 3.0 unless both names of a feature agree. */
static void add_other_names(struct list *names)
{
    static const char *const pairs[][2] = {
        {"cl_khr_fp64", "__opencl_c_fp64"},
        {"cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        for (int side = 0; side < 2; side++) {
            if (has_string(names, pairs[i][side]) && !has_string(names, pairs[i][!side]))
                append(names, pairs[i][!side]);
        }
    }
}

static void describe_device(struct options *options, const struct yk_target *target,
                            const char *standard)
{
    struct list names = split_words(target->extensions);
    add_other_names(&names);
    if (target->images)
        append(&names, "__opencl_c_images");
    struct yk_writer enabled = {0};
    add_text(&enabled, "-cl-ext=-all");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!target->images && strstr(name, "image"))
            continue;
        add_text(&enabled, format(",+%s", name));
        /* Clang defines only the names that it knows. */
        if (!starts_with(name, "__opencl_c_") || strcmp(standard, "CL3.0") == 0)
            append(&options->device, format("-D%s=1", name));
    }
    /* Clang 15 takes these for granted in OpenCL C 2.0; Clang 22 must be told. */
    if (strcmp(standard, "CL2.0") == 0)
        add_text(&enabled, ",+__opencl_c_generic_address_space,+__opencl_c_device_enqueue"
                           ",+__opencl_c_program_scope_global_variables,+__opencl_c_pipes"
                           ",+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst"
                           ",+__opencl_c_atomic_scope_device,+__opencl_c_atomic_scope_all_devices"
                           ",+__opencl_c_work_group_collective_functions"
                           ",+__opencl_c_images,+__opencl_c_read_write_images");
    append(&options->language, text_of(&enabled));
    append(&options->language, format("-cl-std=%s", standard));
    append(&options->language, format("-D__OPENCL_VERSION__=%u", target->opencl_version));
    append(&options->device, target->images ? "-D__IMAGE_SUPPORT__=1" : "-U__IMAGE_SUPPORT__");
    static const char *const hidden[] = {"__SPIR__", "__SPIR", "__SPIR64__", "__SPIR64"};
    for (size_t i = 0; i < sizeof hidden / sizeof *hidden; i++)
        append(&options->device, format("-U%s", hidden[i]));
}

static const char *check_standard(const char *standard)
{
    static const char *const known[] = {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcasecmp(standard, known[i]) == 0)
            return known[i];
    }
    refuse(YK_REPLY_UNSUPPORTED, "the language %s is not OpenCL C", standard);
}

/* These change what the source means. Other options are the driver's business. */
static bool concerns_language(const char *word)
{
    return strcmp(word, "-cl-single-precision-constant") == 0 ||
           strcmp(word, "-cl-fast-relaxed-math") == 0 || strcmp(word, "-cl-finite-math-only") == 0;
}

/* Clang-based drivers may obey these, and would then compile what was not analysed. */
static bool is_unsupported(const char *word)
{
    static const char *const prefixes[] = {
        "-include", "--include", "-imacros", "-isystem",    "-iquote",  "-x", "-X",
        "-std",     "-cl-ext",   "-fpack",   "-funsigned-", "-fshort-", NULL};
    return starts_with_any(word, prefixes);
}

struct options read_options(const char *text, const struct yk_target *target, enum reading reading)
{
    struct options options = {.reading = reading};
    struct yk_writer for_driver = {0};
    const char *standard = "CL1.2";
    struct list words = split_words(text);
    if (reading == NEWEST && !strstr(text, "-cl-std="))
        append(&words, "-cl-std=CL3.0");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (word[0] == '-' && word[1] && strchr("DUI", word[1])) {
            const char *value = word[2] ? word + 2 : words.items[++i];
            if (!value || !*value)
                refuse(YK_REPLY_INVALID, "%s lacks its value", word);
            if (word[1] == 'I')
                append(&options.folders, value);
            else
                append(&options.macros, format("-%c%s", word[1], value));
            continue;
        }
        /* Expanded macros draw warnings that the source does not, so the frontend checks this. */
        if (strcmp(word, "-Werror") == 0) {
            options.warnings_are_errors = true;
            continue;
        }
        if (is_unsupported(word))
            refuse(YK_REPLY_UNSUPPORTED, "the option %s is not understood", word);
        if (starts_with(word, "-cl-std="))
            standard = check_standard(word + strlen("-cl-std="));
        if (concerns_language(word))
            append(&options.language, word);
        add_text(&for_driver, for_driver.size ? " " : "");
        add_text(&for_driver, strchr(word, ' ') ? format("\"%s\"", word) : word);
    }
    options.warnings_are_errors &= !has_string(&words, "-w");
    describe_device(&options, target, standard);
    options.for_driver = text_of(&for_driver);
    return options;
}
