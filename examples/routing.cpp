#include "routing.hpp"

int main(int argc, char** argv) { return millrace::run(routing_topology(), argc, argv); }
