// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{case} =
// DEFINE: %{check} = cat %t/common.mlir %t/%{case}.mlir > %t/whole.mlir \
// DEFINE:   && tile-opt %t/whole.mlir --consolidate-copies | FileCheck %t/%{case}.mlir \
// DEFINE:   && tilec %t/whole.mlir --no-weights --emit exchange -o %t/out.mlir --audit %t/audit.jsonl \
// DEFINE:   && FileCheck %t/%{case}.mlir --check-prefix=AUDIT < %t/audit.jsonl

//--- common.mlir
// Buffers a to e are numbers 0 to 4. The host writes and reads all of them, so no copy is dead.
#buffers = [{name = "a", bytes = 64}, {name = "b", bytes = 64}, {name = "c", bytes = 64},
            {name = "d", bytes = 64}, {name = "e", bytes = 64}]
#runs = [{tile = 0, bytes = 64}, {tile = 1, bytes = 64}]
#everything = [{buffer = 0, runs = #runs}, {buffer = 1, runs = #runs}, {buffer = 2, runs = #runs},
               {buffer = 3, runs = #runs}, {buffer = 4, runs = #runs}]

// Tile 0 sends bytes 0 to 32 to tile 1.
#firstHalf = dense<[[0, 0, 0, 32, 0, 0]]> : tensor<1x6xi32>
#aToB = [{from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [1], transfers = #firstHalf}]
#cToD = [{from = 2, to = 3, receiver_starts = [0, 1], receiver_tiles = [1], transfers = #firstHalf}]
#aToStripes = [{from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [1],
                transfers = dense<[[0, 0, 0, 8, 0, 0], [0, 8, 16, 8, 0, 0]]> : tensor<2x6xi32>}]

//--- hoisted.mlir
// REDEFINE: %{case} = hoisted
// RUN: %{check}
// e → c. The second phase sends it, so it goes first.
// CHECK: exchange.compute
// CHECK: exchange.phase
// CHECK-NOT: exchange.phase
// AUDIT-DAG: "first_hazards":{"read_after_write":false,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "second_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "can_hoist":true
// AUDIT-DAG: "can_sink":false
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToB
  exchange.compute [{tiles = [0, 1], call = {bytes = 32, reads = [{buffer = 4}], writes = [{buffer = 2}]}}]
  exchange.phase #cToD
  exchange.host "output" #everything
  return
}

//--- sunk.mlir
// REDEFINE: %{case} = sunk
// RUN: %{check}
// b → e. The first phase brings it, so it goes last.
// CHECK: exchange.phase
// CHECK-NOT: exchange.phase
// CHECK: exchange.compute
// CHECK-NOT: exchange.phase
// AUDIT-DAG: "first_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "second_hazards":{"read_after_write":false,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "can_hoist":false
// AUDIT-DAG: "can_sink":true
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToB
  exchange.compute [{tiles = [0, 1], call = {bytes = 32, reads = [{buffer = 1}], writes = [{buffer = 4}]}}]
  exchange.phase #cToD
  exchange.host "output" #everything
  return
}

//--- read-after-write.mlir
// REDEFINE: %{case} = read-after-write
// RUN: %{check}
// b → c reads what the first phase writes, and writes what the second reads.
// CHECK: exchange.phase
// CHECK: exchange.compute
// CHECK: exchange.phase
// AUDIT-DAG: "first_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "second_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "can_hoist":false
// AUDIT-DAG: "can_sink":false
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToB
  exchange.compute [{tiles = [0, 1], call = {bytes = 32, reads = [{buffer = 1}], writes = [{buffer = 2}]}}]
  exchange.phase #cToD
  exchange.host "output" #everything
  return
}

//--- write-after-read.mlir
// REDEFINE: %{case} = write-after-read
// RUN: %{check}
// d → a overwrites what the first phase sends, and reads what the second overwrites.
// CHECK: exchange.phase
// CHECK: exchange.compute
// CHECK: exchange.phase
// AUDIT-DAG: "first_hazards":{"read_after_write":false,"write_after_read":true,"write_after_write":false}
// AUDIT-DAG: "second_hazards":{"read_after_write":false,"write_after_read":true,"write_after_write":false}
// AUDIT-DAG: "can_hoist":false
// AUDIT-DAG: "can_sink":false
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToB
  exchange.compute [{tiles = [0, 1], call = {bytes = 32, reads = [{buffer = 3}], writes = [{buffer = 0}]}}]
  exchange.phase #cToD
  exchange.host "output" #everything
  return
}

//--- write-after-write-above.mlir
// REDEFINE: %{case} = write-after-write-above
// RUN: %{check}
// d → b overwrites what the first phase brings, and cannot sink either.
// CHECK: exchange.phase
// CHECK: exchange.compute
// CHECK: exchange.phase
// AUDIT-DAG: "first_hazards":{"read_after_write":false,"write_after_read":false,"write_after_write":true}
// AUDIT-DAG: "second_hazards":{"read_after_write":false,"write_after_read":true,"write_after_write":false}
// AUDIT-DAG: "can_hoist":false
// AUDIT-DAG: "can_sink":false
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToB
  exchange.compute [{tiles = [0, 1], call = {bytes = 32, reads = [{buffer = 3}], writes = [{buffer = 1}]}}]
  exchange.phase #cToD
  exchange.host "output" #everything
  return
}

//--- write-after-write-below.mlir
// REDEFINE: %{case} = write-after-write-below
// RUN: %{check}
// b → d is overwritten in part by the second phase, and cannot rise either.
// CHECK: exchange.phase
// CHECK: exchange.compute
// CHECK: exchange.phase
// AUDIT-DAG: "first_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "second_hazards":{"read_after_write":false,"write_after_read":false,"write_after_write":true}
// AUDIT-DAG: "can_hoist":false
// AUDIT-DAG: "can_sink":false
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToB
  exchange.compute [{tiles = [1], call = {bytes = 64, reads = [{buffer = 1}], writes = [{buffer = 3}]}}]
  exchange.phase #cToD
  exchange.host "output" #everything
  return
}

//--- other-bytes.mlir
// REDEFINE: %{case} = other-bytes
// RUN: %{check}
// b → c again, but from bytes 32 to 64, and the first phase writes 0 to 32.
// CHECK: exchange.compute
// CHECK: exchange.phase
// CHECK-NOT: exchange.phase
// AUDIT-DAG: "first_hazards":{"read_after_write":false,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "second_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "can_hoist":true
// AUDIT-DAG: "can_sink":false
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToB
  exchange.compute [{tiles = [0, 1], call = {bytes = 32, reads = [{buffer = 1, address = 32}], writes = [{buffer = 2}]}}]
  exchange.phase #cToD
  exchange.host "output" #everything
  return
}

//--- other-tile.mlir
// REDEFINE: %{case} = other-tile
// RUN: %{check}
// b → c again, but only on tile 0, and the first phase writes on tile 1.
// CHECK: exchange.compute
// CHECK: exchange.phase
// CHECK-NOT: exchange.phase
// AUDIT-DAG: "first_hazards":{"read_after_write":false,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "second_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "can_hoist":true
// AUDIT-DAG: "can_sink":false
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToB
  exchange.compute [{tiles = [0], call = {bytes = 32, reads = [{buffer = 1}], writes = [{buffer = 2}]}}]
  exchange.phase #cToD
  exchange.host "output" #everything
  return
}

//--- interleaved.mlir
// REDEFINE: %{case} = interleaved
// RUN: %{check}
// The phase writes bytes 0 to 8 and 16 to 24 of b. The copy reads 8 to 16 and 24 to 32.
// CHECK: exchange.compute
// CHECK: exchange.phase
// CHECK-NOT: exchange.phase
// AUDIT-DAG: "first_hazards":{"read_after_write":false,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "second_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "can_hoist":true
// AUDIT-DAG: "can_sink":false
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToStripes
  exchange.compute [{tiles = [0, 1], call = {kernel = "copy_strided", rows = 2, bytes = 8,
      reads = [{buffer = 1, address = 8, strides = [16]}], writes = [{buffer = 2, strides = [8]}]}}]
  exchange.phase #cToD
  exchange.host "output" #everything
  return
}

//--- overlapping.mlir
// REDEFINE: %{case} = overlapping
// RUN: %{check}
// Four bytes later it reads 12 to 20, which meets 16 to 24.
// CHECK: exchange.phase
// CHECK: exchange.compute
// CHECK: exchange.phase
// AUDIT-DAG: "first_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "second_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "can_hoist":false
// AUDIT-DAG: "can_sink":false
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToStripes
  exchange.compute [{tiles = [0, 1], call = {kernel = "copy_strided", rows = 2, bytes = 8,
      reads = [{buffer = 1, address = 12, strides = [16]}], writes = [{buffer = 2, strides = [8]}]}}]
  exchange.phase #cToD
  exchange.host "output" #everything
  return
}

//--- dependent-phases.mlir
// REDEFINE: %{case} = dependent-phases
// RUN: %{check}
// The copy could go either way, but the second phase sends on what the first brings.
// CHECK-COUNT-2: exchange.phase
// AUDIT-DAG: "phase_hazards":{"read_after_write":true,"write_after_read":false,"write_after_write":false}
// AUDIT-DAG: "can_merge":false
func.func @main() {
  exchange.buffers #buffers
  exchange.host "input" #everything
  exchange.phase #aToB
  exchange.compute [{tiles = [0, 1], call = {bytes = 32, reads = [{buffer = 2}], writes = [{buffer = 4}]}}]
  exchange.phase [{from = 1, to = 3, receiver_starts = [0, 1], receiver_tiles = [0], transfers = dense<[[1, 0, 0, 32, 0, 0]]> : tensor<1x6xi32>}]
  exchange.host "output" #everything
  return
}
