/* What a device's compiler and driver offer. */
#pragma once

#include "member/member.h"

/* Its extensions and OpenCL C features, with spaces between them, from malloc; or NULL. A driver of
 * OpenCL 2 has no list of features, and gets those that its version implies. */
char *yk_device_features(const struct yk_vendor_device *device);

/* The same, of all that it offers and YokeCL does not. */
char *yk_device_hidden_features(const struct yk_vendor_device *device);

/* The newest OpenCL C that it compiles, up to 300. */
unsigned yk_device_language(const struct yk_vendor_device *device);

/* Equal for devices on which code that depends on the hardware does the same: they have one driver,
 * architecture and width of sub-groups. */
uint64_t yk_device_architecture(const struct yk_vendor_device *device,
                                const struct yk_device_facts *facts, const char *features);
