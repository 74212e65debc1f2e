// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{plan} = tilec %t/model.mlir --no-weights --tiles 8 --emit mid --plan
// RUN: %{plan} %t/rows.json | FileCheck %s --check-prefix=ROWS
// RUN: %{plan} %t/inner.json | FileCheck %s --check-prefix=INNER
// RUN: %{plan} %t/chunks.json | FileCheck %s --check-prefix=CHUNKS
// RUN: not %{plan} %t/crowded.json 2>&1 | FileCheck %s --check-prefix=CROWDED
// RUN: not %{plan} %t/stale.json 2>&1 | FileCheck %s --check-prefix=STALE

//--- model.mlir
ml_program.global private @fc.weight(#ml_program.extern<tensor<72x32xf16>>) : tensor<72x32xf16>
func.func @main(%x: tensor<729x72xf16>) -> tensor<729x32xf16> {
  %w = ml_program.global_load_const @fc.weight : tensor<72x32xf16>
  %zero = arith.constant dense<0.0> : tensor<729x32xf16>
  %y = linalg.matmul ins(%x, %w : tensor<729x72xf16>, tensor<72x32xf16>) outs(%zero : tensor<729x32xf16>) -> tensor<729x32xf16>
  return %y : tensor<729x32xf16>
}

//--- rows.json
// 729 rows over 4 tiles: three shards of 183 and one of 180. K = 72 is padded to five panels of 16,
// and each of the four tiles has all the weights.
// ROWS-DAG: #[[X:.*]] = #mid.layout<{axes = [{block = 183, extent = 729, stride = 1}, {block = 80, extent = 72, panel = 16, period = 80}], order = [1, 0, 1], points = 4, type
// ROWS-DAG: #[[W:.*]] = #mid.layout<{{.*}} order = [0, 1, 0, 1], points = 4, replicas = [{count = 4, stride = 1}]
// ROWS: mid.compute {{.*}} : (tensor<729x72xf16, #[[X]]>, tensor<32x72xf16, #[[W]]>) -> tensor<729x32xf16,
// ROWS-NEXT: mid.output
{"operations": {"fc": {"grid": {"rows": 4, "cols": 1, "inner": 1}, "chunks": 1, "swap": false, "paired": false}}}

//--- inner.json
// Five panels over 3 tiles are blocks of 2 × 16, and leave three partial results to be summed.
// INNER:      %[[PARTS:.*]] = mid.compute {{.*}} on {blocks = [729, 32, 32], {{.*}} -> tensor<3x729x32xf16,
// INNER-NEXT: %[[MOVED:.*]] = mid.redistribute "partial_sums"(%[[PARTS]])
// INNER:      mid.compute {finishes = true, {{.*}}kind = "reduce"{{.*}} -> tensor<729x32xf16,
{"operations": {"fc": {"grid": {"rows": 1, "cols": 1, "inner": 3}, "chunks": 1, "swap": false}}}

//--- chunks.json
// The same five panels, one after another on one tile.
// CHUNKS: #[[X:.*]] = #mid.layout<{axes = [{block = 729, extent = 729}, {block = 16, chunks = 5, extent = 72, panel = 16, period = 16}], order = [1, 0, 1], serial = true
// CHUNKS: mid.compute {{.*}} on {blocks = [729, 32, 16], chunks = 5, {{.*}} : (tensor<729x72xf16, #[[X]]>,
{"operations": {"fc": {"grid": {"rows": 1, "cols": 1, "inner": 1}, "chunks": 5, "swap": false}}}

//--- crowded.json
// CROWDED: error: the plan entry for 'fc' is impossible: its grid needs more than the 8 tiles there are
{"operations": {"fc": {"grid": {"rows": 5, "cols": 2}}}}

//--- stale.json
// STALE: stale.json: error: the entry 'fc2' names no operation of this model
{"operations": {"fc2": {"chunks": 2}}}
