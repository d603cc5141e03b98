#include "unpaid_orders.hpp"

#include <millrace/millrace.hpp>

int main(int argc, char** argv) { return millrace::run(unpaid_orders(), argc, argv); }
