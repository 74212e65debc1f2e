#ifndef TILEC_LIB_DIALECT_EXCHANGE_IR_VERIFYTIMETABLE_H
#define TILEC_LIB_DIALECT_EXCHANGE_IR_VERIFYTIMETABLE_H

#include "tilec/Dialect/Exchange/IR/ExchangeOps.h"

namespace tilec::exchange {

/// Throws if the phase has starts, and they are not a timetable. Its indices must be valid.
void verifyTimetable(PhaseOp phase);

} // namespace tilec::exchange

#endif // TILEC_LIB_DIALECT_EXCHANGE_IR_VERIFYTIMETABLE_H
