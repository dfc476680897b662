// Makes a HostModule from a module's functions and variables. It is compiled into every shared object, by nvcc or by
// the host compiler, as C++11 or later, and comes before the user's macros.
#ifndef BULKHEAD_THUNKS_H
#define BULKHEAD_THUNKS_H

#include "host_module.hpp"

namespace bulkhead {
namespace thunks {

template <class...>
struct List {};

template <unsigned...>
struct Indices {};
template <unsigned N, unsigned... Rest>
struct CountTo : CountTo<N - 1, N - 1, Rest...> {};
template <unsigned... All>
struct CountTo<0, All...> {
  typedef Indices<All...> type;
};

template <class... Parameters>
struct Overload {
  template <class Result>
  static auto pick(Result (*function)(Parameters...)) -> Result (*)(Parameters...) {
    return function;
  }
};

// clang-format off
template <class T> struct Value { typedef T type; };
template <class T> struct Value<T&> : Value<T> {};
template <class T> struct Value<T&&> : Value<T> {};
template <class T> struct Value<const T> : Value<T> {};

template <abi::ParameterKind Kind> struct Is { static constexpr abi::ParameterKind kind = Kind; };
template <class T> struct KindOf
    : Is<__is_class(T) || __is_union(T) ? abi::ParameterKind::other : abi::ParameterKind::integer> {};
template <class T> struct KindOf<T*> : Is<abi::ParameterKind::pointer> {};
template <> struct KindOf<float> : Is<abi::ParameterKind::floating> {};
template <> struct KindOf<double> : Is<abi::ParameterKind::floating> {};
// clang-format on

template <class Name, class... Parameters>
struct Thunk {
  template <unsigned... I>
  static void call_with(void* const* arguments, Indices<I...>) {
    (void)Name::bulkhead_get()(
        static_cast<Parameters>(*static_cast<typename Value<Parameters>::type*>(arguments[I]))...);
  }
  static void call(void* const* arguments) { call_with(arguments, typename CountTo<sizeof...(Parameters)>::type()); }
};

template <class Name, class Result, class... Parameters>
abi::Entry entry(Result (*)(Parameters...)) {
  static const abi::Parameter parameters[sizeof...(Parameters) + 1] = {
      {sizeof(Parameters), KindOf<typename Value<Parameters>::type>::kind}...};
  return {sizeof...(Parameters), parameters, &Thunk<Name, Parameters...>::call};
}

#ifdef BULKHEAD_CPU

inline void* on_device(const volatile void* variable) { return const_cast<void*>(variable); }

static inline void describe_device(abi::HostModule& module, bool kernels) {
  module.thread = kernels ? &cpu::thread : nullptr;
  module.uses_barriers = bulkhead_uses_barriers != 0;
}

#else

inline void* on_device(const volatile void* variable) {
  void* address = nullptr;
  cudaGetSymbolAddress(&address, const_cast<const void*>(variable));
  return address;
}

inline void describe_device(abi::HostModule& module, bool) {
  module.take_last_error = [] { return static_cast<int>(cudaGetLastError()); };
  module.error_name = [](int code) { return cudaGetErrorName(static_cast<cudaError_t>(code)); };
}

#endif

template <class Name>
void* address() {
  return on_device(Name::bulkhead_get());
}

template <class... Entries, class... Variables>
const abi::HostModule* bulkhead_describe(bool kernels, List<Entries...>, List<Variables...>) {
  static const abi::Entry entries[sizeof...(Entries) + 1] = {entry<Entries>(Entries::bulkhead_get())...};
  static const abi::Variable variables[sizeof...(Variables) + 1] = {
      {sizeof(*Variables::bulkhead_get()), &address<Variables>}...};
  static abi::HostModule module = {entries, variables};
  describe_device(module, kernels);
  return &module;
}

}  // namespace thunks
}  // namespace bulkhead

typedef const bulkhead::abi::HostModule* BulkheadModulePointer;
extern "C" __attribute__((visibility("default"))) BulkheadModulePointer bulkhead_host_module();

#define BULKHEAD_NAME(type, ...)                                                \
  struct type {                                                                 \
    static auto bulkhead_get() -> decltype(__VA_ARGS__) { return __VA_ARGS__; } \
  };

#define BULKHEAD_MODULE(...) \
  BulkheadModulePointer bulkhead_host_module() { return ::bulkhead::thunks::bulkhead_describe(__VA_ARGS__); }

#endif
