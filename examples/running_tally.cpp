#include "running_tally.hpp"

int main(int argc, char** argv) { return millrace::run(running_tally_topology(), argc, argv); }
