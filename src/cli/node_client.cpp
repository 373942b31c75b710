#include "cli/node_client.h"

#include "base/enum_names.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/waiting.h"
#include "protocol/packed_rows.h"
#include "protocol/socket_call.h"

#include <algorithm>
#include <csignal>
#include <set>
#include <span>

namespace corral::cli {
namespace {

/// For a command that may end the job that it runs in. That job's SIGTERM can overtake the answer,
/// and whoever waits for the command would take its death for a failure.
void outlast_own_job() {
    mask_signals(SIG_BLOCK, {SIGTERM});
}

Value options_of_listing(const NodeClient::Filter& filter) {
    Value options;
    options.set("mine", filter.mine).set("waiting", filter.waiting).set("brief", filter.brief);
    // One job comes whole, with its elements.
    if (filter.job)
        options.set("job_id", filter.job->text());
    return options;
}

} // namespace

View::View(Alive&& shown)
    : record(std::move(shown.record)), state(name_of(shown.phase)), alive(true),
      live(std::move(shown.live)), waiting(std::move(shown.waiting).value_or(WaitingFields())),
      sweep(std::move(shown.sweep).value_or(SweepFields())) {}

View::View(Value shown)
    : json(std::move(shown)), state(json["state"].string()), alive(!find_enum<State>(state)) {
    if (alive)
        json.take("state"); // A record has no such state.
    record = from_value<Record>(json);
    json.set("state", state);
    if (alive) {
        live = from_value<LiveFields>(json);
        waiting = from_value<WaitingFields>(json);
        sweep = from_value<SweepFields>(json);
    }
}

bus::Message NodeClient::call(const char* method, const Arguments& arguments, Usec timeout) {
    return invocation_.call_across_restarts(node_manager, method, arguments, timeout);
}

bus::Message NodeClient::call(const char* method, const Id& id, Usec timeout) {
    return call(
        method, [&](bus::Message& request) { request.append("s", id.text().c_str()); }, timeout);
}

NodeClient::Ask NodeClient::asker() {
    return [this](const char* method, const Value& options) {
        return call(method, [&](bus::Message& request) { request.append_options(options); });
    };
}

void NodeClient::list_by(const Ask& ask, const Filter& filter, const EachView& each,
                         std::optional<Id> after) {
    Value options = options_of_listing(filter);
    options.set("after", to_value(after));
    for (int page_size = 500, jobs = page_size; jobs >= page_size;) {
        Value page;
        try {
            page = parse_json(ask("List", filter.job ? options : options.set("limit", page_size))
                                  .read()
                                  .string());
        } catch (const Error& error) {
            // Jobs with vast dependencies or arrays must not keep anyone from listing the rest.
            if (error.kind() != ErrorKind::LimitExceeded || filter.job || page_size == 1)
                throw;
            page_size = std::max(page_size / 4, 1);
            continue;
        }
        jobs = 0;
        for (Value& json : page.take_elements()) {
            View view(std::move(json));
            jobs += view.record.id.is_step() || filter.job ? 0 : 1;
            options.set("after", view.record.id.job().text());
            each(std::move(view));
        }
    }
}

bool NodeClient::call_quickly(const char* method, const Value& options,
                              const std::function<void(std::string_view, Fd)>& each,
                              const std::vector<std::string>& command) const {
    return invocation_.mode == Mode::System && invocation_.host.empty() &&
           call_over_socket(Paths(Mode::System), method, command, options, each);
}

void NodeClient::list(const Filter& filter, const EachView& each) {
    // Should the daemon go away, the bus gives the rest. For one job it has no "after".
    std::optional<Id> last;
    std::set<Id> given;
    const auto take_rows = [&](std::string_view rows, Fd) {
        read_rows(rows, [&](Alive&& row) {
            Value json = filter.brief ? Value() : row.flattened();
            View view(std::move(row));
            view.json = std::move(json);
            last = view.record.id.job();
            if (filter.job)
                given.insert(*last);
            each(std::move(view));
        });
    };
    const auto take_new = [&](View&& view) {
        if (!given.contains(view.record.id.job()))
            each(std::move(view));
    };
    if (!call_quickly("List", options_of_listing(filter), take_rows))
        list_by(asker(), filter, take_new, last);
}

std::pair<Id, Fd> NodeClient::launch(const std::vector<std::string>& command,
                                     const Value& options) {
    std::pair<Id, Fd> step;
    const auto take = [&](std::string_view id, Fd socket) {
        step = {Id::parse(id), std::move(socket)};
    };
    if (call_quickly("Launch", options, take, command))
        return step;
    bus::Message reply = call("Launch", [&](bus::Message& request) {
        request.append_byte_strings(command).append_options(options);
    });
    return {Id::parse(reply.read().string()), reply.read_fd()};
}

Id NodeClient::submit(const Value& options) {
    Id job;
    if (call_quickly("Submit", options,
                     [&](std::string_view id, Fd) { job = Id::parse(id).job(); }))
        return job;
    return Id::parse(asker()("Submit", options).read().string());
}

std::vector<View> NodeClient::list(const Filter& filter) {
    std::vector<View> views;
    list(filter, [&](View&& view) { views.push_back(std::move(view)); });
    return views;
}

View NodeClient::status(const Id& id) {
    return View(parse_json(call("GetStatus", id).read().string()));
}

View NodeClient::wait(const Id& id) {
    EventLoop loop;
    if (invocation_.host.empty())
        await_end(invocation_, id, loop);
    return View(parse_json(call("Wait", id, longest_duration).read().string()));
}

std::vector<Refused> NodeClient::control_once(Verb verb, const std::vector<Target>& targets,
                                              const Value& options) {
    std::vector<Refused> refusals;
    for (std::span rest = targets; !rest.empty();) {
        std::vector<std::string> some(std::min(rest.size(), most_targets_a_call));
        std::ranges::transform(rest.first(some.size()), some.begin(), &Target::text);
        rest = rest.subspan(some.size());
        bus::Message reply = call("Control", [&](bus::Message& request) {
            request.append("s", name_of(verb).c_str()).append_strings(some).append_options(options);
        });
        std::ranges::move(from_value<std::vector<Refused>>(parse_json(reply.read().string())),
                          std::back_inserter(refusals));
    }
    return refusals;
}

std::vector<Refused> NodeClient::control(Verb verb, const std::vector<Target>& targets,
                                         const Value& options) {
    if ((verb == Verb::Cancel || verb == Verb::Requeue || verb == Verb::RequeueHeld) &&
        !invocation_.enclosing_job().empty())
        outlast_own_job();
    std::vector<Refused> refusals = control_once(verb, targets, options);
    const auto is_denied = [](const Refused& each) { return each.kind == ErrorKind::AccessDenied; };
    std::vector<Target> denied;
    for (const Refused& each : refusals)
        if (is_denied(each))
            denied.push_back(each.target);
    if (!denied.empty() && invocation_.start_password_agent()) {
        std::erase_if(refusals, is_denied);
        std::ranges::move(control_once(verb, denied, options), std::back_inserter(refusals));
    }
    return refusals;
}

NodeReport NodeClient::node() {
    return from_value<NodeReport>(node_as_json());
}

Value NodeClient::node_as_json() {
    return parse_json(call("GetNode").read().string());
}

std::optional<std::string> NodeClient::fault_of(std::string_view subject) {
    for (const NodeReport::Fault& fault : node().faults)
        if (fault.subject == subject)
            return fault.message;
    return std::nullopt;
}

void NodeClient::warn_of_unfiled_records() {
    if (std::exchange(history_checked_, true))
        return;
    if (const auto fault = fault_of("the history"))
        complain("the latest records are not in the history yet: " + *fault);
}

std::string NodeClient::read_history_by(const Ask& ask, const Value& query,
                                        const EachRecord& each) {
    for (Value options = query;;) {
        bus::Message reply = ask("QueryHistory", options);
        for (Value& record : parse_json(reply.read().string()).take_elements())
            each(std::move(record));
        options.set("cursor", reply.read());
        if (!reply.read().boolean())
            return options["cursor"].string();
    }
}

std::string NodeClient::read_history(const Value& query, bool brief, const EachRecord& each) {
    Value rest = query;
    const auto take_page = [&](std::string_view page, Fd) {
        const auto [cursor, records] = cut(page, '\n');
        for (Value& record :
             parse_json(records, brief ? Nulls::Dropped : Nulls::Kept).take_elements())
            each(std::move(record));
        rest.set("cursor", std::string(cursor));
    };
    std::string cursor = call_quickly("QueryHistory", query, take_page)
                             ? rest["cursor"].string()
                             : read_history_by(asker(), rest, each);
    warn_of_unfiled_records();
    return cursor;
}

std::vector<std::string> split_ids(const std::vector<std::string>& words) {
    std::vector<std::string> ids;
    for (const std::string& word : words) {
        bool in_brackets = false;
        ids.emplace_back();
        for (const char letter : word) {
            in_brackets = letter == '[' || (in_brackets && letter != ']');
            if (letter == ',' && !in_brackets)
                ids.emplace_back();
            else
                ids.back() += letter;
        }
    }
    return ids;
}

std::vector<Id> parse_ids(const std::vector<std::string>& words) {
    std::vector<Id> ids;
    for (const std::string& piece : split_ids(words))
        ids.push_back(Id::parse(piece));
    return ids;
}

std::string single_word(const std::vector<std::string>& words, const char* command) {
    if (words.size() != 1)
        fail_invalid("name one job or step, as in \"corral {} 42\"", command);
    return words[0];
}

Id single_id(const std::vector<std::string>& words, const char* command) {
    return Id::parse(single_word(words, command));
}

void refuse_arguments(const std::vector<std::string>& words, const char* command) {
    if (!words.empty())
        fail_invalid("unexpected argument \"{}\" (see \"corral {} --help\")", words[0], command);
}

} // namespace corral::cli
