#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace bulkhead::xids {

/// A folder of its own, with a place for a log.
class WithLog : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = std::filesystem::temp_directory_path() / "bulkhead-XXXXXX";
    ASSERT_NE(::mkdtemp(pattern.data()), nullptr);
    folder = pattern;
    log = folder / "kern.log";
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  void append(const std::string& text) const { std::ofstream(log, std::ios::app) << text; }

  std::filesystem::path folder;
  std::filesystem::path log;
};

}  // namespace bulkhead::xids
