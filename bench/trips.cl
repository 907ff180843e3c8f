kernel void transform(global const uint *input, global uint *output)
{
    size_t i = get_global_id(0);
    output[i] = 3 * input[i] + 1;
}
