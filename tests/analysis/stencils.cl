/* One 5-point stencil, in the ways that people write it. Each writes all of a w by h grid. */
#define STENCIL(name) kernel void name(global const float *in, global float *out, int w, int h)
#define AT(x, y) in[index_of(x, y, w)]

inline int index_of(int x, int y, int w)
{
    return y * w + x;
}

static size_t column(void)
{
    return get_global_id(0);
}

STENCIL(copied_border)
{
    int x = column(), y = get_global_id(1);
    if (x >= w || y >= h)
        return;
    if (x > 0 && y > 0 && x + 1 < w && y < h - 1)
        out[y * w + x] = AT(x - 1, y) + AT(x + 1, y) + AT(x, y - 1) + AT(x, y + 1);
    else
        out[y * w + x] = AT(x, y);
}

STENCIL(clamped)
{
    int x = column(), y = get_global_id(1);
    if (x < w && y < h)
        out[y * w + x] = AT(clamp(x - 1, 0, w - 1), y) + AT(min(x + 1, w - 1), y) +
                         AT(x, max(y - 1, 0)) + AT(x, y < h - 1 ? y + 1 : y);
}

STENCIL(unsigned_ternaries)
{
    size_t x = column(), y = get_global_id(1), i = y * w + x;
    if ((x < w) & (y < h))
        out[i] = (x ? in[i - 1] : 0) + (x + 1 < w ? in[i + 1] : 0) + in[y == 0 ? i : i - w] +
                 in[y == h - 1 ? i : i + w];
}

STENCIL(looped)
{
    int2 here = (int2)(column(), get_global_id(1)), size = (int2)(w, h);
    if (any(here >= size))
        return;
    float sum = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int2 there = here + (int2)(dx, dy);
            if (there.x < 0 || there.y < 0 || there.x >= w || there.y >= h)
                continue;
            sum += AT(there.x, there.y);
        }
    }
    out[mad24(here.y, w, here.x)] = sum;
}

STENCIL(from_tables)
{
    const int dx[] = {-1, 1, 0, 0}, dy[] = {0, 0, -1, 1};
    int x = column(), y = get_global_id(1);
    if (x >= w || y >= h)
        return;
    float sum = 0;
    for (int i = 0; i < 4; i++)
        sum += AT(clamp(x + dx[i], 0, w - 1), clamp(y + dy[i], 0, h - 1));
    out[y * w + x] = sum;
}

STENCIL(tiled)
{
    local float tile[18][18];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    for (int i = ly * 16 + lx; i < 18 * 18; i += 256)
        tile[i / 18][i % 18] =
            AT(clamp(left + i % 18 - 1, 0, w - 1), clamp(top + i / 18 - 1, 0, h - 1));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + lx < w && top + ly < h)
        out[(top + ly) * w + left + lx] = tile[ly][lx + 1] + tile[ly + 2][lx + 1];
}

/* Only the interior. */
STENCIL(interior)
{
    uint x = column(), y = get_global_id(1);
    if (x == 0 || y == 0 || x >= w - 1 || y >= h - 1)
        return;
    out[y * w + x] = AT(x - 1, y) + AT(x + 1, y) + AT(x, y - 1) + AT(x, y + 1);
}

/* Launched in one dimension. */
STENCIL(flat)
{
    int i = column(), x = i % w, y = i / w;
    if (i >= w * h)
        return;
    if (x > 0 && y > 0 && x + 1 < w && y < h - 1)
        out[y * w + x] = in[i - 1] + in[i + 1] + AT(x, y - 1) + in[i + w];
    else
        out[i] = in[i];
}
