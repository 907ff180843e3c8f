#include "member/discovery.h"

#include "base/array.h"
#include "base/log.h"
#include "member/quirks.h"

#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#define NVIDIA_PCI_BUS 0x4008
#define NVIDIA_PCI_SLOT 0x4009
#define NVIDIA_PCI_DOMAIN 0x400A

struct amd_topology {
    cl_uint type;
    cl_uchar unused[17], bus, device, function;
};

struct search {
    struct yk_discovery *found;
    size_t facts_capacity, device_capacity;
};

#define QUERY(vendor, name, value)                                                                 \
    ((vendor)->calls->clGetDeviceInfo((vendor)->device, name, sizeof(value), &(value), NULL) ==    \
     CL_SUCCESS)

static bool has_extension(const struct yk_vendor_device *vendor, const char *name)
{
    char extensions[16384] = "";
    return QUERY(vendor, CL_DEVICE_EXTENSIONS, extensions) && strstr(extensions, name);
}

static void read_identity(const struct yk_vendor_device *vendor, struct yk_device_facts *facts)
{
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    if (has_extension(vendor, "cl_khr_device_uuid") && QUERY(vendor, CL_DEVICE_UUID_KHR, uuid))
        for (size_t i = 0; i < sizeof uuid; i++)
            snprintf(facts->uuid + 2 * i, 3, "%02x", uuid[i]);

    cl_device_pci_bus_info_khr pci = {0};
    bool known = has_extension(vendor, "cl_khr_pci_bus_info") &&
                 QUERY(vendor, CL_DEVICE_PCI_BUS_INFO_KHR, pci);
    if (!known && has_extension(vendor, "cl_nv_device_attribute_query"))
        known = QUERY(vendor, NVIDIA_PCI_BUS, pci.pci_bus) &&
                QUERY(vendor, NVIDIA_PCI_SLOT, pci.pci_device) &&
                QUERY(vendor, NVIDIA_PCI_DOMAIN, pci.pci_domain);
    struct amd_topology topology;
    if (!known && has_extension(vendor, "cl_amd_device_attribute_query") &&
        QUERY(vendor, CL_DEVICE_TOPOLOGY_AMD, topology) &&
        topology.type == CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD) {
        pci = (cl_device_pci_bus_info_khr){0, topology.bus, topology.device, topology.function};
        known = true;
    }
    if (known)
        snprintf(facts->pci_address, sizeof facts->pci_address, "%04x:%02x:%02x.%x", pci.pci_domain,
                 pci.pci_bus, pci.pci_device, pci.pci_function);
}

static const char *why_unusable(const struct yk_vendor_device *vendor)
{
    cl_bool available = CL_FALSE, compiler = CL_FALSE, little_endian = CL_FALSE;
    if (!QUERY(vendor, CL_DEVICE_AVAILABLE, available) || !available)
        return "its driver says that it is not available";
    if (!QUERY(vendor, CL_DEVICE_COMPILER_AVAILABLE, compiler) || !compiler)
        return "it has no compiler";
    if (!QUERY(vendor, CL_DEVICE_ENDIAN_LITTLE, little_endian) ||
        !little_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return "its byte order is not the host's";
    return NULL;
}

static void describe(const struct yk_vendor_device *vendor, const char *library,
                     struct yk_device_facts *facts)
{
    *facts = (struct yk_device_facts){.unusable = why_unusable(vendor)};
    snprintf(facts->driver, sizeof facts->driver, "%.255s", library);
    vendor->calls->clGetPlatformInfo(vendor->platform, CL_PLATFORM_NAME, sizeof facts->platform - 1,
                                     facts->platform, NULL);
    cl_device_type type = 0;
    if (!QUERY(vendor, CL_DEVICE_NAME, facts->name) || !QUERY(vendor, CL_DEVICE_TYPE, type) ||
        !QUERY(vendor, CL_DEVICE_MAX_COMPUTE_UNITS, facts->compute_units) ||
        !QUERY(vendor, CL_DEVICE_MAX_CLOCK_FREQUENCY, facts->megahertz) ||
        !QUERY(vendor, CL_DEVICE_GLOBAL_MEM_SIZE, facts->memory_bytes))
        facts->unusable = "its driver does not answer basic queries";
    facts->type = type & CL_DEVICE_TYPE_CPU           ? YK_DEVICE_CPU
                  : type & CL_DEVICE_TYPE_GPU         ? YK_DEVICE_GPU
                  : type & CL_DEVICE_TYPE_ACCELERATOR ? YK_DEVICE_ACCELERATOR
                                                      : YK_DEVICE_OTHER;

    cl_bool unified = CL_FALSE;
    facts->integrated = facts->type == YK_DEVICE_GPU &&
                        QUERY(vendor, CL_DEVICE_HOST_UNIFIED_MEMORY, unified) && unified;
    if (!QUERY(vendor, CL_DEVICE_VENDOR_ID, facts->vendor_id))
        facts->vendor_id = 0;
    /* A simulator claims to be every kind of device at once. */
    facts->simulated = (type & CL_DEVICE_TYPE_CPU) && (type & CL_DEVICE_TYPE_GPU);
    yk_find_quirks(facts);
    read_identity(vendor, facts);
}

static void add_platform(struct search *search, cl_platform_id platform, const char *library)
{
    struct yk_discovery *found = search->found;
    for (size_t i = 0; i < found->count; i++)
        if (found->devices[i].platform == platform)
            return;

    const cl_icd_dispatch *calls = *(const cl_icd_dispatch *const *)platform;
    cl_device_id devices[64];
    cl_uint count = 0;
    if (calls->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, YK_COUNT(devices), devices, &count))
        return;
    for (cl_uint i = 0; i < YK_MIN(count, YK_COUNT(devices)); i++) {
        if (!YK_RESERVE(found->facts, search->facts_capacity, found->count + 1) ||
            !YK_RESERVE(found->devices, search->device_capacity, found->count + 1))
            return;
        found->devices[found->count] = (struct yk_vendor_device){calls, platform, devices[i]};
        describe(&found->devices[found->count], library, &found->facts[found->count]);
        found->count++;
    }
}

static void add_library(struct search *search, const char *library)
{
    /* With global symbols, one driver answers for another. With lazy ones, it may later bind to
     * another's copy of Clang. */
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        yk_warn("skipping a driver that will not load: %s", dlerror());
        return;
    }
    void *(*lookup)(const char *) = dlsym(handle, "clGetExtensionFunctionAddress");
    if (lookup && lookup(YK_IDENTITY_FUNCTION)) {
        yk_debug("skipping %s, which is YokeCL", library);
        return;
    }
    clIcdGetPlatformIDsKHR_fn list = lookup ? lookup("clIcdGetPlatformIDsKHR") : NULL;
    if (!list) {
        yk_warn("skipping %s, which is not an OpenCL driver", library);
        return;
    }
    cl_platform_id platforms[16];
    cl_uint count = 0;
    if (list(YK_COUNT(platforms), platforms, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < YK_MIN(count, YK_COUNT(platforms)); i++)
        add_platform(search, platforms[i], library);
}

static void add_icd_file(struct search *search, const char *path)
{
    char line[PATH_MAX] = "";
    FILE *file = fopen(path, "re");
    if (!file) {
        yk_warn("skipping %s: %s", path, strerror(errno));
        return;
    }
    size_t length = fgets(line, sizeof line, file) ? strlen(line) : 0;
    fclose(file);
    while (length && isspace((unsigned char)line[length - 1]))
        line[--length] = '\0';
    if (length)
        add_library(search, line + strspn(line, " \t"));
    else
        yk_warn("skipping %s, which names no library", path);
}

static bool is_icd_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ".icd") == 0;
}

/* Not alphasort: the order of members must not depend on the locale. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void add_folder(struct search *search, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, by_name);
    if (count < 0) {
        yk_warn("skipping %s: %s", folder, strerror(errno));
        return;
    }
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        if (is_icd_name(entries[i]->d_name) &&
            snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name) < PATH_MAX)
            add_icd_file(search, path);
        free(entries[i]);
    }
    free((void *)entries);
}

void yk_discover(const char *const *drivers, struct yk_discovery *found)
{
    *found = (struct yk_discovery){0};
    struct search search = {.found = found};
    for (; *drivers; drivers++) {
        struct stat status;
        if (stat(*drivers, &status) == 0 && S_ISDIR(status.st_mode))
            add_folder(&search, *drivers);
        else if (is_icd_name(*drivers))
            add_icd_file(&search, *drivers);
        else
            add_library(&search, *drivers);
    }
}

void yk_discovery_clear(struct yk_discovery *found)
{
    free(found->facts);
    free(found->devices);
    *found = (struct yk_discovery){0};
}
