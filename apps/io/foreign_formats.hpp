// Names the formats that the apps do not read, with a way to convert each.
#pragma once

#include <string>
#include <string_view>

namespace io {

/// Throws BadInput if a file that starts like this is in such a format.
void refuse_foreign_format(const std::string& path, std::string_view start);

/// Throws BadInput for FASTA and FASTQ, which would otherwise pass for a table of words.
void refuse_sequences(const std::string& path, std::string_view start);

}  // namespace io
