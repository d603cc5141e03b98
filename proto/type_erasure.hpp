#pragma once

#include <utility>

// The lifetime operations of an object that non-template code holds through a `void` pointer.
namespace millrace::detail {

template <class T>
const void* move_to_heap(void* object) {
  return static_cast<const void*>(new T(std::move(*static_cast<T*>(object))));
}

template <class T>
void delete_object(const void* object) {
  delete static_cast<const T*>(object);
}

}  // namespace millrace::detail
