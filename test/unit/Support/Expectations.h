#ifndef TILEC_TEST_SUPPORT_EXPECTATIONS_H
#define TILEC_TEST_SUPPORT_EXPECTATIONS_H

#include "tilec/Support/Error.h"
#include "tilec/Support/Files.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>

#define EXPECT_REFUSED(statement, words)                                                           \
  EXPECT_TRUE(tilec::test::refuses([&] { statement; }, words))

namespace tilec::test {

/// Whether `body` throws an `Error` that says `words`.
inline testing::AssertionResult refuses(const std::function<void()> &body, std::string_view words) {
  try {
    body();
  } catch (const Error &error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "expected '" << words << "' in: " << error.what();
  }
  return testing::AssertionFailure() << "no error, and expected '" << words << "'";
}

/// An empty folder for one test. Its name has a space and an accent, as users' folders do.
class TemporaryFolder {
public:
  TemporaryFolder() : path(testing::TempDir() + "tilec é XXXXXX") {
    if (!mkdtemp(path.data()))
      fail("cannot create '{}'", path);
  }
  TemporaryFolder(const TemporaryFolder &) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  std::string operator/(const std::string &name) const { return path + '/' + name; }
  int64_t entries() const { return std::distance(std::filesystem::directory_iterator(path), {}); }

  /// Writes a file, and returns its path.
  std::string add(const std::string &name, std::string_view contents) const {
    writeFile(*this / name, contents);
    return *this / name;
  }

  std::string path;
};

} // namespace tilec::test

#endif // TILEC_TEST_SUPPORT_EXPECTATIONS_H
