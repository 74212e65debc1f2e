#include "Importer.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace tilec::importing {

Value Importer::importConstant(Attribute value, Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (shaped && !isa<RankedTensorType>(type))
    fail("only tensors and scalars are supported");
  TensorType result{machineTypeOf(type), shaped ? shaped.getShape().vec() : Shape()};
  checkShape(result.shape);
  if (product(result.shape) == 0)
    return builder.splat(result, 0);
  if (auto dense = dyn_cast<DenseElementsAttr>(value); dense && dense.isSplat())
    value = dense.getSplatValue<Attribute>();
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return builder.splat(result, integer.getValue().getZExtValue());
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getType().isF64()
               ? builder.number(result, real.getValueAsDouble())
               : builder.splat(result, real.getValue().bitcastToAPInt().getZExtValue());

  if (auto sparse = dyn_cast<SparseElementsAttr>(value); sparse && product(result.shape) < 1 << 28)
    value = DenseElementsAttr::get(shaped, llvm::to_vector(sparse.getValues<Attribute>()));
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (resource && !resource.getRawHandle().getBlob()) {
    if (!options.withoutWeights)
      fail(
          "the weights were left out of this file (dense_resource<{}> has no data); export it with "
          "them, or plan without them with --no-weights",
          resource.getRawHandle().getKey().str());
    return builder.create<graph::WeightOp>(result, fmt::format("elided.{}.weight", elided++));
  }
  if (!resource && !isa<DenseIntOrFPElementsAttr>(value))
    fail("its value is neither dense<…> nor dense_resource<…>");
  return builder.create<graph::LiteralOp>(result, cast<ElementsAttr>(value));
}

Value Importer::importGlobal(Operation *load, SymbolRefAttr name) {
  auto global = symbols.lookupNearestSymbolFrom<ml_program::GlobalOp>(load, name);
  if (!global || global.getIsMutable() || !global.getValueAttr())
    fail("a global must be constant, and have a value");
  if (!isa<ml_program::ExternAttr>(global.getValueAttr()))
    return importConstant(global.getValueAttr(), global.getType());
  auto tensor = dyn_cast<RankedTensorType>(global.getType());
  if (!tensor || !tensor.hasStaticShape())
    fail("a weight must be a tensor with a static shape");
  TensorType type = resolve(tensor, {});
  return product(type.shape) ? builder.create<graph::WeightOp>(type, global.getSymName())
                             : builder.splat(type, 0);
}

} // namespace tilec::importing
