#include "millrace/actors/trace.hpp"

namespace millrace::detail {
namespace {

int depth(const Path* path) {
  int steps = 0;
  for (; path != nullptr; path = path->parent) ++steps;
  return steps;
}

}  // namespace

bool forked_first(const Path* left, const Path* right) {
  const int difference = depth(left) - depth(right);
  for (int extra = difference; extra > 0; --extra) left = left->parent;
  for (int extra = difference; extra < 0; ++extra) right = right->parent;

  // The turn nearest the source decides, so later differences on the way up replace earlier ones.
  bool first = difference < 0;
  for (; left != right; left = left->parent, right = right->parent) {
    if (left->step != right->step) first = left->step < right->step;
  }
  return first;
}

}  // namespace millrace::detail
