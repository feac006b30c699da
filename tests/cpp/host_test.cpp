// Data and calls as production hosts have them.
#include <Kokkos_DualView.hpp>
#include <Kokkos_OffsetView.hpp>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "models.hpp"
#include "python_code.hpp"
#include "spaces.hpp"

struct Pack {
  double lanes[16];
};

template <>
struct viewbridge::PackTraits<Pack> {
  using scalar_type = double;
  static constexpr bool has_own_axis = false;
};

namespace {

using Space = DefaultSpace;
using Matrix = Kokkos::View<double**, Kokkos::LayoutRight>;

template <class View>
Values scalars_of(const View& view) {
  const std::size_t count = view.span() * sizeof(typename View::value_type) / sizeof(double);
  return read_memory(Vector(reinterpret_cast<double*>(view.data()), count));
}

TEST(Packs, ShowTheRealLevelsAndLeaveThePaddingAlone) {
  const Kokkos::View<Pack***, Kokkos::LayoutRight> tracers("tracers", 2, 3, 5);
  const auto tracer = Kokkos::subview(tracers, Kokkos::ALL, 1, Kokkos::ALL);
  EXPECT_EQ(show("v.shape, v.strides", tracers), "((2, 3, 80), (1920, 640, 8))");
  EXPECT_EQ(show("v.shape, v.strides, v.label", vb::unpadded(tracer, 72)),
            "((2, 72), (1920, 8), 'tracers')");

  model("'xp'", "(q): q += 1")(vb::unpadded(tracer, 72));
  model("torch_or_dpnp, dtype='float32'", "(q): q[...] = 2")(vb::unpadded(tracer, 72));
  model("'xp'", "(q): return q + 1")(vb::out(vb::unpadded(tracer, 72)));
  const Values values = scalars_of(tracers);
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_EQ(values[i], i / 80 % 3 == 1 && i % 80 < 72 ? 3 : 0) << i;
  }
  EXPECT_EQ(tracers.use_count(), 2);

  EXPECT_TRUE(throws<Refused>([&] { vb::unpadded(tracer, 81); }, {"0 to 80", "81"}));
  const Kokkos::View<Pack**, Kokkos::LayoutLeft> left("left", 2, 5);
  EXPECT_TRUE(throws<Refused>([&] { vb::to_python(left); }, {"adjacent", "LayoutRight"}));
}

TEST(Packs, AnArrayIsAnAxisInBothDirections) {
  using Triple = Kokkos::Array<double, 3>;
  const auto expect_shared = [](const auto& view) {
    view(1, 2)[1] = 5;
    EXPECT_EQ(show("v.shape, v[1, 2, 1].item(), v.to_numpy().sum().item()", view),
              "((2, 4, 3), 5.0, 5.0)");
  };
  expect_shared(HostView<Triple**>("right", 2, 4));
#if KOKKOS_VERSION >= 40400
  expect_shared(HostView<Triple**, Kokkos::LayoutLeft>("left", 2, 4));
  EXPECT_EQ(show("v.shape", Kokkos::View<Kokkos::Array<Pack, 2>>("nested")), "(32,)");
  const auto triples = [](const char* code) {
    return vb::from_python<HostView<const Triple*>>(evaluate(code).get());
  };
  EXPECT_EQ(triples("np.arange(6.).reshape(2, 3)")(1)[2], 5);
  EXPECT_TRUE(throws<Refused>([&] { triples("np.ones((3, 2))"); }, {"(*, 3)", "(3, 2)"}));
#endif
  EXPECT_EQ(vb::from_python<HostView<Pack*>>(evaluate("np.arange(32.)").get())(1).lanes[1], 17);
  EXPECT_TRUE(throws<Refused>(
      [] { vb::from_python<HostView<Pack*>>(evaluate("np.ones(72)").get()); }, {"packs of 16"}));
}

TEST(AnyView, DescribesAFieldAtRunTimeAndHoldsItsOwner) {
  const Matrix whole = numbered(Matrix("whole", 2, 4));
  const std::vector<int> extents{2, 3};
  void* data = whole.data();
  const vb::AnyView field(data, vb::dtype_code<double>, extents, {4, 1}, vb::space_code<Space>,
                          whole);
  EXPECT_EQ(show("v.label, vb.to_numpy(v.to_xp(), copy=True).tolist()", field),
            "('whole', [[0.0, 1.0, 2.0], [4.0, 5.0, 6.0]])");

  EXPECT_EQ(show("v.strides", vb::AnyView(data, vb::dtype_code<double>, {whole.size()}, {},
                                          vb::space_code<Space>)),
            "(8,)");

  auto storage = std::make_shared<std::vector<int>>(6, 7);
  const int* constant = storage->data();
  function("lambda v: globals().update(kept=v)")(
      vb::AnyView(constant, vb::dtype_code<int>, extents, {}, VB_HOST_SPACE, storage));
  EXPECT_EQ(show("kept.dtype, kept.readonly, kept.strides"), "(dtype('int32'), True, (12, 4))");
  EXPECT_EQ(storage.use_count(), 2);
  execute("del kept");
  EXPECT_EQ(storage.use_count(), 1);
}

TEST(AnyView, RefusesAWrongDescription) {
  double memory[4] = {};
  const auto refuses = [](void* data, vb_dtype dtype, const std::vector<int>& extents,
                          const std::vector<int>& strides, vb_space space, const char* text) {
    return throws<Refused>([&] { vb::AnyView(data, dtype, extents, strides, space); }, {text});
  };
  const vb_dtype real = vb::dtype_code<double>;
  EXPECT_TRUE(refuses(memory, {VB_FLOAT, 3}, {1}, {}, VB_HOST_SPACE, "3 bytes"));
  EXPECT_TRUE(refuses(memory, real, {-1}, {}, VB_HOST_SPACE, "(-1,)"));
  EXPECT_TRUE(refuses(memory, real, {2, 2}, {1}, VB_HOST_SPACE, "a stride for each"));
  EXPECT_TRUE(refuses(memory, real, std::vector<int>(9, 1), {}, VB_HOST_SPACE, "9"));
  EXPECT_TRUE(refuses(nullptr, real, {1}, {}, VB_HOST_SPACE, "null"));
  EXPECT_TRUE(refuses(memory, real, {1}, {}, VB_CUDA_SPACE, "got one in HostSpace"));
  const vb::AnyView constant = vb::in(Vector("constant", 1));
  EXPECT_TRUE(throws<Refused>([&] { function("id")(vb::out(constant)); }, {"read-only"}));
}

TEST(OffsetView, StartsAtZero) {
  const Kokkos::Experimental::OffsetView<double*> view(numbered(Vector("halo", 3)), {-1});
  model("'xp'", "(v): v[0] = 9")(view);
  EXPECT_EQ(show("v.label, v.readonly, vb.to_numpy(v.to_xp(), copy=True).tolist()", vb::in(view)),
            "('halo', True, [9.0, 1.0, 2.0])");
}

TEST(DualView, IsSyncedBeforeAndMarkedAfter) {
  Kokkos::DualView<double*> dual("dual", 1);
  const vb::Function add = model("'xp'", "(v): v += 1");
  const vb::Function add_on_host = model("'numpy'", "(v): v += 10");
  const vb::Function first = model("torch_or_dpnp", "(v): return v[0]");
  for (int round = 1; round < 4; ++round) {
    dual.resize(std::size_t{100} * round);
    dual.sync_host();
    dual.view_host()(0) = round;
    dual.modify_host();
    EXPECT_EQ(first.call<double>(vb::in(dual)), round);
    EXPECT_FALSE(dual.need_sync_host() || dual.need_sync_device());
    add(dual);
    EXPECT_EQ(dual.need_sync_host(),
              on_gpu<Space>);  // where both sides are one, there are no flags
    add_on_host(vb::out(dual));
    EXPECT_EQ(dual.view_host()(0), round + 11);
    EXPECT_EQ(first.call<double>(dual), round + 11);
    const vb::Function space_of = function("lambda v: v.space.name");
    EXPECT_EQ(space_of.call<std::string>(Kokkos::DefaultHostExecutionSpace(), dual), "HostSpace");
  }
}

TEST(DualView, ItsSubviewsSyncTheWholeOfIt) {
  Kokkos::DualView<double*> dual("dual", 3);
  Kokkos::deep_copy(dual.view_host(), 2);
  dual.modify_host();
  const auto part = [&](int first) {
    return Kokkos::subview(dual, Kokkos::make_pair(first, first + 1));
  };
  model("'xp'", "(a, b): b += a")(vb::in(part(0)), part(1));
  dual.sync_host();
  EXPECT_EQ(Values(dual.view_host().data(), dual.view_host().data() + 3), (Values{2, 4, 2}));
}

TEST(DualView, ACallbackMayWorkOnItsOtherSide) {
  Kokkos::DualView<double*> dual("dual", 1);
  model("'xp'", "(v, exchange): v += 3; exchange()")(dual, [&] {
    dual.sync_host();
    dual.view_host()(0) *= 2;
    dual.modify_host();
  });
  dual.sync_host();
  EXPECT_EQ(dual.view_host()(0), 6);
}

TEST(Containers, AReadOnlyEntryOfAnOutDictStaysAnInput) {
  const Vector x = filled("x", 1, 3);
  const Vector y("y", 1);
  const std::map<std::string, vb::AnyView> fields{{"x", vb::in(x)}, {"y", y}};
  model("'xp'", "(v): return {'y': 2 * v['x']}")(vb::out(fields));
  EXPECT_EQ(read_memory(y), Values{6});
}

TEST(Containers, ArriveAsListsAndDictsOfReusedArrays) {
  const std::vector<Vector> list{filled("a", 1, 1), filled("b", 1, 2)};
  const std::map<std::string, vb::AnyView> dict{{"n", Kokkos::View<int**>("n", 1, 2)},
                                                {"x", list[0]}};
  const vb::Function step = model("torch_or_dpnp",
                                  "(xs, *, fields, dt):\n"
                                  "  fields['n'] += 1; fields['x'] += dt * xs[1]\n"
                                  "  global seen; seen = [id(x) for x in (*xs, *fields.values())]");
  std::string addresses;
  for (int call = 0; call < 4; ++call) {
    addresses = call > 0 ? show("seen") : "";
    step(vb::in(list), vb::named("dt", 0.5), vb::named("fields", dict));
    execute("others = globals().get('others', []) + [torch.ones(1) for _ in range(9)]");
  }
  EXPECT_TRUE(show("seen") == addresses || !has_torch());  // dpnp's arrays are made anew
  EXPECT_EQ(read_memory(list[0]), Values{5});
  EXPECT_EQ(show("vb.to_numpy(v['n'].to_xp(), copy=True).tolist()", dict), "[[4, 4]]");
  EXPECT_EQ(show("[x.readonly for x in v]", vb::in(list)), "[True, True]");
  EXPECT_EQ(list[1].use_count(), 1);

  const std::map<std::string, std::vector<std::string>> options{{"names", {"a", "b"}}};
  EXPECT_EQ(show("v", options), "{'names': ['a', 'b']}");
  const auto twice = [&] { step(list, vb::named("dt", 1), vb::named("dt", 2)); };
  EXPECT_TRUE(throws<Refused>(twice, {"argument dt", "twice"}));
  const std::map<std::string, Kokkos::View<double[2]>> unallocated{{"q", {}}};
  EXPECT_TRUE(throws<Refused>([&] { step(unallocated); }, {"argument 1['q']", "no memory"}));
}

TEST(Containers, AreFilledFromResultsOfTheSameShape) {
  const Vector a("a", 1);
  const Vector b("b", 1);
  const std::vector<Vector> list{a, b};
  const std::map<std::string, Vector> dict{{"a", a}, {"b", b}};
  const auto both = [&] { return Values{read_memory(a)[0], read_memory(b)[0]}; };
  model("'xp'", "(v): return [v[0] + 1, v[1] + 2]")(vb::out(list));
  EXPECT_EQ(both(), (Values{1, 2}));
  model("'xp'", "(v): return {'a': v['a'], 'b': v['a']}")(vb::out(dict));
  EXPECT_EQ(both(), (Values{1, 1}));
  model("'xp'", "(x, y): x *= 1; return {'y': x + 4}")(vb::named("y", vb::out(b)),
                                                       vb::named("x", vb::out(a)));
  EXPECT_EQ(both(), (Values{1, 5}));
  model("'xp'", "(x, v): x *= 1; return None, [None, 3 * x]")(vb::out(a), vb::out(list));
  EXPECT_EQ(both(), (Values{1, 3}));

  const auto returning = [&](const std::string& result) {
    return [&, result] { model("'xp'", "(v): return " + result)(vb::out(dict)); };
  };
  EXPECT_TRUE(throws<Refused>(returning("{'c': v['a']}"), {"['a', 'b']", "got 'c'"}));
  EXPECT_TRUE(throws<Refused>(returning("{'a': v['b'], 'b': 1}"), {"argument 1['b'] (\"b\")"}));
  EXPECT_EQ(both(), (Values{1, 3}));
}

TEST(Function, CallsTheMethodsOfOneObject) {
  execute(
      "class Counter:\n"
      "  def __init__(self, start): self.count = start\n"
      "  @vb.takes('xp')\n"
      "  def step(self, x): self.count += 1; x += self.count");
  const auto counter = function("Counter").call<vb::Object>(vb::named("start", 10));
  const Vector x("x", 1);
  for (int call = 0; call < 2; ++call) vb::Function(counter, "step")(x);
  EXPECT_EQ(read_memory(x), Values{23});
  EXPECT_TRUE(throws<vb::PythonError>([&] { vb::Function(counter, "stop"); }, {"Counter.stop"}));
  EXPECT_TRUE(throws<vb::PythonError>([] { vb::Function(vb::Object(), "step"); }, {"null"}));
}

double halve(double value) noexcept { return value / 2; }

TEST(Callback, TakesAndGivesViewsNumbersAndStrings) {
  const Vector x("x", 2);
  const auto fill = [](const Vector& view, int value, const std::string& label) {
    Kokkos::deep_copy(Kokkos::DefaultExecutionSpace(), view, value);
    return filled(label, 1, value);
  };
  const vb::Function step = model(
      "torch_or_dpnp", "(x, fill, halve): return fill(x, 4, 'new').label + str(halve(x.sum()))");
  EXPECT_EQ(step.call<std::string>(x, fill, halve), "new4.0");
  EXPECT_EQ(x.use_count(), 1);
  EXPECT_EQ(show("v", std::function<void()>()), "None");

  auto calls = std::make_shared<int>();
  function("lambda f: globals().update(kept=f)")([calls] { ++*calls; });
  execute("kept(); del kept");
  EXPECT_EQ(*calls, 1);
  EXPECT_EQ(calls.use_count(), 1);
}

TEST(Callback, ErrorsCrossPython) {
  const auto fails = [](const std::string& call, std::initializer_list<std::string> parts) {
    const auto callback = [](const HostView<double*>& /*view*/) {
      throw std::out_of_range("no such atom");
    };
    return throws<vb::PythonError>([&] { function("lambda f: " + call)(callback); }, parts);
  };
  EXPECT_TRUE(fails("f(np.ones(1))", {"RuntimeError", "no such atom"}));
  EXPECT_TRUE(fails("f()", {"TypeError", "expected 1 arguments, got 0"}));
  EXPECT_TRUE(fails("f(np.ones(1, 'f4'))", {"ConversionError", "argument 1", "float32"}));
}

TEST(Callback, RunsFromAutogradAndOtherThreadsWithoutTheGil) {
  execute(
      "import concurrent.futures, torch\n"
      "class Through(torch.autograd.Function):\n"
      "  @staticmethod\n"
      "  def forward(context, x, f): context.f = f; return x.clone()\n"
      "  @staticmethod\n"
      "  def backward(context, g): g = g.contiguous(); context.f(g); return g, None");
  const vb::Function step = model("'torch', grad=True",
                                  "(x, f, out):\n"
                                  "  y = Through.apply(x.requires_grad_(), f).sum()\n"
                                  "  with concurrent.futures.ThreadPoolExecutor() as pool:\n"
                                  "    return pool.submit(torch.autograd.grad, y, x).result()");
  std::thread::id thread = std::this_thread::get_id();
  const auto backward = [&](const TorchVector& gradient) {
    EXPECT_EQ(PyGILState_Check(), 0);
    thread = std::this_thread::get_id();
    Kokkos::deep_copy(Kokkos::DefaultExecutionSpace(), gradient, function("abs").call<double>(-3));
  };
  const TorchVector gradient("gradient", 2);
  step(TorchVector("x", 2), backward, vb::out(gradient));
  EXPECT_NE(thread, std::this_thread::get_id());
  EXPECT_EQ(read_memory(gradient), Values(2, 3));
}

template <class Space>
class Staging : public testing::Test {};
TYPED_TEST_SUITE(Staging, Spaces, );

TYPED_TEST(Staging, OnlyWhatTheModelChangedLosesPrecision) {
  const Kokkos::View<double**, Kokkos::LayoutLeft, TypeParam> state("state", 2, 2);
  const Kokkos::View<double*, TypeParam> result("result", 2);
  const Kokkos::View<int*, TypeParam> index("index", 1);
  for (const std::string& framework : {std::string("'xp'"), "'" + torch_for<TypeParam>() + "'"}) {
    Kokkos::deep_copy(state, 0.1);
    const vb::Function step = model(framework + ", dtype='float32'",
                                    "(x, index, result):\n"
                                    "  assert (x.itemsize, index.itemsize) == (4, 4)\n"
                                    "  x[1, 0] = 2\n"
                                    "  return x[:, 0]");
    step(state, index, vb::out(result));
    EXPECT_EQ(read_memory(state), (Values{0.1, 2, 0.1, 0.1}));
    EXPECT_EQ(read_memory(result), (Values{0.1F, 2}));
    model(framework + ", dtype='float32'", "(x): x[...] = 0.1")(vb::out(state));
    EXPECT_EQ(read_memory(state)[0], 0.1F);  // a filled output does not depend on what it held
  }
}

TYPED_TEST(Staging, ManyArgumentsOfEachKindGoInOneCall) {
  using Field = Kokkos::View<double*, TypeParam>;
  std::vector<Field> read;
  std::vector<Field> changed;
  std::vector<Field> filled;
  for (int size = 1; size <= 7; ++size) {
    read.push_back(numbered(Field("read", size + 1)));
    changed.emplace_back("changed", 2);
    Kokkos::deep_copy(changed.back(), 0.1);
    filled.emplace_back("filled", size);
  }
  model("'xp', dtype='float32'",
        "(read, changed, filled):\n"
        "  for a, b, c in zip(read, changed, filled): b[0] = c[:] = a[-1]")(vb::in(read), changed,
                                                                            vb::out(filled));
  for (int size = 1; size <= 7; ++size) {
    EXPECT_EQ(read_memory(changed[size - 1]), (Values{1.0 * size, 0.1}));
    EXPECT_EQ(read_memory(filled[size - 1]), Values(size, size));
  }
}

TEST(Callback, MayResizeAViewThatIsStaged) {
  Vector x("x", 1000);
  const auto replace = [&] { x = Vector("new", 2000); };
  model("'xp', dtype='float32'", "(x, replace): replace(); x[:] = 1")(x, replace);
  EXPECT_EQ(read_memory(x), Values(2000, 0));
}

TEST(Jax, ReadsPaddedFieldsAndFillsOutArguments) {
  using Field = Kokkos::View<double**, Kokkos::LayoutRight, TorchSpace>;
  const Field x = numbered(Field("x", 2, 3));
  const Field y("y", 2, 3);
  const auto inner = [](const Field& whole) { return vb::unpadded(whole, 2); };
  execute("import os; os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'] = 'false'; import jax");
  const vb::Function step =
      function("vb.takes('jax', dtype='float32')(jax.jit(lambda x, y, dt: 3 * dt * x))");
  for (int call = 0; call < 3; ++call) step(vb::in(inner(x)), vb::out(inner(y)), 2);
  EXPECT_EQ(read_memory(y), (Values{0, 6, 0, 18, 24, 0}));
  EXPECT_TRUE(throws<Refused>([&] { model("'jax'", "(x): pass")(x); }, {"64-bit", "dtype="}));
}

}  // namespace
