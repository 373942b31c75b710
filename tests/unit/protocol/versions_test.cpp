// messages-1.jsonl is what the build that spoke version 1 put on the wire, as JSON.
#include "base/directory.h"
#include "base/text.h"
#include "corrald/keepers/keeper_link.h"
#include "fixtures.h"
#include "protocol/slurm.h"
#include "protocol/stream_plan.h"
#include "stored_folder.h"

namespace corral {
namespace {

std::vector<Message> version_1(std::string_view type) {
    std::vector<Message> messages;
    const std::string lines = read_file(CORRAL_STORED "/messages-1.jsonl").value();
    for (const std::string& line : split(trim(lines), '\n'))
        if (const Value sent = parse_json(line); sent["type"].string() == type)
            messages.push_back(
                {std::string(type), sent["body"], {}, from_value<int>(sent["version"])});
    return messages;
}

/// As version 1 reads it: what is null or false counts as absent, but for "suspend".
std::map<std::string, std::string> said_in(const Value& body) {
    std::map<std::string, std::string> said;
    for (const auto& [key, value] : body.object())
        if (!value.is_null() && (value != false || key == "suspend"))
            said[key] = to_json(value);
    return said;
}

TEST(Versions, EachCommandOfVersion1IsUnderstoodAndSaidBackTheSame) {
    std::vector<std::string> types;
    for (const Message& old : version_1("control")) {
        const message::Command command = message::read_command(old).value();
        types.push_back(message::write_command(command).type);
        const Message again = message::write_command(command, {}, old.version);
        EXPECT_EQ(again.type, "control");
        EXPECT_EQ(said_in(again.body), said_in(old.body));
    }
    EXPECT_THAT(types, ElementsAre("cancel", "end", "signal", "suspend", "suspend", "attach-viewer",
                                   "explain", "update"));
}

TEST(Versions, TheOtherMessagesOfVersion1ReadWhole) {
    const auto setup = version_1("setup").at(0).as<message::Setup>().value();
    EXPECT_EQ(setup.job.grant.value().cpus.text(), "0-1");
    EXPECT_THAT(setup.leader.command, ElementsAre("sleep", "9"));
    EXPECT_EQ(setup.needs_version(), 1);
    EXPECT_EQ(version_1("snapshot").at(0).as<message::Snapshot>().value().steps.at(0).id(),
              Id(7, 0));
    EXPECT_EQ(version_1("progressed").at(0).as<message::Progressed>().value().progress.phase,
              Phase::Running);
    EXPECT_EQ(version_1("ended").at(0).as<message::Ended>().value().record.state, State::Timeout);
    EXPECT_THAT(version_1("streams").at(0).as<StreamPlan>().value().output_files(),
                ElementsAre("/out"));
    EXPECT_EQ(version_1("task-exited").at(0).as<slurm::TaskExited>().value().wait_status, 256);
}

TEST(Versions, Version1IsNeverToldOfAStateThatItLacks) {
    const message::End end{Id(7), {State::Requeued, "why"}};
    EXPECT_EQ(message::write_command(end, {}, 1).body["end"]["state"], "cancelled");
    EXPECT_EQ(message::write_command(end).body["end"]["state"], "requeued");
}

TEST(Versions, AValueOfALaterVersionCostsOnlyItsMessage) {
    Message message = message::write_command(message::End{Id(7), {State::Failed, "why"}});
    message.body.set("end", Value().set("state", "teleported"));
    EXPECT_FALSE(message::read_command(message));
}

/// Gives the types that a keeper of that version gets, when the daemon speaks before its greeting.
std::vector<std::string> heard_by_keeper(int version, bool from_queue) {
    EventLoop loop;
    auto [ours, theirs] = make_socket_pair();
    bool closed = false;
    KeeperLink link(
        loop, std::move(ours),
        [&](const Message&) {
            if (!from_queue || version > 1)
                loop.stop();
        },
        [&] {
            closed = true;
            loop.stop();
        });
    message::Setup setup;
    setup.from_queue = from_queue;
    link.send_setup(setup, {});
    link.send_command(message::Signal{Id(7), 10});
    link.send(message::Admit{Id(7), {}});
    Message greeting = Message::of(message::Snapshot{});
    greeting.version = version;
    send_or_drop(theirs.get(), std::move(greeting));
    loop.run();
    std::vector<std::string> types;
    for (Packet packet;
         receive_packet(theirs.get(), largest_message_packet, packet) == Delivery::Done;)
        types.push_back(unseal(std::move(packet)).type);
    if (closed)
        types.emplace_back("(closed)");
    return types;
}

TEST(KeeperLink, SpeaksInTheKeepersVersionAndKeepsTheOrder) {
    EXPECT_THAT(heard_by_keeper(1, false), ElementsAre("setup", "control", "admit"));
    EXPECT_THAT(heard_by_keeper(2, true), ElementsAre("setup", "signal", "admit"));
    EXPECT_THAT(heard_by_keeper(1, true), ElementsAre("(closed)"));
}

} // namespace
} // namespace corral
