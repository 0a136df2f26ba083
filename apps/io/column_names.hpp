// Knows what the usual names of columns mean, however they are spelt.
#pragma once

#include "io/dialect.hpp"

namespace io {

/// Returns a name's letters and digits in lower case, without a unit or a type: "Length (km)" and
/// "length:float" are both "length".
std::string key_of(std::string_view name);

/// Whether the key is one of the words, which are separated by spaces. A * at either end of one stands for
/// any text.
bool is_among(std::string_view key, std::string_view words);

/// Whether the header gives the column a type of text, as in "zip:string".
bool declares_text(std::string_view name);

/// Whether it is empty, or what pandas and R call a column that had no name.
bool is_unnamed(std::string_view name);

/// These are the columns of an edge's two vertices.
struct Ends {
  std::size_t from = 0, to = 1;
};

struct NamedEnds {
  std::vector<Ends> pairs;
  bool are_clear = false;  // They are words such as source and target, which are seldom anything else.
};

/// Finds the columns that are named as a pair, such as from_id and to_id, or gene1 and gene2, or that have
/// the first two of the `wanted` names.
NamedEnds find_ends(const Fields& header, const std::vector<std::string>& wanted);

}  // namespace io
