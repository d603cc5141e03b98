#include "clicks_per_region.hpp"

int main(int argc, char** argv) { return millrace::run(clicks_per_region_topology(), argc, argv); }
