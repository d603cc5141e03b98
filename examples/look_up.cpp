#include "look_up.hpp"

#include <cstdlib>
#include <iostream>

int main(int argc, char** argv) {
  const char* const service = std::getenv("CUSTOMER_SERVICE");
  if (service == nullptr) {
    std::cerr << "Set CUSTOMER_SERVICE to the URL under which each customer's name is found by key.\n";
    return 2;
  }
  HttpClient http;
  return millrace::run(look_up_topology(http, service), argc, argv);
}
