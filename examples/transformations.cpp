#include "transformations.hpp"

int main(int argc, char** argv) { return millrace::run(transformations_topology(), argc, argv); }
