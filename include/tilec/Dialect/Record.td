#ifndef TILEC_DIALECT_RECORD_TD
#define TILEC_DIALECT_RECORD_TD

include "mlir/IR/OpBase.td"
include "mlir/IR/Properties.td"

// One of the plain structs that the algorithms work on, held by an op as it is. See Record.h.
class RecordProp<string type> : Property<"::tilec::Record<" # type # ">", type> {
  let interfaceType = "const " # type # " &";
  let convertFromStorage = "$_storage.value";
  let assignToStorage = "$_storage.value = $_value";
  let convertToAttribute = "return ::tilec::toAttribute($_ctxt, ::tilec::unwrap($_storage));";
  let convertFromAttribute = "return ::tilec::readRecord($_attr, $_storage.value, $_diag);";
  let hashProperty = "::llvm::hash_code(0)";
  let parser = "if (::tilec::parseRecord($_parser, $_storage.value)) return ::mlir::failure();";
  let printer = "::tilec::printRecord($_printer, $_ctxt, ::tilec::unwrap($_storage))";
  let writeToMlirBytecode = [{
    $_writer.writeAttribute(::tilec::toAttribute($_ctxt, ::tilec::unwrap($_storage)));
  }];
  let readFromMlirBytecode = [{
    ::mlir::Attribute attr;
    if (::mlir::failed($_reader.readAttribute(attr)) ||
        ::mlir::failed(::tilec::readRecord(attr, $_storage.value, [&] { return $_reader.emitError(); })))
      return ::mlir::failure();
  }];
}

#endif // TILEC_DIALECT_RECORD_TD
