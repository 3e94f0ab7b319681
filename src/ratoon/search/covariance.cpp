#include "ratoon/search/covariance.h"

#include <Eigen/Cholesky>

#include "ratoon/search/space.h"

namespace ratoon {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// A list of vectors as the columns of a matrix.
template <class Number>
auto columns(std::span<Number> values, Eigen::Index rows) {
  using Matrix = std::conditional_t<std::is_const_v<Number>, const MatrixXd, MatrixXd>;
  return Eigen::Map<Matrix>(values.data(), rows, values.size() / rows);
}

bool is_sound(const VectorXd& variances) {
  return variances.allFinite() && variances.minCoeff() > 0;
}

template <class... Matrices>
void transfer_matrices(State& state, Matrices&... matrices) {
  for (std::span<double> values : {std::span<double>(matrices.data(), matrices.size())...})
    state.same_size(values);
}

// Its root is the Cholesky factor, which is far quicker to find than the symmetric root and serves
// as well (Krause, Arbones and Igel, 2016).
class Whole final : public Covariance {
 public:
  explicit Whole(size_t size) : matrix_(MatrixXd::Identity(size, size)), root_(matrix_) {}

  void shape(std::span<const double> vectors, std::span<double> shaped) const override {
    columns(shaped, root_.rows()).noalias() =
        root_.triangularView<Eigen::Lower>() * columns(vectors, root_.rows());
  }

  void whiten(std::span<double> vector) const override {
    for (size_t j = 0; j < vector.size(); ++j) {
      vector[j] /= root_(j, j);
      for (size_t i = j + 1; i < vector.size(); ++i) vector[i] -= root_(i, j) * vector[j];
    }
  }

  void update(double retained, std::span<const double> vectors,
              std::span<const double> weights) override {
    const auto plain = columns(vectors, root_.rows());
    weighted_ = plain;
    for (size_t i = 0; i < weights.size(); ++i) weighted_.col(i) *= weights[i];
    matrix_ *= retained;
    matrix_.triangularView<Eigen::Lower>() += weighted_ * plain.transpose();
  }

  double refresh() override {
    if (solver_.compute(matrix_).info() != Eigen::Success) return kInfinity;
    // What is left of each variable's variance once those before it are known.
    const VectorXd residuals = solver_.matrixLLT().diagonal().cwiseAbs2();
    if (!is_sound(residuals)) return kInfinity;
    root_ = solver_.matrixLLT();
    return matrix_.diagonal().cwiseQuotient(residuals).maxCoeff();
  }

  double variance(size_t variable) const override { return matrix_(variable, variable); }
  void transfer(State& state) override { transfer_matrices(state, matrix_, root_); }

 private:
  MatrixXd matrix_, root_;  // Only their lower halves count.
  MatrixXd weighted_;
  Eigen::LLT<MatrixXd> solver_;
};

class Diagonal final : public Covariance {
 public:
  explicit Diagonal(size_t size) : variances_(VectorXd::Ones(size)), roots_(variances_) {}

  void shape(std::span<const double> vectors, std::span<double> shaped) const override {
    columns(shaped, roots_.size()) = roots_.asDiagonal() * columns(vectors, roots_.size());
  }

  void whiten(std::span<double> vector) const override {
    for (size_t i = 0; i < vector.size(); ++i) vector[i] /= roots_[i];
  }

  void update(double retained, std::span<const double> vectors,
              std::span<const double> weights) override {
    variances_ *= retained;
    for (size_t i = 0; i < weights.size(); ++i) {
      variances_ += weights[i] * columns(vectors, roots_.size()).col(i).cwiseAbs2();
    }
  }

  double refresh() override {
    if (!is_sound(variances_)) return kInfinity;
    roots_ = variances_.cwiseSqrt();
    return 1;
  }

  double variance(size_t variable) const override { return variances_[variable]; }
  void transfer(State& state) override { transfer_matrices(state, variances_, roots_); }

 private:
  VectorXd variances_, roots_;
};

}  // namespace

std::unique_ptr<Covariance> Covariance::identity(size_t dimensions, bool is_diagonal) {
  if (is_diagonal) return std::make_unique<Diagonal>(dimensions);
  return std::make_unique<Whole>(dimensions);
}

}  // namespace ratoon
