#include "loader/library.hpp"

#define BOOST_DLL_USE_STD_FS
#include <boost/core/demangle.hpp>
#include <boost/dll/library_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <fmt/format.h>
#include <link.h>

#include <filesystem>
#include <fstream>

#include "loader/descriptor.hpp"

namespace belfry {
namespace {

namespace fs = std::filesystem;
using Header = ElfW(Ehdr);

constexpr const char* entry_point = "belfry_describe";

Header header_of(const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in) throw std::system_error(errno, std::generic_category(), "it cannot be read");
  Header header{};
  in.read(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

// As Debian names it. These members lie alike in the headers of all architectures.
std::string architecture_of(const Header& header) {
  const bool wide = header.e_ident[EI_CLASS] == ELFCLASS64;
  if (wide && header.e_machine == EM_X86_64) return "amd64";
  if (wide && header.e_machine == EM_AARCH64) return "arm64";
  if (header.e_machine == EM_386) return "i386";
  if (header.e_machine == EM_ARM) return "32-bit arm";
  return fmt::format("{}-bit ELF machine {}", wide ? 64 : 32, header.e_machine);
}

// The dynamic loader says that a library for another processor does not exist, and crashes on one
// that was cut short.
void check_file(const std::string& file) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (error) throw std::system_error(error, "it cannot be read");
  if (!is_regular_file(status)) throw std::runtime_error("it is not a file");
  if ((status.permissions() & fs::perms::others_write) != fs::perms::none) {
    throw std::runtime_error("any user may write to it; run chmod o-w on it");
  }
  const Header header = header_of(file);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    throw std::runtime_error("it is no belfry plugin, as it is not a shared library");
  }
  const std::string own = architecture_of(header_of("/proc/self/exe"));
  if (const std::string theirs = architecture_of(header); theirs != own) {
    throw std::runtime_error(
        fmt::format("it is for another architecture: {}, and this belfry is for {}", theirs, own));
  }
  if (fs::file_size(file) < header.e_shoff + (size_t{header.e_shnum} * header.e_shentsize)) {
    throw std::runtime_error("it is cut short; copy it again");
  }
}

// From the dynamic loader's words, which Boost.DLL wraps in its own.
std::string cause_in(std::string_view said, const std::string& file) {
  for (const std::string& before : {std::string("dlerror system message: "), file + ": "}) {
    if (const size_t at = said.find(before); at != std::string_view::npos)
      said.remove_prefix(at + before.size());
  }
  said = said.substr(0, said.rfind("): "));
  const size_t missing = said.find(": cannot open shared object file: No such file");
  if (missing == std::string_view::npos) return fmt::format("it cannot be loaded: {}", said);
  return fmt::format("it needs the library {}, which is not installed", said.substr(0, missing));
}

boost::dll::shared_library open_for_good(const std::string& file) {
  // Boost.DLL has no name for RTLD_NODELETE, but hands the flags on as they are.
  const auto mode = static_cast<boost::dll::load_mode::type>(RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  try {
    return boost::dll::shared_library(file, mode);
  } catch (const std::system_error& error) {
    throw std::runtime_error(cause_in(error.what(), file));
  }
}

}  // namespace

const belfry_plugin& load_library(const std::string& file) {
  check_file(file);
  const boost::dll::shared_library library = open_for_good(file);
  if (!library.has(entry_point)) {
    throw std::runtime_error("it is no belfry plugin, as it does not export belfry_describe");
  }
  return adopt(library.get<const belfry_plugin*()>(entry_point)());
}

std::vector<std::string> stray_symbols(const std::string& file) {
  std::vector<std::string> names;
  for (const std::string& symbol : boost::dll::library_info(file).symbols()) {
    if (symbol != entry_point) names.push_back(boost::core::demangle(symbol.c_str()));
  }
  return names;
}

}  // namespace belfry
