// Every ```toml block in the docs is a pack that belfry accepts, and whose tests pass. A block
// fenced as ```toml continued adds to the one before it, and ```toml fragment is left out.
#include <gtest/gtest.h>

#include <filesystem>

#include "support/live_site.hpp"

namespace belfry::test {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> packs_in(const std::string& page) {
  std::vector<std::string> packs;
  bool inside = false;
  for (const std::string_view line : split(page, '\n')) {
    if (line.starts_with("```")) {
      inside = line == "```toml" || line == "```toml continued";
      if (inside) packs.push_back(line == "```toml" ? "" : packs.back());
    } else if (inside) {
      (packs.back() += line) += '\n';
    }
  }
  return packs;
}

TEST(Docs, EveryExamplePackPasses) {
  const fs::path root = fs::path(TEST_FOLDER) / "../..";
  std::vector<fs::path> pages{root / "README.md"};
  for (const auto& entry : fs::recursive_directory_iterator(root / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  size_t count = 0;
  for (const fs::path& page : pages) {
    for (const std::string& pack : packs_in(read_file(page))) {
      const Folder folder;
      const Result result = run(belfry_command({"test", folder.write("site.toml", pack)}));
      EXPECT_EQ(result.status, 0) << page << ":\n" << result.out << result.err << pack;
      ++count;
    }
  }
  EXPECT_GT(count, 10U);
}

}  // namespace
}  // namespace belfry::test
