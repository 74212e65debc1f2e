#include "Importer.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "tilec/Support/Limits.h"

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

llvm::SetVector<Operation *> globalsAccessedBy(Operation *op, bool onlyWritten) {
  SymbolTableCollection symbols;
  llvm::SetVector<Operation *> globals, scopes;
  scopes.insert(op);
  for (size_t next = 0; next < scopes.size(); ++next)
    scopes[next]->walk([&](Operation *inner) {
      if (auto call = dyn_cast<func::CallOp>(inner)) {
        if (Operation *callee = symbols.lookupNearestSymbolFrom(call, call.getCalleeAttr()))
          scopes.insert(callee);
      } else if (isa<ml_program::GlobalStoreOp>(inner) ||
                 (!onlyWritten && isa<ml_program::GlobalLoadOp>(inner))) {
        auto global = symbols.lookupNearestSymbolFrom<ml_program::GlobalOp>(
            inner, inner->getAttrOfType<SymbolRefAttr>("global"));
        if (global && global.getIsMutable())
          globals.insert(global);
      }
    });
  return globals;
}

ml_program::GlobalOp Importer::globalOf(Operation *access) {
  auto global = symbols.lookupNearestSymbolFrom<ml_program::GlobalOp>(
      access, access->getAttrOfType<SymbolRefAttr>("global"));
  if (!global || (global.getIsMutable() && !state.contains(global)))
    fail("it must name a global, which is mutable only if it is not loaded as a constant");
  return global;
}

void Importer::importStore(ml_program::GlobalStoreOp store) {
  Value next = (*this)[store.getValue()], &present = state[globalOf(store)];
  if (!present || next.getType() != present.getType())
    fail("it must store a value of its global's shape, in a mutable global");
  present = next;
}

Value Importer::importGlobal(ml_program::GlobalOp global) {
  auto tensor = dyn_cast<RankedTensorType>(global.getType());
  if (isa<ShapedType>(global.getType()) && (!tensor || !tensor.hasStaticShape()))
    fail("a global must be a scalar, or a tensor with a static shape");
  TensorType type{machineTypeOf(global.getType()), tensor ? tensor.getShape().vec() : Shape()};
  checkShape(type.shape, limits::elements);
  if (!global.getValueAttr())
    return builder.splat(type, 0);
  if (!isa<ml_program::ExternAttr>(global.getValueAttr()))
    return importConstant(global.getValueAttr(), global.getType());
  return product(type.shape) ? builder.create<graph::WeightOp>(type, global.getSymName())
                             : builder.splat(type, 0);
}

} // namespace tilec::importing
