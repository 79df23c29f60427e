#include "tools/why/why.hpp"

#include "cli/commands.hpp"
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

void add_why(CLI::App& app, int& status) {
  const auto call = std::make_shared<WhyCall>();
  CLI::App& command = *app.add_subcommand("why", "Show what orders two steps, or how a chunk gets its content");
  command.footer(R"(Examples:
  chunkproof why schedules/ring_allreduce_4.xml 0:0:0 2:0:3
  chunkproof why schedules/ring_allreduce_4.xml --chunk '2:o[3]')");
  add_program_argument(command, call->file);
  const auto take_step = [call](Text step) { call->question.steps.push_back(step); };
  command.add_option("A", "A step, as rank:block:step")->type_name("STEP")->each(take_step);
  command.add_option("B", "Another step")->type_name("STEP")->each(take_step);
  command.add_option("--chunk", "A chunk, such as 2:o[3], in place of the steps")
      ->type_name("CHUNK")
      ->each([call](Text chunk) { call->question.chunk = chunk; });
  add_format_argument(command, call->format);
  call->options = with_hazards_allowed(call->options);
  add_goal_arguments(command, call->options);
  add_timeout_argument(command, call->options);
  command.callback([call, &status] { status = run(*call); });
}

}  // namespace chunkproof::cli
