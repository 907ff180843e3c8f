/* A lattice-Boltzmann step (D3Q19, one relaxation time) in a periodic cube of SIDE cells a side.
 * Each direction has a plane of its own in the buffers. */
#define DIRECTIONS 19
#define CELLS (SIDE * SIDE * SIDE)

constant int step_x[DIRECTIONS] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 0, 0, 1, -1, 1, -1, 0, 0};
constant int step_y[DIRECTIONS] = {0, 0, 0, 1, -1, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 1, -1};
constant int step_z[DIRECTIONS] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 1, -1, 1, -1, 0, 0, -1, 1, -1, 1};

void find_sources(uint cell, uint *sources)
{
    uint x = cell % SIDE, y = cell / SIDE % SIDE, z = cell / (SIDE * SIDE);
    for (int i = 0; i < DIRECTIONS; i++)
        sources[i] = (x + SIDE - step_x[i]) % SIDE + (y + SIDE - step_y[i]) % SIDE * SIDE +
                     (z + SIDE - step_z[i]) % SIDE * SIDE * SIDE;
}

kernel void stream_and_collide(global const float *from, global float *to, float relaxation)
{
    uint cell = get_global_id(0), sources[DIRECTIONS];
    if (cell >= CELLS)
        return;
    find_sources(cell, sources);

    float arrived[DIRECTIONS], density = 0;
    float3 velocity = 0;
    for (int i = 0; i < DIRECTIONS; i++) {
        arrived[i] = from[i * CELLS + sources[i]];
        density += arrived[i];
        velocity += arrived[i] * (float3)(step_x[i], step_y[i], step_z[i]);
    }
    velocity /= density;
    for (int i = 0; i < DIRECTIONS; i++) {
        float along = 3 * dot(velocity, (float3)(step_x[i], step_y[i], step_z[i]));
        float weight = i == 0 ? 1.0f / 3 : i < 7 ? 1.0f / 18 : 1.0f / 36;
        float balanced =
            weight * density * (1 + along + along * along / 2 - 1.5f * dot(velocity, velocity));
        to[i * CELLS + cell] = arrived[i] + relaxation * (balanced - arrived[i]);
    }
}
