#include "tilec/Dialect/TMTensor/IR/TMTensorOps.h"

#include "tilec/Dialect/TMTensor/IR/dialect-defs.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/TMTensor/IR/op-defs.inc"

void tilec::tm_tensor::TMTensorDialect::initialize() {
  addOperations<AttentionOp, ScanOp, ScatterOp, SortOp, YieldOp>();
}
