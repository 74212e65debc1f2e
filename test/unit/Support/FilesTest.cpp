#include "tilec/Support/Files.h"

#include "Expectations.h"
#include "tilec/Support/Tool.h"

#include <csignal>

#include <sys/resource.h>

using namespace tilec;
using namespace tilec::test;
using namespace std::string_view_literals;

namespace {

class Files : public testing::Test {
protected:
  std::string readBack(std::string_view bytes) {
    writeFile(path, bytes);
    return readTextFile(path);
  }

  TemporaryFolder folder;
  std::string path = folder / "café 1.txt";
};
using FilesDeathTest = Files;

TEST_F(Files, TextLosesItsMarkAndBecomesUtf8) {
  EXPECT_EQ(readBack(""), "");
  EXPECT_EQ(readBack("\xef\xbb\xbfx\r\n"), "x\r\n");
  EXPECT_EQ(readBack("\xff\xfex\0\xe9\0\x3d\xd8\x00\xde"sv), "xé😀");
  EXPECT_EQ(readBack("\xfe\xff\0x\x20\xac"sv), "x€");
}

TEST_F(Files, WhatCannotBeReadIsNamed) {
  EXPECT_TRUE(refuses([&] { readTextFile(path); }, "café 1.txt': No such file"));
  EXPECT_TRUE(refuses([&] { readTextFile(folder / "."); }, "Is a directory"));
  EXPECT_TRUE(refuses([&] { readBack("x\0y\0"sv); }, "save it as UTF-8"));
  EXPECT_TRUE(refuses([&] { readBack("\xff\xfex"); }, "ends inside a character"));
}

TEST_F(Files, AnAbandonedFileLeavesTheOldOne) {
  writeFile(path, "old");
  OutputFile(path).write(std::string(1 << 20, 'x'));
  EXPECT_EQ(readTextFile(path), "old");
  EXPECT_EQ(folder.entries(), 1);
}

TEST_F(Files, ALinkIsFollowed) {
  writeFile(path, "old");
  std::filesystem::create_symlink(path, folder / "link");
  writeFile(folder / "link", "new");
  EXPECT_EQ(readTextFile(path), "new");
}

TEST_F(Files, DevicesAreWrittenDirectly) {
  writeFile("/dev/null", "x");
  EXPECT_TRUE(std::filesystem::is_character_file("/dev/null"));
  EXPECT_TRUE(refuses([] { writeFile("/dev/full", "x"); }, "No space left"));
}

TEST_F(FilesDeathTest, AnInterruptLeavesNothing) {
  auto interrupted = [&] {
    std::signal(SIGTERM, SIG_DFL);
    OutputFile file(path);
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(interrupted(), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EQ(folder.entries(), 0);
}

TEST_F(FilesDeathTest, RunningOutOfRoomLeavesNothing) {
  auto overflow = [&] {
    rlimit limit = {4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
    writeFile(path, std::string(1 << 20, 'x'));
    return 0;
  };
  EXPECT_EXIT(std::_Exit(runTool(overflow)), testing::ExitedWithCode(1), "^error: cannot write");
  EXPECT_EQ(folder.entries(), 0);
}

TEST(ToolDeathTest, ErrorsHaveAPlaceAndACode) {
  auto tooBig = []() -> int { throw Error("too \033big", ExitCode::DoesNotFit, "a.mlir:1:2"); };
  EXPECT_EXIT(std::_Exit(runTool(tooBig)), testing::ExitedWithCode(3),
              "^a.mlir:1:2: error: too .x1bbig");
  EXPECT_EXIT(std::_Exit(runTool([]() -> int { throw std::bad_alloc(); })),
              testing::ExitedWithCode(1), "out of memory");
}

} // namespace
