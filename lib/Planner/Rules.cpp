#include "tilec/Planner/Rule.h"

#include <algorithm>
#include <numeric>

namespace tilec {

namespace {

using enum Rule::Split;

Shape prefixed(int64_t first, Shape rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

/// Axes d0, d1, … and the access of a value that has them all, in the form's element order.
Rule::Access addElementwiseAxes(Rule &rule, const TensorType &type, const Choice &form) {
  int64_t rank = std::ssize(type.shape), innermost = form.panelAxis < 0 ? rank - 1 : form.panelAxis;
  for (int64_t axis = 0; axis < rank; ++axis)
    rule.axes.push_back({fmt::format("d{}", axis), type.shape[axis]});
  Rule::Access access{type.element, firstIntegers(rank), firstIntegers(rank), Shape(rank + 1, 0)};
  if (rank == 0)
    return access;
  rule.axes[innermost].split = rank > 1 ? Coarsely : ToFill;
  rule.axes[innermost].granule = form.panel ? form.panel : 8 / sizeOf(type.element);
  if (form.panelAxis >= 0) {
    access.panels[innermost] = form.panel;
    std::erase(access.order, innermost);
    access.order.insert(access.order.end() - 1, innermost);
    access.order.push_back(innermost);
  }
  return access;
}

Rule::Access retyped(Rule::Access access, ScalarType type) {
  access.type = type;
  return access;
}

/// The access with the inner axis as its first, stored outermost or innermost.
Rule::Access withInner(Rule::Access access, int64_t inner, bool innermost) {
  access.axes = prefixed(inner, access.axes);
  access.order.insert(innermost ? access.order.end() : access.order.begin(), inner);
  return access;
}

Rule elementwiseRule(const Task &task, const Choice &form) {
  Rule rule;
  Rule::Access access = addElementwiseAxes(rule, task.results[0], form);
  for (const TensorType &type : task.operands)
    rule.operands.push_back(retyped(access, type.element));
  for (const TensorType &type : task.results)
    rule.results.push_back(retyped(access, type.element));
  if (task.kind == TaskKind::Quantize) {
    rule.operands[1] = {ScalarType::I32};
    if (form.swap)
      rule.operands[0].panels[1] = 16;
  }
  return rule;
}

Rule contractRule(const Task &task, const Choice &form) {
  const Shape &result = task.results[0].shape;
  Panel panel = panelOf(gemmMode(task.operands[0].element, task.results[0].element));
  int64_t rows = std::ssize(result) - 2, columns = rows + 1, inner = rows + 2;
  int64_t tall = form.swap ? columns : rows, wide = form.swap ? rows : columns;

  Rule rule{.inner = inner, .allowsChunks = true, .isProduct = true};
  if (rows)
    rule.axes.push_back({"batch", result[0], Coarsely});
  rule.axes.push_back({"rows", result[rows]});
  rule.axes.push_back({"cols", result[columns]});
  rule.axes.push_back({"inner", task.operands[0].shape.back(), Finely, panel.depth, true});
  rule.axes[wide].split = Finely;
  rule.axes[wide].granule = panel.width;

  Shape panels(rule.axes.size(), 0);
  panels[wide] = panel.width;
  panels[inner] = panel.depth;
  auto batched = [&](Shape axes) { return rows ? prefixed(0, std::move(axes)) : axes; };
  for (int64_t own : {rows, columns}) {
    Shape order = own == tall ? Shape{inner, tall, inner} : Shape{wide, inner, wide, inner};
    rule.operands.push_back(
        {task.operands[own - rows].element, batched({own, inner}), batched(order), panels});
  }
  if (task.operands.size() > 2)
    rule.operands.push_back({ScalarType::I32});
  rule.results = {
      {task.results[0].element, batched({rows, columns}), batched({wide, tall, wide}), panels}};
  return rule;
}

Rule attentionRule(const Task &task) {
  enum : int64_t { Batch, Queries, Depth, Width, Keys };
  const Shape &q = task.operands[0].shape, &v = task.operands[2].shape;
  ScalarType type = task.operands[0].element;
  int64_t depth = panelOf(gemmMode(type, type)).depth;
  Shape first = {0, 0, depth, 0, 16}, second = {0, 0, 0, 16, depth};
  Rule rule{.axes = {{"batch", q[0], Coarsely},
                     {"queries", q[1]},
                     {"depth", q[2], Never, depth, true},
                     {"width", v[2], Never, 16},
                     {"keys", v[1], Finely, 16, true, /*mostParts=*/24}},
            .inner = Keys,
            .allowsChunks = true,
            .alwaysPartial = true,
            .isProduct = true};
  rule.operands = {{type, {Batch, Queries, Depth}, {Batch, Depth, Queries, Depth}, first},
                   {type, {Batch, Keys, Depth}, {Batch, Keys, Depth, Keys, Depth}, first},
                   {type, {Batch, Keys, Width}, {Batch, Width, Keys, Width, Keys}, second}};
  if (task.operands.size() > 3)
    rule.operands.push_back({type, {Batch, Queries, Keys}, {Batch, Keys, Queries, Keys}, first});
  Rule::Access statistics{ScalarType::F32, {Batch, Queries}, {Batch, Queries}};
  rule.results = {{type, {Batch, Queries, Width}, {Batch, Width, Queries, Width}, second},
                  statistics,
                  statistics};
  return rule;
}

Rule mergeRule(const Task &task, const Choice &form) {
  Rule rule{.inner = 3};
  Rule::Access values = addElementwiseAxes(rule, task.results[0], form);
  rule.axes.push_back({"parts", task.operands[0].shape[0], Never});
  Rule::Access statistics{ScalarType::F32, {3, 0, 1}, {3, 0, 1}};
  rule.operands = {withInner(values, 3, false), statistics, statistics};
  rule.results = {values};
  return rule;
}

Rule walkingRule(const Task &task, const Choice &form) {
  const Shape &walked = task.operands[0].shape;
  Rule rule{.inner = std::ssize(walked) - 1, .allowsChunks = task.kind == TaskKind::Fold};
  Rule::Access rest =
      addElementwiseAxes(rule, {task.results[0].element, {walked.begin() + 1, walked.end()}}, form);
  if (form.swap && !rule.axes.empty())
    rule.axes.back().granule = 1;
  bool splits = task.kind == TaskKind::Reduce;
  rule.axes.push_back({"inner", walked[0], splits ? (rule.inner ? Coarsely : ToFill) : Never,
                       splits && form.swap ? 8 / sizeOf(rest.type) : 1, splits});

  Rule::Access steps = withInner(rest, rule.inner, form.swap);
  for (const TensorType &type : task.operands)
    rule.operands.push_back(
        retyped(type.shape.size() == walked.size() ? steps : rest, type.element));
  for (const TensorType &type : task.results)
    rule.results.push_back(retyped(task.kind == TaskKind::Scan ? steps : rest, type.element));
  return rule;
}

Rule indexingRule(const Task &task) {
  enum : int64_t { Rows, Columns, Inner };
  const Shape &result = task.results[0].shape;
  ScalarType type = task.results[0].element;
  Rule::Access own{type, {Rows, Columns}, {Rows, Columns}};
  Rule::Access other{type, {Inner, Columns}, {Inner, Columns}};
  Rule rule{.axes = {{"rows", result[0]}, {"cols", result[1], Coarsely, 8 / sizeOf(type)}},
            .results = {own},
            .inner = Inner,
            .allowsChunks = true};
  if (task.kind == TaskKind::Gather) {
    rule.axes[Rows].split = Coarsely;
    rule.axes.push_back({"inner", task.operands[0].shape[0], ToFill});
    rule.operands = {other, {ScalarType::I32, {Rows}, {Rows}}};
  } else {
    rule.axes.push_back({"inner", task.operands[1].shape[0], Never});
    rule.operands = {own, {ScalarType::I32, {Inner}, {Inner}}, other};
  }
  return rule;
}

Rule rowRule(const Task &task) {
  const auto &[type, shape] = task.results[0];
  Rule rule{.axes = {{"rows", shape[0]}, {"width", shape[1], Never, 8 / sizeOf(type)}}};
  rule.results = rule.operands = {{type, {0, 1}, {0, 1}}};
  rule.operands.resize(task.operands.size(), {type, {1}, {1}});
  return rule;
}

Rule ruleOfKind(const Task &task, const Choice &form) {
  using enum TaskKind;
  switch (task.kind) {
  case Map:
  case Gelu:
  case Quantize:
    return elementwiseRule(task, form);
  case Contract:
    return contractRule(task, form);
  case Reduce:
  case Fold:
  case Scan:
    return walkingRule(task, form);
  case Gather:
  case Scatter:
    return indexingRule(task);
  case Norm:
  case Softmax:
    return rowRule(task);
  case Attention:
    return attentionRule(task);
  case Merge:
    return mergeRule(task, form);
  }
  std::abort();
}

} // namespace

Rule ruleFor(const Signature &signature, const Choice &form) {
  Rule rule = ruleOfKind(signature.task, form);
  if (signature.finishes)
    rule.axes[rule.inner] = {"parts", rule.axes[rule.inner].extent, Never};

  for (size_t i = 0; i < rule.operands.size(); ++i) {
    Rule::Access &access = rule.operands[i];
    for (size_t own = 0; own < access.axes.size(); ++own) {
      if (signature.stored[i][own] == signature.task.operands[i].shape[own])
        continue;
      std::erase(access.order, access.axes[own]);
      access.axes[own] = -1;
    }
  }
  return rule;
}

Signature finisherOf(const Signature &signature, int64_t parts) {
  const Task &task = signature.task;
  const TensorType &result = task.results[0];
  Task finisher{.kind = TaskKind::Reduce,
                .operands = {{result.element, prefixed(parts, result.shape)}},
                .results = {result},
                .combine = task.kind == TaskKind::Reduce ? task.combine : Combine::Sum,
                .guarded = task.guarded,
                .disjoint = task.kind == TaskKind::Gather};
  if (task.kind == TaskKind::Attention) {
    finisher.kind = TaskKind::Merge;
    finisher.operands.resize(3, {ScalarType::F32, {parts, result.shape[0], result.shape[1]}});
  }
  Signature whole{finisher, {}, /*finishes=*/true};
  for (const TensorType &type : finisher.operands)
    whole.stored.push_back(type.shape);
  return whole;
}

} // namespace tilec
