#include "tap/blocks.hpp"

#include <iconv.h>

#include <array>
#include <clocale>
#include <numeric>
#include <stdexcept>

#include <belfry/json.hpp>

namespace belfry::tap {
namespace {

constexpr size_t longest_id = 16;
constexpr size_t longest_text = 1000;
constexpr size_t block_capacity = 250;

constexpr char start_of_block = '\x02';
constexpr char end_of_page = '\x03';
constexpr char end_inside_field = '\x1F';

// The C library knows that é is near e, but only in a UTF-8 locale.
std::string nearest_ascii(std::string character) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(unicode);
  iconv_t converter = iconv_open("ASCII//TRANSLIT", "UTF-8");
  std::array<char, 16> ascii{};
  char* in = character.data();
  char* out = ascii.data();
  size_t in_left = character.size();
  size_t out_left = ascii.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  uselocale(previous);
  return in_left == 0 ? std::string(ascii.data(), out) : "?";
}

std::string checksum(const std::string& block) {
  const int sum = std::accumulate(block.begin(), block.end(), 0);
  const auto digit = [&](int weight) { return static_cast<char>('0' + (sum / weight % 16)); };
  return {digit(256), digit(16), digit(1)};
}

}  // namespace

std::string pager_id(const Value& written) {
  std::string id = to_text(written);
  std::erase_if(id, [](char letter) { return letter == ' ' || letter == '-'; });
  const auto plain = [](uint8_t letter) { return letter < 0x80 && std::isalnum(letter) != 0; };
  if (id.empty() || id.size() > longest_id || !std::ranges::all_of(id, plain)) {
    throw std::invalid_argument(to_json(written) +
                                " is not a pager id: up to 16 digits or letters");
  }
  return id;
}

std::string pager_text(const Value& written) {
  std::string text;
  for (std::string_view rest = written.text(); !rest.empty();) {
    const size_t size = std::max<size_t>(utf8_character_size(rest), 1);
    const auto byte = static_cast<uint8_t>(rest[0]);
    if (byte < 0x80) {
      text += std::isprint(byte) != 0 ? rest[0] : ' ';
    } else {
      text += rest.starts_with("°") ? "" : nearest_ascii(std::string(rest.substr(0, size)));
    }
    if (text.size() > longest_text) throw std::invalid_argument("text is over 1,000 characters");
    rest.remove_prefix(size);
  }
  return text;
}

std::vector<std::string> blocks_of(const std::string& id, const std::string& text) {
  const std::string fields = id + '\r' + text + '\r';
  std::vector<std::string> blocks;
  for (size_t at = 0; at < fields.size(); at += block_capacity) {
    std::string block = start_of_block + fields.substr(at, block_capacity);
    block += at + block_capacity >= fields.size() ? end_of_page : end_inside_field;
    blocks.push_back(block + checksum(block) + '\r');
  }
  return blocks;
}

}  // namespace belfry::tap
