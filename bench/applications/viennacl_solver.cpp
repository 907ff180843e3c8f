/* ViennaCL's conjugate gradients as C functions, for viennacl_job.py, which compiles this file. */
#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/vector.hpp>

struct linear_system {
    viennacl::compressed_matrix<float> matrix;
    viennacl::vector<float> right_side, solution;
};

/* It lasts until the process ends. */
extern "C" linear_system *load(unsigned rows, const unsigned *row_starts, const unsigned *columns,
                               const float *values, const float *right_side)
{
    auto *system =
        new linear_system{{}, viennacl::vector<float>(rows), viennacl::vector<float>(rows)};
    system->matrix.set(row_starts, columns, values, rows, rows, row_starts[rows]);
    viennacl::fast_copy(right_side, right_side + rows, system->right_side.begin());
    return system;
}

extern "C" void solve(linear_system *system, unsigned iterations)
{
    system->solution = viennacl::linalg::solve(system->matrix, system->right_side,
                                               viennacl::linalg::cg_tag(0, iterations));
    viennacl::backend::finish();
}

extern "C" void fetch(const linear_system *system, float *solution)
{
    viennacl::fast_copy(system->solution.begin(), system->solution.end(), solution);
}
