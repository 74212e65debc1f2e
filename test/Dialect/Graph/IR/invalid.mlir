// RUN: tile-opt %s --split-input-file --verify-diagnostics

// d1 + 1 reaches 8, and the last column is 7.
func.func @view_past_the_end(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{its index map reaches outside its source}}
  %0 = graph.view %x <[4, 8] -> [d0, d1 + 1]> : tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @view_of_another_shape(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{its index map gives another shape than its result has}}
  %0 = graph.view %x <[8, 4] -> [d1, d0]> : tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @unknown_digit(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{expected one of 2 digits}}
  %0 = graph.view %x <[4, 8] -> [d0, d2]> : tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @literal_of_another_shape() {
  // expected-error @+1 {{has a value of another shape than its result}}
  %0 = graph.literal dense<1> : tensor<2xi32> -> tensor<3xi32>
  return
}

// -----

func.func @concat_too_long(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{its operands have 8 elements along its axis, and its result 9}}
  %0 = graph.concat %x, %x along 0 : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<9x8xf32>
  return
}

// -----

func.func @concat_too_wide(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{its operands differ along another axis than 0}}
  %0 = graph.concat %x, %x along 0 : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<8x9xf32>
  return
}

// -----

func.func @concat_without_axis(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{has no axis 2}}
  %0 = graph.concat %x, %x along 2 : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<8x8xf32>
  return
}

// -----

func.func @inner_axes_differ(%x: tensor<4x8xf32>, %w: tensor<5x7xf32>) {
  // expected-error @+1 {{operand 1 must be 5x8xf32, not 5x7xf32}}
  %0 = graph.contract(%x, %w) : (tensor<4x8xf32>, tensor<5x7xf32>) -> tensor<4x5xf32>
  return
}

// -----

func.func @no_such_matrix_mode(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{multiplies f8 to f16, f16 to f16 or f32, or f32 to f32}}
  %0 = graph.contract(%x, %x) : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x4xf16>
  return
}

// -----

func.func @map_does_not_broadcast(%x: tensor<4x8xf32>, %row: tensor<8xf32>) {
  // expected-error @+1 {{operand 1 must be 4x8xf32, not 8xf32}}
  %0 = graph.map <"a = in1:f32; yield a">(%x, %row) : (tensor<4x8xf32>, tensor<8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @map_reads_a_position() {
  // expected-error @+1 {{its program may not read positions}}
  %0 = graph.map <"a = index0:i64; yield a">() : () -> tensor<4xi64>
  return
}

// -----

func.func @reduce_along_the_last_axis(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{result 0 must be 8xf32, not 4xf32}}
  %0 = graph.reduce "sum"(%x) : (tensor<4x8xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @unknown_combination(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{mean}}
  %0 = graph.reduce "mean"(%x) : (tensor<4x8xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @layer_norm_without_bias(%x: tensor<4x8xf32>, %gain: tensor<8xf32>) {
  // expected-error @+1 {{needs 3 operands, not 2}}
  %0 = graph.norm "layer"(%x, %gain) {factor = 0.0} : (tensor<4x8xf32>, tensor<8xf32>) -> tensor<4x8xf32>
  return
}

// -----

// Query 3 would see key 3 + 1, and there are four.
func.func @diagonal_past_the_keys(%q: tensor<1x4x8xf32>) {
  // expected-error @+1 {{its diagonal runs past the last key}}
  %0 = graph.attention(%q, %q, %q) {diagonal = 1, factor = 1.0} : (tensor<1x4x8xf32>, tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @missing_expression() {
  // expected-error @+1 {{there is no constant expression 'w'}}
  %0 = graph.constant [@w] : tensor<8xf32>
  return
}

// -----

graph.expression @w {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w : tensor<8xf32>
}
func.func @layers_outside_a_repeat() {
  // expected-error @+1 {{names 2 expressions for 1 iterations}}
  %0 = graph.constant [@w, @w] : tensor<8xf32>
  return
}

// -----

graph.expression @w {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w : tensor<8xf32>
}
func.func @constant_of_another_type() {
  // expected-error @+1 {{has another type than its expressions}}
  %0 = graph.constant [@w] : tensor<8xf16>
  return
}

// -----

// expected-error @+1 {{must take nothing and yield one value}}
graph.expression @two_values {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w, %w : tensor<8xf32>, tensor<8xf32>
}

// -----

func.func @repeat_changes_type(%x: tensor<4x8xf32>, %other: tensor<8xf32>) {
  // expected-error @+1 {{its operands, arguments, yields and results must have the same types}}
  %0 = graph.repeat 2(%x) : (tensor<4x8xf32>) -> tensor<4x8xf32> {
  ^body(%carried: tensor<4x8xf32>):
    graph.yield %other : tensor<8xf32>
  }
  return
}

// -----

func.func @slice_of_another_length(%x: tensor<4x8xf32>) {
  %0 = graph.repeat 3() : () -> tensor<3x8xf32> {
    // expected-error @+1 {{needs a stack of 3 rows}}
    %row = graph.slice %x : tensor<4x8xf32> -> tensor<8xf32>
    graph.yield %row : tensor<8xf32>
  }
  return
}

// -----

func.func @stack_of_another_length(%x: tensor<8xf32>) {
  // expected-error @+1 {{result 0 must be a stack of the 3 rows that it yields}}
  %0 = graph.repeat 3() : () -> tensor<4x8xf32> {
    graph.yield %x : tensor<8xf32>
  }
  return
}
