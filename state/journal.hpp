#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <string_view>
#include <type_traits>
#include <vector>

#include "millrace/proto/bytes.hpp"

namespace millrace::detail {

/// What one actor has done for the record in hand, so that it can be taken back. Attempts nest, and undoing
/// one undoes those that ended inside it.
class Journal {
 public:
  void begin();
  /// Throws if a change of the innermost attempt could not be stored.
  void check() const;
  /// Takes back the innermost attempt, which stays open. Only while `recording`.
  void undo();
  /// The end of the outermost attempt does all that was put off.
  void end();

  /// An attempt is open, and can be undone. Changes are to be noted only then.
  [[nodiscard]] bool recording() const { return recording_; }

  /// Lets the open attempts stand, whatever comes. `why` is a literal.
  void forgo(std::string_view why);
  [[nodiscard]] std::string_view why_forgone() const { return why_forgone_; }

  /// Has every undo restore this number, which must outlive all attempts.
  void watch(std::int64_t& number) { numbers_.push_back(&number); }

  /// The functions are never destroyed, so any bytes that they need come from `keep`.
  template <class Undo, class Check>
  void note(Undo undo, Check check) {
    struct Noted final : Change {
      Noted(Undo given_undo, Check given_check) : undo_it(given_undo), check_it(given_check) {}
      void undo() const override { undo_it(); }
      void check() const override { check_it(); }
      Undo undo_it;
      Check check_it;
    };
    static_assert(std::is_trivially_destructible_v<Noted>);
    changes_.push_back(new (arena_.allocate(sizeof(Noted), alignof(Noted))) Noted{undo, check});
  }
  template <class Undo>
  void note(Undo undo) {
    note(undo, [] {});
  }

  /// A copy that lasts as long as the outermost attempt.
  NullableBytes keep(NullableBytes bytes);

  /// For what can't be undone: it is done once the open attempts stand, or not at all.
  void put_off(std::function<void()> action) { put_off_.push_back(std::move(action)); }

  /// Counts output that waits for the attempts to stand, and lets them stand if there is too much.
  void hold(std::size_t bytes);

 private:
  class Change {
   public:
    virtual void undo() const = 0;
    virtual void check() const = 0;

   protected:
    ~Change() = default;
  };

  struct Mark {
    std::size_t changes;
    std::size_t put_off;
  };

  void do_put_off();

  std::vector<Mark> marks_;
  std::vector<const Change*> changes_;
  std::vector<std::function<void()>> put_off_;
  std::vector<std::int64_t*> numbers_;
  /// For each open attempt, the numbers as it found them.
  std::vector<std::int64_t> saved_numbers_;
  std::size_t held_bytes_ = 0;
  bool recording_ = false;
  std::string_view why_forgone_;
  std::array<std::byte, 4096> first_block_{};
  std::pmr::monotonic_buffer_resource arena_{first_block_.data(), first_block_.size()};
};

}  // namespace millrace::detail
