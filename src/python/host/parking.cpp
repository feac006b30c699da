// Parks a thread that Python ends anywhere inside this module; python/parking.hpp says why.
//
// Almost any call into Python can give up the GIL, so guarding each one is hopeless. But the
// unwinder asks the personality routine before it touches a frame, and the linker's --wrap puts
// this one in front of the C++ library's. A call that throws nothing pays nothing.
#include <unwind.h>

#include <cstdint>
#include <viewbridge/python/parking.hpp>

#if PY_VERSION_HEX < 0x030E0000  // later versions park it themselves

using Personality = _Unwind_Reason_Code(int, _Unwind_Action, std::uint64_t, _Unwind_Exception*,
                                        _Unwind_Context*);

Personality original_personality __asm__("__real___gxx_personality_v0");
[[gnu::used]] Personality parking_personality __asm__("__wrap___gxx_personality_v0");

_Unwind_Reason_Code parking_personality(int version, _Unwind_Action actions, std::uint64_t kind,
                                        _Unwind_Exception* exception, _Unwind_Context* frame) {
  if ((actions & _UA_FORCE_UNWIND) != 0 && viewbridge::detail::python_is_finalizing()) {
    viewbridge::detail::park();
  }
  return original_personality(version, actions, kind, exception, frame);
}

#endif
