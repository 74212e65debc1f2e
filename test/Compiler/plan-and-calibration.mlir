// RUN: rm -rf %t && mkdir %t
// RUN: echo '{"operations": {"fc": {"precision": "f16"}, "fc/select": {"precision": "f32"}}}' > %t/old.json
// RUN: tile-opt %s --name-operations --attach-plan=file=%t/old.json 2>&1 | FileCheck %s
// CHECK: warning: the plan's entry 'fc/select' names no operation
// CHECK: graph.contract{{.*}} tilec.precision = "f16"

// RUN: echo '{"operations": {"other": {"precision": "f16"}}}' > %t/wrong.json
// RUN: not tile-opt %s --name-operations --attach-plan=file=%t/wrong.json 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: error: the entry 'other' names no operation

// Without inputs there is one sample. The factors' largest magnitudes are 3 and 5.
// RUN: sed 's/graph.weight "fc.weight" :/graph.literal dense<-5.0> : !t ->/; s/graph.contract(%%x, %%w)/& {tilec.name = "fc"}/' %s \
// RUN:   | tile-opt --calibrate=samples=%t | FileCheck %s --check-prefix=SEEN
// SEEN: tilec.magnitudes = array<f64: 3.000000e+00, 5.000000e+00>

!t = tensor<4x4xf32>
func.func @main() -> !t {
  %three = graph.literal dense<3.0> : !t -> !t
  %x = graph.concat %three along 0 : (!t) -> !t
  %w = graph.weight "fc.weight" : !t
  %y = graph.contract(%x, %w) : (!t, !t) -> !t
  return %y : !t
}
