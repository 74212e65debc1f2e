// The two functions of Highway's library that its dispatch calls. conda-forge's build of that needs
// a newer libgcc than a manylinux wheel may, so a self-contained build goes without it.

#ifdef TILEC_SELF_CONTAINED
#include <hwy/targets.h>

int64_t hwy::SupportedTargets() {
  int64_t targets = HWY_EMU128 | HWY_STATIC_TARGET;
#if HWY_ARCH_X86
  targets |= __builtin_cpu_supports("x86-64-v3") ? HWY_AVX2 : 0;
  targets |= __builtin_cpu_supports("x86-64-v4") ? HWY_AVX3 : 0;
#endif
  return targets;
}

hwy::ChosenTarget &hwy::GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}
#endif
