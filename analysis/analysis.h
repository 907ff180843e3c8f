/* What kernels read and write, and the source that members build. Safe on any thread. */
#pragma once

#include "analysis/table.h"
#include "base/directive.h"
#include "base/footprint.h"
#include "base/grid.h"
#include "base/lists.h"
#include "base/window.h"

struct yk_header {
    char *name;
    char *text;
};

/* One translation unit. It owns its strings, which come from malloc. */
struct yk_unit {
    char *source;
    char *options; /* as the application gave them; never NULL */
    struct yk_header *headers;
    size_t header_count;
    bool bundled;     /* `headers` holds all that it includes */
    char *predefined; /* directives that stand for the compiler's own macros, or NULL */
};

/* The device that the application sees, as far as source text can tell. */
struct yk_target {
    const char *extensions;  /* extensions and OpenCL C features, separated by spaces */
    unsigned opencl_version; /* __OPENCL_VERSION__ */
    bool images;
};

enum yk_parameter_kind {
    YK_PARAMETER_VALUE,
    YK_PARAMETER_BUFFER, /* a global or constant pointer */
    YK_PARAMETER_LOCAL,
    YK_PARAMETER_IMAGE,
    YK_PARAMETER_SAMPLER,
};

struct yk_parameter {
    enum yk_parameter_kind kind;
    size_t size;                /* of a value */
    bool shapes_footprint;      /* a value that footprints or the work estimate depend on */
    uint64_t period;            /* of that dependence, or 0: see period.h */
    bool written;               /* a buffer or image that the kernel may write */
    bool is_table;              /* a buffer whose contents an access directive reads */
    bool holds_indices;         /* a buffer that it only reads, and that addresses come from */
    bool is_indexed;            /* with those */
    bool holds_records;         /* of a list, whose order may differ from run to run */
    bool is_misdeclared;        /* a directive for it is wrong, so none counts */
    size_t element_size;        /* of a value, or of what a pointer points to */
    bool is_integer, is_signed; /* the same */
    char *name;
    char *type; /* as Clang spells it, with typedefs resolved */
};

struct yk_kernel_facts {
    char *name;
    size_t parameter_count; /* without the hidden one, which every rewritten kernel has */
    struct yk_parameter *parameters;
    char *whole_because;     /* why no launch of it may be split, or NULL */
    char *whole_place;       /* FILE:LINE of that reason, or NULL */
    bool lead_only;          /* its result depends on the device; implies whole_because */
    bool needs_architecture; /* it runs only on members that have the lead's */
    bool uses_double;        /* a driver without double would quietly compute in float */
    bool prints;             /* it calls printf; implies whole_because */
    struct yk_footprint_program *program;
    struct yk_declaration *declarations; /* the ranges of its directives */
    size_t declaration_count;
    uint64_t required_local_size[3]; /* zeroes without reqd_work_group_size */
};

/* Immutable once made and directed. */
struct yk_analysis {
    size_t unit_count;
    char **texts;     /* per unit: preprocessed and rewritten, with the user's line numbers */
    char **guarded;   /* the same with guards (frontend/guards.h), or NULL where it needs none */
    char **options;   /* per unit: what a driver must be given with that text */
    bool warns;       /* Clang has something to say about the source */
    bool is_complete; /* it seems to need no function from another unit */
    size_t kernel_count;
    struct yk_kernel_facts *kernels;
};

/* Adds the files that the unit includes to its headers, so that later steps never read them from
 * disk. Headers that are there already (clCompileProgram's) come first in the search. Each gets
 * the name under which the source finds it, so clCompileProgram can take them as they are. Returns
 * false, and changes nothing, if that failed. */
bool yk_unit_bundle(struct yk_unit *unit, const struct yk_target *target);
bool yk_unit_copy(struct yk_unit *unit, const struct yk_unit *from);
void yk_unit_clear(struct yk_unit *unit);

/* Analyses bundled units that link into one program, through the disk cache and the frontend
 * process. On failure it returns NULL and sets `*why` to a static phrase for the report. */
struct yk_analysis *yk_analyse(const struct yk_unit *units, size_t unit_count,
                               const struct yk_target *target, const char **why);

/* For units that have been analysed: only their texts, whose kernels take that kind of window. */
struct yk_analysis *yk_rewrite_for_windows(const struct yk_unit *units, size_t unit_count,
                                           const struct yk_target *target, enum yk_window_kind kind,
                                           const char **why);
void yk_analysis_free(struct yk_analysis *analysis);

/* Adds a directive to those of the kernel's pragmas, and warns if it is wrong. Returns false if
 * memory ran out; the analysis must then not be used. */
bool yk_kernel_direct(struct yk_kernel_facts *kernel, const struct yk_directive_source *source);

/* Both steps for one unit. On failure `*complaint` is Clang's message, from malloc, or NULL. */
struct yk_analysis *yk_bundle_and_analyse(struct yk_unit *unit, const struct yk_target *target,
                                          const char **why, char **complaint);

/* Where an image's pixels lie. The layers of a 1D array are its rows, and those of a 2D array its
 * slices. Extents that an image lacks are 1. */
struct yk_pixel_layout {
    uint64_t extent[3];
    uint64_t pitch[3]; /* bytes from one pixel, row and slice to the next */
};

enum yk_sampler_trait {
    YK_SAMPLER_NORMALISED = 1,
    YK_SAMPLER_LINEAR = 2,
    YK_SAMPLER_REPEATS = 4, /* mirrored or not */
};

struct yk_argument {
    const void *value;             /* the bytes of a value, or of a buffer that is a table */
    uint64_t size;                 /* of the value, or of the buffer (0 for a null one) or image */
    struct yk_pixel_layout pixels; /* of an image */
    unsigned sampler_traits;       /* of a sampler */
    struct yk_table *table;        /* the root of a buffer that holds indices, or NULL */
    uint64_t table_offset;
};

/* Pure. Fills one zeroed footprint per parameter for a box of a launch; only buffers and images
 * get bytes, counted from their start and clipped to their size. It may say too much, never too
 * little, whatever `whole_because` says and even if arguments alias. Returns false if memory ran
 * out. The caller clears the footprints either way. */
bool yk_footprint_evaluate(const struct yk_kernel_facts *kernel, const struct yk_grid *grid,
                           const struct yk_box *box, const struct yk_argument *arguments,
                           struct yk_footprint *footprints);

/* Pure. The lists that a launch appends to, with parameters in place of buffers. Returns false if
 * memory ran out. */
bool yk_lists_evaluate(const struct yk_kernel_facts *kernel, const struct yk_grid *grid,
                       const struct yk_argument *arguments, struct yk_lists *lists);

/* FILE:LINE of an access to that parameter whose index is not followed, or NULL. */
const char *yk_place_of_loose_access(const struct yk_kernel_facts *kernel, size_t parameter);

/* Pure. A rough count of the operations that one work-item runs, loops included. `*guessed` is the
 * part of them beyond the first turns of loops whose length depends on data. */
double yk_kernel_work(const struct yk_kernel_facts *kernel, const struct yk_grid *grid,
                      const struct yk_argument *arguments, double *guessed);

/* The same for a kernel without loops, whatever the launch; 0 for any other. */
uint64_t yk_kernel_fixed_work(const struct yk_kernel_facts *kernel);
