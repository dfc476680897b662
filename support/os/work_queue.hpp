#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "support/os/threads.hpp"

namespace bulkhead::os {

/// Hands items to a function on background threads, which are started as items arrive. Only one thread may call it.
template <class Item>
class WorkQueue {
 public:
  WorkQueue(std::size_t most_threads, std::function<void(Item)> handle)
      : most_threads_(most_threads), handle_(std::move(handle)) {}
  ~WorkQueue() { close(); }

  void push(Item item) {
    if (threads_.size() < most_threads_) threads_.push_back(background_thread([this] { work(); }));
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    changed_.notify_one();
  }

  /// Drops the items that no thread has taken yet.
  void clear() {
    const std::lock_guard lock(mutex_);
    items_.clear();
  }

  /// Waits until every item has been handled.
  void close() {
    std::unique_lock lock(mutex_);
    closing_ = true;
    lock.unlock();
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
  }

 private:
  void work() {
    while (true) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return !items_.empty() || closing_; });
      if (items_.empty()) return;
      Item item = std::move(items_.front());
      items_.pop_front();
      lock.unlock();
      handle_(std::move(item));
    }
  }

  std::size_t most_threads_;
  std::function<void(Item)> handle_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace bulkhead::os
