#include "tilec/Allocator/Csv.h"
#include "tilec/Support/Error.h"

#include <gtest/gtest.h>

namespace tilec::allocator {
namespace {

std::string rewritten(std::string_view text) {
  try {
    BufferTable table = parseCsv(text, "p.csv");
    return toCsv(table, {std::vector<int64_t>(table.ids.size(), 64)});
  } catch (const Error &error) {
    return error.place + ": " + error.what();
  }
}

TEST(Csv, ReadsWhatSpreadsheetsWrite) {
  for (std::string_view text :
       {"id,lower,upper,size\na,1,2,8", "id,lower,upper,size\r\n\r\na,1,2,8\r\n,,,\r\n",
        "id,lower,upper,size\ra,1,2,8\r", "sep=;\nid;lower;upper;size\na;1;2;8\n",
        "Lowered model, run 3\nid;lower;upper;size\na;1;2;8\n",
        "# id, lower, upper, size\nid\tlower\tupper\tsize\na\t1\t2\t8\n",
        "Buffers,,,\nid,lower,upper,size,\na,1,2,8,\n",
        "Size\tID\tnote\tUpper\tLower\n8.0\ta\t\"x\ny\"\t2\t1\n",
        "\"id\", \"lower\", upper , size\n\"a\", \"1\", 2 , 8\n"})
    EXPECT_EQ(rewritten(text), "id,lower,upper,size,offset\na,1,2,8,64\n") << text;
}

TEST(Csv, KeepsAlignmentsAndAwkwardIds) {
  std::string text = "id,lower,upper,size,alignment,offset\n\"a,\"\"b\"\"\",1,2,8,4,64\n";
  EXPECT_EQ(rewritten(text), text);
}

TEST(Csv, ABufferMayBeCalledTotal) {
  std::string text = "id,lower,upper,size,offset\na,1,2,8,64\nb,1,3,4,64\ntotal,2,4,12,64\n";
  EXPECT_EQ(rewritten(text), text);
}

TEST(Csv, RefusalsNameTheLineAndTheCause) {
  const std::string header = "id,lower,upper,size\n";
  const std::pair<std::string, std::string> cases[] = {
      {"", "p.csv:1: the file has no header"},
      {"id,lower,size\n", "p.csv:1: the header lacks the column 'upper'"},
      {"id,lower,upper,size,size\n", "p.csv:1: the header has the column 'size' twice"},
      {header + "a,1,2\n", "p.csv:2: the row has 3 fields, and the header has 4"},
      {header + "a,1,2,1,024\n", "p.csv:2: the row has 5 fields"},
      {header + "a,1,2,1.000\n", "p.csv:2: 'size' must be a whole number"},
      {header + "a,1,2,99999999999999999999\n", "p.csv:2: 'size' must be a whole number"},
      {header + "a,1,2,-8\n", "p.csv:2: 'size' is -8"},
      {header + "\na,2,1,8\n", "p.csv:3: 'upper' is 1, below the 2 of 'lower'"},
      {header + "a,1,2,8\na,1,2,8\n", "p.csv:3: the id 'a' is also on line 2"},
      {header + "a,1,2,8\nb,1,3,4\nTotal,2,5,12\n", "p.csv:4: the row 'Total' holds the sums"},
      {header + "\"a,1,2,8\n", "p.csv:2: a quote is never closed"}};
  for (const auto &[text, message] : cases)
    EXPECT_PRED_FORMAT2(testing::IsSubstring, message, rewritten(text));
}

} // namespace
} // namespace tilec::allocator
