#include "../unit/Package/Samples.h"

#include "tilec/Package/Verify.h"
#include "tilec/Support/Tool.h"

using namespace tilec;
using namespace tilec::test;

/// Writes small valid packages into a folder. Seeds made afresh cannot fall behind the format.
int main(int argc, char **argv) {
  return runTool([&] {
    if (argc != 2)
      throw Error("expected one argument, a folder", ExitCode::Usage);
    createFolder(argv[1]);
    auto write = [&](std::string_view name, const Executable &executable,
                     decltype(&Layers::produce) produce = Layers::produce) {
      verify(executable);
      writePackage(fmt::format("{}/{}.pkg", argv[1], name), executable, produce);
    };

    write("layers", Layers().executable);
    write("state", Accumulator().executable, Accumulator::produce);
    write("moves", RandomMoves(1).executable);
    RandomCalls calls(1, 5);
    for (size_t index = 0; index < 4 * enumNames(Kernel()).size(); ++index) {
      auto kernel = static_cast<Kernel>(index / 4);
      Executable executable;
      executable.target.tiles = 1;
      executable.programs = {{.steps = {HostStep{Purpose::Input}, RepeatStep{2},
                                        ComputeStep{{{{0}, calls.next(kernel)}}}, EndStep{},
                                        HostStep{Purpose::Output}}}};
      write(fmt::format("{}-{}", nameOf(kernel), index % 4), executable);
    }
    return 0;
  });
}
