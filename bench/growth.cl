kernel void number(global uint *values)
{
    values[get_global_id(0)] = get_global_id(0);
}

kernel void strike(global uchar *is_prime, int p, int n)
{
    int at = p * (p + get_global_id(0));
    if (at < n)
        is_prime[at] = 0;
}

kernel void invert_tile(global uint *values, int first, int width)
{
    size_t at = first + get_global_id(1) * width + get_global_id(0);
    values[at] = ~values[at];
}
