#include "ratoon/search/study/dispatch.h"

#include <algorithm>

#include "ratoon/base/error.h"

namespace ratoon {

Dispatch::Dispatch(std::unique_ptr<Optimizer<double>> optimizer, uint64_t seed)
    : optimizer_(std::move(optimizer)), seed_(seed) {
  begin_generation();
}

void Dispatch::begin_generation() {
  statuses_.assign(optimizer_->population(), Status::kFresh);
  table_.resize(statuses_.size() * width_);
  out_ = told_ = first_fresh_ = first_untold_ = 0;
  first_ticket_ = next_ticket_;
  next_ticket_ += statuses_.size();
}

void Dispatch::reshape(size_t width) {
  width_ = width;
  table_.assign(statuses_.size() * width, NAN);
  for (Loose& guest : guests_) guest.row.assign(width, NAN);
}

size_t Dispatch::vacancies() const {
  return statuses_.size() - std::min(statuses_.size(), out_ + told_ + guests_.size());
}

Dispatch::Loose& Dispatch::add_loose(Ticket ticket, std::vector<double> point) {
  return loose_[ticket] = {ticket, std::move(point)};
}

Ticket Dispatch::hand_out() {
  if (!waiting_.empty()) {
    const Ticket ticket = waiting_.front();
    waiting_.pop_front();
    return ticket;
  }
  for (; first_fresh_ < statuses_.size(); ++first_fresh_) {
    if (statuses_[first_fresh_] != Status::kFresh) continue;
    statuses_[first_fresh_] = Status::kOut;
    ++out_;
    return first_ticket_ + first_fresh_++;
  }
  Random random(seed_, "spare", next_ticket_);
  std::vector<double> point(optimizer_->space().dimensions());
  optimizer_->draw_spare(random, point);
  return add_loose(next_ticket_++, std::move(point)).ticket;
}

void Dispatch::send_all_members() {
  std::ranges::replace(statuses_, Status::kFresh, Status::kOut);
  out_ = statuses_.size() - told_;
}

Ticket Dispatch::admit(std::span<const double> point) {
  return add_loose(next_ticket_++, {point.begin(), point.end()}).ticket;
}

void Dispatch::add_errand(std::span<const double> point, size_t label) {
  loose_[waiting_.emplace_back(admit(point))].label = label;
}

void Dispatch::recall() {
  std::ranges::replace(statuses_, Status::kOut, Status::kFresh);
  out_ = first_fresh_ = 0;
  waiting_.clear();
  for (const auto& [ticket, own] : loose_) waiting_.push_back(ticket);
}

std::optional<Ticket> Dispatch::member_ticket(size_t member) const {
  if (statuses_[member] == Status::kTold) return std::nullopt;
  return first_ticket_ + member;
}

std::optional<Ticket> Dispatch::find(const std::function<bool(Ticket)>& test) const {
  for (const auto& [ticket, own] : loose_) {
    if (test(ticket)) return ticket;
  }
  // A lone member that is not out would have to be proposed first, and as a guest it does as well.
  if (statuses_.size() == 1 && out_ == 0) return std::nullopt;
  for (size_t member = first_untold_; member < statuses_.size(); ++member) {
    const std::optional<Ticket> ticket = member_ticket(member);
    if (ticket && test(*ticket)) return ticket;
  }
  return std::nullopt;
}

const Dispatch::Loose& Dispatch::loose(Ticket ticket) const {
  const auto found = loose_.find(ticket);
  if (found == loose_.end()) throw InputError("this point's result has been told already");
  return found->second;
}

void Dispatch::point_of(Ticket ticket, std::span<double> point) const {
  if (is_member(ticket) && member_ticket(ticket - first_ticket_)) {
    return optimizer_->ask(ticket - first_ticket_, point);
  }
  std::ranges::copy(loose(ticket).point, point.begin());
}

std::optional<size_t> Dispatch::take(Ticket ticket, std::span<const double> row) {
  if (const size_t member = ticket - first_ticket_; is_member(ticket) && member_ticket(member)) {
    out_ -= std::exchange(statuses_[member], Status::kTold) == Status::kOut ? 1 : 0;
    ++told_;
    while (first_untold_ < statuses_.size() && !member_ticket(first_untold_)) ++first_untold_;
    std::ranges::copy(row, &table_[member * width_]);
    return std::nullopt;
  }
  Loose own = loose(ticket);
  loose_.erase(ticket);
  std::erase(waiting_, ticket);
  if (own.label) return own.label;
  own.row.assign(row.begin(), row.end());
  guests_.push_back(std::move(own));
  return std::nullopt;
}

std::optional<std::span<const double>> Dispatch::complete_generation() {
  if (told_ + guests_.size() < statuses_.size()) return std::nullopt;
  for (size_t member = first_untold_; told_ < statuses_.size(); ++member) {
    if (statuses_[member] == Status::kTold) continue;
    if (std::exchange(statuses_[member], Status::kTold) == Status::kOut) {
      std::vector<double> point(optimizer_->space().dimensions());
      optimizer_->ask(member, point);
      add_loose(first_ticket_ + member, std::move(point));
      --out_;
    }
    optimizer_->adopt(member, guests_.back().point);
    std::ranges::copy(guests_.back().row, &table_[member * width_]);
    guests_.pop_back();
    ++told_;
  }
  return table_;
}

void Dispatch::transfer(State& state) {
  std::vector<Loose> loose;
  loose.reserve(loose_.size());
  for (const auto& [ticket, own] : loose_) loose.push_back(own);
  state(*optimizer_, next_ticket_, first_ticket_, statuses_, out_, told_, first_fresh_,
        first_untold_, width_, table_, loose, waiting_, guests_);
  State::require(statuses_.size() == optimizer_->population() &&
                 table_.size() == statuses_.size() * width_);
  loose_.clear();
  for (Loose& own : loose) loose_[own.ticket] = std::move(own);
}

}  // namespace ratoon
