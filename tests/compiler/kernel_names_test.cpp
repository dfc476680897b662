#include "support/kernel_names.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace bulkhead::support {
namespace {

using testing::HasSubstr;

const std::string kGemm = "_ZN2ns4gemmIjLj4ELb1EEEvPT_i";
const std::string kHidden = "_ZN28_INTERNAL_6a2fb822_4_a_cu_dv30_GLOBAL__N__6a2fb822_4_a_cu_dv2avE";

TEST(KernelNames, ASourceNameHasNoTypesAndNoHiddenScopes) {
  EXPECT_EQ(source_name(kGemm), "ns::gemm<unsigned int, 4u, true>");
  EXPECT_EQ(source_name(kHidden), "av");
  EXPECT_EQ(source_name("f"), "f");
  EXPECT_EQ(source_name("_Z9short"), "_Z9short");
}

TEST(KernelNames, ANameMatchesHoweverItIsSpelled) {
  for (const std::string& written :
       {std::string("ns::gemm<unsigned,4,true>"), std::string("::ns::gemm< uint32_t, 4U, 1 >"), kGemm}) {
    EXPECT_EQ(match_name(written, {"other", kGemm, kGemm}, "kernel").symbol, kGemm) << written;
  }
  EXPECT_EQ(match_name("k<3>", {"_Z1kILs3EEvv"}, "kernel").symbol, "_Z1kILs3EEvv");
}

TEST(KernelNames, AProblemSaysWhatThereIs) {
  EXPECT_THAT(match_name("saxpi", {"_Z5saxpyv"}, "kernel").error, HasSubstr("has saxpy"));
  EXPECT_THAT(match_name("ns::gemm", {kGemm}, "kernel").error, HasSubstr("is a template"));
  EXPECT_THAT(match_name("k", {"_Z1ki", "_Z1kf"}, "kernel").error, HasSubstr("_Z1kf for k(float)"));
  EXPECT_THAT(match_name("w", {}, "variable").error, HasSubstr("no variables"));
}

TEST(KernelNames, ParametersAreClassedByTheirTypes) {
  using enum ParameterClass;
  EXPECT_THAT(parameter_classes("_Z1kPKfmd4PairIiPfEPFviiE"),
              testing::ElementsAre(pointer, integer, floating, unknown, pointer));
  EXPECT_THAT(parameter_classes("_Z1kv"), testing::IsEmpty());
  EXPECT_THAT(parameter_classes("k"), testing::IsEmpty());
}

}  // namespace
}  // namespace bulkhead::support
