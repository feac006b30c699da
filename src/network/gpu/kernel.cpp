#include "network/gpu/kernel.hpp"

#include <algorithm>
#include <map>

#include "network/gpu/stage_writer.hpp"
#include "network/gpu/text.hpp"

namespace viewbridge::network::gpu {
namespace {

constexpr const char* common_text =
#include "network_math.inc"
    ;
constexpr const char* device_text =
#include "network_device.inc"
    ;

/// Up to this many stages are called one by one. More are listed in a table, which a loop follows.
constexpr std::size_t most_spelled_out = 24;

class KernelWriter {
 public:
  KernelWriter(const Stages& stages, const Schedule& schedule, const std::vector<Form>& forms)
      : stages_(stages), schedule_(schedule), forms_(forms) {}

  Kernel run() {
    for (std::size_t which = 0; which < stages_.stages.size(); ++which) add_stage(which);
    const Tile& tile = schedule_.tile;
    Kernel kernel{tile, {}, {}, schedule_.shared_bytes, schedule_.scratch_bytes, {}};
    for (const Turn& turn : schedule_.turns) {
      if (tile.is_split || kernel.parts.empty()) kernel.parts.push_back(turn.parts);
    }
    const bool has_table = tile.is_split || calls_.size() > most_spelled_out;
    const std::string calls = has_table ? follow_table() : spell_out();
    kernel.source =
        text(common_text, settings(), device_text, "namespace viewbridge::network::device {\n\n",
             fields(), functions_, entry(calls), "\n}\n");
    kernel.constants = constants_.release();
    return kernel;
  }

 private:
  struct Call {
    std::size_t function;
    bool waits;
    std::vector<std::uint32_t> parameters;
  };

  void add_stage(std::size_t which) {
    StageText stage = write_stage(stages_, schedule_, forms_, which, constants_);
    const auto [known, is_new] = bodies_.try_emplace(stage.body, bodies_.size());
    if (is_new) {
      functions_ += text("VIEWBRIDGE_DEVICE void stage", known->second,
                         "(Block& block, Feed& feed, const Fields& fields, const unsigned* p) {\n",
                         stage.body, "}\n\n");
    }
    calls_.push_back({known->second, schedule_.turns[which].waits, std::move(stage.parameters)});
  }

  std::string settings() {
    const Tile& tile = schedule_.tile;
    std::string lines = "namespace viewbridge::network::device {\n";
    const auto set = [&](const char* declaration, Index value) {
      lines += text("constexpr ", declaration, " = ", value, ";\n");
    };
    set("int tile_rows", tile.rows);
    set("int shared_pitch", tile.shared_pitch());
    set("unsigned block_threads", tile.threads);
    set("bool is_split", tile.is_split ? 1 : 0);
    set("unsigned feed_slots", feed_slots);
    set("unsigned slot_bytes", schedule_.slot_bytes);
    set("long long scratch_bytes", schedule_.scratch_bytes);
    set("long long chunk_table", constants_.append_chunk_table());
    return lines + "}\n";
  }

  std::string fields() const {
    std::string members;
    for (std::size_t which = 0; which < forms_.size(); ++which) {
      const Shape& shape = stages_.fields[which];
      const auto axes = shape.size() - std::count(shape.begin(), shape.end(), 1);
      const Form& form = forms_[which];
      members += form.is_scalar ? text("  Scalar<", form.element, "> f", which, ";\n")
                                : text("  Field<", form.element, ", ", axes, "> f", which, ";\n");
    }
    return text("struct Fields {\n", members, "};\n\n");
  }

  std::string spell_out() const {
    std::string lines;
    for (const Call& call : calls_) {
      std::string list;
      for (const std::uint32_t parameter : call.parameters) list += text(parameter, "u, ");
      lines += text(call.waits ? "  __syncthreads();\n" : "", "  { const unsigned p[] = {", list,
                    "0}; stage", call.function, "(block, feed, fields, p); }\n");
    }
    return lines;
  }

  /// An entry has the function, whether to wait, and the parameters. A thread reads each entry one
  /// stage ahead, so the table has one to spare.
  std::string follow_table() {
    std::size_t words = 0;
    for (const Call& call : calls_) words = std::max(words, 2 + call.parameters.size());
    words = round_up(static_cast<Index>(words), 4);
    std::vector<std::uint32_t> table((calls_.size() + 1) * words);
    std::uint32_t* next = table.data();
    for (const Call& call : calls_) {
      next[0] = static_cast<std::uint32_t>(call.function);
      next[1] = call.waits ? 1 : 0;
      std::copy(call.parameters.begin(), call.parameters.end(), next + 2);
      next += words;
    }
    std::string cases;
    for (std::size_t function = 0; function < bodies_.size(); ++function) {
      cases += text("      case ", function, ": stage", function,
                    "(block, feed, fields, entry.lane + 2); break;\n");
    }
    const bool is_split = schedule_.tile.is_split;
    return text("  const auto* table = reinterpret_cast<const Pack<unsigned, ", words,
                ">*>(launch.constants + ", constants_.append(table.data(), table.size() * 4),
                ") + launch.stage;\n  auto upcoming = table[0];\n#pragma unroll 1\n",
                "  for (unsigned done = 0; done < ", is_split ? 1 : calls_.size(), "; ++done) {\n",
                "    const auto entry = upcoming;\n    upcoming = table[done + 1];\n",
                "    if (entry.lane[1] != 0) __syncthreads();\n    switch (entry.lane[0]) {\n",
                cases, "    }\n  }\n");
  }

  std::string entry(const std::string& calls) const {
    const bool feeds = !schedule_.tile.is_split && constants_.chunk_count() != 0;
    return text("extern \"C\" __global__ void __launch_bounds__(block_threads, ",
                schedule_.resident_blocks, ")\n", kernel_name,
                "(const gpu::Launch launch, const Fields fields) {\n",
                "  Block block(launch);\n  Feed feed(block);\n",
                feeds ? text("  feed.start(0, ", constants_.chunk_count(), ");\n") : "", calls,
                "  if (block.fault != 0) *launch.fault = block.fault;\n}\n");
  }

  const Stages& stages_;
  const Schedule& schedule_;
  const std::vector<Form>& forms_;
  Constants constants_;
  std::map<std::string, std::size_t> bodies_;
  std::string functions_;
  std::vector<Call> calls_;
};

}  // namespace

Kernel write_kernel(const Stages& stages, const Schedule& schedule,
                    const std::vector<Form>& forms) {
  return KernelWriter(stages, schedule, forms).run();
}

}  // namespace viewbridge::network::gpu
