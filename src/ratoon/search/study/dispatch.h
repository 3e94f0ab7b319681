#pragma once

// Lets an optimizer of whole generations take results one by one, in any order, and for any points.
// Each point that goes out has a ticket. Once the members are all out, spares follow. A generation
// ends as soon as it has enough results: those of spares, of late members of earlier generations
// and of the user's own points are guests, which take the places of the members that are missing.

#include <functional>
#include <map>
#include <memory>

#include "ratoon/search/optimizer.h"

namespace ratoon {

using Ticket = uint64_t;

class Dispatch {
 public:
  Dispatch(std::unique_ptr<Optimizer<double>> optimizer, uint64_t seed);

  Optimizer<double>& optimizer() const { return *optimizer_; }
  // How many more members the generation needs, beyond those that are out.
  size_t vacancies() const;
  bool is_between_generations() const { return out_ + told_ == 0; }
  // Points that are out, and those that wait to go out before any other.
  size_t outstanding() const { return out_ + loose_.size() - waiting_.size(); }
  size_t waiting() const { return waiting_.size(); }

  // A point that waits, or else a member, or else a spare.
  Ticket hand_out();
  void send_all_members();
  // Makes a point wait whose result is not for the optimizer. It comes back with the label.
  void add_errand(std::span<const double> point, size_t label);
  // Whatever is out will go out again.
  void recall();
  // For any point whose result is known.
  Ticket admit(std::span<const double> point);
  // The members that have no result yet have one each, whether or not they are out.
  std::optional<Ticket> member_ticket(size_t member) const;
  // The first ticket without a result that passes the test.
  std::optional<Ticket> find(const std::function<bool(Ticket)>& test) const;

  // These throw InputError unless the ticket is still open.
  void point_of(Ticket ticket, std::span<double> point) const;
  // Closes it. Returns the label of an errand.
  std::optional<size_t> take(Ticket ticket, std::span<const double> row);
  // Whether the optimizer can be told, and what. Guests have then taken their places.
  std::optional<std::span<const double>> complete_generation();
  void begin_generation();
  // All rows so far become NaN.
  void reshape(size_t width);

  void transfer(State& state);

 private:
  enum class Status : uint8_t { kFresh, kOut, kTold };

  // A point that is no member of the present generation.
  struct Loose {
    Ticket ticket = 0;
    std::vector<double> point, row{};
    std::optional<size_t> label{};

    void transfer(State& state) { state(ticket, point, row, label); }
  };

  bool is_member(Ticket ticket) const { return ticket - first_ticket_ < statuses_.size(); }
  const Loose& loose(Ticket ticket) const;
  Loose& add_loose(Ticket ticket, std::vector<double> point);

  const std::unique_ptr<Optimizer<double>> optimizer_;
  const uint64_t seed_;
  Ticket next_ticket_ = 0, first_ticket_ = 0;  // The members' tickets run on from the second.
  std::vector<Status> statuses_;
  size_t out_ = 0, told_ = 0, first_fresh_ = 0, first_untold_ = 0;
  size_t width_ = 1;
  std::vector<double> table_;  // The members' rows.
  std::map<Ticket, Loose> loose_;
  std::deque<Ticket> waiting_;
  std::vector<Loose> guests_;
};

}  // namespace ratoon
