#include "fault.hpp"

#include <fmt/format.h>
#include <modbus.h>

#include <array>
#include <cerrno>

#include <belfry/text.hpp>

namespace belfry::modbus {
namespace {

// Manuals call the first holding register 40001 or 400001, and so on for the other tables.
std::string likely_address(const Span& span) {
  const int first = std::array{1, 10001, 40001, 30001}.at(static_cast<size_t>(span.table));
  if (span.table == Table::coil || span.address < first || span.address >= first + 9999) return "";
  return fmt::format(", so try {} = {}", name_of(span.table), span.address - first);
}

}  // namespace

Fault::Kind Fault::kind() const {
  switch (error_) {
    case 0:
      return Kind::none;
    case EMBXILFUN:
    case EMBXILADD:
    case EMBXILVAL:
    case EMBXNACK:
      return Kind::refused;
    case EMBXSFAIL:
    case EMBXMEMPAR:
      return Kind::broken;
    case EMBXACK:
    case EMBXSBUSY:
      return Kind::busy;
    case ETIMEDOUT:
    case EMBXGPATH:
    case EMBXGTAR:
      return Kind::silent;
    default:
      return error_ >= MODBUS_ENOBASE ? Kind::garbled : Kind::dropped;
  }
}

std::string Fault::words() const {
  if (error_ == ETIMEDOUT) return "no answer";
  if (error_ == EMBXGTAR) return "no answer, says the gateway";
  if (error_ == EMBXGPATH) return "the gateway has no path to it";
  if (error_ == EMBBADCRC) return "garbled answer: bad checksum";
  if (error_ == EMBBADSLAVE) return "garbled answer: it names another unit";
  if (kind() == Kind::garbled) return "garbled answer";
  if (kind() == Kind::dropped) return "the connection ended before an answer";
  if (kind() == Kind::busy) return "busy";
  if (kind() == Kind::broken) return "device failure";
  return ascii_lower(modbus_strerror(error_));
}

std::string Fault::words(const Point& point) const {
  const Span& span = point.span;
  if (error_ != EMBXILADD) {
    return fmt::format("{} at {} {} (`{}`)", words(), name_of(span.table), span.address,
                       point.name);
  }
  return fmt::format("illegal address {}: addresses count from 0{} (`{}`)", span.address,
                     likely_address(span), point.name);
}

}  // namespace belfry::modbus
