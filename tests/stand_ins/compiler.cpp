// Stands in for bulkhead-compile. The source's text says what it does, and its folder may be that of a Kills.
#include <unistd.h>

#include "ipc/module.hpp"
#include "ipc/wire.hpp"
#include "tests/stand_ins/stand_ins.hpp"

int main() {
  using namespace bulkhead;
  const ipc::ModuleSpec spec = ipc::decode<ipc::CompileRequest>(os::read_whole(ipc::kCompileRequestFd)).spec;
  stand_ins::Kills::die_if_due(spec.folder);
  if (spec.source == "hang") ::pause();
  ipc::CompileAnswer answer{ipc::ModuleImage{"image of " + spec.source}};
  if (spec.source == "wrong") answer.outcome = ipc::CompileFailure{"COMPILE_FAILED", "it is wrong"};
  std::string bytes = ipc::encode(answer);
  if (spec.source == "damaged") bytes.resize(bytes.size() / 2);
  os::write_at(ipc::kCompileAnswerFd, bytes, 0);
}
