// Reads and writes text, whatever the host's locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace viewbridge::core {

inline constexpr int every_digit = 17;

std::string number_text(double number, int digits = 6);
/// Also takes "inf", "-inf" and "nan".
std::optional<double> number_from(const std::string& word);

/// Without the white space at either end.
std::string_view trimmed(std::string_view text);
/// A separator at the end starts no further part.
std::vector<std::string_view> split(std::string_view text, char separator);

/// This process's MPI rank as its launcher gives it, or 0.
int process_rank();
/// Prints one line on the standard error, with the rank if there is one.
void warn(const std::string& text);

}  // namespace viewbridge::core
