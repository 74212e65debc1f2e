// RUN: tile-opt %s --split-batch='replicas=4' | FileCheck %s --check-prefix=REPLICAS
// RUN: tile-opt %s --split-batch='microbatches=3' | FileCheck %s --check-prefix=MICRO
// RUN: not tile-opt %s --split-batch='replicas=7' 2>&1 | FileCheck %s --check-prefix=MANY

// The softmax mixes a row's columns, so the 6 rows are the items. Four replicas take 2 at most.
// REPLICAS: batches = [6]
// REPLICAS: graph.softmax(%arg0) : (tensor<2x8xf32>) -> tensor<2x8xf32>

// MICRO: graph.repeat 3()
// MICRO: graph.softmax(%{{.*}}) : (tensor<2x8xf32>) -> tensor<2x8xf32>

// MANY: the model has 6 independent items, which cannot be shared among 7 replicas
func.func @main(%x: tensor<6x8xf32>) -> tensor<6x8xf32> {
  %y = graph.softmax(%x) : (tensor<6x8xf32>) -> tensor<6x8xf32>
  return %y : tensor<6x8xf32>
}
