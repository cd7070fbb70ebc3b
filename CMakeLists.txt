cmake_minimum_required(VERSION 3.25)
project(kernelgate VERSION 0.1.0 LANGUAGES CXX)

option(KERNELGATE_WERROR "Treat warnings as errors" OFF)
option(KERNELGATE_TESTS "Build the tests" ON)
set(KERNELGATE_UNITY OFF CACHE STRING "ON or `whole`, which are faster from cold: see cmake/unity.cmake")
set(KERNELGATE_TSAN "" CACHE PATH "For `make test-tsan`: see cmake/tsan.cmake")
set(KERNELGATE_CUDA_HOME /usr/local/cuda CACHE PATH "A CUDA 13 toolkit")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Without NDEBUG, as the distributions build Abseil and gRPC: their layouts depend on it.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(absl REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(nats REQUIRED IMPORTED_TARGET libnats)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(pugixml REQUIRED IMPORTED_TARGET pugixml)
find_program(GRPC_PLUGIN grpc_cpp_plugin REQUIRED)
if(NOT EXISTS ${KERNELGATE_CUDA_HOME}/include/nvrtc.h)
  message(FATAL_ERROR "No CUDA headers in ${KERNELGATE_CUDA_HOME}. `make` finds or installs them.")
endif()

include(cmake/layout.cmake)
include(cmake/protos.cmake)
include(cmake/unity.cmake)

include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${KERNELGATE_CUDA_HOME}/include)
add_compile_options(-Wall -Wextra -Wpedantic -Wold-style-cast $<$<BOOL:${KERNELGATE_WERROR}>:-Werror>)
if(KERNELGATE_TSAN)
  # With that macro, the headers of Protocol Buffers lay maps out unlike the system's library.
  add_compile_options(-fsanitize=thread -U__SANITIZE_THREAD__ -O1 -g1)
  add_link_options(-fsanitize=thread)
endif()

# A static library of every .cc file under a folder, but for those that belong to one program.
function(kernelgate_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "main\\.cc$|/compiler/record/native/|/nvcc/preload/|/python/cudart/")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${arg_LINKS})
endfunction()

kernelgate_library(base base
  LINKS absl::base absl::statusor absl::strings absl::str_format absl::synchronization absl::time
        OpenSSL::Crypto protobuf::libprotobuf Threads::Threads ${CMAKE_DL_LIBS})
kernelgate_library(proto proto LINKS base messages)
kernelgate_library(sandbox sandbox LINKS base PkgConfig::seccomp)
kernelgate_library(catalog catalog LINKS proto)
kernelgate_library(devices devices LINKS catalog sandbox)
kernelgate_library(compiler compiler LINKS devices)
kernelgate_library(scheduler scheduler LINKS proto)
kernelgate_library(graders graders LINKS compiler scheduler)
kernelgate_library(db db LINKS proto SQLiteCpp SQLite::SQLite3)

kernelgate_library(server server
  LINKS db graders rpc OpenSSL::SSL PkgConfig::httplib PkgConfig::nats PkgConfig::prometheus)
kernelgate_library(cli clients/cli LINKS server CLI11::CLI11 PkgConfig::pugixml)
# The emulator sets the host's rounding mode, and must not have operations fused behind its back.
set_source_files_properties(devices/emulator/real_instructions.cc
  PROPERTIES COMPILE_OPTIONS "-frounding-math;-ffp-contract=off")

kernelgate_program(kernelgate bin clients/cli/main.cc LINKS cli)
kernelgate_program(kernelgate-jail libexec/kernelgate sandbox/jail_main.cc LINKS sandbox)
kernelgate_program(kernelgate-job libexec/kernelgate jobs/main.cc LINKS compiler)
kernelgate_program(kernelgate-judge libexec/kernelgate server/executors/judge_main.cc LINKS server)
file(GLOB recording_runtime CONFIGURE_DEPENDS compiler/record/native/*.cc)
kernelgate_program(kernelgate-recorder libexec/kernelgate ${recording_runtime} LINKS compiler)
target_link_options(kernelgate-recorder PRIVATE
  LINKER:--dynamic-list=${PROJECT_SOURCE_DIR}/compiler/record/native/exports.map)
kernelgate_module(kernelgate-forks base/files.cc sandbox/channel.cc sandbox/jail_calls.cc
  sandbox/jail_landlock.cc sandbox/jail_process.cc sandbox/jail_root.cc sandbox/serve_forks.cc
  LINKS absl::statusor absl::strings absl::time PkgConfig::seccomp)
file(GLOB python_cudart CONFIGURE_DEPENDS compiler/frontends/python/cudart/*.cc)
list(FILTER recording_runtime EXCLUDE REGEX "main\\.cc$")
kernelgate_module(kernelgate-cudart ${python_cudart} ${recording_runtime} base/files.cc base/text.cc
  compiler/diagnostics/real_names.cc compiler/frontends/python/json.cc compiler/record/call_checks.cc
  compiler/record/error_names.cc compiler/record/module_kernels.cc compiler/record/occupancy.cc
  compiler/frontends/hip/occupancy.cc sandbox/channel.cc
  LINKS messages absl::statusor absl::strings absl::str_format absl::time ${CMAKE_DL_LIBS})
# It takes only a few functions of some of those files, and must not need what the others call.
target_compile_options(kernelgate-cudart PRIVATE -ffunction-sections -fdata-sections)
target_link_options(kernelgate-cudart PRIVATE LINKER:--gc-sections
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/compiler/frontends/python/cudart/exports.map)
kernelgate_module(kernelgate-flush compiler/frontends/nvcc/preload/flush.cc LINKS ${CMAKE_DL_LIBS})
# It is loaded into a program that has no sanitizer.
target_compile_options(kernelgate-flush PRIVATE -fno-sanitize=all)
target_link_options(kernelgate-flush PRIVATE -fno-sanitize=all)
kernelgate_module(kernelgate-player devices/library/player_main.cc LINKS devices)
target_link_options(kernelgate-player PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(base devices sandbox PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_source_files_properties(${generated}/kernelgate/ipc/jobs.pb.cc ${generated}/kernelgate/ipc/library.pb.cc
  ${generated}/kernelgate/ipc/module.pb.cc ${generated}/kernelgate/ipc/python.pb.cc
  ${generated}/kernelgate/v1/debug.pb.cc ${generated}/kernelgate/v1/grade.pb.cc
  PROPERTIES COMPILE_OPTIONS -fPIC)
# NVIDIA's installer puts CUPTI's headers apart from the others.
set_source_files_properties(devices/cuda/counter_reader.cc
  PROPERTIES COMPILE_OPTIONS "-isystem;${KERNELGATE_CUDA_HOME}/extras/CUPTI/include")
target_compile_options(devices PRIVATE -fno-semantic-interposition)
target_compile_definitions(cli PUBLIC KERNELGATE_VERSION="${PROJECT_VERSION}")
add_dependencies(kernelgate kernelgate-jail kernelgate-judge kernelgate-recorder kernelgate-job)
install(TARGETS kernelgate DESTINATION bin)
install(TARGETS kernelgate-jail kernelgate-judge kernelgate-recorder kernelgate-job
        DESTINATION libexec/kernelgate)

file(GLOB benchmarks CONFIGURE_DEPENDS bench/native/*.cc)
kernelgate_program(kernelgate-benchmarks bin ${benchmarks} LINKS server)
set_target_properties(kernelgate-benchmarks PROPERTIES EXCLUDE_FROM_ALL ON)
add_dependencies(kernelgate-benchmarks kernelgate)

if(KERNELGATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# Not base and sandbox, of which the jail helper must take only the files that need no large library.
kernelgate_unity(catalog devices compiler scheduler graders db server cli kernelgate-benchmarks
                 kernelgate-recorder kernelgate-cudart kernelgate-forks)
# The tests' double of HIP links the emulator, and must not get the messages with it.
set_source_files_properties(devices/emulator/emulator_device.cc devices/emulator/emulator_player.cc
  PROPERTIES UNITY_GROUP emulator_device)
# The player links these, and must not get the catalog with them.
set_source_files_properties(devices/pytorch/library_command.cc devices/pytorch/library_forks.cc
  devices/pytorch/python.cc PROPERTIES UNITY_GROUP python)
if(KERNELGATE_TSAN)
  include(cmake/tsan.cmake)
endif()
