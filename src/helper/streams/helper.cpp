#include "helper/streams/helper.h"

#include "base/program.h"
#include "base/text.h"
#include "job/program_search.h"
#include "protocol/helper.h"

#include <sys/resource.h>
#include <unistd.h>

namespace corral {

Helper::Helper(Fd keeper, StreamPlan plan)
    : keeper_(std::move(keeper)), plan_(std::move(plan)), input_(loop_, STDIN_FILENO) {}

void Helper::run() {
    if (const int cause =
            plan_.program.empty() ? 0 : predict_exec(plan_.program, plan_.search_path))
        return report(exit_status_for_exec(cause), describe_exec_failure(plan_.program, cause));
    try {
        open_streams();
        for (size_t rank = 0; rank < plan_.ranks.size(); ++rank)
            prepare_rank(rank);
        if (!terminal_ && !shares_input_ && !outputs_->needed())
            return;
        input_.start();
        keeper_watch_ = loop_.on_io(keeper_.get(), EPOLLIN, [this] { on_keeper(); });
        loop_.run();
    } catch (const Error& error) {
        report(exit_corral_failed, error.what());
    }
}

void Helper::open_streams() {
    const auto failed = [this](const std::string& message) { report(exit_corral_failed, message); };
    if (rlimit limit{}; plan_.largest_file && getrlimit(RLIMIT_FSIZE, &limit) == 0) {
        limit.rlim_cur = std::min(limit.rlim_max, static_cast<rlim_t>(*plan_.largest_file));
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    files_.emplace(plan_);
    outputs_.emplace(loop_, plan_, *files_, failed);
    if (const std::string& log = plan_.ranks[0][1]; plan_.options.pty)
        terminal_.emplace(loop_, plan_.options, log.starts_with('/') ? files_->output(log) : -1,
                          plan_.detached, failed);
}

void Helper::prepare_rank(size_t rank) {
    if (terminal_ && rank == 0) {
        await_send(keeper_.get(), HelperWord().encode(), std::vector(3, terminal_->task_side()));
        return;
    }
    const Fd input = input_for(rank);
    const auto [output, error] = outputs_->connect(rank);
    await_send(keeper_.get(), HelperWord().encode(), {input.get(), output.get(), error.get()});
}

Fd Helper::input_for(size_t rank) {
    if (const Fd& file = files_->input(rank))
        return Fd::duplicate(file.get());
    if (plan_.ranks[rank][0] != StreamPlan::client)
        return open_null();
    return shares_input_ ? input_.add_reader() : Fd::duplicate(STDIN_FILENO);
}

void Helper::on_keeper() {
    Packet packet;
    const Delivery delivery = receive_packet(keeper_.get(), largest_message_packet, packet);
    if (delivery == Delivery::Done)
        on_message(unseal(std::move(packet)));
    else if (delivery == Delivery::Closed)
        finish();
}

void Helper::on_message(Message message) {
    if (const auto remark = message.as<Remark>()) {
        const std::string text = printable(remark->text);
        if (terminal_ && remark->urgent)
            terminal_->show_remark(text);
        if (remark->at_once && !terminal_)
            outputs_->remark(text);
        else
            remarks_.push_back(text);
    } else if (terminal_ && message.as<AttachViewer>()) {
        terminal_->attach(message.take_fd());
    } else if (plan_.followable && message.as<AttachViewer>()) {
        outputs_->add_follower(message.take_fd());
    }
}

void Helper::finish() {
    keeper_watch_.reset();
    const auto stop = [this] { loop_.stop(); };
    if (!terminal_)
        return outputs_->finish(remarks_, stop);
    // The other ranks may share the terminal's log, which gets the remarks only once.
    outputs_->finish({}, [this, stop] { terminal_->finish(remarks_, stop); });
}

void Helper::report(int exit_code, const std::string& message) const {
    await_send(keeper_.get(), HelperWord{exit_code, message}.encode());
}

} // namespace corral
