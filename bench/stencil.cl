/* One step of heat diffusion. The border keeps its values. */
kernel void diffuse(global const float *from, global float *to, int size)
{
    int x = get_global_id(0), y = get_global_id(1);
    int at = y * size + x;
    if (x > 0 && x < size - 1 && y > 0 && y < size - 1)
        to[at] = 0.2f * (from[at] + from[at - 1] + from[at + 1] + from[at - size] + from[at + size]);
    else
        to[at] = from[at];
}
