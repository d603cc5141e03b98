#include "word_count.hpp"

int main(int argc, char** argv) { return millrace::run(word_count_topology(), argc, argv); }
