#extern = #ml_program.extern : tensor<8x48xf32>
#extern1 = #ml_program.extern : tensor<48x8xf32>
#extern2 = #ml_program.extern : tensor<48xf32>
#extern3 = #ml_program.extern : tensor<48x48xf32>
#extern4 = #ml_program.extern : tensor<96x48xf32>
#extern5 = #ml_program.extern : tensor<96xf32>
#extern6 = #ml_program.extern : tensor<48x96xf32>
#extern7 = #ml_program.extern : tensor<10x48xf32>
#extern8 = #ml_program.extern : tensor<10xf32>
#loc = loc(unknown)
#loc1 = loc("examples/digits/train.py":34:0)
#loc2 = loc("examples/digits/train.py":29:0)
#loc3 = loc("examples/digits/train.py":51:0)
#loc4 = loc("examples/digits/train.py":30:0)
#loc5 = loc("examples/digits/train.py":35:0)
#loc6 = loc("examples/digits/train.py":36:0)
#loc7 = loc("examples/digits/train.py":52:0)
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map3 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map5 = affine_map<(d0, d1, d2) -> (d2)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map9 = affine_map<(d0, d1, d2) -> (d0, d2)>
#loc8 = loc("layers.0"(#loc1))
#loc9 = loc("layers.0.attention_norm"(#loc2))
#loc10 = loc("embed"(#loc3))
#loc11 = loc("layers.0.query"(#loc4))
#loc12 = loc("layers.0"(#loc4))
#loc13 = loc("layers.0.key"(#loc4))
#loc14 = loc("layers.0.value"(#loc4))
#loc15 = loc("layers.0"(#loc5))
#loc16 = loc("layers.0.mix"(#loc5))
#loc17 = loc("layers.0.mlp_norm"(#loc6))
#loc18 = loc("layers.0.up"(#loc6))
#loc19 = loc("layers.0"(#loc6))
#loc20 = loc("layers.0.down"(#loc6))
#loc21 = loc("layers.1.attention_norm"(#loc2))
#loc22 = loc("layers.1.query"(#loc4))
#loc23 = loc("layers.1"(#loc4))
#loc24 = loc("layers.1.key"(#loc4))
#loc25 = loc("layers.1.value"(#loc4))
#loc26 = loc("layers.1"(#loc1))
#loc27 = loc("layers.1"(#loc5))
#loc28 = loc("layers.1.mix"(#loc5))
#loc29 = loc("layers.1.mlp_norm"(#loc6))
#loc30 = loc("layers.1.up"(#loc6))
#loc31 = loc("layers.1"(#loc6))
#loc32 = loc("layers.1.down"(#loc6))
#loc33 = loc("layers.2.attention_norm"(#loc2))
#loc34 = loc("layers.2.query"(#loc4))
#loc35 = loc("layers.2"(#loc4))
#loc36 = loc("layers.2.key"(#loc4))
#loc37 = loc("layers.2.value"(#loc4))
#loc38 = loc("layers.2"(#loc1))
#loc39 = loc("layers.2"(#loc5))
#loc40 = loc("layers.2.mix"(#loc5))
#loc41 = loc("layers.2.mlp_norm"(#loc6))
#loc42 = loc("layers.2.up"(#loc6))
#loc43 = loc("layers.2"(#loc6))
#loc44 = loc("layers.2.down"(#loc6))
#loc45 = loc("norm"(#loc7))
#loc46 = loc("classify"(#loc7))
module {
  ml_program.global private @position(#extern) : tensor<8x48xf32> loc(#loc)
  ml_program.global private @embed.weight(#extern1) : tensor<48x8xf32> loc(#loc)
  ml_program.global private @embed.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.0.attention_norm.weight(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.0.attention_norm.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.0.mlp_norm.weight(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.0.mlp_norm.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.0.query.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.0.query.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.0.key.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.0.key.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.0.value.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.0.value.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.0.mix.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.0.mix.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.0.up.weight(#extern4) : tensor<96x48xf32> loc(#loc)
  ml_program.global private @layers.0.up.bias(#extern5) : tensor<96xf32> loc(#loc)
  ml_program.global private @layers.0.down.weight(#extern6) : tensor<48x96xf32> loc(#loc)
  ml_program.global private @layers.0.down.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.1.attention_norm.weight(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.1.attention_norm.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.1.mlp_norm.weight(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.1.mlp_norm.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.1.query.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.1.query.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.1.key.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.1.key.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.1.value.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.1.value.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.1.mix.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.1.mix.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.1.up.weight(#extern4) : tensor<96x48xf32> loc(#loc)
  ml_program.global private @layers.1.up.bias(#extern5) : tensor<96xf32> loc(#loc)
  ml_program.global private @layers.1.down.weight(#extern6) : tensor<48x96xf32> loc(#loc)
  ml_program.global private @layers.1.down.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.2.attention_norm.weight(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.2.attention_norm.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.2.mlp_norm.weight(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.2.mlp_norm.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.2.query.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.2.query.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.2.key.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.2.key.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.2.value.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.2.value.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.2.mix.weight(#extern3) : tensor<48x48xf32> loc(#loc)
  ml_program.global private @layers.2.mix.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @layers.2.up.weight(#extern4) : tensor<96x48xf32> loc(#loc)
  ml_program.global private @layers.2.up.bias(#extern5) : tensor<96xf32> loc(#loc)
  ml_program.global private @layers.2.down.weight(#extern6) : tensor<48x96xf32> loc(#loc)
  ml_program.global private @layers.2.down.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @norm.weight(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @norm.bias(#extern2) : tensor<48xf32> loc(#loc)
  ml_program.global private @classify.weight(#extern7) : tensor<10x48xf32> loc(#loc)
  ml_program.global private @classify.bias(#extern8) : tensor<10xf32> loc(#loc)
  func.func @main(%arg0: tensor<32x8x8xf32> {ml_program.identifier = "images"} loc(unknown)) -> (tensor<32x10xf32> {ml_program.identifier = "logits"}) {
    %classify.bias = ml_program.global_load_const @classify.bias : tensor<10xf32> loc(#loc)
    %classify.weight = ml_program.global_load_const @classify.weight : tensor<10x48xf32> loc(#loc)
    %norm.bias = ml_program.global_load_const @norm.bias : tensor<48xf32> loc(#loc)
    %norm.weight = ml_program.global_load_const @norm.weight : tensor<48xf32> loc(#loc)
    %layers.2.down.bias = ml_program.global_load_const @layers.2.down.bias : tensor<48xf32> loc(#loc)
    %layers.2.down.weight = ml_program.global_load_const @layers.2.down.weight : tensor<48x96xf32> loc(#loc)
    %layers.2.up.bias = ml_program.global_load_const @layers.2.up.bias : tensor<96xf32> loc(#loc)
    %layers.2.up.weight = ml_program.global_load_const @layers.2.up.weight : tensor<96x48xf32> loc(#loc)
    %layers.2.mix.bias = ml_program.global_load_const @layers.2.mix.bias : tensor<48xf32> loc(#loc)
    %layers.2.mix.weight = ml_program.global_load_const @layers.2.mix.weight : tensor<48x48xf32> loc(#loc)
    %layers.2.value.bias = ml_program.global_load_const @layers.2.value.bias : tensor<48xf32> loc(#loc)
    %layers.2.value.weight = ml_program.global_load_const @layers.2.value.weight : tensor<48x48xf32> loc(#loc)
    %layers.2.key.bias = ml_program.global_load_const @layers.2.key.bias : tensor<48xf32> loc(#loc)
    %layers.2.key.weight = ml_program.global_load_const @layers.2.key.weight : tensor<48x48xf32> loc(#loc)
    %layers.2.query.bias = ml_program.global_load_const @layers.2.query.bias : tensor<48xf32> loc(#loc)
    %layers.2.query.weight = ml_program.global_load_const @layers.2.query.weight : tensor<48x48xf32> loc(#loc)
    %layers.2.mlp_norm.bias = ml_program.global_load_const @layers.2.mlp_norm.bias : tensor<48xf32> loc(#loc)
    %layers.2.mlp_norm.weight = ml_program.global_load_const @layers.2.mlp_norm.weight : tensor<48xf32> loc(#loc)
    %layers.2.attention_norm.bias = ml_program.global_load_const @layers.2.attention_norm.bias : tensor<48xf32> loc(#loc)
    %layers.2.attention_norm.weight = ml_program.global_load_const @layers.2.attention_norm.weight : tensor<48xf32> loc(#loc)
    %layers.1.down.bias = ml_program.global_load_const @layers.1.down.bias : tensor<48xf32> loc(#loc)
    %layers.1.down.weight = ml_program.global_load_const @layers.1.down.weight : tensor<48x96xf32> loc(#loc)
    %layers.1.up.bias = ml_program.global_load_const @layers.1.up.bias : tensor<96xf32> loc(#loc)
    %layers.1.up.weight = ml_program.global_load_const @layers.1.up.weight : tensor<96x48xf32> loc(#loc)
    %layers.1.mix.bias = ml_program.global_load_const @layers.1.mix.bias : tensor<48xf32> loc(#loc)
    %layers.1.mix.weight = ml_program.global_load_const @layers.1.mix.weight : tensor<48x48xf32> loc(#loc)
    %layers.1.value.bias = ml_program.global_load_const @layers.1.value.bias : tensor<48xf32> loc(#loc)
    %layers.1.value.weight = ml_program.global_load_const @layers.1.value.weight : tensor<48x48xf32> loc(#loc)
    %layers.1.key.bias = ml_program.global_load_const @layers.1.key.bias : tensor<48xf32> loc(#loc)
    %layers.1.key.weight = ml_program.global_load_const @layers.1.key.weight : tensor<48x48xf32> loc(#loc)
    %layers.1.query.bias = ml_program.global_load_const @layers.1.query.bias : tensor<48xf32> loc(#loc)
    %layers.1.query.weight = ml_program.global_load_const @layers.1.query.weight : tensor<48x48xf32> loc(#loc)
    %layers.1.mlp_norm.bias = ml_program.global_load_const @layers.1.mlp_norm.bias : tensor<48xf32> loc(#loc)
    %layers.1.mlp_norm.weight = ml_program.global_load_const @layers.1.mlp_norm.weight : tensor<48xf32> loc(#loc)
    %layers.1.attention_norm.bias = ml_program.global_load_const @layers.1.attention_norm.bias : tensor<48xf32> loc(#loc)
    %layers.1.attention_norm.weight = ml_program.global_load_const @layers.1.attention_norm.weight : tensor<48xf32> loc(#loc)
    %layers.0.down.bias = ml_program.global_load_const @layers.0.down.bias : tensor<48xf32> loc(#loc)
    %layers.0.down.weight = ml_program.global_load_const @layers.0.down.weight : tensor<48x96xf32> loc(#loc)
    %layers.0.up.bias = ml_program.global_load_const @layers.0.up.bias : tensor<96xf32> loc(#loc)
    %layers.0.up.weight = ml_program.global_load_const @layers.0.up.weight : tensor<96x48xf32> loc(#loc)
    %layers.0.mix.bias = ml_program.global_load_const @layers.0.mix.bias : tensor<48xf32> loc(#loc)
    %layers.0.mix.weight = ml_program.global_load_const @layers.0.mix.weight : tensor<48x48xf32> loc(#loc)
    %layers.0.value.bias = ml_program.global_load_const @layers.0.value.bias : tensor<48xf32> loc(#loc)
    %layers.0.value.weight = ml_program.global_load_const @layers.0.value.weight : tensor<48x48xf32> loc(#loc)
    %layers.0.key.bias = ml_program.global_load_const @layers.0.key.bias : tensor<48xf32> loc(#loc)
    %layers.0.key.weight = ml_program.global_load_const @layers.0.key.weight : tensor<48x48xf32> loc(#loc)
    %layers.0.query.bias = ml_program.global_load_const @layers.0.query.bias : tensor<48xf32> loc(#loc)
    %layers.0.query.weight = ml_program.global_load_const @layers.0.query.weight : tensor<48x48xf32> loc(#loc)
    %layers.0.mlp_norm.bias = ml_program.global_load_const @layers.0.mlp_norm.bias : tensor<48xf32> loc(#loc)
    %layers.0.mlp_norm.weight = ml_program.global_load_const @layers.0.mlp_norm.weight : tensor<48xf32> loc(#loc)
    %layers.0.attention_norm.bias = ml_program.global_load_const @layers.0.attention_norm.bias : tensor<48xf32> loc(#loc)
    %layers.0.attention_norm.weight = ml_program.global_load_const @layers.0.attention_norm.weight : tensor<48xf32> loc(#loc)
    %embed.bias = ml_program.global_load_const @embed.bias : tensor<48xf32> loc(#loc)
    %embed.weight = ml_program.global_load_const @embed.weight : tensor<48x8xf32> loc(#loc)
    %position = ml_program.global_load_const @position : tensor<8x48xf32> loc(#loc)
    %cst = arith.constant 0.000000e+00 : f32 loc(#loc)
    %cst_0 = arith.constant 0.000000e+00 : f64 loc(#loc)
    %c0_i64 = arith.constant 0 : i64 loc(#loc)
    %cst_1 = arith.constant 0xFF800000 : f32 loc(#loc)
    %true = arith.constant true loc(#loc)
    %cst_2 = arith.constant 1.000000e+00 : f32 loc(#loc)
    %cst_3 = arith.constant 5.000000e-01 : f32 loc(#loc)
    %cst_4 = arith.constant dense<0.000000e+00> : tensor<32x4x8x8xf32> loc(#loc8)
    %cst_5 = arith.constant 0xFFF0000000000000 : f64 loc(#loc8)
    %cst_6 = arith.constant 0.537284965911771 : f64 loc(#loc8)
    %cst_7 = arith.constant 1.000000e-05 : f64 loc(#loc9)
    %cst_8 = arith.constant 4.800000e+01 : f64 loc(#loc)
    %cst_9 = arith.constant 4.800000e+01 : f32 loc(#loc)
    %cst_10 = arith.constant 1.41421354 : f32 loc(#loc)
    %cst_11 = arith.constant 8.000000e+00 : f32 loc(#loc)
    %collapsed = tensor.collapse_shape %arg0 [[0, 1], [2]] : tensor<32x8x8xf32> into tensor<256x8xf32> loc(#loc10)
    %0 = tensor.empty() : tensor<8x48xf32> loc(#loc10)
    %transposed = linalg.transpose ins(%embed.weight : tensor<48x8xf32>) outs(%0 : tensor<8x48xf32>) permutation = [1, 0]  loc(#loc10)
    %1 = tensor.empty() : tensor<256x48xf32> loc(#loc10)
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc10)
    %3 = linalg.matmul ins(%collapsed, %transposed : tensor<256x8xf32>, tensor<8x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc10)
    %4 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%3, %embed.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("embed"(#loc3)), %in_91: f32 loc("embed"(#loc3)), %out: f32 loc("embed"(#loc3))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc10)
      linalg.yield %242 : f32 loc(#loc10)
    } -> tensor<256x48xf32> loc(#loc10)
    %expanded = tensor.expand_shape %4 [[0, 1], [2]] output_shape [32, 8, 48] : tensor<256x48xf32> into tensor<32x8x48xf32> loc(#loc10)
    %5 = tensor.empty() : tensor<32x8x48xf32> loc(#loc3)
    %6 = linalg.generic {indexing_maps = [#map2, #map3, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded, %position : tensor<32x8x48xf32>, tensor<8x48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("embed"(#loc3)), %in_91: f32 loc("examples/digits/train.py":51:0), %out: f32 loc("examples/digits/train.py":51:0)):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc3)
      linalg.yield %242 : f32 loc(#loc3)
    } -> tensor<32x8x48xf32> loc(#loc3)
    %7 = tensor.empty() : tensor<32x8x48xf64> loc(#loc9)
    %8 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6 : tensor<32x8x48xf32>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f32 loc("examples/digits/train.py":51:0), %out: f64 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.extf %in : f32 to f64 loc(#loc9)
      linalg.yield %242 : f64 loc(#loc9)
    } -> tensor<32x8x48xf64> loc(#loc9)
    %9 = tensor.empty() : tensor<32x8x1xf64> loc(#loc9)
    %10 = linalg.fill ins(%cst_0 : f64) outs(%9 : tensor<32x8x1xf64>) -> tensor<32x8x1xf64> loc(#loc9)
    %11 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%8 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.0.attention_norm"(#loc2)), %out: f64 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.addf %in, %out : f64 loc(#loc9)
      linalg.yield %242 : f64 loc(#loc9)
    } -> tensor<32x8x1xf64> loc(#loc9)
    %12 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%11 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.0.attention_norm"(#loc2)), %out: f64 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc9)
      linalg.yield %242 : f64 loc(#loc9)
    } -> tensor<32x8x1xf64> loc(#loc9)
    %13 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%8, %12 : tensor<32x8x48xf64>, tensor<32x8x1xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.0.attention_norm"(#loc2)), %in_91: f64 loc("layers.0.attention_norm"(#loc2)), %out: f64 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.subf %in, %in_91 : f64 loc(#loc9)
      linalg.yield %242 : f64 loc(#loc9)
    } -> tensor<32x8x48xf64> loc(#loc9)
    %14 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13, %13 : tensor<32x8x48xf64>, tensor<32x8x48xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.0.attention_norm"(#loc2)), %in_91: f64 loc("layers.0.attention_norm"(#loc2)), %out: f64 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.mulf %in, %in_91 : f64 loc(#loc9)
      linalg.yield %242 : f64 loc(#loc9)
    } -> tensor<32x8x48xf64> loc(#loc9)
    %15 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%14 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.0.attention_norm"(#loc2)), %out: f64 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.addf %in, %out : f64 loc(#loc9)
      linalg.yield %242 : f64 loc(#loc9)
    } -> tensor<32x8x1xf64> loc(#loc9)
    %16 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%15 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.0.attention_norm"(#loc2)), %out: f64 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc9)
      linalg.yield %242 : f64 loc(#loc9)
    } -> tensor<32x8x1xf64> loc(#loc9)
    %17 = tensor.empty() : tensor<32x8x1xf32> loc(#loc9)
    %18 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%16 : tensor<32x8x1xf64>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f64 loc("layers.0.attention_norm"(#loc2)), %out: f32 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.truncf %in : f64 to f32 loc(#loc9)
      linalg.yield %242 : f32 loc(#loc9)
    } -> tensor<32x8x1xf32> loc(#loc9)
    %19 = linalg.fill ins(%cst : f32) outs(%17 : tensor<32x8x1xf32>) -> tensor<32x8x1xf32> loc(#loc9)
    %20 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%6 : tensor<32x8x48xf32>) outs(%19 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("examples/digits/train.py":51:0), %out: f32 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.addf %in, %out : f32 loc(#loc9)
      linalg.yield %242 : f32 loc(#loc9)
    } -> tensor<32x8x1xf32> loc(#loc9)
    %21 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%20 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.0.attention_norm"(#loc2)), %out: f32 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.divf %in, %cst_9 : f32 loc(#loc9)
      linalg.yield %242 : f32 loc(#loc9)
    } -> tensor<32x8x1xf32> loc(#loc9)
    %22 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%18 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.0.attention_norm"(#loc2)), %out: f32 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.truncf %cst_7 : f64 to f32 loc(#loc9)
      %243 = arith.addf %in, %242 : f32 loc(#loc9)
      linalg.yield %243 : f32 loc(#loc9)
    } -> tensor<32x8x1xf32> loc(#loc9)
    %23 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%22 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.0.attention_norm"(#loc2)), %out: f32 loc("layers.0.attention_norm"(#loc2))):
      %242 = math.rsqrt %in : f32 loc(#loc9)
      linalg.yield %242 : f32 loc(#loc9)
    } -> tensor<32x8x1xf32> loc(#loc9)
    %24 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6, %21 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("examples/digits/train.py":51:0), %in_91: f32 loc("layers.0.attention_norm"(#loc2)), %out: f32 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.subf %in, %in_91 : f32 loc(#loc9)
      linalg.yield %242 : f32 loc(#loc9)
    } -> tensor<32x8x48xf32> loc(#loc9)
    %25 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%24, %23 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.attention_norm"(#loc2)), %in_91: f32 loc("layers.0.attention_norm"(#loc2)), %out: f32 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc9)
      linalg.yield %242 : f32 loc(#loc9)
    } -> tensor<32x8x48xf32> loc(#loc9)
    %26 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%25, %layers.0.attention_norm.weight : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.attention_norm"(#loc2)), %in_91: f32 loc("layers.0.attention_norm"(#loc2)), %out: f32 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc9)
      linalg.yield %242 : f32 loc(#loc9)
    } -> tensor<32x8x48xf32> loc(#loc9)
    %27 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%26, %layers.0.attention_norm.bias : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.attention_norm"(#loc2)), %in_91: f32 loc("layers.0.attention_norm"(#loc2)), %out: f32 loc("layers.0.attention_norm"(#loc2))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc9)
      linalg.yield %242 : f32 loc(#loc9)
    } -> tensor<32x8x48xf32> loc(#loc9)
    %collapsed_12 = tensor.collapse_shape %27 [[0, 1], [2]] : tensor<32x8x48xf32> into tensor<256x48xf32> loc(#loc11)
    %28 = tensor.empty() : tensor<48x48xf32> loc(#loc11)
    %transposed_13 = linalg.transpose ins(%layers.0.query.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc11)
    %29 = linalg.matmul ins(%collapsed_12, %transposed_13 : tensor<256x48xf32>, tensor<48x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc11)
    %30 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%29, %layers.0.query.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.query"(#loc4)), %in_91: f32 loc("layers.0.query"(#loc4)), %out: f32 loc("layers.0.query"(#loc4))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc11)
      linalg.yield %242 : f32 loc(#loc11)
    } -> tensor<256x48xf32> loc(#loc11)
    %expanded_14 = tensor.expand_shape %30 [[0, 1], [2, 3]] output_shape [32, 8, 4, 12] : tensor<256x48xf32> into tensor<32x8x4x12xf32> loc(#loc12)
    %31 = tensor.empty() : tensor<32x4x8x12xf32> loc(#loc12)
    %transposed_15 = linalg.transpose ins(%expanded_14 : tensor<32x8x4x12xf32>) outs(%31 : tensor<32x4x8x12xf32>) permutation = [0, 2, 1, 3]  loc(#loc12)
    %transposed_16 = linalg.transpose ins(%layers.0.key.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc13)
    %32 = linalg.matmul ins(%collapsed_12, %transposed_16 : tensor<256x48xf32>, tensor<48x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc13)
    %33 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%32, %layers.0.key.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.key"(#loc4)), %in_91: f32 loc("layers.0.key"(#loc4)), %out: f32 loc("layers.0.key"(#loc4))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc13)
      linalg.yield %242 : f32 loc(#loc13)
    } -> tensor<256x48xf32> loc(#loc13)
    %expanded_17 = tensor.expand_shape %33 [[0, 1], [2, 3]] output_shape [32, 8, 4, 12] : tensor<256x48xf32> into tensor<32x8x4x12xf32> loc(#loc12)
    %transposed_18 = linalg.transpose ins(%layers.0.value.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc14)
    %34 = linalg.matmul ins(%collapsed_12, %transposed_18 : tensor<256x48xf32>, tensor<48x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc14)
    %35 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%34, %layers.0.value.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.value"(#loc4)), %in_91: f32 loc("layers.0.value"(#loc4)), %out: f32 loc("layers.0.value"(#loc4))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc14)
      linalg.yield %242 : f32 loc(#loc14)
    } -> tensor<256x48xf32> loc(#loc14)
    %expanded_19 = tensor.expand_shape %35 [[0, 1], [2, 3]] output_shape [32, 8, 4, 12] : tensor<256x48xf32> into tensor<32x8x4x12xf32> loc(#loc12)
    %transposed_20 = linalg.transpose ins(%expanded_19 : tensor<32x8x4x12xf32>) outs(%31 : tensor<32x4x8x12xf32>) permutation = [0, 2, 1, 3]  loc(#loc12)
    %36 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_15 : tensor<32x4x8x12xf32>) outs(%31 : tensor<32x4x8x12xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc4)), %out: f32 loc("layers.0"(#loc1))):
      %242 = arith.truncf %cst_6 : f64 to f32 loc(#loc8)
      %243 = arith.mulf %in, %242 : f32 loc(#loc8)
      linalg.yield %243 : f32 loc(#loc8)
    } -> tensor<32x4x8x12xf32> loc(#loc8)
    %37 = tensor.empty() : tensor<32x4x12x8xf32> loc(#loc8)
    %transposed_21 = linalg.transpose ins(%expanded_17 : tensor<32x8x4x12xf32>) outs(%37 : tensor<32x4x12x8xf32>) permutation = [0, 2, 3, 1]  loc(#loc8)
    %38 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_21 : tensor<32x4x12x8xf32>) outs(%37 : tensor<32x4x12x8xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc1)), %out: f32 loc("layers.0"(#loc1))):
      %242 = arith.truncf %cst_6 : f64 to f32 loc(#loc8)
      %243 = arith.mulf %in, %242 : f32 loc(#loc8)
      linalg.yield %243 : f32 loc(#loc8)
    } -> tensor<32x4x12x8xf32> loc(#loc8)
    %collapsed_22 = tensor.collapse_shape %36 [[0, 1], [2], [3]] : tensor<32x4x8x12xf32> into tensor<128x8x12xf32> loc(#loc8)
    %collapsed_23 = tensor.collapse_shape %38 [[0, 1], [2], [3]] : tensor<32x4x12x8xf32> into tensor<128x12x8xf32> loc(#loc8)
    %39 = tensor.empty() : tensor<128x8x8xf32> loc(#loc8)
    %40 = linalg.fill ins(%cst : f32) outs(%39 : tensor<128x8x8xf32>) -> tensor<128x8x8xf32> loc(#loc8)
    %41 = linalg.batch_matmul ins(%collapsed_22, %collapsed_23 : tensor<128x8x12xf32>, tensor<128x12x8xf32>) outs(%40 : tensor<128x8x8xf32>) -> tensor<128x8x8xf32> loc(#loc8)
    %expanded_24 = tensor.expand_shape %41 [[0, 1], [2], [3]] output_shape [32, 4, 8, 8] : tensor<128x8x8xf32> into tensor<32x4x8x8xf32> loc(#loc8)
    %42 = tensor.empty() : tensor<32x4x8xi64> loc(#loc8)
    %43 = linalg.fill ins(%c0_i64 : i64) outs(%42 : tensor<32x4x8xi64>) -> tensor<32x4x8xi64> loc(#loc8)
    %44 = tensor.empty() : tensor<32x4x8xf32> loc(#loc8)
    %45 = linalg.fill ins(%cst_1 : f32) outs(%44 : tensor<32x4x8xf32>) -> tensor<32x4x8xf32> loc(#loc8)
    %46:2 = linalg.generic {indexing_maps = [#map6, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%expanded_24 : tensor<32x4x8x8xf32>) outs(%45, %43 : tensor<32x4x8xf32>, tensor<32x4x8xi64>) {
    ^bb0(%in: f32 loc("layers.0"(#loc1)), %out: f32 loc("layers.0"(#loc1)), %out_91: i64 loc("layers.0"(#loc1))):
      %242 = linalg.index 3 : index loc(#loc8)
      %243 = arith.index_cast %242 : index to i64 loc(#loc8)
      %244 = arith.maximumf %in, %out : f32 loc(#loc8)
      %245 = arith.cmpf ogt, %in, %out : f32 loc(#loc8)
      %246 = arith.select %245, %243, %out_91 : i64 loc(#loc8)
      linalg.yield %244, %246 : f32, i64 loc(#loc8)
    } -> (tensor<32x4x8xf32>, tensor<32x4x8xi64>) loc(#loc8)
    %expanded_25 = tensor.expand_shape %46#0 [[0], [1], [2, 3]] output_shape [32, 4, 8, 1] : tensor<32x4x8xf32> into tensor<32x4x8x1xf32> loc(#loc8)
    %47 = tensor.empty() : tensor<32x4x8x8xf32> loc(#loc8)
    %48 = linalg.generic {indexing_maps = [#map6, #map8, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_24, %expanded_25 : tensor<32x4x8x8xf32>, tensor<32x4x8x1xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc1)), %in_91: f32 loc("layers.0"(#loc1)), %out: f32 loc("layers.0"(#loc1))):
      %242 = arith.subf %in, %in_91 : f32 loc(#loc8)
      linalg.yield %242 : f32 loc(#loc8)
    } -> tensor<32x4x8x8xf32> loc(#loc8)
    %49 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%48 : tensor<32x4x8x8xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc1)), %out: f32 loc("layers.0"(#loc1))):
      %242 = math.exp %in : f32 loc(#loc8)
      linalg.yield %242 : f32 loc(#loc8)
    } -> tensor<32x4x8x8xf32> loc(#loc8)
    %50 = tensor.empty() : tensor<32x4x8x1xf32> loc(#loc8)
    %51 = linalg.fill ins(%cst : f32) outs(%50 : tensor<32x4x8x1xf32>) -> tensor<32x4x8x1xf32> loc(#loc8)
    %52 = linalg.generic {indexing_maps = [#map6, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%49 : tensor<32x4x8x8xf32>) outs(%51 : tensor<32x4x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc1)), %out: f32 loc("layers.0"(#loc1))):
      %242 = arith.addf %in, %out : f32 loc(#loc8)
      linalg.yield %242 : f32 loc(#loc8)
    } -> tensor<32x4x8x1xf32> loc(#loc8)
    %53 = linalg.generic {indexing_maps = [#map6, #map8, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%49, %52 : tensor<32x4x8x8xf32>, tensor<32x4x8x1xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc1)), %in_91: f32 loc("layers.0"(#loc1)), %out: f32 loc("layers.0"(#loc1))):
      %242 = arith.divf %in, %in_91 : f32 loc(#loc8)
      linalg.yield %242 : f32 loc(#loc8)
    } -> tensor<32x4x8x8xf32> loc(#loc8)
    %54 = tensor.empty() : tensor<32x4x8x8xi1> loc(#loc8)
    %55 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_24 : tensor<32x4x8x8xf32>) outs(%54 : tensor<32x4x8x8xi1>) {
    ^bb0(%in: f32 loc("layers.0"(#loc1)), %out: i1 loc("layers.0"(#loc1))):
      %242 = arith.extf %in : f32 to f64 loc(#loc8)
      %243 = arith.cmpf oeq, %242, %cst_5 : f64 loc(#loc8)
      linalg.yield %243 : i1 loc(#loc8)
    } -> tensor<32x4x8x8xi1> loc(#loc8)
    %56 = tensor.empty() : tensor<32x4x8x1xi1> loc(#loc8)
    %57 = linalg.fill ins(%true : i1) outs(%56 : tensor<32x4x8x1xi1>) -> tensor<32x4x8x1xi1> loc(#loc8)
    %58 = linalg.generic {indexing_maps = [#map6, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%55 : tensor<32x4x8x8xi1>) outs(%57 : tensor<32x4x8x1xi1>) {
    ^bb0(%in: i1 loc("layers.0"(#loc1)), %out: i1 loc("layers.0"(#loc1))):
      %242 = arith.andi %in, %out : i1 loc(#loc8)
      linalg.yield %242 : i1 loc(#loc8)
    } -> tensor<32x4x8x1xi1> loc(#loc8)
    %59 = linalg.generic {indexing_maps = [#map8, #map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%58, %cst_4, %53 : tensor<32x4x8x1xi1>, tensor<32x4x8x8xf32>, tensor<32x4x8x8xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: i1 loc("layers.0"(#loc1)), %in_91: f32 loc("layers.0"(#loc1)), %in_92: f32 loc("layers.0"(#loc1)), %out: f32 loc("layers.0"(#loc1))):
      %242 = arith.select %in, %in_91, %in_92 : f32 loc(#loc8)
      linalg.yield %242 : f32 loc(#loc8)
    } -> tensor<32x4x8x8xf32> loc(#loc8)
    %collapsed_26 = tensor.collapse_shape %59 [[0, 1], [2], [3]] : tensor<32x4x8x8xf32> into tensor<128x8x8xf32> loc(#loc8)
    %collapsed_27 = tensor.collapse_shape %transposed_20 [[0, 1], [2], [3]] : tensor<32x4x8x12xf32> into tensor<128x8x12xf32> loc(#loc8)
    %60 = tensor.empty() : tensor<128x8x12xf32> loc(#loc8)
    %61 = linalg.fill ins(%cst : f32) outs(%60 : tensor<128x8x12xf32>) -> tensor<128x8x12xf32> loc(#loc8)
    %62 = linalg.batch_matmul ins(%collapsed_26, %collapsed_27 : tensor<128x8x8xf32>, tensor<128x8x12xf32>) outs(%61 : tensor<128x8x12xf32>) -> tensor<128x8x12xf32> loc(#loc8)
    %expanded_28 = tensor.expand_shape %62 [[0, 1], [2], [3]] output_shape [32, 4, 8, 12] : tensor<128x8x12xf32> into tensor<32x4x8x12xf32> loc(#loc8)
    %63 = tensor.empty() : tensor<32x8x4x12xf32> loc(#loc15)
    %transposed_29 = linalg.transpose ins(%expanded_28 : tensor<32x4x8x12xf32>) outs(%63 : tensor<32x8x4x12xf32>) permutation = [0, 2, 1, 3]  loc(#loc15)
    %collapsed_30 = tensor.collapse_shape %transposed_29 [[0], [1], [2, 3]] : tensor<32x8x4x12xf32> into tensor<32x8x48xf32> loc(#loc15)
    %transposed_31 = linalg.transpose ins(%layers.0.mix.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc16)
    %64 = tensor.empty() : tensor<32x48x48xf32> loc(#loc16)
    %65 = linalg.generic {indexing_maps = [#map3, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_31 : tensor<48x48xf32>) outs(%64 : tensor<32x48x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.mix"(#loc5)), %out: f32 loc("layers.0.mix"(#loc5))):
      linalg.yield %in : f32 loc(#loc16)
    } -> tensor<32x48x48xf32> loc(#loc16)
    %66 = linalg.fill ins(%cst : f32) outs(%5 : tensor<32x8x48xf32>) -> tensor<32x8x48xf32> loc(#loc16)
    %67 = linalg.batch_matmul ins(%collapsed_30, %65 : tensor<32x8x48xf32>, tensor<32x48x48xf32>) outs(%66 : tensor<32x8x48xf32>) -> tensor<32x8x48xf32> loc(#loc16)
    %68 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%67, %layers.0.mix.bias : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.mix"(#loc5)), %in_91: f32 loc("layers.0.mix"(#loc5)), %out: f32 loc("layers.0.mix"(#loc5))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc16)
      linalg.yield %242 : f32 loc(#loc16)
    } -> tensor<32x8x48xf32> loc(#loc16)
    %69 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6, %68 : tensor<32x8x48xf32>, tensor<32x8x48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("examples/digits/train.py":51:0), %in_91: f32 loc("layers.0.mix"(#loc5)), %out: f32 loc("layers.0"(#loc5))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc15)
      linalg.yield %242 : f32 loc(#loc15)
    } -> tensor<32x8x48xf32> loc(#loc15)
    %70 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%69 : tensor<32x8x48xf32>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f32 loc("layers.0"(#loc5)), %out: f64 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.extf %in : f32 to f64 loc(#loc17)
      linalg.yield %242 : f64 loc(#loc17)
    } -> tensor<32x8x48xf64> loc(#loc17)
    %71 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%70 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.0.mlp_norm"(#loc6)), %out: f64 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %out : f64 loc(#loc17)
      linalg.yield %242 : f64 loc(#loc17)
    } -> tensor<32x8x1xf64> loc(#loc17)
    %72 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%71 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.0.mlp_norm"(#loc6)), %out: f64 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc17)
      linalg.yield %242 : f64 loc(#loc17)
    } -> tensor<32x8x1xf64> loc(#loc17)
    %73 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%70, %72 : tensor<32x8x48xf64>, tensor<32x8x1xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.0.mlp_norm"(#loc6)), %in_91: f64 loc("layers.0.mlp_norm"(#loc6)), %out: f64 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.subf %in, %in_91 : f64 loc(#loc17)
      linalg.yield %242 : f64 loc(#loc17)
    } -> tensor<32x8x48xf64> loc(#loc17)
    %74 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%73, %73 : tensor<32x8x48xf64>, tensor<32x8x48xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.0.mlp_norm"(#loc6)), %in_91: f64 loc("layers.0.mlp_norm"(#loc6)), %out: f64 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.mulf %in, %in_91 : f64 loc(#loc17)
      linalg.yield %242 : f64 loc(#loc17)
    } -> tensor<32x8x48xf64> loc(#loc17)
    %75 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%74 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.0.mlp_norm"(#loc6)), %out: f64 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %out : f64 loc(#loc17)
      linalg.yield %242 : f64 loc(#loc17)
    } -> tensor<32x8x1xf64> loc(#loc17)
    %76 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%75 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.0.mlp_norm"(#loc6)), %out: f64 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc17)
      linalg.yield %242 : f64 loc(#loc17)
    } -> tensor<32x8x1xf64> loc(#loc17)
    %77 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%76 : tensor<32x8x1xf64>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f64 loc("layers.0.mlp_norm"(#loc6)), %out: f32 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.truncf %in : f64 to f32 loc(#loc17)
      linalg.yield %242 : f32 loc(#loc17)
    } -> tensor<32x8x1xf32> loc(#loc17)
    %78 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%69 : tensor<32x8x48xf32>) outs(%19 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc5)), %out: f32 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %out : f32 loc(#loc17)
      linalg.yield %242 : f32 loc(#loc17)
    } -> tensor<32x8x1xf32> loc(#loc17)
    %79 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%78 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.0.mlp_norm"(#loc6)), %out: f32 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.divf %in, %cst_9 : f32 loc(#loc17)
      linalg.yield %242 : f32 loc(#loc17)
    } -> tensor<32x8x1xf32> loc(#loc17)
    %80 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%77 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.0.mlp_norm"(#loc6)), %out: f32 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.truncf %cst_7 : f64 to f32 loc(#loc17)
      %243 = arith.addf %in, %242 : f32 loc(#loc17)
      linalg.yield %243 : f32 loc(#loc17)
    } -> tensor<32x8x1xf32> loc(#loc17)
    %81 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%80 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.0.mlp_norm"(#loc6)), %out: f32 loc("layers.0.mlp_norm"(#loc6))):
      %242 = math.rsqrt %in : f32 loc(#loc17)
      linalg.yield %242 : f32 loc(#loc17)
    } -> tensor<32x8x1xf32> loc(#loc17)
    %82 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%69, %79 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc5)), %in_91: f32 loc("layers.0.mlp_norm"(#loc6)), %out: f32 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.subf %in, %in_91 : f32 loc(#loc17)
      linalg.yield %242 : f32 loc(#loc17)
    } -> tensor<32x8x48xf32> loc(#loc17)
    %83 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%82, %81 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.mlp_norm"(#loc6)), %in_91: f32 loc("layers.0.mlp_norm"(#loc6)), %out: f32 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc17)
      linalg.yield %242 : f32 loc(#loc17)
    } -> tensor<32x8x48xf32> loc(#loc17)
    %84 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%83, %layers.0.mlp_norm.weight : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.mlp_norm"(#loc6)), %in_91: f32 loc("layers.0.mlp_norm"(#loc6)), %out: f32 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc17)
      linalg.yield %242 : f32 loc(#loc17)
    } -> tensor<32x8x48xf32> loc(#loc17)
    %85 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%84, %layers.0.mlp_norm.bias : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.mlp_norm"(#loc6)), %in_91: f32 loc("layers.0.mlp_norm"(#loc6)), %out: f32 loc("layers.0.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc17)
      linalg.yield %242 : f32 loc(#loc17)
    } -> tensor<32x8x48xf32> loc(#loc17)
    %collapsed_32 = tensor.collapse_shape %85 [[0, 1], [2]] : tensor<32x8x48xf32> into tensor<256x48xf32> loc(#loc18)
    %86 = tensor.empty() : tensor<48x96xf32> loc(#loc18)
    %transposed_33 = linalg.transpose ins(%layers.0.up.weight : tensor<96x48xf32>) outs(%86 : tensor<48x96xf32>) permutation = [1, 0]  loc(#loc18)
    %87 = tensor.empty() : tensor<256x96xf32> loc(#loc18)
    %88 = linalg.fill ins(%cst : f32) outs(%87 : tensor<256x96xf32>) -> tensor<256x96xf32> loc(#loc18)
    %89 = linalg.matmul ins(%collapsed_32, %transposed_33 : tensor<256x48xf32>, tensor<48x96xf32>) outs(%88 : tensor<256x96xf32>) -> tensor<256x96xf32> loc(#loc18)
    %90 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%89, %layers.0.up.bias : tensor<256x96xf32>, tensor<96xf32>) outs(%87 : tensor<256x96xf32>) {
    ^bb0(%in: f32 loc("layers.0.up"(#loc6)), %in_91: f32 loc("layers.0.up"(#loc6)), %out: f32 loc("layers.0.up"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc18)
      linalg.yield %242 : f32 loc(#loc18)
    } -> tensor<256x96xf32> loc(#loc18)
    %expanded_34 = tensor.expand_shape %90 [[0, 1], [2]] output_shape [32, 8, 96] : tensor<256x96xf32> into tensor<32x8x96xf32> loc(#loc18)
    %91 = tensor.empty() : tensor<32x8x96xf32> loc(#loc19)
    %92 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_34 : tensor<32x8x96xf32>) outs(%91 : tensor<32x8x96xf32>) {
    ^bb0(%in: f32 loc("layers.0.up"(#loc6)), %out: f32 loc("layers.0"(#loc6))):
      %242 = arith.divf %in, %cst_10 : f32 loc(#loc19)
      %243 = math.erf %242 : f32 loc(#loc19)
      %244 = arith.addf %243, %cst_2 : f32 loc(#loc19)
      %245 = arith.mulf %244, %cst_3 : f32 loc(#loc19)
      %246 = arith.mulf %in, %245 : f32 loc(#loc19)
      linalg.yield %246 : f32 loc(#loc19)
    } -> tensor<32x8x96xf32> loc(#loc19)
    %collapsed_35 = tensor.collapse_shape %92 [[0, 1], [2]] : tensor<32x8x96xf32> into tensor<256x96xf32> loc(#loc20)
    %93 = tensor.empty() : tensor<96x48xf32> loc(#loc20)
    %transposed_36 = linalg.transpose ins(%layers.0.down.weight : tensor<48x96xf32>) outs(%93 : tensor<96x48xf32>) permutation = [1, 0]  loc(#loc20)
    %94 = linalg.matmul ins(%collapsed_35, %transposed_36 : tensor<256x96xf32>, tensor<96x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc20)
    %95 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%94, %layers.0.down.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.0.down"(#loc6)), %in_91: f32 loc("layers.0.down"(#loc6)), %out: f32 loc("layers.0.down"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc20)
      linalg.yield %242 : f32 loc(#loc20)
    } -> tensor<256x48xf32> loc(#loc20)
    %expanded_37 = tensor.expand_shape %95 [[0, 1], [2]] output_shape [32, 8, 48] : tensor<256x48xf32> into tensor<32x8x48xf32> loc(#loc20)
    %96 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%69, %expanded_37 : tensor<32x8x48xf32>, tensor<32x8x48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc5)), %in_91: f32 loc("layers.0.down"(#loc6)), %out: f32 loc("layers.0"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc19)
      linalg.yield %242 : f32 loc(#loc19)
    } -> tensor<32x8x48xf32> loc(#loc19)
    %97 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%96 : tensor<32x8x48xf32>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f32 loc("layers.0"(#loc6)), %out: f64 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.extf %in : f32 to f64 loc(#loc21)
      linalg.yield %242 : f64 loc(#loc21)
    } -> tensor<32x8x48xf64> loc(#loc21)
    %98 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%97 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.1.attention_norm"(#loc2)), %out: f64 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.addf %in, %out : f64 loc(#loc21)
      linalg.yield %242 : f64 loc(#loc21)
    } -> tensor<32x8x1xf64> loc(#loc21)
    %99 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%98 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.1.attention_norm"(#loc2)), %out: f64 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc21)
      linalg.yield %242 : f64 loc(#loc21)
    } -> tensor<32x8x1xf64> loc(#loc21)
    %100 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%97, %99 : tensor<32x8x48xf64>, tensor<32x8x1xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.1.attention_norm"(#loc2)), %in_91: f64 loc("layers.1.attention_norm"(#loc2)), %out: f64 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.subf %in, %in_91 : f64 loc(#loc21)
      linalg.yield %242 : f64 loc(#loc21)
    } -> tensor<32x8x48xf64> loc(#loc21)
    %101 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%100, %100 : tensor<32x8x48xf64>, tensor<32x8x48xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.1.attention_norm"(#loc2)), %in_91: f64 loc("layers.1.attention_norm"(#loc2)), %out: f64 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.mulf %in, %in_91 : f64 loc(#loc21)
      linalg.yield %242 : f64 loc(#loc21)
    } -> tensor<32x8x48xf64> loc(#loc21)
    %102 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%101 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.1.attention_norm"(#loc2)), %out: f64 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.addf %in, %out : f64 loc(#loc21)
      linalg.yield %242 : f64 loc(#loc21)
    } -> tensor<32x8x1xf64> loc(#loc21)
    %103 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%102 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.1.attention_norm"(#loc2)), %out: f64 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc21)
      linalg.yield %242 : f64 loc(#loc21)
    } -> tensor<32x8x1xf64> loc(#loc21)
    %104 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%103 : tensor<32x8x1xf64>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f64 loc("layers.1.attention_norm"(#loc2)), %out: f32 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.truncf %in : f64 to f32 loc(#loc21)
      linalg.yield %242 : f32 loc(#loc21)
    } -> tensor<32x8x1xf32> loc(#loc21)
    %105 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%96 : tensor<32x8x48xf32>) outs(%19 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc6)), %out: f32 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.addf %in, %out : f32 loc(#loc21)
      linalg.yield %242 : f32 loc(#loc21)
    } -> tensor<32x8x1xf32> loc(#loc21)
    %106 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%105 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.1.attention_norm"(#loc2)), %out: f32 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.divf %in, %cst_9 : f32 loc(#loc21)
      linalg.yield %242 : f32 loc(#loc21)
    } -> tensor<32x8x1xf32> loc(#loc21)
    %107 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%104 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.1.attention_norm"(#loc2)), %out: f32 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.truncf %cst_7 : f64 to f32 loc(#loc21)
      %243 = arith.addf %in, %242 : f32 loc(#loc21)
      linalg.yield %243 : f32 loc(#loc21)
    } -> tensor<32x8x1xf32> loc(#loc21)
    %108 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%107 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.1.attention_norm"(#loc2)), %out: f32 loc("layers.1.attention_norm"(#loc2))):
      %242 = math.rsqrt %in : f32 loc(#loc21)
      linalg.yield %242 : f32 loc(#loc21)
    } -> tensor<32x8x1xf32> loc(#loc21)
    %109 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%96, %106 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc6)), %in_91: f32 loc("layers.1.attention_norm"(#loc2)), %out: f32 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.subf %in, %in_91 : f32 loc(#loc21)
      linalg.yield %242 : f32 loc(#loc21)
    } -> tensor<32x8x48xf32> loc(#loc21)
    %110 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%109, %108 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.attention_norm"(#loc2)), %in_91: f32 loc("layers.1.attention_norm"(#loc2)), %out: f32 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc21)
      linalg.yield %242 : f32 loc(#loc21)
    } -> tensor<32x8x48xf32> loc(#loc21)
    %111 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%110, %layers.1.attention_norm.weight : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.attention_norm"(#loc2)), %in_91: f32 loc("layers.1.attention_norm"(#loc2)), %out: f32 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc21)
      linalg.yield %242 : f32 loc(#loc21)
    } -> tensor<32x8x48xf32> loc(#loc21)
    %112 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%111, %layers.1.attention_norm.bias : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.attention_norm"(#loc2)), %in_91: f32 loc("layers.1.attention_norm"(#loc2)), %out: f32 loc("layers.1.attention_norm"(#loc2))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc21)
      linalg.yield %242 : f32 loc(#loc21)
    } -> tensor<32x8x48xf32> loc(#loc21)
    %collapsed_38 = tensor.collapse_shape %112 [[0, 1], [2]] : tensor<32x8x48xf32> into tensor<256x48xf32> loc(#loc22)
    %transposed_39 = linalg.transpose ins(%layers.1.query.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc22)
    %113 = linalg.matmul ins(%collapsed_38, %transposed_39 : tensor<256x48xf32>, tensor<48x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc22)
    %114 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%113, %layers.1.query.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.query"(#loc4)), %in_91: f32 loc("layers.1.query"(#loc4)), %out: f32 loc("layers.1.query"(#loc4))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc22)
      linalg.yield %242 : f32 loc(#loc22)
    } -> tensor<256x48xf32> loc(#loc22)
    %expanded_40 = tensor.expand_shape %114 [[0, 1], [2, 3]] output_shape [32, 8, 4, 12] : tensor<256x48xf32> into tensor<32x8x4x12xf32> loc(#loc23)
    %transposed_41 = linalg.transpose ins(%expanded_40 : tensor<32x8x4x12xf32>) outs(%31 : tensor<32x4x8x12xf32>) permutation = [0, 2, 1, 3]  loc(#loc23)
    %transposed_42 = linalg.transpose ins(%layers.1.key.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc24)
    %115 = linalg.matmul ins(%collapsed_38, %transposed_42 : tensor<256x48xf32>, tensor<48x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc24)
    %116 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%115, %layers.1.key.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.key"(#loc4)), %in_91: f32 loc("layers.1.key"(#loc4)), %out: f32 loc("layers.1.key"(#loc4))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc24)
      linalg.yield %242 : f32 loc(#loc24)
    } -> tensor<256x48xf32> loc(#loc24)
    %expanded_43 = tensor.expand_shape %116 [[0, 1], [2, 3]] output_shape [32, 8, 4, 12] : tensor<256x48xf32> into tensor<32x8x4x12xf32> loc(#loc23)
    %transposed_44 = linalg.transpose ins(%layers.1.value.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc25)
    %117 = linalg.matmul ins(%collapsed_38, %transposed_44 : tensor<256x48xf32>, tensor<48x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc25)
    %118 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%117, %layers.1.value.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.value"(#loc4)), %in_91: f32 loc("layers.1.value"(#loc4)), %out: f32 loc("layers.1.value"(#loc4))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc25)
      linalg.yield %242 : f32 loc(#loc25)
    } -> tensor<256x48xf32> loc(#loc25)
    %expanded_45 = tensor.expand_shape %118 [[0, 1], [2, 3]] output_shape [32, 8, 4, 12] : tensor<256x48xf32> into tensor<32x8x4x12xf32> loc(#loc23)
    %transposed_46 = linalg.transpose ins(%expanded_45 : tensor<32x8x4x12xf32>) outs(%31 : tensor<32x4x8x12xf32>) permutation = [0, 2, 1, 3]  loc(#loc23)
    %119 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_41 : tensor<32x4x8x12xf32>) outs(%31 : tensor<32x4x8x12xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc4)), %out: f32 loc("layers.1"(#loc1))):
      %242 = arith.truncf %cst_6 : f64 to f32 loc(#loc26)
      %243 = arith.mulf %in, %242 : f32 loc(#loc26)
      linalg.yield %243 : f32 loc(#loc26)
    } -> tensor<32x4x8x12xf32> loc(#loc26)
    %transposed_47 = linalg.transpose ins(%expanded_43 : tensor<32x8x4x12xf32>) outs(%37 : tensor<32x4x12x8xf32>) permutation = [0, 2, 3, 1]  loc(#loc26)
    %120 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_47 : tensor<32x4x12x8xf32>) outs(%37 : tensor<32x4x12x8xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc1)), %out: f32 loc("layers.1"(#loc1))):
      %242 = arith.truncf %cst_6 : f64 to f32 loc(#loc26)
      %243 = arith.mulf %in, %242 : f32 loc(#loc26)
      linalg.yield %243 : f32 loc(#loc26)
    } -> tensor<32x4x12x8xf32> loc(#loc26)
    %collapsed_48 = tensor.collapse_shape %119 [[0, 1], [2], [3]] : tensor<32x4x8x12xf32> into tensor<128x8x12xf32> loc(#loc26)
    %collapsed_49 = tensor.collapse_shape %120 [[0, 1], [2], [3]] : tensor<32x4x12x8xf32> into tensor<128x12x8xf32> loc(#loc26)
    %121 = linalg.batch_matmul ins(%collapsed_48, %collapsed_49 : tensor<128x8x12xf32>, tensor<128x12x8xf32>) outs(%40 : tensor<128x8x8xf32>) -> tensor<128x8x8xf32> loc(#loc26)
    %expanded_50 = tensor.expand_shape %121 [[0, 1], [2], [3]] output_shape [32, 4, 8, 8] : tensor<128x8x8xf32> into tensor<32x4x8x8xf32> loc(#loc26)
    %122:2 = linalg.generic {indexing_maps = [#map6, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%expanded_50 : tensor<32x4x8x8xf32>) outs(%45, %43 : tensor<32x4x8xf32>, tensor<32x4x8xi64>) {
    ^bb0(%in: f32 loc("layers.1"(#loc1)), %out: f32 loc("layers.1"(#loc1)), %out_91: i64 loc("layers.1"(#loc1))):
      %242 = linalg.index 3 : index loc(#loc26)
      %243 = arith.index_cast %242 : index to i64 loc(#loc26)
      %244 = arith.maximumf %in, %out : f32 loc(#loc26)
      %245 = arith.cmpf ogt, %in, %out : f32 loc(#loc26)
      %246 = arith.select %245, %243, %out_91 : i64 loc(#loc26)
      linalg.yield %244, %246 : f32, i64 loc(#loc26)
    } -> (tensor<32x4x8xf32>, tensor<32x4x8xi64>) loc(#loc26)
    %expanded_51 = tensor.expand_shape %122#0 [[0], [1], [2, 3]] output_shape [32, 4, 8, 1] : tensor<32x4x8xf32> into tensor<32x4x8x1xf32> loc(#loc26)
    %123 = linalg.generic {indexing_maps = [#map6, #map8, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_50, %expanded_51 : tensor<32x4x8x8xf32>, tensor<32x4x8x1xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc1)), %in_91: f32 loc("layers.1"(#loc1)), %out: f32 loc("layers.1"(#loc1))):
      %242 = arith.subf %in, %in_91 : f32 loc(#loc26)
      linalg.yield %242 : f32 loc(#loc26)
    } -> tensor<32x4x8x8xf32> loc(#loc26)
    %124 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%123 : tensor<32x4x8x8xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc1)), %out: f32 loc("layers.1"(#loc1))):
      %242 = math.exp %in : f32 loc(#loc26)
      linalg.yield %242 : f32 loc(#loc26)
    } -> tensor<32x4x8x8xf32> loc(#loc26)
    %125 = linalg.generic {indexing_maps = [#map6, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%124 : tensor<32x4x8x8xf32>) outs(%51 : tensor<32x4x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc1)), %out: f32 loc("layers.1"(#loc1))):
      %242 = arith.addf %in, %out : f32 loc(#loc26)
      linalg.yield %242 : f32 loc(#loc26)
    } -> tensor<32x4x8x1xf32> loc(#loc26)
    %126 = linalg.generic {indexing_maps = [#map6, #map8, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%124, %125 : tensor<32x4x8x8xf32>, tensor<32x4x8x1xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc1)), %in_91: f32 loc("layers.1"(#loc1)), %out: f32 loc("layers.1"(#loc1))):
      %242 = arith.divf %in, %in_91 : f32 loc(#loc26)
      linalg.yield %242 : f32 loc(#loc26)
    } -> tensor<32x4x8x8xf32> loc(#loc26)
    %127 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_50 : tensor<32x4x8x8xf32>) outs(%54 : tensor<32x4x8x8xi1>) {
    ^bb0(%in: f32 loc("layers.1"(#loc1)), %out: i1 loc("layers.1"(#loc1))):
      %242 = arith.extf %in : f32 to f64 loc(#loc26)
      %243 = arith.cmpf oeq, %242, %cst_5 : f64 loc(#loc26)
      linalg.yield %243 : i1 loc(#loc26)
    } -> tensor<32x4x8x8xi1> loc(#loc26)
    %128 = linalg.generic {indexing_maps = [#map6, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%127 : tensor<32x4x8x8xi1>) outs(%57 : tensor<32x4x8x1xi1>) {
    ^bb0(%in: i1 loc("layers.1"(#loc1)), %out: i1 loc("layers.1"(#loc1))):
      %242 = arith.andi %in, %out : i1 loc(#loc26)
      linalg.yield %242 : i1 loc(#loc26)
    } -> tensor<32x4x8x1xi1> loc(#loc26)
    %129 = linalg.generic {indexing_maps = [#map8, #map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%128, %cst_4, %126 : tensor<32x4x8x1xi1>, tensor<32x4x8x8xf32>, tensor<32x4x8x8xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: i1 loc("layers.1"(#loc1)), %in_91: f32 loc("layers.0"(#loc1)), %in_92: f32 loc("layers.1"(#loc1)), %out: f32 loc("layers.1"(#loc1))):
      %242 = arith.select %in, %in_91, %in_92 : f32 loc(#loc26)
      linalg.yield %242 : f32 loc(#loc26)
    } -> tensor<32x4x8x8xf32> loc(#loc26)
    %collapsed_52 = tensor.collapse_shape %129 [[0, 1], [2], [3]] : tensor<32x4x8x8xf32> into tensor<128x8x8xf32> loc(#loc26)
    %collapsed_53 = tensor.collapse_shape %transposed_46 [[0, 1], [2], [3]] : tensor<32x4x8x12xf32> into tensor<128x8x12xf32> loc(#loc26)
    %130 = linalg.batch_matmul ins(%collapsed_52, %collapsed_53 : tensor<128x8x8xf32>, tensor<128x8x12xf32>) outs(%61 : tensor<128x8x12xf32>) -> tensor<128x8x12xf32> loc(#loc26)
    %expanded_54 = tensor.expand_shape %130 [[0, 1], [2], [3]] output_shape [32, 4, 8, 12] : tensor<128x8x12xf32> into tensor<32x4x8x12xf32> loc(#loc26)
    %transposed_55 = linalg.transpose ins(%expanded_54 : tensor<32x4x8x12xf32>) outs(%63 : tensor<32x8x4x12xf32>) permutation = [0, 2, 1, 3]  loc(#loc27)
    %collapsed_56 = tensor.collapse_shape %transposed_55 [[0], [1], [2, 3]] : tensor<32x8x4x12xf32> into tensor<32x8x48xf32> loc(#loc27)
    %transposed_57 = linalg.transpose ins(%layers.1.mix.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc28)
    %131 = linalg.generic {indexing_maps = [#map3, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_57 : tensor<48x48xf32>) outs(%64 : tensor<32x48x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.mix"(#loc5)), %out: f32 loc("layers.1.mix"(#loc5))):
      linalg.yield %in : f32 loc(#loc28)
    } -> tensor<32x48x48xf32> loc(#loc28)
    %132 = linalg.batch_matmul ins(%collapsed_56, %131 : tensor<32x8x48xf32>, tensor<32x48x48xf32>) outs(%66 : tensor<32x8x48xf32>) -> tensor<32x8x48xf32> loc(#loc28)
    %133 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%132, %layers.1.mix.bias : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.mix"(#loc5)), %in_91: f32 loc("layers.1.mix"(#loc5)), %out: f32 loc("layers.1.mix"(#loc5))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc28)
      linalg.yield %242 : f32 loc(#loc28)
    } -> tensor<32x8x48xf32> loc(#loc28)
    %134 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%96, %133 : tensor<32x8x48xf32>, tensor<32x8x48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.0"(#loc6)), %in_91: f32 loc("layers.1.mix"(#loc5)), %out: f32 loc("layers.1"(#loc5))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc27)
      linalg.yield %242 : f32 loc(#loc27)
    } -> tensor<32x8x48xf32> loc(#loc27)
    %135 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%134 : tensor<32x8x48xf32>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f32 loc("layers.1"(#loc5)), %out: f64 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.extf %in : f32 to f64 loc(#loc29)
      linalg.yield %242 : f64 loc(#loc29)
    } -> tensor<32x8x48xf64> loc(#loc29)
    %136 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%135 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.1.mlp_norm"(#loc6)), %out: f64 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %out : f64 loc(#loc29)
      linalg.yield %242 : f64 loc(#loc29)
    } -> tensor<32x8x1xf64> loc(#loc29)
    %137 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%136 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.1.mlp_norm"(#loc6)), %out: f64 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc29)
      linalg.yield %242 : f64 loc(#loc29)
    } -> tensor<32x8x1xf64> loc(#loc29)
    %138 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%135, %137 : tensor<32x8x48xf64>, tensor<32x8x1xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.1.mlp_norm"(#loc6)), %in_91: f64 loc("layers.1.mlp_norm"(#loc6)), %out: f64 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.subf %in, %in_91 : f64 loc(#loc29)
      linalg.yield %242 : f64 loc(#loc29)
    } -> tensor<32x8x48xf64> loc(#loc29)
    %139 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%138, %138 : tensor<32x8x48xf64>, tensor<32x8x48xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.1.mlp_norm"(#loc6)), %in_91: f64 loc("layers.1.mlp_norm"(#loc6)), %out: f64 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.mulf %in, %in_91 : f64 loc(#loc29)
      linalg.yield %242 : f64 loc(#loc29)
    } -> tensor<32x8x48xf64> loc(#loc29)
    %140 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%139 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.1.mlp_norm"(#loc6)), %out: f64 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %out : f64 loc(#loc29)
      linalg.yield %242 : f64 loc(#loc29)
    } -> tensor<32x8x1xf64> loc(#loc29)
    %141 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%140 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.1.mlp_norm"(#loc6)), %out: f64 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc29)
      linalg.yield %242 : f64 loc(#loc29)
    } -> tensor<32x8x1xf64> loc(#loc29)
    %142 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%141 : tensor<32x8x1xf64>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f64 loc("layers.1.mlp_norm"(#loc6)), %out: f32 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.truncf %in : f64 to f32 loc(#loc29)
      linalg.yield %242 : f32 loc(#loc29)
    } -> tensor<32x8x1xf32> loc(#loc29)
    %143 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%134 : tensor<32x8x48xf32>) outs(%19 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc5)), %out: f32 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %out : f32 loc(#loc29)
      linalg.yield %242 : f32 loc(#loc29)
    } -> tensor<32x8x1xf32> loc(#loc29)
    %144 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%143 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.1.mlp_norm"(#loc6)), %out: f32 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.divf %in, %cst_9 : f32 loc(#loc29)
      linalg.yield %242 : f32 loc(#loc29)
    } -> tensor<32x8x1xf32> loc(#loc29)
    %145 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%142 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.1.mlp_norm"(#loc6)), %out: f32 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.truncf %cst_7 : f64 to f32 loc(#loc29)
      %243 = arith.addf %in, %242 : f32 loc(#loc29)
      linalg.yield %243 : f32 loc(#loc29)
    } -> tensor<32x8x1xf32> loc(#loc29)
    %146 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%145 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.1.mlp_norm"(#loc6)), %out: f32 loc("layers.1.mlp_norm"(#loc6))):
      %242 = math.rsqrt %in : f32 loc(#loc29)
      linalg.yield %242 : f32 loc(#loc29)
    } -> tensor<32x8x1xf32> loc(#loc29)
    %147 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%134, %144 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc5)), %in_91: f32 loc("layers.1.mlp_norm"(#loc6)), %out: f32 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.subf %in, %in_91 : f32 loc(#loc29)
      linalg.yield %242 : f32 loc(#loc29)
    } -> tensor<32x8x48xf32> loc(#loc29)
    %148 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%147, %146 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.mlp_norm"(#loc6)), %in_91: f32 loc("layers.1.mlp_norm"(#loc6)), %out: f32 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc29)
      linalg.yield %242 : f32 loc(#loc29)
    } -> tensor<32x8x48xf32> loc(#loc29)
    %149 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%148, %layers.1.mlp_norm.weight : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.mlp_norm"(#loc6)), %in_91: f32 loc("layers.1.mlp_norm"(#loc6)), %out: f32 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc29)
      linalg.yield %242 : f32 loc(#loc29)
    } -> tensor<32x8x48xf32> loc(#loc29)
    %150 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%149, %layers.1.mlp_norm.bias : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.mlp_norm"(#loc6)), %in_91: f32 loc("layers.1.mlp_norm"(#loc6)), %out: f32 loc("layers.1.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc29)
      linalg.yield %242 : f32 loc(#loc29)
    } -> tensor<32x8x48xf32> loc(#loc29)
    %collapsed_58 = tensor.collapse_shape %150 [[0, 1], [2]] : tensor<32x8x48xf32> into tensor<256x48xf32> loc(#loc30)
    %transposed_59 = linalg.transpose ins(%layers.1.up.weight : tensor<96x48xf32>) outs(%86 : tensor<48x96xf32>) permutation = [1, 0]  loc(#loc30)
    %151 = linalg.matmul ins(%collapsed_58, %transposed_59 : tensor<256x48xf32>, tensor<48x96xf32>) outs(%88 : tensor<256x96xf32>) -> tensor<256x96xf32> loc(#loc30)
    %152 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%151, %layers.1.up.bias : tensor<256x96xf32>, tensor<96xf32>) outs(%87 : tensor<256x96xf32>) {
    ^bb0(%in: f32 loc("layers.1.up"(#loc6)), %in_91: f32 loc("layers.1.up"(#loc6)), %out: f32 loc("layers.1.up"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc30)
      linalg.yield %242 : f32 loc(#loc30)
    } -> tensor<256x96xf32> loc(#loc30)
    %expanded_60 = tensor.expand_shape %152 [[0, 1], [2]] output_shape [32, 8, 96] : tensor<256x96xf32> into tensor<32x8x96xf32> loc(#loc30)
    %153 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_60 : tensor<32x8x96xf32>) outs(%91 : tensor<32x8x96xf32>) {
    ^bb0(%in: f32 loc("layers.1.up"(#loc6)), %out: f32 loc("layers.1"(#loc6))):
      %242 = arith.divf %in, %cst_10 : f32 loc(#loc31)
      %243 = math.erf %242 : f32 loc(#loc31)
      %244 = arith.addf %243, %cst_2 : f32 loc(#loc31)
      %245 = arith.mulf %244, %cst_3 : f32 loc(#loc31)
      %246 = arith.mulf %in, %245 : f32 loc(#loc31)
      linalg.yield %246 : f32 loc(#loc31)
    } -> tensor<32x8x96xf32> loc(#loc31)
    %collapsed_61 = tensor.collapse_shape %153 [[0, 1], [2]] : tensor<32x8x96xf32> into tensor<256x96xf32> loc(#loc32)
    %transposed_62 = linalg.transpose ins(%layers.1.down.weight : tensor<48x96xf32>) outs(%93 : tensor<96x48xf32>) permutation = [1, 0]  loc(#loc32)
    %154 = linalg.matmul ins(%collapsed_61, %transposed_62 : tensor<256x96xf32>, tensor<96x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc32)
    %155 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%154, %layers.1.down.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.1.down"(#loc6)), %in_91: f32 loc("layers.1.down"(#loc6)), %out: f32 loc("layers.1.down"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc32)
      linalg.yield %242 : f32 loc(#loc32)
    } -> tensor<256x48xf32> loc(#loc32)
    %expanded_63 = tensor.expand_shape %155 [[0, 1], [2]] output_shape [32, 8, 48] : tensor<256x48xf32> into tensor<32x8x48xf32> loc(#loc32)
    %156 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%134, %expanded_63 : tensor<32x8x48xf32>, tensor<32x8x48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc5)), %in_91: f32 loc("layers.1.down"(#loc6)), %out: f32 loc("layers.1"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc31)
      linalg.yield %242 : f32 loc(#loc31)
    } -> tensor<32x8x48xf32> loc(#loc31)
    %157 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%156 : tensor<32x8x48xf32>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f32 loc("layers.1"(#loc6)), %out: f64 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.extf %in : f32 to f64 loc(#loc33)
      linalg.yield %242 : f64 loc(#loc33)
    } -> tensor<32x8x48xf64> loc(#loc33)
    %158 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%157 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.2.attention_norm"(#loc2)), %out: f64 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.addf %in, %out : f64 loc(#loc33)
      linalg.yield %242 : f64 loc(#loc33)
    } -> tensor<32x8x1xf64> loc(#loc33)
    %159 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%158 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.2.attention_norm"(#loc2)), %out: f64 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc33)
      linalg.yield %242 : f64 loc(#loc33)
    } -> tensor<32x8x1xf64> loc(#loc33)
    %160 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%157, %159 : tensor<32x8x48xf64>, tensor<32x8x1xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.2.attention_norm"(#loc2)), %in_91: f64 loc("layers.2.attention_norm"(#loc2)), %out: f64 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.subf %in, %in_91 : f64 loc(#loc33)
      linalg.yield %242 : f64 loc(#loc33)
    } -> tensor<32x8x48xf64> loc(#loc33)
    %161 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%160, %160 : tensor<32x8x48xf64>, tensor<32x8x48xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.2.attention_norm"(#loc2)), %in_91: f64 loc("layers.2.attention_norm"(#loc2)), %out: f64 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.mulf %in, %in_91 : f64 loc(#loc33)
      linalg.yield %242 : f64 loc(#loc33)
    } -> tensor<32x8x48xf64> loc(#loc33)
    %162 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%161 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.2.attention_norm"(#loc2)), %out: f64 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.addf %in, %out : f64 loc(#loc33)
      linalg.yield %242 : f64 loc(#loc33)
    } -> tensor<32x8x1xf64> loc(#loc33)
    %163 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%162 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.2.attention_norm"(#loc2)), %out: f64 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc33)
      linalg.yield %242 : f64 loc(#loc33)
    } -> tensor<32x8x1xf64> loc(#loc33)
    %164 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%163 : tensor<32x8x1xf64>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f64 loc("layers.2.attention_norm"(#loc2)), %out: f32 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.truncf %in : f64 to f32 loc(#loc33)
      linalg.yield %242 : f32 loc(#loc33)
    } -> tensor<32x8x1xf32> loc(#loc33)
    %165 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%156 : tensor<32x8x48xf32>) outs(%19 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc6)), %out: f32 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.addf %in, %out : f32 loc(#loc33)
      linalg.yield %242 : f32 loc(#loc33)
    } -> tensor<32x8x1xf32> loc(#loc33)
    %166 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%165 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.2.attention_norm"(#loc2)), %out: f32 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.divf %in, %cst_9 : f32 loc(#loc33)
      linalg.yield %242 : f32 loc(#loc33)
    } -> tensor<32x8x1xf32> loc(#loc33)
    %167 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%164 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.2.attention_norm"(#loc2)), %out: f32 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.truncf %cst_7 : f64 to f32 loc(#loc33)
      %243 = arith.addf %in, %242 : f32 loc(#loc33)
      linalg.yield %243 : f32 loc(#loc33)
    } -> tensor<32x8x1xf32> loc(#loc33)
    %168 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%167 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.2.attention_norm"(#loc2)), %out: f32 loc("layers.2.attention_norm"(#loc2))):
      %242 = math.rsqrt %in : f32 loc(#loc33)
      linalg.yield %242 : f32 loc(#loc33)
    } -> tensor<32x8x1xf32> loc(#loc33)
    %169 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%156, %166 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc6)), %in_91: f32 loc("layers.2.attention_norm"(#loc2)), %out: f32 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.subf %in, %in_91 : f32 loc(#loc33)
      linalg.yield %242 : f32 loc(#loc33)
    } -> tensor<32x8x48xf32> loc(#loc33)
    %170 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%169, %168 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.attention_norm"(#loc2)), %in_91: f32 loc("layers.2.attention_norm"(#loc2)), %out: f32 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc33)
      linalg.yield %242 : f32 loc(#loc33)
    } -> tensor<32x8x48xf32> loc(#loc33)
    %171 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%170, %layers.2.attention_norm.weight : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.attention_norm"(#loc2)), %in_91: f32 loc("layers.2.attention_norm"(#loc2)), %out: f32 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc33)
      linalg.yield %242 : f32 loc(#loc33)
    } -> tensor<32x8x48xf32> loc(#loc33)
    %172 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%171, %layers.2.attention_norm.bias : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.attention_norm"(#loc2)), %in_91: f32 loc("layers.2.attention_norm"(#loc2)), %out: f32 loc("layers.2.attention_norm"(#loc2))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc33)
      linalg.yield %242 : f32 loc(#loc33)
    } -> tensor<32x8x48xf32> loc(#loc33)
    %collapsed_64 = tensor.collapse_shape %172 [[0, 1], [2]] : tensor<32x8x48xf32> into tensor<256x48xf32> loc(#loc34)
    %transposed_65 = linalg.transpose ins(%layers.2.query.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc34)
    %173 = linalg.matmul ins(%collapsed_64, %transposed_65 : tensor<256x48xf32>, tensor<48x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc34)
    %174 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%173, %layers.2.query.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.query"(#loc4)), %in_91: f32 loc("layers.2.query"(#loc4)), %out: f32 loc("layers.2.query"(#loc4))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc34)
      linalg.yield %242 : f32 loc(#loc34)
    } -> tensor<256x48xf32> loc(#loc34)
    %expanded_66 = tensor.expand_shape %174 [[0, 1], [2, 3]] output_shape [32, 8, 4, 12] : tensor<256x48xf32> into tensor<32x8x4x12xf32> loc(#loc35)
    %transposed_67 = linalg.transpose ins(%expanded_66 : tensor<32x8x4x12xf32>) outs(%31 : tensor<32x4x8x12xf32>) permutation = [0, 2, 1, 3]  loc(#loc35)
    %transposed_68 = linalg.transpose ins(%layers.2.key.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc36)
    %175 = linalg.matmul ins(%collapsed_64, %transposed_68 : tensor<256x48xf32>, tensor<48x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc36)
    %176 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%175, %layers.2.key.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.key"(#loc4)), %in_91: f32 loc("layers.2.key"(#loc4)), %out: f32 loc("layers.2.key"(#loc4))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc36)
      linalg.yield %242 : f32 loc(#loc36)
    } -> tensor<256x48xf32> loc(#loc36)
    %expanded_69 = tensor.expand_shape %176 [[0, 1], [2, 3]] output_shape [32, 8, 4, 12] : tensor<256x48xf32> into tensor<32x8x4x12xf32> loc(#loc35)
    %transposed_70 = linalg.transpose ins(%layers.2.value.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc37)
    %177 = linalg.matmul ins(%collapsed_64, %transposed_70 : tensor<256x48xf32>, tensor<48x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc37)
    %178 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%177, %layers.2.value.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.value"(#loc4)), %in_91: f32 loc("layers.2.value"(#loc4)), %out: f32 loc("layers.2.value"(#loc4))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc37)
      linalg.yield %242 : f32 loc(#loc37)
    } -> tensor<256x48xf32> loc(#loc37)
    %expanded_71 = tensor.expand_shape %178 [[0, 1], [2, 3]] output_shape [32, 8, 4, 12] : tensor<256x48xf32> into tensor<32x8x4x12xf32> loc(#loc35)
    %transposed_72 = linalg.transpose ins(%expanded_71 : tensor<32x8x4x12xf32>) outs(%31 : tensor<32x4x8x12xf32>) permutation = [0, 2, 1, 3]  loc(#loc35)
    %179 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_67 : tensor<32x4x8x12xf32>) outs(%31 : tensor<32x4x8x12xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc4)), %out: f32 loc("layers.2"(#loc1))):
      %242 = arith.truncf %cst_6 : f64 to f32 loc(#loc38)
      %243 = arith.mulf %in, %242 : f32 loc(#loc38)
      linalg.yield %243 : f32 loc(#loc38)
    } -> tensor<32x4x8x12xf32> loc(#loc38)
    %transposed_73 = linalg.transpose ins(%expanded_69 : tensor<32x8x4x12xf32>) outs(%37 : tensor<32x4x12x8xf32>) permutation = [0, 2, 3, 1]  loc(#loc38)
    %180 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_73 : tensor<32x4x12x8xf32>) outs(%37 : tensor<32x4x12x8xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc1)), %out: f32 loc("layers.2"(#loc1))):
      %242 = arith.truncf %cst_6 : f64 to f32 loc(#loc38)
      %243 = arith.mulf %in, %242 : f32 loc(#loc38)
      linalg.yield %243 : f32 loc(#loc38)
    } -> tensor<32x4x12x8xf32> loc(#loc38)
    %collapsed_74 = tensor.collapse_shape %179 [[0, 1], [2], [3]] : tensor<32x4x8x12xf32> into tensor<128x8x12xf32> loc(#loc38)
    %collapsed_75 = tensor.collapse_shape %180 [[0, 1], [2], [3]] : tensor<32x4x12x8xf32> into tensor<128x12x8xf32> loc(#loc38)
    %181 = linalg.batch_matmul ins(%collapsed_74, %collapsed_75 : tensor<128x8x12xf32>, tensor<128x12x8xf32>) outs(%40 : tensor<128x8x8xf32>) -> tensor<128x8x8xf32> loc(#loc38)
    %expanded_76 = tensor.expand_shape %181 [[0, 1], [2], [3]] output_shape [32, 4, 8, 8] : tensor<128x8x8xf32> into tensor<32x4x8x8xf32> loc(#loc38)
    %182:2 = linalg.generic {indexing_maps = [#map6, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%expanded_76 : tensor<32x4x8x8xf32>) outs(%45, %43 : tensor<32x4x8xf32>, tensor<32x4x8xi64>) {
    ^bb0(%in: f32 loc("layers.2"(#loc1)), %out: f32 loc("layers.2"(#loc1)), %out_91: i64 loc("layers.2"(#loc1))):
      %242 = linalg.index 3 : index loc(#loc38)
      %243 = arith.index_cast %242 : index to i64 loc(#loc38)
      %244 = arith.maximumf %in, %out : f32 loc(#loc38)
      %245 = arith.cmpf ogt, %in, %out : f32 loc(#loc38)
      %246 = arith.select %245, %243, %out_91 : i64 loc(#loc38)
      linalg.yield %244, %246 : f32, i64 loc(#loc38)
    } -> (tensor<32x4x8xf32>, tensor<32x4x8xi64>) loc(#loc38)
    %expanded_77 = tensor.expand_shape %182#0 [[0], [1], [2, 3]] output_shape [32, 4, 8, 1] : tensor<32x4x8xf32> into tensor<32x4x8x1xf32> loc(#loc38)
    %183 = linalg.generic {indexing_maps = [#map6, #map8, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_76, %expanded_77 : tensor<32x4x8x8xf32>, tensor<32x4x8x1xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc1)), %in_91: f32 loc("layers.2"(#loc1)), %out: f32 loc("layers.2"(#loc1))):
      %242 = arith.subf %in, %in_91 : f32 loc(#loc38)
      linalg.yield %242 : f32 loc(#loc38)
    } -> tensor<32x4x8x8xf32> loc(#loc38)
    %184 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%183 : tensor<32x4x8x8xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc1)), %out: f32 loc("layers.2"(#loc1))):
      %242 = math.exp %in : f32 loc(#loc38)
      linalg.yield %242 : f32 loc(#loc38)
    } -> tensor<32x4x8x8xf32> loc(#loc38)
    %185 = linalg.generic {indexing_maps = [#map6, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%184 : tensor<32x4x8x8xf32>) outs(%51 : tensor<32x4x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc1)), %out: f32 loc("layers.2"(#loc1))):
      %242 = arith.addf %in, %out : f32 loc(#loc38)
      linalg.yield %242 : f32 loc(#loc38)
    } -> tensor<32x4x8x1xf32> loc(#loc38)
    %186 = linalg.generic {indexing_maps = [#map6, #map8, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%184, %185 : tensor<32x4x8x8xf32>, tensor<32x4x8x1xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc1)), %in_91: f32 loc("layers.2"(#loc1)), %out: f32 loc("layers.2"(#loc1))):
      %242 = arith.divf %in, %in_91 : f32 loc(#loc38)
      linalg.yield %242 : f32 loc(#loc38)
    } -> tensor<32x4x8x8xf32> loc(#loc38)
    %187 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_76 : tensor<32x4x8x8xf32>) outs(%54 : tensor<32x4x8x8xi1>) {
    ^bb0(%in: f32 loc("layers.2"(#loc1)), %out: i1 loc("layers.2"(#loc1))):
      %242 = arith.extf %in : f32 to f64 loc(#loc38)
      %243 = arith.cmpf oeq, %242, %cst_5 : f64 loc(#loc38)
      linalg.yield %243 : i1 loc(#loc38)
    } -> tensor<32x4x8x8xi1> loc(#loc38)
    %188 = linalg.generic {indexing_maps = [#map6, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%187 : tensor<32x4x8x8xi1>) outs(%57 : tensor<32x4x8x1xi1>) {
    ^bb0(%in: i1 loc("layers.2"(#loc1)), %out: i1 loc("layers.2"(#loc1))):
      %242 = arith.andi %in, %out : i1 loc(#loc38)
      linalg.yield %242 : i1 loc(#loc38)
    } -> tensor<32x4x8x1xi1> loc(#loc38)
    %189 = linalg.generic {indexing_maps = [#map8, #map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%188, %cst_4, %186 : tensor<32x4x8x1xi1>, tensor<32x4x8x8xf32>, tensor<32x4x8x8xf32>) outs(%47 : tensor<32x4x8x8xf32>) {
    ^bb0(%in: i1 loc("layers.2"(#loc1)), %in_91: f32 loc("layers.0"(#loc1)), %in_92: f32 loc("layers.2"(#loc1)), %out: f32 loc("layers.2"(#loc1))):
      %242 = arith.select %in, %in_91, %in_92 : f32 loc(#loc38)
      linalg.yield %242 : f32 loc(#loc38)
    } -> tensor<32x4x8x8xf32> loc(#loc38)
    %collapsed_78 = tensor.collapse_shape %189 [[0, 1], [2], [3]] : tensor<32x4x8x8xf32> into tensor<128x8x8xf32> loc(#loc38)
    %collapsed_79 = tensor.collapse_shape %transposed_72 [[0, 1], [2], [3]] : tensor<32x4x8x12xf32> into tensor<128x8x12xf32> loc(#loc38)
    %190 = linalg.batch_matmul ins(%collapsed_78, %collapsed_79 : tensor<128x8x8xf32>, tensor<128x8x12xf32>) outs(%61 : tensor<128x8x12xf32>) -> tensor<128x8x12xf32> loc(#loc38)
    %expanded_80 = tensor.expand_shape %190 [[0, 1], [2], [3]] output_shape [32, 4, 8, 12] : tensor<128x8x12xf32> into tensor<32x4x8x12xf32> loc(#loc38)
    %transposed_81 = linalg.transpose ins(%expanded_80 : tensor<32x4x8x12xf32>) outs(%63 : tensor<32x8x4x12xf32>) permutation = [0, 2, 1, 3]  loc(#loc39)
    %collapsed_82 = tensor.collapse_shape %transposed_81 [[0], [1], [2, 3]] : tensor<32x8x4x12xf32> into tensor<32x8x48xf32> loc(#loc39)
    %transposed_83 = linalg.transpose ins(%layers.2.mix.weight : tensor<48x48xf32>) outs(%28 : tensor<48x48xf32>) permutation = [1, 0]  loc(#loc40)
    %191 = linalg.generic {indexing_maps = [#map3, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_83 : tensor<48x48xf32>) outs(%64 : tensor<32x48x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.mix"(#loc5)), %out: f32 loc("layers.2.mix"(#loc5))):
      linalg.yield %in : f32 loc(#loc40)
    } -> tensor<32x48x48xf32> loc(#loc40)
    %192 = linalg.batch_matmul ins(%collapsed_82, %191 : tensor<32x8x48xf32>, tensor<32x48x48xf32>) outs(%66 : tensor<32x8x48xf32>) -> tensor<32x8x48xf32> loc(#loc40)
    %193 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%192, %layers.2.mix.bias : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.mix"(#loc5)), %in_91: f32 loc("layers.2.mix"(#loc5)), %out: f32 loc("layers.2.mix"(#loc5))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc40)
      linalg.yield %242 : f32 loc(#loc40)
    } -> tensor<32x8x48xf32> loc(#loc40)
    %194 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%156, %193 : tensor<32x8x48xf32>, tensor<32x8x48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.1"(#loc6)), %in_91: f32 loc("layers.2.mix"(#loc5)), %out: f32 loc("layers.2"(#loc5))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc39)
      linalg.yield %242 : f32 loc(#loc39)
    } -> tensor<32x8x48xf32> loc(#loc39)
    %195 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%194 : tensor<32x8x48xf32>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f32 loc("layers.2"(#loc5)), %out: f64 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.extf %in : f32 to f64 loc(#loc41)
      linalg.yield %242 : f64 loc(#loc41)
    } -> tensor<32x8x48xf64> loc(#loc41)
    %196 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%195 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.2.mlp_norm"(#loc6)), %out: f64 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %out : f64 loc(#loc41)
      linalg.yield %242 : f64 loc(#loc41)
    } -> tensor<32x8x1xf64> loc(#loc41)
    %197 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%196 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.2.mlp_norm"(#loc6)), %out: f64 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc41)
      linalg.yield %242 : f64 loc(#loc41)
    } -> tensor<32x8x1xf64> loc(#loc41)
    %198 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%195, %197 : tensor<32x8x48xf64>, tensor<32x8x1xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.2.mlp_norm"(#loc6)), %in_91: f64 loc("layers.2.mlp_norm"(#loc6)), %out: f64 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.subf %in, %in_91 : f64 loc(#loc41)
      linalg.yield %242 : f64 loc(#loc41)
    } -> tensor<32x8x48xf64> loc(#loc41)
    %199 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%198, %198 : tensor<32x8x48xf64>, tensor<32x8x48xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("layers.2.mlp_norm"(#loc6)), %in_91: f64 loc("layers.2.mlp_norm"(#loc6)), %out: f64 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.mulf %in, %in_91 : f64 loc(#loc41)
      linalg.yield %242 : f64 loc(#loc41)
    } -> tensor<32x8x48xf64> loc(#loc41)
    %200 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%199 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.2.mlp_norm"(#loc6)), %out: f64 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %out : f64 loc(#loc41)
      linalg.yield %242 : f64 loc(#loc41)
    } -> tensor<32x8x1xf64> loc(#loc41)
    %201 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%200 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("layers.2.mlp_norm"(#loc6)), %out: f64 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc41)
      linalg.yield %242 : f64 loc(#loc41)
    } -> tensor<32x8x1xf64> loc(#loc41)
    %202 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%201 : tensor<32x8x1xf64>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f64 loc("layers.2.mlp_norm"(#loc6)), %out: f32 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.truncf %in : f64 to f32 loc(#loc41)
      linalg.yield %242 : f32 loc(#loc41)
    } -> tensor<32x8x1xf32> loc(#loc41)
    %203 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%194 : tensor<32x8x48xf32>) outs(%19 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc5)), %out: f32 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %out : f32 loc(#loc41)
      linalg.yield %242 : f32 loc(#loc41)
    } -> tensor<32x8x1xf32> loc(#loc41)
    %204 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%203 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.2.mlp_norm"(#loc6)), %out: f32 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.divf %in, %cst_9 : f32 loc(#loc41)
      linalg.yield %242 : f32 loc(#loc41)
    } -> tensor<32x8x1xf32> loc(#loc41)
    %205 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%202 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.2.mlp_norm"(#loc6)), %out: f32 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.truncf %cst_7 : f64 to f32 loc(#loc41)
      %243 = arith.addf %in, %242 : f32 loc(#loc41)
      linalg.yield %243 : f32 loc(#loc41)
    } -> tensor<32x8x1xf32> loc(#loc41)
    %206 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%205 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.2.mlp_norm"(#loc6)), %out: f32 loc("layers.2.mlp_norm"(#loc6))):
      %242 = math.rsqrt %in : f32 loc(#loc41)
      linalg.yield %242 : f32 loc(#loc41)
    } -> tensor<32x8x1xf32> loc(#loc41)
    %207 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%194, %204 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc5)), %in_91: f32 loc("layers.2.mlp_norm"(#loc6)), %out: f32 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.subf %in, %in_91 : f32 loc(#loc41)
      linalg.yield %242 : f32 loc(#loc41)
    } -> tensor<32x8x48xf32> loc(#loc41)
    %208 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%207, %206 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.mlp_norm"(#loc6)), %in_91: f32 loc("layers.2.mlp_norm"(#loc6)), %out: f32 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc41)
      linalg.yield %242 : f32 loc(#loc41)
    } -> tensor<32x8x48xf32> loc(#loc41)
    %209 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%208, %layers.2.mlp_norm.weight : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.mlp_norm"(#loc6)), %in_91: f32 loc("layers.2.mlp_norm"(#loc6)), %out: f32 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc41)
      linalg.yield %242 : f32 loc(#loc41)
    } -> tensor<32x8x48xf32> loc(#loc41)
    %210 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%209, %layers.2.mlp_norm.bias : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.mlp_norm"(#loc6)), %in_91: f32 loc("layers.2.mlp_norm"(#loc6)), %out: f32 loc("layers.2.mlp_norm"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc41)
      linalg.yield %242 : f32 loc(#loc41)
    } -> tensor<32x8x48xf32> loc(#loc41)
    %collapsed_84 = tensor.collapse_shape %210 [[0, 1], [2]] : tensor<32x8x48xf32> into tensor<256x48xf32> loc(#loc42)
    %transposed_85 = linalg.transpose ins(%layers.2.up.weight : tensor<96x48xf32>) outs(%86 : tensor<48x96xf32>) permutation = [1, 0]  loc(#loc42)
    %211 = linalg.matmul ins(%collapsed_84, %transposed_85 : tensor<256x48xf32>, tensor<48x96xf32>) outs(%88 : tensor<256x96xf32>) -> tensor<256x96xf32> loc(#loc42)
    %212 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%211, %layers.2.up.bias : tensor<256x96xf32>, tensor<96xf32>) outs(%87 : tensor<256x96xf32>) {
    ^bb0(%in: f32 loc("layers.2.up"(#loc6)), %in_91: f32 loc("layers.2.up"(#loc6)), %out: f32 loc("layers.2.up"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc42)
      linalg.yield %242 : f32 loc(#loc42)
    } -> tensor<256x96xf32> loc(#loc42)
    %expanded_86 = tensor.expand_shape %212 [[0, 1], [2]] output_shape [32, 8, 96] : tensor<256x96xf32> into tensor<32x8x96xf32> loc(#loc42)
    %213 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_86 : tensor<32x8x96xf32>) outs(%91 : tensor<32x8x96xf32>) {
    ^bb0(%in: f32 loc("layers.2.up"(#loc6)), %out: f32 loc("layers.2"(#loc6))):
      %242 = arith.divf %in, %cst_10 : f32 loc(#loc43)
      %243 = math.erf %242 : f32 loc(#loc43)
      %244 = arith.addf %243, %cst_2 : f32 loc(#loc43)
      %245 = arith.mulf %244, %cst_3 : f32 loc(#loc43)
      %246 = arith.mulf %in, %245 : f32 loc(#loc43)
      linalg.yield %246 : f32 loc(#loc43)
    } -> tensor<32x8x96xf32> loc(#loc43)
    %collapsed_87 = tensor.collapse_shape %213 [[0, 1], [2]] : tensor<32x8x96xf32> into tensor<256x96xf32> loc(#loc44)
    %transposed_88 = linalg.transpose ins(%layers.2.down.weight : tensor<48x96xf32>) outs(%93 : tensor<96x48xf32>) permutation = [1, 0]  loc(#loc44)
    %214 = linalg.matmul ins(%collapsed_87, %transposed_88 : tensor<256x96xf32>, tensor<96x48xf32>) outs(%2 : tensor<256x48xf32>) -> tensor<256x48xf32> loc(#loc44)
    %215 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%214, %layers.2.down.bias : tensor<256x48xf32>, tensor<48xf32>) outs(%1 : tensor<256x48xf32>) {
    ^bb0(%in: f32 loc("layers.2.down"(#loc6)), %in_91: f32 loc("layers.2.down"(#loc6)), %out: f32 loc("layers.2.down"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc44)
      linalg.yield %242 : f32 loc(#loc44)
    } -> tensor<256x48xf32> loc(#loc44)
    %expanded_89 = tensor.expand_shape %215 [[0, 1], [2]] output_shape [32, 8, 48] : tensor<256x48xf32> into tensor<32x8x48xf32> loc(#loc44)
    %216 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%194, %expanded_89 : tensor<32x8x48xf32>, tensor<32x8x48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc5)), %in_91: f32 loc("layers.2.down"(#loc6)), %out: f32 loc("layers.2"(#loc6))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc43)
      linalg.yield %242 : f32 loc(#loc43)
    } -> tensor<32x8x48xf32> loc(#loc43)
    %217 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%216 : tensor<32x8x48xf32>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f32 loc("layers.2"(#loc6)), %out: f64 loc("norm"(#loc7))):
      %242 = arith.extf %in : f32 to f64 loc(#loc45)
      linalg.yield %242 : f64 loc(#loc45)
    } -> tensor<32x8x48xf64> loc(#loc45)
    %218 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%217 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("norm"(#loc7)), %out: f64 loc("norm"(#loc7))):
      %242 = arith.addf %in, %out : f64 loc(#loc45)
      linalg.yield %242 : f64 loc(#loc45)
    } -> tensor<32x8x1xf64> loc(#loc45)
    %219 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%218 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("norm"(#loc7)), %out: f64 loc("norm"(#loc7))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc45)
      linalg.yield %242 : f64 loc(#loc45)
    } -> tensor<32x8x1xf64> loc(#loc45)
    %220 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%217, %219 : tensor<32x8x48xf64>, tensor<32x8x1xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("norm"(#loc7)), %in_91: f64 loc("norm"(#loc7)), %out: f64 loc("norm"(#loc7))):
      %242 = arith.subf %in, %in_91 : f64 loc(#loc45)
      linalg.yield %242 : f64 loc(#loc45)
    } -> tensor<32x8x48xf64> loc(#loc45)
    %221 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%220, %220 : tensor<32x8x48xf64>, tensor<32x8x48xf64>) outs(%7 : tensor<32x8x48xf64>) {
    ^bb0(%in: f64 loc("norm"(#loc7)), %in_91: f64 loc("norm"(#loc7)), %out: f64 loc("norm"(#loc7))):
      %242 = arith.mulf %in, %in_91 : f64 loc(#loc45)
      linalg.yield %242 : f64 loc(#loc45)
    } -> tensor<32x8x48xf64> loc(#loc45)
    %222 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%221 : tensor<32x8x48xf64>) outs(%10 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("norm"(#loc7)), %out: f64 loc("norm"(#loc7))):
      %242 = arith.addf %in, %out : f64 loc(#loc45)
      linalg.yield %242 : f64 loc(#loc45)
    } -> tensor<32x8x1xf64> loc(#loc45)
    %223 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%222 : tensor<32x8x1xf64>) outs(%9 : tensor<32x8x1xf64>) {
    ^bb0(%in: f64 loc("norm"(#loc7)), %out: f64 loc("norm"(#loc7))):
      %242 = arith.divf %in, %cst_8 : f64 loc(#loc45)
      linalg.yield %242 : f64 loc(#loc45)
    } -> tensor<32x8x1xf64> loc(#loc45)
    %224 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%223 : tensor<32x8x1xf64>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f64 loc("norm"(#loc7)), %out: f32 loc("norm"(#loc7))):
      %242 = arith.truncf %in : f64 to f32 loc(#loc45)
      linalg.yield %242 : f32 loc(#loc45)
    } -> tensor<32x8x1xf32> loc(#loc45)
    %225 = linalg.generic {indexing_maps = [#map2, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%216 : tensor<32x8x48xf32>) outs(%19 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc6)), %out: f32 loc("norm"(#loc7))):
      %242 = arith.addf %in, %out : f32 loc(#loc45)
      linalg.yield %242 : f32 loc(#loc45)
    } -> tensor<32x8x1xf32> loc(#loc45)
    %226 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%225 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("norm"(#loc7)), %out: f32 loc("norm"(#loc7))):
      %242 = arith.divf %in, %cst_9 : f32 loc(#loc45)
      linalg.yield %242 : f32 loc(#loc45)
    } -> tensor<32x8x1xf32> loc(#loc45)
    %227 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%224 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("norm"(#loc7)), %out: f32 loc("norm"(#loc7))):
      %242 = arith.truncf %cst_7 : f64 to f32 loc(#loc45)
      %243 = arith.addf %in, %242 : f32 loc(#loc45)
      linalg.yield %243 : f32 loc(#loc45)
    } -> tensor<32x8x1xf32> loc(#loc45)
    %228 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%227 : tensor<32x8x1xf32>) outs(%17 : tensor<32x8x1xf32>) {
    ^bb0(%in: f32 loc("norm"(#loc7)), %out: f32 loc("norm"(#loc7))):
      %242 = math.rsqrt %in : f32 loc(#loc45)
      linalg.yield %242 : f32 loc(#loc45)
    } -> tensor<32x8x1xf32> loc(#loc45)
    %229 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%216, %226 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("layers.2"(#loc6)), %in_91: f32 loc("norm"(#loc7)), %out: f32 loc("norm"(#loc7))):
      %242 = arith.subf %in, %in_91 : f32 loc(#loc45)
      linalg.yield %242 : f32 loc(#loc45)
    } -> tensor<32x8x48xf32> loc(#loc45)
    %230 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%229, %228 : tensor<32x8x48xf32>, tensor<32x8x1xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("norm"(#loc7)), %in_91: f32 loc("norm"(#loc7)), %out: f32 loc("norm"(#loc7))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc45)
      linalg.yield %242 : f32 loc(#loc45)
    } -> tensor<32x8x48xf32> loc(#loc45)
    %231 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%230, %norm.weight : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("norm"(#loc7)), %in_91: f32 loc("norm"(#loc7)), %out: f32 loc("norm"(#loc7))):
      %242 = arith.mulf %in, %in_91 : f32 loc(#loc45)
      linalg.yield %242 : f32 loc(#loc45)
    } -> tensor<32x8x48xf32> loc(#loc45)
    %232 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%231, %norm.bias : tensor<32x8x48xf32>, tensor<48xf32>) outs(%5 : tensor<32x8x48xf32>) {
    ^bb0(%in: f32 loc("norm"(#loc7)), %in_91: f32 loc("norm"(#loc7)), %out: f32 loc("norm"(#loc7))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc45)
      linalg.yield %242 : f32 loc(#loc45)
    } -> tensor<32x8x48xf32> loc(#loc45)
    %233 = tensor.empty() : tensor<32x48xf32> loc(#loc7)
    %234 = linalg.fill ins(%cst : f32) outs(%233 : tensor<32x48xf32>) -> tensor<32x48xf32> loc(#loc7)
    %235 = linalg.generic {indexing_maps = [#map2, #map9], iterator_types = ["parallel", "reduction", "parallel"]} ins(%232 : tensor<32x8x48xf32>) outs(%234 : tensor<32x48xf32>) {
    ^bb0(%in: f32 loc("norm"(#loc7)), %out: f32 loc("examples/digits/train.py":52:0)):
      %242 = arith.addf %in, %out : f32 loc(#loc7)
      linalg.yield %242 : f32 loc(#loc7)
    } -> tensor<32x48xf32> loc(#loc7)
    %236 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%235 : tensor<32x48xf32>) outs(%233 : tensor<32x48xf32>) {
    ^bb0(%in: f32 loc("examples/digits/train.py":52:0), %out: f32 loc("examples/digits/train.py":52:0)):
      %242 = arith.divf %in, %cst_11 : f32 loc(#loc7)
      linalg.yield %242 : f32 loc(#loc7)
    } -> tensor<32x48xf32> loc(#loc7)
    %237 = tensor.empty() : tensor<48x10xf32> loc(#loc46)
    %transposed_90 = linalg.transpose ins(%classify.weight : tensor<10x48xf32>) outs(%237 : tensor<48x10xf32>) permutation = [1, 0]  loc(#loc46)
    %238 = tensor.empty() : tensor<32x10xf32> loc(#loc46)
    %239 = linalg.fill ins(%cst : f32) outs(%238 : tensor<32x10xf32>) -> tensor<32x10xf32> loc(#loc46)
    %240 = linalg.matmul ins(%236, %transposed_90 : tensor<32x48xf32>, tensor<48x10xf32>) outs(%239 : tensor<32x10xf32>) -> tensor<32x10xf32> loc(#loc46)
    %241 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%240, %classify.bias : tensor<32x10xf32>, tensor<10xf32>) outs(%238 : tensor<32x10xf32>) {
    ^bb0(%in: f32 loc("classify"(#loc7)), %in_91: f32 loc("classify"(#loc7)), %out: f32 loc("classify"(#loc7))):
      %242 = arith.addf %in, %in_91 : f32 loc(#loc46)
      linalg.yield %242 : f32 loc(#loc46)
    } -> tensor<32x10xf32> loc(#loc46)
    return %241 : tensor<32x10xf32> loc(#loc)
  } loc(#loc)
} loc(#loc)
