// A program of its own, so that it can be built alone with the thread sanitizer.
#include "forged_stream.h"
#include "trees.h"

#include <latch>

namespace corral::broadcast {
namespace {

TEST(ConcurrentTransfers, SixtyFourWithMixedCodecsArriveExactBesideCorruptOnes) {
    constexpr size_t count = 64;
    const TemporaryTree root;
    const std::vector<std::optional<Compression>> codecs{
        {}, {{Codec::None}}, {{Codec::Lz4}}, {{Codec::Zlib, 1}}, {{Codec::Zstd}}};
    const auto source = [&](size_t i) { return format("{}/source{}", root.path(), i); };
    const auto destination = [&](size_t i) { return format("{}/copy{}", root.path(), i); };
    std::mt19937 random(64);
    for (size_t i = 0; i < count; ++i) {
        grow_random_tree(source(i), random, 6);
        write_at(source(i) + "/large", 0, random_content(random, 600'000));
    }

    // No transfer may finish until all have come that far, so they are certain to overlap.
    std::latch all_whole(count);
    ReceiverHooks hooks;
    hooks.committing = [&] { all_whole.arrive_and_wait(); };
    std::vector<std::future<Copy>> copies;
    for (size_t i = 0; i < count; ++i) {
        copies.push_back(std::async(std::launch::async, [&, i] {
            Plan plan = plan_for(destination(i), codecs[i % codecs.size()], 32 << 10);
            plan.opening.offer.update = i % 4 == 0;
            plan.opening.route.timeout = 2min;
            Copy result = copy(source(i), plan, hooks);
            if (result.outcome.type != ReportType::Copied && !all_whole.try_wait())
                all_whole.count_down();
            return result;
        }));
    }
    for (const Codec codec : {Codec::Lz4, Codec::Zlib, Codec::Zstd}) {
        auto frames = forged::frames({std::string(5000, 'x')}, forged::tree_offer(), codec);
        frames[1].back() ^= 1;
        EXPECT_THAT(forged::feed(frames[0] + frames[1] + frames[2], destination(count)).cause,
                    HasSubstr("corrupt"));
    }
    for (size_t i = 0; i < count; ++i) {
        ASSERT_EQ(copies[i].get().outcome.cause, "") << i;
        EXPECT_EQ(snapshot(destination(i)), snapshot(source(i))) << i;
    }
    EXPECT_EQ(Directory(root.path()).list().size(), 2 * count);
}

} // namespace
} // namespace corral::broadcast
