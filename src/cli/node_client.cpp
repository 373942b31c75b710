#include "cli/node_client.h"

#include "base/enum_names.h"
#include "base/text.h"

namespace corral::cli {

View::View(Value shown)
    : json(std::move(shown)), state(json["state"].string()), alive(!find_enum<State>(state)) {
    record = from_value<Record>(alive ? Value(json).set("state", Value()) : json);
}

bus::Message NodeClient::call(const char* method, const Arguments& arguments, Usec timeout) {
    return invocation_.call_across_restarts(node_manager, method, arguments, timeout);
}

bus::Message NodeClient::call(const char* method, const Id& id, Usec timeout) {
    return call(
        method, [&](bus::Message& request) { request.append("s", id.text().c_str()); }, timeout);
}

std::vector<View> NodeClient::list(std::optional<Id> job, bool only_mine) {
    const Value options =
        Value().set("job_id", job ? Value(job->text()) : Value()).set("mine", only_mine);
    const Value all =
        parse_json(call("List", [&](bus::Message& request) { request.append_options(options); })
                       .read()
                       .string());
    return {all.array().begin(), all.array().end()};
}

View NodeClient::status(const Id& id) {
    return View(parse_json(call("GetStatus", id).read().string()));
}

View NodeClient::wait(const Id& id) {
    return View(parse_json(call("Wait", id, longest_duration).read().string()));
}

Value NodeClient::node() {
    return parse_json(call("GetNode").read().string());
}

std::string NodeClient::read_history(const Value& query,
                                     const std::function<void(const Value&)>& each) {
    for (Value options = query;;) {
        bus::Message reply =
            call("QueryHistory", [&](bus::Message& request) { request.append_options(options); });
        const Value page = parse_json(reply.read().string());
        for (const Value& record : page.array())
            each(record);
        options.set("cursor", reply.read());
        if (!reply.read().boolean())
            return options["cursor"].string();
    }
}

std::vector<Id> parse_ids(const std::vector<std::string>& words) {
    std::vector<Id> ids;
    for (const std::string& word : words)
        for (const std::string& piece : split(word, ','))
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
