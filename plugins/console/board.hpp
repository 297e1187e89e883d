#pragma once

#include <optional>

#include "console/lane.hpp"
#include "web/server.hpp"

namespace belfry::console {

// The site's status, asked for once on behalf of every browser, and only while one is looking.
class Board {
 public:
  using Clock = std::chrono::steady_clock;
  struct Snapshot {
    std::string version;
    Value status;
    web::Response response;
    Clock::time_point taken = Clock::now();
  };
  // Gets null if the host does not answer.
  using Take = std::function<void(const Snapshot*)>;

  Board(Host host, web::Server& server);

  // Gives the first snapshot whose version is not `seen`. There is one every few seconds even if
  // nothing changes, by which a browser knows that all between it and the engine works.
  void next(std::string_view seen, Take take);

 private:
  void arrive(const Value& reply);

  web::Server& server_;
  std::optional<Snapshot> latest_;
  std::vector<Take> waiting_;
  bool watching_ = false;  // so `latest_` still holds, however old it is
  Lane lane_;
};

}  // namespace belfry::console
