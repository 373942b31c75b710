#include "base/variables.h"

#include <gtest/gtest.h>

namespace corral {
namespace {

TEST(Variables, ANameMatchesWholeAndTheFirstOneCounts) {
    const Variables variables{"PATHS=a", "PATH=b=c", "PATH=d", "EMPTY="};
    EXPECT_EQ(find_variable(variables, "PATH"), "b=c");
    EXPECT_EQ(find_variable(variables, "EMPTY"), "");
    EXPECT_EQ(find_variable(variables, "PAT"), std::nullopt);
}

TEST(Variables, SettingOrUnsettingLeavesNoOlderValue) {
    Variables variables{"A=1", "AB=2", "A=3", "B=4", "B=5"};
    set_variable(variables, "A", "6");
    unset_variable(variables, "B");
    EXPECT_EQ(variables, (Variables{"AB=2", "A=6"}));
}

} // namespace
} // namespace corral
