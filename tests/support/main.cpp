#define BOOST_TEST_MODULE warpglass
#include <boost/test/unit_test.hpp>
