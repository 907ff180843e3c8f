/* nvcc's command line, sorted by the step that each part is for. */
#pragma once

#include "cuda/compiler/support.h"

enum yk_cc_goal {
    YK_CC_PROGRAM,
    YK_CC_OBJECTS,
    YK_CC_PREPROCESSED, /* or the dependencies */
    YK_CC_PREPROCESSED_FILES,
    YK_CC_DEVICE_LINK,
    YK_CC_ARCHIVE,
    YK_CC_VERSION,
};

struct yk_cc_options {
    enum yk_cc_goal goal;
    const char *output, *output_folder, *language, *standard, *host_compiler; /* or NULL */
    bool is_relocatable, keeps_source, is_verbose, runs;
    struct yk_words preprocessor; /* for every compilation */
    struct yk_words device;
    struct yk_words host;         /* for the host's code, and for the link */
    struct yk_words dependencies; /* -MD and its like */
    struct yk_words mended_files; /* see chevrons.h */
    struct yk_words inputs;       /* files and the linker's options, in their order */
};

/* `arguments` ends with NULL. A mistake ends the process. */
void yk_cc_read_options(char **arguments, struct yk_cc_options *options);
