/* Programs and kernels in one member's driver. Any thread. */
#pragma once

#include "member/member.h"

struct yk_source {
    const char *text, *options;
    size_t header_count;
    const char **header_names, **header_texts;
};

enum yk_build_goal {
    YK_BUILD_OBJECT,
    YK_BUILD_LIBRARY,
    YK_BUILD_EXECUTABLE,
};

struct yk_build_order {
    enum yk_build_goal goal;
    const struct yk_source *sources;
    size_t source_count;
    const char *link_options; /* NULL builds one source in one go, where it has no headers */
};

struct yk_build {
    const struct yk_member *member;
    struct yk_deferral *deferral;
    atomic_bool is_refused; /* it was put off, and then the compiler would not take the source */
    cl_program program;     /* NULL if status is an error, and while the build is put off */
    cl_int status;
    double seconds;     /* that it took */
    char *log;          /* may be NULL */
    char *kernel_names; /* of an executable that has been built, with semicolons between them */
};

/* Both take a build that has only its member. The second is for an executable without headers, and
 * puts it off: see deferral.h. */
void yk_build_now(struct yk_build *build, const struct yk_build_order *order);
void yk_build_later(struct yk_build *build, const struct yk_build_order *order);
void yk_build_clear(struct yk_build *build);

/* Whether a kernel of it would first have to wait for the compiler. */
bool yk_build_is_put_off(const struct yk_build *build);

/* Has such a build carried out beside whatever else goes on. It calls no driver. */
void yk_build_in_background(const struct yk_build *build);

/* Carries out a build that was put off. Returns whether there is a program. */
bool yk_build_catch_up(struct yk_build *build);

/* The driver's own answer, with the arguments of clGetProgramBuildInfo. */
cl_int yk_build_query(const struct yk_build *build, cl_program_build_info name, size_t size,
                      void *value, size_t *size_out);

#define YK_WARM_SHAPES 8

/* An argument as the driver last took it. */
struct yk_bound {
    size_t size; /* 0 if that is not known */
    uint64_t releases;
    unsigned char bytes[sizeof(struct yk_hidden_argument)];
};

struct yk_native_kernel {
    const struct yk_member *member;
    struct yk_build *build; /* NULL where the member has no such kernel */
    const char *name;
    _Atomic(cl_kernel) kernel; /* NULL until it is needed */
    _Atomic size_t group_size; /* the limit that the driver states for it; 0 until then */
    uint64_t warm_shapes[YK_WARM_SHAPES];
    size_t warm_count;
    struct yk_bound *bound; /* from its first launch on, if there was memory */
};

/* The build and the name must outlive the kernel. The driver learns of it only by the second, as
 * some crash over a kernel that the application never runs. */
void yk_native_kernel_open(struct yk_native_kernel *kernel, struct yk_build *build,
                           const char *name);
cl_int yk_native_kernel_catch_up(struct yk_native_kernel *kernel);
void yk_native_kernel_close(struct yk_native_kernel *kernel);

/* The driver's own answers, with the arguments of clGetKernelInfo and its like. */
cl_int yk_native_kernel_query(const struct yk_native_kernel *kernel, cl_kernel_info name,
                              size_t size, void *value, size_t *size_out);
cl_int yk_native_kernel_query_group(const struct yk_native_kernel *kernel,
                                    cl_kernel_work_group_info name, size_t size, void *value,
                                    size_t *size_out);
cl_int yk_native_kernel_query_sub_group(const struct yk_native_kernel *kernel,
                                        cl_kernel_sub_group_info name, size_t input_size,
                                        const void *input, size_t size, void *value,
                                        size_t *size_out);
cl_int yk_native_kernel_query_argument(const struct yk_native_kernel *kernel, cl_uint index,
                                       cl_kernel_arg_info name, size_t size, void *value,
                                       size_t *size_out);

/* What the driver says to this value for that argument, tried on a kernel of its own. */
cl_int yk_build_try_value(const struct yk_build *build, const char *name, cl_uint index,
                          size_t size, const void *value);
