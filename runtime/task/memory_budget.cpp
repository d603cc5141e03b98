#include "millrace/runtime/task/memory_budget.hpp"

#include <algorithm>

namespace millrace::detail {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

// The rest is for code, threads, and what the allocator keeps.
std::size_t shared_of(std::size_t total) { return total - std::min(total / 4 * 3, 160 * mebibyte); }

// Larger buffers gain nothing, so all beyond this goes to state.
std::size_t base_of(std::size_t total) { return std::min(shared_of(total), 512 * mebibyte); }

}  // namespace

std::size_t MemoryBudget::prefetch() const { return base_of(total) / 4; }
std::size_t MemoryBudget::caches() const { return base_of(total) / 4; }
std::size_t MemoryBudget::cache_reserve() const { return (shared_of(total) - base_of(total)) / 4 * 3; }
std::size_t MemoryBudget::rocksdb() const { return shared_of(total) / 8; }
std::size_t MemoryBudget::open_epochs() const { return base_of(total) / 16; }
std::size_t MemoryBudget::unwritten() const { return base_of(total) / 16; }

}  // namespace millrace::detail
