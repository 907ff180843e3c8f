#include "icd/api/api.h"

static cl_int read_properties(const cl_sampler_properties *properties, struct yk_sampling *sampling)
{
    cl_uint *const fields[] = {&sampling->normalised, &sampling->addressing, &sampling->filter};
    unsigned seen = 0;
    for (; properties && *properties; properties += 2) {
        cl_sampler_properties field = *properties - CL_SAMPLER_NORMALIZED_COORDS;
        REQUIRE(field < 3 && properties[1] <= CL_UINT_MAX, CL_INVALID_VALUE,
                "not a property of a sampler");
        REQUIRE(!(seen >> field & 1), CL_INVALID_VALUE, "a property is given twice");
        seen |= 1U << field;
        *fields[field] = (cl_uint)properties[1];
    }
    return CL_SUCCESS;
}

static cl_int create_sampler(cl_context handle, struct yk_sampling sampling,
                             const cl_sampler_properties *properties, struct yk_sampler **sampler)
{
    REQUIRE_CONTEXT(context, handle);
    REQUIRE(yk_device()->lead->limits.images, CL_INVALID_OPERATION, "the device has no images");
    TRY(read_properties(properties, &sampling));
    REQUIRE(sampling.normalised <= CL_TRUE, CL_INVALID_VALUE, "not a boolean");
    REQUIRE(sampling.addressing >= CL_ADDRESS_NONE &&
                sampling.addressing <= CL_ADDRESS_MIRRORED_REPEAT,
            CL_INVALID_VALUE, "not an addressing mode");
    REQUIRE(sampling.filter == CL_FILTER_NEAREST || sampling.filter == CL_FILTER_LINEAR,
            CL_INVALID_VALUE, "not a filter mode");
    *sampler = yk_sampler_new(context);
    REQUIRE_MEMORY(*sampler);
    (*sampler)->sampling = sampling;
    yk_keep_properties(&(*sampler)->properties, properties);
    return CL_SUCCESS;
}

cl_sampler yk_api_create_sampler(cl_context context, cl_bool normalised,
                                 cl_addressing_mode addressing, cl_filter_mode filter,
                                 cl_int *status)
{
    const struct yk_sampling sampling = {normalised, addressing, filter, {0}};
    CREATE(sampler, status, create_sampler, context, sampling, NULL);
}

cl_sampler yk_api_create_sampler_with_properties(cl_context context,
                                                 const cl_sampler_properties *properties,
                                                 cl_int *status)
{
    const struct yk_sampling defaults = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, {0}};
    CREATE(sampler, status, create_sampler, context, defaults, properties);
}

cl_int yk_api_get_sampler_info(cl_sampler handle, cl_sampler_info name, size_t size, void *value,
                               size_t *size_out)
{
    REQUIRE_OBJECT(sampler, sampler, handle, YK_OBJECT_SAMPLER, CL_INVALID_SAMPLER);
    const struct yk_question question = {size, value, size_out};
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return yk_answer_references(question, &sampler->object);
    case CL_SAMPLER_CONTEXT:
        return ANSWER(cl_context, (cl_context)sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS:
        return ANSWER(cl_bool, sampler->sampling.normalised);
    case CL_SAMPLER_ADDRESSING_MODE:
        return ANSWER(cl_addressing_mode, sampler->sampling.addressing);
    case CL_SAMPLER_FILTER_MODE:
        return ANSWER(cl_filter_mode, sampler->sampling.filter);
    case CL_SAMPLER_PROPERTIES:
        return yk_answer_properties(question, &sampler->properties);
    default:
        return UNKNOWN_QUERY;
    }
}
