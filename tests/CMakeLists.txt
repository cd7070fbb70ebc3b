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
# The audit of every task, a family at a time, since PyTorch takes seconds to start.
file(GLOB definitions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tasks/*/task.textproto)
foreach(definition IN LISTS definitions)
  file(STRINGS ${definition} line REGEX "^family:")
  string(REGEX REPLACE ".*\"(.*)\".*" "\\1" family "${line}")
  cmake_path(GET definition PARENT_PATH folder)
  cmake_path(GET folder FILENAME task)
  list(APPEND families ${family})
  list(APPEND tasks_of_${family} ${task})
endforeach()
list(REMOVE_DUPLICATES families)
foreach(family IN LISTS families)
  add_test(NAME audit.${family}
           COMMAND kernelgate audit ${tasks_of_${family}} --device emulator --seed 1)
  set_tests_properties(audit.${family} PROPERTIES TIMEOUT 900 COST 100)
endforeach()

# One process for all that needs a GPU, so that no two tests share the card.
add_test(NAME gpu COMMAND kernelgate-tests --gtest_filter=*gpu* --gtest_brief=1
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(gpu PROPERTIES RUN_SERIAL ON TIMEOUT 1800
                     SKIP_REGULAR_EXPRESSION "\\[  PASSED  \\] 0 tests\\.\n\\[  SKIPPED \\] [0-9]+ tests\\.\n$")
