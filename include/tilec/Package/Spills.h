#ifndef TILEC_PACKAGE_SPILLS_H
#define TILEC_PACKAGE_SPILLS_H

#include "tilec/Package/Program.h"

/// The arrays on the host that loads and stores name.
namespace tilec {

constexpr bool isLoadOrStore(Purpose purpose) { return purpose >= Purpose::Load; }

/// The `HostGroup::subject` by which the program names the first spill.
inline int32_t firstSpillOf(const Program &program) {
  return static_cast<int32_t>(program.inputs.size() + program.outputs.size());
}

inline Port portOf(const Spill &spill) { return {spill.name, spill.type, {spill.elements}}; }

/// What a load or a store names.
inline Port subjectOf(const Executable &executable, const Program &program, int32_t subject) {
  if (subject >= firstSpillOf(program))
    return portOf(executable.spills[subject - firstSpillOf(program)]);
  int64_t output = subject - std::ssize(program.inputs);
  return output < 0 ? program.inputs[subject] : program.outputs[output];
}

/// The bytes of state that lie on the host, and on no tile.
inline int64_t spilledStateBytes(const Executable &executable) {
  int64_t bytes = 0;
  for (const Spill &spill : executable.spills)
    if (spill.isState)
      bytes = checkedAdd(bytes, spill.elements * sizeOf(spill.type));
  return bytes;
}

} // namespace tilec

#endif // TILEC_PACKAGE_SPILLS_H
