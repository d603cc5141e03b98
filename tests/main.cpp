#define BOOST_TEST_MODULE Millrace
#include <boost/test/unit_test.hpp>
