#include "sip/incoming_call.hpp"

#include <fmt/format.h>
#include <sofia-sip/sip_header.h>

#include "audio/tones.hpp"

namespace belfry::sip {

void Dial::raise(const Host& host, uint64_t receipt, const Value& digits) const {
  Value fields = Value::object({{"code", code}, {"caller", caller}, {"name", name}});
  if (!digits.is_null()) fields.add("digits", digits);
  host.event(fmt::format("dial/{}/{}", as_segment(code), as_segment(caller)), fields, 0, receipt);
}

IncomingCall::IncomingCall(const Line& line, const Peer& peer, Dial dial, uint64_t receipt,
                           std::vector<audio::Sound> confirmation,
                           std::optional<Collection> collection)
    : Call(line, peer),
      dial_(std::move(dial)),
      receipt_(receipt),
      confirmation_(std::move(confirmation)),
      collection_(std::move(collection)) {}

void IncomingCall::start(Incoming invite, const sip_t& request) {
  guard([&] {
    Leg dialog(nta_leg_tcreate(line().stack.agent(), nullptr, nullptr,
                               SIPTAG_CALL_ID(request.sip_call_id), SIPTAG_FROM(request.sip_to),
                               SIPTAG_TO(request.sip_from),
                               NTATAG_REMOTE_CSEQ(request.sip_cseq->cs_seq), TAG_END()));
    if (!dialog) throw std::runtime_error("its headers make no dialog");
    nta_incoming_tag(invite.get(), nta_leg_tag(dialog.get(), nullptr));
    adopt(std::move(dialog));
    answer(std::move(invite), request);
    connect();
    if (collection_) {
      play({.sounds = {collection_->prompt}, .lead_in = 200ms});
    } else {
      wait_for_store();
    }
  });
}

void IncomingCall::on_stored(uint64_t receipt) {
  if (receipt != receipt_) return;
  clear_deadline();
  play({.sounds = confirmation_});
}

void IncomingCall::on_key(char key) {
  if (!collection_ || (key == '#' && digits_.empty())) return;
  stop_playing();
  if (key != '#') digits_ += key;
  if (digits_.size() < collection_->digits && key != '#') {
    set_deadline(collection_->patience);
    return;
  }
  collection_.reset();
  dial_.raise(line().host, receipt_, digits_);
  wait_for_store();
}

void IncomingCall::on_played() {
  if (!playback()->fault().empty()) on_fault(playback()->fault());
  stop_playing();
  if (collection_) {
    set_deadline(collection_->patience);
  } else {
    hang_up();
  }
}

void IncomingCall::on_deadline() {
  on_fault(collection_ ? "the digits did not come in time" : "its event was not stored in time");
  collection_.reset();
  play({.sounds = {audio::tone("refuse")}});
}

void IncomingCall::on_fault(const std::string& why) {
  line().host.error(fmt::format("a call from {} to {}: {}", as_segment(dial_.caller),
                                as_segment(dial_.code), why));
}

void IncomingCall::wait_for_store() { set_deadline(10s); }

}  // namespace belfry::sip
