#include "millrace/actors/operators/keyed_operator.hpp"

namespace millrace::detail {

KeyedOperator::KeyedOperator(OperatorContext& context) : Operator(context) {}
KeyedOperator::~KeyedOperator() = default;

}  // namespace millrace::detail
