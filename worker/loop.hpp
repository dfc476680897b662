// Carries out the supervisor's commands, for as long as the process lives.
#pragma once

#include "worker/job_runner.hpp"
#include "worker/supervisor_link.hpp"

namespace bulkhead::worker {

class Loop {
 public:
  Loop(Device& device, SupervisorLink& link);

  [[noreturn]] void run();

 private:
  void handle_command(ipc::Frame frame);
  void run_job(const ipc::RunJob& job, std::span<const os::Descriptor> files);
  void trim();
  os::Descriptor build(const ipc::BuildBuffer& command, int file);

  /// Runs `work`, and records an exception as a refusal in `pending`. A StickyError passes through.
  template <class Work>
  void attempt(PendingReport& pending, Work work);
  /// A task that answers with one descriptor.
  template <class Make>
  void produce(Make make);
  void end_task(PendingReport pending, bool report);

  Device& device_;
  SupervisorLink& link_;
  Stream stream_;
  Pool pool_;
  MappedBuffers shared_;
  Modules modules_;
  JobRunner runner_;
};

}  // namespace bulkhead::worker
