// RUN: tile-opt %s --consolidate-copies | FileCheck %s --implicit-check-not=fill

// The transfer overwrites all that tile 1 cleared, so the fill stays only on tile 0. Nothing reads c.
// CHECK: {call = {bytes = 32, kernel = "fill", writes = [{buffer = 1}]}, tiles = [0]}]
func.func @main() {
  exchange.buffers [{name = "a", bytes = 32}, {name = "b", bytes = 32}, {name = "c", bytes = 32}]
  exchange.host "input" [{buffer = 0, runs = [{tile = 0, bytes = 32}]}]
  exchange.compute [{tiles = [0, 1], call = {kernel = "fill", bytes = 32, writes = [{buffer = 1}]}},
                    {tiles = [0, 1], call = {kernel = "fill", bytes = 32, writes = [{buffer = 2}]}}]
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [1],
                   transfers = dense<[[0, 0, 0, 32, 0, 0]]> : tensor<1x6xi32>}]
  exchange.host "output" [{buffer = 1, runs = [{tile = 0, bytes = 32}, {tile = 1, bytes = 32}]}]
  return
}
