#include "cli/node_client.h"

#include "base/enum_names.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/waiting.h"

#include <algorithm>
#include <span>

namespace corral::cli {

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

void NodeClient::list_by(const Ask& ask, const Filter& filter,
                         const std::function<void(View)>& each) {
    Value options;
    options.set("mine", filter.mine).set("waiting", filter.waiting).set("brief", filter.brief);
    // One job comes whole, with its elements.
    if (filter.job)
        options.set("job_id", filter.job->text());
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

void NodeClient::list(const Filter& filter, const std::function<void(View)>& each) {
    list_by(asker(), filter, each);
}

std::vector<View> NodeClient::list(const Filter& filter) {
    std::vector<View> views;
    list(filter, [&](View view) { views.push_back(std::move(view)); });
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
                                        const std::function<void(const Value&)>& each) {
    for (Value options = query;;) {
        bus::Message reply = ask("QueryHistory", options);
        const Value page = parse_json(reply.read().string());
        for (const Value& record : page.array())
            each(record);
        options.set("cursor", reply.read());
        if (!reply.read().boolean())
            return options["cursor"].string();
    }
}

std::string NodeClient::read_history(const Value& query,
                                     const std::function<void(const Value&)>& each) {
    std::string cursor = read_history_by(asker(), query, each);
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
