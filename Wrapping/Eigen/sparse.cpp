#include "Eigen/sparse.h"

#include "guard.hpp"

#include <Eigen/SparseCholesky>

#include <memory>
#include <vector>

struct tgw_sparse {
    Eigen::SparseMatrix<double> lower;
    std::vector<std::ptrdiff_t> slot_of_place;
    Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> factors;
};

tg_status tgw_sparse_new(tgw_sparse **out, size_t size, uint32_t (*places)[2], size_t count)
{
    *out = nullptr;
    return tgw::guard([&] {
        auto matrix = std::make_unique<tgw_sparse>();
        std::vector<Eigen::Triplet<double>> entries;
        entries.reserve(count);
        for (size_t i = 0; i < count; i++)
            entries.emplace_back(std::max(places[i][0], places[i][1]),
                                 std::min(places[i][0], places[i][1]), 0.0);
        matrix->lower.resize(size, size);
        matrix->lower.setFromTriplets(entries.begin(), entries.end());
        matrix->slot_of_place.reserve(count);
        for (const auto &entry : entries)
            matrix->slot_of_place.push_back(&matrix->lower.coeffRef(entry.row(), entry.col()) -
                                            matrix->lower.valuePtr());
        matrix->factors.analyzePattern(matrix->lower);
        *out = matrix.release();
    });
}

void tgw_sparse_free(tgw_sparse *matrix)
{
    delete matrix;
}

tg_status tgw_sparse_factorise(tgw_sparse *matrix, const double *values)
{
    return tgw::guard([&] {
        matrix->lower.coeffs().setZero();
        for (size_t i = 0; i < matrix->slot_of_place.size(); i++)
            matrix->lower.valuePtr()[matrix->slot_of_place[i]] += values[i];
        matrix->factors.factorize(matrix->lower);
        if (matrix->factors.info() != Eigen::Success)
            throw std::runtime_error("a sparse system is singular");
    });
}

tg_status tgw_sparse_solve(double *x, const tgw_sparse *matrix, const double *right, size_t columns)
{
    using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    return tgw::guard([&] {
        Eigen::Index size = matrix->lower.rows();
        Eigen::MatrixXd known = Eigen::Map<const Rows>(right, size, columns);
        Eigen::MatrixXd solution = matrix->factors.solve(known);
        Eigen::Map<Rows>(x, size, columns) = solution;
    });
}
