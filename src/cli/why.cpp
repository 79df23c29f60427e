#include "tools/why/why.hpp"

#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"

namespace chunkproof::cli {
namespace {

struct WhyCall {
  std::string file;
  why::WhyQuestion question;
  CheckOptions options;
  ReportFormat format = ReportFormat::text;
};

int run(const WhyCall& call) {
  const why::Answer answer = answer_for_file(program_reader(), call.file, call.question, call.options);
  print((call.format == ReportFormat::json ? why::why_json : why::why_text)(call.file, answer));
  return answer.obstacle ? exit_status({*answer.obstacle}) : 0;
}

}  // namespace

Command why_command() {
  using Text = const std::string&;
  const auto call = std::make_shared<WhyCall>();
  Command command{.name = "why",
                  .summary = "Show what orders two steps, or how a chunk gets its content",
                  .examples = {"chunkproof why schedules/ring_allreduce_4.xml 0:0:0 2:0:3",
                               "chunkproof why schedules/ring_allreduce_4.xml --chunk '2:o[3]'"},
                  .run = [call] { return run(*call); }};
  add_program_argument(command, call->file);
  const auto take_step = [call](Text step) { call->question.steps.push_back(step); };
  command.add({"A", "STEP", "A step, as rank:block:step", take_step});
  command.add({"B", "STEP", "Another step", take_step});
  command.add({"--chunk", "CHUNK", "A chunk, such as 2:o[3], in place of the steps",
               [call](Text chunk) { call->question.chunk = chunk; }});
  add_format_argument(command, call->format);
  call->options = with_hazards_allowed(call->options);
  add_goal_arguments(command, call->options);
  add_timeout_argument(command, call->options);
  return command;
}

}  // namespace chunkproof::cli
