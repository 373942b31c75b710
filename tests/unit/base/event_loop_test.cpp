#include "base/event_loop.h"
#include "base/fd.h"
#include "fixtures.h"

#include <csignal>

namespace corral {
namespace {

Pipe readable_pipe() {
    Pipe pipe = make_pipe();
    write_all(pipe.write.get(), "x");
    return pipe;
}

} // namespace

TEST(EventLoop, TimersFireOnceEachInTheOrderOfTheirTimes) {
    EventLoop loop;
    std::string order;
    const Usec began = monotonic_now();
    const Watch watches[] = {
        loop.after(-1s, [&] { order += "a"; }), loop.after(1ms, [&] { order += "b"; }),
        loop.after(1h, [&] { order += "never"; }), loop.after(20ms, [&] { loop.stop(); })};
    loop.run();
    EXPECT_EQ(order, "ab");
    EXPECT_GE(monotonic_now() - began, 20ms);
}

TEST(EventLoop, WhatIsReadyIsNotCalledOnceItsWatchHasGoneOrIsOff) {
    EventLoop loop;
    const Pipe pipes[] = {readable_pipe(), readable_pipe()};
    Watch gone = loop.on_io(pipes[0].read.get(), EPOLLIN, [] { ADD_FAILURE(); });
    Watch off = loop.on_io(pipes[1].read.get(), EPOLLIN, [] { ADD_FAILURE(); });
    Watch end;
    Watch first = loop.soon([&] {
        first.reset();
        gone.reset();
        off.set_events(0);
        end = loop.after(1ms, [&] { loop.stop(); });
    });
    loop.run();
    EXPECT_FALSE(first);
}

TEST(EventLoop, NothingThatStaysReadyStarvesTheRest) {
    EventLoop loop;
    const Pipe pipe = readable_pipe();
    int reads = 0;
    int repeats = 0;
    int links = 0;
    Watch chain;
    const EventLoop::Callback link = [&] {
        chain = loop.soon(link);
        if (++links == 100)
            loop.stop();
    };
    chain = loop.soon(link);
    const Watch watches[] = {loop.on_io(pipe.read.get(), EPOLLIN, [&] { ++reads; }),
                             loop.repeat([&] { ++repeats; })};
    loop.run();
    EXPECT_EQ(reads, 99);
    EXPECT_EQ(repeats, 99);
}

TEST(EventLoop, AfterAnExceptionItGoesOnWithWhatWasReady) {
    EventLoop loop;
    const Watch watches[] = {loop.soon([] { fail_invalid("broken"); }),
                             loop.on_signal(SIGUSR2, [&] { loop.stop(); })};
    raise(SIGUSR2);
    EXPECT_EQ(error_of([&] { loop.run(); }), "broken");
    loop.run();
    sigset_t pending;
    sigpending(&pending);
    EXPECT_FALSE(sigismember(&pending, SIGUSR2));
}

} // namespace corral
