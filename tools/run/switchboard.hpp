// This is the launcher's side of host/bootstrap/launcher_protocol.hpp. It never waits for a PE.
#pragma once

#include <poll.h>

#include <deque>

#include "host/bootstrap/launcher_protocol.hpp"
#include "tools/run/process.hpp"

namespace scree::run {

class Switchboard {
 public:
  /// Sockets are added in the order of the PEs.
  void add(Descriptor socket) { lines_.push_back({std::move(socket)}); }

  /// Appends what to poll for.
  void watch(std::vector<pollfd>& requests) const;
  /// Reads and writes what it can.
  void serve();
  /// Tells the other PEs.
  void report_end(std::size_t pe, const std::string& manner);

  /// Whether a PE has said that its job has failed, and whether some PE is lost or has not joined.
  bool job_failed() const { return failed_; }
  bool pe_lost() const { return lost_; }

 private:
  struct Line {
    Descriptor socket;
    detail::Bytes in = {}, out = {};
    std::deque<detail::Bytes> parts = {};
    bool impatient = false;
  };

  void receive(Line& line);
  void name_absentee();
  void tell_of_end(std::size_t pe, const std::string& manner);
  static void transmit(Line& line);
  void tell_all(const detail::Bytes& frames);

  std::vector<Line> lines_;
  bool failed_ = false, lost_ = false;
};

}  // namespace scree::run
