// What large commands cost the core, in its own count of effort and in bytes for the disk.
#include "world.h"

namespace corral {
namespace {

struct Cost {
    int64_t effort;
    int64_t bytes;
    int64_t most_at_once;
};

enum class Shape { Plain, Chain, FanIn, FanOut, Singletons, Elements };

/// Gives the targets that name them all.
std::string fill(World& world, Shape shape, int count) {
    std::string targets;
    std::string terms = "afterany";
    world.state.closed = "a drain";
    for (int job = 1; shape != Shape::Elements && job <= count; ++job) {
        const std::string dependency = shape == Shape::Singletons ? "singleton"
                                       : job == 1                 ? ""
                                       : shape == Shape::Chain    ? format("afterok:{}", job - 1)
                                       : shape == Shape::FanOut   ? "afterok:1"
                                                                  : "";
        world.submit({.dependency = dependency});
        targets += format(" {}", job);
        terms += format(":{}", job);
    }
    for (int dependent = 0; shape == Shape::FanIn && dependent < 5; ++dependent)
        world.submit({.dependency = terms});
    if (shape == Shape::Elements)
        targets = world.submit({.array = format("0-{}%{}", count, count / 2)}).text();
    world.settle();
    if (shape == Shape::Elements) {
        Changes changes;
        changes.nice = 1;
        EXPECT_EQ(world.order(Verb::Update, format("1_[1-{}]", count), 1000, changes), "");
    }
    return targets;
}

Cost cost_of_commands(Shape shape, int count) {
    World world;
    const std::string targets = fill(world, shape, count);
    const Cost before{world.queue().effort(), world.bytes_written, world.most_effort = 0};
    Changes changes;
    changes.name = "renamed";
    for (const Verb verb : {Verb::Hold, Verb::Release, Verb::Update, Verb::Cancel})
        EXPECT_EQ(world.order(verb, targets, 1000, verb == Verb::Update ? changes : Changes()), "");
    EXPECT_EQ(world.queue().entries().size(), shape == Shape::FanIn ? 5 : 0);
    return {world.queue().effort() - before.effort, world.bytes_written - before.bytes,
            world.most_effort};
}

struct Scale : testing::TestWithParam<Shape> {};

TEST_P(Scale, TenTimesTheJobsCostTenTimesAsMuchAndNoEventCostsMore) {
    const Cost small = cost_of_commands(GetParam(), 200);
    const Cost large = cost_of_commands(GetParam(), 2000);
    EXPECT_LE(large.effort, 12 * small.effort);
    EXPECT_LE(large.bytes, 12 * small.bytes);
    EXPECT_LE(large.most_at_once, 2000);
}

INSTANTIATE_TEST_SUITE_P(Shapes, Scale,
                         testing::Values(Shape::Plain, Shape::Chain, Shape::FanIn, Shape::FanOut,
                                         Shape::Singletons, Shape::Elements));

TEST(WideDependency, EachEndWritesAsMuchHoweverManyTermsThereAre) {
    const auto bytes_an_end = [](int count) {
        World world;
        fill(world, Shape::FanIn, count);
        const int64_t before = world.bytes_written;
        for (int job = 1; job <= count; ++job)
            world.order(Verb::Cancel, std::to_string(job));
        return (world.bytes_written - before) / count;
    };
    EXPECT_LE(bytes_an_end(1000), bytes_an_end(100) * 12 / 10);
}

TEST(WideDependency, OneUsersTermsAreLimited) {
    const World world;
    world.queue().require_room_for_terms(1000, 1'000'000);
    EXPECT_THAT(error_of([&] { world.queue().require_room_for_terms(1000, 1'000'001); }),
                HasSubstr("depend on a whole array"));
}

} // namespace
} // namespace corral
