#include "topology.hpp"

int main(int argc, char** argv) { return millrace::run(make_topology(), argc, argv); }
