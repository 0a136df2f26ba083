#include "host/protocol/call.hpp"
#include "host/base/text.hpp"

namespace scree::detail {

const char* name_of(Call::Kind kind) {
  switch (kind) {
    case Call::Kind::start: return "the Runtime's constructor";
    case Call::Kind::barrier: return "barrier()";
    case Call::Kind::broadcast: return "broadcast()";
    case Call::Kind::all_reduce: return "all_reduce()";
    case Call::Kind::all_gather: return "all_gather()";
    case Call::Kind::all_to_all: return "all_to_all()";
    case Call::Kind::gather: return "gather()";
    case Call::Kind::array: return "array()";
    case Call::Kind::uneven_array: return "uneven_array()";
    case Call::Kind::adopt: return "adopt()";
    case Call::Kind::bag: return "bag()";
    case Call::Kind::map: return "map()";
    case Call::Kind::collectively: return "collectively()";
    case Call::Kind::finish: return "finish()";
    case Call::Kind::refresh_topology: return "refresh_topology()";
    case Call::Kind::stop: return "the Runtime's destructor";
  }
  return "an unknown call";
}

std::string describe(const Call& call) {
  const char* name = name_of(call.kind);
  const std::string elements = text(call.count, " elements of ", call.element_bytes, " bytes");
  const char* const scalars[] = {"other", "int32", "uint32", "int64", "uint64", "float", "double", "?"};
  const std::string scalar = text(" (", scalars[call.subject & 7], ")");
  switch (call.kind) {
    case Call::Kind::broadcast: return text(name, " of ", elements, " from root ", call.detail);
    case Call::Kind::all_reduce: {
      const char* const operations[] = {"sum", "min", "max", "bit_and", "bit_or", "bit_xor", "?", "?"};
      const char* const types[] = {"unsigned", "signed", "floating-point", "?"};
      return text(name, " of ", elements, " (", types[call.subject & 3], ", ", operations[call.detail & 7],
                  ")");
    }
    case Call::Kind::all_gather:
    case Call::Kind::all_to_all: return text(name, " of elements of ", call.element_bytes, " bytes");
    case Call::Kind::gather:
      return text(name, " of array ", call.subject, " (", elements, ") to root ", call.detail);
    case Call::Kind::array:
      return text(
          name, " with a size of ", elements, scalar,
          call.detail == 0 ? " in the block layout" : text(" in a layout with pages of ", call.detail));
    case Call::Kind::uneven_array:
    case Call::Kind::adopt:
    case Call::Kind::bag: return text(name, " of elements of ", call.element_bytes, " bytes", scalar);
    case Call::Kind::map:
      return text(name, " from keys of ", call.detail, " bytes to values of ", call.element_bytes, " bytes",
                  scalar);
    case Call::Kind::finish:
      if (call.count == 0) return text(name, " of an epoch without handlers");
      return text(name, " of an epoch with ", call.count, " handlers (message types ", std::hex, call.detail,
                  ")");
    default: return name;
  }
}

std::string describe_disagreement(u32 pe, const Call& call, u32 other_pe, const Call& other_call) {
  const auto whereabouts = [&](u32 who, const Call& in) {
    return text("PE ", who, " is in ", describe(in),
                call.epochs != other_call.epochs ? text(" having opened ", in.epochs, " epochs") : "");
  };
  return text("the PEs disagree on a collective call: ", whereabouts(pe, call), ", but ",
              whereabouts(other_pe, other_call));
}

}  // namespace scree::detail
