#include "worker/cuda/upload.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

namespace bulkhead::worker::cuda {
namespace {

constexpr std::uint64_t kChunk = 2 << 20;
constexpr std::uint64_t kBytesPerThread = 32 << 20;
constexpr unsigned kMostThreads = 16;

struct FreePinned {
  void operator()(char* memory) const { driver().cuMemFreeHost(memory); }
};

void copy_and_wait(CUstream stream, Address to, const char* from, std::uint64_t bytes) {
  require(driver().cuMemcpyHtoDAsync(to, from, bytes, stream), "copy to the device");
  require(driver().cuStreamSynchronize(stream), "copy to the device");
}

}  // namespace

void upload(CUcontext context, CUstream stream, Address to, std::uint64_t bytes, const Reader& read) {
  std::atomic<std::uint64_t> next{0};
  const auto copy_chunks = [&](CUstream through, char* chunk) {
    for (std::uint64_t offset = next.fetch_add(kChunk); offset < bytes; offset = next.fetch_add(kChunk)) {
      const std::uint64_t length = std::min(kChunk, bytes - offset);
      read(chunk, offset, length);
      copy_and_wait(through, to + offset, chunk, length);
    }
  };

  const std::uint64_t threads =
      std::min<std::uint64_t>(bytes / kBytesPerThread, std::min(std::thread::hardware_concurrency(), kMostThreads));
  if (threads < 2) {
    std::vector<char> chunk(std::min(kChunk, bytes));
    copy_chunks(stream, chunk.data());
    return;
  }

  void* memory = nullptr;
  require(driver().cuMemHostAlloc(&memory, threads * kChunk, 0), "pin host memory");
  const std::unique_ptr<char, FreePinned> chunks(static_cast<char*>(memory));
  std::vector<std::future<void>> readers;
  readers.reserve(threads);
  for (std::uint64_t i = 0; i < threads; ++i) {
    readers.push_back(std::async(std::launch::async, [&, i] {
      require(driver().cuCtxSetCurrent(context), "use the context");
      copy_chunks(CU_STREAM_PER_THREAD, chunks.get() + i * kChunk);
    }));
  }
  for (std::future<void>& reader : readers) reader.get();
}

}  // namespace bulkhead::worker::cuda
