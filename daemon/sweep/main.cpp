// corral-sweep: the one task of a step that "corral map" launches.
#include "base/host.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/sweep/earlier_sweep.h"
#include "helper/sweep/feeder.h"
#include "job/request.h"

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

int main(int argc, char** argv) {
    using namespace corral;
    return run_main(argc, argv, [](const std::vector<std::string>& arguments) {
        program_invocation_short_name = const_cast<char*>("corral");
        raise_soft_limit(RLIMIT_NOFILE);
        std::map<std::string, std::string> given;
        // What follows "--" is only for the record.
        for (auto word = arguments.begin(); word != arguments.end() && *word != "--"; ++word)
            given.emplace(cut(*word, '='));
        // A sweep that was stored with them as arguments, like --name=, has no such variables.
        const auto private_option = [&](const char* name) {
            return environment_or(format("{}{}", sweep::option_prefix, name).c_str(),
                                  given["--" + lowercase(name)]);
        };

        sweep::Feeder::Options options;
        options.sweep.id = Id::parse(environment_or("CORRAL_STEP_ID", ""));
        options.sweep.node = host_name();
        options.sweep.user = environment_or("USER", std::to_string(getuid()));
        options.sweep.cwd = std::filesystem::current_path();
        options.sweep.name = private_option("NAME");
        options.file = private_option("FILE");
        options.slots = parse_count(given["--jobs"], 1, most_tasks);
        options.output = private_option("OUTPUT");
        options.error = private_option("ERROR");
        options.recall = [&] {
            if (!given.contains("--resume"))
                return sweep::Numbering::Past();
            cli::Invocation invocation({});
            cli::NodeClient node(invocation);
            return cli::recall_sweep(node, Id::parse(given["--resume"]));
        };
        return sweep::Feeder(std::move(options)).run();
    });
}
