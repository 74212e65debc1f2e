#ifndef TILEC_DIALECT_TMTENSOR_IR_TMTENSOROPS_H
#define TILEC_DIALECT_TMTENSOR_IR_TMTENSOROPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

#include "tilec/Dialect/TMTensor/IR/dialect-decls.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/TMTensor/IR/op-decls.inc"

#endif // TILEC_DIALECT_TMTENSOR_IR_TMTENSOROPS_H
