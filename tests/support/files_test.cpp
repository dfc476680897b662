#include "support/os/files.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <thread>

#include "support/os/environment.hpp"
#include "support/os/file_version.hpp"

namespace bulkhead::os {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  void put(std::string_view bytes) const { std::ofstream(path) << bytes; }
  [[nodiscard]] auto entries() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  TemporaryFolder folder{"test"};
  std::string path = folder.path() / "file";
};

TEST_F(Files, AReadGivesTheWholeFileOrItsStart) {
  put("");
  EXPECT_EQ(read_file(path), "");
  put("abcdef");
  EXPECT_EQ(read_file(path), "abcdef");
  EXPECT_EQ(read_file(path, 4), "abcd");
  EXPECT_EQ(read_file(path, 0), "");
  EXPECT_THROW(read_file(path + ".missing"), std::system_error);
  EXPECT_THROW(read_file(folder.path()), std::system_error);
}

TEST_F(Files, AReadTakesAPipeToItsEndAndAnEndlessDeviceToTheLimit) {
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  const std::string bytes(300'001, 'x');
  const std::jthread writer([&] { put(bytes); });
  EXPECT_TRUE(read_file(path) == bytes);
  EXPECT_EQ(read_file("/dev/zero", 70'000).size(), 70'000U);
}

TEST_F(Files, AReplacedFileIsOldOrNewAndNeverPartly) {
  put("old");
  const auto failing = [&](int fd) {
    write_at(fd, "half", 0);
    throw std::runtime_error("stop");
  };
  EXPECT_THROW(replace_file(path, failing), std::runtime_error);
  EXPECT_EQ(entries(), 1);
  const auto writing = [&](int fd) {
    write_at(fd, "new", 0);
    EXPECT_EQ(read_file(path), "old");
  };
  replace_file(path, writing, 0600);
  EXPECT_EQ(read_file(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, ATemporaryFolderGoesWithItsContentsAndAvoidsATmpdirThatAShellWouldMisread) {
  const std::string tmpdir = environment("TMPDIR");
  for (const std::string name : {"plain", "a b"}) {
    fs::create_directory(folder.path() / name);
    ::setenv("TMPDIR", (folder.path() / name).c_str(), 1);
    std::optional<TemporaryFolder> inner(std::in_place, "test");
    const fs::path made = inner->path();
    EXPECT_EQ(made.parent_path() == folder.path() / name, name == "plain");
    fs::create_directories(made / "a/b");
    inner.reset();
    EXPECT_FALSE(fs::exists(made));
  }
  tmpdir.empty() ? ::unsetenv("TMPDIR") : ::setenv("TMPDIR", tmpdir.c_str(), 1);
}

TEST_F(Files, AVersionShowsAChangeThatKeepsTheSizeAndTheModificationTime) {
  put("one");
  const auto modified = fs::last_write_time(path);
  std::string bytes;
  const FileVersion first = version_of(path, UINT64_MAX, &bytes);
  EXPECT_EQ(bytes, "one");
  EXPECT_EQ(first.contents, support::digest_of("one"));
  EXPECT_EQ(version_of(path), first);
  put("two");
  fs::last_write_time(path, modified);
  EXPECT_NE(version_of(path).contents, first.contents);
}

TEST_F(Files, ALargeFilesDigestIsTheOneThatRunFoldersStore) {
  put("four");
  const std::array<timespec, 2> times{{{1'700'000'000, 5}, {1'700'000'000, 5}}};
  ASSERT_EQ(::utimensat(AT_FDCWD, path.c_str(), times.data(), 0), 0);
  // The size, and nanoseconds from the file clock's epoch in 2174.
  EXPECT_EQ(version_of(path, 3).contents, support::digest_of("4 -4737663999999999995"));
  EXPECT_EQ(version_of(path, 4).contents, support::digest_of("four"));
}

TEST_F(Files, WhatIsNotARegularFileHasNoVersionAndIsNotWaitedFor) {
  EXPECT_EQ(version_of(path).error, std::errc::no_such_file_or_directory);
  EXPECT_EQ(version_of(folder.path()).error, std::errc::is_a_directory);
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  EXPECT_TRUE(version_of(path).error);
  EXPECT_EQ(version_of(path).contents, support::Digest{});
}

TEST_F(Files, AVersionReadsNoMoreThanTheFilesSize) {
  std::string bytes = "unset";
  EXPECT_EQ(version_of("/proc/self/status", UINT64_MAX, &bytes).contents, support::digest_of(""));
  EXPECT_EQ(bytes, "");
}

}  // namespace
}  // namespace bulkhead::os
