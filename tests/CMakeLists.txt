find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
kernelgate_program(kernelgate-tests bin support.cc ${sources} LINKS cli GTest::gmock_main)
kernelgate_program(kernelgate-test-child bin test_child.cc)
add_dependencies(kernelgate-tests kernelgate kernelgate-test-child)
# Tests spend their time in the libraries and the workers, and compile much faster this way.
target_compile_options(kernelgate-tests PRIVATE -O0)

gtest_discover_tests(kernelgate-tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                     DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES TEST_FILTER "-*gpu*"
                     PROPERTIES TIMEOUT 600)
# One process for all that needs a GPU, so that no two tests share the card.
add_test(NAME gpu COMMAND kernelgate-tests --gtest_filter=*gpu* --gtest_brief=1
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(gpu PROPERTIES RUN_SERIAL ON TIMEOUT 1800
                     SKIP_REGULAR_EXPRESSION "\\[  PASSED  \\] 0 tests\\.\n\\[  SKIPPED \\] [0-9]+ tests\\.\n$")
