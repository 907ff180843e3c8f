#include "cuda/compiler/device_code.h"

#include "analysis/process.h"
#include "base/array.h"
#include "cuda/compiler/chevrons.h"

#include <stdio.h>

const char *yk_cc_headers(void)
{
    return yk_cc_own_folder("../cuda/include", YK_CUDA_HEADERS, "device_launch_parameters.h");
}

/* The headers need C++11, and Clang's own CUDA has GNU's extensions as nvcc's does. */
static const char *standard_for(const char *wanted)
{
    const char *year = wanted ? strstr(wanted, "++") : "++17";
    if (!year)
        yk_cc_fail("CUDA files are C++, not %s", wanted);
    bool is_old = strcmp(year, "++03") == 0 || strcmp(year, "++98") == 0;
    return yk_cc_text("-std=gnu%s", is_old ? "++11" : year);
}

struct yk_words yk_cc_clang_command(const struct yk_cc_options *options, const char *side)
{
    struct yk_words command = {0};
    const char *headers = yk_cc_headers();
    /* A path without a toolkit keeps out any that is installed. The version decides which calls
     * Clang makes for a launch. */
    YK_ADD_WORDS(&command, YK_CLANG, "--driver-mode=g++", side, "-nocudainc", "-nocudalib",
                 yk_cc_text("--cuda-path=%s", headers), "--cuda-gpu-arch=sm_70", "-Xclang",
                 "-target-sdk-version=11.0", "-Qunused-arguments", standard_for(options->standard));
    YK_ADD_WORDS(&command, "-D__CUDACC__", "-D__NVCC__", "-D__CUDACC_VER_MAJOR__=11",
                 "-D__CUDACC_VER_MINOR__=8", "-D__CUDACC_EXTENDED_LAMBDA__", "-I", headers,
                 "-include", yk_cc_text("%s/cuda_runtime.h", headers));
    /* What nvcc lets pass. */
    YK_ADD_WORDS(&command, "-Xclang", "-fcuda-allow-variadic-functions", "-Wno-c++11-narrowing",
                 "-Wno-register", "-Wno-reserved-user-defined-literal", "-Wno-writable-strings",
                 "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument");
    /* Clang's omp.h is a package of its own. GCC's serves too, but for one attribute. */
    YK_ADD_WORDS(&command, "-idirafter", YK_GCC_HEADERS, "-D__malloc__(...)=__malloc__");
    if (options->is_relocatable)
        YK_ADD_WORDS(&command, "-D__CUDACC_RDC__");
    yk_words_add_each(&command, options->preprocessor.items);
    yk_words_add_each(&command, options->mended_files.items);
    return command;
}

/* Clang's own words for these do not name the feature. */
static void explain_errors(const char *errors)
{
    static const char *const signs[][2] = {
        {"reference to __global__ function", "dynamic parallelism: a kernel cannot launch one"},
        {"'thrust/", "NVIDIA's libraries (Thrust)"},
        {"'cub/", "NVIDIA's libraries (CUB)"},
        {"'cuda/", "NVIDIA's libraries (libcu++)"},
        {"in asm", "inline PTX"},
    };
    fputs(errors, stderr);
    for (size_t i = 0; i < YK_COUNT(signs); i++) {
        if (strstr(errors, signs[i][0]))
            fprintf(stderr, "yokecl cc: YokeCL does not support %s\n", signs[i][1]);
    }
}

static struct yk_blob compile_to_bitcode(struct yk_cc_options *options, const char *path)
{
    const char *bitcode = yk_cc_scratch_path(".bc"), *errors = yk_cc_scratch_path(".txt");
    struct yk_words command = yk_cc_clang_command(options, "--cuda-device-only");
    /* Warnings come with the host's code. With this compilation folder, lines keep their paths. */
    YK_ADD_WORDS(&command, "-w", "-c", "-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes",
                 "-fno-strict-aliasing", "-fno-discard-value-names", "-ffp-contract=on",
                 "-gline-tables-only", "--cuda-noopt-device-debug", "-fdebug-compilation-dir=.",
                 "-fno-threadsafe-statics");
    for (size_t i = 0; i < options->host.count; i++) {
        if (strcmp(options->host.items[i], "-fopenmp") == 0)
            YK_ADD_WORDS(&command, "-D_OPENMP=201511");
    }
    yk_words_add_each(&command, options->device.items);
    YK_ADD_WORDS(&command, "-o", bitcode, "-x", "cuda", path);
    if (yk_cc_run(&command, errors, options->is_verbose) == 0)
        return yk_cc_read(bitcode);
    if (yk_cc_mend_launches(yk_cc_read(errors).bytes, &options->mended_files))
        return compile_to_bitcode(options, path);
    explain_errors(yk_cc_read(errors).bytes);
    exit(EXIT_FAILURE);
}

static bool take_image(struct yk_reader *result, bool cached, void *context)
{
    (void)cached;
    struct yk_cuda_image image;
    bool is_readable = yk_cuda_image_read(result->bytes, result->left, &image);
    yk_cuda_image_clear(&image);
    if (is_readable)
        *(struct yk_blob *)context = (struct yk_blob){
            memcpy(yk_cc_keep(malloc(result->left)), result->bytes, result->left), result->left};
    return is_readable;
}

static struct yk_blob translate(const struct yk_blob *units, size_t count,
                                enum yk_cuda_purpose purpose)
{
    struct yk_writer request = {0};
    yk_put_number(&request, YK_CUDA_REQUEST);
    yk_put_number(&request, purpose);
    yk_put_number(&request, count);
    for (size_t i = 0; i < count; i++)
        yk_put_blob(&request, units[i]);
    struct yk_blob image = {0};
    char *complaint = NULL;
    const char *why = yk_frontend_ask(&request, count, take_image, &image, &complaint);
    free(request.bytes);
    if (complaint) {
        fprintf(stderr, "%s\n", (char *)yk_cc_keep(complaint));
        exit(EXIT_FAILURE);
    }
    if (why)
        yk_cc_fail("cannot translate the kernels: %s", why);
    return image;
}

struct yk_blob yk_cc_image_of(struct yk_cc_options *options, const char *path,
                              enum yk_cuda_purpose purpose)
{
    struct yk_blob bitcode = compile_to_bitcode(options, path);
    if (purpose != YK_CUDA_TO_LINK)
        return translate(&bitcode, 1, purpose);
    struct yk_writer stored = {0};
    yk_cuda_image_write(&stored, &(struct yk_cuda_image){.unlinked = bitcode});
    return (struct yk_blob){yk_cc_keep(stored.failed ? NULL : stored.bytes), stored.size};
}

struct units {
    struct yk_blob *unlinked;
    uint64_t *linked; /* hashes */
    size_t unlinked_count, unlinked_capacity, linked_count, linked_capacity;
};

static void note_image(struct units *units, const struct yk_cuda_image *image)
{
    if (!YK_RESERVE(units->unlinked, units->unlinked_capacity, units->unlinked_count + 1) ||
        !YK_RESERVE(units->linked, units->linked_capacity, units->linked_count + image->unit_count))
        yk_cc_fail("out of memory");
    bool is_new = image->unlinked.size > 0;
    for (size_t i = 0; is_new && i < units->unlinked_count; i++)
        is_new = yk_blob_hash(units->unlinked[i]) != yk_blob_hash(image->unlinked);
    if (is_new)
        units->unlinked[units->unlinked_count++] = image->unlinked;
    for (size_t i = 0; i < image->unit_count; i++)
        units->linked[units->linked_count++] = image->units[i];
}

/* An image lies in an object as it is, so its magic finds it in any format and in archives. */
static void find_images(struct units *units, struct yk_blob file)
{
    const uint64_t magic = YK_CUDA_MAGIC;
    const char *end = file.bytes + file.size;
    for (const char *at = file.bytes; (at = memmem(at, (size_t)(end - at), &magic, sizeof magic));
         at++) {
        struct yk_cuda_image image;
        if (yk_cuda_image_read(at, (size_t)(end - at), &image))
            note_image(units, &image);
        yk_cuda_image_clear(&image);
    }
}

struct yk_blob yk_cc_link_images(const struct yk_blob *files, size_t count)
{
    struct units units = {0};
    for (size_t i = 0; i < count; i++)
        find_images(&units, files[i]);
    size_t left = 0;
    for (size_t i = 0; i < units.unlinked_count; i++) {
        bool is_linked = false;
        for (size_t j = 0; j < units.linked_count; j++)
            is_linked |= units.linked[j] == yk_blob_hash(units.unlinked[i]);
        if (!is_linked)
            units.unlinked[left++] = units.unlinked[i];
    }
    free(units.linked);
    if (units.unlinked)
        yk_cc_keep(units.unlinked);
    return left ? translate(units.unlinked, left, YK_CUDA_TO_LINK) : (struct yk_blob){0};
}

const char *yk_cc_source_in(struct yk_blob stored)
{
    struct yk_cuda_image image;
    const char *source =
        yk_cc_text("%s", yk_cuda_image_read(stored.bytes, stored.size, &image) ? image.source : "");
    yk_cuda_image_clear(&image);
    return source;
}
