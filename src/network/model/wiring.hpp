// Which argument of a call goes to which input or output of a file.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "call/arguments.hpp"
#include "network/network.hpp"

namespace viewbridge::network {

/// Used again, it allocates nothing.
struct Wiring {
  std::vector<const call::Node*> inputs;
  std::vector<const call::Node*> outputs;  // null for one that no argument takes
  std::optional<std::size_t> result;       // the output that `call<T>` gives
  std::vector<std::string> names;          // of the nodes, as a file would have them
};

/// The rules of one file: those of `vb.export`, or else those for a file from elsewhere.
class Ports {
 public:
  explicit Ports(const Network& network);

  const std::vector<std::string>& parameters() const { return parameters_; }
  /// Whether some argument is both read and written.
  bool updates_an_input() const;
  void connect(const call::Arguments& arguments, bool wants_result, Wiring& wiring) const;

 private:
  using Places = std::map<std::string, std::size_t, std::less<>>;

  struct Frozen {
    std::string name;
    std::string text;
    std::optional<double> number;
    bool is_default;
  };

  void name_nodes(const call::Arguments& arguments, Wiring& wiring) const;
  void connect_in_order(const call::Arguments& arguments, bool wants_result, Wiring& wiring) const;
  void connect_parameters(const call::Arguments& arguments, bool wants_result,
                          Wiring& wiring) const;
  void connect_returns(const call::Arguments& arguments, Wiring& wiring) const;
  void require_frozen_values(const call::Arguments& arguments, const Wiring& wiring) const;

  const Signature& signature_;
  bool is_our_export_ = false;
  std::vector<std::string> parameters_;
  std::vector<Frozen> frozen_;
  Places inputs_;
  Places outputs_;  // of our own export, by the argument that each writes
  Places returns_;  // by what follows "return"
};

}  // namespace viewbridge::network
