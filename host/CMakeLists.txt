# This is for code that includes the library's own headers, as "host/..." and "runtime/...".
add_library(scree_internals INTERFACE)
target_include_directories(scree_internals INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(scree_internals INTERFACE BOOST_LOCKFREE_FORCE_STD_ATOMIC)
target_link_libraries(scree_internals INTERFACE scree_device scree_dependency::Boost Threads::Threads)

scree_library_part(scree_host
  base/backoff.cpp
  bootstrap/launcher.cpp bootstrap/pmix.cpp bootstrap/rendezvous.cpp
  control/failure_detector.cpp control/mailbox.cpp control/stall_reporter.cpp
  engine/engine.cpp engine/proxy.cpp
  net/batch_check.cpp net/channels.cpp net/control_link.cpp
  protocol/call.cpp protocol/checksum.cpp protocol/collective.cpp protocol/routes.cpp protocol/schedule.cpp
  rail/inbox.cpp rail/ordering.cpp rail/rail.cpp rail/rail_log.cpp rail/ring_reader.cpp
  send/first_hop_packer.cpp send/forwarder.cpp send/outbox.cpp send/route.cpp send/run_packer.cpp
  state/epoch_gate.cpp state/failure_latch.cpp
  store/host_bag.cpp store/host_map.cpp store/store.cpp
  transport/rdma_ports.cpp transport/ucx.cpp transport/ucx_context.cpp transport/verbs.cpp transport/verbs_port.cpp)
target_link_libraries(scree_host PRIVATE scree_dependency::UCX scree_dependency::Verbs scree_dependency::PMIx)
