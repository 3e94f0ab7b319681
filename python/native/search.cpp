#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "bindings.h"
#include "ratoon/search/genetic.h"
#include "ratoon/search/study/progress_bar.h"

namespace ratoon {
namespace {

using Vector = std::vector<double>;
using Row = Given<double, nb::ndim<1>>;
using Rows = Given<double, nb::ndim<2>>;
// Its name, type, low, high, whether it is logarithmic, and its start.
using ParameterFields = std::tuple<std::string, int, double, double, bool, std::optional<double>>;

Vector vector_of(const Row& row) { return {row.data(), row.data() + row.size()}; }

ScoreTable scores_of(const Rows& table, size_t constraints) {
  return {{table.data(), table.size()}, table.shape(1) - constraints, constraints};
}

Parameters parameters_of(const std::vector<ParameterFields>& all) {
  std::vector<Parameter> parameters;
  parameters.reserve(all.size());
  for (const auto& [name, type, low, high, is_log, start] : all) {
    parameters.push_back({name, static_cast<Parameter::Type>(type), low, high, is_log, start});
  }
  return Parameters(std::move(parameters));
}

class Search {
 public:
  // With parameters, those give the start, the steps and the bounds.
  Search(const std::string& name, const Row& start, double sigma, const Row& lower,
         const Row& upper, const std::vector<size_t>& integers, const Keywords& options,
         uint64_t seed, const Row& steps, const std::vector<ParameterFields>& fields, size_t budget,
         bool seeks_front, std::optional<bool> is_noisy) {
    Parameters parameters = parameters_of(fields);
    SearchPlan plan = parameters.empty()
                          ? SearchPlan{"",
                                       Space(start.size(), vector_of(lower), vector_of(upper),
                                             integers, vector_of(steps)),
                                       vector_of(start), sigma}
                          : parameters.plan();
    plan.settings = options;
    plan.seed = seed;
    plan.budget = budget;
    method = plan.method = name == "auto" ? usual_method(plan, seeks_front) : name;
    study.emplace(std::move(plan), std::move(parameters), seeks_front, is_noisy);
  }

  nb::ndarray<nb::numpy, double> rows(Vector points) const {
    return to_numpy(std::move(points), study->variables());
  }

  std::optional<nb::ndarray<nb::numpy, double>> next(size_t most) {
    Handout batch = study->next(most, goal);
    tickets = std::move(batch.tickets);
    return tickets.empty() ? std::nullopt : std::optional(rows(std::move(batch.points)));
  }

  void take(std::span<const Ticket> told, const ScoreTable& scores) {
    study->tell(told, scores, 1.0 * (study->evaluations() + told.size()) / goal.budget);
  }

  // For the first points of the last batch.
  void take_first(const ScoreTable& scores) {
    take(std::span(tickets).first(std::min(scores.count(), tickets.size())), scores);
  }

  Genetic<double>& genetic() const {
    auto* found = dynamic_cast<Genetic<double>*>(&study->optimizer());
    if (found == nullptr) throw InputError("with choices, a GA has no pedigree or own operators");
    return *found;
  }

  // The caller takes them away again, so that no cycle of references passes through C++.
  void set_operators(const nb::object& cross, const nb::object& mutate,
                     const nb::object& select) const {
    const size_t size = study->variables();
    const auto fill = [size](std::span<double> child, const nb::object& result) {
      std::copy_n(nb::cast<Row>(result).data(), size, child.begin());
    };
    GeneticOperators<double>& operators = genetic().operators = {};
    if (!cross.is_none()) {
      operators.cross = [=](std::span<const double* const> parents, std::span<double> child) {
        Vector genes;
        for (const double* parent : parents) genes.insert(genes.end(), parent, parent + size);
        fill(child, cross(to_numpy(std::move(genes), size)));
      };
    }
    if (!mutate.is_none()) {
      operators.mutate = [=](std::span<double> child) {
        fill(child, mutate(to_numpy(Vector(child.begin(), child.end()))));
      };
    }
    if (!select.is_none()) {
      operators.select = [=](std::span<const double> losses, size_t count) {
        return nb::cast<Indices>(select(to_numpy(Vector(losses.begin(), losses.end())), count));
      };
    }
  }

  std::string method;
  std::optional<Study> study;
  Goal goal;
  std::vector<Ticket> tickets;  // Of the last batch.
};

// The evaluations up to some moment.
struct Past {
  std::shared_ptr<const History> history;
  size_t count, variables;

  nb::tuple arrays() const {
    History::Table table = history->first(count);
    return nb::make_tuple(
        to_numpy(std::move(table.numbers)), to_numpy(std::move(table.points), variables),
        to_numpy(std::move(table.scores), history->objectives() + history->constraints()),
        history->objectives());
  }
};

void bind_driving(nb::class_<Search>& search) {
  search
      .def("begin",
           [](Search& s, size_t budget, double target, bool is_asynchronous) {
             s.goal = {budget, target, is_asynchronous};
             s.study->recall();
           })
      .def("next", &Search::next)
      .def_ro("tickets", &Search::tickets)
      .def("take_losses", [](Search& s, const Vector& losses) { s.take_first({losses}); })
      .def("take_rows", [](Search& s, const Rows& table,
                           size_t constraints) { s.take_first(scores_of(table, constraints)); })
      .def("take_ticket",
           [](Search& s, Ticket ticket, const Rows& table, size_t constraints) {
             s.take({&ticket, 1}, scores_of(table, constraints));
           })
      .def("progress_bar",
           [](Search& s, size_t done, double seconds, double sign, size_t columns) {
             return progress_bar(*s.study, s.goal.budget, done, Seconds(seconds), sign, columns);
           })
      .def("members", [](Search& s) { return s.rows(s.study->members()); })
      .def("ask", [](Search& s, size_t count) { return s.rows(s.study->ask(count).points); })
      .def("tell_members",
           [](Search& s, const Rows& table, size_t constraints, double spent) {
             s.study->tell_members(scores_of(table, constraints), spent);
           })
      .def("tell_points",
           [](Search& s, const Rows& points, const Rows& table, size_t constraints, double spent) {
             s.study->tell_points({points.data(), points.size()}, scores_of(table, constraints),
                                  spent);
           })
      .def("set_operators", &Search::set_operators, nb::arg("cross").none(),
           nb::arg("mutate").none(), nb::arg("select").none());
}

void bind_results(nb::class_<Search>& search) {
  search.def_ro("method", &Search::method)
      .def_prop_ro("variables", [](const Search& s) { return s.study->variables(); })
      .def_prop_ro("parents", [](const Search& s) { return s.genetic().pedigree().sources; })
      .def_prop_ro("generation", [](const Search& s) { return s.study->optimizer().generation(); })
      .def_prop_ro("evaluations", [](const Search& s) { return s.study->evaluations(); })
      .def_prop_ro("invalid", [](const Search& s) { return s.study->failures(); })
      .def_prop_ro("is_noisy", [](const Search& s) { return s.study->is_noisy(); })
      .def("result",
           [](Search& s) {
             Appraisal own = s.study->result();
             return nb::make_tuple(s.rows(std::move(own.point)), to_numpy(std::move(own.row)),
                                   own.grade.violation, own.error);
           })
      .def("front",
           [](Search& s) {
             Front::Rows own = s.study->front().rows();
             return nb::make_tuple(
                 s.rows(std::move(own.points)),
                 to_numpy(std::move(own.objectives), s.study->history()->objectives()));
           })
      .def("recommendation", [](Search& s) { return s.rows(s.study->recommendation()); })
      .def("outcome",
           [](Search& s, bool has_goal) {
             Conclusion own = s.study->outcome(has_goal ? std::optional(s.goal) : std::nullopt);
             return std::pair(own.is_success, std::move(own.message));
           })
      .def("past",
           [](const Search& s) {
             return Past{s.study->history(), s.study->history()->size(), s.study->variables()};
           })
      .def("save",
           [](Search& s) {
             State state;
             state(*s.study);
             return to_python(state.saved());
           })
      .def("load", [](Search& s, const nb::bytes& saved) { State(view_of(saved))(*s.study); })
      .def("load_first_format", [](Search& s, const nb::bytes& saved) {
        State state(view_of(saved), State::Versions::kAllFirst);
        s.study->load_optimizer(state);
      });
}

}  // namespace

void bind_search(nb::module_& module) {
  nb::class_<Past>(module, "Past").def("arrays", &Past::arrays);
  nb::class_<Search> search(module, "Search");
  search.def(nb::init<const std::string&, const Row&, double, const Row&, const Row&,
                      const std::vector<size_t>&, const Keywords&, uint64_t, const Row&,
                      const std::vector<ParameterFields>&, size_t, bool, std::optional<bool>>());
  bind_driving(search);
  bind_results(search);
  module.def("spread_over", [](const Rows& table, size_t count) {
    return spread_over({table.data(), table.size()}, table.shape(1), count);
  });
  module.def("check_parameters",
             [](const std::vector<ParameterFields>& fields) { parameters_of(fields); });
}

}  // namespace ratoon
