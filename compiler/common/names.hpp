// Turns the names in a spec into C++ expressions and symbols, and explains when a source has no such name.
#pragma once

#include "compiler/common/declarations.hpp"
#include "compiler/toolchain/text.hpp"
#include "ipc/module.hpp"

namespace bulkhead::compiler {

/// `gemm` for `ns::gemm<float, 4>`, or for its symbol.
std::string base_name(const std::string& written);

bool has_template_arguments(const std::string& written);

/// `&::ns::gemm<float, 4>`. Being qualified, it is not made ambiguous by a `using namespace std`.
std::string address_of(const std::string& written);

/// Throws if the source has the name only as something else, such as a __device__ function where a kernel is needed.
void check_kind(const std::string& written, bool functions, const Declarations& declared);

/// The symbol for an entry. Otherwise throws a CompileError that lists `symbols` and the source's templates.
std::string find_entry(const std::string& written, bool functions, const Strings& symbols,
                       const Declarations& declared);

/// Whether `declaration` is of the kind that the spec's entries must be.
bool can_be_entry(const Declaration& declaration, bool functions);

/// Whether `written` gives arguments to a template of the source, so that only the compiler can say what is wrong.
bool instantiates_template(const std::string& written, const Declarations& declared);

std::vector<ipc::SymbolName> find_variables(const Strings& written, const Strings& symbols);

}  // namespace bulkhead::compiler
