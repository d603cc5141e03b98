#include "movies.hpp"

int main(int argc, char** argv) { return millrace::run(movies_topology(), argc, argv); }
