#include "cuda/compiler/options.h"

#include "base/array.h"

#include <unistd.h>

enum action {
    /* Without a value. */
    IGNORE,
    GOAL,
    TO_HOST,
    TO_PREPROCESSOR,
    LIST_DEPENDENCIES,
    NOTE_DEPENDENCIES,
    RELOCATABLE_OBJECTS,
    KEEP,
    VERBOSE,
    RUN,
    REFUSE,
    /* With one. */
    IGNORE_VALUE,
    OUTPUT,
    OUTPUT_FOLDER,
    LANGUAGE,
    STANDARD,
    OPTIMISE,
    MACRO,
    FOLDERS,
    DEPENDENCY_VALUE,
    LIBRARIES,
    LIBRARY_FOLDERS,
    HOST_OPTIONS,
    LINKER_OPTIONS,
    HOST_COMPILER,
    RELOCATABLE,
    FUSE,
    OPTIONS_FILE,
};

struct option {
    const char *name, *long_name; /* after one dash, and after two */
    enum action action;
    enum yk_cc_goal goal;
};

/* clang-format off */
static const struct option known[] = {
    {"c", "compile", GOAL, YK_CC_OBJECTS},
    {"link", "link", GOAL, YK_CC_PROGRAM},
    {"dlink", "device-link", GOAL, YK_CC_DEVICE_LINK},
    {"lib", "lib", GOAL, YK_CC_ARCHIVE},
    {"E", "preprocess", GOAL, YK_CC_PREPROCESSED},
    {"cuda", "cuda", GOAL, YK_CC_PREPROCESSED_FILES},
    {"V", "version", GOAL, YK_CC_VERSION},
    {"dw", "device-w", GOAL, YK_CC_OBJECTS},
#define OPTION(name, long_name, action) {name, long_name, action, YK_CC_PROGRAM}
    OPTION("dc", "device-c", RELOCATABLE_OBJECTS),
    OPTION("rdc", "relocatable-device-code", RELOCATABLE),
    OPTION("run", "run", RUN),
    OPTION("o", "output-file", OUTPUT),
    OPTION("odir", "output-directory", OUTPUT_FOLDER),
    OPTION("x", "x", LANGUAGE),
    OPTION("std", "std", STANDARD),
    OPTION("O", "optimize", OPTIMISE),
    OPTION("D", "define-macro", MACRO),
    OPTION("U", "undefine-macro", MACRO),
    OPTION("I", "include-path", FOLDERS),
    OPTION("isystem", "system-include", FOLDERS),
    OPTION("include", "pre-include", FOLDERS),
    OPTION("l", "library", LIBRARIES),
    OPTION("L", "library-path", LIBRARY_FOLDERS),
    OPTION("Xcompiler", "compiler-options", HOST_OPTIONS),
    OPTION("Xlinker", "linker-options", LINKER_OPTIONS),
    OPTION("ccbin", "compiler-bindir", HOST_COMPILER),
    OPTION("fmad", "fmad", FUSE),
    OPTION("optf", "options-file", OPTIONS_FILE),
    OPTION("M", "generate-dependencies", LIST_DEPENDENCIES),
    OPTION("MM", "generate-nonsystem-dependencies", LIST_DEPENDENCIES),
    OPTION("MD", "generate-dependencies-with-compile", NOTE_DEPENDENCIES),
    OPTION("MMD", "generate-nonsystem-dependencies-with-compile", NOTE_DEPENDENCIES),
    OPTION("MP", "generate-dependency-targets", NOTE_DEPENDENCIES),
    OPTION("MF", "dependency-output", DEPENDENCY_VALUE),
    OPTION("MT", "dependency-target-name", DEPENDENCY_VALUE),
    OPTION("g", "debug", TO_HOST),
    OPTION("pg", "profile", TO_HOST),
    OPTION("shared", "shared", TO_HOST),
    OPTION("pthread", "pthread", TO_HOST),
    OPTION("w", "disable-warnings", TO_PREPROCESSOR),
    OPTION("keep", "keep", KEEP),
    OPTION("save-temps", "save-temps", KEEP),
    OPTION("v", "verbose", VERBOSE),
    OPTION("ptx", "ptx", REFUSE),
    OPTION("cubin", "cubin", REFUSE),
    OPTION("fatbin", "fatbin", REFUSE),
    OPTION("deviceemu", "device-emulation", REFUSE),
    /* These choose or tune NVIDIA's code, or allow what is allowed anyway. */
    OPTION("arch", "gpu-architecture", IGNORE_VALUE),
    OPTION("code", "gpu-code", IGNORE_VALUE),
    OPTION("gencode", "generate-code", IGNORE_VALUE),
    OPTION("Xptxas", "ptxas-options", IGNORE_VALUE),
    OPTION("Xnvlink", "nvlink-options", IGNORE_VALUE),
    OPTION("Xcudafe", "Xcudafe", IGNORE_VALUE),
    OPTION("Xfatbin", "Xfatbin", IGNORE_VALUE),
    OPTION("maxrregcount", "maxrregcount", IGNORE_VALUE),
    OPTION("ftz", "ftz", IGNORE_VALUE),
    OPTION("prec-div", "prec-div", IGNORE_VALUE),
    OPTION("prec-sqrt", "prec-sqrt", IGNORE_VALUE),
    OPTION("cudart", "cudart", IGNORE_VALUE),
    OPTION("default-stream", "default-stream", IGNORE_VALUE),
    OPTION("machine", "machine", IGNORE_VALUE),
    OPTION("t", "threads", IGNORE_VALUE),
    OPTION("Werror", "Werror", IGNORE_VALUE),
    OPTION("diag-suppress", "diag-suppress", IGNORE_VALUE),
    OPTION("m64", "m64", IGNORE),
    OPTION("G", "device-debug", IGNORE),
    OPTION("lineinfo", "generate-line-info", IGNORE),
    OPTION("src-in-ptx", "source-in-ptx", IGNORE),
    OPTION("res-usage", "resource-usage", IGNORE),
    OPTION("use_fast_math", "use_fast_math", IGNORE),
    OPTION("restrict", "restrict", IGNORE),
    OPTION("dlto", "dlink-time-opt", IGNORE),
    OPTION("extra-device-vectorization", "extra-device-vectorization", IGNORE),
    OPTION("extended-lambda", "extended-lambda", IGNORE),
    OPTION("expt-extended-lambda", "expt-extended-lambda", IGNORE),
    OPTION("expt-relaxed-constexpr", "expt-relaxed-constexpr", IGNORE),
    OPTION("Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", IGNORE),
    OPTION("allow-unsupported-compiler", "allow-unsupported-compiler", IGNORE),
    OPTION("forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", IGNORE),
};
/* clang-format on */

/* `*value` is what the word holds beside the name, or NULL. */
static const struct option *find_option(const char *word, const char **value)
{
    const char *name = word + 1 + (word[1] == '-');
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < YK_COUNT(known); i++) {
        const char *own = word[1] == '-' ? known[i].long_name : known[i].name;
        if (strlen(own) == length && strncmp(own, name, length) == 0) {
            *value = name[length] ? name + length + 1 : NULL;
            return &known[i];
        }
    }
    *value = word + 2;
    for (size_t i = 0; word[1] && strchr("DUIlLOo", word[1]) && i < YK_COUNT(known); i++) {
        if (known[i].name[0] == word[1] && !known[i].name[1])
            return &known[i];
    }
    return NULL;
}

/* Quotes and backslashes protect separators, as they do when nvcc hands its options to a shell. */
static struct yk_words split(const char *text, const char *separators)
{
    struct yk_words words = {0};
    char *word = yk_cc_text("%s", text), *end = word, quote = 0;
    for (;; text++) {
        if (!*text || (!quote && strchr(separators, *text))) {
            *end++ = '\0';
            if (*word)
                YK_ADD_WORDS(&words, word);
            word = end;
            if (!*text)
                return words;
        } else if (quote ? *text == quote : *text == '"' || *text == '\'') {
            quote = quote ? 0 : *text;
        } else {
            text += *text == '\\' && text[1];
            *end++ = *text;
        }
    }
}

static void add_library(struct yk_cc_options *options, const char *name)
{
    static const char *const own[] = {"cudart", "cudart_static", "cudadevrt", "cuda"};
    static const char *const absent[] = {"cublas", "cufft", "curand", "cusparse",   "cusolver",
                                         "cudnn",  "nccl",  "npp",    "nvToolsExt", "nvrtc"};
    for (size_t i = 0; i < YK_COUNT(own); i++) {
        if (strcmp(name, own[i]) == 0)
            return;
    }
    for (size_t i = 0; i < YK_COUNT(absent); i++) {
        if (strncmp(name, absent[i], strlen(absent[i])) == 0 && options->goal != YK_CC_OBJECTS)
            yk_cc_fail("YokeCL does not support NVIDIA's libraries (-l%s)", name);
    }
    YK_ADD_WORDS(&options->inputs, yk_cc_text("-l%s", name));
}

static void add_host_option(struct yk_cc_options *options, const char *word)
{
    if (strncmp(word, "-std=", 5) == 0 && strstr(word, "++"))
        options->standard = word + 5;
    else if (strncmp(word, "-l", 2) == 0 || strncmp(word, "-Wl,", 4) == 0)
        YK_ADD_WORDS(&options->inputs, word);
    else if ((word[0] == '-' && word[1] && strchr("DUI", word[1]) && word[2]) ||
             yk_cc_ends_with(word, "signed-char"))
        YK_ADD_WORDS(&options->preprocessor, word);
    else
        YK_ADD_WORDS(&options->host, word);
}

static bool read_truth(const struct option *option, const char *value)
{
    if (strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
        yk_cc_fail("-%s takes true or false, not '%s'", option->name, value);
    return *value == 't';
}

static void apply_list(struct yk_cc_options *options, const struct option *option,
                       const char *value)
{
    struct yk_words parts = {0};
    char *rest = yk_cc_text("%s", value);
    if (option->action == HOST_OPTIONS || option->action == LINKER_OPTIONS)
        parts = split(value, strstr(value, "-Wl,") ? " \t" : ", \t");
    else if (access(value, F_OK) == 0) /* a path may hold a comma */
        YK_ADD_WORDS(&parts, value);
    else
        while (rest)
            YK_ADD_WORDS(&parts, strsep(&rest, ","));
    for (size_t i = 0; i < parts.count; i++) {
        if (option->action == HOST_OPTIONS)
            add_host_option(options, parts.items[i]);
        else if (option->action == LINKER_OPTIONS)
            YK_ADD_WORDS(&options->inputs, yk_cc_text("-Wl,%s", parts.items[i]));
        else if (option->action == LIBRARIES)
            add_library(options, parts.items[i]);
        else if (option->action == LIBRARY_FOLDERS)
            YK_ADD_WORDS(&options->inputs, yk_cc_text("-L%s", parts.items[i]));
        else
            YK_ADD_WORDS(&options->preprocessor, yk_cc_text("-%s", option->name), parts.items[i]);
    }
}

static void read_file_of_options(struct yk_cc_options *options, const char *path)
{
    enum {
        MOST_DEPTH = 16
    };
    static int depth;
    if (++depth > MOST_DEPTH)
        yk_cc_fail("the options file %s includes itself", path);
    struct yk_words words = split(yk_cc_read(path).bytes, " \t\r\n");
    if (words.count)
        yk_cc_read_options((char **)words.items, options);
    depth--;
}

static void apply(struct yk_cc_options *options, const struct option *option, const char *value)
{
    const char *flag = yk_cc_text("-%s", option->name);
    switch (option->action) {
    case IGNORE:
    case IGNORE_VALUE:
        break;
    case GOAL:
        options->goal = option->goal;
        break;
    case TO_HOST:
        YK_ADD_WORDS(&options->host, flag);
        break;
    case TO_PREPROCESSOR:
    case MACRO:
        YK_ADD_WORDS(&options->preprocessor, flag, value);
        break;
    case LIST_DEPENDENCIES:
        options->goal = YK_CC_PREPROCESSED;
        /* fall through */
    case NOTE_DEPENDENCIES:
    case DEPENDENCY_VALUE:
        YK_ADD_WORDS(&options->dependencies, flag, value);
        break;
    case RELOCATABLE_OBJECTS:
        options->goal = YK_CC_OBJECTS;
        options->is_relocatable = true;
        break;
    case RELOCATABLE:
        options->is_relocatable = read_truth(option, value);
        break;
    case KEEP:
        options->keeps_source = true;
        break;
    case VERBOSE:
        options->is_verbose = true;
        break;
    case RUN:
        options->runs = true;
        break;
    case REFUSE:
        yk_cc_fail("YokeCL does not support %s; --keep writes the kernels as OpenCL C", flag);
    case OUTPUT:
        options->output = value;
        break;
    case OUTPUT_FOLDER:
        options->output_folder = value;
        break;
    case LANGUAGE:
        if (strcmp(value, "cu") != 0 && strcmp(value, "c") != 0 && strcmp(value, "c++") != 0)
            yk_cc_fail("-x takes cu, c or c++, not '%s'", value);
        options->language = value;
        break;
    case STANDARD:
        options->standard = value;
        break;
    case OPTIMISE:
        YK_ADD_WORDS(&options->host, yk_cc_text("-O%s", value));
        break;
    case HOST_COMPILER:
        options->host_compiler = value;
        break;
    case FUSE:
        YK_ADD_WORDS(&options->device,
                     read_truth(option, value) ? "-ffp-contract=on" : "-ffp-contract=off");
        break;
    case OPTIONS_FILE:
        read_file_of_options(options, value);
        break;
    default:
        apply_list(options, option, value);
    }
}

void yk_cc_read_options(char **arguments, struct yk_cc_options *options)
{
    for (const char *word; (word = *arguments++);) {
        const char *value = NULL;
        const struct option *option = *word == '-' ? find_option(word, &value) : NULL;
        bool takes_value = option && option->action >= IGNORE_VALUE;
        bool is_bare = strcmp(word, "-O") == 0 || strcmp(word, "-Werror") == 0;
        /* As the host's compiler means them, unless one of nvcc's values follows. */
        if (is_bare &&
            !(*arguments && (word[1] == 'O' ? strlen(*arguments) == 1
                                            : !strpbrk(*arguments, "./") && **arguments != '-')))
            option = NULL;
        if (option && takes_value && !value) {
            value = *arguments++;
            if (!value)
                yk_cc_fail("%s needs a value", word);
        }
        if (option && (takes_value || !value))
            apply(options, option, value);
        else if (*word != '-')
            YK_ADD_WORDS(&options->inputs, word);
        else if (word[1] && strchr("WfmgO", word[1]) && strcmp(word, "-m32") != 0)
            add_host_option(options, word);
        else
            yk_cc_fail("unknown option '%s'; give the host compiler's with -Xcompiler", word);
    }
}
