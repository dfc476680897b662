#pragma once

#include "support/os/shared_memory.hpp"
#include "worker/device.hpp"

namespace bulkhead::worker {

/// A memory file, mapped between fences in the host's address space.
class HostBlock : public Block {
 public:
  /// Maps a file that the caller owns.
  HostBlock(int file, os::Access access);
  /// Makes a file of its own, which it can share.
  explicit HostBlock(std::uint64_t bytes);

  [[nodiscard]] Address base() const override { return reinterpret_cast<Address>(memory_.data()); }
  [[nodiscard]] std::uint64_t size() const override { return memory_.size(); }
  os::Descriptor share() override { return os::duplicate(file_.get()); }

  void seal();

 private:
  class Reservation {
   public:
    explicit Reservation(std::uint64_t inner_bytes);
    Reservation(const Reservation&) = delete;
    ~Reservation();
    [[nodiscard]] void* inner() const;

   private:
    std::uint64_t bytes_;
    void* start_;
  };

  os::Descriptor file_;
  Reservation reservation_;
  os::SharedMemory memory_;
};

}  // namespace bulkhead::worker
