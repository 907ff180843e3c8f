/* Conjugate gradients on a matrix in compressed rows. Each work-group takes `span` rows, and leaves
 * its part of a dot product for every group of the next launch to add up. */
#define EACH_ROW(row)                                                                              \
    for (int row = get_group_id(0) * span + get_local_id(0);                                       \
         row < min(rows, ((int)get_group_id(0) + 1) * span); row += get_local_size(0))

void leave_part(float own, local float *sums, global float *parts)
{
    sums[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        for (int i = 1; i < get_local_size(0); i++)
            own += sums[i];
        parts[get_group_id(0)] = own;
    }
}

/* A system that is solved already takes steps of no length. */
float quotient_of(global const float *above, global const float *below)
{
    float numerator = 0, denominator = 0;
    for (int i = 0; i < get_num_groups(0); i++) {
        numerator += above[i];
        denominator += below[i];
    }
    return denominator > 0 ? numerator / denominator : 0;
}

kernel void start(int rows, int span, global const float *right_side, global float *solution,
                  global float *residual, global float *direction, global float *squares)
{
    local float sums[GROUP];
    float own = 0;
    EACH_ROW(row) {
        solution[row] = 0;
        residual[row] = direction[row] = right_side[row];
        own += right_side[row] * right_side[row];
    }
    leave_part(own, sums, squares);
}

kernel void multiply(int rows, int span, global const int *row_starts, global const int *columns,
                     global const float *values, global const float *direction,
                     global float *product, global float *curvatures)
{
    local float sums[GROUP];
    float own = 0;
    EACH_ROW(row) {
        float sum = 0;
        for (int entry = row_starts[row]; entry < row_starts[row + 1]; entry++)
            sum += values[entry] * direction[columns[entry]];
        product[row] = sum;
        own += sum * direction[row];
    }
    leave_part(own, sums, curvatures);
}

kernel void descend(int rows, int span, global const float *squares, global const float *curvatures,
                    global const float *direction, global const float *product,
                    global float *solution, global float *residual, global float *new_squares)
{
    local float sums[GROUP];
    float own = 0, length = quotient_of(squares, curvatures);
    EACH_ROW(row) {
        solution[row] += length * direction[row];
        residual[row] -= length * product[row];
        own += residual[row] * residual[row];
    }
    leave_part(own, sums, new_squares);
}

kernel void turn(int rows, int span, global const float *squares, global const float *new_squares,
                 global const float *residual, global float *direction)
{
    float kept = quotient_of(new_squares, squares);
    EACH_ROW(row)
        direction[row] = residual[row] + kept * direction[row];
}
