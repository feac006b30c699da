// Python tools in a program that embeds Python, with every version of Kokkos.
#include <cstdint>
#include <thread>

#include "../programs/workload.hpp"
#include "python_code.hpp"
#include "spaces.hpp"

namespace {

namespace tuning = Kokkos::Tools::Experimental;

class Tools : public testing::Test {
 protected:
  void SetUp() override { execute("from viewbridge import tools; seen = []"); }

  void TearDown() override {
    execute(
        "for name in vb._core.callback_positions: getattr(tools, f'set_{name}_callback')(None)");
    tuning::set_begin_fence_callback(nullptr);
    tuning::set_push_region_callback(nullptr);
    EXPECT_FALSE(Kokkos::Tools::profileLibraryLoaded());
  }
};

int native_count = 0;

TEST_F(Tools, ASlotWithoutACallbackStaysEmptyAndAddsNoFence) {
  tuning::set_begin_fence_callback(
      [](const char*, std::uint32_t, std::uint64_t*) { ++native_count; });
  const auto fences_in_ten_kernels = [] {
    native_count = 0;
    run_kernels("step", 10);
    return native_count;
  };
  const int before = fences_in_ten_kernels();
  execute("tools.set_profile_event_callback(seen.append)");
  EXPECT_EQ(fences_in_ten_kernels(), before);
  execute("tools.set_begin_parallel_for_callback(lambda name, device: 0)");
  EXPECT_EQ(tuning::get_callbacks().end_parallel_for, nullptr);
}

TEST_F(Tools, TheTimerSeesKernelsAndCallsButNoFenceOfKokkosToolsOwn) {
  const vb::Function model("math", "sqrt");
  execute("timer = tools.Timer().start()");
  run_kernels("step", 10);
  model(4);
  execute("timer.stop()");
  EXPECT_EQ(
      show("[(r['name'], r['calls']) for r in timer.tables()['times'] if r['kind'] != 'fence' "
           "or 'Tool' in r['name']]"),
      "[('step', 10), ('math.sqrt', 1)]");
}

TEST_F(Tools, ACallbackThatTheHostSetHearsCallsAndAnnotationsOnce) {
  native_count = 0;
  const vb::Function annotate = function("lambda: (tools.push_region('r'), tools.pop_region())");
  tuning::set_push_region_callback([](const char*) { ++native_count; });
  annotate();
  execute("tools.set_push_region_callback(seen.append)");
  annotate();
  EXPECT_EQ(native_count, 4);
  EXPECT_EQ(show("seen[:2]"), "['<lambda>', 'r']");
}

TEST_F(Tools, ACallbackThatChainsToOursRunsOnce) {
  native_count = 0;
  execute("tools.set_push_region_callback(seen.append)");
  static const auto previous = tuning::get_callbacks().push_region;
  tuning::set_push_region_callback([](const char* name) {
    ++native_count;
    previous(name);
  });
  execute("tools.push_region('r'); tools.pop_region()");
  EXPECT_EQ(native_count, 1);
  EXPECT_EQ(show("seen.count('r')"), "1");
}

TEST_F(Tools, AReturnedArrayIsACopy) {
  execute("tools.set_begin_deep_copy_callback(lambda *copy: seen.append((copy[1], copy[6])))");
  function("lambda x: np.ones(3)")(vb::out(HostView<double*>("tendency", 3)));
  EXPECT_EQ(show("seen"), "[('tendency', 24)]");
}

template <class Work>
void join_with_the_gil_held(const Work& work) {
  const vb::Gil gil;
  std::thread(work).join();
}

/// Gives the values of the two outputs. A Kokkos without tuning has the slots but never calls them,
/// so there this does, with Kokkos's own structs.
std::pair<std::int64_t, std::string> tune() {
  std::int64_t sizes[] = {32, 64};
  std::string methods[] = {"fast", "exact"};
  using Category = tuning::StatisticalCategory;
  using Candidates = tuning::CandidateValueType;
  tuning::VariableInfo load{tuning::ValueType::kokkos_value_double, Category::kokkos_value_ratio,
                            Candidates::kokkos_value_range,
                            tuning::make_candidate_range(0.0, 1.0, 0.5, false, true), nullptr};
  tuning::VariableInfo size{tuning::ValueType::kokkos_value_int64, Category::kokkos_value_ordinal,
                            Candidates::kokkos_value_set, tuning::make_candidate_set(2, sizes),
                            nullptr};
  tuning::VariableInfo method{tuning::ValueType::kokkos_value_string,
                              Category::kokkos_value_categorical, Candidates::kokkos_value_set,
                              tuning::make_candidate_set(2, methods), nullptr};
#ifdef KOKKOS_ENABLE_TUNING
  const std::size_t load_id = tuning::declare_input_type("load", load);
  tuning::VariableValue input = tuning::make_variable_value(load_id, 0.5);
  tuning::VariableValue outputs[] = {
      tuning::make_variable_value(tuning::declare_output_type("size", size), sizes[0]),
      tuning::make_variable_value(tuning::declare_output_type("method", method), methods[0])};
  const std::size_t context = tuning::get_new_context_id();
  tuning::begin_context(context);
  tuning::set_input_values(context, 1, &input);
  tuning::declare_optimization_goal(context, {load_id, Kokkos_Tools_Maximize});
  tuning::request_output_values(context, 2, outputs);
  tuning::end_context(context);
#else
  const tuning::EventSet slots = tuning::get_callbacks();
  tuning::VariableValue input = tuning::make_variable_value(1, 0.5);
  tuning::VariableValue outputs[] = {tuning::make_variable_value(2, sizes[0]),
                                     tuning::make_variable_value(3, methods[0])};
  input.metadata = &load;
  outputs[0].metadata = &size;
  outputs[1].metadata = &method;
  slots.declare_input_type("load", 1, &load);
  slots.declare_output_type("size", 2, &size);
  slots.declare_output_type("method", 3, &method);
  slots.begin_tuning_context(1);
  slots.declare_optimization_goal(1, {1, Kokkos_Tools_Maximize});
  slots.request_output_values(1, 1, &input, 2, outputs);
  slots.end_tuning_context(1, input);
  delete[] method.candidates.set.values.string_value;
#endif
  return {outputs[0].value.int_value, outputs[1].value.string_value};
}

TEST_F(Tools, ATunerChoosesAmongTheCandidates) {
  execute(R"(
import sys
ids, infos, errors = {}, {}, []
def declare(name, id, info):
    ids[name], infos[name] = id, info
def request(context, inputs, outputs):
    seen.append((inputs[ids["load"]], list(outputs.values())))
    return {ids["size"]: size, ids["method"]: "exact"}
tools.set_declare_input_type_callback(declare)
tools.set_declare_output_type_callback(declare)
tools.set_request_output_values_callback(request)
tools.set_begin_context_callback(lambda context: seen.append("begin"))
tools.set_declare_optimization_goal_callback(lambda context, id, goal: seen.append(goal))
tools.set_end_context_callback(lambda context, result: seen.append(result))
sys.unraisablehook = lambda report: errors.append(str(report.exc_value))
size = 64
)");
  EXPECT_EQ(tune(), (std::pair<std::int64_t, std::string>(64, "exact")));
  EXPECT_EQ(show("seen"), "['begin', 'maximize', (0.5, [32, 'fast']), 0.5]");
  EXPECT_EQ(show("infos['load'].type, tuple(infos['load'].candidates), infos['method'][1:]"),
            "(<class 'float'>, (0.0, 1.0, 0.5, False, True), ('categorical', ['fast', 'exact']))");

  std::thread([] { EXPECT_EQ(tune().first, 64); }).join();
  execute("seen.clear(); infos.clear()");
  join_with_the_gil_held([] { EXPECT_EQ(tune().first, 32); });  // no answer can come in time
  execute("tools.set_init_callback(None)");  // any change waits for the events that are late
  EXPECT_EQ(show("seen, infos['method'].candidates"),
            "(['begin', 'maximize', (0.5, [32, 'fast']), 0.5], ['fast', 'exact'])");

  execute("size = 48");
  EXPECT_EQ(tune(), (std::pair<std::int64_t, std::string>(32, "fast")));
  EXPECT_EQ(show("['candidates, got' in error for error in errors]"), "[True]");
  execute("sys.unraisablehook = sys.__unraisablehook__");
}

TEST_F(Tools, ASectionThatAJoinedThreadMadeKeepsItsIndexOnOtherThreads) {
  execute(R"(
tools.set_create_profile_section_callback(lambda name: 77)
tools.set_start_profile_section_callback(seen.append)
tools.set_destroy_profile_section_callback(seen.append)
)");
  const vb::Gil gil;
  std::uint32_t section = 0;
  join_with_the_gil_held([&] { Kokkos::Tools::createProfileSection("section", &section); });
  join_with_the_gil_held([&] { Kokkos::Tools::startSection(section); });
  Kokkos::Tools::destroyProfileSection(section);
  EXPECT_EQ(show("seen"), "[77, 77]");
}

}  // namespace
