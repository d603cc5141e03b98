#include "windowed_word_count.hpp"

#include <millrace/millrace.hpp>

int main(int argc, char** argv) { return millrace::run(windowed_word_count(), argc, argv); }
