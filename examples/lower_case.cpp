#include "lower_case.hpp"

int main(int argc, char** argv) { return millrace::run(lower_case_topology(), argc, argv); }
