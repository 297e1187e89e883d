#include "job.hpp"

#include "editor/editor.hpp"
#include "runtime/reply.hpp"
#include "store/journal_reader.hpp"

namespace belfry {

Value do_job(const Value& request) {
  if (!is_journal_question(request)) return work_on_pack(request);
  return success(read_journal(request["state_folder"].string(), request));
}

}  // namespace belfry
