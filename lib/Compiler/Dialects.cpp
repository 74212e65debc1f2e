#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "tilec/Compiler/Passes.h"
#include "tilec/Dialect/Exchange/IR/ExchangeOps.h"
#include "tilec/Dialect/TMTensor/IR/TMTensorOps.h"

using namespace mlir;

void tilec::registerLevels(DialectRegistry &registry) {
  registry.insert<func::FuncDialect, graph::GraphDialect, mid::MidDialect, tile::TileDialect,
                  exchange::ExchangeDialect>();
}

void tilec::registerDialects(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, index::IndexDialect, linalg::LinalgDialect, math::MathDialect,
                  ml_program::MLProgramDialect, scf::SCFDialect, tensor::TensorDialect,
                  tosa::TosaDialect, tm_tensor::TMTensorDialect>();
  // These are parsed only so that each of their ops can be refused by name.
  registry.insert<bufferization::BufferizationDialect, complex::ComplexDialect,
                  memref::MemRefDialect>();
  registerLevels(registry);
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
}
