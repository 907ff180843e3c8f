float normal_below(float x)
{
    return 0.5f * erfc(-x * M_SQRT1_2_F);
}

/* The prices of European options. */
kernel void price(global const float *spots, global const float *strikes,
                  global const float *years, global float *calls, global float *puts, float rate,
                  float volatility, int count)
{
    int i = get_global_id(0);
    if (i >= count)
        return;
    float spot = spots[i], discounted = strikes[i] * exp(-rate * years[i]);
    float deviation = volatility * sqrt(years[i]);
    float d1 = log(spot / discounted) / deviation + 0.5f * deviation;
    float call = spot * normal_below(d1) - discounted * normal_below(d1 - deviation);
    calls[i] = call;
    puts[i] = call - spot + discounted;
}
