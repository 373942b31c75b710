// corral-task login|plain PROLOG EPILOG COMMAND...: a step keeper starts it as the user, in place
// of a task that has TaskHooks.
#include "base/error.h"
#include "base/program.h"
#include "helper/task/login_profile.h"
#include "helper/task/task_hooks.h"

int main(int argc, char** argv) {
    using namespace corral;
    // Not run_main(), whose dispositions of signals the command would inherit.
    const std::vector<std::string> words(argv, argv + argc);
    try {
        if (words.size() < 5)
            fail_invalid("only a step keeper starts this program");
        if (words[1] == "login")
            add_login_variables();
        if (!words[2].empty())
            run_task_prolog(words[2]);
        run_task({words.begin() + 4, words.end()}, words[3]);
    } catch (const std::exception& error) {
        complain(error.what());
        return 1;
    }
}
