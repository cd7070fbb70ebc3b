# Generated code. `messages` needs only Protocol Buffers, so that jailed jobs do not load gRPC.

set(proto_root ${PROJECT_SOURCE_DIR}/proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${proto_root} ${proto_root}/*.proto)
list(TRANSFORM protos PREPEND ${proto_root}/ OUTPUT_VARIABLE proto_paths)
list(TRANSFORM protos REPLACE "(.*)\\.proto" "${generated}/\\1.pb.cc" OUTPUT_VARIABLE sources)
list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)

add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND protobuf::protoc -I${proto_root} --cpp_out=${generated} ${proto_paths}
  DEPENDS ${proto_paths} VERBATIM)
add_library(messages STATIC ${sources})
target_include_directories(messages SYSTEM PUBLIC ${generated})
target_link_libraries(messages PUBLIC protobuf::libprotobuf)

foreach(name IN ITEMS admin leaderboard service)
  set(service ${generated}/kernelgate/v1/${name}.grpc.pb)
  add_custom_command(
    OUTPUT ${service}.cc ${service}.h
    COMMAND protobuf::protoc -I${proto_root} --plugin=protoc-gen-grpc=${GRPC_PLUGIN}
            --grpc_out=${generated} ${proto_root}/kernelgate/v1/${name}.proto
    DEPENDS ${proto_paths} VERBATIM)
  list(APPEND services ${service}.cc)
endforeach()

find_path(GRPC_PROTO_ROOT grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
foreach(name IN ITEMS health/v1/health reflection/v1alpha/reflection)
  set(standard ${generated}/grpc/${name}.pb)
  add_custom_command(
    OUTPUT ${standard}.cc ${standard}.h
    COMMAND protobuf::protoc -I${GRPC_PROTO_ROOT} --cpp_out=${generated} grpc/${name}.proto
    VERBATIM)
  list(APPEND services ${standard}.cc)
endforeach()

add_library(rpc STATIC ${services})
target_link_libraries(rpc PUBLIC messages PkgConfig::grpc)
