// The part of Map and Bag that does not depend on their types.
#pragma once

#include <memory>
#include <utility>

#include <scree/detail/code.hpp>

namespace scree::detail {

struct Session;

class Container {
 public:
  Container() = default;
  /// This is a collective.
  Container(std::shared_ptr<Session> session, const EntryShape& shape);
  Container(Container&& other) noexcept { swap(other); }
  Container& operator=(Container&& other) noexcept {
    Container(std::move(other)).swap(*this);
    return *this;
  }
  ~Container();

  const ContainerView& view() const { return view_; }
  std::size_t size() const;
  /// Returns a bag's values.
  void* data() const;
  void clear();
  void reserve(std::size_t entries);
  /// Copies entries, as they lie in the table, to host memory.
  void copy_out(std::size_t first, std::size_t count, void* to) const;
  void run(const LocalCode& loop) const;

 private:
  void swap(Container& other) noexcept {
    std::swap(session_, other.session_);
    std::swap(view_, other.view_);
  }

  std::shared_ptr<Session> session_;
  ContainerView view_;
};

}  // namespace scree::detail
