module attributes {tilec.target = {tiles = 4 : i64}} {
  graph.expression @layer.0 {
    %0 = graph.weight "layer.0.weight" : tensor<48x48xf32> loc(#loc1)
    graph.yield %0 : tensor<48x48xf32> loc(#loc1)
  } loc(#loc1)
  graph.expression @layer.1 {
    %0 = graph.weight "layer.1.weight" : tensor<48x48xf32> loc(#loc2)
    graph.yield %0 : tensor<48x48xf32> loc(#loc2)
  } loc(#loc2)
  graph.expression @layer.2 {
    %0 = graph.weight "layer.2.weight" : tensor<48x48xf32> loc(#loc3)
    graph.yield %0 : tensor<48x48xf32> loc(#loc3)
  } loc(#loc3)
  func.func @main() attributes {tilec.interface = {inputs = [{name = "input_0", shape = [5, 48]}], operations = [{grid = [{block = 16 : i64, extent = 5 : i64, name = "rows"}, {block = 48 : i64, extent = 48 : i64, name = "cols"}, {block = 8 : i64, chunks = 2 : i64, extent = 48 : i64, name = "inner", parts = 3 : i64}], kind = "contract", location = "layers.mlir:8:8", multiply_adds = 34560 : i64, name = "layer.{0..2}", precision = "f32", shapes = "5x48xf32, 48x48xf32 \E2\86\92 5x48xf32"}, {grid = [{block = 5 : i64, extent = 5 : i64, name = "d0"}, {block = 16 : i64, extent = 48 : i64, name = "d1", parts = 3 : i64}], kind = "map", location = "layers.mlir:9:8", name = "layer.*/tanh", precision = "f32", shapes = "5x48xf32 \E2\86\92 5x48xf32"}], outputs = [{name = "output_0", shape = [5, 48]}]}} {
    %0 = tile.alloc "input input_0" bytes 320 tiles 3 loc(#loc5)
    tile.host %0 {layout = {axes = [{block = 5, extent = 5}, {block = 16, extent = 48, panel = 8, stride = 1}], order = [1, 0, 1], points = 3}, view = {digits = [[5], [48]], source = [{steps = [1, 0]}, {steps = [0, 1]}]}} loc(#loc5)
    tile.repeat 3 {
      %1 = tile.alloc "layer.{0..2} copy in another layout" bytes 1024 tiles 3 {tilec.origin = 0 : i64} loc(#loc5)
      tile.move %0 into %1 {from = {axes = [{block = 5, extent = 5}, {block = 16, extent = 48, panel = 8, stride = 1}], order = [1, 0, 1], points = 3}, reason = "layout", to = {axes = [{block = 16, extent = 5, panel = 16}, {block = 8, chunks = 2, extent = 48, panel = 8, period = 24, stride = 1}], order = [0, 1, 0, 1], points = 3}, view = {digits = [[5], [48]], source = [{steps = [1, 0]}, {steps = [0, 1]}]}} {tilec.origin = 0 : i64} loc(#loc5)
      %2 = tile.alloc "layer.{0..2} partial results" bytes 3072 tiles 3 {tilec.origin = 0 : i64} loc(#loc5)
      tile.compute(%2) [
        {call = {bytes = 3072, kernel = "fill", writes = [{buffer = 0}]}, origin = 0, tiles = [0, 1, 2]}] {tilec.origin = 0 : i64} loc(#loc5)
      tile.repeat 2 {
        %5 = tile.alloc "layer.{0..2} operand" bytes 512 tiles 3 {tilec.origin = 0 : i64} loc(#loc5)
        tile.move %1 into %5 {advance = [0, 512], from = {axes = [{block = 16, extent = 5, panel = 16}, {block = 8, extent = 24, panel = 8, stride = 1}], order = [0, 1, 0, 1], points = 3}, to = {axes = [{block = 16, extent = 5, panel = 16}, {block = 8, extent = 24, panel = 8, stride = 1}], order = [0, 1, 0, 1], points = 4}, view = {digits = [[5], [24]], source = [{steps = [1, 0]}, {steps = [0, 1]}]}} {tilec.origin = 0 : i64} loc(#loc5)
        %6 = tile.alloc "layer.{0..2} weights" bytes 1536 tiles 3 {tilec.origin = 0 : i64} loc(#loc5)
        tile.fetch {keeping = "spread", layers = ["layer.0", "layer.1", "layer.2"], layout = {axes = [{block = 48, extent = 48}, {block = 8, chunks = 2, extent = 48, panel = 8, period = 24, stride = 1}], order = [1, 0, 1], points = 4, serial = true}, name = "layer.{0..2} weights", view = {digits = [[48], [48]], source = [{steps = [0, 1]}, {steps = [1, 0]}]}} into %6 {tilec.origin = 0 : i64} loc(#loc5)
        tile.compute(%6, %5, %2) [
          {call = {accumulate = true, inner = 8, kernel = "gemm", reads = [{buffer = 0, strides = [1536], type = "f32"}, {buffer = 1, type = "f32"}], rows = 48, width = 16, writes = [{buffer = 2, strides = [3072], type = "f32"}]}, origin = 0, tiles = [0, 1, 2]}] {tilec.origin = 0 : i64} loc(#loc5)
      } {tilec.origin = 0 : i64} loc(#loc5)
      %3 = tile.alloc "layer.{0..2} partial results" bytes 960 tiles 3 {tilec.origin = 0 : i64} loc(#loc5)
      tile.move %2 into %3 {from = {axes = [{extent = 3, stride = 1}, {block = 16, extent = 5, panel = 16}, {block = 48, extent = 48}], order = [1, 2, 1], points = 4}, reason = "partial_sums", to = {axes = [{block = 3, extent = 3}, {block = 5, extent = 5}, {block = 16, extent = 48, panel = 8, stride = 1}], order = [0, 2, 1, 2], points = 3}, view = {digits = [[3], [5], [48]], source = [{steps = [1, 0, 0]}, {steps = [0, 1, 0]}, {steps = [0, 0, 1]}]}} {tilec.origin = 0 : i64} loc(#loc5)
      %4 = tile.alloc "layer.{0..2} result" bytes 320 tiles 3 {tilec.origin = 0 : i64} loc(#loc5)
      tile.compute(%3, %4) [
        {call = {bytes = 320, kernel = "reduce_parts", reads = [{buffer = 0, strides = [320], type = "f32"}], rows = 3, writes = [{buffer = 1, type = "f32"}]}, origin = 0, tiles = [0, 1, 2]}] {tilec.origin = 0 : i64} loc(#loc5)
      tile.compute(%4) [
        {call = {kernel = "map", program = "a = in0:f32; b = tanh(a); yield b", reads = [{buffer = 0, strides = [0, 4], type = "f32"}], width = 80, writes = [{buffer = 0, strides = [0, 4], type = "f32"}]}, origin = 1, tiles = [0, 1, 2]}] {tilec.origin = 1 : i64} loc(#loc6)
      tile.move %4 into %0 {from = {axes = [{block = 5, extent = 5}, {block = 16, extent = 48, panel = 8, stride = 1}], order = [1, 0, 1], points = 3}, reason = "layout", to = {axes = [{block = 5, extent = 5}, {block = 16, extent = 48, panel = 8, stride = 1}], order = [1, 0, 1], points = 3}, view = {digits = [[5], [48]], source = [{steps = [1, 0]}, {steps = [0, 1]}]}} loc(#loc6)
    } loc(#loc5)
    tile.host %0 {layout = {axes = [{block = 5, extent = 5}, {block = 16, extent = 48, panel = 8, stride = 1}], order = [1, 0, 1], points = 3}, purpose = "output", view = {digits = [[5], [48]], source = [{steps = [1, 0]}, {steps = [0, 1]}]}} loc(#loc6)
    return loc(#loc4)
  } loc(#loc4)
} loc(#loc)
#loc = loc("layers.mlir":0:0)
#loc1 = loc("layers.mlir":13:9)
#loc2 = loc("layers.mlir":14:9)
#loc3 = loc("layers.mlir":15:9)
#loc4 = loc("layers.mlir":12:1)
#loc5 = loc("layers.mlir":8:8)
#loc6 = loc("layers.mlir":9:8)
