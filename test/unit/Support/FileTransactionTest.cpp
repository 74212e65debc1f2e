#include "tilec/Support/FileTransaction.h"

#include "Expectations.h"

using namespace tilec;
namespace fs = std::filesystem;

namespace {

using Paths = std::vector<std::string>;

class Transaction : public testing::Test {
protected:
  test::TemporaryFolder folder;
  std::string old = folder.add("old", "before"), fresh = folder / "fresh";
};

TEST_F(Transaction, NothingChangesUnlessItCommits) {
  {
    FileTransaction files({}, Paths{old, fresh});
    writeFile(old, "after");
    writeFile(fresh, "new");
  }
  EXPECT_EQ(readTextFile(old), "before");
  EXPECT_EQ(folder.entries(), 1);
}

TEST_F(Transaction, OnlyDiagnosticsAreWrittenForAModelThatDoesNotFit) {
  {
    FileTransaction files({}, Paths{old, fresh, "", "/dev/null", "/dev/null"});
    auto compile = [&] {
      writeFile(old, "after");
      writeFile(fresh, "new");
      throw Error("too large", ExitCode::DoesNotFit);
    };
    EXPECT_REFUSED(files.commitAfter(compile, Paths{fresh}), "too large");
  }
  EXPECT_EQ(readTextFile(old) + readTextFile(fresh), "beforenew");
  EXPECT_EQ(folder.entries(), 2);
}

TEST_F(Transaction, KnowsAFileUnderAnySpelling) {
  fs::create_symlink(old, folder / "soft");
  fs::create_hard_link(old, folder / "hard");
  fs::create_directory_symlink(folder.path, folder / "here");
  for (const char *name : {"old", "./old", "soft", "hard", "here/old"}) {
    EXPECT_REFUSED(FileTransaction(Paths{old}, Paths{folder / name}), "is an input");
    EXPECT_REFUSED(FileTransaction({}, Paths{old, folder / name}), "another output");
  }
  EXPECT_REFUSED(FileTransaction({}, Paths{fresh, folder / "here/fresh"}), "another output");
}

TEST_F(Transaction, WhatIsReadIsAnInput) {
  std::string other = folder.add("other", "text");
  FileTransaction files({}, Paths{old});
  EXPECT_REFUSED(readTextFile(old), "is an input");
  readTextFile(other);
  EXPECT_REFUSED(files.addOutput(other), "is an input");
}

TEST_F(Transaction, AnOutputThatCannotBeWrittenIsRefusedAtOnce) {
  for (const std::string &path :
       {folder / "missing/file", folder.path, folder / std::string(300, 'x')})
    EXPECT_REFUSED(FileTransaction({}, Paths{old, path}), "cannot write");
}

} // namespace
