// A scratch folder with a config in it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/config/plan.hpp"

namespace bulkhead::config {

using Texts = std::vector<std::string>;

/// A config from its second line on, the place of its mistake, and words that the message must have.
struct Refusal {
  std::string config;
  std::string place;
  std::string cause;
};

class ConfigTest : public testing::Test {
 protected:
  static constexpr const char* kDefaults = "defaults: {source: k.cu, kernel: k, grid: 1, block: 1}\n";

  ConfigTest() {
    std::string pattern = testing::TempDir() + "config [tést] XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make a scratch folder");
    folder_ = std::filesystem::canonical(pattern);
    write("k.cu", "");
  }
  ~ConfigTest() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }

  void write(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(path(name), std::ios::binary) << bytes;
  }

  Plan& load_whole(const std::string& bytes, const Texts& assignments = {}) {
    write("jobs.yaml", bytes);
    return plan_.emplace(path("jobs.yaml"), assignments);
  }
  Plan& load(const std::string& text, const Texts& assignments = {}) {
    return load_whole(kDefaults + text, assignments);
  }

  Work work(const std::string& text, JobIndex index = 0) { return *load(text).job(index).work; }

  static Texts ids(Plan& plan) {
    Texts all;
    for (JobIndex index = 0; index < plan.size(); ++index) all.push_back(plan.identity(index).id);
    return all;
  }

  std::string error(const std::string& text, const Texts& assignments = {}) {
    try {
      load(text, assignments);
    } catch (const ConfigError& refusal) {
      return refusal.what();
    }
    return "accepted";
  }

  void expect_refusals(const std::vector<Refusal>& refusals) {
    for (const Refusal& refusal : refusals) {
      EXPECT_THAT(error(refusal.config),
                  testing::AllOf(testing::StartsWith(path("jobs.yaml") + ":" + refusal.place + ":"),
                                 testing::HasSubstr(refusal.cause)))
          << refusal.config.substr(0, 200);
    }
  }

 private:
  std::filesystem::path folder_;
  std::optional<Plan> plan_;
};

inline const BufferValue& value_of(const Work& work, std::size_t slot) {
  return *std::get<std::shared_ptr<const BufferValue>>(work.sources.at(slot));
}

template <class T>
std::string bytes_of(const std::vector<T>& elements) {
  return {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)};
}

inline std::string repeated(const std::string& text, std::size_t count) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

/// A `.npy` file with this dictionary for a header.
inline std::string npy_file(const std::string& dictionary, const std::string& data, char version = 1) {
  std::string length{static_cast<char>((dictionary.size() + 1) & 0xFF),
                     static_cast<char>((dictionary.size() + 1) >> 8)};
  if (version > 1) length.resize(4);
  return std::string("\x93NUMPY") + version + '\0' + length + dictionary + "\n" + data;
}

}  // namespace bulkhead::config
