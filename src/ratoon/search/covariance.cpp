#include "ratoon/search/covariance.h"

#include <Eigen/Eigenvalues>
#include <limits>

namespace ratoon {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A list of vectors as the columns of a matrix.
template <class Number>
auto columns(std::span<Number> values, Eigen::Index rows) {
  using Matrix = std::conditional_t<std::is_const_v<Number>, const MatrixXd, MatrixXd>;
  return Eigen::Map<Matrix>(values.data(), rows, values.size() / rows);
}

double condition(const VectorXd& eigenvalues) {
  const bool is_sound = eigenvalues.allFinite() && eigenvalues.minCoeff() > 0;
  return is_sound ? eigenvalues.maxCoeff() / eigenvalues.minCoeff() : kInfinity;
}

class Whole final : public Covariance {
 public:
  explicit Whole(size_t size) : matrix_(MatrixXd::Identity(size, size)), root_(matrix_) {}

  void shape(std::span<const double> vectors, std::span<double> shaped) const override {
    multiply(root_, columns(vectors, root_.rows()), columns(shaped, root_.rows()));
  }

  void update(double retained, std::span<const double> vectors,
              std::span<const double> weights) override {
    const auto plain = columns(vectors, root_.rows());
    MatrixXd weighted = plain.transpose();
    for (size_t i = 0; i < weights.size(); ++i) weighted.row(i) *= weights[i];
    multiply(plain, weighted, scratch_ = matrix_);
    matrix_ = retained * matrix_ + scratch_;
  }

  double refresh() override {
    solver_.compute(matrix_);
    const double ratio =
        solver_.info() == Eigen::Success ? condition(solver_.eigenvalues()) : kInfinity;
    if (ratio == kInfinity) return ratio;
    scratch_ = solver_.eigenvectors().transpose();
    for (Eigen::Index i = 0; i < scratch_.rows(); ++i) {
      scratch_.row(i) *= std::sqrt(solver_.eigenvalues()[i]);
    }
    multiply(solver_.eigenvectors(), scratch_, root_);
    return ratio;
  }

  double variance(size_t variable) const override { return matrix_(variable, variable); }

 private:
  // One product for all three uses, since each that Eigen instantiates takes seconds to compile.
  static void multiply(const Eigen::Ref<const MatrixXd>& left,
                       const Eigen::Ref<const MatrixXd>& right, Eigen::Ref<MatrixXd> product) {
    product.noalias() = left * right;
  }

  MatrixXd matrix_, root_, scratch_;
  Eigen::SelfAdjointEigenSolver<MatrixXd> solver_;
};

class Diagonal final : public Covariance {
 public:
  explicit Diagonal(size_t size) : variances_(VectorXd::Ones(size)), roots_(variances_) {}

  void shape(std::span<const double> vectors, std::span<double> shaped) const override {
    columns(shaped, roots_.size()) = roots_.asDiagonal() * columns(vectors, roots_.size());
  }

  void update(double retained, std::span<const double> vectors,
              std::span<const double> weights) override {
    variances_ *= retained;
    for (size_t i = 0; i < weights.size(); ++i) {
      variances_ += weights[i] * columns(vectors, roots_.size()).col(i).cwiseAbs2();
    }
  }

  double refresh() override {
    const double ratio = condition(variances_);
    if (ratio < kInfinity) roots_ = variances_.cwiseSqrt();
    return ratio;
  }

  double variance(size_t variable) const override { return variances_[variable]; }

 private:
  VectorXd variances_, roots_;
};

}  // namespace

std::unique_ptr<Covariance> Covariance::identity(size_t dimensions, bool is_diagonal) {
  if (is_diagonal) return std::make_unique<Diagonal>(dimensions);
  return std::make_unique<Whole>(dimensions);
}

}  // namespace ratoon
