// Gives libFuzzer the target that FUZZ_TARGET names, and writes its seeds to the folder that is the
// first argument. Without FUZZ_TARGET, it lists the targets.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "fuzz/target.hpp"

namespace {

void (*chosen)(std::string_view) = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const char* wanted = std::getenv("FUZZ_TARGET");
  for (const auto& [name, run, seeds] : belfry::fuzz::all_targets()) {
    if (wanted == nullptr) std::puts(name.c_str());
    if (wanted == nullptr || name != wanted) continue;
    chosen = run;
    for (size_t i = 0; i < seeds.size() && *count > 1; ++i) {
      std::ofstream((*arguments)[1] + ("/seed-" + std::to_string(i))) << seeds[i];
    }
  }
  if (chosen == nullptr) std::exit(wanted == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  chosen({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
