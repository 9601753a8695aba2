#include "Eigen/dense.h"

#include "guard.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

namespace
{
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using View = Eigen::Map<Matrix>;
using ConstView = Eigen::Map<const Matrix>;
} // namespace

tg_status tgw_symmetric_eigen(double *values, double *vectors, const double *matrix, size_t size)
{
    return tgw::guard([&] {
        Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(ConstView(matrix, size, size));
        if (solver.info() != Eigen::Success)
            throw std::runtime_error("an eigen-decomposition did not converge");
        View(values, size, 1) = solver.eigenvalues().reverse();
        View(vectors, size, size) = solver.eigenvectors().rowwise().reverse().transpose();
    });
}

tg_status tgw_symmetric_solve(double *x, const double *matrix, const double *right, size_t size,
                              size_t columns)
{
    return tgw::guard([&] {
        Eigen::LDLT<Eigen::MatrixXd> factors(ConstView(matrix, size, size));
        Eigen::MatrixXd solution = factors.solve(Eigen::MatrixXd(ConstView(right, size, columns)));
        View(x, size, columns) = solution;
    });
}

tg_status tgw_nearest_rotation(double rotation[9], const double matrix[9])
{
    return tgw::guard([&] {
        using Small = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
        Eigen::JacobiSVD<Small> svd(Small(matrix), Eigen::ComputeFullU | Eigen::ComputeFullV);
        if (svd.info() != Eigen::Success)
            throw std::runtime_error("a rotation cannot be fitted to points that are not finite");
        Eigen::Vector3d signs(1, 1, svd.matrixU().determinant() * svd.matrixV().determinant());
        Eigen::Map<Small>{rotation} =
            svd.matrixU() * signs.asDiagonal() * svd.matrixV().transpose();
    });
}

tg_status tgw_whitening(double *matrix, size_t size)
{
    return tgw::guard([&] {
        Eigen::LLT<Eigen::MatrixXd> factors(ConstView(matrix, size, size));
        if (factors.info() != Eigen::Success)
            throw std::runtime_error("a covariance matrix is not positive definite");
        Eigen::MatrixXd inverse = factors.matrixL().solve(Eigen::MatrixXd::Identity(size, size));
        View(matrix, size, size) = inverse;
    });
}

tg_status tgw_multiply(double *out, const double *a, bool a_transposed, const double *b,
                       bool b_transposed, size_t rows, size_t inner, size_t columns)
{
    return tgw::guard([&] {
        View product(out, rows, columns);
        auto times_b = [&](const auto &left) {
            if (b_transposed)
                product.noalias() = left * ConstView(b, columns, inner).transpose();
            else
                product.noalias() = left * ConstView(b, inner, columns);
        };
        if (a_transposed)
            times_b(ConstView(a, inner, rows).transpose());
        else
            times_b(ConstView(a, rows, inner));
    });
}
