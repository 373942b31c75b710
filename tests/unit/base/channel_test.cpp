#include "base/channel.h"
#include "base/fair_queue.h"
#include "fixtures.h"

#include <atomic>
#include <thread>

namespace corral {

TEST(Channel, DeliversAnySizeInOrderAndThenCloses) {
    EventLoop loop;
    auto ends = make_socket_pair();
    std::vector<size_t> sent;
    std::vector<size_t> received;
    std::optional<Channel> writer;
    writer.emplace(
        loop, std::move(ends.first), [](Message) {}, [] {});
    for (size_t i = 0; i < 200; ++i) {
        sent.push_back(i % 50 == 7 ? 3'000'000 : 20'000 + i);
        writer->send(Message{"text", std::string(sent.back(), 'x'), {}});
    }
    EXPECT_GT(writer->backlog(), 0U);
    const Channel reader(
        loop, std::move(ends.second),
        [&](Message message) {
            received.push_back(message.body.string().size());
            if (writer && writer->backlog() == 0)
                writer.reset();
        },
        [&] { loop.stop(); });
    loop.run();
    EXPECT_EQ(received, sent);
}

TEST(Socket, LastPacketSurvivesAPeerThatLeftOursUnread) {
    auto ends = make_socket_pair();
    send_packet(ends.first.get(), "never read");
    send_packet(ends.second.get(), "last words");
    ends.second.reset();
    EXPECT_EQ(await_packet(ends.first.get(), 100).value().data, "last words");
}

TEST(Socket, LastPacketSurvivesAPeerThatClosesWhileWeRead) {
    std::atomic<int> peer = -1;
    const std::jthread speaker([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::yield())
            if (const Fd socket{peer.exchange(-1)})
                send_packet(socket.get(), "last words");
    });
    for (int round = 0; round < 50'000; ++round) {
        auto ends = make_socket_pair();
        peer = ends.second.release();
        Packet packet;
        for (int tries = 1; receive_packet(ends.first.get(), 100, packet) == Delivery::WouldBlock;)
            if (++tries % 16 == 0)
                std::this_thread::yield();
        ASSERT_EQ(packet.data, "last words") << round;
    }
}

TEST(FairQueue, AFloodDelaysAnotherUserByOneTurn) {
    std::vector<uid_t> order;
    FairQueue::Turn held; // Outlives the queue, or its end would start the next piece of work.
    FairQueue queue(1, 100);
    const auto submit = [&](uid_t user) {
        queue.submit(user, [&, user](FairQueue::Turn turn) {
            order.push_back(user);
            held = std::move(turn);
        });
    };
    for (int i = 0; i < 101; ++i)
        submit(1);
    EXPECT_THAT(error_of([&] { submit(1); }), HasSubstr("100 requests waiting"));
    submit(2);
    FairQueue::Turn(std::move(held)).reset();
    EXPECT_THAT(order, ElementsAre(1, 2));
}

} // namespace corral
