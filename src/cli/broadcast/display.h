// What "corral bcast" shows: a progress bar, failures by cause, and a summary.
#pragma once

#include "helper/broadcast/origin.h"

namespace corral::broadcast {

/// One line on stderr, if that is a terminal and this is its foreground job.
class ProgressBar {
public:
    ProgressBar() = default;
    ProgressBar(const ProgressBar&) = delete;
    ~ProgressBar();

    void show(const Progress& progress, size_t hosts);

private:
    Usec started_ = monotonic_now();
    bool drawn_ = false;
};

enum class Verbosity { Failures, Summary, Json };

/// Gives whether every host has the copy.
bool show_summary(const Summary& summary, Usec elapsed, Verbosity verbosity);

} // namespace corral::broadcast
