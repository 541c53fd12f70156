#pragma once

#include <string>

#include "cases/compare.h"
#include "operators/operator_test.h"

// For operators that are held to their last bits.
namespace wgk::testing {

/// Expects each output of every eligible variant within `tolerance` of the reference. NaN matches
/// NaN, and integers must be equal.
void expect_reference_within(const OperatorCall& call, cases::Tolerance tolerance);

/// Of the variant with the highest priority.
[[nodiscard]] HostTensor only_output(const OperatorCall& call);

/// Expects an Error whose message contains `part`.
void expect_refusal(const OperatorCall& call, const std::string& part);

/// Every bit pattern.
[[nodiscard]] HostTensor every_float16();

/// An odd count of values: those around each power of two, of both signs, cut to the dtype.
[[nodiscard]] HostTensor integer_survey(DType dtype);

}  // namespace wgk::testing
