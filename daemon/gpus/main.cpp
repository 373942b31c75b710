// corral-gpus: asks the GPUs' drivers what they have and what runs on them, so that nothing else
// of corral's ever waits for one.
#include "base/directory.h"
#include "base/fields.h"
#include "base/program.h"
#include "base/worker.h"
#include "cgroup/cgroup.h"
#include "gpus/sampler.h"
#include "gpus/survey.h"

#include <sys/inotify.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace corral {
namespace {

/// corrald starts after this service, and so is kept no longer.
constexpr Usec longest_start = 3s;
/// Sampling goes on for so long after the last reader, and then lets go of the driver.
constexpr Usec sampling_lease = 10s;

class Surveyor {
public:
    Surveyor(EventLoop& loop, Worker& worker) : loop_(loop), worker_(worker) { begin(); }

    /// Only for the worker's thread.
    const std::vector<Gpu>& gpus() const { return gpus_; }

private:
    void publish(bool with_nvml) {
        GpuSurvey survey;
        survey_nvidia(survey, {}, with_nvml);
        survey_amd(survey, {});
        if (const std::string text = to_json(to_value(survey)); text != read_file(gpu_survey_path))
            replace_file(gpu_survey_path, text, 0644);
        gpus_ = std::move(survey.gpus);
    }

    void begin() {
        const auto work = [this] {
            // NVML can take seconds for each card, and jobs should be kept apart meanwhile.
            if (access(gpu_survey_path, F_OK) < 0)
                publish(false);
            publish(true);
        };
        worker_.post(work, [this, began = monotonic_now()](const std::exception_ptr& failure) {
            if (failure)
                std::rethrow_exception(failure);
            sd_notify(0, "READY=1");
            // Outside persistence mode, each survey starts the cards anew.
            const Usec pause = std::clamp<Usec>(100 * (monotonic_now() - began), 10s, 10min);
            next_ = loop_.after(pause, [this] { begin(); });
        });
    }

    EventLoop& loop_;
    Worker& worker_;
    std::vector<Gpu> gpus_;
    Watch next_;
};

/// Renews the sample for as long as anyone reads it.
class Sampling {
public:
    Sampling(EventLoop& loop, Worker& worker, const Surveyor& surveyor)
        : loop_(loop), worker_(worker), surveyor_(surveyor),
          readers_(check(inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "cannot watch for readers")) {
        publish({});
        watch_ = loop.on_readable(readers_.get(), [this] { on_reader(); });
    }

private:
    /// The watch is on the file, and so goes with it.
    void publish(const GpuSample& sample) const {
        replace_file(gpu_sample_path, to_json(to_value(sample, Nulls::Dropped)), 0644);
        check(inotify_add_watch(readers_.get(), gpu_sample_path, IN_OPEN | IN_ONESHOT),
              "cannot watch {}", gpu_sample_path);
    }

    void on_reader() {
        for (inotify_event event{}; read(readers_.get(), &event, sizeof event) > 0;)
            if ((event.mask & IN_OPEN) != 0)
                wanted_until_ = monotonic_now() + sampling_lease;
        if (monotonic_now() < wanted_until_ && !std::exchange(is_under_way_, true))
            take();
    }

    void take() {
        const Usec began = monotonic_now();
        const bool is_last = began >= wanted_until_;
        const auto work = [this, is_last] {
            if (!sampler_ && !is_last)
                sampler_.emplace("", cgroup_mount());
            publish(is_last ? GpuSample() : sampler_->take(surveyor_.gpus()));
            if (is_last)
                sampler_.reset();
        };
        worker_.post(work, [=, this](const std::exception_ptr& failure) {
            if (failure)
                std::rethrow_exception(failure);
            is_under_way_ = !is_last || monotonic_now() < wanted_until_;
            if (is_under_way_)
                next_ =
                    loop_.after(began + gpu_sample_interval - monotonic_now(), [this] { take(); });
        });
    }

    EventLoop& loop_;
    Worker& worker_;
    const Surveyor& surveyor_;
    Fd readers_;
    Watch watch_;
    Usec wanted_until_{};
    bool is_under_way_ = false;
    /// Only for the worker's thread.
    std::optional<GpuSampler> sampler_;
    Watch next_;
};

int serve(const std::vector<std::string>& arguments) {
    if (!arguments.empty())
        fail_invalid("it takes no arguments (run \"systemctl restart corral-gpus\")");
    EventLoop loop;
    Worker worker(loop);
    Surveyor surveyor(loop, worker);
    Sampling sampling(loop, worker, surveyor);
    const Watch impatience = loop.after(longest_start, [] { sd_notify(0, "READY=1"); });
    loop.run();
    return 0;
}

} // namespace
} // namespace corral

int main(int argc, char** argv) {
    return corral::run_main(argc, argv, corral::serve);
}
