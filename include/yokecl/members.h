/* cl_yoke_members: lists the real devices behind YokeCL's one device.
 *
 * The platform and the device name this extension. Get the function with
 * clGetExtensionFunctionAddressForPlatform(platform, "clGetMemberInfoYOKE"). */
#ifndef YOKECL_MEMBERS_H
#define YOKECL_MEMBERS_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_yoke_members 1
#define CL_YOKE_MEMBERS_EXTENSION_NAME "cl_yoke_members"

typedef cl_uint cl_member_info_yoke;

#define CL_MEMBER_COUNT_YOKE 1         /* cl_uint: all members, whatever the index */
#define CL_MEMBER_NAME_YOKE 2          /* char[]: as in the configuration and the report */
#define CL_MEMBER_DEVICE_NAME_YOKE 3   /* char[] */
#define CL_MEMBER_PLATFORM_NAME_YOKE 4 /* char[] */
#define CL_MEMBER_TYPE_YOKE 5          /* cl_device_type */
#define CL_MEMBER_COMPUTE_UNITS_YOKE 6 /* cl_uint: those that YokeCL uses */
#define CL_MEMBER_MEMORY_SIZE_YOKE 7   /* cl_ulong: bytes */
#define CL_MEMBER_IS_LEAD_YOKE 8       /* cl_bool: the device has this member's limits */
#define CL_MEMBER_IS_SHARED_YOKE 9     /* cl_bool: it computes on the host's own bytes */

/* Answers like clGetDeviceInfo, for the member with that index, from 0. Returns CL_INVALID_DEVICE
 * for another device, and CL_INVALID_VALUE for an unknown index or name, or too little room. */
typedef cl_int(CL_API_CALL *clGetMemberInfoYOKE_fn)(cl_device_id device, cl_uint index,
                                                    cl_member_info_yoke name, size_t size,
                                                    void *value, size_t *size_out);

#ifdef __cplusplus
}
#endif

#endif
