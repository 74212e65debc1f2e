// RUN: rm -rf %t && split-file %s %t
// RUN: tile-opt %t/chain.mlir --allocate-arenas | FileCheck %s --check-prefix=CHAIN
// RUN: not tile-opt %t/crowded.mlir --allocate-arenas 2>&1 | FileCheck %s --check-prefix=CROWDED

//--- chain.mlir
// A tile has 637,872 bytes, less 8,192 of runtime and 49,152 of code: 580,528. Three buffers of
// 290,000 fit only because a is dead before c is written.
// CHAIN:      {address = {{[0-9]+}}, bytes = 290000, last_step = 1, name = "a"},
// CHAIN-NEXT: {address = {{[0-9]+}}, bytes = 290000, first_step = 1, last_step = 2, name = "b"},
// CHAIN-NEXT: {address = {{[0-9]+}}, bytes = 290000, first_step = 2, last_step = 3, name = "c"}]
func.func @main() {
  exchange.buffers [{name = "a", bytes = 290000}, {name = "b", bytes = 290000}, {name = "c", bytes = 290000}]
  exchange.host "input" [{buffer = 0, runs = [{bytes = 290000}]}]
  exchange.compute [{tiles = [0], call = {bytes = 290000, reads = [{buffer = 0}], writes = [{buffer = 1}]}}]
  exchange.compute [{tiles = [0], call = {bytes = 290000, reads = [{buffer = 1}], writes = [{buffer = 2}]}}]
  exchange.host "output" [{buffer = 2, runs = [{bytes = 290000}]}]
  return
}

//--- crowded.mlir
// 2 × 300,000 - 580,528 = 19,472, before alignment.
// CROWDED: error: the fullest tile is 19{{[45][0-9][0-9]}} bytes short
func.func @main() {
  exchange.buffers [{name = "a", bytes = 300000}, {name = "b", bytes = 300000}]
  exchange.host "input" [{buffer = 0, runs = [{bytes = 300000}]}]
  exchange.compute [{tiles = [0], call = {bytes = 300000, reads = [{buffer = 0}], writes = [{buffer = 1}]}}]
  exchange.host "output" [{buffer = 1, runs = [{bytes = 300000}]}]
  return
}
