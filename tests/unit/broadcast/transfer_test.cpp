#include "base/text.h"
#include "forged_stream.h"
#include "helper/broadcast/fanout.h"
#include "trees.h"

#include <poll.h>

namespace corral::broadcast {
namespace {

using namespace forged;

constexpr Codec all_codecs[] = {Codec::None, Codec::Lz4, Codec::Zlib, Codec::Zstd};

std::string noise(size_t size) {
    std::mt19937 random(7);
    std::string bytes(size, '\0');
    for (char& byte : bytes)
        byte = static_cast<char>(random());
    return bytes;
}

class Broadcast : public testing::Test {
protected:
    Copy update() const {
        Plan plan = plan_for(destination, Compression{}, 1 << 20);
        plan.opening.offer.update = true;
        return copy(source, plan);
    }

    std::string forced(const std::string& from, const std::string& to) const {
        Plan plan = plan_for(to);
        plan.opening.options.force = true;
        return copy(from, plan).outcome.cause;
    }

    /// All but the top folder's own time, which a refused copy may touch.
    std::map<std::string, std::string> everything() const {
        auto entries = snapshot(root.path());
        entries.erase("");
        return entries;
    }

    /// Gives the cause, after checking that the stream changed nothing anywhere.
    std::string refusal_of(const std::string& stream) const {
        const auto before = everything();
        const Report outcome = feed(stream, destination);
        EXPECT_EQ(outcome.type, ReportType::Failed);
        EXPECT_EQ(everything(), before);
        return outcome.cause;
    }

    TemporaryTree root;
    const std::string source = root.path() + "/source";
    const std::string destination = root.path() + "/copy";
};

TEST_F(Broadcast, RandomTreesArriveExactWithEveryCodecAndBlockSize) {
    std::mt19937 random(1);
    for (int round = 0; round < 12; ++round) {
        const std::string from = format("{}{}", source, round);
        grow_random_tree(from, random, 40);
        Plan plan = plan_for(destination, Compression{all_codecs[round % 4]},
                             smallest_block + random() % (1U << (10 + round)));
        plan.opening.options.force = true;
        ASSERT_EQ(copy(from, plan).outcome.cause, "");
        EXPECT_EQ(snapshot(destination), snapshot(from)) << round;
        EXPECT_EQ(Directory(root.path()).list().size(), round + 2);
    }
}

TEST_F(Broadcast, KeepsAnEmptyFileAndTheHolesOfAHugeOne) {
    root.write("source/empty", "");
    write_at(source + "/sparse", 3LL << 30, "x");
    ASSERT_EQ(truncate((source + "/sparse").c_str(), 5LL << 30), 0);
    EXPECT_LT(copy(source, plan_for(destination, Compression{})).sent, kibibyte * 100);
    EXPECT_EQ(status_of(destination + "/empty").st_size, 0);
    EXPECT_EQ(status_of(destination + "/sparse").st_size, 5LL << 30);
    EXPECT_LT(status_of(destination + "/sparse").st_blocks, 200);
    char bytes[3] = "??";
    ASSERT_EQ(pread(Directory(destination).open("sparse", O_RDONLY).get(), bytes, 2, 3LL << 30), 2);
    EXPECT_STREQ(bytes, "x");
}

TEST_F(Broadcast, DropsSetIdBitsAndKeepsTimesOnlyIfAsked) {
    root.write("source", "x");
    const timespec long_ago[] = {{1000, 0}, {1000, 0}};
    ASSERT_EQ(chmod(source.c_str(), 06755) + utimensat(AT_FDCWD, source.c_str(), long_ago, 0), 0);
    Plan plan = plan_for(destination);
    plan.opening.offer.preserve = false;
    plan.opening.options.sync = true;
    ASSERT_EQ(copy(source, plan).outcome.cause, "");
    EXPECT_EQ(status_of(destination).st_mode, S_IFREG | 0755);
    EXPECT_GE(status_of(destination).st_mtime, status_of(source).st_ctime);
}

TEST_F(Broadcast, SendsTreesUpToTheDepthLimit) {
    const std::string deepest = "source/" + join(std::vector<std::string>(199, "d"), "/");
    root.write(deepest + "/file", "x");
    ASSERT_EQ(forced(source, destination), "");
    const auto copied = snapshot(destination);
    EXPECT_EQ(copied, snapshot(source));
    root.write(deepest + "/d/file", "x");
    EXPECT_THAT(error_of([&] { forced(source, destination); }), HasSubstr("more than 200 folders"));
    EXPECT_EQ(snapshot(destination), copied);
}

TEST_F(Broadcast, NamesASpecialFileAndSendsNothing) {
    root.write("source/a", "x");
    ASSERT_EQ(mkfifo((source + "/b").c_str(), 0600), 0);
    EXPECT_THAT(error_of([&] { forced(source, destination); }), HasSubstr("source/b is a pipe"));
    EXPECT_THAT(Directory(root.path()).list(), ElementsAre("source"));
}

TEST_F(Broadcast, RefusesADestinationThatOverlapsTheSourceOrIsOfAnotherKind) {
    root.write("top/source/sub/file", "new");
    root.write("file", "old");
    const std::string top = root.path() + "/top";
    const std::string file = top + "/source/sub/file";
    ASSERT_EQ(link(file.c_str(), (top + "/second").c_str()), 0);
    ASSERT_EQ(::symlink("file", (root.path() + "/link").c_str()), 0);
    const auto before = everything();
    EXPECT_THAT(forced(file, file), HasSubstr("is the source itself"));
    EXPECT_THAT(forced(file, top + "/second"), HasSubstr("is the source itself"));
    EXPECT_THAT(forced(top, top + "/source/../../top"), HasSubstr("is the source itself"));
    EXPECT_THAT(forced(top, top + "/source/sub/copy"), HasSubstr("is inside the source"));
    EXPECT_THAT(forced(top + "/source/sub", top), HasSubstr("holds the source"));
    EXPECT_THAT(forced(file, top), HasSubstr("is a folder"));
    EXPECT_THAT(forced(top, root.path() + "/file"), HasSubstr("is not a folder"));
    EXPECT_THAT(forced(file, root.path() + "/link"), HasSubstr("is a symbolic link"));
    EXPECT_THAT(forced(file, top + "/.."), HasSubstr("does not end in a name"));
    EXPECT_THAT(forced(file, top + "/missing/file"), HasSubstr("No such file or directory"));
    EXPECT_THAT(copy(file, plan_for(root.path() + "/file")).outcome.cause,
                HasSubstr("add --force"));
    EXPECT_EQ(everything(), before);
}

TEST_F(Broadcast, LeavesAloneWhatAppearsAtTheDestinationMeanwhile) {
    root.write("source", "ours");
    ReceiverHooks hooks;
    hooks.committing = [&] { root.write("copy", "theirs"); };
    EXPECT_THAT(copy(source, plan_for(destination), hooks).outcome.cause, HasSubstr("exists"));
    EXPECT_EQ(read_file(destination), "theirs");
    EXPECT_THAT(Directory(root.path()).list(), ElementsAre("copy", "source"));
}

TEST_F(Broadcast, FailsIfAFileChangesWhileItIsRead) {
    root.write("source", noise(1 << 20));
    const Source file(source);
    Packer packer(file, {}, {Compression{}, smallest_block});
    const auto next = [&] {
        for (pollfd ready{packer.ready_fd(), POLLIN, 0};; poll(&ready, 1, -1))
            if (auto frame = packer.take())
                return frame->type;
    };
    next();
    write_at(source, 1 << 20, "more");
    const auto drain = [&] {
        while (next() != FrameType::End) {
        }
    };
    EXPECT_THAT(error_of(drain), HasSubstr("source changed while it was being sent"));
}

TEST_F(Broadcast, UpdateMakesAnyOldTreeExact) {
    namespace fs = std::filesystem;
    std::mt19937 random(2);
    for (int round = 0; round < 8; ++round) {
        grow_random_tree(source, random, 15);
        for (const std::string& side : {source, destination}) {
            for (const auto& entry : round > 0 ? snapshot(side) : decltype(snapshot(side))()) {
                const std::string path = side + entry.first;
                const size_t change = random() % 24;
                if (!fs::is_regular_file(fs::symlink_status(path)))
                    continue;
                if (change == 0)
                    write_at(path, static_cast<off_t>(random() % 1'500'000), "changed");
                else if (change == 1)
                    fs::resize_file(path, random() % 1'500'000);
                else if (change == 2)
                    fs::permissions(path, fs::perms::owner_all);
                else if (change == 3 && fs::remove(path))
                    fs::create_directory(path);
                else if (change == 4)
                    fs::create_hard_link(path, format("{}/{}", side, random()));
            }
        }
        ASSERT_EQ(update().outcome.cause, "");
        EXPECT_EQ(snapshot(destination), snapshot(source)) << round;
    }
}

TEST_F(Broadcast, UpdateSendsOnlyTheChunkThatDiffersEvenIfSizeAndTimeAgree) {
    root.write("source/large", noise(4 << 20));
    root.write("source/steady", noise(100'000));
    EXPECT_GT(update().sent, mebibyte * 4);
    const ino_t steady = status_of(destination + "/steady").st_ino;
    EXPECT_LT(update().sent, kibibyte * 2);

    const auto time = std::filesystem::last_write_time(destination + "/large");
    write_at(destination + "/large", 2'000'000, "rot");
    std::filesystem::last_write_time(destination + "/large", time);
    const Bytes sent = update().sent;
    EXPECT_GT(sent, kibibyte * 256);
    EXPECT_LT(sent, kibibyte * 258);
    EXPECT_EQ(snapshot(destination), snapshot(source));
    EXPECT_EQ(status_of(destination + "/steady").st_ino, steady);
}

TEST_F(Broadcast, UpdateRestoresAHoleThatTheOldCopyHasFilled) {
    write_at(source, 1 << 20, "x");
    ASSERT_EQ(update().outcome.cause, "");
    write_at(destination, 5000, "filled");
    std::filesystem::last_write_time(destination, std::filesystem::last_write_time(source));
    ASSERT_EQ(update().outcome.cause, "");
    EXPECT_EQ(snapshot(destination), snapshot(source));
}

TEST_F(Broadcast, EveryCutAndEveryDamagedByteLeavesTheOldTreeWhole) {
    root.write("copy/old", "old");
    const std::string text = std::string(300, 'a') + "b";
    const std::vector<std::string> blocks{bytes_of({folder(), file("a", text.size()), chunk(text)}),
                                          bytes_of({forged::symlink("b", "a"), end()})};
    for (const Codec codec : all_codecs) {
        const std::string stream = join(frames(blocks, tree_offer(), codec), "");
        for (size_t at = 0; at < stream.size(); ++at) {
            EXPECT_EQ(refusal_of(stream.substr(0, at)), "the stream was cut before its end");
            std::string damaged = stream;
            damaged[at] ^= static_cast<char>(1U << (at % 8));
            // A codec has bits that it ignores. Then the copy must be exact.
            const std::string elsewhere = root.path() + "/elsewhere";
            if (feed(damaged, elsewhere).type != ReportType::Copied) {
                refusal_of(damaged);
                continue;
            }
            EXPECT_NE(codec, Codec::None) << at;
            EXPECT_EQ(read_file(elsewhere + "/b"), text) << at;
            std::filesystem::remove_all(elsewhere);
        }
        EXPECT_EQ(feed(stream, source).cause, "");
        EXPECT_EQ(read_file(source + "/b"), text);
    }
}

TEST_F(Broadcast, RefusesBlocksThatAreLostRepeatedOrSwapped) {
    const auto f = frames(
        {bytes_of({folder()}), bytes_of({file("a")}), bytes_of({file("b")}), bytes_of({end()})},
        tree_offer());
    for (const std::string& middle : {f[2], f[3], f[3] + f[2], f[2] + f[2] + f[3]})
        EXPECT_THAT(refusal_of(f[0] + f[1] + middle + f[4] + f[5]), HasSubstr("its checksum"));
}

TEST_F(Broadcast, NamesAVersionThatItCannotRead) {
    EXPECT_THAT(refusal_of("CORRALB\x02"), HasSubstr("version 2, and this node reads version 1"));
    EXPECT_EQ(refusal_of("#!/bin/sh\n"), "this is not a broadcast stream");
}

TEST_F(Broadcast, NoStreamReachesOutsideItsDestination) {
    root.write("outside/secret", "secret");
    root.write("copy/old", "old");
    const std::string outside = root.path() + "/outside";
    const std::string secret = outside + "/secret";
    ASSERT_EQ(::symlink(outside.c_str(), (destination + "/door").c_str()), 0);
    const std::vector<std::pair<std::vector<Record>, const char*>> attempts{
        {{file("../outside/secret")}, "out of its folder"},
        {{file(secret)}, "out of its folder"},
        {{folder(".."), file("x"), end()}, "out of its folder"},
        {{file({"a\0b", 3})}, "NUL"},
        {{end(), file("x")}, "outside the top folder"},
        {{end(), end()}, "leaves the top folder"},
        {{forged::symlink("s", outside), folder("s"), file("x"), end()}, "File exists"},
        {{forged::symlink("s", secret), file("s", 1), chunk("x")}, "File exists"},
        {{forged::symlink("s", outside), hard_link("h", "s/secret")}, "Not a directory"},
        {{hard_link("h", "../outside/secret")}, "out of the tree"},
        {{hard_link("h", secret)}, "out of the tree"},
        {{file("a"), hard_link("h", "a"), chunk("x")}, "outside its file"},
        {{file("a", 1), chunk("x", INT64_MAX)}, "outside its file"},
        {{folder("door"), file("secret", 6), same("secret"), end()}, ""},
    };
    for (const bool update : {false, true}) {
        for (auto attempt : attempts) {
            attempt.first.insert(attempt.first.begin(), folder());
            attempt.first.push_back(end());
            const auto stream = join(frames({bytes_of(attempt.first)}, tree_offer(update)), "");
            EXPECT_THAT(refusal_of(stream), HasSubstr(attempt.second));
            EXPECT_EQ(status_of(secret).st_nlink, 1);
        }
    }
}

TEST(BroadcastCodec, LeavesAloneWhatWillNotShrink) {
    Coder coder;
    for (const Codec codec : {Codec::Lz4, Codec::Zlib, Codec::Zstd}) {
        EXPECT_EQ(Frame::block(Buffer(noise(1 << 20)), 0, {codec}, coder).codec, Codec::None);
        const Frame text = Frame::block(Buffer(std::string(1 << 20, 'x')), 0, {codec}, coder);
        EXPECT_EQ(text.codec, codec);
        EXPECT_LT(text.stored.size(), 10'000);
    }
}

TEST(BroadcastReport, SurvivesALoginBannerAndCarriesScatteredNeeds) {
    Needs needs;
    for (int64_t number = 0; number < 5000; number += 3)
        needs.add(number, 2);
    Needs heard;
    needs.report([&](const Report& part) {
        heard.add(Report::from_line("Welcome! " + part.line()).value());
    });
    for (int64_t number = 0; number < 5010; ++number)
        ASSERT_EQ(heard.has(number), number < 5000 && number % 3 != 2) << number;
    EXPECT_FALSE(Report::from_line("Last login: today"));
}

TEST(RelayTree, ServesEachOfSixThousandHostsOnceWithinTwelveHops) {
    Hosts served;
    const std::function<int(const Hosts&)> depth_of = [&](const Hosts& below) {
        int depth = 0;
        for (const Hosts& run : divide(below, 2)) {
            served.push_back(run.front());
            depth = std::max(depth, 1 + depth_of({run.begin() + 1, run.end()}));
        }
        return depth;
    };
    const Hosts hosts = expand_hostlist("n[1-6000]");
    EXPECT_EQ(depth_of(hosts), 12);
    EXPECT_EQ(served, hosts);
}

} // namespace
} // namespace corral::broadcast
