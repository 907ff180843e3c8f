/* Calls of features that the device does not offer, where CL_INVALID_OPERATION alone will not do.
 */
#include "icd/api/api.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void *refuse(cl_context context, cl_int status, const char *rule, cl_int *status_out)
{
    if (!yk_object_from(context, YK_OBJECT_CONTEXT))
        status = CL_INVALID_CONTEXT;
    return yk_created(yk_refuse("create", status, rule), NULL, status_out);
}

cl_mem yk_api_create_from_gl_buffer(cl_context context, cl_mem_flags flags, cl_GLuint object,
                                    cl_int *status)
{
    return refuse(context, CL_INVALID_CONTEXT, "no context shares with OpenGL", status);
}

cl_mem yk_api_create_from_gl_texture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                                     cl_GLint level, cl_GLuint texture, cl_int *status)
{
    return yk_api_create_from_gl_buffer(context, flags, texture, status);
}

cl_event yk_api_create_event_from_glsync_khr(cl_context context, cl_GLsync sync, cl_int *status)
{
    return refuse(context, CL_INVALID_CONTEXT, "no context shares with OpenGL", status);
}

cl_mem yk_api_create_from_egl_image_khr(cl_context context, CLeglDisplayKHR display,
                                        CLeglImageKHR image, cl_mem_flags flags,
                                        const cl_egl_image_properties_khr *properties,
                                        cl_int *status)
{
    return refuse(context, CL_INVALID_OPERATION, "the device does not offer EGL images", status);
}

cl_event yk_api_create_event_from_egl_sync_khr(cl_context context, CLeglSyncKHR sync,
                                               CLeglDisplayKHR display, cl_int *status)
{
    return refuse(context, CL_INVALID_OPERATION, "the device does not offer EGL events", status);
}

cl_mem yk_api_create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
                          cl_uint packets, const cl_pipe_properties *properties, cl_int *status)
{
    return refuse(context, CL_INVALID_OPERATION, "the device does not offer pipes", status);
}

cl_program yk_api_create_program_with_il(cl_context context, const void *il, size_t size,
                                         cl_int *status)
{
    return refuse(context, CL_INVALID_OPERATION, "the device takes no intermediate language",
                  status);
}

cl_program yk_api_create_program_with_built_in_kernels(cl_context context, cl_uint device_count,
                                                       const cl_device_id *devices,
                                                       const char *names, cl_int *status)
{
    cl_int verdict = yk_check_devices(device_count, devices);
    return refuse(context, verdict ? verdict : CL_INVALID_VALUE, "there are no built-in kernels",
                  status);
}

void *yk_api_svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, unsigned alignment)
{
    return refuse(context, CL_INVALID_OPERATION, "the device does not offer SVM", NULL);
}

void yk_api_svm_free(cl_context context, void *pointer)
{
    refuse(context, CL_INVALID_OPERATION, "the device does not offer SVM", NULL);
}

cl_int yk_api_get_pipe_info(cl_mem pipe, cl_pipe_info name, size_t size, void *value,
                            size_t *size_out)
{
    return yk_refuse(__func__, CL_INVALID_MEM_OBJECT, "not a pipe");
}
