/* One step of all-pairs gravity. A position's w is the body's mass. */
kernel void advance(global const float4 *positions, global float4 *next_positions,
                    global float4 *velocities, int count, float time_step, float softening)
{
    int body = get_global_id(0);
    float4 position = positions[body];
    float3 pull = 0;
    for (int other = 0; other < count; other++) {
        float4 attractor = positions[other];
        float3 apart = attractor.xyz - position.xyz;
        float inverse = rsqrt(dot(apart, apart) + softening);
        pull += apart * (attractor.w * inverse * inverse * inverse);
    }
    float4 velocity = velocities[body] + (float4)(pull * time_step, 0);
    velocities[body] = velocity;
    next_positions[body] = position + velocity * time_step;
}
