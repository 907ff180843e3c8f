constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define Z ((int)get_global_id(2))
#define HERE ((Z * get_global_size(1) + Y) * get_global_size(0) + X)

kernel void read_1d(read_only image1d_t image, global uint4 *pixels)
{
    pixels[HERE] = read_imageui(image, nearest, X);
}

kernel void read_1d_buffer(read_only image1d_buffer_t image, global uint4 *pixels)
{
    pixels[HERE] = read_imageui(image, X);
}

kernel void read_1d_array(read_only image1d_array_t image, global uint4 *pixels)
{
    pixels[HERE] = read_imageui(image, nearest, (int2)(X, Y));
}

kernel void read_2d(read_only image2d_t image, global uint4 *pixels)
{
    pixels[HERE] = read_imageui(image, nearest, (int2)(X, Y));
}

kernel void read_2d_array(read_only image2d_array_t image, global uint4 *pixels)
{
    pixels[HERE] = read_imageui(image, nearest, (int4)(X, Y, Z, 0));
}

kernel void read_3d(read_only image3d_t image, global uint4 *pixels)
{
    pixels[HERE] = read_imageui(image, nearest, (int4)(X, Y, Z, 0));
}

kernel void shift_2d(read_only image2d_t from, write_only image2d_t to, sampler_t sampler)
{
    write_imageui(to, (int2)(X, Y), read_imageui(from, sampler, (int2)(X + 1, Y - 1)));
}
