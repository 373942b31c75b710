#include "helper/streams/helper.h"

#include "base/program.h"
#include "job/program_search.h"
#include "protocol/helper.h"

#include <unistd.h>

namespace corral {

Helper::Helper(Fd keeper, StreamPlan plan)
    : keeper_(std::move(keeper)), plan_(std::move(plan)), input_(loop_, STDIN_FILENO),
      output_(loop_, [this](const std::string& message) { report(exit_corral_failed, message); }) {}

void Helper::run() {
    if (const int cause = predict_exec(plan_.program, plan_.search_path))
        return report(exit_status_for_exec(cause), describe_exec_failure(plan_.program, cause));
    try {
        files_.emplace(plan_);
        if (const std::string& log = plan_.ranks[0][1]; plan_.options.pty)
            terminal_.emplace(loop_, plan_.options, log.starts_with('/') ? files_->output(log) : -1,
                              plan_.detached, [this](const std::string& message) {
                                  report(exit_corral_failed, message);
                              });
        for (size_t rank = 0; rank < plan_.ranks.size(); ++rank)
            prepare_rank(rank);
        if (!terminal_ && !shares_input_ && output_.empty())
            return;
        input_.start();
        keeper_watch_ = loop_.on_io(keeper_.get(), EPOLLIN, [this] { on_keeper(); });
        loop_.run();
    } catch (const Error& error) {
        report(exit_corral_failed, error.what());
    }
}

void Helper::prepare_rank(size_t rank) {
    std::vector<Fd> fds;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream)
        fds.push_back(terminal_ && rank == 0   ? terminal_->open_task_side()
                      : stream == STDIN_FILENO ? input_for(rank)
                                               : output_for(rank, stream));
    await_send(keeper_.get(), HelperWord().encode(), numbers_of(fds));
}

Fd Helper::input_for(size_t rank) {
    if (const Fd& file = files_->input(rank))
        return Fd::duplicate(file.get());
    if (plan_.ranks[rank][0] != StreamPlan::client)
        return open_null();
    return shares_input_ ? input_.add_reader() : Fd::duplicate(STDIN_FILENO);
}

Fd Helper::output_for(size_t rank, int stream) {
    const std::string& target = plan_.ranks[rank][static_cast<size_t>(stream)];
    if (target == StreamPlan::none)
        return open_null();
    const bool is_file = target.starts_with('/');
    const int fd = is_file ? files_->output(target) : stream;
    if (target != StreamPlan::journal && !plan_.options.label)
        return Fd::duplicate(fd);

    const std::string name = is_file ? target : stream == STDOUT_FILENO ? "stdout" : "stderr";
    auto& sink = sinks_[name];
    if (!sink && target == StreamPlan::journal)
        sink = std::make_unique<JournalSink>(plan_.step, stream == STDERR_FILENO);
    else if (!sink)
        sink = std::make_unique<LabelledSink>(fd, static_cast<int>(plan_.ranks.size()));
    return output_.add_writer(*sink, static_cast<int>(rank), name);
}

void Helper::on_keeper() {
    Packet packet;
    const Delivery delivery = receive_packet(keeper_.get(), largest_letter_packet, packet);
    if (delivery == Delivery::Done) {
        if (Letter letter = unseal(std::move(packet)); terminal_ && letter.as<AttachViewer>())
            terminal_->attach(letter.take_fd());
    } else if (delivery == Delivery::Closed) {
        keeper_watch_.reset();
        output_.drain();
        if (terminal_)
            terminal_->finish([this] { loop_.stop(); });
        else
            loop_.stop();
    }
}

void Helper::report(int exit_code, const std::string& message) const {
    await_send(keeper_.get(), HelperWord{exit_code, message}.encode());
}

} // namespace corral
