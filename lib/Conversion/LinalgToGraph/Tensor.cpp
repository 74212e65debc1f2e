#include "Importer.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilec::importing {

namespace {

using enum Opcode;
constexpr ScalarType i64 = ScalarType::I64;

/// A strided block of a tensor. Its offsets may depend on data.
struct Window {
  Window(Importer &importer, ArrayRef<OpFoldResult> starts, Shape sizes, Shape strides,
         const Shape &tensor)
      : sizes(std::move(sizes)), strides(std::move(strides)) {
    checkShape(this->sizes);
    for (OpFoldResult start : starts) {
      auto value = dyn_cast<Value>(start);
      origin.push_back(value ? importer[value]
                             : importer.builder.splat({i64, {}}, importer.sizeOf(start)));
      if (std::optional<Shape> known = importer.integersOf(origin.back()))
        offsets.push_back(known->front());
    }
    for (auto [start, size, stride, extent] : llvm::zip(origin, this->sizes, this->strides, tensor))
      if (Expression e({}); !isStatic() && size > 0 && stride > 0)
        restrictSubscript(importer, e, e.leaf(start), extent - (size - 1) * stride);
    if (isStatic() && product(this->sizes) &&
        !IndexMap::slice(tensor, this->sizes, offsets, this->strides).guards.empty())
      fail("it reaches outside its tensor");
  }

  Window(Importer &importer, OffsetSizeAndStrideOpInterface op, const Shape &tensor)
      : Window(importer, op.getMixedOffsets(), importer.sizesOf(op.getMixedSizes()),
               importer.sizesOf(op.getMixedStrides()), tensor) {}

  bool isStatic() const { return offsets.size() == origin.size(); }

  std::vector<Id> subscripts(Builder &builder, Expression &e) const {
    std::vector<Id> ids;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      Id along = e.apply(Mul, e.leaf(builder.iota(sizes, axis)), e.integer(i64, strides[axis]));
      ids.push_back(e.apply(Add, along, e.leaf(builder.broadcast(origin[axis], sizes))));
    }
    return ids;
  }

  Values origin;
  Shape offsets, sizes, strides;
};

/// `block` at its place in a tensor of `shape`, with `fill` all around and between.
Value spreadOut(Builder &builder, Value block, const Window &window, const Shape &shape,
                uint64_t fill) {
  size_t rank = shape.size();
  IndexMap dilated;
  Shape back;
  for (size_t axis = 0; axis < rank; ++axis) {
    dilated.digits.push_back({window.sizes[axis], window.strides[axis]});
    dilated.source.push_back({0, Shape(2 * rank, 0)});
    dilated.guards.push_back({dilated.source.back(), 1});
    dilated.source.back().steps[2 * axis] = dilated.guards.back().value.steps[2 * axis + 1] = 1;
    back.push_back(-window.offsets[axis]);
  }
  dilated.simplify();
  return builder.slice(builder.view(block, dilated, fill), back, shape, {}, fill);
}

Value insert(Builder &builder, Value source, Value target, const Window &window) {
  Shape shape = shapeOf(target);
  Value block = builder.reshape(source, window.sizes);
  if (graph::isEmpty(block))
    return target;
  if (!window.isStatic() ||
      llvm::any_of(window.strides, [](int64_t stride) { return stride < 1; })) {
    Expression e(window.sizes);
    return scatter(builder, e, target, window.subscripts(builder, e), e.leaf(block),
                   overwrite(elementOf(block)));
  }
  if (std::optional<uint64_t> fill = splatOf(graph::termOf(target)))
    return spreadOut(builder, block, window, shape, *fill);

  Shape partial = firstIntegers(shape.size());
  std::erase_if(partial, [&](int64_t axis) { return window.sizes[axis] == shape[axis]; });
  if (partial.empty())
    return block;
  if (size_t axis = partial[0]; partial.size() == 1 && window.strides[axis] == 1) {
    int64_t first = window.offsets[axis], end = first + window.sizes[axis];
    return builder.concat({builder.sliceAlong(target, axis, 0, first), block,
                           builder.sliceAlong(target, axis, end, shape[axis] - end)},
                          axis);
  }
  Expression e(shape);
  Id inside = e.leaf(
      spreadOut(builder, builder.splat({ScalarType::I1, window.sizes}, 1), window, shape, 0));
  Id fresh = e.leaf(spreadOut(builder, block, window, shape, 0));
  return e.materialize(builder, e.select(inside, fresh, e.leaf(target)));
}

/// A tensor whose elements a block computes from their position.
Value generate(Importer &importer, Block &body, const Shape &shape) {
  checkShape(shape);
  Expression e(shape);
  ScalarImporter scalars(importer, e);
  std::vector<Id> position;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    position.push_back(scalars.position(axis));
  return e.materialize(importer.builder, scalars.importBlock(body, position)[0]);
}

Value pad(Importer &importer, tensor::PadOp op) {
  Value source = importer[op.getSource()];
  Shape sizes = shapeOf(source), shape = importer.sizesOf(op.getMixedHighPad()), back;
  for (auto [extent, size, low] : llvm::zip(shape, sizes, importer.sizesOf(op.getMixedLowPad()))) {
    extent = checkedAdd(extent, checkedAdd(size, low));
    back.push_back(-low);
  }
  Value around = generate(importer, *op.getBody(), shape);
  if (std::optional<uint64_t> fill = splatOf(graph::termOf(around)))
    return importer.builder.slice(source, back, shape, {}, *fill);
  return insert(importer.builder, source, around,
                {importer, op.getMixedLowPad(), sizes, Shape(sizes.size(), 1), shape});
}

Value fromElements(Importer &importer, tensor::FromElementsOp op) {
  Builder &builder = importer.builder;
  TensorType type = importer.resolve(op.getType(), {});
  Values parts;
  for (Value element : importer[op.getElements()])
    parts.push_back(builder.reshape(element, {1}));
  return parts.empty() ? builder.splat(type, 0)
                       : builder.reshape(builder.concat(parts, 0), type.shape);
}

/// For `tensor.gather` and `tensor.scatter`: each point of the gathered shape, as subscripts of the
/// whole tensor.
std::vector<Id> gatherSubscripts(Builder &builder, Expression &e, Value indices,
                                 ArrayRef<int64_t> axes, size_t rank) {
  size_t leading = shapeOf(indices).size() - 1, next = leading;
  bool keepsUnitAxes = e.shape.size() == leading + rank;
  std::vector<Id> subscripts, coordinate;
  for (size_t axis = 0; axis < leading; ++axis)
    coordinate.push_back(e.leaf(builder.iota(e.shape, axis)));
  coordinate.emplace_back();
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t *indexed = llvm::find(axes, axis);
    coordinate.back() = e.integer(i64, indexed - axes.begin());
    subscripts.push_back(indexed == axes.end()
                             ? e.leaf(builder.iota(e.shape, next))
                             : e.convert(extract(builder, e, indices, coordinate), i64));
    next += indexed == axes.end() || keepsUnitAxes;
  }
  return subscripts;
}

Value importTensor(Importer &importer, Operation *operation) {
  Builder &builder = importer.builder;
  auto source = [&] { return importer[operation->getOperand(0)]; };
  auto reshape = [&](const Shape &shape) {
    checkShape(shape);
    return builder.reshape(source(), shape);
  };
  return TypeSwitch<Operation *, Value>(operation)
      .Case([&](tensor::EmptyOp op) {
        return builder.splat(importer.resolve(op.getType(), op.getDynamicSizes()), 0);
      })
      .Case([&](tensor::SplatOp op) {
        return builder.broadcast(source(),
                                 importer.resolve(op.getType(), op.getDynamicSizes()).shape);
      })
      .Case([&](tensor::GenerateOp op) {
        return generate(importer, op.getBody().front(),
                        importer.resolve(op.getType(), op.getDynamicExtents()).shape);
      })
      .Case([&](tensor::FromElementsOp op) { return fromElements(importer, op); })
      .Case([&](tensor::RankOp) { return builder.splat({i64, {}}, shapeOf(source()).size()); })
      .Case<tensor::CastOp, UnrealizedConversionCastOp>([&](auto op) {
        auto type = dyn_cast<ShapedType>(op->getResult(0).getType());
        if (op->getNumOperands() != 1 || op->getNumResults() != 1 ||
            machineTypeOf(op->getResult(0).getType()) != elementOf(source()) ||
            (type && type.hasRank() &&
             failed(verifyCompatibleShape(type.getShape(), shapeOf(source())))))
          fail("its operand does not have the type that it asks for");
        return source();
      })
      .Case([&](tensor::BitcastOp op) {
        Expression e(shapeOf(source()));
        if (tilec::sizeOf(machineTypeOf(op.getType())) != tilec::sizeOf(elementOf(source())))
          fail("it needs the bits of an f64, which the machine lacks");
        return e.materialize(builder,
                             e.convert(e.leaf(source()), machineTypeOf(op.getType()), Bitcast));
      })
      .Case([&](tensor::ExpandShapeOp op) {
        return reshape(importer.sizesOf(op.getMixedOutputShape()));
      })
      .Case([&](tensor::CollapseShapeOp op) {
        Shape from = shapeOf(source()), shape;
        for (const ReassociationIndices &axes : op.getReassociationIndices())
          shape.push_back(product(std::span(from).subspan(axes.front(), axes.size())));
        return reshape(shape);
      })
      .Case([&](tensor::ReshapeOp op) {
        std::optional<Shape> shape = importer.integersOf(importer[op.getShape()]);
        if (!shape)
          fail("its shape depends on data");
        return reshape(*shape);
      })
      .Case([&](tensor::ConcatOp op) {
        return builder.concat(importer[op.getInputs()], op.getDim());
      })
      .Case([&](tensor::PadOp op) { return pad(importer, op); })
      .Case([&](tensor::ExtractSliceOp op) {
        Window window(importer, op, shapeOf(source()));
        Expression e(window.sizes);
        Value block = window.isStatic()
                          ? builder.slice(source(), window.offsets, window.sizes, window.strides)
                          : e.materialize(builder, extract(builder, e, source(),
                                                           window.subscripts(builder, e)));
        Shape shape;
        for (auto [axis, size] : llvm::enumerate(window.sizes))
          if (!op.getDroppedDims().test(axis))
            shape.push_back(size);
        return builder.reshape(block, shape);
      })
      .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>([&](auto op) {
        Value target = importer[op.getDest()];
        return insert(builder, source(), target, {importer, op, shapeOf(target)});
      })
      .Case([&](tensor::InsertOp op) {
        Value target = importer[op.getDest()];
        Shape ones(op.getIndices().size(), 1);
        return insert(
            builder, source(), target,
            {importer, SmallVector<OpFoldResult>(op.getIndices()), ones, ones, shapeOf(target)});
      })
      .Case([&](tensor::GatherOp op) {
        if (!op.getType().hasStaticShape())
          fail("its result has a size of ?");
        Expression e(op.getType().getShape().vec());
        std::vector<Id> at = gatherSubscripts(builder, e, importer[op.getIndices()],
                                              op.getGatherDims(), shapeOf(source()).size());
        return e.materialize(builder, extract(builder, e, source(), at));
      })
      .Case([&](tensor::ScatterOp op) {
        Value target = importer[op.getDest()];
        Expression e(shapeOf(source()));
        std::vector<Id> at = gatherSubscripts(builder, e, importer[op.getIndices()],
                                              op.getScatterDims(), shapeOf(target).size());
        for (auto [subscript, extent] : llvm::zip(at, shapeOf(target)))
          restrictSubscript(importer, e, subscript, extent);
        return scatter(builder, e, target, at, e.leaf(source()), overwrite(elementOf(target)));
      })
      .Default([](Operation *) { return nullptr; });
}

} // namespace

Values importTensorOp(Importer &importer, Operation *op) {
  Value result = importTensor(importer, op);
  return result ? Values{result} : Values();
}

} // namespace tilec::importing
