/* Ways to address an image. */
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define HERE ((int2)(X, Y))
#define PLANAR(name, pixel)                                                                        \
    kernel void name(read_only image2d_t in, write_only image2d_t out, sampler_t given)            \
    {                                                                                              \
        write_imagef(out, HERE, pixel);                                                            \
    }

constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t linear = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
constant sampler_t repeating = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;

float4 blurred(read_only image2d_t in)
{
    float4 sum = 0;
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++)
            sum += read_imagef(in, nearest, HERE + (int2)(x, y));
    }
    return sum;
}

float4 after_a_loop(read_only image2d_t in)
{
    float y;
    int i = 0;
    do
        y = Y + i;
    while (++i < X);
    return read_imagef(in, nearest, (float2)(X, y));
}

PLANAR(copied, read_imagef(in, HERE))
PLANAR(blur, blurred(in))
PLANAR(far_below, read_imagef(in, nearest, HERE + (int2)(0, 1000)))
PLANAR(flipped, read_imagef(in, nearest, (int2)(X, get_image_height(in) - 1 - Y)))
PLANAR(turned, read_imagef(in, nearest, get_image_dim(in) - 1 - HERE))
PLANAR(centred, read_imagef(in, nearest, (float2)(X + 0.5f, Y + 0.5)))
PLANAR(just_above, read_imagef(in, nearest, convert_float2(HERE) - 0.1f))
PLANAR(filtered, read_imagef(in, linear, (float2)(X, Y)))
PLANAR(as_given, read_imagef(in, given, convert_float2(HERE) + (float2)(0.5f, 0.5f)))
PLANAR(wrapped, read_imagef(in, repeating, (float2)(X, Y)))
PLANAR(scaled, read_imagef(in, nearest, (float2)(X, Y * 0.7f)))
PLANAR(rounded, read_imagef(in, nearest, (float2)(X, (float)(Y + (1 << 30)) - (float)(Y + (1 << 30)) + Y)))
PLANAR(looped, after_a_loop(in))

kernel void line(read_only image1d_t in, write_only image1d_buffer_t out)
{
    write_imageui(out, Y, read_imageui(in, nearest, get_image_width(in) - 1 - Y));
}

kernel void lines(read_only image1d_array_t in, write_only image1d_array_t out)
{
    write_imagei(out, HERE, read_imagei(in, (int2)(X, get_image_array_size(in) - 1 - Y)));
}

kernel void planes(read_only image2d_array_t in, write_only image2d_array_t out)
{
    float4 pixel = read_imagef(in, linear, (float4)(X, Y, Y / 8 + 0.75f, 0));
    write_imagef(out, (int4)(X, Y, get_image_array_size(out) - 1, 0), pixel);
}

kernel void volume(read_only image3d_t in, read_write image3d_t out)
{
    int4 at = (int4)(X, Y, get_image_depth(in) - 2, 0);
    write_imagef(out, at, read_imagef(in, at) + read_imagef(out, at));
}
