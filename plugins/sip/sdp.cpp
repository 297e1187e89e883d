#include "sip/sdp.hpp"

#include <fmt/format.h>
#include <sofia-sip/sdp.h>

#include <memory>

#include <belfry/text.hpp>

namespace belfry::sip {
namespace {

using namespace audio;

bool agree(const sdp_media_t& stream, Agreement& agreement) {
  if (stream.m_type != sdp_media_audio || stream.m_proto != sdp_proto_rtp) return false;
  const sdp_connection_t* connection = sdp_media_connections(&stream);
  if (connection == nullptr || connection->c_address == nullptr) return false;
  const auto address = Endpoint::parse(connection->c_address);
  if (!address || stream.m_port == 0 || stream.m_port > UINT16_MAX) return false;

  std::optional<Codec> codec;
  std::optional<int> keys;
  for (const sdp_rtpmap_t* map = stream.m_rtpmaps; map != nullptr; map = map->rm_next) {
    const auto type = static_cast<Codec>(map->rm_pt);
    if (!codec && (type == Codec::pcmu || type == Codec::pcma)) codec = type;
    if (map->rm_rate == sample_rate && ascii_lower(map->rm_encoding) == "telephone-event") {
      keys = static_cast<int>(map->rm_pt);
    }
  }
  if (!codec) return false;

  constexpr std::array opposites{"inactive", "recvonly", "sendonly", "sendrecv"};
  const bool listens = (stream.m_mode & sdp_recvonly) != 0 && !address->is_any();
  if (listens) agreement.address = address->with_port(stream.m_port);
  agreement.codec = *codec;
  agreement.key_payload_type = keys;
  agreement.direction = opposites.at(stream.m_mode);
  return true;
}

std::string turned_down(const sdp_media_t& stream) {
  std::string format = stream.m_format != nullptr ? stream.m_format->l_text : "0";
  if (stream.m_rtpmaps != nullptr) format = std::to_string(stream.m_rtpmaps->rm_pt);
  return fmt::format("m={} 0 {} {}\r\n", stream.m_type_name, stream.m_proto_name, format);
}

std::string network_of(const Endpoint& local) {
  return fmt::format("IN IP{} {}", local.family() == AF_INET ? 4 : 6, local.host());
}

std::string stream_lines(const Endpoint& local, std::initializer_list<Codec> codecs,
                         std::optional<int> keys, std::string_view direction) {
  std::string types;
  std::string maps;
  const auto add = [&](int type, const char* name) {
    types += fmt::format(" {}", type);
    maps += fmt::format("a=rtpmap:{} {}/8000\r\n", type, name);
  };
  for (const Codec codec : codecs) {
    add(static_cast<int>(codec), codec == Codec::pcmu ? "PCMU" : "PCMA");
  }
  if (keys) {
    add(*keys, "telephone-event");
    maps += fmt::format("a=fmtp:{} 0-15\r\n", *keys);
  }
  return fmt::format("m=audio {} RTP/AVP{}\r\n{}a=ptime:20\r\na={}\r\n", local.port(), types, maps,
                     direction);
}

}  // namespace

Agreement read_sdp(std::string_view description) {
  const std::unique_ptr<sdp_parser_t, void (*)(sdp_parser_t*)> parser(
      sdp_parse(nullptr, description.data(), static_cast<issize_t>(description.size()), 0),
      sdp_parser_free);
  const sdp_session_t* session = sdp_session(parser.get());
  if (session == nullptr) throw std::runtime_error("its description of the audio is malformed");

  Agreement agreement;
  bool agreed = false;
  for (const sdp_media_t* stream = session->sdp_media; stream != nullptr; stream = stream->m_next) {
    if (!agreed && agree(*stream, agreement)) {
      agreed = true;
    } else {
      (agreed ? agreement.lines_after : agreement.lines_before) += turned_down(*stream);
    }
  }
  if (!agreed) throw std::runtime_error("it takes neither PCMU nor PCMA over plain RTP");
  return agreement;
}

std::string offer_lines(const Endpoint& local) {
  return stream_lines(local, {Codec::pcmu, Codec::pcma}, 101, "sendrecv");
}

std::string answer_lines(const Endpoint& local, const Agreement& agreement) {
  return agreement.lines_before +
         stream_lines(local, {agreement.codec}, agreement.key_payload_type, agreement.direction) +
         agreement.lines_after;
}

std::string whole_sdp(const Endpoint& local, int version, std::string_view lines) {
  return fmt::format("v=0\r\no=belfry {1} {2} {0}\r\ns=-\r\nc={0}\r\nt=0 0\r\n{3}",
                     network_of(local), local.port(), version, lines);
}

}  // namespace belfry::sip
