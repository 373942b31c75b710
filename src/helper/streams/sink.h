// Where relayed output goes, and the kind of place that is a descriptor.
#pragma once

#include <optional>
#include <string>

namespace corral {

/// A write waits for as long as the destination needs, and throws if that refuses it.
class Sink {
public:
    virtual ~Sink() = default;

    /// Whole lines of one rank; the first and the last may be parts of one.
    virtual void write(int rank, std::string_view text) = 0;
    /// A line of corral's own.
    virtual void remark(std::string_view text) = 0;
    /// Nothing follows. Throws if what was written turns out not to have arrived.
    virtual void finish() = 0;

    /// Whether a rank's unfinished last line must be given a newline.
    virtual bool needs_line_ends() const = 0;
    /// Whether a person is likely to be watching.
    virtual bool is_terminal() const { return false; }
};

class DescriptorSink : public Sink {
public:
    /// With `labelled_ranks`, "RANK: " goes before each line, as with srun. With `awaits_room`, a
    /// full disk is an error only once it has been so for a minute.
    DescriptorSink(int fd, std::optional<size_t> labelled_ranks, bool awaits_room = false);

    void write(int rank, std::string_view text) override;
    void remark(std::string_view text) override;
    void finish() override;
    bool needs_line_ends() const override { return label_width_.has_value(); }
    bool is_terminal() const override { return is_terminal_; }

private:
    void write_labelled(int rank, std::string_view text);
    void put(std::string_view text);
    void put_when_there_is_room(std::string_view text) const;
    void put_in_pipe(std::string_view text);

    int fd_;
    bool is_terminal_;
    bool is_pipe_;
    bool awaits_room_;
    std::optional<size_t> label_width_;
    std::optional<int> mid_line_; ///< The rank whose line is open.
    std::string labelled_;
};

} // namespace corral
