/* The steps that concern device code. Each ends the process if it fails. */
#pragma once

#include "cuda/compiler/options.h"

/* The folder of CUDA's headers. */
const char *yk_cc_headers(void);

/* Clang and the options with which it reads a CUDA file, for the host or for the device. */
struct yk_words yk_cc_clang_command(const struct yk_cc_options *options, const char *side);

/* The stored image of a CUDA file. It may add to the options' mended files. */
struct yk_blob yk_cc_image_of(struct yk_cc_options *options, const char *path,
                              enum yk_cuda_purpose purpose);

/* The stored image that links the relocatable code in these objects and archives, or an empty blob
 * if none of it is left to link. */
struct yk_blob yk_cc_link_images(const struct yk_blob *files, size_t count);

/* The OpenCL C in a stored image. */
const char *yk_cc_source_in(struct yk_blob stored);
