kernel void add(global uint *values, uint operand)
{
    values[get_global_id(0)] += operand;
}

kernel void flip(global uint *values, uint operand)
{
    values[get_global_id(0)] ^= operand;
}

kernel void count_from(global uint *values, uint operand)
{
    values[get_global_id(0)] = operand + get_global_id(0);
}
