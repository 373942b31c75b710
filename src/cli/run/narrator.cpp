#include "cli/run/narrator.h"

#include "base/program.h"
#include "cli/describe.h"
#include "cli/table.h"

namespace corral::cli {

void Narrator::waiting(const Id& step, const std::string& reason) {
    complain(format("{} is {}", step.title(), reason));
}

void Narrator::detached(const Id& step) {
    print(step.text() + "\n");
}

int Narrator::ended(const Record& step, bool by_corral) {
    if (by_corral)
        complain(format("{} {}", step.id.title(), state_and_reason(View(to_value(step)))));
    return step.exit_status();
}

int Narrator::foiled(const Obstacle& obstacle) {
    complain(obstacle.message);
    return obstacle.exit_status;
}

void Narrator::foretold(const Id&, std::optional<Usec> start, const Request&) {
    print(!start                      ? "It would wait; until when cannot be told.\n"
          : *start <= wall_now() + 1s ? "It would start at once.\n"
                                      : format("It would start by {}.\n", format_time(*start)));
}

int foretell(Invocation& invocation, const Value& options, const Request& request,
             Narrator& narrator) {
    bus::Message reply = NodeClient(invocation).call("Forecast", [&](bus::Message& call) {
        call.append_options(options);
    });
    const Id job = Id::parse(reply.read().string());
    const Usec start(reply.read().integer());
    narrator.foretold(job, start > 0us ? std::optional(start) : std::nullopt, request);
    return 0;
}

} // namespace corral::cli
