#define LOOP_KERNEL(name, column_type)                                                             \
    kernel void name(global const uint *starts, global const column_type *columns,                \
                     global const uint *x, global uint *y)

LOOP_KERNEL(by_rows, uint)
{
    size_t row = get_global_id(0);
    uint sum = 1;
    for (uint j = starts[row]; j < starts[row + 1]; j++)
        sum += x[columns[j]] * (j + 1);
    y[row] = sum;
}

LOOP_KERNEL(by_vectors, int)
{
    int3 around = vload3(get_global_id(0), columns);
    y[get_global_id(0)] = x[around.x] + 3 * x[around.y] + 5 * x[around.z] + 1;
}

typedef struct {
    uint before, own, after;
} links;

LOOP_KERNEL(by_field, links)
{
    y[get_global_id(0)] = 3 * x[columns[get_global_id(0)].after] + 1;
}

constant int across[] = {0, 1, -1, 0, 0}, down[] = {0, 0, 0, 1, -1};

/* A periodic square of 128 by 128. */
LOOP_KERNEL(by_private_array, uint)
{
    uint cell = get_global_id(0), around[5], sum = 1;
    for (int i = 0; i < 5; i++)
        around[i] = (cell / 128 + 128 + down[i]) % 128 * 128 + (cell + 128 + across[i]) % 128;
    for (int i = 4; i >= 0; i--)
        sum = 3 * sum + x[around[i]];
    y[cell] = sum;
}

/* The same, where built-ins take the index. */
LOOP_KERNEL(by_built_ins, uint)
{
    uint cell = get_global_id(0), around[5], sum = 1;
    around[0] = cell;
    around[1] = cell / 128 * 128 + (cell + 1) % 128;
    around[2] = cell / 128 * 128 + (cell + 127) % 128;
    around[3] = (cell + 128) % (128 * 128);
    around[4] = (cell + 127 * 128) % (128 * 128);
    for (int i = 0; i < 5; i++)
        sum = 3 * sum + vload4(around[i], (global const uchar *)x).y;
    y[cell] = sum;
}

kernel void shift_columns(global uint *columns, uint rows)
{
    columns[get_global_id(0)] = (columns[get_global_id(0)] + 211) % rows;
}

kernel void gather_in_place(global const uint *indices, global const uint *values, global uint *out,
                            uint count)
{
    out[get_global_id(0)] = values[indices[get_global_id(0)]] % count;
}

kernel void odd_tables(global const uchar *table, global const uint *x, global uint *y)
{
    size_t i = get_global_id(0);
    uint sum = x[100 * table[i]] + x[40000 + ((global const char *)table)[3 * i] * 7];
    sum += x[((global const ushort *)table)[2 * i + 1]];
    sum += x[40000 + ((global const short *)table)[i]];
    int wide = ((global const int *)table)[i];
    if (wide > 0 && wide >> 15 != 7)
        sum += x[wide >> 15];
    y[i] = sum + x[((global const ulong *)table)[i] % 131072];
}

/* Three planes take turns, and so do two ways to read. */
kernel void by_step(global uint *planes, int step)
{
    int size = get_global_size(0), cell = get_global_id(0), turn = step % 3 + 3;
    uint value = planes[turn % 3 * size + (step & 1 ? size - 1 - cell : cell)];
    planes[(turn + 1) % 3 * size + cell] = 3 * value + step;
}

#define BLOCK_KERNEL(name)                                                                         \
    kernel void name(global const uint *blocks, global const uint *columns, global const uint *x, \
                     global uint *y, uint count)
#define EACH_ROW(block)                                                                            \
    for (uint row = blocks[block] + get_local_id(0); row < blocks[block + 1];                      \
         row += get_local_size(0))
#define PRODUCT(row) (x[columns[3 * (row)]] + 3 * x[columns[3 * (row) + 2]] + 1)

/* The groups take blocks of rows in turn. */
BLOCK_KERNEL(by_blocks)
{
    for (uint block = get_group_id(0); block < count; block += get_num_groups(0))
        EACH_ROW(block)
            y[row] = PRODUCT(row);
}

BLOCK_KERNEL(by_blocks_downwards)
{
    int block = count - 1 - get_group_id(0);
    do {
        EACH_ROW(block)
            y[row] = PRODUCT(row);
    } while ((block -= get_num_groups(0)) >= 0);
}

/* One turn uses what another has loaded, and data ends the loop. */
BLOCK_KERNEL(by_blocks_with_memory)
{
    uint last = 0;
    for (uint block = get_group_id(0); block < count; block += get_num_groups(0)) {
        EACH_ROW(block)
            y[row] = PRODUCT(row) + x[last];
        last = blocks[block];
        if (x[last] % 4 == 0)
            break;
    }
    if (get_local_id(0) == 0)
        y[last] += x[columns[3 * last]];
}
