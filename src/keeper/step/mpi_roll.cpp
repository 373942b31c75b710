#include "keeper/step/mpi_roll.h"

#include "base/format.h"
#include "base/program.h"
#include "job/signal_names.h"

namespace corral::pmi {
namespace {

Fault blame(int rank, const std::string& deed, Outcome outcome) {
    return {{State::Failed, format("rank {} {}", rank, deed), {}, outcome}, rank};
}

Fault blame_for_abort(const Word& word) {
    // An exit status has eight bits, and 256 must not read as success.
    const int low_bits = word.code & 0xff;
    return blame(
        word.rank,
        format("aborted with code {}{}{}", word.code, word.text.empty() ? "" : ": ", word.text),
        {word.code != 0 && low_bits == 0 ? 1 : low_bits, {}});
}

} // namespace

std::optional<Fault> Roll::hear(const Word& word) {
    if (missing_)
        return std::nullopt;
    switch (word.verb) {
    case Word::Verb::Joined:
        return join(word.rank, word.code);
    case Word::Verb::Finalized:
        at(word.rank).inside = false;
        break;
    case Word::Verb::Left:
        if (at(word.rank).inside)
            missing_ = word.rank;
        break;
    case Word::Verb::Aborted:
        return blame_for_abort(word);
    case Word::Verb::Refused:
        return blame(word.rank, word.text, {exit_corral_failed, {}});
    case Word::Verb::Broken:
        return Fault{{State::Failed, word.text, {}, {exit_corral_failed, {}}}, {}};
    }
    return std::nullopt;
}

std::optional<Fault> Roll::join(int rank, int protocol) {
    Rank& own = at(rank);
    if (own.inside)
        return blame(rank, "started a second MPI program before its first had finalized", {1, {}});
    own.inside = true;
    if (++own.rounds == rounds_ && protocol != latest_protocol_)
        return blame(rank, "uses another MPI library than the ranks that wait for it", {1, {}});
    if (own.rounds <= rounds_)
        return std::nullopt;
    rounds_ = own.rounds;
    latest_protocol_ = protocol;
    return exits_.empty() ? std::nullopt : judge_exit(exits_.front());
}

std::optional<Fault> Roll::exited(int rank, int wait_status) {
    at(rank).wait_status = wait_status;
    exits_.push_back(rank);
    return missing_.value_or(rank) == rank ? judge_exit(rank) : std::nullopt;
}

std::optional<Fault> Roll::judge_exit(int rank) {
    const Rank& own = at(rank);
    if (!own.inside && own.rounds == rounds_)
        return std::nullopt;
    return blame(rank,
                 describe_wait_status(own.wait_status) +
                     (own.inside ? " before MPI_Finalize"
                                 : " before MPI_Init, where other ranks wait for it"),
                 own.wait_status == 0 ? Outcome{1, {}} : Outcome::of(own.wait_status));
}

std::optional<Fault> Roll::missing() const {
    if (!missing_)
        return std::nullopt;
    return blame(*missing_, "lost its MPI process before MPI_Finalize", {1, {}});
}

} // namespace corral::pmi
