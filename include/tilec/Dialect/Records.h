#ifndef TILEC_DIALECT_RECORDS_H
#define TILEC_DIALECT_RECORDS_H

#include "tilec/Dialect/Record.h"
#include "tilec/Layout/IndexMap.h"
#include "tilec/Layout/Layout.h"
#include "tilec/Task/Task.h"

/// The text form of each struct that the dialects hold.
namespace tilec {

// clang-format off
TILEC_RECORD(Target, name, chips, tiles, clock_hz, memory_base, region1_base, memory_limit,
             region0_element, region1_element, runtime_bytes, base_code_bytes, longest_transfer,
             link_bytes_per_cycle, host_bytes_per_second, matrix_unit_scale, exchange_scale,
             host_latency_cycles, link_latency_cycles);
TILEC_RECORD(Linear, offset, steps);
TILEC_RECORD(Guard, value, limit);
TILEC_RECORD(IndexMap, digits, source, guards);
TILEC_RECORD(AxisLayout, extent, block, stride, panel, period, chunks);
TILEC_RECORD(Replicas, count, stride);
TILEC_RECORD(Layout, type, axes, order, replicas, points, serial, chip, first_tile);
TILEC_RECORD(TensorType, element, shape);
TILEC_RECORD(Task, kind, operands, results, program, combine, form, factor, causal, diagonal,
             guarded, disjoint, diagonal_advance);
TILEC_RECORD(Operand, buffer, address, type, strides, times, advance, positions, position_stride);
TILEC_RECORD(Counter, start, advance);
TILEC_RECORD(Call, kernel, rows, width, inner, bytes, extents, serial_loops, form, combine,
             accumulate, causal, scale, factor, pattern, program, counters, times, reads, writes);
TILEC_RECORD(TileCall, tiles, call, origin);
TILEC_RECORD(TransferGroup, origin, reason, from, to, from_advance, to_advance, transfers,
             receiver_starts, receiver_tiles);
TILEC_RECORD(HostBlock, tensor_offset, run_offset, counts, tensor_strides, run_strides);
TILEC_RECORD(HostRun, tile, address, bytes, blocks, section_offset);
TILEC_RECORD(HostGroup, origin, buffer, subject, type, section_advance, runs);
TILEC_RECORD(Port, name, type, shape, dynamic_axes, range);
TILEC_RECORD(Buffer, name, origin, bytes, tiles, resident, address, first_step, last_step);
TILEC_RECORD(GridAxis, name, extent, parts, block, chunks);
TILEC_RECORD(RejectedPlan, grid, reason, cycles, pin);
TILEC_RECORD(OperationInfo, name, kind, location, shapes, precision, grid, rejected, multiply_adds,
             estimated_cycles);
TILEC_RECORD(Resident, name, section, bytes, pinned, tiles, offsets, addresses, is_state);
TILEC_RECORD(StateTensor, port, resident, type, runs, spill);
TILEC_RECORD(Spill, name, type, elements, is_state, section);
// clang-format on

} // namespace tilec

#endif // TILEC_DIALECT_RECORDS_H
