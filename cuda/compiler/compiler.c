/* Clang compiles a CUDA file twice: for the device, whose code the frontend translates, and for the
 * host, whose object then carries the translation. Other files go to the host's compiler. */
#include "cuda/compiler/compiler.h"

#include "base/array.h"
#include "cuda/compiler/device_code.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUNTIME "libyokecl-cuda.so"

/* As -x names it, or NULL for what only the linker reads. */
static const char *language_of(const struct yk_cc_options *options, const char *input)
{
    static const char *const suffixes[][2] = {{".cu", "cu"},   {".c", "c"},     {".cc", "c++"},
                                              {".cpp", "c++"}, {".cxx", "c++"}, {".C", "c++"}};
    if (*input == '-' || yk_cc_ends_with(input, ".o") || yk_cc_ends_with(input, ".a") ||
        yk_cc_ends_with(input, ".so"))
        return NULL;
    for (size_t i = 0; !options->language && i < YK_COUNT(suffixes); i++) {
        if (yk_cc_ends_with(input, suffixes[i][0]))
            return suffixes[i][1];
    }
    return options->language;
}

static const char *output_for(const struct yk_cc_options *options, const char *path,
                              const char *suffix)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    const char *folder = options->output_folder ? yk_cc_text("%s/", options->output_folder)
                         : *name == '-'         ? "./"
                                                : "";
    return yk_cc_text("%s%.*s%s", folder, (int)(dot ? (size_t)(dot - name) : strlen(name)), name,
                      suffix);
}

static void run_or_end(const struct yk_cc_options *options, const struct yk_words *command)
{
    if (yk_cc_run(command, NULL, options->is_verbose) != 0)
        exit(EXIT_FAILURE);
}

static struct yk_words host_command(const struct yk_cc_options *options)
{
    struct yk_words command = {0};
    struct stat status;
    const char *chosen = options->host_compiler;
    if (chosen && stat(chosen, &status) == 0 && S_ISDIR(status.st_mode))
        chosen = yk_cc_text("%s/g++", chosen);
    if (chosen || yk_cc_is_on_path("g++"))
        YK_ADD_WORDS(&command, chosen ? chosen : "g++");
    else
        YK_ADD_WORDS(&command, YK_CLANG, "--driver-mode=g++");
    return command;
}

static struct yk_words cuda_command(const struct yk_cc_options *options, struct yk_blob image)
{
    struct yk_words command = yk_cc_clang_command(options, "--cuda-host-only");
    if (image.size) {
        const char *path = yk_cc_scratch_path(".image");
        yk_cc_write(path, image);
        YK_ADD_WORDS(&command, "-Xclang", "-fcuda-include-gpubinary", "-Xclang", path);
    }
    return command;
}

static void keep_source(const struct yk_cc_options *options, const char *path, struct yk_blob image)
{
    const char *source = options->keeps_source ? yk_cc_source_in(image) : "";
    if (*source)
        yk_cc_write(output_for(options, path, ".cu.cl"), (struct yk_blob){source, strlen(source)});
}

/* `output` is NULL for standard output. */
static void compile(struct yk_cc_options *options, const char *path, const char *output)
{
    const char *language = language_of(options, path);
    bool preprocesses =
        options->goal == YK_CC_PREPROCESSED || options->goal == YK_CC_PREPROCESSED_FILES;
    struct yk_words command;
    if (access(path, R_OK) != 0)
        yk_cc_fail("cannot read %s: %s", path, strerror(errno));
    if (strcmp(language, "cu") == 0) {
        struct yk_blob image = {0};
        if (!preprocesses)
            image = yk_cc_image_of(options, path,
                                   options->is_relocatable ? YK_CUDA_TO_LINK : YK_CUDA_TO_RUN);
        keep_source(options, path, image);
        command = cuda_command(options, image);
        language = "cuda";
    } else {
        command = host_command(options);
        YK_ADD_WORDS(&command, "-D__NVCC__", "-I", yk_cc_headers());
        yk_words_add_each(&command, options->preprocessor.items);
        if (options->standard && !strstr(options->standard, "++") == !strstr(language, "++"))
            YK_ADD_WORDS(&command, yk_cc_text("-std=%s", options->standard));
    }
    yk_words_add_each(&command, options->host.items);
    if (preprocesses || options->goal == YK_CC_OBJECTS)
        yk_words_add_each(&command, options->dependencies.items);
    YK_ADD_WORDS(&command, preprocesses ? "-E" : "-c", "-x", language, path, output ? "-o" : NULL,
                 output);
    run_or_end(options, &command);
}

/* Clang registers an image only for a file that has something on the device. */
static void make_image_object(const struct yk_cc_options *options, struct yk_blob image,
                              const char *output)
{
    static const char anchor[] = "namespace { __attribute__((used)) __device__ char anchor; }\n";
    const char *path = yk_cc_scratch_path(".cu");
    yk_cc_write(path, (struct yk_blob){anchor, strlen(anchor)});
    struct yk_words command = cuda_command(&(struct yk_cc_options){0}, image);
    YK_ADD_WORDS(&command, "-fPIC", "-c", path, "-o", output);
    run_or_end(options, &command);
}

/* The object or archive that an input stands for, or NULL. */
static const char *file_for(const struct yk_words *inputs, const char *input)
{
    if (*input != '-')
        return input;
    for (size_t i = 0; input[1] == 'l' && i < inputs->count; i++) {
        if (strncmp(inputs->items[i], "-L", 2) != 0)
            continue;
        const char *archive = yk_cc_text("%s/lib%s.a", inputs->items[i] + 2, input + 2);
        if (access(archive, R_OK) == 0)
            return archive;
    }
    return NULL;
}

static void link_inputs(const struct yk_cc_options *options, const struct yk_words *inputs,
                        const char *output)
{
    struct yk_blob *files = yk_cc_keep(calloc(inputs->count, sizeof *files));
    size_t count = 0;
    bool uses_clangs_openmp = false;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *path = file_for(inputs, inputs->items[i]);
        if (!path || strstr(basename(path), ".so"))
            continue;
        struct yk_blob file = files[count++] = yk_cc_read(path);
        uses_clangs_openmp |= memmem(file.bytes, file.size, "__kmpc_", strlen("__kmpc_")) != NULL;
    }
    struct yk_blob image = yk_cc_link_images(files, count);
    keep_source(options, output, image);
    if (options->goal == YK_CC_DEVICE_LINK) {
        make_image_object(options, image, output);
        return;
    }
    struct yk_words command = host_command(options);
    if (image.size) {
        YK_ADD_WORDS(&command, yk_cc_scratch_path(".o"));
        make_image_object(options, image, command.items[command.count - 1]);
    }
    if (uses_clangs_openmp)
        YK_ADD_WORDS(&command, "-Wl,--push-state,--no-as-needed,-l:libomp.so.5,--pop-state");
    const char *folder = yk_cc_own_folder("../cuda", YK_CUDA_LIBRARIES, RUNTIME);
    yk_words_add_each(&command, options->host.items);
    yk_words_add_each(&command, inputs->items);
    YK_ADD_WORDS(&command, yk_cc_text("%s/" RUNTIME, folder), "-Xlinker", "-rpath", "-Xlinker",
                 folder, "-Wl,--allow-shlib-undefined", "-lstdc++", "-lm", "-pthread", "-o",
                 output);
    run_or_end(options, &command);
}

static void archive(const struct yk_cc_options *options, const struct yk_words *inputs,
                    const char *output)
{
    struct yk_words command = {0};
    remove(output);
    YK_ADD_WORDS(&command, "ar", "qcs", "--", output);
    for (size_t i = 0; i < inputs->count; i++)
        YK_ADD_WORDS(&command, *inputs->items[i] == '-' ? NULL : inputs->items[i]);
    run_or_end(options, &command);
}

static void check_inputs(const struct yk_cc_options *options, bool links)
{
    size_t count = 0;
    for (size_t i = 0; i < options->inputs.count; i++) {
        const char *input = options->inputs.items[i];
        count += links ? *input != '-' : language_of(options, input) != NULL;
        struct stat one, other;
        if (options->output && stat(input, &one) == 0 && stat(options->output, &other) == 0 &&
            one.st_dev == other.st_dev && one.st_ino == other.st_ino)
            yk_cc_fail("the output would replace the input %s", input);
    }
    if (count == 0)
        yk_cc_fail(links ? "name a file to compile or link" : "name a .cu, .c or .cpp file");
    if (count > 1 && !links && options->output)
        yk_cc_fail("-o names one output, but there are %zu files to compile", count);
}

int yk_cuda_compile(int count, char **arguments)
{
    (void)count;
    struct yk_cc_options options = {0};
    yk_cc_read_options(arguments + 1, &options);
    if (options.goal == YK_CC_VERSION) {
        puts("yokecl cc " YK_VERSION ", for the language of CUDA, release 11.8, V11.8.0");
        return EXIT_SUCCESS;
    }
    bool links = options.goal == YK_CC_PROGRAM || options.goal == YK_CC_DEVICE_LINK ||
                 options.goal == YK_CC_ARCHIVE;
    check_inputs(&options, links);
    struct yk_words inputs = {0};
    for (size_t i = 0; i < options.inputs.count; i++) {
        const char *input = options.inputs.items[i], *output = options.output;
        if (links)
            output = language_of(&options, input) ? yk_cc_scratch_path(".o") : input;
        else if (!output && options.goal != YK_CC_PREPROCESSED)
            output =
                output_for(&options, input, options.goal == YK_CC_OBJECTS ? ".o" : ".cu.cpp.ii");
        if (language_of(&options, input))
            compile(&options, input, output);
        YK_ADD_WORDS(&inputs, output);
    }
    static const char *const usual[] = {
        [YK_CC_PROGRAM] = "a.out", [YK_CC_DEVICE_LINK] = "a_dlink.o", [YK_CC_ARCHIVE] = "a.a"};
    if (!links)
        return EXIT_SUCCESS;
    const char *output = options.output ? options.output : usual[options.goal];
    (options.goal == YK_CC_ARCHIVE ? archive : link_inputs)(&options, &inputs, output);
    if (!options.runs || options.goal != YK_CC_PROGRAM)
        return EXIT_SUCCESS;
    struct yk_words program = {0};
    YK_ADD_WORDS(&program, yk_cc_text("%s%s", *output == '/' ? "" : "./", output));
    return yk_cc_run(&program, NULL, options.is_verbose);
}

const char *yk_cuda_source_to_explain(const char *path, char **options)
{
    struct yk_cc_options read = {0};
    yk_cc_read_options(options, &read);
    return yk_cc_source_in(yk_cc_image_of(&read, path, YK_CUDA_TO_EXPLAIN));
}
