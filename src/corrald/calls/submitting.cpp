#include "corrald/calls/submitting.h"

#include "corrald/actions.h"

namespace corral {

void submit_allowed(Node& node, const bus::Call& call, Submission submission, bool has_client,
                    Submitted reply) {
    auto [ours, theirs] = has_client ? make_socket_pair() : std::pair<Fd, Fd>();
    const auto client = std::make_shared<Fd>(std::move(theirs));
    node.intake().submit(std::move(submission), std::move(ours),
                         [=](const Id& id, const Error* error) {
                             if (error)
                                 call.fail(*error);
                             else
                                 call.attempt([&] { reply(id, std::move(*client)); });
                         });
}

void submit_for(Node& node, const bus::Call& call, Submission given, bool has_client,
                Submitted reply) {
    node.inherit(given, call.pid());
    const auto submission = std::make_shared<Submission>(std::move(given));
    const auto job = submission->request.job;
    const bool is_batch = submission->batch.has_value();
    const auto due = std::make_shared<bool>(!job);
    const auto look_once = [&node, due] {
        if (std::exchange(*due, false))
            node.look_at_hardware();
    };
    const auto go = [=, &node] {
        look_once();
        submit_allowed(node, call, std::move(*submission), has_client, reply);
    };
    if (job && node.owner(*job) == call.uid())
        return go();
    if (job)
        return call.require(action::enter_jobs,
                            [=, &node] { require_run(node, call, submission, go); });
    require_run(node, call, submission, go);
    // While polkit decides.
    if (is_batch)
        node.users().with_present_name(call.uid(), [](const std::string&) {});
    else if (*due)
        node.running().expect(call.uid());
    look_once();
}

void require_run(Node& node, const bus::Call& call, std::shared_ptr<Submission> asked,
                 std::function<void()> then) {
    node.users().with_limits(call.uid(), [=, &node] {
        call.attempt([&] {
            // Its partition decides its default time, and that must be what polkit is told.
            if (!asked->request.job)
                fit_to_node(asked->request.notes.labels, node.config());
            const UserLimits* limits = node.users().limits_of(call.uid());
            const Demand demand =
                demand_of(*asked, limits ? *limits : node.config().limits, node.config());
            call.require(action::run(call.uid(), demand, node), then);
        });
    });
}

} // namespace corral
