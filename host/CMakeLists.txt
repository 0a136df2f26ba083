add_library(scree_host OBJECT
  base/backoff.cpp
  bootstrap/launcher.cpp
  bootstrap/pmix.cpp
  bootstrap/rendezvous.cpp
  protocol/batch_check.cpp
  protocol/call.cpp
  protocol/checksum.cpp
  protocol/collective.cpp
  protocol/job_state.cpp
  protocol/routes.cpp
  protocol/schedule.cpp
  proxy/aggregator.cpp
  proxy/control_plane.cpp
  proxy/forwarder.cpp
  proxy/inbox.cpp
  proxy/links.cpp
  proxy/lookout.cpp
  proxy/proxy.cpp
  proxy/rail.cpp
  proxy/rail_log.cpp
  proxy/ring_reader.cpp
  proxy/router.cpp
  proxy/spreader.cpp
  proxy/stall_watch.cpp
  transport/rdma_ports.cpp
  transport/ucx.cpp
  transport/ucx_context.cpp
  transport/verbs.cpp
  transport/verbs_port.cpp)
scree_own_target(scree_host)
set_target_properties(scree_host PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(scree_host PRIVATE -fno-semantic-interposition)

# For code that includes the library's own headers, as "host/..." and "runtime/...".
add_library(scree_internals INTERFACE)
target_include_directories(scree_internals INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(scree_internals INTERFACE BOOST_LOCKFREE_FORCE_STD_ATOMIC)
target_link_libraries(scree_internals INTERFACE scree_device scree_dependency::Boost Threads::Threads)

target_link_libraries(scree_host PUBLIC scree_internals PRIVATE scree_dependency::UCX scree_dependency::Verbs scree_dependency::PMIx)
