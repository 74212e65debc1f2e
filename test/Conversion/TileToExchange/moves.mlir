// RUN: tile-opt %s --split-input-file --tile-to-exchange | FileCheck %s

// A transfer is (sender, source offset, destination offset, bytes, receiver set, paired).
// The tensor has 1024 values of f32, so a half is 2048 bytes.
#halves = {axes = [{extent = 1024, block = 512, stride = 1}], order = [0], points = 2}

// Shifted by 256 values, each tile keeps 1024 bytes, tile 1 sends as many, and its last 1024 are padding.
// CHECK:      exchange.compute [
// CHECK-NEXT:   {call = {bytes = 1024, kernel = "fill", writes = [{address = 1024, buffer = 1}]}, tiles = [1]}]
// CHECK-NEXT: exchange.phase [
// CHECK-NEXT{LITERAL}: receiver_tiles = [0], to = 1, transfers = dense<[[1, 0, 1024, 1024, 0, 0]]>
// CHECK-NEXT: exchange.compute [
// CHECK-NEXT:   {call = {bytes = 1024, reads = [{address = 1024, buffer = 0}], writes = [{buffer = 1}]}, tiles = [0, 1]}]
module attributes {tilec.target = {tiles = 2}} {
  func.func @shift() {
    %a = tile.alloc "a" bytes 2048 tiles 2
    %b = tile.alloc "b" bytes 2048 tiles 2
    tile.move %a into %b {from = #halves, to = #halves,
        view = {digits = [[1024]], source = [{offset = 256, steps = [1]}], guards = [{value = {offset = 256, steps = [1]}, limit = 1024}]}}
    return
  }
}

// -----

#whole = {axes = [{extent = 1024, block = 1024}], order = [0]}
#halves = {axes = [{extent = 1024, block = 512, stride = 1}], order = [0], points = 2}
#all = {digits = [[1024]], source = [{steps = [1]}]}

// A copy would cost a whole step. The sender may be one of several receivers, so idle tile 1 listens
// in, and tile 0 sends to itself.
// CHECK: exchange.phase [
// CHECK-NEXT{LITERAL}: receiver_starts = [0, 1, 3], receiver_tiles = [0, 0, 1], to = 1, transfers = dense<[[1, 0, 2048, 2048, 0, 0], [0, 0, 0, 2048, 1, 1]]>
// CHECK-NEXT: exchange.host "output"
func.func @collect() {
  %a = tile.alloc "a" bytes 2048 tiles 2
  %b = tile.alloc "b" bytes 4096 tiles 1
  tile.move %a into %b {from = #halves, view = #all, to = #whole}
  return
}

// -----

#whole = {axes = [{extent = 1024, block = 1024}], order = [0]}
#all = {digits = [[1024]], source = [{steps = [1]}]}

// One transfer serves three replicas.
// CHECK: exchange.phase [
// CHECK-NEXT{LITERAL}: receiver_tiles = [0, 1, 2], to = 1, transfers = dense<[[0, 0, 0, 4096, 0, 0]]>
func.func @multicast() {
  %a = tile.alloc "a" bytes 4096 tiles 1
  %b = tile.alloc "b" bytes 4096 tiles 3
  tile.move %a into %b {from = #whole, view = #all,
      to = {axes = [{extent = 1024, block = 1024}], order = [0], replicas = [{count = 3, stride = 1}], points = 3}}
  return
}

// -----

#whole = {axes = [{extent = 1024, block = 1024}], order = [0]}
#all = {digits = [[1024]], source = [{steps = [1]}]}

// Four replicas are two whole pairs: 4096 / 8 + 2 = 514 cycles, where 4096 / 4 + 2 is 1026.
// CHECK: exchange.phase [
// CHECK-NEXT{LITERAL}: receiver_tiles = [0, 1, 2, 3], to = 1, transfers = dense<[[0, 0, 0, 4096, 0, 1]]>
func.func @paired() {
  %a = tile.alloc "a" bytes 4096 tiles 1
  %b = tile.alloc "b" bytes 4096 tiles 4
  tile.move %a into %b {from = #whole, view = #all,
      to = {axes = [{extent = 1024, block = 1024}], order = [0], replicas = [{count = 4, stride = 1}], points = 4}}
  return
}

// -----

// Three values of f16 are 6 bytes, which is no whole number of words. So each tile sends 8 bytes to
// a landing buffer, and two rows of 6 are copied from there.
// CHECK: name = "b, packed"
// CHECK: exchange.phase [
// CHECK-NEXT{LITERAL}: to = 2, transfers = dense<[[1, 0, 8, 8, 0, 0], [0, 0, 0, 8, 1, 1]]>
// CHECK: {bytes = 6, kernel = "copy_strided", reads = [{buffer = 2, strides = [8]}], rows = 2, writes = [{buffer = 1, strides = [6]}]}
func.func @half_words() {
  %a = tile.alloc "a" bytes 8 tiles 2
  %b = tile.alloc "b" bytes 16 tiles 1
  tile.move %a into %b {from = {type = "f16", axes = [{extent = 6, block = 3, stride = 1}], order = [0], points = 2},
                        view = {digits = [[6]], source = [{steps = [1]}]},
                        to = {type = "f16", axes = [{extent = 6, block = 6}], order = [0]}}
  return
}

// -----

#whole = {axes = [{extent = 1024, block = 1024}], order = [0]}
#halves = {axes = [{extent = 1024, block = 512, stride = 1}], order = [0], points = 2}
#all = {digits = [[1024]], source = [{steps = [1]}]}

// The third move needs the second. The first is independent, and goes as late as it can.
// CHECK:      exchange.phase [
// CHECK-NEXT:   {from = 0, {{.*}} to = 2,
// CHECK:      exchange.phase [
// CHECK-NEXT:   {from = 0, {{.*}} to = 1,
// CHECK-NEXT:   {from = 2, {{.*}} to = 3,
// CHECK-NOT:  exchange.phase
func.func @phases() {
  %a = tile.alloc "a" bytes 2048 tiles 2
  %b = tile.alloc "b" bytes 4096 tiles 1
  %c = tile.alloc "c" bytes 4096 tiles 1
  %d = tile.alloc "d" bytes 2048 tiles 2
  tile.move %a into %b {from = #halves, view = #all, to = #whole}
  tile.move %a into %c {from = #halves, view = #all, to = #whole}
  tile.move %c into %d {from = #whole, view = #all, to = #halves}
  return
}
