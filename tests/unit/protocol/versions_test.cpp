// messages-2.jsonl is what the last release put on the wire, as JSON. Its keepers may still run.
#include "base/directory.h"
#include "base/text.h"
#include "fixtures.h"
#include "protocol/messages.h"
#include "protocol/stream_plan.h"
#include "stored_folder.h"

namespace corral {
namespace {

void expect_within(const Value& released, const Value& present, const std::string& path) {
    if (!released.is<Value::Object>()) {
        // A list of structs gains fields too, so only what holds none is compared.
        if (to_json(released).find('{') == std::string::npos) {
            EXPECT_EQ(to_json(present), to_json(released)) << path;
        }
        return;
    }
    for (const auto& [key, value] : released.object())
        expect_within(value, present[key], path + "." + key);
}

template <class... Bodies>
Message said_again(const Message& released) {
    Message again;
    if (const auto command = message::read_command(released))
        again = message::write_command(*command);
    const auto take = [&](const auto& body) {
        if (body)
            again = Message::of(*body);
    };
    (take(released.as<Bodies>()), ...);
    return again;
}

TEST(Versions, EachReleasedMessageIsReadWholeAndSaidAgainWithAllItsFields) {
    const std::string text = read_file(CORRAL_STORED "/messages-2.jsonl").value();
    const std::vector<std::string> lines = split(trim(text), '\n');
    ASSERT_EQ(lines.size(), 14);
    for (const std::string& line : lines) {
        const Value sent = parse_json(line);
        const Message released{sent["type"].string(), sent["body"], {}};
        const Message again = said_again<message::Setup, message::Snapshot, message::Progressed,
                                         message::Ended, StreamPlan, slurm::TaskExited>(released);
        EXPECT_EQ(again.type, released.type);
        expect_within(released.body, again.body, released.type);
    }
}

TEST(Versions, AValueOfALaterVersionCostsOnlyItsMessage) {
    Message later = message::write_command(message::End{Id(7), {State::Failed, "why"}});
    later.body.set("end", Value().set("state", "teleported"));
    EXPECT_FALSE(message::read_command(later));
}

} // namespace
} // namespace corral
