#include "bindings.h"
#include "ratoon/search/by_name.h"
#include "ratoon/search/cma.h"
#include "ratoon/search/genetic.h"

namespace ratoon {
namespace {

using Vector = std::vector<double>;
using Row = Given<double, nb::ndim<1>>;

Vector vector_of(const Row& row) { return {row.data(), row.data() + row.size()}; }

class Search {
 public:
  Search(const std::string& method, const Row& start, double sigma, const Row& lower,
         const Row& upper, const std::vector<size_t>& integers, const Keywords& options,
         uint64_t seed, const Row& steps)
      : optimizer(make_optimizer(
            method,
            Space(start.size(), vector_of(lower), vector_of(upper), integers, vector_of(steps)),
            vector_of(start), sigma, options, seed, workers_)) {}

  size_t size() const { return optimizer->space().dimensions(); }
  Genetic<double>& genetic() const { return dynamic_cast<Genetic<double>&>(*optimizer); }

  // The functions are held only during the call, so that no cycle of references passes through C++.
  nb::ndarray<nb::numpy, double> ask_with(const nb::object& cross, const nb::object& mutate) const {
    const auto fill = [&](std::span<double> child, const nb::object& result) {
      std::copy_n(nb::cast<Row>(result).data(), size(), child.begin());
    };
    const std::unique_ptr<GeneticOperators<double>, void (*)(GeneticOperators<double>*)> operators(
        &genetic().operators, [](auto* used) { *used = {}; });
    if (!cross.is_none()) {
      operators->cross = [&](std::span<const double* const> parents, std::span<double> child) {
        Vector rows;
        for (const double* parent : parents) rows.insert(rows.end(), parent, parent + size());
        fill(child, cross(to_numpy(std::move(rows), size())));
      };
    }
    if (!mutate.is_none()) {
      operators->mutate = [&](std::span<double> child) {
        fill(child, mutate(to_numpy(Vector(child.begin(), child.end()))));
      };
    }
    return to_numpy(optimizer->ask_all(), size());
  }

 private:
  Workers workers_{1};

 public:
  const std::unique_ptr<Optimizer<double>> optimizer;
};

}  // namespace

void bind_search(nb::module_& module) {
  nb::class_<Search>(module, "Search")
      .def(nb::init<const std::string&, const Row&, double, const Row&, const Row&,
                    const std::vector<size_t>&, const Keywords&, uint64_t, const Row&>())
      .def("ask", [](const Search& s) { return to_numpy(s.optimizer->ask_all(), s.size()); })
      .def("ask_with", &Search::ask_with, nb::arg("cross").none(), nb::arg("mutate").none())
      .def("tell", [](Search& s, const Row& losses,
                      double spent) { s.optimizer->tell({losses.data(), losses.size()}, spent); })
      .def("choose_parents",
           [](Search& s, Indices parents) { s.genetic().choose_parents(std::move(parents)); })
      .def_prop_ro("parents_needed", [](const Search& s) { return s.genetic().parents_needed(); })
      .def_prop_ro("parents", [](const Search& s) { return s.genetic().pedigree().sources; })
      .def_prop_ro("population", [](const Search& s) { return s.optimizer->population(); })
      .def_prop_ro("generation", [](const Search& s) { return s.optimizer->generation(); })
      .def_prop_ro("evaluations", [](const Search& s) { return s.optimizer->evaluations(); })
      .def_prop_ro("invalid", [](const Search& s) { return s.optimizer->invalid_losses(); })
      .def_prop_ro("best_loss", [](const Search& s) { return s.optimizer->best_loss(); })
      .def("best_point",
           [](const Search& s) {
             const auto point = s.optimizer->best_point();
             return to_numpy(Vector(point.begin(), point.end()));
           })
      .def_prop_ro("ending",
                   [](const Search& s) {
                     const auto* cma = dynamic_cast<const Cma*>(s.optimizer.get());
                     return std::string(cma != nullptr ? cma->ending() : "");
                   })
      .def_prop_ro("has_converged",
                   [](const Search& s) {
                     const auto* cma = dynamic_cast<const Cma*>(s.optimizer.get());
                     return cma != nullptr && cma->has_converged();
                   })
      .def("save",
           [](Search& s) {
             State state;
             state(*s.optimizer);
             return to_python(state.saved());
           })
      .def("load", [](Search& s, const nb::bytes& saved, bool has_versions) {
        State(view_of(saved),
              has_versions ? State::Versions::kStored : State::Versions::kAllFirst)(*s.optimizer);
      });
}

}  // namespace ratoon
