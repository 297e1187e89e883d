#include "job.hpp"

#include "runtime/reply.hpp"
#include "store/journal_reader.hpp"

namespace belfry {

Value do_job(const Value& request) {
  return success(read_journal(request["state_folder"].string(), request));
}

}  // namespace belfry
