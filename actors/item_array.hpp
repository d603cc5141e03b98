#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace millrace::detail {

/// The growable array that holds a batch's items. It is instantiated for every pair of key and value types in
/// a topology, where a `std::vector` would add about 70 functions for each pair to the user's compilation.
template <class T>
class ItemArray {
 public:
  ItemArray() = default;
  ItemArray(const ItemArray&) = delete;
  ItemArray& operator=(const ItemArray&) = delete;
  [[gnu::noinline]] ~ItemArray() {
    clear();
    if (begin_ != nullptr) std::allocator<T>{}.deallocate(begin_, static_cast<std::size_t>(limit_ - begin_));
  }

  [[nodiscard]] T* data() const { return begin_; }
  [[nodiscard]] T* begin() const { return begin_; }
  [[nodiscard]] T* end() const { return end_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  T& operator[](std::size_t index) const { return begin_[index]; }

  /// If the array is full, it grows to at least `min_capacity`. The arguments must not refer to its elements.
  template <class... Arguments>
  T& emplace_back(std::size_t min_capacity, Arguments&&... arguments) {
    if (end_ == limit_) [[unlikely]]
      grow(min_capacity);
    ::new (static_cast<void*>(end_)) T(std::forward<Arguments>(arguments)...);
    return *end_++;
  }

  void pop_back() { (--end_)->~T(); }

  void clear() {
    for (T* element = begin_; element != end_; ++element) element->~T();
    end_ = begin_;
  }

  void swap(ItemArray& other) noexcept {
    other.begin_ = std::exchange(begin_, other.begin_);
    other.end_ = std::exchange(end_, other.end_);
    other.limit_ = std::exchange(limit_, other.limit_);
  }

 private:
  [[gnu::noinline]] void grow(std::size_t min_capacity) {
    const std::size_t capacity = std::max(min_capacity, (2 * size()) + 1);
    ItemArray grown;
    grown.begin_ = grown.end_ = std::allocator<T>{}.allocate(capacity);
    grown.limit_ = grown.begin_ + capacity;
    for (T* element = begin_; element != end_; ++element, ++grown.end_)
      ::new (static_cast<void*>(grown.end_)) T(std::move_if_noexcept(*element));
    swap(grown);
  }

  T* begin_ = nullptr;
  T* end_ = nullptr;
  T* limit_ = nullptr;
};

}  // namespace millrace::detail
