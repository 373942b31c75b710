// corral-gpus: asks the GPUs' drivers what they have, so that corrald never waits for one.
#include "base/directory.h"
#include "base/fields.h"
#include "base/program.h"
#include "base/worker.h"
#include "gpus/survey.h"

#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

/// corrald starts after this service, and so is kept no longer.
constexpr Usec longest_start = 3s;

class Surveyor {
public:
    explicit Surveyor(EventLoop& loop) : loop_(loop), worker_(loop) { begin(); }

private:
    void publish(bool with_nvml) {
        GpuSurvey survey;
        survey_nvidia(survey, {}, with_nvml);
        survey_amd(survey, {});
        if (const std::string text = to_json(to_value(survey)); text != read_file(gpu_survey_path))
            replace_file(gpu_survey_path, text, 0644);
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
    Worker worker_;
    Watch next_;
};

int serve(const std::vector<std::string>& arguments) {
    if (!arguments.empty())
        fail_invalid("it takes no arguments (run \"systemctl restart corral-gpus\")");
    EventLoop loop;
    const Surveyor surveyor(loop);
    const Watch impatience = loop.after(longest_start, [] { sd_notify(0, "READY=1"); });
    loop.run();
    return 0;
}

} // namespace
} // namespace corral

int main(int argc, char** argv) {
    return corral::run_main(argc, argv, corral::serve);
}
